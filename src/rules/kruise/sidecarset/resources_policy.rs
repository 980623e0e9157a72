//! Sidecars whose resources are worked out from those of the pod's own containers.

use super::types::{SidecarContainer, SidecarSet};
use super::{WRITES, check_pattern, expression};
use crate::admission::Check;
use crate::document::{Text, View};
use crate::rules::{Action, Context, Done, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "A sidecar's resources policy has a valid pattern and expressions that can be worked out",
    why: "A `resourcesPolicy` that cannot be applied denies every pod that the SidecarSet matches. Each expression is \
          tried with its variable, `cpu` or `memory`, set to 1. One that passes this and would still fail on real \
          quantities draws a warning, as does a number with an unknown unit, which counts as zero.",
    targets: WRITES,
    action: Action::Validate(check_policies),
    ..rule!("kruise/sidecarset-resources-policy")
};

fn check_policies(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<SidecarSet<'_>>()?.spec();
    for sidecar in spec.init_containers().iter().filter(|sidecar| !sidecar.is_native_sidecar()) {
        check.that(sidecar.resources_policy()).unset("on an init container without restartPolicy Always");
    }
    let sidecars = spec.init_containers().iter().chain(spec.containers());
    for sidecar in sidecars.filter(|sidecar| sidecar.resources_policy().is_set()) {
        check_policy(sidecar, check);
    }
    Ok(())
}

fn check_policy(sidecar: SidecarContainer<'_>, check: &mut Check) {
    let policy = sidecar.resources_policy();
    let fixed = sidecar.resources();
    let limits = policy.resources_expr().limits();
    let requests = policy.resources_expr().requests();
    for amounts in [fixed.limits(), fixed.requests()] {
        check.that(amounts).unset("beside a resourcesPolicy");
    }
    check.that(policy.target_containers_mode()).required().one_of(&["sum", "max"]);
    check_pattern(policy.target_containers_name_regex(), check);
    check.that(policy.resources_expr()).holds(limits.is_set() || requests.is_set(), "needs limits or requests");
    check_expression(limits.cpu(), "cpu", check);
    check_expression(limits.memory(), "memory", check);
    check_expression(requests.cpu(), "cpu", check);
    check_expression(requests.memory(), "memory", check);
}

fn check_expression(field: Text<'_>, variable: &'static str, check: &mut Check) {
    let Some(text) = field.if_set().map(|field| field.get()) else { return };
    if let Err(fault) = expression::check(text, variable) {
        check.deny(field, format_args!("{field} {fault}"));
    } else if let Some(fault) = expression::certain_failure(text) {
        check.warn(field, format_args!("will deny pods: with a pod's real quantities it {fault}"));
    }
    if let Some(number) = expression::unreadable_number(text) {
        check.warn(field, format_args!("{number} counts as 0")).remedy("the units are m, k, M to P, and Ki to Pi");
    }
}
