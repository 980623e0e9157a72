//! Plays changes as the API server would, with objects from files standing in for the cluster.

use serde_json::Value;

use super::{Engine, Policy};
use crate::admission::meta::Object;
use crate::admission::{Decision, Request};
use crate::cluster::{Cluster, Snapshot};
use crate::document::{Document, Edits, View};
use crate::rules::{Phase, families, resources};

/// Puts an object of a namespaced kind that names no namespace in `namespace`, and takes a cluster-wide one out of any.
pub fn place(object: &mut Document, namespace: &str) {
    let (group, kind) = object.group_and_kind();
    let field = object.metadata().namespace();
    let mut edits = Edits::default();
    match resources::known(group, kind) {
        // Some kinds can be in only one namespace, and whoever applies such a manifest names that one.
        Some(resource)
            if namespace == "default"
                && let Some(only) = resources::only_namespace(resource) =>
        {
            edits.fill(field, only)
        }
        Some(resource) if resource.namespaced => edits.fill(field, namespace),
        Some(_) => edits.remove(field),
        None => {}
    }
    // An object too large for one more field is judged without it.
    _ = object.apply(&edits, None);
}

/// A copy of `object` in `api_version`, or `None` if it is in that version already or cannot be converted.
pub fn in_version(object: &Document, api_version: &str) -> Option<Document> {
    if object.view::<Object<'_>>().api_version() == api_version {
        return None;
    }
    let mut value: Value = object.view::<Object<'_>>().to_value();
    families::convert(&mut value, api_version).ok()?;
    Document::from_value(&value).ok()
}

/// Rehearses changes, and writes nothing.
#[derive(Clone, Copy)]
pub struct Rehearsal<'r>(Engine<'r>);

impl<'r> Rehearsal<'r> {
    pub fn new(policy: &'r Policy, cluster: &'r dyn Cluster) -> Self {
        Self(Engine { policy, cluster, writes: false, deadline: None })
    }

    /// Mutates, then validates. The request is left holding the object that would be stored.
    pub async fn play(&self, request: &mut Request) -> Decision {
        let mut decision = Decision::default();
        request.written = request.object.clone();
        self.0.decide(Phase::Mutate, request, &mut decision).await;
        if decision.is_allowed() {
            self.0.decide(Phase::Validate, request, &mut decision).await;
        }
        decision
    }

    /// The request for a change. The API server would present the old object as stored, in the new one's version.
    pub async fn request(&self, new: Option<&Document>, old: Option<&Document>) -> Request {
        let (Some(new), Some(old)) = (new, old) else { return Request::for_change(new.cloned(), old.cloned()) };
        let old = self.as_stored(old).await;
        let old = in_version(&old, new.view::<Object<'_>>().api_version().get()).unwrap_or(old);
        Request::for_change(Some(new.clone()), Some(old))
    }

    /// A manifest with the defaults that it got when it was created. What came out of a cluster has them already.
    ///
    /// A Pod is left as it is. Its mutators give no defaults: they add such things as sidecars, and only on a create.
    /// The new manifest would lack those, so an update would seem to remove them.
    async fn as_stored(&self, object: &Document) -> Document {
        let view: Object<'_> = object.view();
        if view.metadata().uid().is_set() || view.kind() == "Pod" {
            return object.clone();
        }
        let mut request = Request::for_change(Some(object.clone()), None);
        self.0.decide(Phase::Mutate, &mut request, &mut Decision::default()).await;
        request.object.unwrap_or_default()
    }
}

/// A cluster that holds `objects`. A later one replaces an earlier one of the same name.
pub async fn snapshot<'o>(
    policy: &Policy,
    objects: impl IntoIterator<Item = &'o Document>,
    is_complete: bool,
) -> Snapshot {
    let snapshot =
        Snapshot::new(&policy.watches(), policy.settings.watch_namespace(), is_complete).knowing(resources::KNOWN);
    store_with_defaults(&snapshot, policy, objects).await;
    snapshot
}

/// Stores `objects`, the watched ones with the defaults that a cluster would have given them.
pub async fn store_with_defaults<'o>(
    snapshot: &Snapshot,
    policy: &Policy,
    objects: impl IntoIterator<Item = &'o Document>,
) {
    let watches = policy.watches();
    let empty_cluster = Snapshot::new(&watches, "", false).knowing(resources::KNOWN);
    for object in objects {
        let (group, kind) = object.group_and_kind();
        let is_watched = watches.iter().any(|watch| watch.resource.kind == kind && watch.resource.group == group);
        let stored =
            if is_watched { Rehearsal::new(policy, &empty_cluster).as_stored(object).await } else { object.clone() };
        store(snapshot, policy, stored);
    }
}

/// Stores `object` in the version that lookups and watches ask for.
pub fn store(snapshot: &Snapshot, policy: &Policy, object: Document) {
    let (group, kind) = object.group_and_kind();
    let served = resources::known(group, kind).map(|resource| policy.settings.gates.release().serving(resource));
    let converted = served.and_then(|resource| in_version(&object, &resource.api_version()));
    snapshot.store(converted.unwrap_or(object));
}
