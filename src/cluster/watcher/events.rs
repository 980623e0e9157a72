//! Runs kube's watcher so that it yields wicket's documents, and makes its calls through wicket's `ApiServer`.

use std::borrow::Cow;
use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use hyper::{Request, Response};
use kube::api::{Api, ApiResource, ObjectMeta};
use kube::client::Body;
use kube::core::DynamicResourceScope;
use kube::runtime::watcher::{self, Event};
use serde::{Deserialize, Deserializer};
use tokio::time::sleep;

use super::Watcher;
use crate::cluster::list::PAGE_SIZE;
use crate::cluster::stored::StoredObject;
use crate::cluster::{Lookup, LookupError, ObjectKey, Resource};
use crate::document::Document;

/// The API server ends each watch after this long. kube takes a connection that stays silent 5 seconds longer for dead,
/// and resumes on a new one.
const WATCH_SECONDS: u32 = if cfg!(test) { 1 } else { 30 };

pub type Events = BoxStream<'static, Lookup<Event<Document>>>;

/// Lists `resource` and then watches it, without end. After an error it goes on from where it was.
pub fn list_and_watch(watcher: &Arc<Watcher>, resource: Resource<'static>) -> Events {
    if watcher.watch.metadata_only { events::<true>(watcher, resource) } else { events::<false>(watcher, resource) }
}

fn events<const METADATA_ONLY: bool>(watcher: &Arc<Watcher>, resource: Resource<'static>) -> Events {
    let sender = Arc::clone(watcher);
    let service = tower::service_fn(move |request| send(Arc::clone(&sender), request));
    let client = kube::Client::new(service, "");
    let described = ApiResource {
        group: resource.group.into(),
        version: resource.version.into(),
        api_version: resource.api_version(),
        kind: resource.kind.into(),
        plural: resource.plural.into(),
    };
    let api: Api<WatchedDocument<METADATA_ONLY>> = match &watcher.namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, &described),
        None => Api::all_with(client, &described),
    };
    let config = watcher::Config {
        field_selector: watcher.watch.only_name.map(|name| format!("metadata.name={name}")),
        timeout: Some(WATCH_SECONDS),
        page_size: Some(PAGE_SIZE),
        ..watcher::Config::default()
    };
    watcher::watcher(api, config).map_ok(without_kube_metadata).map_err(move |error| cause_of(error, resource)).boxed()
}

/// Makes one call for kube's watcher. That watcher sets no time limit on a list, and does not tell when it has
/// reconnected, so both are done here.
async fn send(watcher: Arc<Watcher>, request: Request<Body>) -> Lookup<Response<Body>> {
    let resource = watcher.watch.resource;
    let head = request.map(|_| Vec::new());
    let is_watch = head.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == "watch=true"));
    let not_served = |verb| {
        let message = "it is not served".into();
        LookupError::Refused { verb, resource: resource.to_string(), status: 404, message }
    };
    if !is_watch {
        let list = |client: kube::Client| {
            let request = head.clone();
            async move { client.request_text(request).await }
        };
        let page = watcher.api.call("list", resource, list).await?.ok_or_else(|| not_served("list"))?;
        return Ok(Response::new(page.into_bytes().into()));
    }
    let pause = watcher.note_connection();
    sleep(pause).await;
    let watch = |client: kube::Client| async move { client.send(head.map(Body::from)).await };
    let response = watcher.api.call_once("watch", resource, watch).await?.ok_or_else(|| not_served("watch"))?;
    if response.status().is_success() {
        watcher.note_success();
    }
    Ok(response)
}

/// The error of kube's watcher as a lookup's. One that [`send`] made comes back as it was.
fn cause_of(error: watcher::Error, resource: Resource<'_>) -> LookupError {
    let (verb, error) = match error {
        watcher::Error::InitialListFailed(error) => ("list", error),
        watcher::Error::WatchStartFailed(error) | watcher::Error::WatchFailed(error) => ("watch", error),
        watcher::Error::WatchError(status) => ("watch", kube::Error::Api(status)),
        watcher::Error::NoResourceVersion => {
            return LookupError::Failed(format!("could not watch {resource}: {error}"));
        }
    };
    if let kube::Error::Service(inner) = &error
        && let Some(from_send) = inner.downcast_ref::<LookupError>()
    {
        return from_send.clone();
    }
    LookupError::of_call(verb, resource, &error)
}

fn without_kube_metadata<const METADATA_ONLY: bool>(event: Event<WatchedDocument<METADATA_ONLY>>) -> Event<Document> {
    match event {
        Event::Init => Event::Init,
        Event::InitApply(item) => Event::InitApply(item.object),
        Event::InitDone => Event::InitDone,
        Event::Apply(item) => Event::Apply(item.object),
        Event::Delete(item) => Event::Delete(item.object),
    }
}

/// A document, with the little of its metadata that kube reads.
#[derive(Clone, Debug)]
struct WatchedDocument<const METADATA_ONLY: bool> {
    metadata: ObjectMeta,
    object: Document,
}

impl<'de, const METADATA_ONLY: bool> Deserialize<'de> for WatchedDocument<METADATA_ONLY> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let StoredObject(object) = StoredObject::deserialize(source)?;
        let metadata = ObjectMeta {
            name: Some(ObjectKey::of(&object).name.into()),
            resource_version: Some(object.metadata().resource_version().get().into()),
            ..ObjectMeta::default()
        };
        Ok(Self { metadata, object })
    }
}

impl<const METADATA_ONLY: bool> kube::Resource for WatchedDocument<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
