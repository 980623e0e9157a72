//! A place in a document, whether or not anything is there.

use std::collections::HashMap;

use serde::ser::{Serialize, Serializer};
use serde_json::Value;

use super::path::{Path, Step};
use super::tree::{Data, Document, Id, NONE, ROOT};
use super::view::View;

/// How far below an existing value an absent field can be and still know its path.
pub(super) const MAX_GAP: usize = 6;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) document: &'a Document,
    /// The value itself or, if it is absent, its nearest ancestor.
    pub(super) id: Id,
    pub(super) presence: Presence,
    /// How many keys lead from `id` down to an absent value. It is 0 for a value that exists.
    gap_len: u8,
    /// Those keys, up to [`MAX_GAP`] of them.
    gap: [&'a str; MAX_GAP],
}

/// What it takes for a value to count as set, after the way that Go holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// A plain field: `0`, `false` and `""` cannot be told from absence.
    NotZero,
    /// A pointer.
    NotNull,
    /// An item of a list or a map, where `null` is read as the zero value.
    Listed,
}

/// A node's value, one level deep. An absent node is `Null`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
    List,
    Map,
}

impl Document {
    #[inline]
    pub fn root(&self) -> Node<'_> {
        self.node(ROOT, Presence::NotNull)
    }

    /// Reads the document as a `V` without checking its types: a value of the wrong type reads as zero.
    #[inline]
    pub fn view<'a, V: View<'a>>(&'a self) -> V {
        V::at(self.root())
    }

    #[inline]
    pub(super) fn node(&self, id: Id, presence: Presence) -> Node<'_> {
        Node { document: self, id, presence, gap_len: 0, gap: [""; MAX_GAP] }
    }
}

impl<'a> Node<'a> {
    /// Whether its parent holds it, if only as `null`.
    #[inline]
    pub fn exists(&self) -> bool {
        self.gap_len == 0
    }

