//! What the rules of one request share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::{Instant, timeout_at};

use super::searches::OpenLists;
use super::{Cluster, Lookup, LookupError, Lookups, ObjectRef, Replica, StatusChange};
use crate::document::Document;

/// How long refunds may go on after the deadline, within the time that is left for the answer.
const REFUND_GRACE: Duration = Duration::from_millis(400);
/// The memory that requests may hold in objects that they have fetched, all together.
const MAX_FETCHED_BYTES: usize = 32 << 20;

/// Gives back what one [`StatusChange`] took.
type Refund = Box<dyn for<'c> FnOnce(Lookups<'c>) -> BoxFuture<'c, Lookup<()>> + Send>;

/// The state of one request that outlasts each of its rules.
pub struct RequestScope {
    /// When lookups give up.
    pub(super) deadline: Option<Instant>,
    /// The object whose subresource the request is for, once [`Lookups::parent`] has fetched it.
    pub(super) parent: OnceLock<Option<Fetched>>,
    pub(super) lists: OpenLists,
    refunds: Mutex<Vec<Refund>>,
}

impl RequestScope {
    pub fn new(deadline: Option<Instant>) -> Self {
        Self { deadline, parent: OnceLock::new(), lists: OpenLists::default(), refunds: Mutex::default() }
    }

    /// Keeps `change`, to be made to `object` if the request is denied.
    pub(super) fn refund_on_denial(&self, object: ObjectRef<'_>, change: impl StatusChange) {
        let served = object.resource.to_served();
        let namespace = object.namespace.to_owned();
        let name = object.name.to_owned();
        let refund: Refund = Box::new(|cluster| {
            Box::pin(async move {
                let object = ObjectRef { resource: served.resource(), namespace: &namespace, name: &name };
                cluster.settle(object, change).await.map(drop)
            })
        });
        self.refunds.lock().unwrap_or_else(PoisonError::into_inner).push(refund);
    }

    pub fn has_refunds(&self) -> bool {
        !self.refunds.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// Gives back what the request's changes took, now that it is denied.
    pub async fn refund(self, cluster: &dyn Cluster) {
        let extended = Self::new(self.deadline.map(|deadline| deadline + REFUND_GRACE));
        for refund in self.refunds.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let refunding = refund(Lookups::new(cluster, true).within(&extended));
            let result = match extended.deadline {
                Some(deadline) => timeout_at(deadline, refunding).await.unwrap_or(Err(LookupError::out_of_time())),
                None => refunding.await,
            };
            if let Err(error) = result {
                tracing::warn!(%error, "a denied request stays counted in a status");
            }
        }
    }
}

/// An object that a request holds while it waits. It counts against [`MAX_FETCHED_BYTES`] until it is dropped.
pub(super) struct Fetched {
    pub object: Document,
    total: Arc<FetchedBytes>,
}

/// The size of all the [`Fetched`] objects of a replica.
#[derive(Default)]
struct FetchedBytes(AtomicUsize);

impl Fetched {
    pub fn new(object: &Document, replica: Option<&Replica>) -> Lookup<Self> {
        let fetched = Self { object: object.compacted(), total: replica.map(Replica::get).unwrap_or_default() };
        let held_by_others = fetched.total.0.fetch_add(fetched.object.bytes_held(), Relaxed);
        if held_by_others > MAX_FETCHED_BYTES {
            return Err(LookupError::Failed("wicket is at its limit of fetched objects in flight".into()));
        }
        Ok(fetched)
    }
}

impl Drop for Fetched {
    fn drop(&mut self) {
        self.total.0.fetch_sub(self.object.bytes_held(), Relaxed);
    }
}
