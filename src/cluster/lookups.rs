//! A cluster as one rule sees it.

use std::any::Any;
use std::fmt::Display;

use serde_json::Value;

use super::{Cluster, Lookup, LookupError, Passes, Query, Queues, Resource, Served, Watched, Written};
use crate::document::Document;

#[derive(Clone, Copy)]
pub struct Lookups<'c> {
    cluster: &'c dyn Cluster,
    keeps_writes: bool,
}

impl<'c> Lookups<'c> {
    pub fn new(cluster: &'c dyn Cluster, keeps_writes: bool) -> Self {
        Self { cluster, keeps_writes }
    }

    /// Reads a watched index. Its watch waits meanwhile, and the rule must list it among its needs.
    pub fn read<I: Watched, R>(&self, read: impl FnOnce(&I) -> R) -> Lookup<R> {
        let (mut read, mut result) = (Some(read), None);
        self.cluster.read_index(&I::WATCH, &mut |index| {
            result = (index as &dyn Any).downcast_ref().zip(read.take()).map(|(index, read)| read(index));
        })?;
        result.ok_or_else(|| LookupError::Failed(format!("{} is watched into another index", I::WATCH.resource)))
    }

    /// For a rule about to decide on the absence of `wanted` from an index: files alone cannot show that.
    pub fn trust_absence(&self, wanted: impl Display) -> Lookup<()> {
        if self.cluster.is_complete() { Ok(()) } else { Err(LookupError::Offline(wanted.to_string())) }
    }

    /// `namespace` is ignored for a cluster-wide resource.
    pub async fn get(&self, resource: Resource<'_>, namespace: &str, name: &str) -> Lookup<Option<Document>> {
        let found = self.cluster.get(resource, namespace, name).await?;
        if found.is_none() {
            self.trust_absence(format_args!("{} {}", resource.kind, crate::formats::text::quoted(name)))?;
        }
        Ok(found)
    }

    /// What `pick` makes of the first `limit` objects that it accepts. It reads one page at a time, and no further
    /// than it must.
    pub async fn find<T>(
        &self,
        resource: Resource<'_>,
        query: Query<'_>,
        limit: usize,
        mut pick: impl FnMut(&Document) -> Option<T>,
    ) -> Lookup<Vec<T>> {
        let (mut found, mut token) = (Vec::new(), None);
        loop {
            let page = self.cluster.list(resource, query, token.as_deref()).await?;
            found.extend(page.items.iter().filter_map(&mut pick).take(limit - found.len()));
            token = page.next;
            if token.is_none() || found.len() == limit {
                break;
            }
        }
        if found.is_empty() {
            self.trust_absence(format_args!("the cluster's {resource}"))?;
        }
        Ok(found)
    }

    pub async fn discover(&self, api_version: &str, kind: &str) -> Lookup<Option<Served>> {
        self.cluster.discover(api_version, kind).await
    }

    /// `object` is the whole object as it was read, with its status changed. In a dry run, in `warn` and `audit`,
    /// after a denial, and in `check` and `scan`, nothing is written and the answer is `Stored`.
    pub async fn update_status(&self, resource: Resource<'_>, object: &Value) -> Lookup<Written> {
        if self.keeps_writes { self.cluster.update_status(resource, object).await } else { Ok(Written::Stored) }
    }

    pub fn passes(&self) -> Option<&'c Passes> {
        self.cluster.passes()
    }

    /// `None` where nothing is written, and so nothing need wait.
    pub(super) fn queues(&self) -> Option<&'c Queues> {
        self.cluster.queues().filter(|_| self.keeps_writes)
    }

    pub fn keeps_writes(&self) -> bool {
        self.keeps_writes
    }
}
