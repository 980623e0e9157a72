//! The one way to change an object: edits queued against views, then applied and recorded as a JSON Patch.

use std::borrow::Cow;

use serde::de::{DeserializeSeed, Error};
use serde_json::{Value, json};

use super::node::{MAX_GAP, Node};
use super::parse::Filler;
use super::patch::Patch;
use super::tree::{Children, Data, Document, Id, NONE, Span};
use super::view::View;

/// The room that the first edit reserves, so that the buffers seldom have to grow.
const USUAL_EDITS: usize = 32;
const USUAL_KEY_BYTES: usize = 512;

/// Changes to one document, in order. Views go on showing the document as it was, and an edit finds its place
/// wherever earlier edits have moved it. Missing parents are made. An edit of a value that an earlier edit
/// took out, or of anything below it, does nothing.
#[derive(Default)]
pub struct Edits {
    queue: Vec<Edit>,
    /// The keys of all the gaps, end to end, so that an edit allocates nothing for its own.
    keys: String,
}

struct Edit {
    /// The target or, if it is absent, the nearest of its ancestors that exists.
    anchor: Id,
    /// The keys that lead from the anchor to an absent target, as places in [`Edits::keys`].
    gap: [Span; MAX_GAP],
    /// How many keys there are. `None` if there are more than a [`Node`] keeps.
    gap_len: Option<usize>,
    kind: EditKind,
}

enum EditKind {
    Set(Value),
    Push(Value),
    InsertBefore(Value),
    Remove,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Gives `target` a default: sets it unless it [is set](View::is_set).
    #[inline]
    pub fn fill<'a>(&mut self, target: impl View<'a>, value: impl Into<Value>) {
        if !target.is_set() {
            self.set(target, value);
        }
    }

    /// Sets `target`. Setting it to what it holds adds nothing to the patch.
    pub fn set<'a>(&mut self, target: impl View<'a>, value: impl Into<Value>) {
        self.queue(target.node(), EditKind::Set(value.into()));
    }

    /// Appends to `list`.
    pub fn push<'a>(&mut self, list: impl View<'a>, value: impl Into<Value>) {
        self.queue(list.node(), EditKind::Push(value.into()));
    }

    /// Inserts just before the list item `item`, and so after anything inserted there earlier.
    pub fn insert_before<'a>(&mut self, item: impl View<'a>, value: impl Into<Value>) {
        self.queue(item.node(), EditKind::InsertBefore(value.into()));
    }

    pub fn remove<'a>(&mut self, target: impl View<'a>) {
        if target.node().exists() {
            self.queue(target.node(), EditKind::Remove);
        }
    }

    fn queue(&mut self, node: &Node<'_>, kind: EditKind) {
        if self.queue.is_empty() {
            self.queue.reserve(USUAL_EDITS);
            self.keys.reserve(USUAL_KEY_BYTES);
        }
        let mut gap = [Span::default(); MAX_GAP];
        for (span, key) in gap.iter_mut().zip(node.gap().unwrap_or_default()) {
            *span = Span::append(key, &mut self.keys);
        }
        self.queue.push(Edit { anchor: node.id, gap, gap_len: node.gap().map(<[_]>::len), kind });
    }
}

impl Document {
    /// A copy with `edits` applied. Views of the copy can be the targets of further edits in the same queue.
    pub fn with_edits(&self, edits: &Edits) -> serde_json::Result<Cow<'_, Self>> {
        let mut copy = Cow::Borrowed(self);
        if !edits.is_empty() {
            copy.to_mut().apply(edits, None)?;
        }
        Ok(copy)
    }

    /// Applies `edits`, and records them in `patch`. It fails part-way if the document would hold too many
    /// values, if a new value is too deep, or if the patch grows too large.
    pub fn apply(&mut self, edits: &Edits, patch: Option<&mut Patch>) -> serde_json::Result<()> {
        let mut editor = Editor { document: self, patch };
        editor.forget_pointers();
        for edit in &edits.queue {
            let gap_len = edit.gap_len.ok_or_else(|| Error::custom("an edit is too far below any existing field"))?;
            let mut keys = [""; MAX_GAP];
            for (key, span) in keys.iter_mut().zip(&edit.gap[..gap_len]) {
                *key = &edits.keys[span.range()];
            }
            editor.apply(edit.anchor, &keys[..gap_len], &edit.kind)?;
        }
        Ok(())
    }
}

