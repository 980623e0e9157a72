//! The fields of a built-in kind and their types, read from k8s-openapi's schema of it.

use std::collections::HashMap;

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value};

use crate::document::Shape;

/// A kind and the types that it refers to. Structs refer to one another by position, as a CRD's schema nests in itself.
pub struct Layouts {
    pub root: Layout,
    structs: Vec<StructLayout>,
}

/// What Go would decode a value into.
pub enum Layout {
    Scalar(&'static Shape),
    Number,
    Base64,
    List(Box<Layout>),
    Map(Box<Layout>),
    /// The struct at this position in the kind's [`Layouts`].
    Struct(usize),
    Any,
}

/// A type with named fields.
#[derive(Default)]
pub struct StructLayout {
    /// Its fields, in order of name.
    pub fields: Vec<FieldLayout>,
}

pub struct FieldLayout {
    pub name: String,
    pub layout: Layout,
    /// Whether the schema requires it. The API server does not always insist.
    pub is_required: bool,
}

impl Layouts {
    pub fn of<K: JsonSchema>() -> Self {
        let mut generator = SchemaGenerator::default();
        let schema = generator.subschema_for::<K>();
        let mut reader =
            LayoutReader { definitions: generator.definitions(), positions: HashMap::new(), structs: Vec::new() };
        let root = reader.read(schema.as_value());
        Self { root, structs: reader.structs }
    }

    pub fn struct_at(&self, position: usize) -> &StructLayout {
        &self.structs[position]
    }
}

impl StructLayout {
    pub fn field(&self, name: &str) -> Option<&FieldLayout> {
        let position = self.fields.binary_search_by(|field| field.name.as_str().cmp(name)).ok()?;
        self.fields.get(position)
    }
}

struct LayoutReader<'s> {
    definitions: &'s Map<String, Value>,
    /// The position of each struct, by the name of its definition.
    positions: HashMap<&'s str, usize>,
    structs: Vec<StructLayout>,
}

impl<'s> LayoutReader<'s> {
    fn read(&mut self, schema: &'s Value) -> Layout {
        if let Some(name) = schema["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
            return self.read_definition(name);
        }
        match (schema["type"].as_str(), schema["format"].as_str()) {
            (Some("string"), Some("byte")) => Layout::Base64,
            (Some("string"), Some("date-time")) => Layout::Scalar(&Shape::Time),
            (Some("string"), _) => Layout::Scalar(&Shape::Text),
            (Some("boolean"), _) => Layout::Scalar(&Shape::Bool),
            (Some("integer"), Some("int32")) => Layout::Scalar(&Shape::Int32),
            (Some("integer"), _) => Layout::Scalar(&Shape::Int64),
            (Some("number"), _) => Layout::Number,
            (Some("array"), _) => Layout::List(Box::new(self.read(&schema["items"]))),
            (Some("object"), _) if schema["additionalProperties"].is_object() => {
                Layout::Map(Box::new(self.read(&schema["additionalProperties"])))
            }
            // A type that decodes itself, such as raw JSON, is an object with no properties whatever it takes.
            _ => Layout::Any,
        }
    }

    fn read_definition(&mut self, name: &'s str) -> Layout {
        let Some(schema) = self.definitions.get(name) else { return Layout::Any };
        if name.ends_with(".resource.Quantity") {
            return Layout::Scalar(&Shape::Quantity);
        }
        if name.ends_with(".intstr.IntOrString") {
            return Layout::Scalar(&Shape::IntOrString);
        }
        // Some fields of a CRD take a schema, or else a list or a boolean. Go decodes these apart, and passes over
        // their unknown fields.
        if schema["oneOf"].is_array() {
            return Layout::Any;
        }
        let Some(properties) = schema["properties"].as_object() else { return self.read(schema) };
        if let Some(position) = self.positions.get(name) {
            return Layout::Struct(*position);
        }
        // The struct takes its position before its fields are read, because they may refer back to it.
        let position = self.structs.len();
        self.positions.insert(name, position);
        self.structs.push(StructLayout::default());
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let mut fields = Vec::new();
        for (name, property) in properties {
            let is_required = required.iter().any(|required| required == name);
            fields.push(FieldLayout { name: name.clone(), layout: self.read(property), is_required });
        }
        fields.sort_by(|one, other| one.name.cmp(&other.name));
        self.structs[position] = StructLayout { fields };
        Layout::Struct(position)
    }
}