    /// Its value, one level deep.
    // This and the other readers of a node are called in thousands of places. Inlined, they add megabytes to the binary.
    #[inline(never)]
    pub fn json(&self) -> Json<'a> {
        match self.data() {
            Data::Null => Json::Null,
            Data::Bool(value) => Json::Bool(value),
            Data::Int(value) => Json::Int(value),
            Data::Float(value) => Json::Float(value),
            Data::Text(span) => Json::Text(self.document.str(span)),
            Data::List(_) => Json::List,
            Data::Map(_) => Json::Map,
        }
    }

    /// Whether it is absent or `null`.
    #[inline(never)]
    pub fn is_null(&self) -> bool {
        matches!(self.data(), Data::Null)
    }

    /// Its value, if it is a string. This is cheaper than a match on [`json`](Self::json).
    #[inline(never)]
    pub(super) fn text(&self) -> Option<&'a str> {
        if let Data::Text(span) = self.data() { Some(self.document.str(span)) } else { None }
    }

    #[inline(never)]
    pub fn field(&self, key: &'a str, presence: Presence) -> Self {
        if !self.exists() {
            return self.below_absent(key, presence);
        }
        match self.document.member(self.id, key) {
            Some(id) => self.document.node(id, presence),
            // Only the first key of the gap counts. Filling all of it is the cheapest way to write that one.
            None => Self { document: self.document, id: self.id, presence, gap_len: 1, gap: [key; MAX_GAP] },
        }
    }

    #[inline(never)]
    fn below_absent(&self, key: &'a str, presence: Presence) -> Self {
        let mut absent = Self { presence, gap_len: self.gap_len.saturating_add(1), ..*self };
        if let Some(step) = absent.gap.get_mut(usize::from(self.gap_len)) {
            *step = key;
        }
        absent
    }

    /// The member `key`, for a key that does not outlive the call.
    pub fn find(&self, key: &str) -> Option<Self> {
        if !self.exists() {
            return None;
        }
        let id = self.document.member(self.id, key)?;
        Some(self.document.node(id, Presence::Listed))
    }

    #[inline]
    pub fn items(&self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let document = self.document;
        let first = if let Data::List(children) = self.data() { children.first } else { NONE };
        document.siblings_from(first).map(|id| document.node(id, Presence::Listed))
    }

    #[inline]
    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> + Clone + use<'a> {
        let document = self.document;
        let first = if let Data::Map(children) = self.data() { children.first } else { NONE };
        document
            .siblings_from(first)
            .map(|id| (document.str(document.slot(id).key), document.node(id, Presence::Listed)))
    }

    /// How many items or members it has.
    #[inline(never)]
    pub fn count(&self) -> usize {
        if self.exists() { self.document.children_of(self.id).len as usize } else { 0 }
    }

    /// Whether it is exactly `value`, in any order of keys.
    pub fn holds(&self, value: &Value) -> bool {
        match (self.json(), value) {
            (Json::Null, Value::Null) => true,
            (Json::Bool(held), _) => *value == held,
            (Json::Int(held), _) => *value == held,
            (Json::Float(held), _) => *value == held,
            (Json::Text(held), _) => *value == held,
            (Json::List, Value::Array(items)) => {
                self.count() == items.len() && self.items().zip(items).all(|(node, item)| node.holds(item))
            }
            (Json::Map, Value::Object(members)) => {
                self.count() == members.len()
                    && self.members().all(|(key, node)| members.get(key).is_some_and(|member| node.holds(member)))
            }
            _ => false,
        }
    }

    /// Whether it is exactly `other`, in any order of keys.
    pub fn equals(&self, other: &Node<'_>) -> bool {
        match (self.json(), other.json()) {
            (Json::List, Json::List) => {
                self.count() == other.count()
                    && self.items().zip(other.items()).all(|(ours, theirs)| ours.equals(&theirs))
            }
            (Json::Map, Json::Map) => self.count() == other.count() && self.equals_but_for(other, &[]),
            (ours, theirs) => ours == theirs,
        }
    }

    /// Whether two maps have [equal](Self::equals) members, apart from those named `keys`.
    pub fn equals_but_for(&self, other: &Node<'_>, keys: &[&str]) -> bool {
        let mut ours = self.members().filter(|(key, _)| !keys.contains(key));
        let theirs = other.members().filter(|(key, _)| !keys.contains(key));
        if ours.clone().map(|(key, _)| key).eq(theirs.clone().map(|(key, _)| key)) {
            return ours.zip(theirs).all(|((_, ours), (_, theirs))| ours.equals(&theirs));
        }
        let theirs: HashMap<&str, Id> = theirs.map(|(key, node)| (key, node.id)).collect();
        let find = |key| theirs.get(key).map(|id| other.document.node(*id, Presence::Listed));
        ours.clone().count() == theirs.len()
            && ours.all(|(key, ours)| find(key).is_some_and(|theirs| ours.equals(&theirs)))
    }

    pub fn location(&self) -> Path {
        let mut steps = self.document.steps_to(self.id);
        steps.extend(self.gap.iter().take(self.gap_len.into()).map(|key| Step::Key((*key).to_owned())));
        Path(steps)
    }

    /// The keys from the nearest existing ancestor down to it; `None` if there are too many to keep.
    pub(super) fn gap(&self) -> Option<&[&'a str]> {
        self.gap.get(..usize::from(self.gap_len))
    }

    #[inline]
    pub(super) fn data(&self) -> Data {
        if self.exists() { self.document.slot(self.id).data } else { Data::Null }
    }
}

impl Document {
    /// The steps from the root down to `id`. There are none to a value that an edit has taken out.
    fn steps_to(&self, mut id: Id) -> Vec<Step> {
        let mut steps = Vec::new();
        while self.slot(id).parent != NONE {
            let slot = self.slot(id);
            steps.push(match self.slot(slot.parent).data {
                Data::List(_) => Step::Index(slot.key.start as usize),
                _ => Step::Key(self.str(slot.key).to_owned()),
            });
            id = slot.parent;
        }
        if id != ROOT {
            return Vec::new();
        }
        steps.reverse();
        steps
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.json() {
            Json::Null => out.serialize_unit(),
            Json::Bool(value) => out.serialize_bool(value),
            Json::Int(value) => out.serialize_i64(value),
            Json::Float(value) => out.serialize_f64(value),
            Json::Text(value) => out.serialize_str(value),
            Json::List => out.collect_seq(self.items()),
            Json::Map => out.collect_map(self.members()),
        }
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.root().serialize(out)
    }
}
