//! JSON merge patches (RFC 7386) on text, so that a number keeps all its digits.
//!
//! As in Kruise, a patch also loses the `null` members of objects inside its lists, and keys come out sorted.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

const MAX_DEPTH: usize = 64;

/// Why a patch cannot be merged. Each message is written to follow the name of the patch.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergePatchError {
    #[error("has a target that is null, or not JSON")]
    Target,
    #[error("is not a JSON object or list")]
    Patch,
    #[error("nests deeper than wicket's limit of {MAX_DEPTH}")]
    TooDeep,
}

/// `target` with `patch` merged into it, as compact JSON.
pub fn merge(target: &str, patch: &str) -> Result<String, MergePatchError> {
    let target = compact(target).filter(|target| target != "null").ok_or(MergePatchError::Target)?;
    let patch = compact(patch).filter(|patch| patch.starts_with(['{', '['])).ok_or(MergePatchError::Patch)?;
    // A patch that is a list replaces the whole target.
    let target = if patch.starts_with('{') { &target } else { "" };
    merged(target, &patch, 0)
}

/// One level of [`merge`]. `target` and `patch` are compact JSON, and `target` is empty where there is nothing to merge
/// into.
fn merged(target: &str, patch: &str, depth: usize) -> Result<String, MergePatchError> {
    if depth > MAX_DEPTH {
        return Err(MergePatchError::TooDeep);
    }
    if patch.starts_with('{') {
        return merged_object(target, patch, depth);
    }
    // A list that replaces an object is taken as it is. Any other has the `null` members of its objects dropped.
    if patch.starts_with('[') && !target.starts_with('{') {
        let items: Vec<String> = parts(patch).map(|item| merged("", item, depth + 1)).collect::<Result<_, _>>()?;
        return Ok(format!("[{}]", items.join(",")));
    }
    Ok(patch.into())
}

/// Merges the object `patch`. A `target` that is not an object counts as an empty one.
fn merged_object(target: &str, patch: &str, depth: usize) -> Result<String, MergePatchError> {
    let held = if target.starts_with('{') { members(target) } else { BTreeMap::new() };
    let mut result: BTreeMap<_, String> = held.into_iter().map(|(key, value)| (key, value.into())).collect();
    for (key, change) in members(patch) {
        let old = result.remove(&key).unwrap_or_default();
        if change != "null" {
            result.insert(key, merged(&old, change, depth + 1)?);
        }
    }
    let written: Vec<String> = result.into_iter().map(|(key, value)| format!("{}:{value}", Value::from(key))).collect();
    Ok(format!("{{{}}}", written.join(",")))
}

/// `text` without the white space outside its strings, or `None` if it is not JSON.
fn compact(text: &str) -> Option<String> {
    serde_json::from_str::<IgnoredAny>(text).ok()?;
    let mut compacted = String::with_capacity(text.len());
    let mut in_string = false;
    let mut is_escaped = false;
    for character in text.chars() {
        if character == '"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = character == '\\' && !is_escaped;
        if in_string || !character.is_ascii_whitespace() {
            compacted.push(character);
        }
    }
    Some(compacted)
}

/// The items of a compact list, or the keys and values of an object by turns.
fn parts(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        // Each part follows one byte of punctuation: the opening bracket, a comma or a colon.
        let text = rest.get(1..)?;
        let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let (part, after) = text.split_at_checked(values.byte_offset())?;
        rest = after;
        Some(part)
    })
}

/// The members of a compact object, with their keys decoded.
fn members(object: &str) -> BTreeMap<String, &str> {
    let mut members = BTreeMap::new();
    let mut parts = parts(object);
    while let Some(key) = parts.next()
        && let Some(value) = parts.next()
    {
        // Only half a surrogate pair keeps a key from being read.
        let key = serde_json::from_str(key).unwrap_or_else(|_| char::REPLACEMENT_CHARACTER.into());
        members.insert(key, value);
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_patch_leaves_alone_keeps_its_spelling() {
        let target =
            r#" {"z": 1.50, "id": 123456789012345678901, "s": "a \\", "t": "\" ", "o": {"b": [ ], "a": null}} "#;
        assert_eq!(
            merge(target, r#"{"z": null, "o": {"c": 1e400}, "new": {"gone": null, "l": [null, {"gone": null}]}}"#)
                .unwrap(),
            r#"{"id":123456789012345678901,"new":{"l":[null,{}]},"o":{"a":null,"b":[],"c":1e400},"s":"a \\","t":"\" "}"#
        );
        assert_eq!(merge(r#"{"a":{}}"#, r#"{"a":[{"b":null}]}"#).unwrap(), r#"{"a":[{"b":null}]}"#);
        assert_eq!(merge("7", "{}").unwrap(), "{}");
        assert_eq!(merge("{}", r#"[{"a":null}]"#).unwrap(), "[{}]");
    }

    #[test]
    fn a_fault_is_laid_on_the_side_that_has_it() {
        assert_eq!(
            [merge("null", "{}"), merge("{} x", "{}")],
            [Err(MergePatchError::Target), Err(MergePatchError::Target)]
        );
        assert_eq!([merge("{}", "7"), merge("{}", "{")], [Err(MergePatchError::Patch), Err(MergePatchError::Patch)]);
        let deep = format!("{}1{}", r#"{"a":"#.repeat(10_000), "}".repeat(10_000));
        assert_eq!(merge("{}", &deep), Err(MergePatchError::TooDeep));
        assert_eq!(merge(&deep, "{}").unwrap(), deep);
    }
}
