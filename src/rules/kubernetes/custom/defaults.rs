//! A custom resource as the API server validates it: with its defaults, and without what it would drop.

use serde::de::Error;
use serde_json::Value;

use super::schema::CrdSchema;
use crate::document::{Any, Document, View};
use crate::rules::kubernetes::definitions::ServedVersion;

/// Defaults can hold lists whose items get defaults in turn, and so multiply. No stored object has this many values.
const MAX_VALUES: usize = 1 << 20;

/// The object with its defaults would hold more than [`MAX_VALUES`] values.
struct TooManyValues;

pub fn defaulted(object: &Document, version: ServedVersion<'_>) -> serde_json::Result<Document> {
    let mut value = object.view::<Any<'_>>().to_value();
    let mut room = MAX_VALUES;
    fill(&mut value, version.schema, &mut room)
        .map_err(|TooManyValues| Error::custom(format_args!("with its defaults it holds over {MAX_VALUES} values")))?;
    if let Some(members) = value.as_object_mut()
        && version.ignores_status
    {
        members.shift_remove("status");
    }
    let metadata = object.metadata();
    if !metadata.name().is_set() && metadata.generate_name().is_set() {
        // The API server adds five random letters.
        value["metadata"]["name"] = format!("{}bcdfg", metadata.generate_name().get()).into();
    }
    Document::from_value(&value)
}

/// Applies the defaults of `schema` in `value` and below it. Each value that it visits takes one from `room`.
fn fill(value: &mut Value, schema: &CrdSchema, room: &mut usize) -> Result<(), TooManyValues> {
    *room = room.checked_sub(1).ok_or(TooManyValues)?;
    if value.is_null()
        && !schema.is_nullable
        && let Some(default) = &schema.default
    {
        *value = default.clone();
    }
    match value {
        Value::Object(members) => {
            let is_dropped = |field: &CrdSchema| !field.is_nullable && field.default.is_none();
            members.retain(|key, member| !(member.is_null() && schema.member(key).is_some_and(is_dropped)));
            for (name, property) in &schema.properties {
                if let Some(default) = &property.default {
                    members.entry(name).or_insert_with(|| default.clone());
                }
            }
            for (key, member) in members {
                if let Some(below) = schema.member(key) {
                    fill(member, below, room)?;
                }
            }
        }
        Value::Array(items) => {
            if let Some(below) = &schema.items {
                for item in items {
                    fill(item, below, room)?;
                }
            }
        }
        _ => {}
    }
    Ok(())
}