struct Editor<'e> {
    document: &'e mut Document,
    patch: Option<&'e mut Patch>,
}

impl Editor<'_> {
    fn apply(&mut self, anchor: Id, mut gap: &[&str], kind: &EditKind) -> serde_json::Result<()> {
        let mut id = anchor;
        // Earlier edits may have made some of the parents that were missing.
        while let Some((key, rest)) = gap.split_first()
            && let Some(member) = self.document.member(id, key)
        {
            id = member;
            gap = rest;
        }
        if !self.document.is_attached(id) {
            return Ok(());
        }
        match (kind, self.document.slot(id).data) {
            (EditKind::Set(value), _) => self.put(id, gap, value),
            (EditKind::Push(value), Data::List(children)) if gap.is_empty() => {
                let item = self.append(id, Span { start: children.len, len: 0 });
                self.write("add", item, value)
            }
            (EditKind::Push(value), _) => self.put(id, gap, &json!([value])),
            (EditKind::InsertBefore(value), _) => {
                let parent = self.document.slot(id).parent;
                let item = self.document.add(parent, Span::default());
                self.relink(parent, id, &[item, id]);
                self.write("add", item, value)
            }
            (EditKind::Remove, _) => {
                self.record("remove", id, None)?;
                self.relink(self.document.slot(id).parent, id, &[]);
                self.document.slot_mut(id).parent = NONE;
                Ok(())
            }
        }
    }

    /// Puts `value` at the keys `gap` below `id`.
    fn put(&mut self, id: Id, gap: &[&str], value: &Value) -> serde_json::Result<()> {
        let nested =
            |keys: &[&str]| keys.iter().rev().fold(Cow::Borrowed(value), |inner, key| Cow::Owned(json!({*key: inner})));
        match (gap.split_first(), self.document.slot(id).data) {
            (Some((key, rest)), Data::Map(_)) => {
                let key = self.document.store(key);
                let member = self.append(id, key);
                self.write("add", member, &nested(rest))
            }
            (None, _) if self.document.node(id, super::Presence::Listed).holds(value) => Ok(()),
            _ => {
                let children: Vec<Id> = self.document.siblings_from(self.document.children_of(id).first).collect();
                for child in children {
                    self.document.slot_mut(child).parent = NONE;
                }
                // `add` replaces a member too, and unlike `replace` it does not mind one that is `null`.
                let parent = self.document.slot(id).parent;
                let in_map = parent != NONE && matches!(self.document.slot(parent).data, Data::Map(_));
                self.write(if in_map { "add" } else { "replace" }, id, &nested(gap))
            }
        }
    }

    fn append(&mut self, parent: Id, key: Span) -> Id {
        let id = self.document.add(parent, key);
        let mut children = self.document.children_of(parent);
        self.document.link_last(&mut children, id);
        self.set_children(parent, children);
        id
    }

    /// Links `with` in place of the child `child`, and renumbers a list.
    fn relink(&mut self, parent: Id, child: Id, with: &[Id]) {
        if parent == NONE {
            return;
        }
        self.forget_pointers();
        let mut ids = Vec::new();
        for id in self.document.siblings_from(self.document.children_of(parent).first) {
            if id == child { ids.extend(with) } else { ids.push(id) }
        }
        let mut children = Children::EMPTY;
        let is_list = matches!(self.document.slot(parent).data, Data::List(_));
        for id in ids {
            let slot = self.document.slot_mut(id);
            slot.next = NONE;
            if is_list {
                slot.key.start = children.len;
            }
            self.document.link_last(&mut children, id);
        }
        self.set_children(parent, children);
    }

    fn set_children(&mut self, parent: Id, children: Children) {
        if let Data::List(old) | Data::Map(old) = &mut self.document.slot_mut(parent).data {
            *old = children;
        }
    }

    fn write(&mut self, operation: &str, id: Id, value: &Value) -> serde_json::Result<()> {
        // The depth starts past `metadata`, so that nothing in the value is taken for managed fields.
        Filler { document: self.document, id, depth: 2 }.deserialize(value)?;
        self.record(operation, id, Some(value))
    }

    fn forget_pointers(&mut self) {
        if let Some(patch) = &mut self.patch {
            patch.forget_pointers();
        }
    }

    fn record(&mut self, operation: &str, id: Id, value: Option<&Value>) -> serde_json::Result<()> {
        let Some(patch) = &mut self.patch else { return Ok(()) };
        patch.record(operation, self.document, id, value)
    }
}
