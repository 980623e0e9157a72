//! A SidecarSet's name, the pods that it selects, and how it rolls out.

use super::WRITES;
use super::types::{SidecarSet, SidecarSetUpdateStrategy};
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::View;
use crate::formats::Format;
use crate::formats::names::LABEL_VALUE;
use crate::rules::metadata::{check_object_meta, check_selector};
use crate::rules::{Action, Context, Difference, Done, Release, Rule, rule};

pub const SPEC: Rule = Rule {
    summary: "A SidecarSet has a plain name, and selectors that are valid and not empty",
    why: "An empty selector would reach every pod in the cluster, and the name becomes a label value and an item of a \
          comma-separated annotation. In `v1alpha1`, `spec.namespace` takes the place of `namespaceSelector`.",
    targets: WRITES,
    action: Action::Validate(check_spec),
    ..rule!("kruise/sidecarset-spec")
};

pub const ROLLOUT: Rule = Rule {
    summary: "A SidecarSet's rolling update is one that Kruise can carry out",
    why: "`partition` and `maxUnavailable` are counts or percentages, and a rollout is held back by a partition or by \
          a selector, not by both. Kruise cannot replace a native sidecar in a running pod, so a SidecarSet that has \
          one needs the type `NotUpdate`. Under that type, faults in the other fields are warnings.",
    targets: WRITES,
    action: Action::Validate(check_rollout),
    ..rule!("kruise/sidecarset-rollout")
};

const NAME: Format = Format {
    expected: "at most 63 letters, digits and dashes",
    accepts: |name| {
        (1..=63).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    },
};

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    let spec = set.spec();
    check_object_meta(set.metadata(), NAME, check);
    // Unlike Kubernetes, Kruise counts the dash at the end of a prefix.
    let prefix = set.metadata().generate_name();
    check.that(prefix).when(NAME.accepts_prefix(prefix.get())).is(NAME);
    check.that(spec.selector()).required();
    check_narrowing(spec.selector(), check);
    match set.only_namespace() {
        Some(namespace) => {
            let is_selector = cx.has(Difference::NamespaceAsSelector);
            check.only_warn_if(!is_selector, |check| {
                check.that(namespace).is(LABEL_VALUE);
            });
            check.only_warn_if(is_selector, |check| {
                check.that(spec.namespace_selector()).unset("beside spec.namespace, which replaces it");
            });
        }
        None => check_narrowing(spec.namespace_selector(), check),
    }
    check.as_warnings(|check| {
        let is_misplaced = !set.is_v1alpha1() && spec.namespace().is_set();
        check
            .that(spec.namespace())
            .advising(&"use namespaceSelector")
            .holds(!is_misplaced, "exists only in v1alpha1, so here it limits nothing");
        check.that(spec.custom_version()).advising(&"Kruise labels revisions with it").is(LABEL_VALUE);
        check.that(spec.revision_history_limit()).at_least(0);
    });
    Ok(())
}

/// Checks that a selector, if it is given, has terms, and that they are valid.
fn check_narrowing(selector: LabelSelector<'_>, check: &mut Check) {
    check.that(selector).when(selector.is_set()).has_terms();
    check_selector(selector, check);
}

fn check_rollout(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<SidecarSet<'_>>()?.spec();
    let strategy = spec.update_strategy();
    if strategy.type_().or("RollingUpdate") != "RollingUpdate" {
        check.as_warnings(|check| {
            check.that(strategy.type_()).one_of(&["RollingUpdate", "NotUpdate"]);
            check_pace(strategy, cx.release(), check);
        });
        return Ok(());
    }
    check_pace(strategy, cx.release(), check);
    if let Some(native) = spec.init_containers().iter().find(|sidecar| sidecar.is_native_sidecar()) {
        let problem = format_args!("RollingUpdate cannot replace the native sidecar {}", native.name());
        check.deny(strategy.type_(), problem).remedy("set it to NotUpdate");
    }
    Ok(())
}

/// Checks the fields that say how many pods a rollout takes, and which.
fn check_pace(strategy: SidecarSetUpdateStrategy<'_>, release: Release, check: &mut Check) {
    check.that(strategy.partition()).count_from(0);
    check.that(strategy.max_unavailable()).count_from(0);
    check_narrowing(strategy.selector(), check);
    let is_partitioned = strategy.partition().is_set() && strategy.partition().int() != Some(0);
    release.checks_since(Difference::PartitionOrSelector, check, |check| {
        check.that(strategy.selector()).when(is_partitioned).unset("beside a partition other than the number 0");
    });
}
