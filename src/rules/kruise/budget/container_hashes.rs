//! The hashes that kubelet and kruise-daemon take of a container, worked out from its spec.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::admission::meta::ObjectMeta;
use crate::document::{Document, List, View, encoded};
use crate::rules::kruise::injection::VERSION_VARIABLES;
use crate::rules::pod_spec::MetadataEntry;
use crate::rules::pod_spec::types::{Container, EnvVar};

/// The labels and annotations that a container's variables can read.
pub struct EnvSources<'a> {
    labels: HashMap<&'a str, &'a str>,
    annotations: HashMap<&'a str, &'a str>,
}

impl<'a> EnvSources<'a> {
    pub fn of(metadata: ObjectMeta<'a>) -> Self {
        Self { labels: metadata.labels().pairs().collect(), annotations: metadata.annotations().pairs().collect() }
    }

    /// The label or annotation that `variable` reads. It is `None` for a variable that kruise-daemon does not hash.
    pub fn value(&self, variable: EnvVar<'_>) -> Option<&'a str> {
        let entry = MetadataEntry::at(variable.value_from().field_ref().field_path().get())?;
        let is_version = VERSION_VARIABLES.iter().any(|version| variable.name() == version.name);
        if is_version || !variable.value().is_empty() {
            return None;
        }
        let value = match entry {
            MetadataEntry::Label(key) => self.labels.get(key),
            MetadataEntry::Annotation(key) => self.annotations.get(key),
        };
        Some(value.copied().unwrap_or_default())
    }

    /// The hash that kruise-daemon takes of the variables that `container` reads from these sources.
    pub fn hash(&self, container: Container<'_>) -> Option<i64> {
        let variables = container.env().iter();
        let mut read: Vec<_> =
            variables.filter_map(|variable| Some((variable.name().get(), self.value(variable)?))).collect();
        read.sort_by_key(|(name, _)| *name);
        // Go writes a list that nothing was added to as `null`.
        let list = if read.is_empty() {
            Value::Null
        } else {
            read.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
        };
        let list = Document::from_value(&list).ok()?;
        Some(kubelet_hash(list.view::<List<'_, EnvVar<'_>>>()))
    }
}

/// The FNV-1a hash that kubelet takes of `view`. Its input is the bytes of the JSON as Go's debug printer spells them:
/// `null` is `([]uint8)[110 117 108 108]`.
pub fn kubelet_hash<'a>(view: impl View<'a>) -> i64 {
    const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
    const FNV_PRIME: u32 = 0x0100_0193;

    let mut hash = FNV_OFFSET_BASIS;
    let mut feed = |text: &str| {
        for byte in text.bytes() {
            hash = (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME);
        }
    };
    feed("([]uint8)[");
    for (position, byte) in encoded(view, &[]).to_string().bytes().enumerate() {
        if position > 0 {
            feed(" ");
        }
        feed(&byte.to_string());
    }
    feed("]");
    hash.into()
}
