//! Kubernetes' strategic merge patch, for a pod or a pod template.
//!
//! The result is what Go would have after decoding it as a pod: the patch's field names match in any letter case, and
//! those that a pod does not have are left out. All that the pod itself holds survives, known or not.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::types::Pod;
use crate::document::{Declared, Shape, View};
use crate::formats::text::quoted;

type Members = Map<String, Value>;
/// The position in a list of each item, by its [`ItemIdentity`].
type Positions = HashMap<Value, usize>;

const PATCH: &str = "$patch";
const RETAIN_KEYS: &str = "$retainKeys";
const SET_ORDER: &str = "$setElementOrder/";
const DELETE_FROM: &str = "$deleteFromPrimitiveList/";
/// How often a patch may name a field or an item again. Each repeat merges all of that again, so they are limited.
const MAX_REPEATS: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadPatch(String);

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> Result<(), BadPatch> {
    if holds { Ok(()) } else { Err(BadPatch(problem())) }
}

/// Merges `patch` into `pod`. The patch's values are not checked for their types.
pub fn merge(pod: &mut Value, patch: &Value) -> Result<(), BadPatch> {
    merge_as(Pod::SHAPE, pod, patch)
}

/// Merges `patch` into an object of another `shape`. Its lists are merged as a pod's lists of the same names are.
pub fn merge_as(shape: &'static Shape, object: &mut Value, patch: &Value) -> Result<(), BadPatch> {
    let members = patch.as_object().ok_or_else(|| BadPatch("a patch must be an object".into()))?;
    let repeated = count_repeats("", patch, shape);
    ensure(repeated <= MAX_REPEATS, || format!("it repeats {repeated} fields or list items: give each once"))?;
    merge_object(object, members, shape)
}

/// How often the part `name` of a patch names a list item again, or a field again in another letter case.
fn count_repeats(name: &str, patch: &Value, shape: &'static Shape) -> usize {
    match (patch, ItemIdentity::in_list(name)) {
        // What replaces its target is not merged.
        (Value::Object(members), _) if !members.contains_key(PATCH) => {
            let mut seen = HashSet::new();
            let mut count = 0;
            for (key, value) in members {
                let Some(Member { name, shape, .. }) = member(shape, key) else { continue };
                if !seen.insert(name) {
                    count += 1;
                }
                count += count_repeats(name, value, shape);
            }
            count
        }
        // A port is small, and is rightly listed once for each protocol.
        (Value::Array(items), Some(identity)) if name != "ports" => {
            let nested: usize = items.iter().map(|item| count_repeats("", item, item_of(shape))).sum();
            nested + items.len() - identity.positions(items).len()
        }
        _ => 0,
    }
}

/// How the items of a list are told apart.
#[derive(Clone, Copy, PartialEq)]
enum ItemIdentity {
    /// Items with the same value in this field are the same item.
    Key(&'static str),
    /// Only equal items are the same item.
    Whole,
}

impl ItemIdentity {
    /// The identity of the items of the list `name`. A list that a patch replaces whole has none.
    fn in_list(name: &str) -> Option<Self> {
        Some(Self::Key(match name {
            "containers" | "initContainers" | "ephemeralContainers" | "env" | "volumes" => "name",
            "imagePullSecrets" | "schedulingGates" | "resourceClaims" => "name",
            "ports" => "containerPort",
            "volumeMounts" => "mountPath",
            "volumeDevices" => "devicePath",
            "hostAliases" => "ip",
            "topologySpreadConstraints" => "topologyKey",
            "ownerReferences" => "uid",
            "conditions" => "type",
            "finalizers" => return Some(Self::Whole),
            _ => return None,
        }))
    }

    fn of(self, item: &Value) -> &Value {
        if let Self::Key(key) = self { &item[key] } else { item }
    }

    /// Refuses an item of `list` that lacks the field by which it is merged.
    fn require(self, item: &Value, list: &str) -> Result<(), BadPatch> {
        let Self::Key(key) = self else { return Ok(()) };
        ensure(item.get(key).is_some(), || format!("each item of {list} needs a {key}, by which it is merged"))
    }

    /// Whether `order` names each of `items`, and in the same order.
    fn is_subsequence<'v>(self, items: impl Iterator<Item = &'v Value>, order: &[Value]) -> bool {
        let mut rest = order;
        for item in items {
            let Some(at) = rest.iter().position(|named| self.of(named) == self.of(item)) else { return false };
            rest = &rest[at + 1..];
        }
        true
    }

    /// Where each identity first occurs.
    fn positions<'v>(self, items: impl IntoIterator<Item = &'v Value>) -> Positions {
        let mut positions = HashMap::new();
        for (at, item) in items.into_iter().enumerate() {
            positions.entry(self.of(item).clone()).or_insert(at);
        }
        positions
    }
}

