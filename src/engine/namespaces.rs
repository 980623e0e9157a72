//! The namespaces in which a rule applies.
//!
//! The registration has the API server filter by namespace, but a request that one webhook brings meets the rules of
//! all of them, and files meet no API server at all. So the engine applies the same selector again.

use super::policy::ScopedTarget;
use crate::admission::Request;
use crate::cluster::{Compiled, Lookups};
use crate::formats::selector::{Labels, Requirement};
use crate::rules::namespace_labels::{NAME_LABEL, NamespaceLabels};

/// The one label that follows from the name of a namespace.
struct OnlyName<'n>(&'n str);

impl Labels for OnlyName<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        if key == NAME_LABEL { Some(self.0) } else { None }
    }
}

impl ScopedTarget {
    /// Whether the target applies in the namespace of `request`. It always does to a request that has none.
    pub(super) fn covers_namespace(&self, request: &Request, cluster: Lookups<'_>) -> bool {
        if self.namespaces.is_empty() {
            return true;
        }
        let Some(name) = request.namespace_for_selectors() else { return true };
        self.namespaces.requirements.iter().all(|requirement| is_met(requirement, name, request, cluster))
    }
}

/// Whether the namespace `name`, which is that of `request`, meets one term of a selector.
fn is_met(requirement: &Requirement, name: &str, request: &Request, cluster: Lookups<'_>) -> bool {
    if requirement.key == NAME_LABEL {
        return requirement.matches(&OnlyName(name));
    }
    if let Some(namespace) = request.subject()
        && request.is_kind("", "Namespace")
    {
        return requirement.matches(&NamespaceLabels::compile(namespace));
    }
    match NamespaceLabels::of(name, cluster) {
        Ok(Some(labels)) => requirement.matches(labels.as_ref()),
        // A namespace that was made a moment ago, or is not among the files, has no known labels. Only a term on its
        // name can exclude it.
        Ok(None) | Err(_) => true,
    }
}
