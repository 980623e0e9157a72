//! A view, read as the schema of the CRD that was generated from its Go type.
//!
//! A [`Shape`] says what Go decodes. The API server goes by the CRD, which differs where a field has a [`Note`].

use super::note::Note;
use super::shape::{Field, FieldName, Shape};

/// What a CRD says of one value.
#[derive(Clone, Copy)]
pub struct Schema<'v> {
    shape: &'static Shape,
    notes: &'static [Note],
    /// The API version, without its group.
    version: &'v str,
    /// Fields that the views have and the CRD does not, because it is of an older release.
    lacking: &'v [FieldName],
    /// This stands in for the shape of its field `spec`, so that one view can serve as the root of every kind.
    spec: Option<&'static Shape>,
}

/// The JSON that a schema takes.
pub enum Takes<'v> {
    Anything,
    Scalar(&'static Shape),
    List(Schema<'v>),
    Map(Schema<'v>),
    /// An object with the schema's [`properties`](Schema::properties). An open one may have any others too.
    Object {
        is_open: bool,
    },
}

/// A field of an object.
#[derive(Clone, Copy)]
pub struct Property<'v> {
    pub name: &'static str,
    pub schema: Schema<'v>,
    pub is_required: bool,
}

impl<'v> Schema<'v> {
    pub fn of(shape: &'static Shape, version: &'v str) -> Self {
        Self { shape, notes: &[], version, lacking: &[], spec: None }
    }

    pub fn with_spec(self, spec: &'static Shape) -> Self {
        Self { spec: Some(spec), ..self }
    }

    pub fn lacking(self, lacking: &'v [FieldName]) -> Self {
        Self { lacking, ..self }
    }

    pub fn takes(self) -> Takes<'v> {
        match self.shape.undeferred() {
            _ if self.has(Note::Schemaless) => Takes::Anything,
            _ if self.has(Note::AnyObject) => Takes::Object { is_open: true },
            Shape::Any => Takes::Anything,
            Shape::Struct(_) => Takes::Object { is_open: self.has(Note::Open) },
            // A note on a list describes its items.
            Shape::List(item) => Takes::List(Self { shape: item, ..self }),
            Shape::Map(item) => Takes::Map(Self::of(item, self.version).lacking(self.lacking)),
            scalar => Takes::Scalar(scalar),
        }
    }

    pub fn properties(self) -> impl Iterator<Item = Property<'v>> {
        self.fields().filter(move |field| self.includes(field)).map(move |field| self.describe(field))
    }

    pub fn property(self, name: &str) -> Option<Property<'v>> {
        self.fields().find(|field| field.name == name && self.includes(field)).map(|field| self.describe(field))
    }

    /// The one API version that has the field `name`, if only one does.
    pub fn version_with(self, name: &str) -> Option<&'static str> {
        self.fields().find(|field| field.name == name)?.notes.iter().find_map(|note| match note {
            Note::OnlyIn(version) => Some(*version),
            _ => None,
        })
    }

    /// The values that it may have, if the CRD lists them.
    pub fn choices(self) -> Option<&'static [&'static str]> {
        self.notes.iter().find_map(|note| match note {
            Note::OneOf(choices) => Some(*choices),
            _ => None,
        })
    }

    pub fn has(self, note: Note) -> bool {
        self.notes.contains(&note)
    }

    fn includes(self, field: &Field) -> bool {
        field.is_in(self.version) && !field.is_among(self.lacking)
    }

    /// The fields that the CRD describes, in any version.
    fn fields(self) -> Box<dyn Iterator<Item = &'static Field>> {
        match self.shape.undeferred() {
            _ if self.has(Note::NoFields) || self.has(Note::Schemaless) => Box::new(std::iter::empty()),
            Shape::Struct(parent) if self.has(Note::Open) => Box::new(parent.fields.iter()),
            Shape::Struct(parent) => parent.all_fields(),
            _ => Box::new(std::iter::empty()),
        }
    }

    fn describe(self, field: &'static Field) -> Property<'v> {
        let shape = match self.spec {
            Some(spec) if field.name == "spec" => spec,
            _ => field.shape,
        };
        Property {
            name: field.name,
            schema: Self {
                notes: field.notes,
                lacking: self.lacking,
                ..Self::of(shape, field.version_below(self.version))
            },
            is_required: field.is_required() && !self.has(Note::NoneRequired),
        }
    }
}
