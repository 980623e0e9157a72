//! Matching labels against selectors, both of which a user can make long.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{Map, Text};
use crate::formats::selector::{Labels, Operator};
use crate::formats::text::quoted;

/// Up to this many labels, searching them costs less than indexing them.
const FEW_LABELS: usize = 16;

/// Labels that a long selector can be matched against. If there are many, they are indexed when one is first asked for.
pub struct IndexedLabels<'a> {
    labels: Map<'a, Text<'a>>,
    index: OnceLock<HashMap<&'a str, &'a str>>,
}

impl<'a> From<Map<'a, Text<'a>>> for IndexedLabels<'a> {
    fn from(labels: Map<'a, Text<'a>>) -> Self {
        Self { labels, index: OnceLock::new() }
    }
}

impl Labels for IndexedLabels<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        let Self { labels, index } = self;
        if labels.len() <= FEW_LABELS {
            return labels.get(key);
        }
        index.get_or_init(|| labels.pairs().collect()).get(key).copied()
    }
}

/// Checks that `labels` satisfy the object's `spec.selector`. It leaves to `check_selector` whether the selector is
/// well formed.
pub fn check_selected<'a>(labels: Map<'a, Text<'a>>, selector: LabelSelector<'a>, check: &mut Check) {
    let indexed = IndexedLabels::from(labels);
    for (key, value) in selector.match_labels().iter() {
        let problem = format_args!("must include {}: {value}, to match spec.selector", quoted(key));
        check.that(labels).holds(indexed.label(key) == Some(value.get()), problem);
    }
    for (at, term) in selector.match_expressions().iter().enumerate() {
        let operator = Operator::parse(term.operator().get());
        let value = indexed.label(term.key().get());
        let is_met = operator.is_none_or(|operator| operator.admits(value, |value| term.values().contains(value)));
        let problem = format_args!("must satisfy spec.selector.matchExpressions[{at}], on the label {}", term.key());
        check.that(labels).holds(is_met, problem);
    }
}
