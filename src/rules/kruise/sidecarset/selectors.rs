//! The ways in which Kruise reads a SidecarSet's selectors.

use super::types::SidecarSet;
use crate::admission::meta::{LabelSelector, Object};
use crate::document::{Text, View};
use crate::formats::selector::{BadSelector, Operator, Requirement, Selector};
use crate::rules::namespace_labels::NAME_LABEL;

impl<'a> SidecarSet<'a> {
    pub fn is_v1alpha1(&self) -> bool {
        self.cast::<Object<'_>>().api_version().get().ends_with("/v1alpha1")
    }

    /// `spec.namespace`, if it is set in the version that has it.
    pub fn only_namespace(&self) -> Option<Text<'a>> {
        if self.is_v1alpha1() { self.spec().namespace().if_set() } else { None }
    }

    /// The selector of the namespaces that the SidecarSet applies to. It is empty if it applies to all.
    pub fn namespaces(&self) -> Result<Selector, BadSelector> {
        match self.only_namespace() {
            Some(only) => Ok(Selector { requirements: vec![Requirement::new(NAME_LABEL, "In", [only.get()])?] }),
            None => self.spec().namespace_selector().compile(),
        }
    }
}

/// Compiles a selector that Kruise never validates. Kruise minds only its operators, so any key and value is accepted.
pub fn compile_leniently(selector: LabelSelector<'_>) -> Result<Selector, String> {
    let mut requirements = Vec::new();
    for (key, value) in selector.match_labels().pairs() {
        requirements.push(Requirement { key: key.into(), operator: Operator::In, values: [value.into()].into() });
    }
    for term in selector.match_expressions() {
        let Some(operator) = Operator::parse(term.operator().get()) else {
            return Err(format!("{} has the unknown operator {}", term.path(), term.operator()));
        };
        let values = term.values().texts().map(str::to_owned).collect();
        requirements.push(Requirement { key: term.key().get().into(), operator, values });
    }
    Ok(Selector { requirements })
}
