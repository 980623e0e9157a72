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

/// One pod's arrival in a spread, or its departure.
#[derive(Clone)]
pub struct Movement {
    pub direction: Direction,
    /// The key that the status lists the pod under: its name, or a random UUID if it has no name yet.
    pub key: String,
    /// The version of the workload that the pod counts under.
    pub version: String,
    /// The replicas of the target, of which percentages are taken. They are looked up only once a [`MovementOutcome`]
    /// has asked for them.
    pub total_replicas: Option<i64>,
}

#[derive(Clone)]
pub enum Direction {
    Arrival {
        /// The key that the pod was listed under on an earlier pass.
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

pub enum MovementOutcome {
    /// The pod is in `subset`. `key` is the key that it is listed under, if its subset lists pods.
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

/// A subset that can take a pod.
struct Vacancy<'a> {
    subset: SubsetStatus<'a>,
    /// How many pods it can take, or [`UNLIMITED`].
    room: i64,
}

impl StatusChange for Movement {
    type Output = MovementOutcome;

    fn watched(cluster: Lookups<'_>, namespace: &str, name: &str) -> Option<Arc<Document>> {
        cluster.read(|all: &ByName<WatchedSpread>| Some(Arc::clone(&all.get(namespace, name)?.object))).ok()?
    }

    fn decide(&self, object: &Document, edits: &mut Edits) -> serde_json::Result<MovementOutcome> {
        let spread = object.view::<Spread<'_>>();
        if !self.statuses(spread).is_empty() {
            return Ok(self.record(spread, edits));
        }
        if self.total_replicas.is_none() && has_percentage(spread) {
            return Ok(MovementOutcome::NeedsTotalToStart);
        }
        // The controller has yet to count this version, so its statuses are started here.
        edits.set(self.statuses(spread), first_statuses(spread, self.total_replicas.unwrap_or(0)));
        let started = object.with_edits(edits)?;
        let outcome = self.record(started.view(), edits);
        // The new statuses are worth a write only if they list the pod.
        if !matches!(outcome, MovementOutcome::Counted { key: Some(_), .. }) {
            *edits = Edits::default();
        }
        Ok(outcome)
    }

    /// A subset without a limit cannot be overfilled, and a request for the total decides nothing. But a pod that
    /// comes with another subset may have been counted there a moment ago.
    fn tolerates_lag(&self, outcome: &MovementOutcome) -> bool {
        match outcome {
            MovementOutcome::Counted { subset, key: None } => {
                self.earlier_subset().is_none_or(|earlier| earlier == subset)
            }
            MovementOutcome::NeedsTotalToStart | MovementOutcome::NeedsTotalToGrow => true,
            MovementOutcome::Counted { .. } | MovementOutcome::NoSubset => false,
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

    /// The statuses of the subsets, for the version that the pod counts under.
    fn statuses<'a>(&'a self, spread: Spread<'a>) -> Statuses<'a> {
        spread.status().versioned_subset_statuses().entry(&self.version)
    }

    /// Queues this movement's change to statuses that exist, unless they show that it has been made.
    fn record<'a>(&'a self, spread: Spread<'a>, edits: &mut Edits) -> MovementOutcome {
        let statuses = self.statuses(spread);
        match &self.direction {
            Direction::Arrival { earlier_key, .. } => {
                match earlier_key.iter().chain([&self.key]).find_map(|key| find_listed(statuses, key)) {
                    Some(listed) => listed,
                    None => self.arrive(spread, edits),
                }
            }
            Direction::Departure { subset } => match find_listed(statuses, &self.key) {
                Some(listed) => listed,
                None => self.depart(statuses, subset, edits),
            },
            Direction::Withdrawal => {
                if let Some(subset) = statuses.iter().find(|subset| subset.creating_pods().contains_key(&self.key)) {
                    edits.remove(subset.creating_pods().entry(&self.key));
                    free_room(subset, edits);
                }
                MovementOutcome::NoSubset
            }
        }
    }

    fn schedulable_subsets<'a>(&'a self, spread: Spread<'a>) -> impl Iterator<Item = SubsetStatus<'a>> {
        self.statuses(spread).iter().filter(SubsetStatus::is_schedulable)
    }

    /// The first subset that has room by the counts in the status.
    fn counted_vacancy<'a>(&'a self, spread: Spread<'a>) -> Option<Vacancy<'a>> {
        // The subset that the pod comes with is tried first. The status lists no pod of a subset without a limit, so
        // only this order keeps a pod there on a second pass.
        let earlier =
            self.schedulable_subsets(spread).filter(|subset| Some(subset.name().get()) == self.earlier_subset());
        earlier
            .chain(self.schedulable_subsets(spread))
            .map(|subset| Vacancy { subset, room: subset.missing_replicas().get() })
            .find(|vacancy| vacancy.room == UNLIMITED || vacancy.room > 0)
    }

    fn arrive<'a>(&'a self, spread: Spread<'a>, edits: &mut Edits) -> MovementOutcome {
        let vacancy = match (self.counted_vacancy(spread), self.total_replicas) {
            (Some(vacancy), _) => Some(vacancy),
            (None, Some(total)) => {
                self.schedulable_subsets(spread).find_map(|subset| grown_vacancy(spread, subset, total))
            }
            (None, None) if has_percentage(spread) => return MovementOutcome::NeedsTotalToGrow,
            (None, None) => None,
        };
        let Some(Vacancy { subset, room }) = vacancy else { return MovementOutcome::NoSubset };
        if room == UNLIMITED {
            return counted(subset, None);
        }
        edits.set(subset.creating_pods().entry(&self.key), now());
        edits.set(subset.missing_replicas(), room - 1);
        counted(subset, Some(&self.key))
    }

    fn depart<'a>(&'a self, statuses: Statuses<'a>, name: &str, edits: &mut Edits) -> MovementOutcome {
        let Some(subset) = statuses.iter().find(|subset| subset.name() == name) else {
            return MovementOutcome::NoSubset;
        };
        if subset.missing_replicas().get() == UNLIMITED {
            return counted(subset, None);
        }
        edits.set(subset.deleting_pods().entry(&self.key), now());
        free_room(subset, edits);
        counted(subset, Some(&self.key))
    }
}

fn counted(subset: SubsetStatus<'_>, key: Option<&str>) -> MovementOutcome {
    MovementOutcome::Counted { subset: subset.name().get().into(), key: key.map(str::to_owned) }
}

/// Where the statuses list a pod under `key`, if they do.
fn find_listed(statuses: Statuses<'_>, key: &str) -> Option<MovementOutcome> {
    let subset = statuses
        .iter()
        .find(|subset| subset.creating_pods().contains_key(key) || subset.deleting_pods().contains_key(key))?;
    Some(counted(subset, Some(key)))
}

fn free_room(subset: SubsetStatus<'_>, edits: &mut Edits) {
    let room = subset.missing_replicas().get();
    if (0..MAX_ROOM).contains(&room) {
        edits.set(subset.missing_replicas(), room + 1);
    }
}

/// The room that the controller will find in a subset whose limit is a percentage of `total`, if any.
fn grown_vacancy<'a>(spread: Spread<'_>, status: SubsetStatus<'a>, total: i64) -> Option<Vacancy<'a>> {
    let subset = spread.subset_named(status.name().get())?;
    let held = status.replicas().get() + status.creating_pods().len() as i64 - status.deleting_pods().len() as i64;
    let room = limit(subset, total).saturating_sub(held.max(0));
    if is_percentage(subset) && room > 0 { Some(Vacancy { subset: status, room }) } else { None }
}

/// The statuses of a version that the controller has yet to count: every subset is empty.
fn first_statuses(spread: Spread<'_>, total: i64) -> Value {
    let empty = |subset: Subset<'_>| {
        let room = limit(subset, total);
        json!({"name": subset.name().get(), "replicas": 0, "missingReplicas": room})
    };
    spread.spec().subsets().iter().map(empty).collect()
}

/// How many of `total` pods the subset may hold, or [`UNLIMITED`]. A limit that cannot be read is 0.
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
