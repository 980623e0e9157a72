//! PodDisruptionBudgets.

use k8s_openapi::api::policy::v1 as api;

use super::kind_checks::{KindChecks, ObjectWrite};
use super::kinds::resource_of;
use super::writes;
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{View, views};
use crate::rules::metadata::check_selector;
use crate::rules::{Action, Rule, rule};

pub const DISRUPTION_BUDGET: Rule = Rule {
    summary: "A PodDisruptionBudget has a valid selector and at most one limit",
    why: "`minAvailable` and `maxUnavailable` exclude each other. Each is a number, or a percentage up to 100%.",
    targets: &[writes(resource_of::<api::PodDisruptionBudget>())],
    action: Action::Validate(|cx, check| KindChecks::new(DisruptionBudget::SHAPE, validate).judge(cx, check)),
    ..rule!("kubernetes/poddisruptionbudget")
};

views! {
    struct DisruptionBudget { spec: Spec }
    struct Spec {
        min_available: IntOrString = pointer, max_unavailable: IntOrString = pointer, selector: LabelSelector = pointer,
        unhealthy_pod_eviction_policy: Text = pointer,
    }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<DisruptionBudget<'_>>().spec();
    check.at_most_one(spec, &["minAvailable", "maxUnavailable"]);
    for limit in [spec.min_available(), spec.max_unavailable()] {
        check.that(limit).count_from(0).at_most_100_percent();
    }
    write.standard.late_checks(check, |check| check_selector(spec.selector(), check));
    check.that(spec.unhealthy_pod_eviction_policy()).one_of(&["IfHealthyBudget", "AlwaysAllow"]);
}
