//! Affinity to nodes and to other pods.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::types::{Affinity, NodeSelector, NodeSelectorTerm, PodAffinity, PodAffinityTerm, PreferredSchedulingTerm};
use super::{Standard, require_within};
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{List, Text, View};
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN, QUALIFIED_NAME};
use crate::rules::metadata::{LABEL_OPERATORS, check_expression, check_label_values, check_labels};

const WEIGHTS: RangeInclusive<i64> = 1..=100;
const NODE_OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];

/// Whether the values in a node selector term must be label values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TermValues {
    Labels,
    Any,
}

pub fn check_affinity(affinity: Affinity<'_>, standard: Standard, check: &mut Check) {
    let nodes = affinity.node_affinity();
    if let Some(required) = nodes.required_during_scheduling_ignored_during_execution().if_set() {
        check_required_nodes(required, standard, check);
    }
    check_preferred_terms(nodes.preferred_during_scheduling_ignored_during_execution(), check);
    for pods in [affinity.pod_affinity(), affinity.pod_anti_affinity().cast::<PodAffinity<'_>>()] {
        for term in pods.required_during_scheduling_ignored_during_execution() {
            check_pod_term(term, standard, check);
        }
        for preferred in pods.preferred_during_scheduling_ignored_during_execution() {
            require_within(preferred.weight(), WEIGHTS, check);
            check_pod_term(preferred.pod_affinity_term(), standard, check);
        }
    }
}

pub fn check_required_nodes(selector: NodeSelector<'_>, standard: Standard, check: &mut Check) {
    check.that(selector.node_selector_terms()).required();
    let values = if standard == Standard::ApiServer { TermValues::Labels } else { TermValues::Any };
    for term in selector.node_selector_terms() {
        check_node_selector_term(term, values, check);
    }
}

pub fn check_preferred_terms<'a>(terms: List<'a, PreferredSchedulingTerm<'a>>, check: &mut Check) {
    for term in terms {
        require_within(term.weight(), WEIGHTS, check);
        check_node_selector_term(term.preference(), TermValues::Any, check);
    }
}

/// Checks one term. Kruise checks a WorkloadSpread's with [`TermValues::Labels`], and a UnitedDeployment's with
/// [`TermValues::Any`].
pub fn check_node_selector_term(term: NodeSelectorTerm<'_>, values: TermValues, check: &mut Check) {
    for expression in term.match_expressions() {
        check_expression(expression.key(), expression.operator(), expression.values(), NODE_OPERATORS, check);
        if values == TermValues::Labels {
            check_label_values(expression.values(), check);
        }
    }
    for field in term.match_fields() {
        check.that(field.key()).required().one_of(&["metadata.name"]);
        check.that(field.operator()).required().one_of(&["In", "NotIn"]);
        check.that(field.values()).holds(field.values().len() == 1, "must hold exactly one node name");
        for name in field.values().iter() {
            check.that(name).is(DNS_SUBDOMAIN);
        }
    }
}

fn check_pod_term(term: PodAffinityTerm<'_>, standard: Standard, check: &mut Check) {
    check.that(term.topology_key()).required().is(QUALIFIED_NAME);
    for name in term.namespaces().iter() {
        check.that(name).is(DNS_LABEL);
    }
    for selector in [term.label_selector(), term.namespace_selector()] {
        check_labels(selector.match_labels(), check);
        for expression in selector.match_expressions() {
            check_expression(expression.key(), expression.operator(), expression.values(), LABEL_OPERATORS, check);
            standard.late_checks(check, |check| check_label_values(expression.values(), check));
        }
    }
    check_label_keys(term.mismatch_label_keys(), term.label_selector(), check);
    if let Some(keys) = term.match_label_keys().if_set() {
        check_label_keys(keys, term.label_selector(), check);
        let mismatched = HashSet::<&str>::from_iter(term.mismatch_label_keys().texts());
        let repeated = repeated_keys(term.label_selector());
        for key in keys {
            check
                .that(key)
                .holds(!mismatched.contains(key.get()), "is in mismatchLabelKeys too")
                .holds(!repeated.contains(key.get()), "is in labelSelector too");
        }
    }
}

/// The keys that `selector` uses more than once. The API server itself adds an expression for each of a pod's
/// `matchLabelKeys`, so it refuses such a key only if the selector has it twice.
pub fn repeated_keys(selector: LabelSelector<'_>) -> HashSet<&str> {
    let mut seen: HashSet<&str> = selector.match_labels().iter().map(|(key, _)| key).collect();
    let mut repeated = HashSet::new();
    for term in selector.match_expressions() {
        if !seen.insert(term.key().get()) {
            repeated.insert(term.key().get());
        }
    }
    repeated
}

/// Checks the keys of a pod's own labels that narrow `selector`.
pub fn check_label_keys<'a>(keys: List<'a, Text<'a>>, selector: LabelSelector<'a>, check: &mut Check) {
    check.that(keys).when(!selector.is_present()).unset("without a labelSelector");
    for key in keys.iter() {
        check.that(key).is(QUALIFIED_NAME);
    }
}
