//! Lets the requests of a burst share their reads of one object.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::per_object::{PerObject, RECENT};
use super::{Cluster, Lookup, ObjectRef};
use crate::document::Document;

/// How old a shared reading may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// The reading was asked for after this lookup began.
    Current,
    /// The reading was asked for at most a second before this lookup began. That holds only for an object that was
    /// found: an absence or an error is always current.
    Recent,
}

/// The last reading of each object. Its lock is held while the next is made, so that requests wait for that one.
#[derive(Default)]
pub(super) struct SharedReads(PerObject<Mutex<Option<Reading>>>);

struct Reading {
    asked_at: Instant,
    result: Lookup<Option<Arc<Document>>>,
}

impl SharedReads {
    pub async fn get(
        &self,
        cluster: &dyn Cluster,
        object: ObjectRef<'_>,
        freshness: Freshness,
    ) -> Lookup<Option<Arc<Document>>> {
        let began = Instant::now();
        let last = self.0.of(object);
        let mut last = last.lock().await;
        if let Some(Reading { asked_at, result }) = &*last {
            let may_be_older = freshness == Freshness::Recent && matches!(result, Ok(Some(_)));
            let lag = if may_be_older { RECENT } else { Duration::ZERO };
            if *asked_at + lag > began {
                return result.clone();
            }
        }
        let asked_at = Instant::now();
        let result = cluster.get(object.resource, object.namespace, object.name).await;
        let result = result.map(|found| found.map(Arc::new));
        *last = Some(Reading { asked_at, result: result.clone() });
        result
    }
}
