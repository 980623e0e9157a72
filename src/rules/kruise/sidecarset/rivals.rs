//! The stored SidecarSets by the names that they take, so that a new one is compared with few of them.
//!
//! Thousands may take one name, such as `sidecar`, and be kept apart by their selectors. So the SidecarSets that take a
//! name are grouped by the keys of their `In` terms, and a group is searched by the value of one such key.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

use super::overlap::SelectorPair;
use super::stored::WatchedSidecarSet;
use super::taken_names::{Sharing, TakenName};
use crate::formats::selector::{Operator, Requirement};

/// How many `In` terms of a selector are indexed, and how many values such a term may have. A term that is left out
/// only makes for more comparisons.
const MAX_TERMS: usize = 4;
const MAX_VALUES: usize = 16;
/// How many SidecarSets are counted in order to find the key that leaves fewest.
const SAMPLE: usize = 32;
/// A stand-in for the hash of a label. Every member of a group is filed under it, so that all of them can be listed.
const MEMBER: LabelHash = 0;

/// The hash of a [`TakenName`]'s kind and name.
type NameHash = u64;
/// The hash of a label that a selector admits, and of which selector that is.
type LabelHash = u64;

/// The stored SidecarSets, by the names that they take.
#[derive(Default)]
pub struct Rivals {
    hasher: RandomState,
    groups: HashMap<NameHash, Vec<CountedGroup>>,
    filed: BTreeMap<FilingKey, Arc<WatchedSidecarSet>>,
}

/// The SidecarSets that take one name in one way, and select by the same keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RivalGroup {
    name: NameHash,
    sharing: Sharing,
    /// The hash of the keys of their indexed terms.
    keys: u64,
}

struct CountedGroup {
    group: RivalGroup,
    members: usize,
}

/// Where a SidecarSet is filed. Keys sort by their fields in order, so those of one group and label stand together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FilingKey {
    /// The hash of a [`RivalGroup`].
    group: u64,
    label: LabelHash,
    sidecar_set: Arc<str>,
}

/// Which of a SidecarSet's two selectors a term is in.
#[derive(Clone, Copy, Hash)]
enum Selecting {
    Pods,
    Namespaces,
}

/// An `In` term that a SidecarSet is filed by.
struct IndexedTerm<'s> {
    selecting: Selecting,
    requirement: &'s Requirement,
}

impl Rivals {
    pub fn add(&mut self, set: &Arc<WatchedSidecarSet>) {
        for group in self.groups_of(set) {
            let groups = self.groups.entry(group.name).or_insert_with(|| Vec::with_capacity(1));
            match groups.iter_mut().find(|known| known.group == group) {
                Some(known) => known.members += 1,
                None => groups.push(CountedGroup { group, members: 1 }),
            }
            for label in self.labels_of(set) {
                self.filed.insert(self.filing_key(group, label, set), Arc::clone(set));
            }
        }
    }

    pub fn remove(&mut self, set: &WatchedSidecarSet) {
        for group in self.groups_of(set) {
            let groups = self.groups.entry(group.name).or_default();
            if let Some(known) = groups.iter_mut().find(|known| known.group == group) {
                known.members -= 1;
            }
            groups.retain(|known| known.members > 0);
            if groups.is_empty() {
                self.groups.remove(&group.name);
            }
            for label in self.labels_of(set) {
                self.filed.remove(&self.filing_key(group, label, set));
            }
        }
    }

    /// The first SidecarSet, by name, that cannot share `taken` and that `is_rival` accepts. `is_rival` is asked only
    /// about those that may overlap `selectors`.
    pub fn first(
        &self,
        taken: &TakenName,
        selectors: &SelectorPair<'_>,
        is_rival: impl Fn(&WatchedSidecarSet) -> bool,
    ) -> Option<&WatchedSidecarSet> {
        let groups = self.groups.get(&self.name_hash(taken))?.iter().map(|known| known.group);
        let opposed = groups.filter(|group| taken.sharing.excludes(group.sharing));
        let is_rival = &is_rival;
        let firsts = opposed.flat_map(|group| {
            let labels = self.narrowest_labels(group, selectors).into_iter();
            labels.filter_map(move |label| self.filed_under(group, label).find(|set| is_rival(set)))
        });
        firsts.min_by_key(|set| &set.name)
    }

    /// The labels under which `group` has every member that `selectors` may overlap, and as few others as can be.
    fn narrowest_labels(&self, group: RivalGroup, selectors: &SelectorPair<'_>) -> Vec<LabelHash> {
        // All members of a group have terms with the same keys, so any one of them shows which keys those are.
        let terms = self.filed_under(group, MEMBER).take(1).flat_map(indexed_terms);
        let choices = terms.filter_map(|term| {
            let selector = match term.selecting {
                Selecting::Pods => &selectors.pods,
                Selecting::Namespaces => &selectors.namespaces,
            };
            let values = selector.values_of(&term.requirement.key)?;
            Some(Vec::from_iter(values.iter().map(|value| self.label_hash(&term, value))))
        });
        let load = |labels: &Vec<LabelHash>| {
            labels.iter().flat_map(|label| self.filed_under(group, *label)).take(SAMPLE).count()
        };
        choices.min_by_key(load).unwrap_or_else(|| vec![MEMBER])
    }

    /// The members of `group` that are filed under `label`, in order of name.
    fn filed_under(&self, group: RivalGroup, label: LabelHash) -> impl Iterator<Item = &WatchedSidecarSet> {
        let group = self.hash(group);
        let from_there = self.filed.range(FilingKey { group, label, sidecar_set: Arc::default() }..);
        from_there.take_while(move |(key, _)| key.group == group && key.label == label).map(|(_, set)| &**set)
    }

