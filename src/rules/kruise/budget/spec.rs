//! The checks of a budget by itself.

use super::change::Disruption;
use super::{OPERATIONS_ANNOTATION, PodUnavailableBudget, WRITES, is_enabled};
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::View;
use crate::formats::percent::{Count, Spelling};
use crate::rules::metadata::check_selector;
use crate::rules::resources::POD_UNAVAILABLE_BUDGET;
use crate::rules::{Action, Context, Difference, Done, Gate, Release, Rule, Target, rule};

const TOTAL_ANNOTATION: &str = "pub.kruise.io/protect-total-replicas";

pub const RULE: Rule = Rule {
    summary: "A PodUnavailableBudget names its pods in one way, and sets one limit",
    why: "A budget has either a `selector` that is not empty or a complete `targetRef`, and either `maxUnavailable` or \
          `minAvailable`. Its annotations `kruise.io/pub-protect-operations` and \
          `pub.kruise.io/protect-total-replicas` must be readable. With both of its feature gates off it would protect \
          nothing, so it is refused.",
    targets: WRITES,
    action: Action::Validate(check_spec),
    ..rule!("kruise/budget-spec")
};

pub const IMMUTABLE_PODS: Rule = Rule {
    summary: "A PodUnavailableBudget's selector and target never change",
    why: "Pods carry the name of their budget from the time they are created, so a budget that moved to other pods \
          would go on being spent by the old ones.",
    targets: &[Target::updates(POD_UNAVAILABLE_BUDGET)],
    action: Action::Validate(check_same_pods),
    ..rule!("kruise/budget-immutable-pods", old)
};

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    if !is_enabled(cx) {
        check
            .deny_request("PodUnavailableBudgets need one of their two feature gates, and both are off")
            .remedy(Gate::PodUnavailableBudgetDeleteGate.how_to_turn_on());
        return Ok(());
    }
    let budget = cx.object::<PodUnavailableBudget<'_>>()?;
    let spec = budget.spec();
    let selector = spec.selector();
    check_annotations(budget.metadata(), cx.release(), check);
    if check.exactly_one(spec, &["selector", "targetRef"]) {
        check
            .that(selector)
            .must_be("a selector with matchLabels or matchExpressions", |selector| !selector.is_empty());
        check_selector(selector, check);
        if let Some(target) = spec.target_ref().if_set() {
            target.check(check);
        }
    }
    check.exactly_one(spec, &["maxUnavailable", "minAvailable"]);
    for limit in [spec.max_unavailable(), spec.min_available()] {
        check.that(limit).must_be("a number from 0, or a percentage from 0% to 100%", |limit| {
            matches!(limit.count(Spelling::Plain), Some(Count::Number(0..) | Count::Percent(0..=100)))
        });
    }
    Ok(())
}

fn check_annotations(metadata: ObjectMeta<'_>, release: Release, check: &mut Check) {
    let operations = metadata.annotations().entry(OPERATIONS_ANNOTATION);
    let total = metadata.annotations().entry(TOTAL_ANNOTATION);
    check.that(operations).must_be("some of DELETE, EVICT, UPDATE and RESIZE, joined by commas alone", |list| {
        list.get().split(',').all(|word| Disruption::ALL.iter().any(|known| known.name() == word))
    });
    if !release.has(Difference::BudgetResize) {
        let lists_resize = operations.get().split(',').any(|word| word == Disruption::Resize.name());
        check
            .that(operations)
            .holds(!lists_resize, format_args!("takes no RESIZE {}", Difference::BudgetResize.before()));
    }
    check.that(total).must_be("a 32-bit integer", |total| total.get().parse::<i32>().is_ok());
    if total.get().parse().is_ok_and(|total: i32| total <= 0) {
        check.warn(total, format_args!("a budget over {total} pods protects none")).remedy("give the number of pods");
    }
}

fn check_same_pods(cx: &Context<'_>, check: &mut Check) -> Done {
    let new = cx.object::<PodUnavailableBudget<'_>>()?.spec();
    let Some(old) = cx.old::<PodUnavailableBudget<'_>>() else { return Ok(()) };
    let remedy = "create a new budget instead";
    check.that(new.selector()).advising(&remedy).immutable(old.spec().selector());
    check.that(new.target_ref()).advising(&remedy).immutable(old.spec().target_ref());
    Ok(())
}
