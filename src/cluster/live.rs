//! A cluster behind an API server.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIResource, APIResourceList};
use kube::api::{GetParams, ListParams, PostParams};
use kube::core::{ListMeta, Request};
use serde::Deserialize;
use serde_json::Value;

use super::watcher::Running;
use super::{Cluster, Index, Lookup, LookupError, Page, Passes, Query, Queues, Resource, Served, Watch, Written};
use crate::admission::split_api_version;
use crate::document::Document;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::formats::text::shortened;

const PAGE_SIZE: u32 = 200;
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(60);

pub struct Live {
    client: kube::Client,
    watchers: Vec<Arc<Running>>,
    /// Only kinds that are served, so users cannot make it grow.
    discovered: Mutex<HashMap<(String, String), (Instant, Served)>>,
    queues: Queues,
    passes: Passes,
}

#[derive(Deserialize)]
pub(super) struct Listing {
    pub metadata: ListMeta,
    pub items: Option<Vec<Document>>,
}

impl Live {
    /// With no watches.
    pub fn new(client: kube::Client) -> Self {
        Self {
            client,
            watchers: Vec::new(),
            discovered: Mutex::default(),
            queues: Queues::default(),
            passes: Passes::default(),
        }
    }

    /// The same cluster with these watches. Those that are running already are shared, and keep their objects.
    #[must_use]
    pub fn watching(&self, watches: &[Watch], kruise_namespace: &str) -> Self {
        let watchers = watches.iter().map(|watch| {
            let running = self.watchers.iter().find(|running| running.serves_as(watch, kruise_namespace));
            running.cloned().unwrap_or_else(|| Arc::new(Running::start(self.client.clone(), *watch, kruise_namespace)))
        });
        Self { watchers: watchers.collect(), ..Self::new(self.client.clone()) }
    }

    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    /// Fails, with the cause, until every watch has listed its objects once.
    pub fn synced(&self) -> Lookup<()> {
        self.watchers.iter().try_for_each(|watcher| watcher.read(&mut |_| {}))
    }

