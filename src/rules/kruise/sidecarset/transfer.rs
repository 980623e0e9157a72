//! The container from which a `transferEnv` copies variables.

use crate::rules::pod_spec::MetadataEntry;

/// The container's name, or the key of the pod's label or annotation that holds its name.
pub enum SourceContainer {
    Named(String),
    Label(String),
    Annotation(String),
}

impl SourceContainer {
    /// The label or annotation that `field_path` points to, or `None` if it points to anything else.
    pub fn at(field_path: &str) -> Option<Self> {
        match MetadataEntry::at(field_path).filter(|entry| entry.has_valid_key())? {
            MetadataEntry::Label(key) => Some(Self::Label(key.into())),
            MetadataEntry::Annotation(key) => Some(Self::Annotation(key.into())),
        }
    }
}
