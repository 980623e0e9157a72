//! Deployments.

use super::template::{Strategy, WorkloadSpec, check_around_template, check_selector_is_kept, check_template, is_zero};
use crate::admission::Check;
use crate::document::{View, views};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::Claims;
use crate::rules::{Action, Rule, resources, rule};

pub const DEPLOYMENT: Rule = Rule {
    summary: "A Deployment is valid, and keeps its selector",
    why: "Its selector must match its template, which must make valid pods that always restart. A rolling update must \
          be able to take a pod down or to add one.",
    targets: &[writes(resources::DEPLOYMENT)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/deployment")
};

const CHECKS: KindChecks =
    KindChecks { check_change: check_selector_is_kept, ..KindChecks::new(Deployment::SHAPE, validate) };

const DEFAULT_DEADLINE_SECONDS: i64 = 600;

views! {
    struct Deployment { spec: Spec }
    struct Spec: WorkloadSpec {
        replicas: Int32 = pointer, strategy: Strategy, revision_history_limit: Int32 = pointer,
        progress_deadline_seconds: Int32 = pointer,
    }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<Deployment<'_>>().spec();
    check_around_template(*spec, write.standard, check);
    check_template(spec.template(), Claims::None, write.standard, check);
    check.that(spec.replicas()).at_least(0);
    check.that(spec.revision_history_limit()).at_least(0);
    check_strategy(spec.strategy(), check);
    let deadline = spec.progress_deadline_seconds().opt().unwrap_or(DEFAULT_DEADLINE_SECONDS);
    let ready = spec.min_ready_seconds();
    check
        .that(spec.progress_deadline_seconds())
        .holds(deadline > ready.get(), format_args!("must be more than minReadySeconds of {ready}, not {deadline}"));
}

fn check_strategy(strategy: Strategy<'_>, check: &mut Check) {
    let rolling = strategy.rolling_update();
    check.that(strategy.type_()).one_of(&["RollingUpdate", "Recreate"]);
    check.that(rolling).when(strategy.type_() == "Recreate").unset("when type is Recreate");
    check.that(rolling.max_surge()).count_from(0);
    check
        .that(rolling.max_unavailable())
        .count_from(0)
        .at_most_100_percent()
        .holds(!is_zero(rolling.max_unavailable()) || !is_zero(rolling.max_surge()), "cannot be 0 when maxSurge is 0");
}
