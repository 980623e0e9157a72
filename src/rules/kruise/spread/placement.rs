//! Chooses the subset of a new pod.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use super::counts::{CountError, count};
use super::injection::inject;
use super::kinds::{is_built_in, needs_workloads_and};
use super::matching::spread_of;
use super::movement::Direction;
use super::{PLACEMENT_ANNOTATION, SPREADS, Spread, Subset, SubsetPlacement, WatchedSpread, earlier, placement_of};
use crate::admission::Check;
use crate::cluster::ByName;
use crate::document::{Edits, View};
use crate::rules::kruise::{NEW_PODS, configuration};
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::WORKLOAD_SPREAD;
use crate::rules::{Action, Context, Difference, Done, Gate, Need, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "A new pod is placed in the first subset of its WorkloadSpread that has room",
    why: "The pod gets the subset's node affinity, tolerations and patch, and the annotation \
          `apps.kruise.io/matched-workloadspread`, and is counted in the spread's status. A StatefulSet's pods go by \
          ordinal instead. When every subset is full, limits that are percentages are worked out again from the \
          target's replicas, if wicket may read them. If there is still no room, and in a dry run, the pod is admitted \
          without a subset. A pod that comes with one keeps it if the status has counted it there or has room, and \
          otherwise loses that subset's terms. Owners are looked up only in a namespace that has a spread, and wicket \
          must be allowed to `get` any custom kind among them.",
    targets: &[NEW_PODS],
    gates: &[Gate::WorkloadSpread],
    needs: needs_workloads_and!(
        SPREADS,
        configuration::NEED,
        Need::Get(WORKLOAD_SPREAD),
        Need::UpdateStatus(WORKLOAD_SPREAD)
    ),
    action: Action::MutateAsync(|cx, edits, check| Box::pin(place(cx, edits, check))),
    ..rule!("kruise/spread-placement")
};

async fn place(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let spreads: Vec<Arc<WatchedSpread>> = cx.cluster.read(|all: &ByName<WatchedSpread>| {
        all.in_namespace(cx.namespace()).filter(|watched| watched.is_live()).cloned().collect()
    })?;
    if spreads.is_empty() || cx.request.dry_run || !cx.document()?.view::<Pod<'_>>().is_active() {
        return Ok(());
    }
    // The future is boxed, so that the pods that stop above do not pay for its size.
    Box::pin(async {
        match spread_of(cx, spreads, check).await? {
            Some(watched) => place_in(cx, watched.spread(), edits, check).await,
            None => Ok(()),
        }
    })
    .await
}

/// Chooses the pod's subset of `spread`, and puts the pod in it.
async fn place_in(cx: &Context<'_>, spread: Spread<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let pod = cx.object::<Pod<'_>>()?;
    if let Some(subset) = spread.catch_all() {
        return move_to(cx, spread, Some(subset), None, edits, check);
    }
    if spread.goes_by_ordinal() {
        return move_to(cx, spread, by_ordinal(spread, pod.metadata().name().get()), None, edits, check);
    }
    let target = spread.target();
    let reads_custom_target = !cx.has(Difference::SpreadReadsLess) && !is_built_in(target);
    if reads_custom_target && cx.cluster.discover(target.api_version, target.kind).await?.is_none() {
        let name = spread.metadata().name();
        let problem = format_args!("the WorkloadSpread {name} targets {target}, which the cluster does not serve");
        check.deny_request(problem);
        return Ok(());
    }
    place_by_count(cx, pod, spread, edits, check).await
}

/// Counts the pod into the spread's status, and puts it in the subset that had room.
async fn place_by_count(
    cx: &Context<'_>,
    pod: Pod<'_>,
    spread: Spread<'_>,
    edits: &mut Edits,
    check: &mut Check,
) -> Done {
    let name = pod.metadata().name().get();
    // The status lists a pod that has no name yet under a random key, which its annotation then carries.
    let key = if name.is_empty() { Cow::Owned(random_uuid()) } else { Cow::Borrowed(name) };
    let placement = placement_of(pod);
    // A later mutator may have named the pod since an earlier pass listed it under a random key.
    let may_have_had_no_name = name.is_empty() || pod.metadata().generate_name().is_set();
    let earlier_key = if may_have_had_no_name { placement.view::<SubsetPlacement<'_>>().uid().opt() } else { None };
    let arrival = Direction::Arrival {
        earlier_key: earlier_key.map(str::to_owned),
        earlier_subset: earlier::subset_of(pod, spread).map(|subset| subset.name().get().to_owned()),
    };
    let counted = match count(cx, spread.name(), pod, &key, arrival).await {
        Ok(Some(counted)) => counted,
        Ok(None) => return move_to(cx, spread, None, None, edits, check),
        Err(CountError::Lookup(error)) => return Err(error.into()),
        Err(CountError::ReplicasPath(problem)) => {
            check.deny_request(problem).remedy("correct its spec.targetFilter.replicasPathList");
            return Ok(());
        }
    };
    let spread = counted.spread.view::<Spread<'_>>();
    let uid = counted.key.as_deref().filter(|key| *key != name);
    let subset = spread.subset_named(&counted.subset);
    move_to(cx, spread, subset, uid, edits, check)
}

/// Puts the pod in `subset`, or in none, and takes it out of any other that it came with.
fn move_to(
    cx: &Context<'_>,
    spread: Spread<'_>,
    subset: Option<Subset<'_>>,
    uid: Option<&str>,
    edits: &mut Edits,
    check: &mut Check,
) -> Done {
    let pod = cx.object::<Pod<'_>>()?;
    if let Some(earlier) = earlier::subset_of(pod, spread)
        && subset.is_none_or(|subset| subset.name().get() != earlier.name().get())
    {
        earlier::take_back(pod, earlier, edits);
    }
    match subset {
        Some(subset) => inject(cx, spread, subset, uid, edits, check),
        None => {
            // If the annotation stayed, Kruise's controller would count the pod in the subset that it names.
            edits.remove(pod.metadata().annotations().entry(PLACEMENT_ANNOTATION));
            Ok(())
        }
    }
}

/// The subset of a StatefulSet's pod. The schedulable subsets take the ordinals in turn, each as many as its limit. A
/// name without an ordinal goes to the first of them.
fn by_ordinal<'a>(spread: Spread<'a>, pod_name: &str) -> Option<Subset<'a>> {
    let unschedulable = spread.status().subset_statuses().iter().filter(|status| !status.is_schedulable());
    let unschedulable: HashSet<&str> = unschedulable.map(|status| status.name().get()).collect();
    let mut pods_ahead = i64::from(ordinal_of(pod_name).unwrap_or(-1));
    for subset in spread.spec().subsets().iter().filter(|subset| !unschedulable.contains(subset.name().get())) {
        let limit = match subset.max_replicas().if_set() {
            Some(limit) => limit.int().unwrap_or(0),
            None => i32::MAX.into(),
        };
        pods_ahead = pods_ahead.saturating_sub(limit);
        if pods_ahead < 0 {
            return Some(subset);
        }
    }
    None
}

/// The number after the last dash of `pod_name`.
fn ordinal_of(pod_name: &str) -> Option<i32> {
    let (_, digits) = pod_name.rsplit_once('-')?;
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok()
}

/// A UUID of version 4.
fn random_uuid() -> String {
    let bits = |count: u32| fastrand::u64(..1 << count);
    format!("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", bits(32), bits(16), bits(12), 0x8000 | bits(14), bits(48))
}
