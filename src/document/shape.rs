//! What Go would decode a value into: which JSON fits, what is zero, and what is equal.

use std::collections::HashMap;

use super::field_index::FieldIndex;
use super::node::{Json, Node, Presence};
use super::note::Note;
use super::path::Path;
use super::scalars::{Duration, Quantity, Time};
use super::tree::{Data, Document, Id, Span};
use super::view::View;

/// The Go type of a value.
pub enum Shape {
    Text,
    Bool,
    Int32,
    Int64,
    Uint64,
    Quantity,
    IntOrString,
    Time,
    Duration,
    Any,
    List(&'static Shape),
    Map(&'static Shape),
    Struct(Struct),
    /// See [`Deferred`](super::Deferred).
    Deferred(&'static Shape),
}

pub struct Struct {
    #[cfg(test)]
    pub name: &'static str,
    /// The struct that it embeds, or `Any`.
    pub base: &'static Shape,
    pub fields: &'static [Field],
    index: FieldIndex,
    /// One bit for each of `fields` that Go always writes, by its position.
    always_written: u64,
}

/// A field, as the name of the view that declares it and its JSON key.
pub type FieldName = (&'static str, &'static str);

pub struct Field {
    /// The name of the view that declares it.
    pub view: &'static str,
    pub name: &'static str,
    pub shape: &'static Shape,
    pub declared: Declared,
    pub notes: &'static [Note],
}

/// How Go declares a field. It writes a struct or a quantity that is not a pointer even when empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    /// A plain field with `omitempty`: the default.
    OmitEmpty,
    /// `= always`: a plain field without it.
    Always,
    /// `= pointer`, with `omitempty`: `0`, `false` and `{}` differ from absence.
    Pointer,
    /// `= nullable`: a pointer without it, written as `null`.
    Nullable,
}

impl Declared {
    pub const fn presence(self) -> Presence {
        match self {
            Self::OmitEmpty | Self::Always => Presence::NotZero,
            Self::Pointer | Self::Nullable => Presence::NotNull,
        }
    }
}

/// A part of a document that its shape has no place for.
pub enum Mismatch<'a> {
    WrongType { node: Node<'a>, expected: &'static Shape },
    UnknownField { node: Node<'a>, name: &'a str, parent: &'static Struct },
}

impl Field {
    pub fn is_among(&self, names: &[FieldName]) -> bool {
        names.iter().any(|(view, name)| self.name == *name && self.view == *view)
    }
}

impl Struct {
    pub const fn new(#[cfg(test)] name: &'static str, base: &'static Shape, fields: &'static [Field]) -> Self {
        let mut index = FieldIndex::EMPTY;
        let mut always_written = 0;
        let mut position = 0;
        while position < fields.len() {
            index.add(fields[position].name, position);
            if fields[position].is_always_written() {
                always_written |= 1 << position;
            }
            position += 1;
        }
        Self {
            #[cfg(test)]
            name,
            base,
            fields,
            index,
            always_written,
        }
    }

    /// Those of its own fields that Go writes even when they were never set.
    pub(super) fn always_written_fields(&self) -> impl Iterator<Item = &'static Field> {
        let mut left = self.always_written;
        std::iter::from_fn(move || {
            // With no bit left this is 64, which is past the last field.
            let field = self.fields.get(left.trailing_zeros() as usize)?;
            // This clears the lowest bit that is set.
            left &= left - 1;
            Some(field)
        })
    }

    /// Its fields in Go's order, with the embedded ones first.
    pub fn all_fields(&self) -> Box<dyn Iterator<Item = &'static Field>> {
        match self.base {
            Shape::Struct(base) => Box::new(base.all_fields().chain(self.fields)),
            _ => Box::new(self.fields.iter()),
        }
    }

    pub fn field(&self, name: &str) -> Option<&'static Field> {
        let mut declaring = self;
        loop {
            if let Some(field) = declaring.index.find(name, declaring.fields, |field| field.name) {
                return Some(field);
            }
            let Shape::Struct(base) = declaring.base else { return None };
            declaring = base;
        }
    }
}

