//! Watched objects, in the form that requests read them.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;

use super::Resource;
use crate::document::Document;

/// What tells the objects of one kind apart. The namespace is empty for a cluster-wide object.
#[derive(Clone, Copy)]
pub struct ObjectKey<'k> {
    pub namespace: &'k str,
    pub name: &'k str,
}

impl<'k> ObjectKey<'k> {
    pub fn of(object: &'k Document) -> Self {
        let metadata = object.metadata();
        Self { namespace: metadata.namespace().get(), name: metadata.name().get() }
    }
}

/// The watched objects of one resource. They arrive unchecked: one that is broken must spoil nothing but itself.
pub trait Index: Any + Send + Sync {
    fn upsert(&mut self, key: ObjectKey<'_>, object: &Document);

    fn remove(&mut self, key: ObjectKey<'_>);
}

/// An index that knows the watch that fills it, so that a rule can ask for it by type.
pub trait Watched: Index + Default {
    const WATCH: Watch;
}

/// What to watch, and into which index. There is one watch, and so one index, for each resource.
#[derive(Clone, Copy)]
pub struct Watch {
    pub resource: Resource<'static>,
    /// If set, only the object of this name is watched, in the namespace that the cluster was given for such watches.
    pub only_name: Option<&'static str>,
    pub metadata_only: bool,
    pub new_index: fn() -> Box<dyn Index>,
}

impl Watch {
    /// A watch of all the objects of `resource`, into an index of type `I`.
    pub const fn all<I: Index + Default>(resource: Resource<'static>) -> Self {
        Self { resource, only_name: None, metadata_only: false, new_index: || Box::new(I::default()) }
    }
}

/// What a [`ByName`] index keeps of each object.
pub trait Compiled: Send + Sync + Sized + 'static {
    /// The watch, whose index must be a `ByName<Self>`.
    const WATCH: Watch;

    fn compile(object: &Document) -> Self;
}

/// The usual index: by namespace, then in order of name.
pub struct ByName<T>(HashMap<String, BTreeMap<String, Arc<T>>>);

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> ByName<T> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Arc<T>> {
        self.0.get(namespace)?.get(name)
    }

    pub fn in_namespace(&self, namespace: &str) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        self.0.get(namespace).into_iter().flat_map(BTreeMap::values)
    }
}

impl<T: Compiled> Watched for ByName<T> {
    const WATCH: Watch = T::WATCH;
}

impl<T: Compiled> Index for ByName<T> {
    fn upsert(&mut self, key: ObjectKey<'_>, object: &Document) {
        self.0.entry(key.namespace.into()).or_default().insert(key.name.into(), Arc::new(T::compile(object)));
    }

    fn remove(&mut self, key: ObjectKey<'_>) {
        if let Some(named) = self.0.get_mut(key.namespace) {
            named.remove(key.name);
            if named.is_empty() {
                self.0.remove(key.namespace);
            }
        }
    }
}
