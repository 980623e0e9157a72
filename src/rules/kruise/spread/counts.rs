//! The room in each subset, as a spread's status counts it for each version of the workload.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Spread, SubsetStatus, kinds};
use crate::admission::Check;
use crate::cluster::Ledger;
use crate::cluster::resources::WORKLOAD_SPREAD;
use crate::document::{Document, Edits, List, View};
use crate::formats::percent::Spelling;
use crate::formats::time::now;
use crate::rules::pod_spec::types::Pod;
use crate::rules::{Context, Stop};

/// As `missingReplicas`: the subset has no limit, and its pods are not listed.
const UNLIMITED: i64 = -1;
const ANY_VERSION: &str = "versionIgnored";

#[derive(Clone, Copy)]
pub enum Movement<'a> {
    /// `key` is the pod's name, or what stands for it. `earlier_key` is what stood for it on an earlier pass.
    Arrival {
        key: &'a str,
        earlier_key: Option<&'a str>,
    },
    Departure {
        subset: &'a str,
    },
}

/// Where the status has a pod.
pub struct Counted {
    /// The spread, as it was read.
    pub spread: Arc<Document>,
    pub subset: String,
    /// What the pod is listed under, if its subset lists pods.
    pub key: Option<String>,
}

/// Counts `pod` in or out of the spread `name`. `None` if the spread is gone, has no subset for it, or was denied.
pub async fn count(
    cx: &Context<'_>,
    name: &str,
    pod: Pod<'_>,
    movement: Movement<'_>,
    check: &mut Check,
) -> Result<Option<Counted>, Stop> {
    let version = version_of(pod);
    let mut ledger = Ledger::open(cx.cluster, WORKLOAD_SPREAD, cx.namespace(), name).await;
    while let Some(object) = ledger.read().await? {
        let mut edits = Edits::default();
        if statuses_of(&object, version).is_empty() {
            let Some(first) = first_statuses(cx, object.view(), check).await? else { break };
            edits.set(statuses_of(&object, version), first);
        }
        let (started, mut moves) = (object.with_edits(&edits)?, Edits::default());
        let Some((subset, key)) = record(statuses_of(&started, version), pod, movement, &mut moves) else { break };
        if moves.is_empty() || ledger.commit(&started, &moves).await? {
            return Ok(Some(Counted {
                subset: subset.name().get().into(),
                key: key.map(str::to_owned),
                spread: Arc::clone(&object),
            }));
        }
    }
    Ok(None)
}

/// Only a Deployment's pods are counted by version, so that a rollout's new pods fill the subsets afresh.
fn version_of(pod: Pod<'_>) -> &str {
    let metadata = pod.metadata();
    let kind = metadata.controller().map_or("", |owner| owner.kind().get());
    if !["ReplicaSet", "Deployment"].iter().any(|versioned| versioned.eq_ignore_ascii_case(kind)) {
        return ANY_VERSION;
    }
    let revision = || metadata.label("controller-revision-hash")?.rsplit('-').next();
    metadata.label("pod-template-hash").or_else(revision).unwrap_or(ANY_VERSION)
}

fn statuses_of<'a>(spread: &'a Document, version: &'a str) -> List<'a, SubsetStatus<'a>> {
    spread.view::<Spread<'a>>().status().versioned_subset_statuses().entry(version)
}

/// Finds the pod's subset and key, and queues what the status must gain. A pod that is listed is not counted again.
fn record<'a>(
    statuses: List<'a, SubsetStatus<'a>>,
    pod: Pod<'a>,
    movement: Movement<'a>,
    edits: &mut Edits,
) -> Option<(SubsetStatus<'a>, Option<&'a str>)> {
    let (key, known_as) = match movement {
        Movement::Arrival { key, earlier_key } => (key, earlier_key.unwrap_or(key)),
        Movement::Departure { .. } => (pod.metadata().name().get(), pod.metadata().name().get()),
    };
    let lists_it =
        |it: &SubsetStatus<'a>| [it.creating_pods(), it.deleting_pods()].iter().any(|list| list.contains_key(known_as));
    if let Some(subset) = statuses.iter().find(lists_it) {
        return Some((subset, Some(known_as)));
    }
    let subset = statuses.iter().find(|it| match movement {
        Movement::Arrival { .. } => it.is_schedulable() && matches!(it.missing_replicas().get(), UNLIMITED | 1..),
        Movement::Departure { subset } => it.name() == subset,
    })?;
    let room = subset.missing_replicas().get();
    let (list, room) = match movement {
        _ if room == UNLIMITED => return Some((subset, None)),
        Movement::Arrival { .. } => (subset.creating_pods(), room - 1),
        Movement::Departure { .. } => {
            (subset.deleting_pods(), if (0..i32::MAX.into()).contains(&room) { room + 1 } else { room })
        }
    };
    edits.set(list.entry(key), now());
    edits.set(subset.missing_replicas(), room);
    Some((subset, Some(key)))
}

/// The statuses of a version that the controller has yet to count: every subset is empty.
async fn first_statuses(cx: &Context<'_>, spread: Spread<'_>, check: &mut Check) -> Result<Option<Value>, Stop> {
    let subsets = spread.spec().subsets();
    let has_percent = subsets.iter().any(|subset| subset.max_replicas().text().is_some_and(|it| it.ends_with('%')));
    let total = if has_percent { total_replicas(cx, spread, check).await? } else { Some(0) };
    let Some(total) = total else { return Ok(None) };
    let statuses = subsets.iter().map(|subset| {
        let room = subset.max_replicas().if_set().map_or(UNLIMITED, |limit| {
            limit.count(Spelling::Signed).map_or(0, |count| count.of(total).min(i32::MAX.into()))
        });
        json!({"name": subset.name().get(), "replicas": 0, "missingReplicas": room})
    });
    Ok(Some(statuses.collect()))
}

/// What percentages are taken of. `None`, with a denial, if a path in the filter leads to no number.
async fn total_replicas(cx: &Context<'_>, spread: Spread<'_>, check: &mut Check) -> Result<Option<i64>, Stop> {
    let (target, paths) = (spread.target(), spread.spec().target_filter().replicas_path_list());
    let Some(workload) = target.fetch(cx).await? else { return Ok(Some(0)) };
    if paths.is_empty() {
        return Ok(Some(kinds::replicas(cx, target, &workload)?));
    }
    let (mut total, mut found) = (0_i64, HashMap::new());
    for path in paths {
        let Some(replicas) = *found.entry(path.get()).or_insert_with(|| kinds::number_at(&workload, path.get())) else {
            let name = spread.metadata().name();
            check
                .deny_request(format_args!(
                    "the WorkloadSpread {name} reads replicas at {path}, where {target} has no integer"
                ))
                .remedy("correct its spec.targetFilter.replicasPathList");
            return Ok(None);
        };
        total = total.saturating_add(replicas);
    }
    Ok(Some(total))
}
