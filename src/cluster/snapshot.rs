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

type Pair = (String, String);

pub struct Snapshot {
    contents: RwLock<Contents>,
    /// Where the object of a [`Watch::only_name`] is.
    namespace_of_named: String,
    is_complete: bool,
    /// Served whether or not it holds an object of them.
    known_kinds: &'static [Resource<'static>],
    replica: Replica,
}

struct Contents {
    /// By group and kind, whatever the version; then by namespace and name.
    objects: HashMap<Pair, BTreeMap<Pair, Document>>,
    indexes: Vec<(Watch, Box<dyn Index>)>,
}

fn pair(first: &str, second: &str) -> Pair {
    (first.to_owned(), second.to_owned())
}

impl Snapshot {
    pub fn new(watches: &[Watch], namespace_of_named: &str, is_complete: bool) -> Self {
        let indexes = watches.iter().map(|watch| (*watch, (watch.new_index)())).collect();
        let contents = RwLock::new(Contents { objects: HashMap::new(), indexes });
        Self {
            contents,
            namespace_of_named: namespace_of_named.into(),
            is_complete,
            known_kinds: &[],
            replica: Replica::default(),
        }
    }

    #[must_use]
    pub fn knowing(self, known_kinds: &'static [Resource<'static>]) -> Self {
        Self { known_kinds, ..self }
    }

    fn known(&self, group: &str, kind: &str) -> Option<Resource<'static>> {
        self.known_kinds.iter().find(|known| known.kind == kind && known.group == group).copied()
    }

    pub fn store(&self, object: Document) {
        let kind = kind_of(&object);
        let key = ObjectKey::of(&object);
        let mut contents = self.write();
        for index in self.indexes_of(&mut contents, &kind, key) {
            index.upsert(key, &object);
        }
        contents.objects.entry(kind).or_default().insert(pair(key.namespace, key.name), object);
    }

    pub fn remove(&self, object: &Document) {
        let kind = kind_of(object);
        let key = ObjectKey::of(object);
        let mut contents = self.write();
        for index in self.indexes_of(&mut contents, &kind, key) {
            index.remove(key);
        }
        contents.objects.entry(kind).or_default().remove(&pair(key.namespace, key.name));
    }

    /// What it holds under the kind, namespace and name of `object`.
    pub fn stored(&self, object: &Document) -> Option<Document> {
        let key = ObjectKey::of(object);
        self.read().objects.get(&kind_of(object))?.get(&pair(key.namespace, key.name)).cloned()
    }

    fn replace(&self, object: Document) -> StatusWrite {
        let Some(held) = self.stored(&object) else { return StatusWrite::Gone };
        if held.metadata().resource_version().get() != object.metadata().resource_version().get() {
            return StatusWrite::Conflict;
        }
        self.store(object.clone());
        StatusWrite::Stored(object)
    }

    fn indexes_of<'c>(
        &self,
        contents: &'c mut Contents,
        (group, kind): &Pair,
        key: ObjectKey<'_>,
    ) -> impl Iterator<Item = &'c mut Box<dyn Index>> {
        let watches = move |watch: &Watch| {
            let named = watch.only_name.is_none_or(|name| key.name == name && key.namespace == self.namespace_of_named);
            named && watch.resource.kind == kind && watch.resource.group == group
        };
        contents.indexes.iter_mut().filter(move |(watch, _)| watches(watch)).map(|(_, index)| index)
    }

    fn read(&self) -> RwLockReadGuard<'_, Contents> {
        self.contents.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Contents> {
        self.contents.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn kind_of(object: &Document) -> Pair {
    let (group, kind) = object.group_and_kind();
    pair(group, kind)
}

impl Cluster for Snapshot {
    fn read_index(&self, wanted: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        let contents = self.read();
        let found = contents.indexes.iter().find(|(watch, _)| watch.resource.is_kind_of(wanted.resource));
        found
            .map(|(_, index)| read(index.as_ref()))
            .ok_or_else(|| LookupError::Failed(format!("{} is not watched", wanted.resource)))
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
        let key = pair(if resource.namespaced { namespace } else { "" }, name);
        let found =
            self.read().objects.get(&pair(resource.group, resource.kind)).and_then(|named| named.get(&key)).cloned();
        ready(Ok(found)).boxed()
    }

    fn list<'a>(&'a self, resource: Resource<'a>, query: Query<'a>, _: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
        let contents = self.read();
        let namespace = query.namespace.filter(|_| resource.namespaced);
        let named = contents.objects.get(&pair(resource.group, resource.kind)).into_iter();
        let items = named
            .flat_map(|named| named.range(pair(namespace.unwrap_or_default(), "")..))
            .take_while(|((held_in, _), _)| namespace.is_none_or(|namespace| namespace == held_in))
            .map(|(_, object)| object)
            .filter(|object| query.labels.is_none_or(|selector| selector.matches(&object.metadata().labels())));
        ready(Ok(Page { items: items.cloned().collect(), next: None })).boxed()
    }

    /// Serves the known kinds, and any other of which it holds an object.
    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        let (group, version) = split_api_version(api_version);
        let plural = english_plural(kind);
        let held = || {
            let namespaced = !self.read().objects.get(&pair(group, kind))?.keys().next()?.0.is_empty();
            Some(Resource { namespaced, ..Resource::namespaced(group, version, kind, &plural) })
        };
        ready(Ok(self.known(group, kind).or_else(held).map(Resource::to_served))).boxed()
    }

    /// The kinds of which it holds an object.
    fn catalog(&self, _: Duration) -> BoxFuture<'_, Lookup<Arc<Catalog>>> {
        let served = |((group, kind), named): (&Pair, &BTreeMap<Pair, Document>)| {
            let ((namespace, _), object) = named.first_key_value()?;
            Some(Served {
                group: group.clone(),
                version: split_api_version(object.view::<Object<'_>>().api_version().get()).1.into(),
                kind: kind.clone(),
                plural: self.known(group, kind).map_or_else(|| english_plural(kind), |known| known.plural.into()),
                namespaced: !namespace.is_empty(),
            })
        };
        let mut kinds = Vec::from_iter(self.read().objects.iter().filter_map(served));
        kinds.sort_by(|one, other| (&one.group, &one.kind).cmp(&(&other.group, &other.kind)));
        ready(Ok(Arc::new(Catalog { kinds, silent_groups: Vec::new() }))).boxed()
    }

    fn update_status<'a>(&'a self, _: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        let written = Document::from_value(object).map(|object| self.replace(object));
        ready(written.map_err(|error| LookupError::Failed(error.to_string()))).boxed()
    }
}
