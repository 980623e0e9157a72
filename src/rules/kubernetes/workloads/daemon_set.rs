//! DaemonSets.

use super::template::{Strategy, WorkloadSpec, check_around_template, check_selector_is_kept, check_template, is_zero};
use crate::admission::Check;
use crate::document::{View, views};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::Claims;
use crate::rules::{Action, Rule, resources, rule};

pub const DAEMON_SET: Rule = Rule {
    summary: "A DaemonSet is valid, and keeps its selector",
    why: "Its selector must match its template, which must make valid pods that always restart. A rolling update \
          either takes pods down or adds them, and not both.",
    targets: &[writes(resources::DAEMON_SET)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/daemonset")
};

const CHECKS: KindChecks =
    KindChecks { check_change: check_selector_is_kept, ..KindChecks::new(DaemonSet::SHAPE, validate) };

views! {
    struct DaemonSet { spec: Spec }
    struct Spec: WorkloadSpec { update_strategy: Strategy, revision_history_limit: Int32 = pointer }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<DaemonSet<'_>>().spec();
    check_around_template(*spec, write.standard, check);
    check_template(spec.template(), Claims::None, write.standard, check);
    check.that(spec.revision_history_limit()).at_least(0);
    check_strategy(spec.update_strategy(), check);
}

fn check_strategy(strategy: Strategy<'_>, check: &mut Check) {
    check.that(strategy.type_()).one_of(&["RollingUpdate", "OnDelete"]);
    if strategy.type_() == "OnDelete" {
        return;
    }
    let unavailable = strategy.rolling_update().max_unavailable();
    let surge = strategy.rolling_update().max_surge();
    // maxUnavailable is 1 by default, and maxSurge 0.
    let takes_pods_down = !is_zero(unavailable);
    let adds_pods = surge.is_set() && !is_zero(surge);
    check
        .that(unavailable)
        .count_from(0)
        .at_most_100_percent()
        .holds(takes_pods_down || adds_pods, "cannot be 0 when maxSurge is 0");
    check
        .that(surge)
        .count_from(0)
        .at_most_100_percent()
        .holds(!(takes_pods_down && adds_pods), "must be 0 unless maxUnavailable is 0");
}
