//! What a view says of a field beyond its Go type: mostly, what the schema of its CRD says.

use super::shape::{Declared, Field};

/// Written after a field in `views!`, as `where [Schemaless]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// Only this API version has the field.
    OnlyIn(&'static str),
    /// Only the CRD of an older release has the field.
    Removed,
    /// Its value is of this API version, whichever version the object is in.
    Embeds(&'static str),
    /// The CRD does not require it, though Go always writes it.
    Optional,
    /// The CRD requires none of its fields.
    NoneRequired,
    /// The CRD takes any JSON here.
    Schemaless,
    /// The CRD takes any JSON object here.
    AnyObject,
    /// With `AnyObject`: it is an embedded resource, whose `metadata` has only the usual fields.
    WithMetadata,
    /// The CRD describes only the struct's own fields. It takes the embedded struct's, and any others, unchecked.
    Open,
    /// The CRD describes an object with no fields, so the API server keeps none.
    NoFields,
    /// The CRD lists the values that it may have.
    OneOf(&'static [&'static str]),
    /// The CRD has it as bytes, written in base64.
    Base64,
    /// Its empty value means something else than its absence, so re-encoding keeps it.
    KeptEmpty,
}

impl Field {
    pub fn has(&self, note: Note) -> bool {
        self.notes.contains(&note)
    }

    /// Whether its CRD requires it, as a CRD generated from Go does of a field without `omitempty`.
    pub fn is_required(&self) -> bool {
        matches!(self.declared, Declared::Always | Declared::Nullable) && !self.has(Note::Optional)
    }

    pub fn is_in(&self, version: &str) -> bool {
        self.notes.iter().all(|note| !matches!(note, Note::OnlyIn(only) if *only != version))
    }

    /// The API version of its value, in a parent of `version`.
    pub fn version_below<'v>(&self, version: &'v str) -> &'v str {
        let embedded = self.notes.iter().find_map(|note| match note {
            Note::Embeds(embedded) => Some(*embedded),
            _ => None,
        });
        embedded.unwrap_or(version)
    }
}
