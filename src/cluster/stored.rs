//! Objects as the API server returns them.

use serde::{Deserialize, Deserializer};

use super::ObjectKey;
use crate::document::Document;

/// An object from the API server, read without the values that are too deep for a [`Document`].
///
/// The API server stores objects that are nested deeper than a [`Document`] may be. Failing on one would fail its whole
/// list or watch, and leaving it out would hide its labels.
#[derive(Clone, Debug)]
pub struct StoredObject(pub Document);

impl<'de> Deserialize<'de> for StoredObject {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        Document::deserialize_cutting(source).map(Self)
    }
}

impl StoredObject {
    /// The document. If values were left out it logs a warning, since a lookup has no other way to say so.
    pub fn into_document(self) -> Document {
        if self.0.was_cut() {
            let ObjectKey { namespace, name } = ObjectKey::of(&self.0);
            let kind = self.0.group_and_kind().1;
            tracing::warn!(
                kind,
                namespace,
                name,
                "the object is nested too deeply, and only its upper levels are read"
            );
        }
        self.0
    }
}
