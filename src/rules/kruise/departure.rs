//! Deletions and evictions of pods, which budgets and spreads both count.

#[cfg(test)]
mod tests;

use super::PODS;
use crate::cluster::ObjectRef;
use crate::document::Document;
use crate::rules::resources::POD;
use crate::rules::{Context, Hook, Stop, Target};

/// The deletions and evictions of pods. Budgets and spreads share each webhook, because the API server calls separate
/// ones at the same time, and a spread must not record a deletion that a budget refuses.
pub const TARGETS: &[Target] =
    &[Target::deletes(POD).through(&DELETIONS), Target::creates(POD).subresource("eviction").through(&PODS)];

/// The condition that a pod has not finished and is not terminating. Budgets and spreads count no other pod, so
/// kubelet's last delete, and the removal of a finalizer, do not wait for wicket.
pub const WAS_ACTIVE: (&str, &str) = (
    "active",
    "!has(oldObject.metadata.deletionTimestamp) && !(oldObject.?status.?phase.orValue('') in ['Succeeded', 'Failed'])",
);

const DELETIONS: Hook = Hook {
    name: "pod-deletions",
    conditions: &[
        WAS_ACTIVE,
        (
            "has-budget-or-spread",
            "has(oldObject.metadata.annotations) && ('kruise.io/related-pub' in oldObject.metadata.annotations \
             || 'apps.kruise.io/matched-workloadspread' in oldObject.metadata.annotations)",
        ),
    ],
    ..PODS
};

pub fn is_eviction(cx: &Context<'_>) -> bool {
    cx.request.sub_resource == "eviction"
}

/// The pod that is leaving, or `None` if it is already gone. An eviction carries only its pod's name, so that pod is
/// fetched.
pub async fn pod<'a>(cx: &Context<'a>) -> Result<Option<&'a Document>, Stop> {
    if is_eviction(cx) {
        let pod = ObjectRef { resource: POD, namespace: cx.namespace(), name: cx.request.object_name() };
        return Ok(Box::pin(cx.cluster.parent(pod)).await?);
    }
    Ok(Some(cx.document()?))
}
