//! What an update may not change.

use std::collections::HashMap;

use super::kinds::WorkloadKind;
use super::types::{StatefulSet, StatefulSetSpec, UnitedDeployment, UnitedSpec, UnitedSubset, Workload};
use crate::admission::Check;
use crate::document::View;
use crate::rules::resources::{ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, CLONE_SET, UNITED_DEPLOYMENT};
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const FIELDS: Rule = Rule {
    summary: "An update leaves alone the fields that existing pods were built on",
    why: "Kruise cannot move running pods to another `selector` or, in a StatefulSet, to another `serviceName` or \
          `podManagementPolicy`. In a UnitedDeployment, a subset keeps its `nodeSelectorTerm` and `tolerations`, and \
          a template of either kind of StatefulSet changes only in its `template` and `updateStrategy`.",
    targets: &[
        Target::updates(CLONE_SET),
        Target::updates(ADVANCED_STATEFUL_SET),
        Target::updates(ADVANCED_DAEMON_SET),
        Target::updates(UNITED_DEPLOYMENT),
    ],
    action: Action::Validate(check_update),
    ..rule!("kruise/workload-immutable-fields", old)
};

const RECREATE: &str = "restore it, or delete the workload and create it again";

fn check_update(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(old) = cx.old::<Workload<'_>>() else { return Ok(()) };
    match WorkloadKind::of_request(cx)? {
        WorkloadKind::CloneSet | WorkloadKind::DaemonSet => check_same_selector(cx.object()?, old, check),
        WorkloadKind::StatefulSet => {
            check_same_selector(cx.object()?, old, check);
            check_stateful_set(cx.object::<StatefulSet<'_>>()?.spec(), old.spec().cast(), check);
        }
        WorkloadKind::UnitedDeployment => {
            check_united_deployment(cx.object::<UnitedDeployment<'_>>()?.spec(), old.spec().cast(), check);
        }
    }
    Ok(())
}

fn check_same_selector<'a>(workload: Workload<'a>, old: Workload<'a>, check: &mut Check) {
    check.that(workload.spec().selector()).advising(&RECREATE).immutable(old.spec().selector());
}

fn check_stateful_set<'a>(spec: StatefulSetSpec<'a>, old: StatefulSetSpec<'a>, check: &mut Check) {
    check.that(spec.service_name()).advising(&RECREATE).immutable(old.service_name());
    check
        .that(spec.pod_management_policy())
        .when(spec.pod_management() != old.pod_management())
        .advising(&RECREATE)
        .immutable(old.pod_management_policy());
}

fn check_united_deployment<'a>(spec: UnitedSpec<'a>, old: UnitedSpec<'a>, check: &mut Check) {
    let native = spec.template().stateful_set_template();
    let old_native = old.template().stateful_set_template();
    if native.is_set() && old_native.is_set() {
        check_stateful_template(native.spec(), old_native.spec(), check);
    }
    let advanced = spec.template().advanced_stateful_set_template();
    let old_advanced = old.template().advanced_stateful_set_template();
    if advanced.is_set() && old_advanced.is_set() {
        check_stateful_template(advanced.spec(), old_advanced.spec(), check);
    }
    if !spec.selector().same(old.selector()) {
        check.warn(spec.selector(), "has changed, but the selectors of existing subsets cannot follow it");
    }
    let before: HashMap<&str, UnitedSubset<'a>> =
        old.topology().subsets().iter().map(|old| (old.name().get(), old)).collect();
    for subset in spec.topology().subsets() {
        let Some(old) = before.get(subset.name().get()) else { continue };
        let remedy = "to move pods to other nodes, give the subset a new name";
        check.that(subset.node_selector_term()).advising(&remedy).immutable(old.node_selector_term());
        check.that(subset.tolerations()).advising(&remedy).immutable(old.tolerations());
    }
}

fn check_stateful_template<'a, S: View<'a>>(spec: S, old: S, check: &mut Check) {
    // A template may not set `replicas` at all, and `kruise/uniteddeployment-spec` denies one that does.
    if let Some(path) = spec.first_difference(old, &["template", "updateStrategy", "replicas"]) {
        check.deny_at(path, "cannot be changed: only template and updateStrategy can").remedy(RECREATE);
    }
}
