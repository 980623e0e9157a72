//! StatefulSets.

use super::template::{WorkloadSpec, check_around_template, check_selector_is_kept, check_template};
use crate::admission::Check;
use crate::document::{Document, Edits, View, views};
use crate::formats::names::DNS_LABEL;
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, RECREATE};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::types::PersistentVolumeClaim;
use crate::rules::pod_spec::{Claims, Standard, check_claim_request, check_data_sources, fill_claim_template};
use crate::rules::{Action, Rule, resources, rule};

pub const STATEFUL_SET: Rule = Rule {
    summary: "A StatefulSet is valid, and keeps its selector, service and claim templates",
    why: "Its selector must match its template, which must make valid pods that always restart. Its name becomes a \
          part of their host names. An update cannot change `selector`, `serviceName`, `podManagementPolicy` or \
          `volumeClaimTemplates`, even to ask for more storage.",
    targets: &[writes(resources::STATEFUL_SET)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/statefulset", old)
};

const CHECKS: KindChecks = KindChecks { fill_defaults, check_change, ..KindChecks::new(StatefulSet::SHAPE, validate) };

views! {
    struct StatefulSet { spec: Spec }
    struct Spec: WorkloadSpec {
        replicas: Int32 = pointer, volume_claim_templates: [PersistentVolumeClaim], service_name: Text,
        pod_management_policy: Text, update_strategy: Strategy, ordinals: Ordinals = pointer,
        persistent_volume_claim_retention_policy: Retention = pointer,
    }
    struct Strategy { type_: Text, rolling_update: RollingUpdate = pointer }
    struct RollingUpdate { partition: Int32 = pointer, max_unavailable: IntOrString = pointer }
    struct Ordinals { start: Int32 }
    struct Retention { when_deleted: Text, when_scaled: Text }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<StatefulSet<'_>>().spec();
    check_around_template(*spec, write.standard, check);
    check_pod_template(write, check);
    check.that(spec.replicas()).at_least(0);
    check.that(spec.ordinals().start()).at_least(0);
    check.that(spec.pod_management_policy()).one_of(&["OrderedReady", "Parallel"]);
    check_strategy(spec.update_strategy(), check);
    let retention = spec.persistent_volume_claim_retention_policy();
    for policy in [retention.when_deleted(), retention.when_scaled()] {
        check.that(policy).one_of(&["Retain", "Delete"]);
    }
    write.standard.late_checks(check, |check| {
        check.that(write.object.metadata().name()).is(DNS_LABEL);
        check.that(spec.service_name()).is(DNS_LABEL);
        for claim in spec.volume_claim_templates() {
            check_claim_request(claim.spec(), check);
            check_data_sources(claim.spec(), Standard::ApiServer, check);
        }
    });
}

/// Checks the template without its hostname and subdomain, which the controller sets in each pod.
fn check_pod_template(write: ObjectWrite<'_>, check: &mut Check) {
    let template = write.object::<StatefulSet<'_>>().spec().template();
    let pod = template.spec();
    let mut edits = Edits::default();
    edits.remove(pod.hostname());
    edits.remove(pod.subdomain());
    let object = match write.object.with_edits(&edits) {
        Ok(object) => object,
        Err(error) => return check.skip(template, format_args!("wicket cannot check it: {error}")),
    };
    let spec = object.view::<StatefulSet<'_>>().spec();
    let claims = Claims::Replacing(spec.volume_claim_templates());
    write.standard.late_checks(check, |check| check_template(spec.template(), claims, write.standard, check));
}

fn check_strategy(strategy: Strategy<'_>, check: &mut Check) {
    let rolling = strategy.rolling_update();
    check.that(strategy.type_()).one_of(&["RollingUpdate", "OnDelete"]);
    check.that(rolling).when(strategy.type_() == "OnDelete").unset("when type is OnDelete");
    check.that(rolling.partition()).at_least(0);
    // Kubernetes 1.34 drops the field unless a feature gate is on.
    check.as_warnings(|check| _ = check.that(rolling.max_unavailable()).count_from(1).at_most_100_percent());
}

fn fill_defaults(object: &Document, edits: &mut Edits) {
    let spec = object.view::<StatefulSet<'_>>().spec();
    edits.fill(spec.pod_management_policy(), "OrderedReady");
    for claim in spec.volume_claim_templates() {
        edits.remove(claim.api_version());
        edits.remove(claim.kind());
        edits.fill(claim.spec().volume_mode(), "Filesystem");
        fill_claim_template(claim, edits);
    }
}

fn check_change(new: &Document, old: &Document, check: &mut Check) {
    check_selector_is_kept(new, old, check);
    let new = new.view::<StatefulSet<'_>>().spec();
    let old = old.view::<StatefulSet<'_>>().spec();
    check.that(new.service_name()).advising(&RECREATE).immutable(old.service_name());
    check.that(new.pod_management_policy()).advising(&RECREATE).immutable(old.pod_management_policy());
    check
        .that(new.volume_claim_templates())
        .advising(&"undo the change, or delete the StatefulSet with --cascade=orphan and create it again")
        .immutable(old.volume_claim_templates());
}
