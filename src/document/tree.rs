//! The storage of a document: all its text in one buffer, and its values linked by index in another.

use std::ops::Range;

pub(super) type Id = u32;
pub(super) const ROOT: Id = 0;
pub(super) const NONE: Id = Id::MAX;

#[derive(Clone, Debug)]
pub struct Document {
    pub(super) text: String,
    pub(super) slots: Vec<Slot>,
    /// Whether the parse that is under way leaves out the values that are past the limits, instead of failing.
    pub(super) may_cut: bool,
    pub(super) was_cut: bool,
}

/// One JSON value, linked to its parent and its next sibling.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// This is `NONE` for the root, and for a value that an edit took out.
    pub parent: Id,
    pub next: Id,
    /// In a map, the key's text. In a list, `start` is the index.
    pub key: Span,
    pub data: Data,
}

/// A range of bytes in a buffer of text.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Data {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Span),
    List(Children),
    Map(Children),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Children {
    pub first: Id,
    pub last: Id,
    pub len: u32,
}

impl Children {
    pub const EMPTY: Self = Self { first: NONE, last: NONE, len: 0 };
}

impl Span {
    /// Adds `text` to the end of `buffer`, and returns where it is.
    #[inline]
    pub fn append(text: &str, buffer: &mut String) -> Self {
        let span = Self { start: buffer.len() as u32, len: text.len() as u32 };
        buffer.push_str(text);
        span
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The document `null`, in which every field is absent.
impl Default for Document {
    fn default() -> Self {
        Self::with_capacity(0, 1)
    }
}

impl Document {
    pub(super) fn with_capacity(bytes: usize, values: usize) -> Self {
        let mut document = Self {
            text: String::with_capacity(bytes),
            slots: Vec::with_capacity(values),
            may_cut: false,
            was_cut: false,
        };
        document.add(NONE, Span::default());
        document
    }

    /// Gives back spare capacity, for a document that will be kept.
    #[must_use]
    pub fn compacted(&self) -> Self {
        self.clone()
    }

    /// The memory that its text and values fill.
    pub fn bytes_held(&self) -> usize {
        self.text.len() + size_of_val(self.slots.as_slice())
    }

    #[inline]
    pub(super) fn slot(&self, id: Id) -> &Slot {
        &self.slots[id as usize]
    }

    #[inline]
    pub(super) fn slot_mut(&mut self, id: Id) -> &mut Slot {
        &mut self.slots[id as usize]
    }

    #[inline]
    pub(super) fn str(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    #[inline]
    pub(super) fn store(&mut self, text: &str) -> Span {
        Span::append(text, &mut self.text)
    }

    /// Adds a `null` that is not yet among its parent's children.
    #[inline]
    pub(super) fn add(&mut self, parent: Id, key: Span) -> Id {
        self.slots.push(Slot { parent, next: NONE, key, data: Data::Null });
        (self.slots.len() - 1) as Id
    }

    #[inline]
    pub(super) fn link_last(&mut self, children: &mut Children, id: Id) {
        match children.last {
            NONE => children.first = id,
            last => self.slot_mut(last).next = id,
        }
        children.last = id;
        children.len += 1;
    }

    #[inline]
    pub(super) fn children_of(&self, id: Id) -> Children {
        match self.slot(id).data {
            Data::List(children) | Data::Map(children) => children,
            _ => Children::EMPTY,
        }
    }

    #[inline]
    pub(super) fn siblings_from(&self, first: Id) -> impl Iterator<Item = Id> + Clone {
        let linked = |id: Id| (id != NONE).then_some(id);
        std::iter::successors(linked(first), move |id| linked(self.slot(*id).next))
    }

    #[inline(always)]
    pub(super) fn member(&self, map: Id, key: &str) -> Option<Id> {
        let Data::Map(children) = self.slot(map).data else { return None };
        let mut id = children.first;
        // `NONE`, which follows the last member, is past the last slot.
        while let Some(slot) = self.slots.get(id as usize) {
            if self.is_key(slot.key, key) {
                return Some(id);
            }
            id = slot.next;
        }
        None
    }

    /// Whether `span` holds `key`.
    #[inline]
    fn is_key(&self, span: Span, key: &str) -> bool {
        // Most keys asked for are absent. Their length or first byte says so, without a call of memcmp.
        if span.len as usize != key.len() {
            return false;
        }
        let held = &self.text.as_bytes()[span.range()];
        held.first() == key.as_bytes().first() && held == key.as_bytes()
    }

    /// Whether it is still in the document. An edit may have taken it out, or one of its ancestors.
    pub(super) fn is_attached(&self, mut id: Id) -> bool {
        while self.slot(id).parent != NONE {
            id = self.slot(id).parent;
        }
        id == ROOT
    }
}
