//! The room that a spread leaves for the extra pods of a CloneSet's rollout.

use super::{SPREADS, Spread, WatchedSpread};
use crate::admission::Check;
use crate::cluster::ByName;
use crate::document::View;
use crate::formats::percent::Spelling;
use crate::rules::kruise::workloads::surge;
use crate::rules::kruise::workloads::types::CloneSet;
use crate::rules::resources::{CLONE_SET, WORKLOAD_SPREAD};
use crate::rules::{Action, Context, Done, Gate, Mode, Need, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A WorkloadSpread has room for the pods that its CloneSet's rollout adds",
    why: "With `maxSurge`, a CloneSet creates new pods before it deletes old ones. If every subset is full by then, \
          they get no subset, run on any node, and stay there after the rollout. The write of either object draws the \
          warning. A Deployment is safe, since Kruise counts each of its versions apart.",
    targets: &[Target::writes(WORKLOAD_SPREAD), Target::writes(CLONE_SET)],
    gates: &[Gate::WorkloadSpread],
    needs: &[SPREADS, Need::Get(CLONE_SET)],
    mode: Mode::Warn,
    action: Action::ValidateAsync(|cx, check| Box::pin(check_surge(cx, check))),
    ..rule!("kruise/spread-surge")
};

const REMEDY: &str = "remove the last subset's maxReplicas, or set maxSurge to 0";

async fn check_surge(cx: &Context<'_>, check: &mut Check) -> Done {
    if cx.request.is_kind(CLONE_SET.group, CLONE_SET.kind) {
        check_clone_set(cx, check)
    } else {
        Box::pin(check_spread(cx, check)).await
    }
}

fn check_clone_set(cx: &Context<'_>, check: &mut Check) -> Done {
    let set = cx.object::<CloneSet<'_>>()?;
    let max_surge = set.spec().update_strategy().max_surge();
    if max_surge.text().is_none() && max_surge.int().unwrap_or(0) == 0 {
        return Ok(());
    }
    Ok(cx.cluster.read(|all: &ByName<WatchedSpread>| {
        for spread in all.in_namespace(cx.namespace()).map(|stored| stored.spread()) {
            if spread.target().name == set.metadata().name().get()
                && limits_a_clone_set(spread)
                && let Some(count) = pods_without_room(spread, set)
            {
                let name = spread.metadata().name();
                let problem =
                    format_args!("leaves {count} of a rollout's pods without a subset of WorkloadSpread {name}");
                check.deny(max_surge, problem).remedy(REMEDY);
            }
        }
    })?)
}

async fn check_spread(cx: &Context<'_>, check: &mut Check) -> Done {
    let spread = cx.object::<Spread<'_>>()?;
    if !limits_a_clone_set(spread) {
        return Ok(());
    }
    let target = spread.target();
    let Some(set) = target.fetch(cx).await? else { return Ok(()) };
    if let Some(count) = pods_without_room(spread, set.view()) {
        let problem = format_args!("have no room for {count} of the pods that the maxSurge of {target} adds");
        check.deny(spread.spec().subsets(), problem).remedy(REMEDY);
    }
    Ok(())
}

/// Whether the spread targets all the pods of a CloneSet, and each of its subsets has a limit.
fn limits_a_clone_set(spread: Spread<'_>) -> bool {
    let filter = spread.spec().target_filter();
    // A filter with no selector lets no pod through.
    let takes_all_pods = !filter.is_set() || (filter.selector().is_set() && filter.selector().is_empty());
    spread.target().is_a(CLONE_SET)
        && takes_all_pods
        && spread.spec().subsets().iter().all(|subset| subset.max_replicas().is_set())
}

/// How many of the pods that a rollout adds find every subset full, if any do.
fn pods_without_room(spread: Spread<'_>, set: CloneSet<'_>) -> Option<i64> {
    let replicas = set.spec().replicas().opt().unwrap_or(1);
    // A rollout adds no more pods than it has to replace.
    let added = surge(set.spec().update_strategy(), replicas).min(replicas);
    let limits = spread.spec().subsets().iter().filter_map(|subset| subset.max_replicas().count(Spelling::Signed));
    let room = limits.map(|limit| limit.of(replicas)).fold(0, i64::saturating_add);
    let spare = room.saturating_sub(replicas).max(0);
    if added > spare { Some(added - spare) } else { None }
}
