//! The subset that a new pod comes with: after Kruise's webhook, when the API server calls again, or as a copy.
//!
//! No node meets the terms of two subsets, so a pod either stays in that one or has its terms taken back.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{PLACEMENT_ANNOTATION, Spread, Subset, SubsetPlacement, go_json, placement_of};
use crate::document::{Edits, List, View};
use crate::rules::pod_spec::types::{NodeSelectorTerm, Pod, PodSpec};

/// The subset that the pod's annotation names, if the pod is also bound to that subset's nodes. Anyone can write the
/// annotation, so it is taken at its word only for a subset that adds nothing to a pod's scheduling.
pub fn subset_of<'a>(pod: Pod<'a>, spread: Spread<'a>) -> Option<Subset<'a>> {
    let placement = placement_of(pod);
    let placement = placement.view::<SubsetPlacement<'_>>();
    if placement.name() != spread.name() {
        return None;
    }
    let subset = spread.subset_named(placement.subset().get())?;
    if is_bound_to(pod.spec(), subset) { Some(subset) } else { None }
}

/// Whether the pod has the node selector and the required terms that `subset` gives. If it gives neither, its
/// tolerations and preferences are the only sign.
fn is_bound_to<'a>(spec: PodSpec<'a>, subset: Subset<'a>) -> bool {
    let patched = subset.patch().cast::<Pod<'a>>().spec();
    let selected: HashMap<&str, &str> = spec.node_selector().pairs().collect();
    let mut selectors = patched.node_selector().iter().filter_map(|(key, value)| Some((key, value.opt()?)));
    if !selectors.all(|(key, value)| selected.get(key) == Some(&value)) {
        return false;
    }
    // A patch replaces the terms that the subset added.
    if required_terms(patched).is_set() {
        return required_terms(spec).same(required_terms(patched));
    }
    let Some(wanted) = subset.required_node_selector_term().if_set() else {
        return patched.node_selector().is_set() || has_soft_terms(spec, subset);
    };
    let includes_wanted = |term: NodeSelectorTerm<'a>| {
        includes(term.match_expressions(), wanted.match_expressions())
            && includes(term.match_fields(), wanted.match_fields())
    };
    required_terms(spec).is_set() && required_terms(spec).iter().all(includes_wanted)
}

/// Whether the pod has the tolerations and the preferred terms of `subset`, but for a list that its patch replaces.
fn has_soft_terms<'a>(spec: PodSpec<'a>, subset: Subset<'a>) -> bool {
    let patched = subset.patch().cast::<Pod<'a>>().spec();
    let has_tolerations = patched.has("tolerations") || includes(spec.tolerations(), subset.tolerations());
    let preferred = spec.affinity().node_affinity().preferred_during_scheduling_ignored_during_execution();
    let has_preferences = patched.has("affinity") || includes(preferred, subset.preferred_node_selector_terms());
    has_tolerations && has_preferences
}

/// Removes what `subset`, which [`subset_of`] found, added to the pod's scheduling. The rest of its patch stays.
pub fn take_back<'a>(pod: Pod<'a>, subset: Subset<'a>, edits: &mut Edits) {
    let spec = pod.spec();
    let affinity = spec.affinity().node_affinity();
    let preferred = affinity.preferred_during_scheduling_ignored_during_execution();
    edits.remove(pod.metadata().annotations().entry(PLACEMENT_ANNOTATION));
    set_items(spec.tolerations(), without(spec.tolerations(), subset.tolerations()), edits);
    set_items(preferred, without(preferred, subset.preferred_node_selector_terms()), edits);

    let patched = subset.patch().cast::<Pod<'a>>().spec();
    if patched.node_selector().is_set() {
        let given: HashSet<&str> = patched.node_selector().iter().map(|(key, _)| key).collect();
        let own = spec.node_selector().pairs().filter(|(key, _)| !given.contains(key));
        edits.set(spec.node_selector(), Value::from_iter(own));
    }

    let required = affinity.required_during_scheduling_ignored_during_execution();
    if required_terms(patched).is_set() {
        edits.remove(required);
    } else if let Some(given) = subset.required_node_selector_term().if_set() {
        let own: Vec<Value> = required_terms(spec).iter().filter_map(|term| own_part(term, given)).collect();
        if own.is_empty() {
            edits.remove(required);
        } else {
            edits.set(required.node_selector_terms(), own);
        }
    }
}

fn required_terms(spec: PodSpec<'_>) -> List<'_, NodeSelectorTerm<'_>> {
    spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution().node_selector_terms()
}

/// What is left of `term` without the subset's term `given`. It is `None` if nothing is left, since an empty term would
/// match no node.
fn own_part<'a>(term: NodeSelectorTerm<'a>, given: NodeSelectorTerm<'a>) -> Option<Value> {
    let lists = [
        ("matchExpressions", without(term.match_expressions(), given.match_expressions())),
        ("matchFields", without(term.match_fields(), given.match_fields())),
    ];
    let filled: Vec<_> = lists.into_iter().filter(|(_, items)| !items.is_empty()).collect();
    if filled.is_empty() { None } else { Some(Value::from_iter(filled)) }
}

/// Whether `list` has each of `items`.
fn includes<'a, V: View<'a>>(list: List<'a, V>, items: List<'a, V>) -> bool {
    let held: HashSet<String> = list.iter().map(go_json).collect();
    items.iter().all(|item| held.contains(&go_json(item)))
}

/// `list` less one copy of each of `items`. A second copy stays, since it may be from the pod's template.
fn without<'a, V: View<'a>>(list: List<'a, V>, items: List<'a, V>) -> Vec<Value> {
    let mut unwanted: HashSet<String> = items.iter().map(go_json).collect();
    let mut kept = Vec::new();
    for item in list {
        let is_unwanted = unwanted.remove(&go_json(item));
        if !is_unwanted {
            kept.push(item.to_value());
        }
    }
    kept
}

/// Replaces the items of `list`, or removes the list if there are none.
fn set_items<'a, V: View<'a>>(list: List<'a, V>, items: Vec<Value>, edits: &mut Edits) {
    if items.is_empty() {
        edits.remove(list);
    } else {
        edits.set(list, items);
    }
}
