//! The stored SidecarSets, filed so that a pod is tried only against those that could match it.
//!
//! A *shelf* is a bucket of SidecarSets that all require one label, or one label key, of a pod, in one namespace or in
//! any. The candidates for a pod are those on the shelves of its own labels and namespace.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;

use super::rivals::Rivals;
use super::stored::WatchedSidecarSet;
use crate::cluster::{Index, ObjectKey, Watch, Watched};
use crate::document::{Document, Map, Text};
use crate::formats::selector::{Operator, Requirement};
use crate::rules::Need;
use crate::rules::resources::SIDECAR_SET;

/// A SidecarSet that names more namespaces than this is filed by label alone.
const MAX_FILED_NAMESPACES: usize = 16;

/// What each SidecarSet on a shelf requires of a pod: a label with its value, a label key, or nothing.
#[derive(Clone, Copy, Hash)]
enum Required<'m> {
    Label(&'m str, &'m str),
    Key(&'m str),
    Nothing,
}

/// The hash of a namespace, or of none, and a [`Required`]. A collision only adds a candidate.
type Shelf = u64;

/// A SidecarSet, and the shelves to take it off when it changes or goes.
struct Shelved {
    set: Arc<WatchedSidecarSet>,
    shelves: Box<[Shelf]>,
}

/// The index of all stored SidecarSets.
#[derive(Default)]
pub struct SidecarSets {
    by_name: BTreeMap<Arc<str>, Shelved>,
    shelves: HashMap<Shelf, Vec<Arc<WatchedSidecarSet>>>,
    pub(super) rivals: Rivals,
}

impl SidecarSets {
    pub const NEED: Need = Need::Watch(Self::WATCH);

    /// Every SidecarSet, in order of name.
    pub fn all(&self) -> impl Iterator<Item = &Arc<WatchedSidecarSet>> {
        self.by_name.values().map(|shelved| &shelved.set)
    }

    /// Each SidecarSet that would be injected into a pod with `labels` in `namespace`, among some that would not. One
    /// may come twice.
    pub fn candidates<'a>(
        &self,
        namespace: &str,
        labels: Map<'a, Text<'a>>,
    ) -> impl Iterator<Item = &Arc<WatchedSidecarSet>> {
        // In a cluster with no SidecarSets, a pod's labels are not even read.
        let labels = if self.shelves.is_empty() { None } else { Some(labels.pairs()) };
        let satisfied = labels
            .into_iter()
            .flatten()
            .flat_map(|(key, value)| [Required::Label(key, value), Required::Key(key)])
            .chain([Required::Nothing]);
        let shelves =
            satisfied.flat_map(move |required| [self.shelf(Some(namespace), required), self.shelf(None, required)]);
        shelves.filter_map(|shelf| self.shelves.get(&shelf)).flatten()
    }

    fn shelf(&self, namespace: Option<&str>, required: Required<'_>) -> Shelf {
        self.shelves.hasher().hash_one((namespace, required))
    }

    /// The shelves to put `set` on. A pod must satisfy every term of its selector, so any one term will do: this takes
    /// the one whose shelves hold least.
    fn shelves_for(&self, set: &WatchedSidecarSet) -> Vec<Shelf> {
        let pods = match (&set.pods, &set.namespaces) {
            (Ok(pods), Ok(_)) if !pods.is_empty() && !set.is_paused => pods,
            _ => return Vec::new(),
        };
        let namespaces = match set.named_namespaces().filter(|term| term.values.len() <= MAX_FILED_NAMESPACES) {
            Some(term) => term.values.iter().map(|name| Some(name.as_str())).collect(),
            None => vec![None],
        };
        let shelves_of = |required| namespaces.iter().map(move |namespace| self.shelf(*namespace, required));
        let choices = pods.requirements.iter().filter_map(|Requirement { key, operator, values }| match operator {
            Operator::In => {
                Some(Vec::from_iter(values.iter().flat_map(|value| shelves_of(Required::Label(key, value)))))
            }
            Operator::Exists => Some(shelves_of(Required::Key(key)).collect()),
            Operator::NotIn | Operator::DoesNotExist => None,
        });
        let load = |shelves: &Vec<Shelf>| -> usize {
            shelves.iter().filter_map(|shelf| self.shelves.get(shelf)).map(Vec::len).sum()
        };
        choices.min_by_key(load).unwrap_or_else(|| shelves_of(Required::Nothing).collect())
    }
}

