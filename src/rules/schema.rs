//! What the API server asks of a custom resource, for the kinds whose views stand for their CRDs.

use std::collections::HashMap;

use super::misplaced::{ObjectType, WalkedObject};
use crate::admission::Check;
use crate::admission::meta::{Object, ObjectMeta};
use crate::document::{Any, Json, Node, Note, Presence, Schema, Shape, Takes, Text, View};
use crate::formats::bytes::from_base64;

/// Denies each field that the API server would drop, which kubectl's strict validation makes an error.
pub fn check_fields(schema: Schema<'_>, node: &Node<'_>, check: &mut Check) {
    check_fields_below(schema, node, None, check);
}

fn check_fields_below<'v>(
    schema: Schema<'v>,
    node: &Node<'_>,
    above: Option<&WalkedObject<'_, Schema<'v>>>,
    check: &mut Check,
) {
    match schema.takes() {
        Takes::Anything | Takes::Scalar(_) => {}
        Takes::List(item) => {
            for child in node.items() {
                check_fields_below(item, &child, above, check);
            }
        }
        Takes::Map(item) => {
            for (_, child) in node.members() {
                check_fields_below(item, &child, above, check);
            }
        }
        Takes::Object { .. } if schema.has(Note::WithMetadata) => check_metadata_fields(Object::at(*node), check),
        Takes::Object { is_open } => {
            let walked = WalkedObject { fields: schema, node: *node, above };
            for (name, child) in node.members() {
                match schema.property(name) {
                    Some(property) => check_fields_below(property.schema, &child, Some(&walked), check),
                    None if is_open => {}
                    None => walked.deny_unknown(name, child, check),
                }
            }
        }
    }
}

/// Denies each unknown field in a resource's metadata. The API server knows those fields, whatever the CRD says.
pub fn check_metadata_fields(resource: Object<'_>, check: &mut Check) {
    check_fields(Schema::of(ObjectMeta::SHAPE, "v1"), resource.metadata().node(), check);
}

impl<'v> ObjectType<'v> for Schema<'v> {
    fn names(self) -> impl Iterator<Item = &'v str> {
        self.properties().map(|property| -> &'v str { property.name })
    }

    fn below(self, name: &str) -> Option<Self> {
        let schema = self.property(name)?.schema;
        Some(if let Takes::List(item) = schema.takes() { item } else { schema })
    }

    fn version_with(self, name: &str) -> Option<&'v str> {
        Schema::version_with(self, name)
    }
}

/// Denies each value that the schema refuses, and each required field that is missing.
///
/// Like the API server, it passes over a value that is as it was in `old`. Otherwise an object older than its CRD could
/// never lose its finalizers.
pub fn check_values<'a>(schema: Schema<'_>, node: &Node<'a>, old: Option<Node<'a>>, check: &mut Check) {
    let value = Any::at(*node);
    if old.is_some_and(|old| value.same(Any::at(old))) {
        return;
    }
    // The API server removes a field that is null before it validates.
    let old_member = |name: &str| old?.find(name).filter(|old| old.json() != Json::Null);
    match (schema.takes(), node.json()) {
        (Takes::Anything, _) | (_, Json::Null) => {}
        (Takes::Scalar(shape), _) => check_scalar(schema, shape, node, check),
        (Takes::List(item), Json::List) => {
            for child in node.items() {
                let is_null = child.json() == Json::Null;
                check.that(Any::at(child)).advising(&"remove it from the list").holds(!is_null, "must not be null");
                check_values(item, &child, None, check);
            }
        }
        (Takes::Map(item), Json::Map) => {
            let old: HashMap<&str, Node<'a>> = old.iter().flat_map(Node::members).collect();
            for (key, child) in node.members() {
                check_values(item, &child, old.get(key).copied(), check);
            }
        }
        (Takes::Object { .. }, Json::Map) => {
            for property in schema.properties() {
                let child = node.field(property.name, Presence::NotNull);
                check.that(Any::at(child)).when(property.is_required).present();
                check_values(property.schema, &child, old_member(property.name), check);
            }
        }
        // In the remaining cases the value has the wrong JSON type, which `types_of` denies.
        (Takes::List(_), _) => {
            check.types_of(&Shape::List(&Shape::Any), node);
        }
        (Takes::Map(_) | Takes::Object { .. }, _) => {
            check.types_of(&Shape::Map(&Shape::Any), node);
        }
    }
}

fn check_scalar(schema: Schema<'_>, shape: &'static Shape, node: &Node<'_>, check: &mut Check) {
    if !check.types_of(shape, node) {
        return;
    }
    let text = Text::at(*node);
    if let Some(choices) = schema.choices() {
        check.that(text).one_of(choices);
    }
    if schema.has(Note::Base64) {
        // Go passes over line breaks, and the schema does not. The text may be a secret, so it is not quoted.
        let is_one_line = !text.is_empty() && !text.get().contains(['\r', '\n']);
        let is_base64 = from_base64(text.get()).is_some();
        check.that(text).holds(is_base64, "must be in base64").holds(is_one_line, "must be one line, and not empty");
    }
    if matches!(shape, Shape::Quantity) {
        check_quantity(Any::at(*node), check);
    }
}

/// Denies what Go takes as a quantity and the schema does not: a fraction outside quotes, spaces, or a suffix alone.
fn check_quantity(quantity: Any<'_>, check: &mut Check) {
    match quantity.node().json() {
        Json::Float(_) => {
            check.that(quantity).advising(&"put it in quotes").must_be("an integer or a string", |_| false);
        }
        Json::Text(text) => {
            let has_digits = text.trim_start_matches(['+', '-', '.']).starts_with(|first: char| first.is_ascii_digit());
            check.that(quantity).must_be("a quantity like 250m or 1Gi", |_| has_digits && text.trim() == text);
        }
        _ => {}
    }
}
