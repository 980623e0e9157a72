//! The order in which a rollout takes pods: by priority, or scattered by label.

use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{List, View, views};
use crate::rules::metadata::check_selector;
use crate::rules::resources::{ADVANCED_STATEFUL_SET, CLONE_SET, SIDECAR_SET};
use crate::rules::{Action, Context, Done, Rule, Stop, Target, rule};

pub const RULES: &[&Rule] = &[&PRIORITY, &SCATTER];

const PRIORITY: Rule = Rule {
    summary: "An update priority uses weights or an order, and each term is complete",
    why: "Kruise sorts pods by `priorityStrategy` before it updates them. A weight is from 0 to 100 and has a selector \
          with at least one term, an ordered term names its label, and the two kinds of term do not mix.",
    targets: &[Target::writes(CLONE_SET), Target::writes(ADVANCED_STATEFUL_SET), Target::writes(SIDECAR_SET)],
    action: Action::Validate(check_priority),
    ..rule!("kruise/priority-strategy")
};

const SCATTER: Rule = Rule {
    summary: "Each scatter term has a key, and none repeats",
    why: "`scatterStrategy` spreads the pods that carry a label evenly over a rollout. A term with no key matches no \
          pod, and a repeated one is counted twice.",
    targets: &[Target::writes(CLONE_SET), Target::writes(SIDECAR_SET)],
    action: Action::Validate(check_scatter),
    ..rule!("kruise/scatter-strategy")
};

views! {
    pub struct PriorityStrategy { order_priority: [OrderTerm], weight_priority: [WeightTerm] }
    pub struct OrderTerm { ordered_key: Text = always }
    pub struct WeightTerm { weight: Int32 = always, match_selector: LabelSelector = always }
    pub struct ScatterTerm { key: Text = always, value: Text = always }

    struct RolledOutObject { spec: Spec }
    struct Spec { update_strategy: Strategy }
    struct Strategy: PodOrder { type_: Text, rolling_update: RollingUpdate = pointer }
    struct RollingUpdate { unordered_update: PodOrder = pointer }
    struct PodOrder { priority_strategy: PriorityStrategy = pointer, scatter_strategy: [ScatterTerm] }
}

/// The fields in which this kind orders its pods, or `None` if its type of update does not read them.
fn ordering<'a>(cx: &Context<'a>) -> Result<Option<PodOrder<'a>>, Stop> {
    let strategy = cx.object::<RolledOutObject<'a>>()?.spec().update_strategy();
    let rolls = strategy.type_().or("RollingUpdate") == "RollingUpdate";
    let if_rolling = |order: PodOrder<'a>| if rolls { Some(order) } else { None };
    cx.by_kind(&[
        (CLONE_SET, Some(*strategy)),
        (SIDECAR_SET, if_rolling(*strategy)),
        (ADVANCED_STATEFUL_SET, if_rolling(strategy.rolling_update().unordered_update())),
    ])
}

fn check_priority(cx: &Context<'_>, check: &mut Check) -> Done {
    if let Some(ordering) = ordering(cx)? {
        check_priority_terms(ordering.priority_strategy(), check);
    }
    Ok(())
}

fn check_scatter(cx: &Context<'_>, check: &mut Check) -> Done {
    if let Some(ordering) = ordering(cx)? {
        check_scatter_terms(ordering.scatter_strategy(), check);
    }
    Ok(())
}

pub fn check_priority_terms(priority: PriorityStrategy<'_>, check: &mut Check) {
    if !priority.is_set() {
        return;
    }
    check.at_most_one(priority, &["weightPriority", "orderPriority"]);
    for term in priority.weight_priority() {
        let selector = term.match_selector();
        check.that(term.weight()).within(0..=100);
        check.that(selector).has_terms();
        check_selector(selector, check);
    }
    check.required(priority.order_priority().iter().map(|term| term.ordered_key()));
}

pub fn check_scatter_terms<'a>(terms: List<'a, ScatterTerm<'a>>, check: &mut Check) {
    check.required(terms.iter().map(|term| term.key()));
    // Kruise joins the two with a colon, so `a:b` and `c` repeat `a` and `b:c`.
    check.unique_by(terms.iter().map(|term| (term, format!("{}:{}", term.key().get(), term.value().get()))));
}
