//! Counts refusals in memory, until `events` writes them. So an Event is never in the way of an answer.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::core::GroupVersion;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use crate::admission::{Decision, EventCause, Request, Severity};
use crate::cluster::ResourceName;
use crate::formats::text::{one_line, shortened};
use crate::rules::resources;

/// The least time between two writes of one Event.
const WRITE_INTERVAL: Duration = Duration::from_secs(10);
/// How many objects are tracked at once. Beyond that, the refusal of another object makes no Event.
const MAX_OBJECTS: usize = 1_000;
const MAX_MESSAGE_CHARS: usize = 900;
/// Refusals that arrive within this time count as one, since the API server calls all the webhooks that match a request
/// at once.
const SAME_REQUEST: Duration = Duration::from_millis(25);

/// The Events that wait to be written, or were written a moment ago, by reason and object.
#[derive(Default)]
pub struct RefusalEvents(Mutex<HashMap<String, Tally>>);

/// The refusals of one object for one reason.
struct Tally {
    refusal: RefusalEvent,
    /// When the last one that was counted arrived.
    arrived_at: Instant,
    /// When its Event may next be written.
    due_at: Instant,
}

/// What to add to the Event of one object.
#[derive(Clone)]
pub struct RefusalEvent {
    pub object: ObjectReference,
    pub reason: &'static str,
    pub message: String,
    /// How many refusals are not yet in the Event.
    pub count: i32,
}

impl RefusalEvents {
    /// Counts the decision, if it is a refusal that calls for an Event.
    pub fn count(&self, request: &Request, decision: &Decision, arrived_at: Instant) {
        if request.dry_run {
            return;
        }
        let Some(cause) = decision.event else { return };
        let key = [
            cause.reason,
            &request.resource.group,
            &request.resource.resource,
            &request.namespace,
            request.object_name(),
        ];
        let key = key.join("/");
        let mut tallies = self.tallies();
        let has_room = tallies.len() < MAX_OBJECTS;
        match tallies.get_mut(&key) {
            Some(tally) if time_between(arrived_at, tally.arrived_at) < SAME_REQUEST => {}
            Some(tally) => {
                tally.refusal =
                    RefusalEvent { count: tally.refusal.count + 1, ..RefusalEvent::of(request, decision, cause) };
                tally.arrived_at = arrived_at;
            }
            None if has_room => {
                let refusal = RefusalEvent::of(request, decision, cause);
                tallies.insert(key, Tally { refusal, arrived_at, due_at: arrived_at });
            }
            None => {}
        }
    }

    /// Takes the Event that has been due for longest. It also forgets each object that has had no refusal for a whole
    /// [`WRITE_INTERVAL`].
    pub fn take_due(&self) -> Option<RefusalEvent> {
        let now = Instant::now();
        let mut tallies = self.tallies();
        tallies.retain(|_, tally| tally.refusal.count > 0 || tally.due_at > now);
        let tally = tallies.values_mut().filter(|tally| tally.due_at <= now).min_by_key(|tally| tally.due_at)?;
        let due = tally.refusal.clone();
        tally.refusal.count = 0;
        tally.due_at = now + WRITE_INTERVAL;
        Some(due)
    }

    fn tallies(&self) -> MutexGuard<'_, HashMap<String, Tally>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl RefusalEvent {
    fn of(request: &Request, decision: &Decision, cause: EventCause) -> Self {
        let EventCause { reason, rule } = cause;
        let finding = decision.with(Severity::Error).find(|finding| finding.rule == rule);
        let problem = finding.map_or("", |finding| &finding.problem);
        let message = format!("{} was refused: {problem} [{rule}]", request.user_info.username);
        let message = one_line(&shortened(&message, MAX_MESSAGE_CHARS)).into_owned();
        Self { object: reference(request), reason, message, count: 1 }
    }

    /// The same refusal, on the namespace of its object.
    pub fn on_namespace(&self) -> Self {
        let object = ObjectReference {
            api_version: Some("v1".into()),
            kind: Some("Namespace".into()),
            name: self.object.namespace.clone(),
            ..ObjectReference::default()
        };
        Self { object, ..self.clone() }
    }

    /// A name that every replica derives alike from the object and the reason.
    pub fn event_name(&self) -> String {
        let digest = Sha256::digest(json!([self.object, self.reason]).to_string());
        format!("wicket.{}", String::from_iter(digest.iter().take(10).map(|byte| format!("{byte:02x}"))))
    }
}

fn time_between(one: Instant, other: Instant) -> Duration {
    one.max(other) - one.min(other)
}

/// The object that the Event goes on. For a subresource that is its parent: for an eviction, the pod.
fn reference(request: &Request) -> ObjectReference {
    let parent = if request.sub_resource.is_empty() {
        None
    } else {
        resources::named(&ResourceName::new(&request.resource.group, &request.resource.resource))
    };
    let kind = &request.kind;
    let api_version = GroupVersion::gv(&kind.group, &kind.version).api_version();
    let uid = request.metadata().map(|metadata| metadata.uid().get()).filter(|uid| !uid.is_empty());
    let is_namespaced = !request.namespace.is_empty() && !request.is_kind("", "Namespace");
    ObjectReference {
        api_version: Some(parent.map_or(api_version, |parent| parent.api_version())),
        kind: Some(parent.map_or(kind.kind.as_str(), |parent| parent.kind).into()),
        namespace: if is_namespaced { Some(request.namespace.clone()) } else { None },
        name: Some(request.object_name().into()),
        uid: uid.map(Into::into),
        ..ObjectReference::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{World, document, yaml};

    fn refuse(refusals: &RefusalEvents, name: &str, dry_run: bool, arrived_at: Instant) {
        let object = yaml(&format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, labels: {{policy.kruise.io/delete-protection: Always}}}}}}"
        ));
        let request = Request { dry_run, ..Request::for_change(None, Some(document(&object))) };
        refusals.count(&request, &World::new("", &[]).delete(&object).decision, arrived_at);
    }

    #[tokio::test]
    async fn refusals_are_counted_once_for_each_request_and_written_once_for_each_interval() {
        let refusals = RefusalEvents::default();
        let start = Instant::now() - Duration::from_secs(1);
        refuse(&refusals, "rehearsed", true, start);
        for millis in [0, 1, 100, 200] {
            refuse(&refusals, "settings", false, start + Duration::from_millis(millis));
        }
        let due = refusals.take_due().unwrap();
        assert_eq!((due.reason, due.count, due.object.name.as_deref()), ("DeleteRefused", 3, Some("settings")));
        assert!(due.message.ends_with("=Always [protection/always]"));

        refuse(&refusals, "settings", false, Instant::now());
        assert!(refusals.take_due().is_none());
    }
}
