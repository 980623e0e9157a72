//! The edits that give an object the form that Go gives it by decoding and encoding it.
//!
//! Go writes each field that lacks `omitempty`, and each struct that is not a pointer, even where the input had none.
//! It leaves out the other empty fields, and spells quantities in its own way. Unlike Go, these edits keep unknown
//! fields, and leave a value of the wrong type for a rule to deny.

use serde_json::{Map, Value};

use super::edits::Edits;
use super::node::{Json, Node};
use super::note::Note;
use super::scalars::{Any, Quantity};
use super::shape::{Declared, Field, FieldName, Shape, Struct};
use super::tree::{Data, Span};
use super::view::View;

/// Which of Go's types an object is decoded into. The views declare the fields of all of them.
#[derive(Clone, Copy)]
pub struct Codec<'v> {
    /// The API version, without its group.
    pub version: &'v str,
    /// The fields that these types do not have yet.
    pub later_fields: &'v [FieldName],
}

impl<'v> Codec<'v> {
    /// The newest types of an API version.
    pub fn new(version: &'v str) -> Self {
        Self { version, later_fields: &[] }
    }

    fn knows(self, field: &Field) -> bool {
        field.is_in(self.version) && !field.is_among(self.later_fields)
    }

    fn below(self, field: &Field) -> Self {
        Self { version: field.version_below(self.version), ..self }
    }

    /// What Go writes for a value of this shape that was never set.
    pub fn zero(self, shape: &Shape) -> Value {
        match shape {
            Shape::Text => "".into(),
            Shape::Bool => false.into(),
            Shape::Int32 | Shape::Int64 | Shape::Uint64 | Shape::IntOrString => 0.into(),
            Shape::Quantity => "0".into(),
            Shape::Duration => "0s".into(),
            Shape::Time | Shape::Any | Shape::List(_) | Shape::Map(_) => Value::Null,
            Shape::Deferred(inner) => self.zero(inner),
            Shape::Struct(parent) => {
                let written = parent.all_fields().filter(|field| self.knows(field) && field.is_always_written());
                written.map(|field| (field.name, self.zero_of_field(field))).collect()
            }
        }
    }

    fn zero_of_field(self, field: &Field) -> Value {
        if field.declared == Declared::Nullable {
            Value::Null
        } else if field.has(Note::NoFields) {
            Map::new().into()
        } else {
            self.below(field).zero(field.shape)
        }
    }

    /// Queues all that re-encoding would change in `node`.
    pub fn reencode(self, shape: &Shape, node: &Node<'_>, edits: &mut Edits) {
        match (shape, node.json()) {
            (Shape::Deferred(inner), _) => self.reencode(inner, node, edits),
            (Shape::Any, _) => {}
            (_, Json::Null) => edits.set(Any::at(*node), self.zero(shape)),
            (Shape::Struct(parent), Json::Map) => self.reencode_fields(parent, node, edits),
            (Shape::List(item), Json::List) => {
                for child in node.items() {
                    self.reencode(item, &child, edits);
                }
            }
            (Shape::Map(item), Json::Map) => {
                for (_, child) in node.members() {
                    self.reencode(item, &child, edits);
                }
            }
            (Shape::Quantity, _) => respell(Quantity::at(*node), edits),
            _ => {}
        }
    }

    /// A struct has many more fields than an object sets, so only those that Go always writes are looked for.
    fn reencode_fields(self, parent: &Struct, node: &Node<'_>, edits: &mut Edits) {
        for (name, child) in node.members() {
            let Some(field) = parent.field(name) else { continue };
            if is_kept_as_written(field.shape, &child) || !self.knows(field) {
                continue;
            }
            if field.is_omitted(&child) {
                edits.remove(Any::at(child));
            } else if child.is_null() {
                edits.set(Any::at(child), self.zero_of_field(field));
            } else if !field.has(Note::NoFields) {
                self.below(field).reencode(field.shape, &child, edits);
            }
        }
        self.write_absent_fields(parent, node, edits);
    }

    fn write_absent_fields(self, parent: &Struct, node: &Node<'_>, edits: &mut Edits) {
        if let Shape::Struct(embedded) = parent.base {
            self.write_absent_fields(embedded, node, edits);
        }
        for field in parent.always_written_fields().filter(|field| self.knows(field)) {
            let child = node.field(field.name, field.declared.presence());
            if !child.exists() {
                edits.set(Any::at(child), self.zero_of_field(field));
            }
        }
    }

    /// Queues only the zeros without which the CRD would refuse `node`.
    pub fn write_required_zeros(self, shape: &Shape, node: &Node<'_>, edits: &mut Edits) {
        match (shape, node.json()) {
            (Shape::Struct(parent), Json::Map) => self.write_required_fields(parent.all_fields(), node, edits),
            (Shape::List(item), Json::List) => {
                for child in node.items() {
                    self.write_required_zeros(item, &child, edits);
                }
            }
            (Shape::Map(item), Json::Map) => {
                for (_, child) in node.members() {
                    self.write_required_zeros(item, &child, edits);
                }
            }
            _ => {}
        }
    }