    /// The groups that `set` belongs to: one for each name that it takes.
    fn groups_of(&self, set: &WatchedSidecarSet) -> Vec<RivalGroup> {
        let keys = self.hash(Vec::from_iter(indexed_terms(set).map(|term| (term.selecting, &term.requirement.key))));
        let group = |taken: &TakenName| RivalGroup { name: self.name_hash(taken), sharing: taken.sharing, keys };
        set.taken_names.iter().map(group).collect()
    }

    /// The labels that `set` is filed under, in each of its groups.
    fn labels_of(&self, set: &WatchedSidecarSet) -> Vec<LabelHash> {
        let mut labels = vec![MEMBER];
        for term in indexed_terms(set) {
            labels.extend(term.requirement.values.iter().map(|value| self.label_hash(&term, value)));
        }
        labels
    }

    fn filing_key(&self, group: RivalGroup, label: LabelHash, set: &WatchedSidecarSet) -> FilingKey {
        FilingKey { group: self.hash(group), label, sidecar_set: Arc::clone(&set.name) }
    }

    fn name_hash(&self, taken: &TakenName) -> NameHash {
        self.hash((taken.kind, &taken.name))
    }

    fn label_hash(&self, term: &IndexedTerm<'_>, value: &str) -> LabelHash {
        self.hash((term.selecting, &term.requirement.key, value))
    }

    fn hash(&self, value: impl Hash) -> u64 {
        self.hasher.hash_one(value)
    }
}

fn indexed_terms(set: &WatchedSidecarSet) -> impl Iterator<Item = IndexedTerm<'_>> {
    let selectors = [(Selecting::Pods, &set.pods), (Selecting::Namespaces, &set.namespaces)];
    selectors.into_iter().flat_map(|(selecting, selector)| {
        let all = selector.iter().flat_map(|selector| &selector.requirements);
        let narrow = all.filter(|term| term.operator == Operator::In && term.values.len() <= MAX_VALUES);
        narrow.take(MAX_TERMS).map(move |requirement| IndexedTerm { selecting, requirement })
    })
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use serde_json::{Value, json};

    use super::*;
    use crate::document::Document;

    fn stored(name: &str, spec: Value) -> Arc<WatchedSidecarSet> {
        Arc::new(WatchedSidecarSet::compile(name, &Document::from_value(&json!({"spec": spec})).unwrap()))
    }

    fn selectors(set: &WatchedSidecarSet) -> SelectorPair<'_> {
        SelectorPair::new(set.pods.as_ref().unwrap(), set.namespaces.as_ref().unwrap())
    }

    #[test]
    fn it_finds_the_rival_that_a_search_of_all_finds() {
        let mut random = fastrand::Rng::with_seed(17);
        let selector = |random: &mut fastrand::Rng, least: usize| {
            let terms = (0..random.usize(least..3)).map(|_| {
                let operator = ["In", "In", "In", "In", "NotIn", "Exists", "DoesNotExist"][random.usize(..7)];
                let count = if operator.ends_with("In") { random.usize(1..3) } else { 0 };
                let values = Vec::from_iter((0..count).map(|_| ["a", "b", "c", "d", "e", "ALL"][random.usize(..6)]));
                let key = ["app", "tier"][random.usize(..2)];
                json!({"key": key, "operator": operator, "values": values})
            });
            json!({"matchExpressions": Value::from_iter(terms)})
        };
        let sets = Vec::from_iter((0..300).map(|number| {
            let spec = json!({
                "selector": selector(&mut random, 1), "namespaceSelector": selector(&mut random, 0),
                "containers": [{"name": format!("c{}", random.u8(..20))}],
                "volumes": [{"name": format!("v{}", random.u8(..20)), "hostPath": {"path": random.u8(..2).to_string()}}],
            });
            stored(&format!("{number:03}"), spec)
        }));
        let mut rivals = Rivals::default();
        for set in &sets {
            rivals.add(set);
        }
        for set in &sets {
            rivals.remove(set);
            let own = selectors(set);
            for taken in &set.taken_names {
                let opposes = |theirs: &TakenName| theirs.name == taken.name && taken.sharing.excludes(theirs.sharing);
                let mut later = sets.iter().filter(|other| other.name > set.name);
                let expected = later.find(|other| other.taken_names.iter().any(opposes) && own.overlap(other));
                let found = rivals.first(taken, &own, |other| own.overlap(other));
                assert_eq!(found.map(|rival| &rival.name), expected.map(|rival| &rival.name));
            }
        }
        assert!(rivals.groups.is_empty() && rivals.filed.is_empty());
    }

    #[test]
    fn few_of_those_that_share_a_name_are_compared() {
        let selecting = |name: &str, labels: Value| {
            stored(name, json!({"selector": {"matchLabels": labels}, "containers": [{"name": "sidecar"}]}))
        };
        let mut rivals = Rivals::default();
        rivals.add(&selecting("odd", json!({"tier": "front"})));
        for number in 0..1000 {
            rivals.add(&selecting(&number.to_string(), json!({"area": "shop", "team": number.to_string()})));
        }
        let set = selecting("new", json!({"area": "shop", "team": "7"}));
        let compared = Cell::new(0);
        rivals.first(&set.taken_names[0], &selectors(&set), |_| {
            compared.update(|count| count + 1);
            false
        });
        assert_eq!(compared.get(), 2);
    }
}
