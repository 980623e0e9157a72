//! A cluster behind an API server.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kube::api::{GetParams, PostParams};
use serde_json::Value;

use super::catalog::CatalogCache;
use super::discovery::Discovery;
use super::list::{ListResponse, collection, list_page};
use super::shared_reads::SharedReads;
use super::stored::StoredObject;
use super::watcher::{WatchReport, WatchTask, Watcher};
use super::{
    Access, ApiServer, Catalog, Cluster, Freshness, Grants, Index, Lookup, LookupError, ObjectRef, Page, Query,
    Records, Replica, Resource, Served, StatusWrite, Watch,
};
use crate::document::Document;
use crate::formats::names::DNS_LABEL;

pub struct Live {
    api: ApiServer,
    tasks: Vec<Arc<WatchTask>>,
    discovery: Discovery,
    replica: Arc<Replica>,
    catalog: Arc<CatalogCache>,
    records: Option<Records>,
}

impl Live {
    /// A cluster that has no watches yet.
    pub fn new(api: ApiServer) -> Self {
        Self {
            api,
            tasks: Vec::new(),
            discovery: Discovery::default(),
            replica: Arc::default(),
            catalog: Arc::default(),
            records: None,
        }
    }

    /// The same cluster, with the records of the installation of this name in `namespace`.
    #[must_use]
    pub fn with_records(self, namespace: &str, installation: &str) -> Self {
        Self { records: Some(Records::new(self.api.clone(), namespace, installation)), ..self }
    }

    /// The same cluster with these watches. Those that are running already are shared, and keep their objects.
    /// `namespace` is for the watches of one named object.
    #[must_use]
    pub fn watching(&self, watches: &[Watch], namespace: &str) -> Self {
        let task_for = |watch: &Watch| match self.tasks.iter().find(|task| task.watcher.serves_as(watch, namespace)) {
            Some(running) => Arc::clone(running),
            None => Arc::new(WatchTask::start(self.api.clone(), *watch, namespace)),
        };
        Self {
            tasks: watches.iter().map(task_for).collect(),
            replica: Arc::clone(&self.replica),
            catalog: Arc::clone(&self.catalog),
            records: self.records.clone(),
            ..Self::new(self.api.clone())
        }
    }

    pub fn api(&self) -> &ApiServer {
        &self.api
    }

    /// Fails, with the cause, until every watch has listed its objects once.
    pub fn synced(&self) -> Lookup<()> {
        self.watchers().try_for_each(Watcher::synced)
    }

    /// The watches that have yet to list their objects.
    pub fn unsynced(&self) -> Vec<Watch> {
        self.watchers().filter(|watcher| watcher.synced().is_err()).map(|watcher| watcher.watch).collect()
    }

    /// Waits until every watch has listed its objects, or failed to.
    pub async fn first_attempts(&self) {
        while self.watchers().any(Watcher::is_starting) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub fn watch_reports(&self) -> impl Iterator<Item = WatchReport> {
        self.watchers().map(Watcher::report)
    }

    fn watchers(&self) -> impl Iterator<Item = &Watcher> {
        self.tasks.iter().map(|task| &*task.watcher)
    }
}

/// Whether an object could have this namespace and name. Users choose the names that rules look up, and one that no
/// object could have must not lead to another URL.
fn is_addressable(resource: Resource<'_>, namespace: &str, name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%']) && is_possible_namespace(resource, namespace)
}

fn is_possible_namespace(resource: Resource<'_>, namespace: &str) -> bool {
    !resource.namespaced || DNS_LABEL.accepts(namespace)
}

impl Cluster for Live {
    fn read_index(&self, wanted: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        match self.watchers().find(|watcher| watcher.watch.resource.is_kind_of(wanted.resource)) {
            Some(watcher) => watcher.read(read),
            None => Err(LookupError::Lasting(format!("{} is not watched: restart wicket", wanted.resource))),
        }
    }

    fn replica(&self) -> Option<&Replica> {
        Some(&self.replica)
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn get<'a>(
        &'a self,
        resource: Resource<'a>,
        namespace: &'a str,
        name: &'a str,
    ) -> BoxFuture<'a, Lookup<Option<Document>>> {
        async move {
            if !is_addressable(resource, namespace, name) {
                return Ok(None);
            }
            let collection = &collection(resource, Some(namespace));
            let get = |client: kube::Client| async move {
                let request = collection.get(name, &GetParams::default());
                client.request(request.map_err(kube::Error::BuildRequest)?).await
            };
            let access = Access { verb: "get", resource, namespace: Some(namespace), name: Some(name) };
            let found = self.api.confirming(access, || self.api.call("get", resource, get)).await?;
            Ok(found.map(StoredObject::into_document))
        }
        .boxed()
    }

    fn get_shared<'a>(
        &'a self,
        object: ObjectRef<'a>,
        freshness: Freshness,
    ) -> BoxFuture<'a, Lookup<Option<Arc<Document>>>> {
        async move { self.replica.get::<SharedReads>().get(self, object, freshness).await }.boxed()
    }

    fn list<'a>(
        &'a self,
        resource: Resource<'a>,
        query: Query<'a>,
        page: Option<&'a str>,
    ) -> BoxFuture<'a, Lookup<Page>> {
        async move {
            if query.namespace.is_some_and(|namespace| !is_possible_namespace(resource, namespace)) {
                return Ok(Page::default());
            }
            let access = Access { verb: "list", resource, namespace: query.namespace, name: None };
            let list = || list_page(&self.api, resource, query, page);
            let Some(ListResponse { metadata, items }) = self.api.confirming(access, list).await? else {
                return Ok(Page::default());
            };
            let items = items.into_iter().flatten().map(StoredObject::into_document).collect();
            Ok(Page { items, next: metadata.continue_.filter(|token| !token.is_empty()) })
        }
        .boxed()
    }

    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        self.discovery.kind(&self.api, api_version, kind).boxed()
    }

    fn catalog(&self, max_age: Duration) -> BoxFuture<'_, Lookup<Arc<Catalog>>> {
        self.catalog.get(&self.api, max_age).boxed()
    }

    fn grants<'a>(&'a self, namespace: &'a str) -> BoxFuture<'a, Lookup<Grants>> {
        Grants::read(&self.api, namespace).boxed()
    }

    fn records(&self) -> Option<&Records> {
        self.records.as_ref()
    }

    fn update_status<'a>(&'a self, resource: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        async move {
            let metadata = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
            let collection = &collection(resource, Some(metadata("namespace")));
            let put = |client: kube::Client| async move {
                let body = object.to_string().into();
                let request = collection.replace_subresource("status", metadata("name"), &PostParams::default(), body);
                client.request(request.map_err(kube::Error::BuildRequest)?).await
            };
            match self.api.call("update", format!("the status of {resource}"), put).await {
                Ok(Some(StoredObject(stored))) => Ok(StatusWrite::Stored(stored)),
                Ok(None) => Ok(StatusWrite::Gone),
                Err(LookupError::Refused { status: 409, .. }) => Ok(StatusWrite::Conflict),
                Err(error) => Err(error),
            }
        }
        .boxed()
    }
}
