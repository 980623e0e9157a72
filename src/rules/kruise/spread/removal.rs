//! Gives a subset back the room of a pod that leaves.

use super::counts::{CountError, count};
use super::kinds::needs_workloads_and;
use super::movement::Direction;
use super::{SPREADS, SubsetPlacement, WatchedSpread, placement_of};
use crate::admission::Check;
use crate::cluster::{ByName, LookupError};
use crate::rules::kruise::{configuration, departure};
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::{POD, WORKLOAD_SPREAD};
use crate::rules::{Action, Context, Done, Gate, Need, Rule, Stop, rule};

pub const RULE: Rule = Rule {
    summary: "A pod that is deleted or evicted frees its room in its WorkloadSpread",
    why: "A workload replaces a pod before Kruise's controller has seen it go. Without this record the replacement \
          would find the subset full, and move to the next. Nothing is recorded for a deletion that another rule \
          refuses. If the record cannot be made, the pod goes all the same, with a warning: the controller soon \
          counts it out.",
    targets: departure::TARGETS,
    gates: &[Gate::WorkloadSpread],
    needs: needs_workloads_and!(
        SPREADS,
        configuration::NEED,
        Need::Get(POD),
        Need::Get(WORKLOAD_SPREAD),
        Need::UpdateStatus(WORKLOAD_SPREAD)
    ),
    action: Action::ValidateAsync(|cx, check| Box::pin(count_out_or_warn(cx, check))),
    ..rule!("kruise/spread-removal", old)
};

async fn count_out_or_warn(cx: &Context<'_>, check: &mut Check) -> Done {
    // An eviction that writes nothing is not worth its lookups: a drain repeats a refused one every few seconds.
    if cx.request.dry_run || (departure::is_eviction(cx) && !cx.cluster.keeps_writes()) {
        return Ok(());
    }
    let has_spreads = cx.cluster.read(|all: &ByName<WatchedSpread>| all.in_namespace(cx.namespace()).next().is_some());
    // If the spreads cannot be read, `count_out` meets the same error, which is reported below.
    if matches!(has_spreads, Ok(false)) {
        return Ok(());
    }
    // A budget may have been charged by now, so nothing here may deny.
    let cause = match Box::pin(cx.cluster.before_deadline(count_out(cx))).await {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error @ Stop::Lookup(LookupError::Offline(_)))) => return Err(error),
        Ok(Err(error)) => error.to_string(),
        Err(error) => error.to_string(),
    };
    check.warn_request(format_args!("the pod's room in its WorkloadSpread was not freed: {cause}"));
    Ok(())
}

/// Records the pod's departure in the status of its spread, if that counts pods.
async fn count_out(cx: &Context<'_>) -> Done {
    let Some(pod) = departure::pod(cx).await? else { return Ok(()) };
    let pod = pod.view::<Pod<'_>>();
    let placement = placement_of(pod);
    let placement = placement.view::<SubsetPlacement<'_>>();
    let name = placement.name().get();
    let subset = placement.subset().get();
    let keeps_counts = cx.cluster.read(|all: &ByName<WatchedSpread>| {
        let spread = all.get(cx.namespace(), name).map(|watched| watched.spread());
        spread.is_some_and(|spread| spread.catch_all().is_none() && !spread.goes_by_ordinal())
    })?;
    if !(keeps_counts && pod.is_active() && pod.metadata().controller().is_some()) {
        return Ok(());
    }
    let departure = Direction::Departure { subset: subset.into() };
    match count(cx, name, pod, pod.metadata().name().get(), departure).await {
        Ok(_) => Ok(()),
        Err(CountError::Lookup(error)) => Err(error.into()),
        Err(CountError::ReplicasPath(problem)) => Err(LookupError::Lasting(problem).into()),
    }
}
