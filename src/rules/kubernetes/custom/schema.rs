//! A CRD's schema, read once. The CRD itself is not validated: a keyword of the wrong type counts as absent.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde_json::Value;

use super::cel::CelRule;
use crate::document::{Any, Bool, Int64, Json, List, Text, View};
use crate::formats::re2::{BadPattern, Pattern};

/// What a CRD says of one value, and of all that the value holds.
#[derive(Default)]
pub struct CrdSchema {
    /// The value's type, or `None` if it may be of any.
    pub type_: Option<SchemaType>,
    pub is_nullable: bool,
    pub default: Option<Value>,
    /// The values of `enum`, or none if any value will do.
    pub allowed: Vec<Value>,

    pub properties: BTreeMap<String, CrdSchema>,
    /// The schema of a map's values.
    pub additional: Option<Box<CrdSchema>>,
    pub required: Vec<String>,
    pub keeps_unknown_fields: bool,
    /// Whether the value has `apiVersion`, `kind` and `metadata`, even if `properties` does not list them.
    pub is_resource: bool,

    pub items: Option<Box<CrdSchema>>,
    pub list_type: ListType,

    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiple_of: Option<f64>,
    pub length: SizeLimits,
    pub item_count: SizeLimits,
    pub property_count: SizeLimits,
    pub pattern: Option<LazyPattern>,
    /// The name of a string's format without its dashes, as the API server compares formats.
    pub format: String,

    pub all_of: Vec<CrdSchema>,
    pub any_of: Vec<CrdSchema>,
    pub one_of: Vec<CrdSchema>,
    pub not: Option<Box<CrdSchema>>,

    pub rules: Vec<CelRule>,
    /// Whether it has CEL rules, here or below.
    pub has_rules: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SchemaType {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
}

#[derive(Default, PartialEq, Eq)]
pub enum ListType {
    #[default]
    Atomic,
    Set,
    /// Its items are told apart by these fields.
    Map(Vec<String>),
}

#[derive(Clone, Copy)]
pub struct Bound {
    pub value: f64,
    pub is_exclusive: bool,
}

#[derive(Clone, Copy, Default)]
pub struct SizeLimits {
    pub least: Option<i64>,
    pub most: Option<i64>,
}

/// A pattern that is compiled on first use. A large CRD has hundreds of them, and an object meets few.
pub struct LazyPattern {
    pub text: String,
    compiled: OnceLock<Result<Pattern, BadPattern>>,
}

impl LazyPattern {
    pub fn compiled(&self) -> &Result<Pattern, BadPattern> {
        self.compiled.get_or_init(|| Pattern::new(&self.text))
    }
}

impl CrdSchema {
    /// The schema of a whole custom resource.
    pub fn of_resource(written: Any<'_>) -> Self {
        Self { is_resource: true, ..Self::read(written) }
    }

    /// The schema of an object's field, or of a map's value.
    pub fn member(&self, key: &str) -> Option<&Self> {
        self.properties.get(key).or(self.additional.as_deref())
    }

    fn read<'a>(written: Any<'a>) -> Self {
        let flag = |key| written.field(key).cast::<Bool<'a>>().get();
        let text = |key| written.field(key).cast::<Text<'a>>();
        let list = |key| written.field(key).cast::<List<'a, Any<'a>>>().iter();
        let names = |key| written.field(key).cast::<List<'a, Text<'a>>>().texts().map(String::from).collect();
        let number = |key| as_number(written.field(key).node().json());
        let bound = |key, exclusive| Some(Bound { value: number(key)?, is_exclusive: flag(exclusive) });
        let count = |key| written.field(key).cast::<Int64<'a>>().opt();
        let child = |key| match written.field(key).node().json() {
            Json::Map | Json::Bool(true) => Some(Box::new(Self::read(written.field(key)))),
            _ => None,
        };
        let properties = written.field("properties").node().members();
        let mut schema = Self {
            type_: if flag("x-kubernetes-int-or-string") {
                Some(SchemaType::IntOrString)
            } else {
                SchemaType::named(text("type").get())
            },
            is_nullable: flag("nullable") || written.node().json() == Json::Bool(true),
            default: written.field("default").if_set().map(|value| value.to_value()),
            allowed: list("enum").map(|value| value.to_value()).collect(),
            properties: properties.map(|(name, node)| (name.to_owned(), Self::read(Any::at(node)))).collect(),
            additional: child("additionalProperties"),
            required: names("required"),
            keeps_unknown_fields: flag("x-kubernetes-preserve-unknown-fields"),
            is_resource: flag("x-kubernetes-embedded-resource"),
            items: child("items"),
            list_type: match text("x-kubernetes-list-type").get() {
                "set" => ListType::Set,
                "map" => ListType::Map(names("x-kubernetes-list-map-keys")),
                _ => ListType::Atomic,
            },
            minimum: bound("minimum", "exclusiveMinimum"),
            maximum: bound("maximum", "exclusiveMaximum"),
            multiple_of: number("multipleOf"),
            length: SizeLimits { least: count("minLength"), most: count("maxLength") },
            item_count: SizeLimits { least: count("minItems"), most: count("maxItems") },
            property_count: SizeLimits { least: count("minProperties"), most: count("maxProperties") },
            pattern: text("pattern").opt().map(|text| LazyPattern { text: text.into(), compiled: OnceLock::new() }),
            format: text("format").get().replace('-', ""),
            all_of: list("allOf").map(Self::read).collect(),
            any_of: list("anyOf").map(Self::read).collect(),
            one_of: list("oneOf").map(Self::read).collect(),
            not: child("not"),
            rules: list("x-kubernetes-validations").map(|rule| CelRule::new(rule.cast())).collect(),
            has_rules: false,
        };
        let mut below = schema.properties.values().chain(schema.additional.as_deref()).chain(schema.items.as_deref());
        schema.has_rules = !schema.rules.is_empty() || below.any(|child| child.has_rules);
        schema
    }
}

impl SchemaType {
    fn named(name: &str) -> Option<Self> {
        match name {
            "object" => Some(Self::Object),
            "array" => Some(Self::Array),
            "string" => Some(Self::String),
            "integer" => Some(Self::Integer),
            "number" => Some(Self::Number),
            "boolean" => Some(Self::Boolean),
            _ => None,
        }
    }

    pub fn admits(self, value: Json<'_>) -> bool {
        match (self, value) {
            (Self::Integer | Self::IntOrString, Json::Float(number)) => number.fract() == 0.0,
            (Self::Object, Json::Map)
            | (Self::Array, Json::List)
            | (Self::String | Self::IntOrString, Json::Text(_))
            | (Self::Integer | Self::Number | Self::IntOrString, Json::Int(_))
            | (Self::Number, Json::Float(_))
            | (Self::Boolean, Json::Bool(_)) => true,
            _ => false,
        }
    }

    /// The words that complete "must be ...".
    pub fn expected(self) -> &'static str {
        match self {
            Self::Object => "an object",
            Self::Array => "a list",
            Self::String => "a string",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::Boolean => "true or false",
            Self::IntOrString => "an integer or a string",
        }
    }
}

pub fn as_number(value: Json<'_>) -> Option<f64> {
    match value {
        Json::Int(number) => Some(number as f64),
        Json::Float(number) => Some(number),
        _ => None,
    }
}
