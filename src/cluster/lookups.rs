//! A cluster as one rule sees it.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::ledger::{Ledger, decide_without_writing};
use super::per_object::PerObject;
use super::scope::Fetched;
use super::{
    Catalog, Cluster, Freshness, Grants, Lookup, LookupError, ObjectRef, Query, Records, RequestScope, Resource,
    Served, Settled, StatusChange, Watched,
};
use crate::document::Document;
use crate::formats::text::quoted;

/// How long before the request's deadline [`Lookups::before_deadline`] gives up.
const DEADLINE_MARGIN: Duration = Duration::from_millis(100);

/// A cluster, with the deadline of the request and whether the rule may write.
#[derive(Clone, Copy)]
pub struct Lookups<'c> {
    cluster: &'c dyn Cluster,
    keeps_writes: bool,
    scope: Option<&'c RequestScope>,
}

impl<'c> Lookups<'c> {
    /// Lookups outside any request, and so with no deadline. Unless `keeps_writes`, what a rule writes is discarded.
    pub fn new(cluster: &'c dyn Cluster, keeps_writes: bool) -> Self {
        Self { cluster, keeps_writes, scope: None }
    }

    /// Lookups outside any request, whose writes are discarded.
    pub fn read_only(cluster: &'c dyn Cluster) -> Self {
        Self::new(cluster, false)
    }