impl Shape {
    pub const fn undeferred(&self) -> &Self {
        if let Self::Deferred(inner) = self { inner } else { self }
    }

    /// Reports, in document order, each value of a wrong type and each unknown field. `null` fits anything.
    pub fn mismatches<'a>(&'static self, node: &Node<'a>, report: &mut dyn FnMut(Mismatch<'a>)) {
        if node.exists() {
            self.mismatches_at(node.document, node.id, report);
        }
    }

    /// It visits every value of every object that is written, so it makes a [`Node`] only where it must.
    fn mismatches_at<'a>(&'static self, document: &'a Document, id: Id, report: &mut dyn FnMut(Mismatch<'a>)) {
        match (self, document.slot(id).data) {
            (Self::Any | Self::Deferred(_), _) | (_, Data::Null) | (Self::Text, Data::Text(_)) => {}
            (Self::List(item), Data::List(children)) | (Self::Map(item), Data::Map(children)) => {
                for child in document.siblings_from(children.first) {
                    item.mismatches_at(document, child, report);
                }
            }
            (Self::Struct(parent), Data::Map(children)) => {
                for child in document.siblings_from(children.first) {
                    let name = document.str(document.slot(child).key);
                    match parent.field(name) {
                        // Most values are strings, and this spares them a call.
                        Some(Field { shape: Self::Text, .. }) if matches!(document.slot(child).data, Data::Text(_)) => {
                        }
                        Some(field) => field.shape.mismatches_at(document, child, report),
                        None => {
                            let node = document.node(child, Presence::Listed);
                            report(Mismatch::UnknownField { node, name, parent });
                        }
                    }
                }
            }
            _ => {
                let node = document.node(id, Presence::Listed);
                if !self.holds_scalar(&node) {
                    report(Mismatch::WrongType { node, expected: self });
                }
            }
        }
    }

    fn holds_scalar(&self, node: &Node<'_>) -> bool {
        match (self, node.json()) {
            (Self::Text | Self::IntOrString, Json::Text(_))
            | (Self::Bool, Json::Bool(_))
            | (Self::Int64, Json::Int(_)) => true,
            (Self::Int32 | Self::IntOrString, Json::Int(value)) => i32::try_from(value).is_ok(),
            (Self::Uint64, Json::Int(value)) => value >= 0,
            // A document holds an integer beyond `i64` as a float.
            (Self::Uint64, Json::Float(value)) => (i64::MAX as f64..=u64::MAX as f64).contains(&value),
            (Self::Quantity, _) => Quantity::at(*node).opt().is_some(),
            (Self::Time, _) => Time::at(*node).opt().is_some(),
            (Self::Duration, _) => Duration::at(*node).opt().is_some(),
            _ => false,
        }
    }

    /// The JSON that it takes, as it completes "must be ...".
    pub fn in_words(&self) -> &'static str {
        match self {
            Self::Text => "a string",
            Self::Bool => "true or false",
            Self::Int32 => "a 32-bit integer",
            Self::Int64 => "an integer",
            Self::Uint64 => "an integer, 0 or more",
            Self::Quantity => "a quantity like 250m or 1Gi",
            Self::IntOrString => "a 32-bit integer or a string",
            Self::Time => "a time like 2025-01-31T12:00:00Z",
            Self::Duration => "a duration like 1h30m",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Struct(_) | Self::Any => "an object",
            Self::Deferred(inner) => inner.in_words(),
        }
    }

    #[inline(never)]
    pub fn is_set(&self, node: &Node<'_>) -> bool {
        if !node.exists() {
            return false;
        }
        match (self, node.presence) {
            (Self::List(_) | Self::Map(_), _) => node.count() > 0,
            (Self::Text, Presence::NotZero) => !matches!(node.data(), Data::Null | Data::Text(Span { len: 0, .. })),
            (_, Presence::NotZero) => !self.is_zero(node),
            (_, Presence::NotNull) => !matches!(node.data(), Data::Null),
            (_, Presence::Listed) => true,
        }
    }

    /// Whether it decodes to the zero value of a plain field.
    pub fn is_zero(&self, node: &Node<'_>) -> bool {
        match (self, node.json()) {
            (_, Json::Null) => true,
            (Self::Deferred(inner), _) => inner.is_zero(node),
            (Self::Any, _) | (Self::IntOrString, Json::Text(_)) => false,
            (Self::Quantity, _) => Quantity::at(*node).get().is_zero(),
            (Self::Duration, _) => Duration::at(*node).opt() == Some(0),
            (Self::Struct(parent), _) => node.members().all(|(name, node)| match parent.field(name) {
                Some(field) if field.declared.presence() == Presence::NotNull => node.json() == Json::Null,
                Some(field) => field.shape.is_zero(&node),
                None => true,
            }),
            (_, Json::List | Json::Map) => node.count() == 0,
            (_, json) => matches!(json, Json::Text("") | Json::Bool(false) | Json::Int(0)),
        }
    }

    /// The first place in `new` that decodes to something else than in `old`.
    pub fn difference(&self, new: &Node<'_>, old: &Node<'_>, except: &[&str]) -> Option<Path> {
        let here = || Some(new.location());
        match (new.json() == Json::Null, old.json() == Json::Null) {
            (true, true) => return None,
            (true, false) | (false, true) if new.presence == Presence::NotNull => return here(),
            _ => {}
        }
        let equal = match (self, new.json(), old.json()) {
            (Self::Deferred(inner), ..) => return inner.difference(new, old, except),
            (Self::Struct(parent), ..) => return parent.difference(new, old, except),
            (Self::List(_) | Self::Map(_) | Self::Any, ..) if new.count() != old.count() => false,
            (Self::List(item), ..) => return item.difference_in_items(new, old, except),
            (Self::Map(item), ..) => return item.difference_in_members(new, old, except),
            (Self::Any, Json::List, Json::List) => return self.difference_in_items(new, old, except),
            (Self::Any, Json::Map, Json::Map) => return self.difference_in_members(new, old, except),
            (_, new, old) if new == old => true,
            (Self::Quantity, ..) => Quantity::at(*new).get() == Quantity::at(*old).get(),
            (Self::Time, ..) => Time::at(*new).opt() == Time::at(*old).opt(),
            (Self::Duration, ..) => Duration::at(*new).opt().unwrap_or(0) == Duration::at(*old).opt().unwrap_or(0),
            _ => self.is_zero(new) && self.is_zero(old),
        };
        if equal { None } else { here() }
    }

    fn difference_in_items(&self, new: &Node<'_>, old: &Node<'_>, except: &[&str]) -> Option<Path> {
        new.items().zip(old.items()).find_map(|(new, old)| self.difference(&new, &old, except))
    }

    fn difference_in_members(&self, new: &Node<'_>, old: &Node<'_>, except: &[&str]) -> Option<Path> {
        // The API server sorts keys, so the two sides nearly always line up.
        if new.members().zip(old.members()).all(|(new, old)| new.0 == old.0) {
            return new.members().zip(old.members()).find_map(|(new, old)| self.difference(&new.1, &old.1, except));
        }
        let old: HashMap<&str, Node<'_>> = old.members().collect();
        new.members().find_map(|(key, new)| match old.get(key) {
            Some(old) => self.difference(&new, old, except),
            None => Some(new.location()),
        })
    }
}

impl Struct {
    fn difference(&self, new: &Node<'_>, old: &Node<'_>, except: &[&str]) -> Option<Path> {
        if let Shape::Struct(embedded) = self.base
            && let Some(path) = embedded.difference(new, old, except)
        {
            return Some(path);
        }
        let mut compared = self.fields.iter().filter(|field| !except.contains(&field.name));
        compared.find_map(|field| field.difference(new, old, except))
    }
}

impl Field {
    /// The first difference in this field of two structs. The paths of `except` start at those structs.
    fn difference(&self, new: &Node<'_>, old: &Node<'_>, except: &[&str]) -> Option<Path> {
        let below: Vec<&str> =
            except.iter().filter_map(|path| path.strip_prefix(self.name)?.strip_prefix('.')).collect();
        let presence = self.declared.presence();
        self.shape.difference(&new.field(self.name, presence), &old.field(self.name, presence), &below)
    }
}
