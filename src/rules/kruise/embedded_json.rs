//! JSON that Kruise keeps in a string: in an annotation, or under a key of its ConfigMap.

use serde_json::Value;

use crate::admission::Check;
use crate::document::{Document, Shape};

/// Reads JSON as Go's `encoding/json` would into `shape`: field names match in any letter case.
pub fn decode(text: &str, shape: &'static Shape) -> Result<Document, String> {
    let mut value: Value = serde_json::from_str(text).map_err(|error| format!("not valid JSON: {error}"))?;
    respell_fields(&mut value, shape);
    let document = Document::from_value(&value).map_err(|error| error.to_string())?;
    match Check::findings_of(|check| check.types_of(shape, &document.root())).first() {
        Some(misfit) if misfit.path.is_root() => Err(format!("the JSON {}", misfit.problem)),
        Some(misfit) => Err(format!("{} {}", misfit.path, misfit.problem)),
        None => Ok(document),
    }
}

/// Gives each key that names a field of `shape`, in any letter case, that field's own spelling.
fn respell_fields(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (Value::Array(items), Shape::List(item)) => {
            for value in items.iter_mut() {
                respell_fields(value, item);
            }
        }
        (Value::Object(members), Shape::Map(item)) => {
            for value in members.values_mut() {
                respell_fields(value, item);
            }
        }
        (Value::Object(members), Shape::Struct(parent)) => {
            for (key, mut value) in std::mem::take(members) {
                let field = parent.all_fields().find(|field| field.name.eq_ignore_ascii_case(&key));
                if let Some(field) = &field {
                    respell_fields(&mut value, field.shape);
                }
                members.insert(field.map_or(key, |field| field.name.to_owned()), value);
            }
        }
        _ => {}
    }
}
