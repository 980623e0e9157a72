//! A CloneSet's counts and update strategy.

use super::defaults::CLONE_SET_MAX_UNAVAILABLE;
use super::types::{CloneSet, CloneSetStrategy};
use crate::admission::Check;
use crate::document::{IntOrString, View};
use crate::formats::float;
use crate::formats::percent::Spelling;
use crate::rules::resources::CLONE_SET;
use crate::rules::{Action, Context, Difference, Done, Release, Rule, Target, rule};

pub const SPEC: Rule = Rule {
    summary: "A CloneSet's counts are valid, and its update strategy lets a rollout advance",
    why: "A rollout stalls unless `maxUnavailable` or `maxSurge` comes to at least one pod, and `InPlaceOnly` cannot \
          surge. Each of these, and `partition`, is a number or a percentage of `replicas`, which may have a \
          fraction and rounds up. `progressDeadlineSeconds` is greater than `minReadySeconds`. Negative values that \
          Kruise lets through get a warning.",
    targets: &[Target::writes(CLONE_SET)],
    action: Action::Validate(check_spec),
    ..rule!("kruise/cloneset-spec")
};

/// The value of `progressDeadlineSeconds` that means no deadline.
const NO_DEADLINE: i64 = i32::MAX as i64;

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<CloneSet<'_>>()?.spec();
    let replicas = spec.replicas().opt().unwrap_or(1);
    let min_ready = spec.min_ready_seconds();
    check.that(spec.replicas()).at_least(0);
    check_strategy(spec.update_strategy(), replicas.max(0), cx.release(), check);
    check
        .that(spec.progress_deadline_seconds())
        .at_least(0)
        .must_be(format_args!("greater than minReadySeconds ({min_ready})"), |deadline| {
            deadline.get() > min_ready.get() || deadline.get() == NO_DEADLINE
        });
    check.as_warnings(|check| {
        check.that(min_ready).at_least(0);
        check.that(spec.revision_history_limit()).at_least(0);
        check.that(spec.update_strategy().in_place_update_strategy().grace_period_seconds()).at_least(0);
        check_not_negative(spec.scale_strategy().max_unavailable(), replicas, check);
    });
    Ok(())
}

fn check_strategy(strategy: CloneSetStrategy<'_>, replicas: i64, release: Release, check: &mut Check) {
    let max_unavailable = strategy.max_unavailable();
    let max_surge = strategy.max_surge();
    check.that(strategy.type_()).one_of(&["ReCreate", "InPlaceIfPossible", "InPlaceOnly"]);
    check_not_negative(strategy.partition(), replicas, check);
    let read_pace = if release.has(Difference::FractionalPercentages) { read_pods } else { read_pods_loosely };
    let unavailable = if max_unavailable.is_set() {
        read_pace(max_unavailable, replicas, check)
    } else {
        share(CLONE_SET_MAX_UNAVAILABLE, replicas)
    };
    let Some(surge) = read_pace(max_surge, replicas, check) else { return };
    let Some(unavailable) = unavailable else { return };
    check.that(max_surge).when(strategy.type_() == "InPlaceOnly").must_be("0 with type InPlaceOnly", |_| surge <= 0);
    if replicas > 0 && unavailable < 1 && surge < 1 {
        check
            .deny(max_unavailable, "comes to less than one pod and so does maxSurge, so no pod could be updated")
            .remedy("raise one of them");
    } else {
        check.as_warnings(|check| {
            check_not_negative(max_unavailable, replicas, check);
            check_not_negative(max_surge, replicas, check);
        });
    }
}

/// How many pods a rollout adds to `replicas`.
pub fn surge(strategy: CloneSetStrategy<'_>, replicas: i64) -> i64 {
    pods_in(strategy.max_surge(), replicas).unwrap_or(0)
}

fn check_not_negative(count: IntOrString<'_>, replicas: i64, check: &mut Check) {
    if let Some(pods) = read_pods(count, replicas, check) {
        check.that(count).must_be("at least 0", |_| pods >= 0);
    }
}

/// How many pods `count` stands for, or `None` once it is denied.
fn read_pods(count: IntOrString<'_>, replicas: i64, check: &mut Check) -> Option<i64> {
    let pods = pods_in(count, replicas);
    check.that(count).must_be("a number without quotes, or a percentage like 25%", |_| pods.is_some());
    pods
}

/// How many pods `count` stands for, where any whole number in quotes is a percentage.
fn read_pods_loosely(count: IntOrString<'_>, replicas: i64, check: &mut Check) -> Option<i64> {
    let pods = if count.is_set() { count.count(Spelling::Loose).map(|count| count.of(replicas)) } else { Some(0) };
    let before = Difference::FractionalPercentages.before();
    check.that(count).must_be(format_args!("a number or a whole percentage {before}"), |_| pods.is_some());
    pods
}

/// How many pods `count` stands for: 0 if it is absent, and `None` for a string that is no percentage.
fn pods_in(count: IntOrString<'_>, replicas: i64) -> Option<i64> {
    match count.text() {
        Some(percentage) => share(percentage, replicas),
        None => Some(count.int().unwrap_or(0)),
    }
}

/// How many of `replicas` a percentage like `12.5%` comes to, rounded up.
fn share(percentage: &str, replicas: i64) -> Option<i64> {
    let pods = (float::parse(percentage.strip_suffix('%')?)? * replicas as f64 / 100.0).ceil();
    // Go on amd64 turns NaN, and all that is out of range, into the lowest integer.
    Some(if pods < i64::MAX as f64 { pods as i64 } else { i64::MIN })
}
