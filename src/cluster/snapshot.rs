//! A cluster made of objects in memory.

use std::collections::{BTreeMap, HashMap};
use std::future::ready;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{
    Catalog, Cluster, Index, Lookup, LookupError, ObjectKey, Page, Query, Replica, Resource, Served, StatusWrite,
    Watch, english_plural,
};
use crate::admission::meta::Object;
use crate::admission::split_api_version;
use crate::document::Document;

pub struct Snapshot {
    held: RwLock<HeldObjects>,
    /// The namespace in which a watch of [one named object](Watch::only_name) looks for it.
    namespace_of_named: String,
    /// Whether it holds all that the cluster does, so that an object that it lacks does not exist.
    is_complete: bool,
    /// The kinds that it serves whether or not it holds an object of them.
    known_kinds: &'static [Resource<'static>],
    replica: Replica,
}

struct HeldObjects {
    by_kind: HashMap<KindKey, BTreeMap<NameKey, Document>>,
    indexes: Vec<(Watch, Box<dyn Index>)>,
}

/// A kind, whatever its version.
#[derive(PartialEq, Eq, Hash)]
struct KindKey {
    group: String,
    kind: String,
}

/// One object of a kind. It sorts by namespace first, so the objects of a namespace are next to each other.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NameKey {
    namespace: String,
    name: String,
}

impl KindKey {
    fn new(group: &str, kind: &str) -> Self {
        Self { group: group.into(), kind: kind.into() }
    }

    fn of(object: &Document) -> Self {
        let (group, kind) = object.group_and_kind();
        Self::new(group, kind)
    }

    /// The resource of this kind, as far as its `first` object shows. Its plural is a guess.
    fn served_by_guess(&self, version: &str, first: &NameKey) -> Served {
        Served {
            group: self.group.clone(),
            version: version.into(),
            kind: self.kind.clone(),
            plural: english_plural(&self.kind),
            namespaced: !first.namespace.is_empty(),
        }
    }
}

impl NameKey {
    fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }
}

impl Snapshot {
    pub fn new(watches: &[Watch], namespace_of_named: &str, is_complete: bool) -> Self {
        let indexes = watches.iter().map(|watch| (*watch, (watch.new_index)())).collect();
        let held = RwLock::new(HeldObjects { by_kind: HashMap::new(), indexes });
        Self {
            held,
            namespace_of_named: namespace_of_named.into(),
            is_complete,
            known_kinds: &[],
            replica: Replica::default(),
        }
    }

