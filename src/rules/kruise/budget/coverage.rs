//! Which budget a new pod belongs to.

use std::sync::Arc;

use super::{BUDGET_ANNOTATION, BUDGETS, WatchedBudget, is_enabled};
use crate::admission::meta::{ObjectMeta, OwnerReference};
use crate::cluster::{ByName, Lookup, LookupError};
use crate::document::{Document, Edits};
use crate::rules::kruise::NEW_PODS;
use crate::rules::kruise::labels::IndexedLabels;
use crate::rules::kruise::owners::{WorkloadRef, fetch_owner};
use crate::rules::resources::{
    ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, BROADCAST_JOB, CLONE_SET, DAEMON_SET, DEPLOYMENT, JOB, REPLICA_SET,
    REPLICATION_CONTROLLER, STATEFUL_SET,
};
use crate::rules::{Action, Context, Difference, Done, Gate, Need, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "A new pod is annotated with the name of its PodUnavailableBudget",
    why: "Only a pod with `kruise.io/related-pub` is protected. It gets the first budget, by name, that selects its \
          labels or targets its workload. The pods of a Deployment's ReplicaSet belong to the Deployment. Owners are \
          looked up only when a budget in the namespace may target them.",
    targets: &[NEW_PODS],
    gates: &[Gate::PodWebhook],
    needs: &[
        BUDGETS,
        Need::Get(DEPLOYMENT),
        Need::Get(REPLICA_SET),
        Need::Get(STATEFUL_SET),
        Need::Get(DAEMON_SET),
        Need::Get(JOB),
        Need::Get(REPLICATION_CONTROLLER),
        Need::Get(CLONE_SET),
        Need::Get(ADVANCED_STATEFUL_SET),
        Need::Get(ADVANCED_DAEMON_SET),
        Need::Get(BROADCAST_JOB),
    ],
    action: Action::MutateAsync(|cx, edits, _| Box::pin(annotate(cx, edits))),
    ..rule!("kruise/budget-annotation")
};

async fn annotate(cx: &Context<'_>, edits: &mut Edits) -> Done {
    if !is_enabled(cx) {
        return Ok(());
    }
    let metadata = cx.document()?.metadata();
    let labels = IndexedLabels::from(metadata.labels());
    let candidates: Vec<Arc<WatchedBudget>> = cx.cluster.read(|all: &ByName<WatchedBudget>| {
        all.in_namespace(cx.namespace()).filter(|budget| may_cover(budget, metadata, &labels)).cloned().collect()
    })?;
    let Some(first) = candidates.first() else { return Ok(()) };
    if !cx.has(Difference::BudgetsForAnyPod) && !Box::pin(can_be_scaled(cx, metadata.controller())).await? {
        return Ok(());
    }
    // A budget with a selector is known to cover the pod. One with a target must be confirmed by looking up the owner.
    let budget = match (first.target(), metadata.controller()) {
        (Some(_), Some(owner)) => Box::pin(first_covering(cx, &candidates, owner)).await?,
        _ => Some(first),
    };
    if let Some(budget) = budget {
        edits.set(metadata.annotations().entry(BUDGET_ANNOTATION), budget.name.as_str());
    }
    Ok(())
}

/// Whether `budget` covers the pod, as far as can be told without a lookup.
fn may_cover(budget: &WatchedBudget, pod: ObjectMeta<'_>, labels: &IndexedLabels<'_>) -> bool {
    let Some(target) = budget.target() else {
        return budget.selector.as_ref().is_some_and(|selector| selector.matches(labels));
    };
    let Some(owner) = pod.controller().map(WorkloadRef::from) else { return false };
    // Only a lookup can tell which Deployment a ReplicaSet belongs to.
    owner == target || (owner.is_a(REPLICA_SET) && target.is_a(DEPLOYMENT))
}

/// Whether `owner` exists and has replicas. A custom kind is taken to have them, even if wicket may not read it.
async fn can_be_scaled(cx: &Context<'_>, owner: Option<OwnerReference<'_>>) -> Lookup<bool> {
    let Some(owner) = owner else { return Ok(false) };
    let without_replicas = [JOB, DAEMON_SET, ADVANCED_DAEMON_SET, BROADCAST_JOB];
    if without_replicas.into_iter().any(|kind| WorkloadRef::from(owner).is_a(kind)) {
        return Ok(false);
    }
    match fetch_owner(cx, owner).await {
        Err(LookupError::Forbidden { .. }) => Ok(true),
        found => Ok(found?.is_some()),
    }
}

/// The first of `candidates` that has a selector, or that targets the workload behind `reference`.
async fn first_covering<'c>(
    cx: &Context<'_>,
    candidates: &'c [Arc<WatchedBudget>],
    reference: OwnerReference<'_>,
) -> Lookup<Option<&'c Arc<WatchedBudget>>> {
    let owner = WorkloadRef::from(reference);
    let first_for = |workload: Option<WorkloadRef<'_>>| {
        candidates.iter().find(|budget| budget.target().is_none_or(|target| Some(target) == workload))
    };
    match fetch_owner(cx, reference).await {
        Ok(Some(found)) if owner.is_a(REPLICA_SET) => {
            let deployment = deployment_of(cx, &found).await?;
            Ok(first_for(Some(deployment.unwrap_or(owner))))
        }
        Ok(Some(_)) => Ok(first_for(Some(owner))),
        Ok(None) => Ok(first_for(None)),
        // A budget may target any kind. One that wicket may not read is taken at the pod's word, and so protected.
        Err(LookupError::Forbidden { .. }) if !owner.is_a(REPLICA_SET) => Ok(first_for(Some(owner))),
        Err(error) => Err(error),
    }
}

/// The Deployment that made `replica_set`, if it still exists. A later one of the same name does not count.
async fn deployment_of<'r>(cx: &Context<'_>, replica_set: &'r Document) -> Lookup<Option<WorkloadRef<'r>>> {
    let Some(reference) = replica_set.metadata().controller() else { return Ok(None) };
    let owner = WorkloadRef::from(reference);
    if !owner.is_a(DEPLOYMENT) {
        return Ok(None);
    }
    let Some(found) = fetch_owner(cx, reference).await? else { return Ok(None) };
    let is_same = reference.uid().is_empty() || found.metadata().uid().get() == reference.uid().get();
    Ok(if is_same { Some(owner) } else { None })
}
