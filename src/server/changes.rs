//! Logs and counts what rules note of an allowed request, such as an unlock.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use super::logs::MAX_FIELD_CHARS;
use super::metrics::Metrics;
use crate::admission::{Decision, Request};
use crate::formats::text::shortened;

/// How many changes are kept to compare with, before all are forgotten.
const MAX_RECENT: usize = 4_096;

/// The hashes of the changes that were last reported. The API server calls wicket once for each webhook that a request
/// matches, and the change must be reported only once.
#[derive(Default)]
pub struct RecentChanges {
    hashes: Mutex<HashSet<u64>>,
    hasher: RandomState,
}

impl RecentChanges {
    pub fn report(&self, request: &Request, decision: &Decision, metrics: &Metrics) {
        if request.dry_run {
            return;
        }
        for (change, detail) in &decision.annotations {
            let is_new = self.remember(change, detail, request);
            if !is_new {
                continue;
            }
            metrics.changed(change);
            tracing::info!(
                user = %shortened(&request.user_info.username, MAX_FIELD_CHARS),
                operation = %request.operation,
                kind = %shortened(&request.kind.kind, MAX_FIELD_CHARS),
                namespace = %shortened(&request.namespace, MAX_FIELD_CHARS),
                name = %shortened(request.object_name(), MAX_FIELD_CHARS),
                uid = %shortened(&request.uid, MAX_FIELD_CHARS),
                detail,
                "{change}"
            );
        }
    }

    /// Notes a change, and returns whether it is new. One user can make one change to one version of an object only
    /// once. An object with no UID cannot be told from another, so each change to it counts as new.
    fn remember(&self, change: &str, detail: &str, request: &Request) -> bool {
        let Some(metadata) = request.metadata().filter(|metadata| !metadata.uid().is_empty()) else { return true };
        let version = (metadata.uid().get(), metadata.resource_version().get());
        let hash = self.hasher.hash_one((change, detail, version, &request.user_info.username));
        let mut hashes = self.hashes.lock().unwrap_or_else(PoisonError::into_inner);
        if hashes.len() >= MAX_RECENT {
            hashes.clear();
        }
        hashes.insert(hash)
    }
}
