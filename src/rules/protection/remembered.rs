//! The names of the labelled objects that wicket has seen and may not be able to list.
//!
//! They are kept in wicket's records, under one key for each namespace. `docs/protection.md` gives the format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::stored;
use crate::cluster::{Entries, Lookup, LookupError, ResourceName};

/// The key of the objects that are in no namespace. No namespace can have this name.
const CLUSTER_WIDE: &str = "_cluster";
/// How many names are kept for one namespace. A further object only sets the mark [`Objects::more`] on its kind.
pub const MAX_NAMES: usize = 50;
/// The size of the records, in bytes, up to which names are added. A ConfigMap holds 1 MiB, and names stop well short
/// of that, so that there is room for the marks of every namespace.
const ROOM_FOR_NAMES: usize = 500_000;
/// The size of the records, in bytes, up to which marks are added.
const ROOM_FOR_MARKS: usize = 900_000;

/// What is remembered of one namespace, by the name of each kind.
pub type ObjectsByKind = BTreeMap<String, Objects>;

/// The remembered objects of one kind in one namespace.
#[derive(Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(default)]
pub struct Objects {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub names: BTreeSet<String>,
    /// The mark: an object was labelled for whose name there was no room.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub more: bool,
}

/// The full name of one object. The namespace is empty if it has none.
#[derive(Clone)]
pub struct RememberedObject {
    pub kind: ResourceName,
    pub namespace: String,
    pub name: String,
}

fn key(namespace: &str) -> &str {
    if namespace.is_empty() { CLUSTER_WIDE } else { namespace }
}

pub fn in_namespace(entries: &Entries, namespace: &str) -> Lookup<ObjectsByKind> {
    stored::read(entries, key(namespace))
}

/// The namespaces that have an entry, and then the empty name, which stands for cluster-wide objects.
fn namespaces(entries: &Entries) -> Vec<String> {
    let named = entries.keys().filter(|key| !key.starts_with('_')).cloned();
    named.chain([String::new()]).collect()
}

/// Each namespace that has objects of `kind`, with those objects.
pub fn of_kind(entries: &Entries, kind: &ResourceName) -> Lookup<Vec<(String, Objects)>> {
    let mut found = Vec::new();
    for namespace in namespaces(entries) {
        if let Some(objects) = in_namespace(entries, &namespace)?.remove(&kind.to_string()) {
            found.push((namespace, objects));
        }
    }
    Ok(found)
}

/// Whether the object's name, or a mark that stands for it, is remembered.
pub fn covers(entries: &Entries, object: &RememberedObject) -> Lookup<bool> {
    let objects = in_namespace(entries, &object.namespace)?.remove(&object.kind.to_string());
    Ok(objects.is_some_and(|objects| objects.more || objects.names.contains(&object.name)))
}

/// Remembers the name of `object` or, if there is no room for that, marks its kind. It fails if the memory is full.
pub fn add(entries: &mut Entries, object: &RememberedObject) -> Lookup<()> {
    let size: usize = entries.iter().map(|(key, value)| key.len() + value.len()).sum();
    let mut kinds = in_namespace(entries, &object.namespace)?;
    let names: usize = kinds.values().map(|objects| objects.names.len()).sum();
    let objects = kinds.entry(object.kind.to_string()).or_default();
    if objects.names.contains(&object.name) {
        return Ok(());
    }
    if names < MAX_NAMES && size < ROOM_FOR_NAMES {
        objects.names.insert(object.name.clone());
    } else if objects.more || size < ROOM_FOR_MARKS {
        objects.more = true;
    } else {
        return Err(LookupError::Lasting("wicket's memory is full".into()));
    }
    stored::write(entries, key(&object.namespace), &kinds)
}

