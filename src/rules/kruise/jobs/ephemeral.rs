//! EphemeralJob: ephemeral containers added to running pods.

use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{View, views};
use crate::rules::metadata::check_selector;
use crate::rules::pod_spec::types::EphemeralContainer;
use crate::rules::pod_spec::{Standard, check_ephemeral_containers};
use crate::rules::resources::EPHEMERAL_JOB;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const SPEC: Rule = Rule {
    summary: "An EphemeralJob's containers are valid ephemeral containers",
    why: "The CRD has no schema for the containers, and nothing fills in their defaults, so each spells out \
          `imagePullPolicy` and `terminationMessagePolicy`. They get Kubernetes' checks of names, env and security \
          contexts, and take no ports, probes, resources, hooks or `subPath`. An unknown field, a malformed selector \
          or a negative count draws a warning.",
    targets: &[Target::writes(EPHEMERAL_JOB)],
    action: Action::Validate(check_spec),
    ..rule!("kruise/ephemeraljob-spec")
};

views! {
    struct EphemeralJob { spec: Spec = pointer }
    pub struct Spec {
        selector: LabelSelector = nullable, replicas: Int32 = pointer, parallelism: Int32 = pointer,
        template: EphemeralTemplate = always, paused: Bool, active_deadline_seconds: Int64 = pointer,
        ttl_seconds_after_finished: Int32 = pointer,
    }
    pub struct EphemeralTemplate { ephemeral_containers: [EphemeralContainer] = always where [Schemaless] }
}

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(spec) = cx.object::<EphemeralJob<'_>>()?.spec().if_set() else { return Ok(()) };
    let containers = spec.template().ephemeral_containers();
    check.that(spec.selector()).required();
    check.that(containers).holds(containers.node().exists(), "is required");
    check_ephemeral_containers(containers, Standard::Kruise(cx.release()), check);
    check.as_warnings(|check| {
        check.known_fields(containers, "is not a field that Kruise knows, so its controller will ignore it");
        check_selector(spec.selector(), check);
        for count in [spec.replicas(), spec.parallelism(), spec.ttl_seconds_after_finished()] {
            check.that(count).at_least(0);
        }
        check.that(spec.active_deadline_seconds()).at_least(0);
    });
    Ok(())
}
