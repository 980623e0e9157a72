//! Fields that the CRDs require, and that a manifest may still leave out.
//!
//! kruise-manager re-encodes the object before the schema is applied, which writes out their zero values.

use serde_json::{Map, Value};

use super::types::{CloneSetStrategy, StatefulSetStrategy, SubsetTemplate, WorkloadSpec};
use crate::admission::meta::LabelSelector;
use crate::document::{Edits, View};
use crate::rules::kruise::update_strategy::PriorityStrategy;

pub fn fill_subset_templates(templates: SubsetTemplate<'_>, edits: &mut Edits) {
    if let Some(spec) = templates.clone_set_template().if_set().map(|template| template.spec()) {
        fill_workload(spec.cast(), edits);
        fill_clone_set_strategy(spec.update_strategy(), edits);
    }
    if let Some(spec) = templates.advanced_stateful_set_template().if_set().map(|template| template.spec()) {
        fill_workload(spec.cast(), edits);
        fill_stateful_set_strategy(spec.update_strategy(), edits);
    }
}

pub fn fill_clone_set_strategy(strategy: CloneSetStrategy<'_>, edits: &mut Edits) {
    fill_priority(strategy.priority_strategy(), edits);
    for term in strategy.scatter_strategy() {
        fill(term.key(), "", edits);
        fill(term.value(), "", edits);
    }
}

pub fn fill_stateful_set_strategy(strategy: StatefulSetStrategy<'_>, edits: &mut Edits) {
    fill_priority(strategy.rolling_update().unordered_update().priority_strategy(), edits);
}

pub fn fill_selector(selector: LabelSelector<'_>, edits: &mut Edits) {
    for term in selector.match_expressions() {
        fill(term.key(), "", edits);
        fill(term.operator(), "", edits);
    }
}

fn fill_workload(spec: WorkloadSpec<'_>, edits: &mut Edits) {
    fill(spec.template(), Map::new(), edits);
    fill_selector(spec.selector(), edits);
}

fn fill_priority(priority: PriorityStrategy<'_>, edits: &mut Edits) {
    priority.order_priority().iter().for_each(|term| fill(term.ordered_key(), "", edits));
    for term in priority.weight_priority() {
        fill(term.weight(), 0, edits);
        fill(term.match_selector(), Map::new(), edits);
        fill_selector(term.match_selector(), edits);
    }
}

fn fill<'a>(field: impl View<'a>, zero: impl Into<Value>, edits: &mut Edits) {
    if !field.is_present() {
        edits.set(field, zero);
    }
}
