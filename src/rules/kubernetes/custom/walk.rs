//! Visits each value of a custom resource together with its schema and, on an update, its old value.

use std::collections::HashMap;

use serde_json::Value;

use super::schema::{CrdSchema, ListType};
use crate::document::{Any, Json, Node, Presence, View};

/// Below this many members, a search for each key is quicker than a table of them.
const FEW_MEMBERS: usize = 32;

/// One value of a custom resource, with its schema.
#[derive(Clone, Copy)]
pub struct SchemaPlace<'a> {
    pub schema: &'a CrdSchema,
    pub node: Node<'a>,
    /// Its value before an update. Fields and map values are paired by key, as are the items of a list of type `map`.
    /// The items of other lists have no old value.
    pub old: Option<Node<'a>>,
    /// Whether the update leaves this value, or one around it, as it was. The API server then excuses most faults in
    /// it.
    pub is_unchanged: bool,
}

impl<'a> SchemaPlace<'a> {
    pub fn root(schema: &'a CrdSchema, node: Node<'a>, old: Option<Node<'a>>) -> Self {
        Self { schema, node, old: None, is_unchanged: false }.below(schema, node, old)
    }

    pub fn view(&self) -> Any<'a> {
        Any::at(self.node)
    }

    /// Calls `visit` with each member or item that the schema describes.
    pub fn for_children(&self, mut visit: impl FnMut(Self)) {
        self.for_members(&mut visit);
        self.for_items(&mut visit);
    }

    fn for_members(&self, visit: &mut impl FnMut(Self)) {
        let many_old: Option<HashMap<&str, Node<'a>>> =
            self.old.filter(|old| old.count() > FEW_MEMBERS).map(|old| old.members().collect());
        for (key, node) in self.node.members() {
            let Some(schema) = self.schema.member(key) else { continue };
            let old = match &many_old {
                Some(by_key) => by_key.get(key).copied(),
                None => self.old.and_then(|old| old.find(key)),
            };
            visit(self.below(schema, node, old));
        }
    }

    fn for_items(&self, visit: &mut impl FnMut(Self)) {
        let Some(schema) = &self.schema.items else { return };
        let mut old_items = HashMap::new();
        if let ListType::Map(keys) = &self.schema.list_type
            && let Some(old) = self.old
        {
            old_items.extend(old.items().map(|item| (key_of(item, keys), item)));
        }
        for node in self.node.items() {
            let old = match &self.schema.list_type {
                ListType::Map(keys) if !old_items.is_empty() => old_items.get(&key_of(node, keys)).copied(),
                _ => None,
            };
            visit(self.below(schema, node, old));
        }
    }

    fn below(&self, schema: &'a CrdSchema, node: Node<'a>, old: Option<Node<'a>>) -> Self {
        let old = old.filter(|old| old.json() != Json::Null);
        let is_unchanged = self.is_unchanged || old.is_some_and(|old| Any::at(node).same(Any::at(old)));
        Self { schema, node, old, is_unchanged }
    }
}

/// What tells an item of a list of type `map` from the others.
pub fn key_of(item: Node<'_>, keys: &[String]) -> Vec<Value> {
    keys.iter().map(|key| Any::at(item.field(key, Presence::NotNull)).to_value()).collect()
}
