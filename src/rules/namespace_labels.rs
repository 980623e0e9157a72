//! The labels of each namespace, watched.

use std::collections::BTreeMap;

use super::Need;
use crate::cluster::{ByName, Compiled, Lookup, Lookups, Watch};
use crate::document::Document;
use crate::formats::selector::Labels;
use crate::rules::resources::NAMESPACE;

/// The API server gives every namespace this label. A file may not have it yet.
pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub struct NamespaceLabels(BTreeMap<String, String>);

impl NamespaceLabels {
    pub const NEED: Need = Need::Watch(Self::WATCH);

    /// The labels of the namespace `name`, or `None` if the watch has not seen it.
    pub fn of(name: &str, cluster: Lookups<'_>) -> Lookup<Option<std::sync::Arc<Self>>> {
        cluster.read(|index: &ByName<Self>| index.get("", name).cloned())
    }
}

impl Compiled for NamespaceLabels {
    const WATCH: Watch = Watch { metadata_only: true, ..Watch::all::<ByName<Self>>(NAMESPACE) };

    fn compile(namespace: &Document) -> Self {
        let metadata = namespace.metadata();
        let mut labels: BTreeMap<String, String> = metadata.labels().to_owned_map();
        labels.insert(NAME_LABEL.into(), metadata.name().get().into());
        Self(labels)
    }
}

impl Labels for NamespaceLabels {
    fn label(&self, key: &str) -> Option<&str> {
        self.0.label(key)
    }
}