/// Forgets the name of `object`. A mark on its kind stays, since it may stand for other objects.
pub fn remove(entries: &mut Entries, object: &RememberedObject) -> Lookup<()> {
    let mut kinds = in_namespace(entries, &object.namespace)?;
    if let Some(objects) = kinds.get_mut(&object.kind.to_string()) {
        objects.names.remove(&object.name);
    }
    kinds.retain(|_, objects| *objects != Objects::default());
    stored::write(entries, key(&object.namespace), &kinds)
}

pub fn remove_namespace(entries: &mut Entries, namespace: &str) -> Lookup<()> {
    // An entry that cannot be read, such as one that a later release wrote, is not removed.
    in_namespace(entries, namespace)?;
    entries.remove(key(namespace));
    Ok(())
}

pub fn remove_kind(entries: &mut Entries, kind: &ResourceName) -> Lookup<()> {
    for (namespace, _) in of_kind(entries, kind)? {
        let mut kinds = in_namespace(entries, &namespace)?;
        kinds.remove(&kind.to_string());
        stored::write(entries, key(&namespace), &kinds)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(kind: &str, namespace: &str, name: &str) -> RememberedObject {
        RememberedObject { kind: ResourceName::split(kind), namespace: namespace.into(), name: name.into() }
    }

    #[test]
    fn version_1_is_written_as_documented_and_read_back() {
        let mut entries = Entries::new();
        add(&mut entries, &object("secrets", "shop", "root-key")).unwrap();
        add(&mut entries, &object("tenants.example.com", "", "acme")).unwrap();
        let expected = [
            ("_cluster", r#"{"tenants.example.com":{"names":["acme"]}}"#),
            ("_version", "1"),
            ("shop", r#"{"secrets":{"names":["root-key"]}}"#),
        ];
        assert_eq!(entries, Entries::from(expected.map(|(key, value)| (key.to_owned(), value.to_owned()))));
        assert_eq!(of_kind(&entries, &ResourceName::split("tenants.example.com")).unwrap()[0].0, "");

        remove(&mut entries, &object("secrets", "shop", "root-key")).unwrap();
        remove_kind(&mut entries, &ResourceName::split("tenants.example.com")).unwrap();
        assert_eq!(Vec::from_iter(entries.keys()), ["_version"]);
    }

    #[test]
    fn past_the_bound_a_namespace_gets_one_mark_for_each_kind_and_loses_nothing() {
        let mut entries = Entries::new();
        add(&mut entries, &object("secrets", "other", "key")).unwrap();
        for number in 0..MAX_NAMES * 2 {
            add(&mut entries, &object("secrets", "shop", &format!("key-{number}"))).unwrap();
        }
        add(&mut entries, &object("widgets.example.com", "shop", "late")).unwrap();
        let kinds = in_namespace(&entries, "shop").unwrap();
        assert!(kinds["secrets"].more && kinds["secrets"].names.len() == MAX_NAMES);
        assert!(kinds["secrets"].names.contains("key-0"));
        assert_eq!(kinds["widgets.example.com"], Objects { names: BTreeSet::new(), more: true });
        assert!(covers(&entries, &object("secrets", "other", "key")).unwrap());
    }

    #[test]
    fn a_nearly_full_memory_keeps_marks_and_a_full_one_says_so() {
        let padded = |size| Entries::from([("_padding".to_owned(), "x".repeat(size))]);
        let mut entries = padded(ROOM_FOR_NAMES);
        add(&mut entries, &object("secrets", "shop", "key")).unwrap();
        assert_eq!(entries["shop"], r#"{"secrets":{"more":true}}"#);
        let error = add(&mut padded(ROOM_FOR_MARKS), &object("secrets", "shop", "key")).unwrap_err();
        assert_eq!(error.to_string(), "wicket's memory is full");
    }

    #[test]
    fn what_cannot_be_read_is_not_written_over() {
        for (key, value) in [("_version", "2"), ("shop", "{oops")] {
            let before = Entries::from([(key.to_owned(), value.to_owned())]);
            let mut entries = before.clone();
            assert!(add(&mut entries, &object("secrets", "shop", "key")).is_err());
            assert_eq!(entries, before);
        }
    }
}