    /// The same lookups, as part of one request.
    #[must_use]
    pub fn within(self, scope: &'c RequestScope) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// Reads a watched index. Its watch waits meanwhile, and the rule must list it among its needs.
    pub fn read<I: Watched, R>(&self, read: impl FnOnce(&I) -> R) -> Lookup<R> {
        // The cluster takes a `FnMut`, and calls it once.
        let mut read = Some(read);
        let mut result = None;
        self.cluster.read_index(&I::WATCH, &mut |index| {
            if let Some(index) = (index as &dyn Any).downcast_ref()
                && let Some(read) = read.take()
            {
                result = Some(read(index));
            }
        })?;
        result.ok_or_else(|| LookupError::Lasting(format!("{} is watched into another index", I::WATCH.resource)))
    }

    /// Fails if the cluster may hold objects that wicket cannot see, as when it has only files. A rule calls this
    /// before it decides on the absence of `wanted`.
    pub fn trust_absence(&self, wanted: impl Display) -> Lookup<()> {
        if self.cluster.is_complete() { Ok(()) } else { Err(LookupError::Offline(wanted.to_string())) }
    }

    /// Gets one object, or `None` if it is known not to exist. A cluster-wide resource ignores `namespace`.
    pub async fn get(&self, resource: Resource<'_>, namespace: &str, name: &str) -> Lookup<Option<Document>> {
        let found = self.cluster.get(resource, namespace, name).await?;
        self.if_trusted(found, ObjectRef { resource, namespace, name })
    }

    /// As [`get`](Self::get), for an object that many requests want at once, such as the owner of new pods.
    pub async fn get_shared(&self, object: ObjectRef<'_>, freshness: Freshness) -> Lookup<Option<Arc<Document>>> {
        self.if_trusted(self.cluster.get_shared(object, freshness).await?, object)
    }

    /// The object whose subresource the request is for. It is fetched once, for all the request's rules.
    pub async fn parent(&self, object: ObjectRef<'_>) -> Lookup<Option<&'c Document>> {
        let scope = self.scope.ok_or_else(|| LookupError::Lasting("only a request has a parent object".into()))?;
        if scope.parent.get().is_none() {
            let found = self.get(object.resource, object.namespace, object.name).await?;
            let fetched = found.map(|found| Fetched::new(&found, self.cluster.replica())).transpose()?;
            _ = scope.parent.set(fetched);
        }
        Ok(scope.parent.get().and_then(Option::as_ref).map(|fetched| &fetched.object))
    }

    /// Passes on `found`, unless it is an absence that cannot be [trusted](Self::trust_absence).
    fn if_trusted<T>(&self, found: Option<T>, object: ObjectRef<'_>) -> Lookup<Option<T>> {
        if found.is_none() {
            self.trust_absence(format_args!("{} {}", object.resource.kind, quoted(object.name)))?;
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
        let mut found = Vec::new();
        let mut pages = self.pages(resource, query);
        while let Some(objects) = pages.fetch_next().await? {
            found.extend(objects.iter().filter_map(&mut pick).take(limit - found.len()));
            if found.len() == limit {
                break;
            }
        }
        if found.is_empty() {
            self.trust_absence(format_args!("the cluster's {resource}"))?;
        }
        Ok(found)
    }

    /// A list that is read a page at a time, for a rule that must look things up between its objects.
    pub fn pages<'q>(&self, resource: Resource<'q>, query: Query<'q>) -> Pages<'q>
    where
        'c: 'q,
    {
        Pages { lookups: *self, resource, query, token: None, is_done: false }
    }

    pub async fn discover(&self, api_version: &str, kind: &str) -> Lookup<Option<Served>> {
        self.cluster.discover(api_version, kind).await
    }

    pub async fn catalog(&self, max_age: Duration) -> Lookup<Arc<Catalog>> {
        self.before_deadline(self.cluster.catalog(max_age)).await?
    }

    pub async fn grants(&self, namespace: &str) -> Lookup<Grants> {
        self.before_deadline(self.cluster.grants(namespace)).await?
    }

    /// wicket's records, if it has any. A rule edits them only if it [keeps its writes](Self::keeps_writes).
    pub fn records(&self) -> Option<&'c Records> {
        self.cluster.records()
    }

    /// Decides `change` on the status of `object`, and stores its edits. The result is `None` if the object does not
    /// exist.
    ///
    /// In a dry run, in `warn` and `audit`, after a denial, and in `check` and `scan`, nothing is stored. If a later
    /// rule denies the request, the change's [refund](StatusChange::refund) is settled too.
    pub async fn settle<C: StatusChange>(
        &self,
        object: ObjectRef<'_>,
        change: C,
    ) -> Lookup<Option<Settled<C::Output>>> {
        if !self.keeps_writes {
            return self.if_trusted(decide_without_writing(self.cluster, object, change).await?, object);
        }
        let refund = change.refund();
        let ledger = match self.shared::<PerObject<Ledger<C>>>() {
            Some(ledgers) => ledgers.of(object),
            None => Arc::default(),
        };
        let settled = ledger.settle(self.cluster, object, change, self.deadline()).await?;
        let was_charged = settled.as_ref().is_some_and(|settled| settled.was_charged);
        if was_charged
            && let Some(scope) = self.scope
            && let Some(refund) = refund
        {
            scope.refund_on_denial(object, refund);
        }
        self.if_trusted(settled, object)
    }

    /// Runs `work` until shortly before the request's deadline, so that a rule can go on without its result.
    pub async fn before_deadline<T>(&self, work: impl Future<Output = T>) -> Lookup<T> {
        let Some(deadline) = self.deadline() else { return Ok(work.await) };
        timeout_at(deadline - DEADLINE_MARGIN, work).await.map_err(|_| LookupError::out_of_time())
    }

    fn deadline(&self) -> Option<Instant> {
        self.scope?.deadline
    }

    /// The one `T` that the requests of this replica share.
    pub fn shared<T: Any + Default + Send + Sync>(&self) -> Option<Arc<T>> {
        self.cluster.replica().map(|replica| replica.get())
    }

    /// Whether what the rule writes is stored. In a dry run, for example, it is discarded.
    pub fn keeps_writes(&self) -> bool {
        self.keeps_writes
    }
}

/// One list, a page at a time. It does not [trust an absence](Lookups::trust_absence) by itself.
pub struct Pages<'q> {
    lookups: Lookups<'q>,
    resource: Resource<'q>,
    query: Query<'q>,
    token: Option<String>,
    is_done: bool,
}

impl Pages<'_> {
    /// The objects of the next page, or `None` after the last. It gives up shortly before the request's deadline, so
    /// that the rule can go on without the list.
    pub async fn next(&mut self) -> Lookup<Option<Vec<Document>>> {
        let Self { lookups, resource, .. } = *self;
        match lookups.before_deadline(self.fetch_next()).await {
            Ok(objects) => objects,
            Err(_) => Err(LookupError::too_late("list", resource)),
        }
    }

    /// As [`next`](Self::next), with no deadline of its own.
    async fn fetch_next(&mut self) -> Lookup<Option<Vec<Document>>> {
        if self.is_done {
            return Ok(None);
        }
        let cluster = self.lookups.cluster;
        let _open_list = match (self.lookups.scope, cluster.replica()) {
            (Some(scope), Some(replica)) => Some(scope.lists.open(replica).await),
            _ => None,
        };
        let page = cluster.list(self.resource, self.query, self.token.as_deref()).await?;
        self.is_done = page.next.is_none();
        self.token = page.next;
        Ok(Some(page.items))
    }
}