/// A field or a map entry that a key of the patch names.
struct Member<'k> {
    /// Its name as the pod spells it.
    name: &'k str,
    shape: &'static Shape,
    /// Whether Go writes it even when it is empty.
    is_always_there: bool,
}

/// What `key` names inside `parent`. A struct has no member for a key that it does not know.
fn member<'k>(parent: &'static Shape, key: &'k str) -> Option<Member<'k>> {
    match parent {
        Shape::Struct(parent) => {
            let field = parent.all_fields().find(|field| field.name.eq_ignore_ascii_case(key))?;
            let is_always_there = matches!(field.shape, Shape::Struct(_)) && field.declared != Declared::Pointer;
            Some(Member { name: field.name, shape: field.shape, is_always_there })
        }
        Shape::Map(item) => Some(Member { name: key, shape: item, is_always_there: false }),
        _ => Some(Member { name: key, shape: &Shape::Any, is_always_there: false }),
    }
}

fn item_of(list: &'static Shape) -> &'static Shape {
    if let Shape::List(item) = list { item } else { &Shape::Any }
}

/// A copy of a part of the patch that is not merged with anything, without the fields that a pod does not have.
fn literal(value: &Value, shape: &'static Shape) -> Value {
    match value {
        Value::Object(members) => literal_members(members, shape).into(),
        Value::Array(items) => items.iter().map(|item| literal(item, item_of(shape))).collect(),
        _ => value.clone(),
    }
}

fn literal_members(members: &Members, shape: &'static Shape) -> Members {
    let mut known = Members::new();
    for (key, value) in members.iter().filter(|(key, _)| *key != PATCH) {
        if let Some(member) = member(shape, key) {
            known.insert(member.name.into(), literal(value, member.shape));
        }
    }
    known
}

/// What is left of a part of the patch that has nothing to act on: no `null`, and no object that has a `$patch`.
fn without_directives(value: &Value) -> Option<Value> {
    match value {
        Value::Null => None,
        Value::Object(members) if members.contains_key(PATCH) => None,
        Value::Object(members) => {
            Some(members.iter().filter_map(|(key, value)| Some((key.clone(), without_directives(value)?))).collect())
        }
        Value::Array(items) => Some(items.iter().filter_map(without_directives).collect()),
        _ => Some(value.clone()),
    }
}

fn unknown_directive(directive: &Value) -> BadPatch {
    BadPatch(format!("$patch must be replace or delete, not {}", quoted(directive.as_str().unwrap_or_default())))
}

fn merge_object(target: &mut Value, patch: &Members, shape: &'static Shape) -> Result<(), BadPatch> {
    if let Some(directive) = patch.get(PATCH) {
        *target = match directive.as_str() {
            Some("replace") => literal_members(patch, shape).into(),
            Some("delete") => Members::new().into(),
            _ => return Err(unknown_directive(directive)),
        };
        return Ok(());
    }
    let mut members = if let Value::Object(members) = target.take() { members } else { Members::new() };
    retain_keys(&mut members, patch)?;
    let orders = read_orders(&members, patch)?;
    merge_members(&mut members, patch, shape)?;
    delete_from_lists(&mut members, patch);
    for OrderDirective { name, identity, wanted, before } in orders {
        if let Some(Value::Array(items)) = members.get_mut(name) {
            arrange(items, identity, &wanted, &before);
        }
    }
    *target = members.into();
    Ok(())
}

fn merge_members(members: &mut Members, patch: &Members, shape: &'static Shape) -> Result<(), BadPatch> {
    for (key, value) in patch.iter().filter(|(key, _)| !is_directive(key)) {
        let Some(Member { name, shape, is_always_there }) = member(shape, key) else { continue };
        match (members.get_mut(name), value) {
            (Some(held @ Value::Object(_)), Value::Object(patch)) => merge_object(held, patch, shape)?,
            (None, Value::Object(patch)) if is_always_there => {
                merge_object(members.entry(name).or_insert(Value::Null), patch, shape)?;
            }
            (Some(Value::Array(held)), Value::Array(patch)) => merge_list(name, held, patch, item_of(shape))?,
            _ => match without_directives(value) {
                Some(value) => _ = members.insert(name.into(), literal(&value, shape)),
                None => _ = members.swap_remove(name),
            },
        }
    }
    Ok(())
}

fn delete_from_lists(members: &mut Members, patch: &Members) {
    for (name, unwanted) in directives(patch, DELETE_FROM) {
        if let (Some(Value::Array(items)), Value::Array(unwanted)) = (members.get_mut(name), unwanted) {
            let unwanted: HashSet<&Value> = unwanted.iter().collect();
            items.retain(|item| !unwanted.contains(item));
        }
    }
}

/// What a `$setElementOrder` asks of one list.
struct OrderDirective<'p> {
    name: &'p str,
    identity: ItemIdentity,
    wanted: Positions,
    /// Where the list had its items before the merge.
    before: Positions,
}

