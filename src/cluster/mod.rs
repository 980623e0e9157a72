//! What rules may ask of a cluster.
//!
//! A [`Cluster`] holds objects: [`Live`] answers from an API server, and [`Snapshot`] from objects in memory. A rule
//! reaches it through [`Lookups`]. Small policy objects are watched, and compiled into an [`Index`] that requests only
//! read. Everything else is a lookup, made when a policy applies.
//!
//! A rule can write two things: a [`StatusChange`] to the status of an object, and an edit to the [`Records`].
//! [`RequestScope`] holds what the rules of one request share, and [`Replica`] what all requests share.

mod access;
mod api_server;
mod catalog;
mod direct;
mod discovery;
mod error;
mod grants;
mod index;
mod ledger;
mod list;
mod live;
mod lookups;
mod per_object;
mod records;
mod replica;
mod resource;
pub mod resource_name;
mod scope;
mod searches;
mod shared_reads;
mod snapshot;
mod stored;
#[cfg(test)]
pub mod stub;
#[cfg(test)]
mod tests;
mod watcher;

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;

pub use access::Access;
pub use api_server::ApiServer;
pub use catalog::Catalog;
pub use direct::call_directly;
pub use discovery::served_in_group;
pub use error::{Lookup, LookupError};
pub use grants::{Grant, Grants};
pub use index::{ByName, Compiled, Index, ObjectKey, Watch, Watched};
pub use ledger::{Settled, StatusChange};
pub use live::Live;
pub use lookups::Lookups;
pub use records::{Entries, Records};
pub use replica::Replica;
pub use resource::{ObjectRef, Resource, Served};
pub use resource_name::{ResourceName, english_plural, is_built_in_group};
pub use scope::RequestScope;
pub use shared_reads::Freshness;
pub use snapshot::Snapshot;

use crate::document::Document;
use crate::formats::selector::Selector;

/// Which objects of a resource to list, and how much of each.
#[derive(Clone, Copy, Default)]
pub struct Query<'q> {
    /// The namespace to list, or `None` for all of them.
    pub namespace: Option<&'q str>,
    pub labels: Option<&'q Selector>,
    /// A field selector. It only saves transfer: a snapshot ignores it, so the caller must test what comes back.
    pub fields: Option<&'q str>,
    /// Whether only the `metadata` of each object is wanted.
    pub metadata_only: bool,
}

/// One page of a list.
#[derive(Default)]
pub struct Page {
    pub items: Vec<Document>,
    /// The token of the next page, or `None` if this is the last.
    pub next: Option<String>,
}

/// What came of writing an object's status.
pub enum StatusWrite {
    /// The write was stored, and this is the object as it now is.
    Stored(Document),
    /// The object has changed since it was read.
    Conflict,
    /// The object no longer exists.
    Gone,
}

/// A source of objects. A resource that the cluster does not serve has no objects.
pub trait Cluster: Send + Sync {
    /// Calls `read` once with the index of `watch`, or fails.
    fn read_index(&self, watch: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()>;

    /// Whether an object that is not found is known not to exist.
    fn is_complete(&self) -> bool;

    /// Gets one object, or `None` if it is not found. A cluster-wide resource ignores `namespace`.
    fn get<'a>(
        &'a self,
        resource: Resource<'a>,
        namespace: &'a str,
        name: &'a str,
    ) -> BoxFuture<'a, Lookup<Option<Document>>>;

    /// As [`get`](Self::get), but requests that want the same object may share one call.
    fn get_shared<'a>(&'a self, object: ObjectRef<'a>, _: Freshness) -> BoxFuture<'a, Lookup<Option<Arc<Document>>>> {
        self.get(object.resource, object.namespace, object.name).map(|found| Ok(found?.map(Arc::new))).boxed()
    }

    /// Lists the page that the token `page` names, or the first.
    fn list<'a>(
        &'a self,
        resource: Resource<'a>,
        query: Query<'a>,
        page: Option<&'a str>,
    ) -> BoxFuture<'a, Lookup<Page>>;

    /// The resource of a kind, if this version of it is served.
    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>>;

    /// Every kind whose objects can be deleted, as it was at most `max_age` ago. While the API server gives no catalog,
    /// the last one stands in whatever its age, so that a restarting API server denies no delete.
    fn catalog(&self, _max_age: Duration) -> BoxFuture<'_, Lookup<Arc<Catalog>>> {
        Box::pin(ready(Ok(Arc::default())))
    }

    /// The kinds that wicket may list in `namespace`.
    fn grants<'a>(&'a self, _namespace: &'a str) -> BoxFuture<'a, Lookup<Grants>> {
        Box::pin(ready(Ok(Grants::Everything)))
    }

    /// wicket's records. Files have none, and nor has a server that was not told its namespace.
    fn records(&self) -> Option<&Records> {
        None
    }

    /// Stores the status of `object`, unless its `resourceVersion` is out of date.
    fn update_status<'a>(&'a self, resource: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>>;

    /// The state that the requests to this cluster share. If there is none, no read or write is shared.
    fn replica(&self) -> Option<&Replica> {
        None
    }
}
