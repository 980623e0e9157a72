//! Builds a document from any serde source.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::limits::Excess;
use super::tree::{Children, Data, Document, Id, ROOT, Span};

impl Document {
    pub fn from_value(value: &Value) -> Result<Self, serde_json::Error> {
        Self::deserialize(value).map(|document| document.compacted())
    }

    /// Leaves out the values that are past the limits of depth and number, instead of failing.
    pub fn deserialize_cutting<'de, D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let mut document = Self { may_cut: true, ..Self::with_capacity(3072, 256) };
        Filler { document: &mut document, id: ROOT, depth: 0 }.deserialize(source)?;
        document.may_cut = false;
        Ok(document)
    }

    /// Whether [`deserialize_cutting`](Self::deserialize_cutting) left anything out.
    pub fn was_cut(&self) -> bool {
        self.was_cut
    }
}

/// Leaves out the object's `metadata.managedFields`. They are often half of its bytes, and no rule reads them.
impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let mut document = Self::with_capacity(3072, 256);
        Filler { document: &mut document, id: ROOT, depth: 0 }.deserialize(source)?;
        Ok(document)
    }
}

/// Reads one value into the slot `id`.
pub(super) struct Filler<'d> {
    pub document: &'d mut Document,
    pub id: Id,
    pub depth: usize,
}

impl Filler<'_> {
    #[inline]
    fn finish<E>(self, data: Data) -> Result<(), E> {
        self.document.slot_mut(self.id).data = data;
        Ok(())
    }

    #[inline]
    fn child(&mut self, key: Span) -> Child<'_> {
        Child { parent: Filler { document: self.document, id: self.id, depth: self.depth }, key }
    }

    /// Whether `key`, in this field of the root, is `metadata.managedFields`.
    fn is_managed_fields(&self, key: Span) -> bool {
        let document = &self.document;
        document.str(key) == "managedFields" && document.member_key(self.id) == Some("metadata")
    }
}

impl Document {
    fn member_key(&self, id: Id) -> Option<&str> {
        let Span { start, len } = self.slot(id).key;
        self.text.get(start as usize..(start + len) as usize)
    }
}

impl<'de> DeserializeSeed<'de> for Filler<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Filler<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.finish(Data::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.finish(Data::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.finish(Data::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.finish(i64::try_from(value).map_or(Data::Float(value as f64), Data::Int))
    }

    /// Go writes `2.0` as `2`, so that is what every webhook sees.
    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        let whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
        self.finish(if whole { Data::Int(value as i64) } else { Data::Float(value) })
    }

    #[inline]
    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        let span = self.document.store(value);
        self.finish(Data::Text(span))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let mut children = Children::EMPTY;
        while let Some(id) = items.next_element_seed(self.child(Span { start: children.len, len: 0 }))? {
            if let Some(id) = id {
                self.document.link_last(&mut children, id);
            }
        }
        self.finish(Data::List(children))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let mut children = Children::EMPTY;
        while let Some(key) = members.next_key_seed(Key(self.document))? {
            if self.depth == 1 && self.is_managed_fields(key) {
                members.next_value::<IgnoredAny>()?;
                continue;
            }
            if let Some(id) = members.next_value_seed(self.child(key))? {
                self.document.link_last(&mut children, id);
            }
        }
        self.finish(Data::Map(children))
    }
}

/// Reads one value into a new slot.
struct Child<'d> {
    parent: Filler<'d>,
    key: Span,
}

impl<'de> DeserializeSeed<'de> for Child<'_> {
    /// The new slot, or `None` if the value was left out.
    type Value = Option<Id>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Option<Id>, D::Error> {
        let Filler { document, id: parent, depth } = self.parent;
        if let Some(excess) = Excess::of(depth, document.slots.len()) {
            if !document.may_cut {
                return Err(Error::custom(excess));
            }
            document.was_cut = true;
            return IgnoredAny::deserialize(source).map(|_| None);
        }
        let id = document.add(parent, self.key);
        Filler { document, id, depth: depth + 1 }.deserialize(source).map(|()| Some(id))
    }
}

/// Reads a map's key into the document's text.
struct Key<'d>(&'d mut Document);

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Span;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Span, D::Error> {
        source.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string key")
    }

    #[inline]
    fn visit_str<E>(self, key: &str) -> Result<Span, E> {
        Ok(self.0.store(key))
    }
}
