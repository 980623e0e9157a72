//! The edits that a step makes to an object before it sends it.

use serde_json::{Value, json};

use crate::compare::child;

/// Sets the value at a JSON pointer, making missing maps. A `null` removes, and the token `-` appends. The result is
/// `None` if the pointer leads nowhere.
pub fn assign(document: &mut Value, pointer: &str, value: Value) -> Option<()> {
    let tokens: Vec<String> =
        pointer.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~")).collect();
    let (last, parents) = tokens.split_last()?;
    let mut parent = document;
    for token in parents {
        parent = match parent {
            Value::Array(items) => items.get_mut(token.parse::<usize>().ok()?)?,
            other => other.as_object_mut()?.entry(token).or_insert(json!({})),
        };
    }
    if let Value::Array(items) = parent {
        return assign_item(items, last, value);
    }
    let members = parent.as_object_mut()?;
    if value.is_null() {
        members.shift_remove(last);
    } else {
        members.insert(last.clone(), value);
    }
    Some(())
}

/// As [`assign`], for the last token of a pointer that leads into a list.
fn assign_item(items: &mut Vec<Value>, token: &str, value: Value) -> Option<()> {
    if token == "-" {
        items.push(value);
        return Some(());
    }
    let at: usize = token.parse().ok()?;
    if at >= items.len() {
        return None;
    }
    if value.is_null() {
        items.remove(at);
    } else {
        items[at] = value;
    }
    Some(())
}

/// `document` with one change of a sweep: `remove P`, `repeat P` or `set P VALUE`. The result is `None` if the
/// change has none of these forms, or its pointer leads nowhere.
pub fn vary(document: &Value, variant: &str) -> Option<Value> {
    let mut varied = document.clone();
    let words = Vec::from_iter(variant.splitn(3, ' '));
    match words[..] {
        ["repeat", list] => assign(&mut varied, &format!("{list}/-"), document.pointer(&format!("{list}/0"))?.clone()),
        ["set", pointer, value] => assign(&mut varied, pointer, serde_json::from_str(value).ok()?),
        ["remove", pointer] => assign(&mut varied, pointer, Value::Null),
        _ => None,
    }?;
    Some(varied)
}

/// Every change that a sweep makes to `node`, which is at `pointer`, and to what it holds.
pub fn variants(node: &Value, pointer: &str) -> Vec<String> {
    let mut all = vec![format!("remove {pointer}")];
    match node {
        Value::Object(members) => {
            all.extend(members.iter().flat_map(|(key, member)| variants(member, &child(pointer, key))));
        }
        Value::Array(items) if items.is_empty() => {}
        Value::Array(items) => {
            all.push(format!("repeat {pointer}"));
            all.extend(items.iter().enumerate().flat_map(|(at, item)| variants(item, &format!("{pointer}/{at}"))));
        }
        scalar => {
            for other in other_values(scalar) {
                let variant = format!("set {pointer} {other}");
                if other != *scalar && !all.contains(&variant) {
                    all.push(variant);
                }
            }
        }
    }
    all
}

/// Values that are near `scalar`, or near the limits that such a field tends to have.
fn other_values(scalar: &Value) -> Vec<Value> {
    if let Some(number) = scalar.as_i64() {
        return [-1, 0, number.saturating_add(1), 100_000].map(Value::from).into();
    }
    match scalar {
        Value::Bool(flag) => vec![json!(!flag)],
        Value::String(text) if text.ends_with('%') => {
            vec![json!("0%"), json!("150%"), json!("-5%"), json!("half"), json!(-1)]
        }
        Value::String(text) => vec![json!(""), json!("Not Valid!"), json!(format!("{text}x"))],
        _ => Vec::new(),
    }
}

#[test]
fn a_variant_is_played_only_with_its_own_verb() {
    let document = json!({"a": 1});
    assert_eq!(vary(&document, "remove /a"), Some(json!({})));
    assert_eq!(vary(&document, "set /a 2"), Some(json!({"a": 2})));
    for malformed in ["remov /a", "set /a", "sett /a 2", "remove /a 2"] {
        assert_eq!(vary(&document, malformed), None, "{malformed}");
    }
}