    fn write_required_fields<'f>(self, fields: impl Iterator<Item = &'f Field>, node: &Node<'_>, edits: &mut Edits) {
        for field in fields.filter(|field| self.knows(field)) {
            let child = node.field(field.name, field.declared.presence());
            match (field.shape, child.json()) {
                (_, Json::Null) if field.is_required() => {
                    let zero = self.zero_of_field(field);
                    if !zero.is_null() {
                        edits.set(Any::at(child), zero);
                    }
                }
                (Shape::List(Shape::Struct(open)), _) if field.has(Note::Open) => {
                    for item in child.items().filter(|item| item.json() == Json::Map) {
                        self.write_required_fields(open.fields.iter(), &item, edits);
                    }
                }
                _ if field.has(Note::Schemaless) || field.has(Note::NoFields) => {}
                _ => self.below(field).write_required_zeros(field.shape, &child, edits),
            }
        }
    }
}

impl Field {
    /// Whether Go writes it even when it was never set. To `omitempty`, no struct is empty, and these types are structs.
    pub(super) const fn is_always_written(&self) -> bool {
        let is_struct = matches!(
            self.shape.undeferred(),
            Shape::Struct(_) | Shape::Quantity | Shape::IntOrString | Shape::Time | Shape::Duration
        );
        match self.declared {
            Declared::Always | Declared::Nullable => true,
            Declared::OmitEmpty => is_struct,
            Declared::Pointer => false,
        }
    }

    /// Whether Go leaves it out when it holds `value`.
    fn is_omitted(&self, value: &Node<'_>) -> bool {
        match (self.shape.undeferred(), value.json()) {
            _ if self.is_always_written() => false,
            (_, Json::Null) => true,
            _ if self.declared == Declared::Pointer || self.has(Note::KeptEmpty) => false,
            (Shape::List(_), Json::List) | (Shape::Map(_), Json::Map) => value.count() == 0,
            (Shape::Text, Json::Text("")) | (Shape::Bool, Json::Bool(false)) => true,
            (Shape::Int32 | Shape::Int64 | Shape::Uint64, Json::Int(0)) => true,
            _ => false,
        }
    }
}

/// Whether it is a string or a number that is neither empty nor a quantity, as most values are. Go changes none of those.
fn is_kept_as_written(shape: &Shape, value: &Node<'_>) -> bool {
    !matches!(shape.undeferred(), Shape::Quantity)
        && matches!(value.data(), Data::Text(Span { len: 1.., .. }) | Data::Int(1..))
}

fn respell(quantity: Quantity<'_>, edits: &mut Edits) {
    if quantity.opt().is_none() {
        return;
    }
    let printed = quantity.printed();
    if quantity.node().json() != Json::Text(&printed) {
        edits.set(quantity, printed);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::{Document, views};

    views! {
        struct Spec {
            name: Text = always, paused: Bool, replicas: Int32 = pointer, args: [Text], selector: Resources = nullable,
            names: [Text] where [KeptEmpty], terms: [Term], template: (Template) where [Schemaless],
            newer: Resources where [OnlyIn("v2")],
        }
        struct Term { key: Text = always, start: Int32 = always where [Optional] }
        struct Template { created: Time, resources: Resources, terms: [Term] }
        struct Resources { limits: {Quantity} }
    }

    fn edited(spec: Value, queue: impl Fn(&Node<'_>, &mut Edits)) -> Value {
        let document = Document::from_value(&spec).unwrap();
        let mut edits = Edits::default();
        queue(&document.root(), &mut edits);
        json!(document.with_edits(&edits).unwrap())
    }

    fn reencoded(spec: Value, version: &str) -> Value {
        edited(spec, |node, edits| Codec::new(version).reencode(Spec::SHAPE, node, edits))
    }

    #[test]
    fn what_go_always_writes_is_written() {
        let mut expected = json!({"name": "", "selector": null, "template": {"created": null, "resources": {}}});
        assert_eq!(reencoded(json!({}), "v1"), expected);
        expected["newer"] = json!({});
        assert_eq!(reencoded(json!({}), "v2"), expected);
    }

    #[test]
    fn empty_fields_go_and_quantities_are_respelt() {
        let spec = json!({
            "name": "a", "paused": false, "replicas": 0, "args": [], "names": [], "terms": [null],
            "selector": {"limits": {"cpu": 0.5, "memory": "0.25Gi", "gpu": 1, "huge": "1000E"}}, "template": null,
        });
        let expected = json!({
            "name": "a", "replicas": 0, "names": [], "terms": [{"key": "", "start": 0}],
            "selector": {"limits": {"cpu": "500m", "memory": "256Mi", "gpu": "1", "huge": "1"}},
            "template": {"created": null, "resources": {}},
        });
        assert_eq!(reencoded(spec, "v1"), expected);
        assert_eq!(reencoded(expected.clone(), "v1"), expected);
    }

    #[test]
    fn unknown_fields_and_wrong_types_stay() {
        let spec = json!({
            "name": 1, "paused": "", "args": {}, "future": false, "selector": {"limits": {"cpu": "lots"}}, "template": [],
        });
        assert_eq!(reencoded(spec.clone(), "v1"), spec);
    }

    #[test]
    fn required_zeros_are_those_of_the_schema() {
        let spec = json!({"paused": false, "terms": [{}], "template": {"terms": [{}]}});
        let expected = json!({"name": "", "paused": false, "terms": [{"key": ""}], "template": {"terms": [{}]}});
        let codec = Codec::new("v2");
        assert_eq!(edited(spec, |node, edits| codec.write_required_zeros(Spec::SHAPE, node, edits)), expected);
    }
}
