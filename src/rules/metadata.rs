//! Kubernetes' checks of labels, annotations, selectors and object metadata, wherever they are embedded.

use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::admission::{Check, split_api_version};
use crate::document::{List, Map, Text, View};
use crate::formats::Format;
use crate::formats::names::{ANNOTATION_KEY, DNS_LABEL, LABEL_VALUE, QUALIFIED_NAME};

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub const LABEL_OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist"];

/// Checks that each key of `map` is in `format`.
pub fn check_keys<'a, V: View<'a>>(map: Map<'a, V>, format: Format, check: &mut Check) {
    for (key, value) in map.iter() {
        check.that(value).holds(format.accepts(key), format_args!("the key must be {}", format.expected));
    }
}

pub fn check_labels<'a>(labels: Map<'a, Text<'a>>, check: &mut Check) {
    check_keys(labels, QUALIFIED_NAME, check);
    for (_, value) in labels.iter() {
        check.that(value).is(LABEL_VALUE);
    }
}

pub fn check_annotations<'a>(annotations: Map<'a, Text<'a>>, check: &mut Check) {
    check_keys(annotations, ANNOTATION_KEY, check);
    let size: usize = annotations.pairs().map(|(key, value)| key.len() + value.len()).sum();
    check
        .that(annotations)
        .holds(size <= MAX_ANNOTATION_BYTES, format_args!("must total at most 256 KiB, not {size} bytes"));
}

/// Denies what keeps `selector` from compiling. An absent or empty one passes.
pub fn check_selector(selector: LabelSelector<'_>, check: &mut Check) {
    check_labels(selector.match_labels(), check);
    for term in selector.match_expressions() {
        check_expression(term.key(), term.operator(), term.values(), LABEL_OPERATORS, check);
        check_label_values(term.values(), check);
    }
}

/// Checks an expression of a label or node selector. It needs one of `operators`, and as many values as that takes.
pub fn check_expression<'a>(
    key: Text<'a>,
    operator: Text<'a>,
    values: List<'a, Text<'a>>,
    operators: &[&str],
    check: &mut Check,
) {
    check.that(key).required().is(QUALIFIED_NAME);
    if !check.that(operator).required().one_of(operators).ok() {
        return;
    }
    let mut field = check.that(values);
    match operator.get() {
        "In" | "NotIn" => field.required(),
        "Gt" | "Lt" => {
            field.holds(values.len() == 1, format_args!("must hold exactly one value with operator {operator}"))
        }
        _ => field.unset(format_args!("with operator {operator}")),
    };
}

pub fn check_label_values<'a>(values: List<'a, Text<'a>>, check: &mut Check) {
    for value in values.iter() {
        check.that(value).is(LABEL_VALUE);
    }
}

/// Checks the metadata of an object whose names are in `format`. In a file it may have only a `generateName`.
pub fn check_object_meta(metadata: ObjectMeta<'_>, format: Format, check: &mut Check) {
    check_name(metadata, format, check);
    check.that(metadata.namespace()).is(DNS_LABEL);
    check.that(metadata.generation()).at_least(0);
    check_labels(metadata.labels(), check);
    check_annotations(metadata.annotations(), check);
    check_owners_and_finalizers(metadata, check);
}

/// Requires a name in `format`, or the start of one as `generateName`.
pub fn check_name(metadata: ObjectMeta<'_>, format: Format, check: &mut Check) {
    let prefix = metadata.generate_name();
    check.that(metadata.name()).is(format).when(prefix.is_empty()).required();
    check.that(prefix).must_be(format.expected, |prefix| format.accepts_prefix(prefix.get()));
}

pub fn check_owners_and_finalizers(metadata: ObjectMeta<'_>, check: &mut Check) {
    for owner in metadata.owner_references() {
        check.that(owner.api_version()).required().must_be("a version, or a group and a version", |api_version| {
            let version = split_api_version(api_version.get()).1;
            !version.is_empty() && !version.contains('/')
        });
        check.required([owner.kind(), owner.name(), owner.uid()]);
        check
            .that(owner.kind())
            .holds(owner.api_version() != "v1" || owner.kind() != "Event", "an Event cannot be an owner");
    }
    for owner in metadata.owner_references().iter().filter(|owner| owner.controller().get()).skip(1) {
        check.deny(owner.controller(), "only one owner can be the controller");
    }
    let finalizers = metadata.finalizers();
    for finalizer in finalizers.iter() {
        check.that(finalizer).is(QUALIFIED_NAME);
    }
    let conflict = finalizers.contains("orphan") && finalizers.contains("foregroundDeletion");
    check.that(finalizers).holds(!conflict, "cannot hold both orphan and foregroundDeletion");
}

/// Checks that each finalizer has a domain, unless it is one of Kubernetes' own. Only built-in kinds demand this.
pub fn check_finalizer_domains(metadata: ObjectMeta<'_>, check: &mut Check) {
    for finalizer in metadata.finalizers() {
        check.that(finalizer).must_be("a name with a domain, like example.com/cleanup", |name| {
            name.get().contains('/') || matches!(name.get(), "kubernetes" | "orphan" | "foregroundDeletion")
        });
    }
}