fn read_orders<'p>(members: &Members, patch: &'p Members) -> Result<Vec<OrderDirective<'p>>, BadPatch> {
    let mut orders = Vec::new();
    for (name, order) in directives(patch, SET_ORDER) {
        let identity = ItemIdentity::in_list(name).unwrap_or(ItemIdentity::Whole);
        let before = identity.positions(members.get(name).and_then(Value::as_array).into_iter().flatten());
        let wanted = wanted_order(name, order, patch, identity)?;
        orders.push(OrderDirective { name, identity, wanted, before });
    }
    Ok(orders)
}

fn is_directive(key: &str) -> bool {
    key == RETAIN_KEYS || key.starts_with(SET_ORDER) || key.starts_with(DELETE_FROM)
}

/// The directives that start with `prefix`, each with the name of its list.
fn directives<'p>(patch: &'p Members, prefix: &'p str) -> impl Iterator<Item = (&'p str, &'p Value)> {
    patch.iter().filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value)))
}

fn retain_keys(members: &mut Members, patch: &Members) -> Result<(), BadPatch> {
    let Some(kept) = patch.get(RETAIN_KEYS) else { return Ok(()) };
    let kept = kept.as_array().ok_or_else(|| BadPatch("$retainKeys must be a list".into()))?;
    let kept: HashSet<&str> = kept.iter().filter_map(Value::as_str).collect();
    for (key, _) in patch.iter().filter(|(key, value)| !value.is_null() && !is_directive(key)) {
        ensure(kept.contains(key.as_str()), || format!("$retainKeys must list {}, which the patch sets", quoted(key)))?;
    }
    members.retain(|key, _| kept.contains(key.as_str()));
    Ok(())
}

/// The positions that a `$setElementOrder` asks for. The patch's own items must follow them.
fn wanted_order(name: &str, order: &Value, patch: &Members, identity: ItemIdentity) -> Result<Positions, BadPatch> {
    let directive = format!("the $setElementOrder of {}", quoted(name));
    let order = order.as_array().ok_or_else(|| BadPatch(format!("{directive} must be a list")))?;
    for item in order {
        identity.require(item, &directive)?;
    }
    let items = patch.get(name).and_then(Value::as_array).into_iter().flatten();
    let changes = items.filter(|item| item.get(PATCH).is_none());
    let follows = order.is_empty() || identity.is_subsequence(changes, order);
    ensure(follows, || format!("{directive} must name each item of the patch's list, in the same order"))?;
    Ok(identity.positions(order))
}

fn merge_list(name: &str, items: &mut Vec<Value>, patch: &[Value], shape: &'static Shape) -> Result<(), BadPatch> {
    let Some(identity) = ItemIdentity::in_list(name) else {
        *items = patch.iter().map(|item| literal(item, shape)).collect();
        return Ok(());
    };
    let mut changes = Vec::new();
    let mut deleted = HashSet::new();
    let mut replaces = false;
    for item in patch {
        match item.get(PATCH) {
            None => changes.push(item),
            Some(directive) if directive == "delete" => _ = deleted.insert(identity.of(item)),
            Some(directive) if directive == "replace" => replaces = true,
            Some(directive) => return Err(unknown_directive(directive)),
        }
        if item[PATCH] != "replace" {
            identity.require(item, name)?;
        }
    }
    if replaces {
        *items = changes.into_iter().map(|item| literal(item, shape)).collect();
        return Ok(());
    }
    items.retain(|item| !deleted.contains(identity.of(item)));
    let before = identity.positions(items.iter());
    let mut positions = before.clone();
    for change in &changes {
        let at = *positions.entry(identity.of(change).clone()).or_insert(items.len());
        match (items.get_mut(at), change) {
            (Some(item), Value::Object(change)) => merge_object(item, change, shape)?,
            (Some(_), _) => {}
            (None, _) => items.push(literal(change, shape)),
        }
    }
    arrange(items, identity, &identity.positions(changes), &before);
    Ok(())
}

/// Puts the items that `wanted` names in its order. Each of the others stays ahead of a named item only if it was
/// ahead of it `before`, so a new item goes as early as it can.
fn arrange(items: &mut Vec<Value>, identity: ItemIdentity, wanted: &Positions, before: &Positions) {
    let was_at = |item: &Value| before.get(identity.of(item)).copied();
    let (mut named, mut others): (Vec<_>, Vec<_>) =
        items.drain(..).partition(|item| wanted.contains_key(identity.of(item)));
    named.sort_by_cached_key(|item| wanted.get(identity.of(item)).copied());
    others.sort_by_cached_key(was_at);
    let mut others = others.into_iter().peekable();
    for item in named {
        if let Some(position) = was_at(&item) {
            let was_ahead = |other: &Value| was_at(other).is_some_and(|at| at < position);
            while let Some(other) = others.next_if(was_ahead) {
                items.push(other);
            }
        }
        items.push(item);
    }
    items.extend(others);
}
