//! A value of a custom resource, as its schema presents it to CEL.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use kube::core::cel::cel::{Value, functions};

use crate::document::{Any, Json, Node, View};
use crate::formats::bytes::from_base64;
use crate::formats::duration;
use crate::rules::kubernetes::custom::schema::{CrdSchema, ListType, SchemaType};
use crate::rules::kubernetes::custom::walk::key_of;

/// A field with one of these names is read as `__name__`, and in newer clusters by its own name too.
const RESERVED_WORDS: &[&str] = &[
    "true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if", "import",
    "let", "loop", "package", "namespace", "return", "var", "void", "while",
];

static ANYTHING: LazyLock<CrdSchema> = LazyLock::new(CrdSchema::default);

/// The order in which CEL sees the items of lists of type `set` and `map`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ListOrder {
    Written,
    Sorted,
}

/// The value at `node` as CEL reads it, or `None` if a string does not convert to the type that its format stands for.
pub fn to_cel(node: Node<'_>, schema: &CrdSchema, order: ListOrder) -> Option<Value> {
    Some(match node.json() {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(value),
        Json::Int(number) if schema.type_ == Some(SchemaType::Number) => Value::Float(number as f64),
        Json::Int(number) => Value::Int(number),
        Json::Float(number) if matches!(schema.type_, Some(SchemaType::Integer | SchemaType::IntOrString)) => {
            Value::Int(number as i64)
        }
        Json::Float(number) => Value::Float(number),
        Json::Text(text) => match schema.format.as_str() {
            "byte" => Value::Bytes(Arc::new(from_base64(text)?)),
            "date" => functions::timestamp(Arc::new(format!("{text}T00:00:00Z"))).ok()?,
            "datetime" => functions::timestamp(Arc::new(text.into())).ok()?,
            "duration" => {
                let nanoseconds = duration::parse(text)?;
                functions::duration(Arc::new(format!("{nanoseconds}ns"))).ok()?
            }
            _ => Value::from(text),
        },
        Json::List => list(node, schema, order)?,
        Json::Map => object(node, schema, order)?,
    })
}

fn list(node: Node<'_>, schema: &CrdSchema, order: ListOrder) -> Option<Value> {
    let mut items = Vec::from_iter(node.items());
    match &schema.list_type {
        ListType::Set if order == ListOrder::Sorted => {
            items.sort_by_cached_key(|item| Any::at(*item).to_value().to_string())
        }
        ListType::Map(keys) if order == ListOrder::Sorted => {
            items.sort_by_cached_key(|item| format!("{:?}", key_of(*item, keys)))
        }
        _ => {}
    }
    let of_item = schema.items.as_deref().unwrap_or(&ANYTHING);
    let items: Option<Vec<Value>> = items.into_iter().map(|item| to_cel(item, of_item, order)).collect();
    Some(Value::List(Arc::new(items?)))
}

fn object(node: Node<'_>, schema: &CrdSchema, order: ListOrder) -> Option<Value> {
    let mut members: HashMap<String, Value> = HashMap::with_capacity(node.count());
    for (key, member) in node.members() {
        let value = to_cel(member, schema.member(key).unwrap_or(&ANYTHING), order)?;
        if !schema.properties.contains_key(key) {
            members.insert(key.into(), value);
        } else if member.json() == Json::Null {
            // A field that is null is absent to `has`.
        } else if RESERVED_WORDS.contains(&key) {
            members.insert(format!("__{key}__"), value.clone());
            members.insert(key.into(), value);
        } else {
            members.insert(escaped(key), value);
        }
    }
    Some(members.into())
}

/// A field's name as a rule must spell it, where it has characters that a CEL identifier cannot.
fn escaped(name: &str) -> String {
    if !name.contains(['_', '.', '-', '/']) {
        return name.into();
    }
    name.replace("__", "__underscores__").replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}
