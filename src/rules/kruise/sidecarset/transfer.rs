//! The container from which a `transferEnv` copies variables.

use crate::formats::names::{ANNOTATION_KEY, QUALIFIED_NAME};

/// The container's name, or the key of the pod's label or annotation that holds its name.
pub enum SourceContainer {
    Named(String),
    Label(String),
    Annotation(String),
}

impl SourceContainer {
    /// The label or annotation that `field_path` points to, or `None` if it points to anything else.
    pub fn at(field_path: &str) -> Option<Self> {
        match field_path.strip_suffix("']")?.split_once("['")? {
            ("metadata.labels", key) if QUALIFIED_NAME.accepts(key) => Some(Self::Label(key.into())),
            ("metadata.annotations", key) if ANNOTATION_KEY.accepts(key) => Some(Self::Annotation(key.into())),
            _ => None,
        }
    }
}
