//! What is kept of each stored SidecarSet.

use std::sync::{Arc, OnceLock};

use super::recipe::Recipe;
use super::taken_names::{TakenName, taken_names};
use super::types::SidecarSet;
use crate::document::{Document, Edits, View};
use crate::formats::selector::{BadSelector, Operator, Requirement, Selector};
use crate::rules::namespace_labels::NAME_LABEL;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A stored SidecarSet, with what matching needs of it worked out.
pub struct WatchedSidecarSet {
    pub name: Arc<str>,
    /// The selector of its pods. It is empty if `spec.selector` is absent or empty, and then matches no pod.
    pub pods: Result<Selector, BadSelector>,
    /// The selector of its namespaces. It is empty if the SidecarSet applies to all.
    pub namespaces: Result<Selector, BadSelector>,
    /// Whether `namespaces` was made from `spec.namespace`, and not from `spec.namespaceSelector`.
    pub has_only_namespace: bool,
    pub taken_names: Box<[TakenName]>,
    pub is_paused: bool,
    /// Whether its `injectionStrategy` names a revision.
    pub is_pinned: bool,
    /// Its recipe. It is made when a pod first matches, since most SidecarSets of a large cluster seldom match one.
    pub recipe: OnceLock<Result<Arc<Recipe>, String>>,
    /// The whole object, which few requests need. As text it takes a third of the memory of a [`Document`].
    json: Box<str>,
}

impl WatchedSidecarSet {
    pub fn compile(name: &str, object: &Document) -> Self {
        let set: SidecarSet<'_> = object.view();
        let spec = set.spec();
        let mut trim = Edits::default();
        trim.remove(set.metadata().annotations().entry(LAST_APPLIED));
        let json = object.with_edits(&trim).and_then(|trimmed| serde_json::to_string(&trimmed)).unwrap_or_default();
        let injection = spec.injection_strategy();
        let pin = injection.revision();
        Self {
            name: name.into(),
            pods: spec.selector().compile().map(compact),
            namespaces: set.namespaces().map(compact),
            has_only_namespace: set.only_namespace().is_some(),
            taken_names: taken_names(spec).map(|name| name.taken).collect(),
            is_paused: injection.paused().get(),
            is_pinned: pin.revision_name().is_set() || pin.custom_version().is_set(),
            recipe: OnceLock::new(),
            json: json.as_str().into(),
        }
    }

    /// The whole object, with its types unchecked. Each call parses it, so test the selectors first.
    pub fn document(&self) -> Document {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// The term that confines it to namespaces given by name.
    pub fn named_namespaces(&self) -> Option<&Requirement> {
        let terms = &self.namespaces.as_ref().ok()?.requirements;
        terms.iter().find(|term| term.key == NAME_LABEL && term.operator == Operator::In)
    }
}

fn compact(mut selector: Selector) -> Selector {
    selector.requirements.shrink_to_fit();
    selector
}
