//! The downward API: a pod's own fields and resources, as variables or as files.

use super::types::{ObjectFieldSelector, ResourceFieldSelector};
use crate::admission::Check;
use crate::document::View;
use crate::formats::Format;
use crate::formats::names::{ANNOTATION_KEY, QUALIFIED_NAME};
use crate::formats::text::listed;

/// How the value reaches the container.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    Variable,
    File,
}

/// One label or annotation of a pod, by its key.
#[derive(Clone, Copy)]
pub enum MetadataEntry<'a> {
    Label(&'a str),
    Annotation(&'a str),
}

impl<'a> MetadataEntry<'a> {
    /// Reads a path like `metadata.labels['KEY']`, whether or not its key is valid. Any other path gives `None`.
    pub fn at(field_path: &'a str) -> Option<Self> {
        match field_path.strip_suffix("']")?.split_once("['")? {
            ("metadata.labels", key) => Some(Self::Label(key)),
            ("metadata.annotations", key) => Some(Self::Annotation(key)),
            _ => None,
        }
    }

    pub fn has_valid_key(self) -> bool {
        let (Self::Label(key) | Self::Annotation(key)) = self;
        self.key_format().accepts(key)
    }

    fn key_format(self) -> Format {
        match self {
            Self::Label(_) => QUALIFIED_NAME,
            Self::Annotation(_) => ANNOTATION_KEY,
        }
    }
}

const VARIABLE_FIELDS: &[&str] = &[
    "metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName", "status.hostIP",
    "status.hostIPs", "status.podIP", "status.podIPs",
];
const FILE_FIELDS: &[&str] =
    &["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];

const CPU_DIVISORS: &[&str] = &["1m", "1"];
const BYTE_DIVISORS: &[&str] = &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

/// An absent reference passes.
pub fn check_field_ref(reference: ObjectFieldSelector<'_>, consumer: Consumer, check: &mut Check) {
    if !reference.is_present() {
        return;
    }
    check.that(reference.api_version()).one_of(&["v1"]);
    let path = reference.field_path();
    let mut field = check.that(path);
    field.required();
    let advice = &"for one label, write metadata.labels['KEY']";
    match (MetadataEntry::at(path.get()), consumer) {
        (Some(entry), _) => {
            let expected = entry.key_format().expected;
            field.holds(entry.has_valid_key(), format_args!("the key in brackets must be {expected}"))
        }
        // Kubernetes still takes `spec.host`, the old name of `spec.nodeName`.
        (None, Consumer::Variable) => field.when(path != "spec.host").advising(advice).one_of(VARIABLE_FIELDS),
        (None, Consumer::File) => field.advising(advice).one_of(FILE_FIELDS),
    };
}

/// An absent reference passes.
pub fn check_resource_ref(reference: ResourceFieldSelector<'_>, consumer: Consumer, check: &mut Check) {
    if !reference.is_present() {
        return;
    }
    check.that(reference.container_name()).when(consumer == Consumer::File).required();
    let divisors = match reference.resource().get().split_once('.') {
        Some(("limits" | "requests", "cpu")) => Some(CPU_DIVISORS),
        Some(("limits" | "requests", "memory" | "ephemeral-storage")) => Some(BYTE_DIVISORS),
        Some(("limits" | "requests", name)) if name.starts_with("hugepages-") => Some(BYTE_DIVISORS),
        _ => None,
    };
    let expected = "limits.NAME or requests.NAME for cpu, memory, ephemeral-storage or hugepages-SIZE";
    check.that(reference.resource()).required().must_be(expected, |_| divisors.is_some());
    if let Some(divisors) = divisors {
        let expected = std::fmt::from_fn(|f| f.write_str(&listed(divisors, "or")));
        // Kubernetes compares a divisor as it would print it: `1000m` is `1`, and `1e3` is not `1k`.
        check.that(reference.divisor()).must_be(expected, |divisor| divisors.contains(&&*divisor.printed()));
    }
}
