//! The rules by which a Job fails or succeeds early.

use super::job::JobSpec;
use crate::admission::Check;
use crate::document::{View, views};
use crate::formats::names::QUALIFIED_NAME;

const MAX_RULES: usize = 20;

views! {
    pub struct PodFailurePolicy { rules: [FailureRule] }
    pub struct FailureRule { action: Text, on_exit_codes: ExitCodes = pointer, on_pod_conditions: [ConditionPattern] }
    pub struct ExitCodes { container_name: Text = pointer, operator: Text, values: [Int32] }
    pub struct ConditionPattern { type_: Text, status: Text }
    pub struct SuccessPolicy { rules: [SuccessRule] }
    pub struct SuccessRule { succeeded_indexes: Text = pointer, succeeded_count: Int32 = pointer }
}

pub fn check_failure_policy(spec: JobSpec<'_>, check: &mut Check) {
    let rules = spec.pod_failure_policy().rules();
    if !check.that(rules).at_most_items(MAX_RULES).ok() {
        return;
    }
    for rule in rules {
        check
            .that(rule.action())
            .required()
            .one_of(&["FailJob", "FailIndex", "Ignore", "Count"])
            .when(rule.action() == "FailIndex")
            .holds(spec.backoff_limit_per_index().is_set(), "can be FailIndex only with backoffLimitPerIndex");
        check.exactly_one(rule, &["onExitCodes", "onPodConditions"]);
        if let Some(codes) = rule.on_exit_codes().if_set() {
            check_exit_codes(codes, spec, check);
        }
        check.that(rule.on_pod_conditions()).at_most_items(MAX_RULES);
        for pattern in rule.on_pod_conditions() {
            check.that(pattern.type_()).required().is(QUALIFIED_NAME);
            check.that(pattern.status()).one_of(&["True", "False", "Unknown"]);
        }
    }
}

fn check_exit_codes(codes: ExitCodes<'_>, spec: JobSpec<'_>, check: &mut Check) {
    check.that(codes.operator()).required().one_of(&["In", "NotIn"]);
    check.that(codes.container_name()).must_be("the name of one of the template's containers", |name| {
        spec.template().spec().all_containers().any(|container| container.name().get() == name.get())
    });
    let values = || codes.values().iter().map(|code| code.get());
    check
        .that(codes.values())
        .required()
        .at_most_items(255)
        .holds(values().is_sorted_by(|one, next| one < next), "must be in rising order, with no repeats")
        .when(codes.operator() == "In")
        .holds(values().all(|code| code != 0), "cannot hold 0 with operator In");
}

pub fn check_success_policy(spec: JobSpec<'_>, check: &mut Check) {
    let Some(policy) = spec.success_policy().if_set() else { return };
    let completions = spec.completions().opt().unwrap_or(1);
    check.that(policy.rules()).required().at_most_items(MAX_RULES);
    for rule in policy.rules() {
        let indexes = rule.succeeded_indexes();
        let listed = count_indexes(indexes.get(), completions);
        check
            .that(rule)
            .holds(indexes.is_set() || rule.succeeded_count().is_set(), "needs succeededIndexes or succeededCount");
        check
            .that(indexes)
            .no_longer_than(64 << 10)
            .must_be(format_args!("rising indexes below {completions}, like 0,2-4"), |_| listed.is_some());
        let most = if indexes.is_set() { listed.unwrap_or(completions) } else { completions };
        check.that(rule.succeeded_count()).within(0..=most);
    }
}

/// How many indexes a list like `0,2-4` names. `None` unless they rise, and stay below `completions`.
fn count_indexes(list: &str, completions: i64) -> Option<i64> {
    if list.is_empty() {
        return Some(0);
    }
    let mut count = 0;
    let mut previous = -1;
    for interval in list.split(',') {
        let (first, last) = interval.split_once('-').unwrap_or((interval, interval));
        let first: i64 = first.parse().ok()?;
        let last: i64 = last.parse().ok()?;
        let is_bad_range = interval.contains('-') && first >= last;
        if first <= previous || last >= completions || is_bad_range {
            return None;
        }
        count += last - first + 1;
        previous = last;
    }
    Some(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indexes_rise_and_stay_below_the_completions() {
        assert_eq!(count_indexes("0,2-4,9", 10), Some(5));
        assert_eq!(count_indexes("", 10), Some(0));
        for list in ["10", "2,1", "1-1", "3-2", "0-2,2", "1-2-3", "-1", "1,", "a"] {
            assert_eq!(count_indexes(list, 10), None, "{list}");
        }
    }
}
