//! An Advanced StatefulSet's ordinals, policies and update strategy.

use super::types::{StatefulSet, StatefulSetRolling, StatefulSetSpec};
use crate::admission::Check;
use crate::document::{IntOrString, View};
use crate::rules::resources::ADVANCED_STATEFUL_SET;
use crate::rules::{Action, Context, Difference, Done, Rule, Target, rule};

pub const SPEC: Rule = Rule {
    summary: "An Advanced StatefulSet's replicas, reserved ordinals and policies are valid",
    why: "Kruise's controller cannot act on an unknown `podManagementPolicy` or claim retention policy, or on a \
          reserved ordinal that is neither a number nor a range like `3-5`. Scaling more than one pod at a time \
          needs `podManagementPolicy: Parallel`. Odd values that Kruise lets through get a warning.",
    targets: &[Target::writes(ADVANCED_STATEFUL_SET)],
    action: Action::Validate(check_spec),
    ..rule!("kruise/statefulset-spec")
};

pub const UPDATE_STRATEGY: Rule = Rule {
    summary: "An Advanced StatefulSet's update strategy agrees with its pods and their management",
    why: "`rollingUpdate` belongs to the type `RollingUpdate` only. Updating more than one pod at a time, or out of \
          order, needs `podManagementPolicy: Parallel`. An update in place needs the readiness gate \
          `InPlaceUpdateReady`, which keeps traffic from a pod while its containers restart. `minReadySeconds` is at \
          most 300.",
    targets: &[Target::writes(ADVANCED_STATEFUL_SET)],
    action: Action::Validate(check_update_strategy),
    ..rule!("kruise/statefulset-update-strategy")
};

const UNLESS_PARALLEL: &str = "unless podManagementPolicy is Parallel";

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<StatefulSet<'_>>()?.spec();
    check.that(spec.replicas()).at_least(0);
    check.that(spec.pod_management_policy()).one_of(&["OrderedReady", "Parallel"]);
    check_max_unavailable(spec.scale_strategy().max_unavailable(), spec, check);
    for reserved in spec.reserve_ordinals() {
        check.that(reserved).must_be("an ordinal without quotes, or a rising range like 3-5", is_ordinal_or_range);
    }
    if !cx.has(Difference::OrdinalRanges) {
        check_plain_ordinals(spec, check);
    }
    if let Some(retention) = spec.persistent_volume_claim_retention_policy().if_set() {
        for policy in [retention.when_deleted(), retention.when_scaled()] {
            check.that(policy).required().one_of(&["Retain", "Delete"]);
        }
    }
    check.as_warnings(|check| {
        check.that(spec.revision_history_limit()).at_least(0);
        check.that(spec.ordinals().start()).at_least(0);
        check.that(spec.volume_claim_update_strategy().type_()).one_of(&["OnDelete", "OnPodRollingUpdate"]);
    });
    Ok(())
}

fn check_plain_ordinals(spec: StatefulSetSpec<'_>, check: &mut Check) {
    for reserved in spec.reserve_ordinals() {
        let expected = format_args!("a number {}", Difference::OrdinalRanges.before());
        check.that(reserved).must_be(expected, |reserved| reserved.text().is_none());
    }
    check.unique_by(spec.reserve_ordinals().iter().filter_map(|reserved| Some((reserved, reserved.int()?))));
}

fn is_ordinal_or_range(reserved: IntOrString<'_>) -> bool {
    let Some(range) = reserved.text() else { return reserved.int().unwrap_or(0) >= 0 };
    let Some((first, last)) = range.split_once('-') else { return false };
    matches!((parse_ordinal(first), parse_ordinal(last)), (Some(first), Some(last)) if first <= last)
}

/// Reads one end of a range, which is a number with no sign.
fn parse_ordinal(text: &str) -> Option<i64> {
    if text.starts_with(['+', '-']) { None } else { text.parse().ok() }
}

fn check_update_strategy(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<StatefulSet<'_>>()?.spec();
    let strategy = spec.update_strategy();
    check.that(strategy.type_()).one_of(&["RollingUpdate", "OnDelete"]);
    if strategy.type_() == "OnDelete" {
        check
            .that(strategy.rolling_update())
            .advising(&"remove it, or set it to null in a patch")
            .unset("with type OnDelete");
    } else {
        check_rolling_update(strategy.rolling_update(), spec, check);
    }
    Ok(())
}

fn check_rolling_update(rolling: StatefulSetRolling<'_>, spec: StatefulSetSpec<'_>, check: &mut Check) {
    let policy = rolling.pod_update_policy();
    let gates = spec.pod_template().spec().readiness_gates();
    check.that(rolling.partition()).at_least(0);
    check.that(rolling.min_ready_seconds()).within(0..=300);
    check_max_unavailable(rolling.max_unavailable(), spec, check);
    check.that(rolling.unordered_update()).when(spec.pod_management() != "Parallel").unset(UNLESS_PARALLEL);
    check.that(policy).one_of(&["ReCreate", "InPlaceIfPossible", "InPlaceOnly"]);
    if matches!(policy.get(), "InPlaceIfPossible" | "InPlaceOnly") {
        let is_gated = gates.iter().any(|gate| gate.condition_type() == "InPlaceUpdateReady");
        let problem = format_args!("must include conditionType InPlaceUpdateReady, as podUpdatePolicy is {policy}");
        check.that(gates).holds(is_gated, problem);
    }
}

fn check_max_unavailable(count: IntOrString<'_>, spec: StatefulSetSpec<'_>, check: &mut Check) {
    check
        .that(count)
        .count_from(1)
        .when(spec.pod_management() != "Parallel")
        .must_be(format_args!("1 {UNLESS_PARALLEL}"), |count| count.int() == Some(1));
}
