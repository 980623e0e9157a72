//! Edits worked out from the value that they should lead to.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::edits::Edits;
use super::node::{Json, Node};
use super::scalars::Any;
use super::view::View;

/// Each edit inside a list or an object takes time in proportion to its size, so a larger one is set whole.
const MAX_EDITED_SIZE: usize = 256;

impl Edits {
    /// Like [`set`](Edits::set), but the patch touches only the parts of `target` that differ.
    pub fn rewrite<'a>(&mut self, target: impl View<'a>, value: &'a Value) {
        let size = target.node().count();
        let target = target.cast::<Any<'a>>();
        match (target.node().json(), value) {
            _ if target.node().exists() && target.node().holds(value) => {}
            (Json::Map, Value::Object(members)) if size.max(members.len()) <= MAX_EDITED_SIZE => {
                self.rewrite_members(target, members);
            }
            (Json::List, Value::Array(items)) if size.max(items.len()) <= MAX_EDITED_SIZE => {
                self.rewrite_items(target, items);
            }
            _ => self.set(target, value.clone()),
        }
    }

    fn rewrite_members<'a>(&mut self, target: Any<'a>, members: &'a Map<String, Value>) {
        let dropped = target.node().members().filter(|(key, _)| !members.contains_key(*key));
        for (_, node) in dropped {
            self.remove(Any::at(node));
        }
        for (key, value) in members {
            self.rewrite(target.field(key), value);
        }
    }

    /// Items are paired by `name` where they have one. Items without are paired by position if the list keeps its
    /// length, and otherwise by value.
    fn rewrite_items<'a>(&mut self, list: Any<'a>, items: &'a [Value]) {
        let held: Vec<Any<'a>> = list.node().items().map(Any::at).collect();
        if held.len() == items.len() && items.iter().all(|item| item.get("name").is_none()) {
            for (held, item) in held.into_iter().zip(items) {
                self.rewrite(held, item);
            }
            return;
        }
        let identity = |node: &Node<'a>| Any::at(node.find("name").unwrap_or(*node)).to_value();
        let positions: HashMap<Value, usize> = held.iter().map(|item| identity(item.node())).zip(0..).collect();
        let mut next = 0;
        for item in items {
            match (positions.get(item.get("name").unwrap_or(item)).filter(|at| **at >= next), held.get(next)) {
                (Some(&at), _) => {
                    for passed in &held[next..at] {
                        self.remove(*passed);
                    }
                    self.rewrite(held[at], item);
                    next = at + 1;
                }
                (None, Some(following)) => self.insert_before(*following, item.clone()),
                (None, None) => self.push(list, item.clone()),
            }
        }
        for left in held.iter().skip(next) {
            self.remove(*left);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::document::{Document, Patch};

    fn patch_between(old: &Value, new: &Value) -> Value {
        let mut document = Document::from_value(old).unwrap();
        let mut edits = Edits::default();
        let mut patch = Patch::default();
        edits.rewrite(document.view::<Any<'_>>(), new);
        document.apply(&edits, Some(&mut patch)).unwrap();
        serde_json::from_slice(&patch.to_json()).unwrap()
    }

    #[test]
    fn a_named_item_is_edited_where_it_is() {
        let old = json!({"list": [{"name": "a", "size": 1, "kept": true}]});
        let new = json!({"list": [{"name": "b"}, {"name": "a", "size": 2, "kept": true}]});
        let expected = json!([
            {"op": "add", "path": "/list/0", "value": {"name": "b"}},
            {"op": "add", "path": "/list/1/size", "value": 2},
        ]);
        assert_eq!(patch_between(&old, &new), expected);
    }

    fn values() -> impl Strategy<Value = Value> {
        prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from)].prop_recursive(3, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec(("name|a|b", inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_patch_leads_to_the_value(old in values(), new in values()) {
            let mut old = json!({"field": old});
            let new = json!({"field": new});
            let patch: json_patch::Patch = serde_json::from_value(patch_between(&old, &new)).unwrap();
            json_patch::patch(&mut old, &patch).unwrap();
            prop_assert_eq!(old, new);
        }
    }
}
