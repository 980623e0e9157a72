//! Changes to the status of an object that many requests, in several replicas, compete for.
//!
//! Between replicas the `resourceVersion` decides, and the loser reads again. Within one, requests take turns, so that
//! they do not spoil each other's writes, and those that write nothing share a read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};

use super::{Lookup, LookupError, Lookups, Resource, Written};
use crate::document::{Document, Edits};

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const LONGEST_BACKOFF: Duration = Duration::from_millis(200);

/// One queue for each object that a request is waiting for.
#[derive(Default)]
pub struct Queues(Mutex<HashMap<String, Weak<Queue<Option<Reading>>>>>);

struct Reading {
    asked_at: Instant,
    object: Option<Arc<Document>>,
}

impl Queues {
    fn of(&self, key: String) -> Arc<Queue<Option<Reading>>> {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::default();
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(key, Arc::downgrade(&queue));
            queue
        })
    }
}

/// A request's turn at one object, until it is dropped. The request's deadline is all that bounds the retries.
///
/// ```text
/// while let Some(object) = ledger.read().await? {
///     if ledger.commit(&object, &edits_for(&object)).await? { break }
/// }
/// ```
pub struct Ledger<'a> {
    cluster: Lookups<'a>,
    resource: Resource<'a>,
    namespace: &'a str,
    name: &'a str,
    arrived_at: Instant,
    /// A request that cannot write does not queue.
    turn: Option<OwnedMutexGuard<Option<Reading>>>,
    backoff: Duration,
}

impl<'a> Ledger<'a> {
    pub async fn open(cluster: Lookups<'a>, resource: Resource<'a>, namespace: &'a str, name: &'a str) -> Self {
        let arrived_at = Instant::now();
        let turn = match cluster.queues() {
            Some(queues) => Some(queues.of(format!("{resource}/{namespace}/{name}")).lock_owned().await),
            None => None,
        };
        Self { cluster, resource, namespace, name, arrived_at, turn, backoff: FIRST_BACKOFF }
    }

    /// The object, as it was at some time since this request arrived.
    pub async fn read(&mut self) -> Lookup<Option<Arc<Document>>> {
        let last = self.turn.as_deref().and_then(Option::as_ref);
        if let Some(reading) = last.filter(|reading| reading.asked_at > self.arrived_at) {
            return Ok(reading.object.clone());
        }
        let asked_at = Instant::now();
        let object = self.cluster.get(self.resource, self.namespace, self.name).await?.map(Arc::new);
        self.remember(Some(Reading { asked_at, object: object.clone() }));
        Ok(object)
    }

    /// Writes the status of `object` with `edits` applied. False, after a pause, if it must be read again.
    pub async fn commit(&mut self, object: &Document, edits: &Edits) -> Lookup<bool> {
        let edited = object.with_edits(edits).and_then(serde_json::to_value);
        let edited = edited.map_err(|error| LookupError::Failed(format!("could not edit the status: {error}")))?;
        self.remember(None);
        if self.cluster.update_status(self.resource, &edited).await? != Written::Conflict {
            return Ok(true);
        }
        tokio::time::sleep(self.backoff.mul_f64(fastrand::f64())).await;
        self.backoff = LONGEST_BACKOFF.min(self.backoff * 2);
        Ok(false)
    }

    fn remember(&mut self, reading: Option<Reading>) {
        if let Some(turn) = &mut self.turn {
            **turn = reading;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

    use futures_util::FutureExt;
    use futures_util::future::{BoxFuture, join_all};
    use serde_json::{Value, json};
    use tokio::task::yield_now;

    use super::*;
    use crate::cluster::resources::POD_UNAVAILABLE_BUDGET;
    use crate::cluster::{Cluster, Index, Page, Query, Served, Watch};
    use crate::document::views;

    views! {
        struct Counter { left: Int64 }
    }

    /// One replica's connection to a counter that only falls, and so is its own version.
    struct Replica<'c> {
        left: &'c AtomicI64,
        reads: AtomicI64,
        queues: Queues,
    }

    impl Cluster for Replica<'_> {
        fn queues(&self) -> Option<&Queues> {
            Some(&self.queues)
        }

        fn get<'a>(&'a self, _: Resource<'a>, _: &'a str, _: &'a str) -> BoxFuture<'a, Lookup<Option<Document>>> {
            self.reads.fetch_add(1, SeqCst);
            let left = self.left.load(SeqCst);
            yield_now().map(move |()| Ok(Document::from_value(&json!({"left": left, "read": left})).ok())).boxed()
        }

        fn update_status<'a>(&'a self, _: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<Written>> {
            let [read, left] = ["read", "left"].map(|key| object[key].as_i64().unwrap());
            let swap = move |()| self.left.compare_exchange(read, left, SeqCst, SeqCst);
            yield_now().map(swap).map(|swapped| Ok(swapped.map_or(Written::Conflict, |_| Written::Stored))).boxed()
        }

        fn is_complete(&self) -> bool {
            true
        }

        fn read_index(&self, _: &Watch, _: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
            unreachable!()
        }

        fn list<'a>(&'a self, _: Resource<'a>, _: Query<'a>, _: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
            unreachable!()
        }

        fn discover<'a>(&'a self, _: &'a str, _: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
            unreachable!()
        }
    }

    async fn take_one(replica: &Replica<'_>) -> bool {
        let mut ledger = Ledger::open(Lookups::new(replica, true), POD_UNAVAILABLE_BUDGET, "shop", "web").await;
        while let Some(object) = ledger.read().await.unwrap() {
            let (left, mut edits) = (object.view::<Counter<'_>>().left(), Edits::default());
            if left.get() == 0 {
                break;
            }
            edits.set(left, left.get() - 1);
            if ledger.commit(&object, &edits).await.unwrap() {
                return true;
            }
        }
        false
    }

    #[tokio::test]
    async fn two_replicas_take_no_more_than_there_is_and_share_their_reads() {
        let left = AtomicI64::new(5);
        let replicas = [(); 2].map(|()| Replica { left: &left, reads: AtomicI64::new(0), queues: Queues::default() });
        let taken = join_all(replicas.iter().cycle().take(50).map(take_one)).await;
        assert_eq!((taken.into_iter().filter(|taken| *taken).count(), left.load(SeqCst)), (5, 0));
        // Each of the six values is read once, and at most one read began before the others arrived.
        assert!(replicas.iter().all(|replica| replica.reads.load(SeqCst) <= 7));
    }
}