    /// The same snapshot, which serves `known_kinds` even while it holds no object of them.
    #[must_use]
    pub fn knowing(self, known_kinds: &'static [Resource<'static>]) -> Self {
        Self { known_kinds, ..self }
    }

    fn known(&self, group: &str, kind: &str) -> Option<Resource<'static>> {
        self.known_kinds.iter().find(|known| known.kind == kind && known.group == group).copied()
    }

    /// Adds `object`, in place of any that has its kind, namespace and name.
    pub fn store(&self, object: Document) {
        let kind = KindKey::of(&object);
        let key = ObjectKey::of(&object);
        let mut held = self.write();
        for index in self.indexes_of(&mut held, &kind, key) {
            index.upsert(key, &object);
        }
        held.by_kind.entry(kind).or_default().insert(NameKey::new(key.namespace, key.name), object);
    }

    pub fn remove(&self, object: &Document) {
        let kind = KindKey::of(object);
        let key = ObjectKey::of(object);
        let mut held = self.write();
        for index in self.indexes_of(&mut held, &kind, key) {
            index.remove(key);
        }
        held.by_kind.entry(kind).or_default().remove(&NameKey::new(key.namespace, key.name));
    }

    /// What it holds under the kind, namespace and name of `object`.
    pub fn stored(&self, object: &Document) -> Option<Document> {
        let key = ObjectKey::of(object);
        self.read().by_kind.get(&KindKey::of(object))?.get(&NameKey::new(key.namespace, key.name)).cloned()
    }

    fn replace(&self, object: Document) -> StatusWrite {
        let Some(held) = self.stored(&object) else { return StatusWrite::Gone };
        if held.metadata().resource_version().get() != object.metadata().resource_version().get() {
            return StatusWrite::Conflict;
        }
        self.store(object.clone());
        StatusWrite::Stored(object)
    }

    /// The indexes whose watch covers this object.
    fn indexes_of<'c>(
        &self,
        held: &'c mut HeldObjects,
        KindKey { group, kind }: &KindKey,
        key: ObjectKey<'_>,
    ) -> impl Iterator<Item = &'c mut Box<dyn Index>> {
        let covers = move |watch: &Watch| {
            let has_name =
                watch.only_name.is_none_or(|name| key.name == name && key.namespace == self.namespace_of_named);
            has_name && watch.resource.kind == kind && watch.resource.group == group
        };
        held.indexes.iter_mut().filter(move |(watch, _)| covers(watch)).map(|(_, index)| index)
    }

    fn read(&self) -> RwLockReadGuard<'_, HeldObjects> {
        self.held.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, HeldObjects> {
        self.held.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cluster for Snapshot {
    fn read_index(&self, wanted: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        let held = self.read();
        let Some((_, index)) = held.indexes.iter().find(|(watch, _)| watch.resource.is_kind_of(wanted.resource)) else {
            return Err(LookupError::Lasting(format!("{} is not watched", wanted.resource)));
        };
        read(index.as_ref());
        Ok(())
    }

    fn replica(&self) -> Option<&Replica> {
        Some(&self.replica)
    }

    fn is_complete(&self) -> bool {
        self.is_complete
    }

    fn get<'a>(
        &'a self,
        resource: Resource<'a>,
        namespace: &'a str,
        name: &'a str,
    ) -> BoxFuture<'a, Lookup<Option<Document>>> {
        let kind = KindKey::new(resource.group, resource.kind);
        let key = NameKey::new(if resource.namespaced { namespace } else { "" }, name);
        let found = self.read().by_kind.get(&kind).and_then(|objects| objects.get(&key)).cloned();
        ready(Ok(found)).boxed()
    }

    fn list<'a>(&'a self, resource: Resource<'a>, query: Query<'a>, _: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
        let held = self.read();
        let Some(objects) = held.by_kind.get(&KindKey::new(resource.group, resource.kind)) else {
            return ready(Ok(Page::default())).boxed();
        };
        let namespace = resource.namespace_that_applies(query.namespace);
        let items = objects
            .range(NameKey::new(namespace.unwrap_or_default(), "")..)
            .take_while(|(key, _)| namespace.is_none_or(|namespace| namespace == key.namespace))
            .map(|(_, object)| object)
            .filter(|object| query.labels.is_none_or(|selector| selector.matches(&object.metadata().labels())));
        ready(Ok(Page { items: items.cloned().collect(), next: None })).boxed()
    }

    /// Serves the known kinds, and any other of which it holds an object.
    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        let (group, version) = split_api_version(api_version);
        let served = match self.known(group, kind) {
            Some(known) => Some(known.to_served()),
            None => {
                let key = KindKey::new(group, kind);
                let held = self.read();
                let first = held.by_kind.get(&key).and_then(|objects| objects.keys().next());
                first.map(|first| key.served_by_guess(version, first))
            }
        };
        ready(Ok(served)).boxed()
    }

    /// The kinds of which it holds an object, each in the version of its first object.
    fn catalog(&self, _: Duration) -> BoxFuture<'_, Lookup<Arc<Catalog>>> {
        let mut kinds = Vec::new();
        for (key, objects) in &self.read().by_kind {
            let Some((first, object)) = objects.first_key_value() else { continue };
            let (_, version) = split_api_version(object.view::<Object<'_>>().api_version().get());
            kinds.push(match self.known(&key.group, &key.kind) {
                Some(known) => Resource { version, ..known }.to_served(),
                None => key.served_by_guess(version, first),
            });
        }
        kinds.sort_by(|one, other| (&one.group, &one.kind).cmp(&(&other.group, &other.kind)));
        ready(Ok(Arc::new(Catalog { kinds, silent_versions: Vec::new() }))).boxed()
    }

    fn update_status<'a>(&'a self, _: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        let written = Document::from_value(object).map(|object| self.replace(object));
        ready(written.map_err(|error| LookupError::Lasting(error.to_string()))).boxed()
    }
}