impl Watched for SidecarSets {
    const WATCH: Watch = Watch::all::<Self>(SIDECAR_SET);
}

impl Index for SidecarSets {
    fn upsert(&mut self, key: ObjectKey<'_>, object: &Document) {
        self.remove(key);
        let set = Arc::new(WatchedSidecarSet::compile(key.name, object));
        let shelves = self.shelves_for(&set);
        for shelf in &shelves {
            self.shelves.entry(*shelf).or_insert_with(|| Vec::with_capacity(1)).push(Arc::clone(&set));
        }
        self.rivals.add(&set);
        self.by_name.insert(Arc::clone(&set.name), Shelved { set, shelves: shelves.into() });
    }

    fn remove(&mut self, key: ObjectKey<'_>) {
        let Some(Shelved { set, shelves }) = self.by_name.remove(key.name) else { return };
        self.rivals.remove(&set);
        for shelf in shelves {
            let Some(held) = self.shelves.get_mut(&shelf) else { continue };
            held.retain(|other| !Arc::ptr_eq(other, &set));
            if held.is_empty() {
                self.shelves.remove(&shelf);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::rules::namespace_labels::NAME_LABEL;
    use crate::testing::yaml;

    fn store(index: &mut SidecarSets, name: &str, spec: Value) {
        let object = Document::from_value(&json!({"metadata": {"name": name}, "spec": spec})).unwrap();
        index.upsert(ObjectKey::of(&object), &object);
    }

    fn candidates(index: &SidecarSets, namespace: &str, labels: Value) -> Vec<String> {
        let labels = Document::from_value(&labels).unwrap();
        let mut names = Vec::from_iter(index.candidates(namespace, labels.view()).map(|set| set.name.to_string()));
        names.sort();
        names
    }

    #[test]
    fn a_pod_meets_few_of_many_sidecar_sets() {
        let mut index = SidecarSets::default();
        for number in 0..500 {
            let by_label = json!({"selector": {"matchLabels": {"team": "shop", "app": format!("app-{number}")}}});
            store(&mut index, &format!("label-{number}"), by_label);
            let namespaces = json!({"matchLabels": {NAME_LABEL: format!("ns-{number}")}});
            let by_namespace = json!({"selector": {"matchLabels": {"team": "shop"}}, "namespaceSelector": namespaces});
            store(&mut index, &format!("namespace-{number}"), by_namespace);
        }
        let labels = json!({"team": "shop", "app": "app-7"});
        assert_eq!(candidates(&index, "ns-9", labels), ["label-0", "label-7", "namespace-9"]);
    }

    #[test]
    fn each_kind_of_term_is_found_until_it_changes_or_goes() {
        let mut index = SidecarSets::default();
        let selecting = |term: &str| yaml(&format!("selector: {{matchExpressions: [{term}]}}"));
        store(&mut index, "in", selecting("{key: app, operator: In, values: [a, b]}"));
        store(&mut index, "exists", selecting("{key: app, operator: Exists}"));
        store(&mut index, "not-in", selecting("{key: app, operator: NotIn, values: [a]}"));
        let mut wide = selecting("{key: app, operator: Exists}");
        let namespaces = Vec::from_iter((0..=MAX_FILED_NAMESPACES).map(|number| format!("ns-{number}")));
        wide["namespaceSelector"] =
            json!({"matchExpressions": [{"key": NAME_LABEL, "operator": "In", "values": namespaces}]});
        store(&mut index, "wide", wide);
        assert_eq!(candidates(&index, "ns-1", json!({"app": "b"})), ["exists", "in", "not-in", "wide"]);
        assert_eq!(candidates(&index, "ns-1", Value::Null), ["not-in"]);
        store(&mut index, "in", selecting("{key: app, operator: In, values: [a]}"));
        assert_eq!(candidates(&index, "ns-1", json!({"app": "b"})), ["exists", "not-in", "wide"]);
        for name in ["in", "exists", "not-in", "wide"] {
            index.remove(ObjectKey { namespace: "", name });
        }
        assert!(index.shelves.is_empty() && index.by_name.is_empty());
    }
}
