//! How a UnitedDeployment's replicas are shared among its subsets: as counts, or as ranges.

use super::types::{UnitedDeployment, UnitedSubset};
use crate::admission::Check;
use crate::document::{Int32, IntOrString, List, View};
use crate::formats::percent::{Count, Spelling};
use crate::rules::resources::UNITED_DEPLOYMENT;
use crate::rules::{Action, Context, Difference, Done, Rule, Target, rule};

pub const REPLICAS: Rule = Rule {
    summary: "The subsets' replicas add up to the UnitedDeployment's",
    why: "Subsets give either `replicas`, or `minReplicas` and `maxReplicas`, and the `Adaptive` strategy takes only \
          the latter. Counts may not exceed `spec.replicas` and, if every subset has one, must equal it. Ranges need \
          `spec.replicas`, and one subset with no maximum to take the rest. Percentages round to the nearest pod.",
    targets: &[Target::writes(UNITED_DEPLOYMENT)],
    action: Action::Validate(check_replicas),
    ..rule!("kruise/uniteddeployment-replicas")
};

/// What Kruise takes an absent `maxReplicas` for.
const NO_MAXIMUM: i64 = 1_000_000;

fn check_replicas(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<UnitedDeployment<'_>>()?.spec();
    let total = spec.replicas();
    let subsets = spec.topology().subsets();
    let is_elastic = subsets.iter().any(|subset| subset.is_elastic());
    let is_adaptive = spec.topology().schedule_strategy().type_() == "Adaptive";
    let remedy = &"use minReplicas and maxReplicas";
    for replicas in subsets.iter().map(|subset| subset.replicas()) {
        if is_elastic {
            check.that(replicas).advising(remedy).unset("once any subset has minReplicas or maxReplicas");
        } else if is_adaptive {
            cx.release().checks_since(Difference::AdaptiveNeedsRanges, check, |check| {
                check.that(replicas).advising(remedy).unset("with the Adaptive strategy");
            });
        }
    }
    if is_elastic {
        check_ranges(subsets, total, check);
    } else {
        check_counts(subsets, total, check);
    }
    Ok(())
}

fn check_counts<'a>(subsets: List<'a, UnitedSubset<'a>>, total: Int32<'a>, check: &mut Check) {
    let counts: Vec<Option<i64>> = subsets.iter().map(|subset| read_pods(subset.replicas(), total, check)).collect();
    let all_have_one = subsets.iter().all(|subset| subset.replicas().is_set());
    check.that(total).holds(total.is_set() || all_have_one, "is required unless every subset has replicas");
    let Some(sum) = counts.into_iter().sum::<Option<i64>>() else { return };
    let Some(total) = total.opt() else { return };
    check
        .that(subsets)
        .when(!subsets.is_empty())
        .holds(sum <= total, format_args!("have {sum} replicas in all, more than the {total} of spec.replicas"))
        .advising(&"leave one subset's replicas out, and it will take the rest")
        .holds(sum == total || !all_have_one, format_args!("have only {sum} of the {total} replicas in spec.replicas"));
}

fn check_ranges<'a>(subsets: List<'a, UnitedSubset<'a>>, total: Int32<'a>, check: &mut Check) {
    check.that(total).holds(total.is_set(), "is required once a subset has minReplicas or maxReplicas");
    let is_open = subsets.iter().any(|subset| !subset.max_replicas().is_set());
    check.that(subsets).holds(is_open, "need one with no maxReplicas, to take the replicas that are left");
    for subset in subsets {
        let min = subset.min_replicas();
        let max = subset.max_replicas();
        let least = read_pods(min, total, check);
        let most = if max.is_set() { read_pods(max, total, check) } else { Some(NO_MAXIMUM) };
        if let (Some(least), Some(most)) = (least, most) {
            check.that(min).holds(least <= most, format_args!("comes to {least} pods, above the maximum of {most}"));
        }
    }
}

/// How many pods `count` stands for, or `None` once it is denied.
fn read_pods(count: IntOrString<'_>, total: Int32<'_>, check: &mut Check) -> Option<i64> {
    if !count.is_set() {
        return Some(0);
    }
    let mut deny = |expected: &str| {
        check.deny(count, format_args!("must be {expected}, not {count}"));
        None
    };
    match (count.count(Spelling::Signed), total.opt()) {
        (Some(Count::Number(pods @ 0..)), _) => Some(pods),
        (Some(Count::Percent(percent @ 0..=100)), Some(total)) => Some((total * percent + 50) / 100),
        (Some(Count::Percent(0..=100)), None) => deny("a number when spec.replicas is not set"),
        _ => deny("at least 0, as a number without quotes or a whole percentage up to 100%"),
    }
}
