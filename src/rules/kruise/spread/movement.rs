//! What one pod that comes or goes does to the status of its spread.
//!
//! For each version of the workload, the status has the room of each subset, as `missingReplicas`. It also lists the
//! pods that admission has counted and the controller has yet to see. A pod that is listed is not counted again.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Spread, Subset, SubsetStatus, WatchedSpread};
use crate::cluster::{ByName, Lookups, StatusChange};
use crate::document::{Document, Edits, List, View};
use crate::formats::percent::Spelling;
use crate::formats::time::now;

/// The value of `missingReplicas` for a subset that has no limit. Its pods are not listed.
const UNLIMITED: i64 = -1;
const MAX_ROOM: i64 = i32::MAX as i64;

#[derive(Clone)]
pub struct Movement {
    pub direction: Direction,
    /// The pod's name, or what stands for it.
    pub key: String,
    /// The version of the workload that the pod counts under.
    pub version: String,
    /// What percentages are taken of, once an [`Answer`] has asked for it.
    pub total_replicas: Option<i64>,
}

#[derive(Clone)]
pub enum Direction {
    Arrival {
        /// What stood for the pod on an earlier pass.
        earlier_key: Option<String>,
        /// The subset that the pod comes with. It stays there if there is room.
        earlier_subset: Option<String>,
    },
    Departure {
        subset: String,
    },
    /// The pod was counted in, and then denied.
    Withdrawal,
}

pub enum Answer {
    /// `key` is what the pod is listed under, if its subset lists pods.
    Counted {
        subset: String,
        key: Option<String>,
    },
    NoSubset,
    /// The version has no counts yet, and a limit is a percentage.
    NeedsTotalToStart,
    /// Every subset is full, but a limit is a percentage, and the workload may have grown since it was counted.
    NeedsTotalToGrow,
}

type Statuses<'a> = List<'a, SubsetStatus<'a>>;

impl StatusChange for Movement {
    type Output = Answer;

    fn watched(cluster: Lookups<'_>, namespace: &str, name: &str) -> Option<Arc<Document>> {
        cluster.read(|all: &ByName<WatchedSpread>| Some(Arc::clone(&all.get(namespace, name)?.object))).ok()?
    }

    fn decide(&self, object: &Document, edits: &mut Edits) -> serde_json::Result<Answer> {
        let spread = object.view::<Spread<'_>>();
        if !self.statuses(spread).is_empty() {
            return Ok(self.record(spread, edits));
        }
        if self.total_replicas.is_none() && has_percentage(spread) {
            return Ok(Answer::NeedsTotalToStart);
        }
        edits.set(self.statuses(spread), first_statuses(spread, self.total_replicas.unwrap_or(0)));
        let started = object.with_edits(edits)?;
        let answer = self.record(started.view(), edits);
        if !matches!(answer, Answer::Counted { key: Some(_), .. }) {
            *edits = Edits::default();
        }
        Ok(answer)
    }

    /// A subset without a limit cannot be overfilled, and a request for the total decides nothing. But a pod that
    /// comes with another subset may have been counted there a moment ago.
    fn tolerates_lag(&self, answer: &Answer) -> bool {
        match answer {
            Answer::Counted { subset, key: None } => self.earlier_subset().is_none_or(|earlier| earlier == subset),
            Answer::NeedsTotalToStart | Answer::NeedsTotalToGrow => true,
            Answer::Counted { .. } | Answer::NoSubset => false,
        }
    }

    fn refund(&self) -> Option<Self> {
        match self.direction {
            Direction::Arrival { .. } => Some(Self { direction: Direction::Withdrawal, ..self.clone() }),
            Direction::Departure { .. } | Direction::Withdrawal => None,
        }
    }
}

impl Movement {
    fn earlier_subset(&self) -> Option<&str> {
        match &self.direction {
            Direction::Arrival { earlier_subset, .. } => earlier_subset.as_deref(),
            Direction::Departure { .. } | Direction::Withdrawal => None,
        }
    }

    fn statuses<'a>(&'a self, spread: Spread<'a>) -> Statuses<'a> {
        spread.status().versioned_subset_statuses().entry(&self.version)
    }

