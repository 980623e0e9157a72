//! Counts a pod in or out of its spread, with the lookups that this may need.

use std::collections::HashMap;
use std::sync::Arc;

use super::movement::{Direction, Movement, MovementOutcome};
use super::{Spread, kinds};
use crate::cluster::{LookupError, ObjectRef};
use crate::document::Document;
use crate::rules::Context;
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::WORKLOAD_SPREAD;

/// The version under which the status counts the pods of a workload that is not counted by version.
const UNVERSIONED: &str = "versionIgnored";

/// Where a spread's status has counted a pod.
pub struct Counted {
    /// The spread, as it was read.
    pub spread: Arc<Document>,
    pub subset: String,
    /// The key that the pod is listed under, if its subset lists pods.
    pub key: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CountError {
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// A path in the spread's filter leads to no number.
    #[error("{0}")]
    ReplicasPath(String),
}

/// Counts `pod`, under `key`, in or out of the spread `name`. It gives `None` if the spread is gone, or has no subset
/// for the pod.
pub async fn count(
    cx: &Context<'_>,
    name: &str,
    pod: Pod<'_>,
    key: &str,
    direction: Direction,
) -> Result<Option<Counted>, CountError> {
    let spread = ObjectRef { resource: WORKLOAD_SPREAD, namespace: cx.namespace(), name };
    let mut movement = Movement { direction, key: key.into(), version: version_of(pod).into(), total_replicas: None };
    // A movement that has the total does not ask for it, so there are two rounds at most.
    while let Some(settled) = cx.cluster.settle(spread, movement.clone()).await? {
        let total = match settled.answer {
            MovementOutcome::Counted { subset, key } => {
                return Ok(Some(Counted { spread: settled.object, subset, key }));
            }
            MovementOutcome::NoSubset => break,
            MovementOutcome::NeedsTotalToStart => total_replicas(cx, settled.object.view()).await?,
            MovementOutcome::NeedsTotalToGrow => match total_replicas(cx, settled.object.view()).await {
                Ok(total) => total,
                Err(CountError::Lookup(error)) if error.is_transient() => return Err(error.into()),
                // Trying again would not help, so the controller's counts stand.
                Err(_) => break,
            },
        };
        movement.total_replicas = Some(total);
    }
    Ok(None)
}

/// The version of the workload that `pod` is counted under. Only a Deployment's pods are counted by version, so that a
/// rollout's new pods fill the subsets afresh.
fn version_of(pod: Pod<'_>) -> &str {
    let metadata = pod.metadata();
    let kind = metadata.controller().map_or("", |owner| owner.kind().get());
    if !["ReplicaSet", "Deployment"].iter().any(|versioned| versioned.eq_ignore_ascii_case(kind)) {
        return UNVERSIONED;
    }
    let revision = || metadata.label("controller-revision-hash")?.rsplit('-').next();
    metadata.label("pod-template-hash").or_else(revision).unwrap_or(UNVERSIONED)
}

/// The replicas of the spread's target, of which a limit that is a percentage is taken.
async fn total_replicas(cx: &Context<'_>, spread: Spread<'_>) -> Result<i64, CountError> {
    let target = spread.target();
    let paths = spread.spec().target_filter().replicas_path_list();
    let Some(workload) = target.fetch(cx).await? else { return Ok(0) };
    if paths.is_empty() {
        return Ok(kinds::replicas(cx, target, &workload)?);
    }
    let mut total = 0_i64;
    // A path may be listed many times, so each is followed only once.
    let mut followed = HashMap::new();
    for path in paths {
        let replicas = *followed.entry(path.get()).or_insert_with(|| kinds::number_at(&workload, path.get()));
        let Some(replicas) = replicas else {
            let name = spread.metadata().name();
            return Err(CountError::ReplicasPath(format!(
                "the WorkloadSpread {name} reads replicas at {path}, where {target} has no integer"
            )));
        };
        total = total.saturating_add(replicas);
    }
    Ok(total)
}
