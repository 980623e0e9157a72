//! Puts a refusal on its object as a Kubernetes Event, since nobody reads a controller's error.
//!
//! One task writes the counts of `refusals`, at a bounded rate. Each object has one Event for each reason, under a name
//! that every replica derives alike.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{Api, ObjectMeta, Patch, PatchParams, PostParams};
use serde_json::json;
use tokio::time::sleep;

use super::refusals::RefusalEvent;
use super::state::State;
use super::trouble::Trouble;
use crate::cluster::{ApiServer, Cluster, Live, Lookup, LookupError};

/// The pause between two writes, which bounds their rate.
const PAUSE: Duration = Duration::from_millis(100);
/// From this count on, an object counts as refused again and again.
const REPEATED: i32 = 5;
/// Where the Events of cluster-wide objects go.
const DEFAULT_NAMESPACE: &str = "default";

/// Writes the refusals that are due, one at a time, for as long as the server runs.
pub async fn write(state: Arc<State>) {
    let mut trouble = Trouble::default();
    loop {
        sleep(PAUSE).await;
        let Some(refusal) = state.refusals.take_due() else { continue };
        let rules = state.rules.load_full();
        let Some(cluster) = rules.cluster.live() else { return };
        let reason = refusal.reason;
        let written = record(cluster, refusal).await;
        if written.as_ref().is_ok_and(|count| *count >= REPEATED) {
            state.metrics.denied_again(reason);
        }
        let result = written.map(drop).map_err(|error| error.to_string());
        trouble.note("a refusal could not be written as an Event", result);
    }
}

/// Writes `refusal` on its object or, if the namespace takes no new objects, on the namespace. Returns the count that
/// the Event now has.
async fn record(cluster: &Live, mut refusal: RefusalEvent) -> Lookup<i32> {
    if refusal.object.uid.is_none() {
        refusal.object.uid = uid_of(cluster, &refusal.object).await;
    }
    match add_to_event(cluster.api(), &refusal).await {
        Err(LookupError::Forbidden { message, .. }) if message.contains("being terminated") => {
            add_to_event(cluster.api(), &refusal.on_namespace()).await
        }
        written => written,
    }
}

/// Looks up the UID of `object`. `kubectl describe` finds Events by their object's UID, which an eviction does not
/// state.
async fn uid_of(cluster: &Live, object: &ObjectReference) -> Option<String> {
    let kind = cluster.discover(object.api_version.as_ref()?, object.kind.as_ref()?).await.ok()??;
    let namespace = object.namespace.as_deref().unwrap_or_default();
    let found = cluster.get(kind.resource(), namespace, object.name.as_ref()?).await.ok()??;
    Some(found.metadata().uid().get().into())
}

/// Raises the count of the refusal's Event, which is created if there is none. Returns the count that it now has.
async fn add_to_event(api: &ApiServer, refusal: &RefusalEvent) -> Lookup<i32> {
    let name = &refusal.event_name();
    let namespace = refusal.object.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let events = |client| Api::<Event>::namespaced(client, namespace);
    let now = Time(jiff::Timestamp::now());
    let get = |client| async move { events(client).get(name).await };
    if let Some(stored) = api.call("get", "events", get).await? {
        let count = stored.count.unwrap_or(1).saturating_add(refusal.count);
        let body = &Patch::Merge(json!({"count": count, "lastTimestamp": now, "message": refusal.message}));
        let patch = |client| async move { events(client).patch(name, &PatchParams::default(), body).await };
        api.call("patch", "events", patch).await?;
        return Ok(count);
    }
    let event = &first_event(refusal, name, now);
    let create = |client| async move { events(client).create(&PostParams::default(), event).await };
    match api.call("create", "events", create).await {
        // A 409 means that another replica has just created it.
        Ok(_) | Err(LookupError::Refused { status: 409, .. }) => Ok(refusal.count),
        Err(error) => Err(error),
    }
}

fn first_event(refusal: &RefusalEvent, name: &str, now: Time) -> Event {
    Event {
        metadata: ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() },
        involved_object: refusal.object.clone(),
        type_: Some("Warning".into()),
        reason: Some(refusal.reason.into()),
        message: Some(refusal.message.clone()),
        count: Some(refusal.count),
        first_timestamp: Some(now.clone()),
        last_timestamp: Some(now),
        source: Some(EventSource { component: Some("wicket".into()), host: None }),
        ..Event::default()
    }
}