    fn record<'a>(&'a self, spread: Spread<'a>, edits: &mut Edits) -> Answer {
        let statuses = self.statuses(spread);
        match &self.direction {
            Direction::Arrival { earlier_key, .. } => {
                let listed = earlier_key.iter().chain([&self.key]).find_map(|key| find_listed(statuses, key));
                listed.unwrap_or_else(|| self.arrive(spread, edits))
            }
            Direction::Departure { subset } => {
                find_listed(statuses, &self.key).unwrap_or_else(|| self.depart(statuses, subset, edits))
            }
            Direction::Withdrawal => {
                if let Some(subset) = statuses.iter().find(|it| it.creating_pods().contains_key(&self.key)) {
                    edits.remove(subset.creating_pods().entry(&self.key));
                    free_room(subset, edits);
                }
                Answer::NoSubset
            }
        }
    }

    fn arrive<'a>(&'a self, spread: Spread<'a>, edits: &mut Edits) -> Answer {
        let open = || self.statuses(spread).iter().filter(SubsetStatus::is_schedulable);
        // The status lists no pod of a subset without a limit, so only this order keeps one there on a second pass.
        let earlier = open().filter(|subset| Some(subset.name().get()) == self.earlier_subset());
        let mut as_counted = earlier.chain(open()).map(|subset| (subset, subset.missing_replicas().get()));
        let found = match (as_counted.find(|(_, room)| matches!(*room, UNLIMITED | 1..)), self.total_replicas) {
            (Some(found), _) => Some(found),
            (None, Some(total)) => open().find_map(|subset| Some((subset, grown_room(spread, subset, total)?))),
            (None, None) if has_percentage(spread) => return Answer::NeedsTotalToGrow,
            (None, None) => None,
        };
        let Some((subset, room)) = found else { return Answer::NoSubset };
        if room == UNLIMITED {
            return counted(subset, None);
        }
        edits.set(subset.creating_pods().entry(&self.key), now());
        edits.set(subset.missing_replicas(), room - 1);
        counted(subset, Some(&self.key))
    }

    fn depart<'a>(&'a self, statuses: Statuses<'a>, name: &str, edits: &mut Edits) -> Answer {
        let Some(subset) = statuses.iter().find(|subset| subset.name() == name) else { return Answer::NoSubset };
        if subset.missing_replicas().get() == UNLIMITED {
            return counted(subset, None);
        }
        edits.set(subset.deleting_pods().entry(&self.key), now());
        free_room(subset, edits);
        counted(subset, Some(&self.key))
    }
}

fn counted(subset: SubsetStatus<'_>, key: Option<&str>) -> Answer {
    Answer::Counted { subset: subset.name().get().into(), key: key.map(str::to_owned) }
}

fn find_listed(statuses: Statuses<'_>, key: &str) -> Option<Answer> {
    let subset =
        statuses.iter().find(|it| it.creating_pods().contains_key(key) || it.deleting_pods().contains_key(key))?;
    Some(counted(subset, Some(key)))
}

fn free_room(subset: SubsetStatus<'_>, edits: &mut Edits) {
    let room = subset.missing_replicas().get();
    if (0..MAX_ROOM).contains(&room) {
        edits.set(subset.missing_replicas(), room + 1);
    }
}

/// The room that the controller will find in a subset whose limit is a percentage of `total`, if any.
fn grown_room(spread: Spread<'_>, status: SubsetStatus<'_>, total: i64) -> Option<i64> {
    let subset = spread.spec().subsets().iter().find(|subset| subset.name().get() == status.name().get())?;
    let held = status.replicas().get() + status.creating_pods().len() as i64 - status.deleting_pods().len() as i64;
    let room = limit(subset, total).saturating_sub(held.max(0));
    (is_percentage(subset) && room > 0).then_some(room)
}

/// The statuses of a version that the controller has yet to count: every subset is empty.
fn first_statuses(spread: Spread<'_>, total: i64) -> Value {
    let empty = |subset: Subset<'_>| json!({"name": subset.name().get(), "replicas": 0, "missingReplicas": limit(subset, total)});
    spread.spec().subsets().iter().map(empty).collect()
}

fn limit(subset: Subset<'_>, total: i64) -> i64 {
    let Some(limit) = subset.max_replicas().if_set() else { return UNLIMITED };
    limit.count(Spelling::Signed).map_or(0, |count| count.of(total).min(MAX_ROOM))
}

fn has_percentage(spread: Spread<'_>) -> bool {
    spread.spec().subsets().iter().any(is_percentage)
}

fn is_percentage(subset: Subset<'_>) -> bool {
    subset.max_replicas().text().is_some_and(|limit| limit.ends_with('%'))
}