    /// Waits until every watch has listed its objects, or failed to.
    pub async fn first_attempts(&self) {
        while self.watchers.iter().any(|watcher| watcher.is_starting()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Every kind that can be listed, in its group's preferred version, and the errors of groups that did not answer.
    pub async fn listable(&self) -> Result<(Vec<Served>, Vec<String>), String> {
        let groups =
            call("discover", "the API groups", self.client.list_api_groups()).await?.unwrap_or_default().groups;
        let versions = groups.into_iter().flat_map(|group| group.preferred_version.into_iter().chain(group.versions));
        let (mut served, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for api_version in ["v1".to_owned()].into_iter().chain(versions.map(|version| version.group_version)) {
            match call("discover", &api_version, self.resources_of(&api_version)).await {
                Ok(list) => served.extend(
                    (list.into_iter().flat_map(|list| list.resources))
                        .filter(|resource| {
                            resource.verbs.iter().any(|verb| verb == "list") && !resource.name.contains('/')
                        })
                        .map(|resource| served_as(&api_version, resource))
                        .filter(|kind| seen.insert((kind.group.clone(), kind.plural.clone()))),
                ),
                Err(error) => errors.push(error),
            }
        }
        Ok((served, errors))
    }

    async fn resources_of(&self, api_version: &str) -> kube::Result<APIResourceList> {
        match split_api_version(api_version) {
            ("", version) => self.client.list_core_api_resources(version).await,
            _ => self.client.list_api_group_resources(api_version).await,
        }
    }

    /// For each watch, how long ago the API server last confirmed its state.
    pub fn watch_ages(&self) -> impl Iterator<Item = (Resource<'static>, Duration)> {
        self.watchers.iter().map(|watcher| (watcher.watch.resource, watcher.age()))
    }

    async fn look_up_kind(&self, api_version: &str, kind: &str) -> Lookup<Option<Served>> {
        let (group, version) = split_api_version(api_version);
        if !DNS_LABEL.accepts(version) || !(group.is_empty() || DNS_SUBDOMAIN.accepts(group)) {
            return Ok(None);
        }
        let listed = found(self.resources_of(api_version).await, "discover", &api_version)?;
        let mut resources = listed.into_iter().flat_map(|list| list.resources);
        Ok(resources
            .find(|resource| resource.kind == kind && !resource.name.contains('/'))
            .map(|resource| served_as(api_version, resource)))
    }
}

fn served_as(api_version: &str, APIResource { kind, name, namespaced, .. }: APIResource) -> Served {
    let (group, version) = split_api_version(api_version);
    Served { group: group.into(), version: version.into(), kind, plural: name, namespaced }
}

pub(super) fn collection(resource: Resource<'_>, namespace: Option<&str>) -> Request {
    let root = if resource.group.is_empty() { "api" } else { "apis" };
    let scope =
        namespace.filter(|_| resource.namespaced).map_or_else(String::new, |name| format!("namespaces/{name}/"));
    Request::new(format!("/{root}/{}/{scope}{}", resource.api_version(), resource.plural))
}

/// `None` if the resource is not served.
pub(super) async fn list_page(
    client: &kube::Client,
    resource: Resource<'_>,
    query: Query<'_>,
    page: Option<&str>,
) -> Lookup<Option<Listing>> {
    let parameters = ListParams {
        label_selector: query.labels.map(ToString::to_string),
        field_selector: query.fields.map(str::to_owned),
        limit: Some(PAGE_SIZE),
        continue_token: page.map(str::to_owned),
        ..ListParams::default()
    };
    let collection = collection(resource, query.namespace);
    let request =
        if query.metadata_only { collection.list_metadata(&parameters) } else { collection.list(&parameters) };
    found(async { client.request(request.map_err(kube::Error::BuildRequest)?).await }.await, "list", &resource)
}

/// Reads a 404 as absence.
pub(super) fn found<T>(
    result: kube::Result<T>,
    verb: &'static str,
    resource: &dyn std::fmt::Display,
) -> Lookup<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        Err(kube::Error::Api(status)) if status.code == 403 => {
            Err(LookupError::Forbidden { verb, resource: resource.to_string() })
        }
        Err(error) => {
            let cause = match &error {
                kube::Error::Api(status) => status.message.clone(),
                _ => std::iter::successors(Some(&error as &dyn Error), |error| (*error).source())
                    .last()
                    .unwrap_or(&error)
                    .to_string(),
            };
            Err(LookupError::Failed(format!("could not {verb} {resource}: {}", shortened(&cause, 300))))
        }
    }
}

/// One of the server's own calls, bounded in time. `None` if the object is absent, or has changed since it was read.
pub async fn call<T>(
    verb: &'static str,
    resource: &str,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<Option<T>, String> {
    match tokio::time::timeout(CALL_TIMEOUT, request).await {
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => Ok(None),
        Ok(result) => found(result, verb, &resource).map_err(|error| error.to_string()),
        Err(_) => Err(format!("could not {verb} {resource}: the API server did not answer in time")),
    }
}

/// Users choose the names that rules look up. One that no object could have must not reach another URL.
fn is_addressable(resource: Resource<'_>, namespace: &str, name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.contains(['/', '%'])
        && (!resource.namespaced || DNS_LABEL.accepts(namespace))
}

impl Cluster for Live {
    fn read_index(&self, wanted: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        let watcher = self.watchers.iter().find(|watcher| watcher.watch.resource == wanted.resource);
        watcher
            .ok_or_else(|| LookupError::Failed(format!("{} is not watched: restart wicket", wanted.resource)))?
            .read(read)
    }

    fn queues(&self) -> Option<&Queues> {
        Some(&self.queues)
    }

    fn passes(&self) -> Option<&Passes> {
        Some(&self.passes)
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
            let request = collection(resource, Some(namespace)).get(name, &GetParams::default());
            found(
                async { self.client.request(request.map_err(kube::Error::BuildRequest)?).await }.await,
                "get",
                &resource,
            )
        }
        .boxed()
    }

    fn list<'a>(
        &'a self,
        resource: Resource<'a>,
        query: Query<'a>,
        page: Option<&'a str>,
    ) -> BoxFuture<'a, Lookup<Page>> {
        async move {
            if query.namespace.is_some_and(|namespace| !is_addressable(resource, namespace, "any")) {
                return Ok(Page::default());
            }
            let Some(Listing { metadata, items }) = list_page(&self.client, resource, query, page).await? else {
                return Ok(Page::default());
            };
            Ok(Page { items: items.unwrap_or_default(), next: metadata.continue_.filter(|token| !token.is_empty()) })
        }
        .boxed()
    }

    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        async move {
            let (key, discovered) = ((api_version.to_owned(), kind.to_owned()), || {
                self.discovered.lock().unwrap_or_else(PoisonError::into_inner)
            });
            if let Some((_, served)) = discovered().get(&key).filter(|(when, _)| when.elapsed() < DISCOVERY_LIFETIME) {
                return Ok(Some(served.clone()));
            }
            let served = self.look_up_kind(api_version, kind).await?;
            discovered().extend(served.clone().map(|served| (key, (Instant::now(), served))));
            Ok(served)
        }
        .boxed()
    }

    fn update_status<'a>(&'a self, resource: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<Written>> {
        async move {
            let metadata = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
            let collection = collection(resource, Some(metadata("namespace")));
            let request = collection.replace_subresource(
                "status",
                metadata("name"),
                &PostParams::default(),
                object.to_string().into(),
            );
            match async { self.client.request_text(request.map_err(kube::Error::BuildRequest)?).await }.await {
                Err(kube::Error::Api(status)) if status.code == 409 => Ok(Written::Conflict),
                result => Ok(found(result, "update", &format_args!("the status of {resource}"))?
                    .map_or(Written::Gone, |_| Written::Stored)),
            }
        }
        .boxed()
    }
}
