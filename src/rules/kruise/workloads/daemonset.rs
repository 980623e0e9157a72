//! An Advanced DaemonSet's counts, hooks and update strategy.

use super::types::{DaemonSet, DaemonSetRolling};
use crate::admission::Check;
use crate::document::{IntOrString, View};
use crate::rules::metadata::check_selector;
use crate::rules::resources::ADVANCED_DAEMON_SET;
use crate::rules::{Action, Context, Difference, Done, Rule, Target, rule};

pub const SPEC: Rule = Rule {
    summary: "An Advanced DaemonSet's counts are valid, and a rollout either surges or takes pods down",
    why: "Exactly one of `maxUnavailable` and `maxSurge` is above zero, and an update in place cannot surge. Each of \
          these, and `partition`, is a number or a whole percentage up to 100%. Kruise takes a `maxUnavailable` or \
          `maxSurge` that it cannot read for zero, which gets a warning. A DaemonSet has no `inPlaceUpdate` hook.",
    targets: &[Target::writes(ADVANCED_DAEMON_SET)],
    action: Action::Validate(check_spec),
    ..rule!("kruise/daemonset-spec")
};

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<DaemonSet<'_>>()?.spec();
    let strategy = spec.update_strategy();
    check.that(spec.min_ready_seconds()).at_least(0);
    check.that(spec.revision_history_limit()).at_least(0);
    check.that(spec.lifecycle().in_place_update()).unset("in a DaemonSet, which does not support this hook");
    check.that(strategy.type_()).one_of(&["RollingUpdate", "OnDelete"]);
    if strategy.type_().or("RollingUpdate") == "RollingUpdate" {
        check_rolling_update(strategy.rolling_update(), cx.version(), check);
    }
    if !cx.has(Difference::DaemonSetPercentPartition) {
        let expected = format_args!("a number {}", Difference::DaemonSetPercentPartition.before());
        check.that(strategy.rolling_update().partition()).must_be(expected, |partition| partition.int().is_some());
    }
    check.as_warnings(|check| {
        check.that(spec.burst_replicas()).count_from(0);
    });
    Ok(())
}

fn check_rolling_update(rolling: DaemonSetRolling<'_>, version: &str, check: &mut Check) {
    let rolling_type = rolling.rolling_update_type();
    let max_unavailable = rolling.max_unavailable();
    let max_surge = rolling.max_surge();
    let takes_down = is_used(max_unavailable);
    let surges = is_used(max_surge);
    check_pace(max_unavailable, check);
    check_pace(max_surge, check);
    if version == "v1alpha1" {
        check.that(rolling_type).one_of(&["Standard", "InPlaceIfPossible", "Surging"]);
    } else {
        check.that(rolling_type).one_of(&["Standard", "InPlaceIfPossible"]);
    }
    check
        .that(max_surge)
        .when(surges)
        .must_be("0 with rollingUpdateType InPlaceIfPossible", |_| rolling_type != "InPlaceIfPossible")
        .advising(&"set one of them to 0")
        .holds(!takes_down, "cannot be used together with maxUnavailable");
    if !takes_down && !surges && (max_unavailable.is_set() || max_surge.is_set()) {
        check
            .deny(max_unavailable, "counts as 0 and so does maxSurge, so no pod could be updated")
            .remedy("raise one of them");
    }
    check.that(rolling.partition()).count_from(0).at_most_100_percent();
    check.as_warnings(|check| check_selector(rolling.selector(), check));
}

/// Whether Kruise reads `count` as other than zero. It reads a string that is no number or percentage as zero.
fn is_used(count: IntOrString<'_>) -> bool {
    let Some(text) = count.text() else { return count.int().unwrap_or(0) != 0 };
    let digits = text.strip_suffix('%').or(text.strip_prefix(['+', '-'])).unwrap_or(text);
    digits.bytes().all(|byte| byte.is_ascii_digit()) && digits.bytes().any(|digit| digit != b'0')
}

/// Checks `maxUnavailable` or `maxSurge`. Kruise checks only one that [`is_used`], so a fault in another is a warning.
fn check_pace(count: IntOrString<'_>, check: &mut Check) {
    if is_used(count) {
        check.that(count).count_from(0).at_most_100_percent();
    } else {
        check.as_warnings(|check| {
            check.that(count).count_from(0);
        });
    }
}
