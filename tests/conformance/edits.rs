//! The edits that a step makes to an object before it sends it.

use serde_json::{Value, json};

/// Sets the value at a JSON pointer, making missing maps. `null` removes and `-` appends. `None` if it leads nowhere.
pub fn assign(document: &mut Value, pointer: &str, value: Value) -> Option<()> {
    let tokens: Vec<String> =
        pointer.split('/').skip(1).map(|token| token.replace("~1", "/").replace("~0", "~")).collect();
    let (last, parents) = tokens.split_last()?;
    let parent = parents.iter().try_fold(document, |node, token| match node {
        Value::Array(items) => items.get_mut(token.parse::<usize>().ok()?),
        other => Some(other.as_object_mut()?.entry(token).or_insert(json!({}))),
    })?;
    match (parent, value) {
        (Value::Array(items), value) if last == "-" => items.push(value),
        (Value::Array(items), Value::Null) => _ = items.remove(last.parse().ok().filter(|at| *at < items.len())?),
        (Value::Array(items), value) => *items.get_mut(last.parse::<usize>().ok()?)? = value,
        (other, Value::Null) => _ = other.as_object_mut()?.shift_remove(last),
        (other, value) => _ = other.as_object_mut()?.insert(last.clone(), value),
    }
    Some(())
}

/// One change of a sweep: `remove P`, `repeat P` or `set P VALUE`.
pub fn vary(document: &Value, variant: &str) -> Option<Value> {
    let (mut varied, words) = (document.clone(), Vec::from_iter(variant.splitn(3, ' ')));
    match words[..] {
        ["repeat", list] => assign(&mut varied, &format!("{list}/-"), document.pointer(&format!("{list}/0"))?.clone()),
        [_, pointer, value] => assign(&mut varied, pointer, serde_json::from_str(value).ok()?),
        [_, pointer] => assign(&mut varied, pointer, Value::Null),
        _ => None,
    }?;
    Some(varied)
}
