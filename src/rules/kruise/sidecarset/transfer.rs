//! The container from which a `transferEnv` copies variables.

use crate::formats::names::{ANNOTATION_KEY, QUALIFIED_NAME};

/// Its name, or the key under which the pod names it.
pub enum Source {
    Named(String),
    Label(String),
    Annotation(String),
}

impl Source {
    /// `None` unless the `fieldPath` is that of a label or an annotation.
    pub fn at(field_path: &str) -> Option<Self> {
        match field_path.strip_suffix("']")?.split_once("['")? {
            ("metadata.labels", key) if QUALIFIED_NAME.accepts(key) => Some(Self::Label(key.into())),
            ("metadata.annotations", key) if ANNOTATION_KEY.accepts(key) => Some(Self::Annotation(key.into())),
            _ => None,
        }
    }
}
