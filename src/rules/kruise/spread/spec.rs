//! The checks of a spread's subsets, strategy and filter.

use super::{Spread, SpreadSpec, Subset, TargetFilter, WRITES};
use crate::admission::Check;
use crate::document::View;
use crate::formats::percent::{Count, Spelling};
use crate::rules::metadata::{check_finalizer_domains, check_selector};
use crate::rules::pod_spec::{TermValues, check_node_selector_term, check_preferred_terms, check_tolerations};
use crate::rules::{Action, Context, Difference, Done, Gate, Release, Rule, rule};

/// The time in which a pod must get through all other subsets, since Kruise tries an unschedulable one again after 300
/// seconds.
const RESCHEDULING_SECONDS: i64 = 295;

pub const RULE: Rule = Rule {
    summary: "A WorkloadSpread's subsets are well formed, and their limits add up",
    why: "Each subset has its own name, and node selector terms and tolerations that a pod could have. `maxReplicas` \
          are all numbers or all percentages, and a StatefulSet takes only numbers. Percentages total 100, or less if \
          the last subset has no limit, as it must under an adaptive strategy. With the feature gate `WorkloadSpread` \
          off it would place no pod, so it is refused. On an update, each finalizer has a domain.",
    targets: WRITES,
    action: Action::Validate(check_spec),
    ..rule!("kruise/spread-spec")
};

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    if !cx.gate(Gate::WorkloadSpread) {
        check
            .deny_request("WorkloadSpreads need the feature gate WorkloadSpread, which is off")
            .remedy(Gate::WorkloadSpread.how_to_turn_on());
        return Ok(());
    }
    let spread = cx.object::<Spread<'_>>()?;
    let spec = spread.spec();
    let subsets = spec.subsets();
    check.that(subsets).holds(!subsets.is_empty(), "needs at least one subset");
    check.unique(subsets.iter().map(|subset| subset.name()));
    for subset in subsets {
        check.that(subset.name()).required();
        check_required_term(subset, cx.release(), check);
        check_preferred_terms(subset.preferred_node_selector_terms(), check);
        check_tolerations(subset.tolerations(), check);
    }
    if !cx.is_create() {
        check_finalizer_domains(spread.metadata(), check);
    }
    check_limits(spread, check);
    check_strategy(spec, check);
    if let Some(filter) = spec.target_filter().if_set() {
        check_filter(filter, check);
    }
    Ok(())
}

/// Checks the subset's required term. In an older release, a value that is no label value draws only a warning.
fn check_required_term(subset: Subset<'_>, release: Release, check: &mut Check) {
    let term = subset.required_node_selector_term();
    let is_well_formed = Check::findings_of(|check| check_node_selector_term(term, TermValues::Any, check)).is_empty();
    let is_excused = is_well_formed && !release.has(Difference::SpreadTermValues);
    check.only_warn_if(is_excused, |check| check_node_selector_term(term, TermValues::Labels, check));
}

fn check_limits(spread: Spread<'_>, check: &mut Check) {
    let subsets = spread.spec().subsets();
    let limits = || subsets.iter().filter_map(|subset| subset.max_replicas().if_set());
    let in_percent = limits().next().is_some_and(|first| first.text().is_some());
    let mut total = 0_i64;
    let mut all_fit = true;
    for limit in limits() {
        let count = limit.count(Spelling::Loose).map(Count::face_value);
        let fits = check
            .that(limit)
            .must_be("a number or a percentage, and not negative", |_| count.is_some_and(|count| count >= 0))
            .must_be("a number, since a StatefulSet's pods go by ordinal", |limit| {
                !spread.goes_by_ordinal() || limit.int().is_some()
            })
            .holds(limit.text().is_some() == in_percent, "mixes numbers and percentages with the subsets before it")
            .ok();
        if fits && limit.count(Spelling::Signed).is_none() {
            check.warn(limit, format_args!("{limit} leaves the subset no room")).remedy("write it like 40 or 40%");
        }
        total = total.saturating_add(count.unwrap_or(0));
        all_fit &= fits;
    }
    let last_takes_the_rest = subsets.iter().last().is_some_and(|last| !last.max_replicas().is_set());
    check
        .that(subsets)
        .when(in_percent && all_fit)
        .holds(total <= 100, format_args!("their maxReplicas add up to {total}%, which is more than 100%"))
        .advising(&"make it 100%, or remove the last subset's maxReplicas")
        .holds(total == 100 || last_takes_the_rest, format_args!("their maxReplicas add up to only {total}%"));
}

fn check_strategy(spec: SpreadSpec<'_>, check: &mut Check) {
    let strategy = spec.schedule_strategy();
    check.that(strategy.type_()).one_of(&["Fixed", "Adaptive"]);
    let Some(adaptive) = strategy.adaptive().if_set() else { return };
    check.that(adaptive).holds(strategy.type_() == "Adaptive", "needs the type Adaptive");
    let seconds = adaptive.reschedule_critical_seconds();
    // A pod that cannot be scheduled moves on at most once for each subset after the first.
    let moves = spec.subsets().len() as i64 - 1;
    if let Some(last) = spec.subsets().iter().last()
        && moves > 0
    {
        check.that(last.max_replicas()).unset("in the last subset of an adaptive spread, which takes what is left");
        check.that(seconds).within(0..=RESCHEDULING_SECONDS / moves);
    } else {
        check.that(seconds).at_least(0);
    }
}

fn check_filter(filter: TargetFilter<'_>, check: &mut Check) {
    check_selector(filter.selector(), check);
    if !filter.selector().is_set() {
        check.warn(filter, "has no selector, so no pod is spread").remedy("add one, or selector: {} for every pod");
    }
}
