//! Kruise's test of whether two SidecarSets' selectors overlap.
//!
//! It is no true intersection: `a Exists` is held apart from every selector that does not require the key `a`.

use std::collections::{HashMap, HashSet};

use super::index::SidecarSets;
use super::stored::WatchedSidecarSet;
use super::taken_names::TakenName;
use crate::formats::selector::{Operator, Requirement, Selector};

/// The value that stands for every value of a key. Kruise reads it so even where a user wrote it in a selector.
const ANY_VALUE: &str = "ALL";

/// A search for the rivals of one SidecarSet, which is being written.
pub struct RivalSearch<'s> {
    name: &'s str,
    selectors: SelectorPair<'s>,
}

impl<'s> RivalSearch<'s> {
    pub fn new(name: &'s str, pods: &'s Selector, namespaces: &'s Selector) -> Self {
        Self { name, selectors: SelectorPair::new(pods, namespaces) }
    }

    /// The first other SidecarSet, by name, that may match the same pods, cannot share `taken`, and passes `test`.
    pub fn first_rival<'i>(
        &self,
        sets: &'i SidecarSets,
        taken: &TakenName,
        test: impl Fn(&WatchedSidecarSet) -> bool,
    ) -> Option<&'i WatchedSidecarSet> {
        let is_rival =
            |other: &WatchedSidecarSet| self.selectors.overlap(other) && *other.name != *self.name && test(other);
        sets.rivals.first(taken, &self.selectors, is_rival)
    }
}

/// The pod selector and the namespace selector of one SidecarSet.
pub struct SelectorPair<'s> {
    pub pods: IndexedSelector<'s>,
    pub namespaces: IndexedSelector<'s>,
}

impl<'s> SelectorPair<'s> {
    pub fn new(pods: &'s Selector, namespaces: &'s Selector) -> Self {
        Self { pods: IndexedSelector::of(pods), namespaces: IndexedSelector::of(namespaces) }
    }

    /// Whether `other` may match a pod that these selectors match.
    pub fn overlap(&self, other: &WatchedSidecarSet) -> bool {
        other.namespaces.as_ref().is_ok_and(|other| self.namespaces.overlaps(other))
            && other.pods.as_ref().is_ok_and(|other| !other.is_empty() && self.pods.overlaps(other))
    }
}

/// A selector, and the values that it admits for each key that it requires.
pub struct IndexedSelector<'s> {
    selector: &'s Selector,
    required: HashMap<&'s str, HashSet<&'s str>>,
}

impl<'s> IndexedSelector<'s> {
    fn of(selector: &'s Selector) -> Self {
        let mut required: HashMap<&str, HashSet<&str>> = HashMap::new();
        for Requirement { key, operator, values } in &selector.requirements {
            match operator {
                Operator::In => required.entry(key).or_default().extend(values.iter().map(String::as_str)),
                Operator::Exists => {
                    required.insert(key, [ANY_VALUE].into());
                }
                Operator::NotIn | Operator::DoesNotExist => {}
            }
        }
        Self { selector, required }
    }

    /// Whether Kruise holds that one object may satisfy both selectors. An empty selector overlaps every other. `other`
    /// is indexed last, so that most selectors that are apart are found so without allocating.
    fn overlaps(&self, other: &Selector) -> bool {
        self.selector.is_empty()
            || other.is_empty()
            || !(self.excludes(other) || IndexedSelector::of(other).excludes(self.selector))
    }

    /// The values that the selector admits for `key`, or `None` if it admits any.
    pub fn values_of(&self, key: &str) -> Option<&HashSet<&'s str>> {
        self.required.get(key).filter(|values| !values.contains(ANY_VALUE))
    }

    /// Whether a term of `other` rules out what this selector requires.
    fn excludes(&self, other: &Selector) -> bool {
        other.requirements.iter().any(|Requirement { key, operator, values }| {
            match (operator, self.required.get(key.as_str())) {
                (Operator::In, Some(own)) => {
                    !own.contains(ANY_VALUE) && !values.iter().any(|value| own.contains(value.as_str()))
                }
                (Operator::NotIn, Some(own)) => own.iter().all(|value| values.contains(*value)),
                (Operator::Exists, None) | (Operator::DoesNotExist, Some(_)) => true,
                _ => false,
            }
        })
    }
}
