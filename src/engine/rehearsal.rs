//! Plays changes as the API server would, with objects from files standing in for the cluster.

use std::collections::HashMap;

use serde_json::Value;

use super::{Engine, Policy};
use crate::admission::meta::Object;
use crate::admission::{Decision, Request};
use crate::cluster::{Cluster, Snapshot, resources};
use crate::document::{Document, Edits, View};
use crate::rules::{Phase, kruise};

/// An object to be created, updated or deleted, by its positions in the new and the old objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub new: Option<usize>,
    pub old: Option<usize>,
}

fn identity(object: &Document) -> [&str; 4] {
    let ((group, kind), metadata) = (object.group_and_kind(), object.metadata());
    [group, kind, metadata.namespace().get(), metadata.name().get()]
}

/// Pairs objects by group, kind, namespace and name. Deletions come last.
pub fn pair(new: &[&Document], old: &[&Document]) -> Vec<Change> {
    let named =
        old.iter().enumerate().map(|(at, object)| (identity(object), at)).filter(|([.., name], _)| !name.is_empty());
    let before: HashMap<[&str; 4], usize> = named.collect();
    let mut changes: Vec<Change> = new
        .iter()
        .enumerate()
        .map(|(at, object)| Change { new: Some(at), old: before.get(&identity(object)).copied() })
        .collect();
    let mut is_gone = vec![false; old.len()];
    before.values().for_each(|at| is_gone[*at] = true);
    changes.iter().filter_map(|change| change.old).for_each(|at| is_gone[at] = false);
    changes.extend((0..old.len()).filter(|at| is_gone[*at]).map(|at| Change { new: None, old: Some(at) }));
    changes
}

/// Puts an object of a namespaced kind that names no namespace in `namespace`, and takes a cluster-wide one out of any.
pub fn place(object: &mut Document, namespace: &str) {
    let (group, kind) = object.group_and_kind();
    let (field, mut edits) = (object.metadata().namespace(), Edits::default());
    match resources::known(group, kind) {
        Some(resource) if resource.namespaced => edits.fill(field, namespace),
        Some(_) => edits.remove(field),
        None => {}
    }
    // An object too large for one more field is judged without it.
    _ = object.apply(&edits, None);
}

/// A copy in `api_version`, where wicket can convert its kind.
pub fn in_version(object: &Document, api_version: &str) -> Option<Document> {
    (object.view::<Object<'_>>().api_version() != api_version).then_some(())?;
    let mut value: Value = object.view::<Object<'_>>().to_value();
    kruise::convert(&mut value, api_version).ok()?;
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
    let watches = policy.watches();
    let snapshot = Snapshot::new(&watches, &policy.settings.kruise_namespace, is_complete);
    let nothing = Snapshot::new(&watches, "", false);
    for object in objects {
        let (group, kind) = object.group_and_kind();
        let is_watched = watches.iter().any(|watch| watch.resource.kind == kind && watch.resource.group == group);
        store(
            &snapshot,
            if is_watched { Rehearsal::new(policy, &nothing).as_stored(object).await } else { object.clone() },
        );
    }
    snapshot
}

/// Stores `object` in the version that lookups and watches ask for.
pub fn store(snapshot: &Snapshot, object: Document) {
    let (group, kind) = object.group_and_kind();
    let converted = resources::known(group, kind).and_then(|resource| in_version(&object, &resource.api_version()));
    snapshot.store(converted.unwrap_or(object));
}
