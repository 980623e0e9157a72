//! What admission changed in an object, in the form that the cases record it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

/// The fields of `metadata` that the API server writes.
const SERVER_FIELDS: &[&str] =
    &["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "namespace"];
/// Under these keys, an empty map means something else than none.
const EMPTY_MATTERS: &[&str] = &["securityContext", "emptyDir", "selector", "namespaceSelector", "labelSelector"];
/// Every scalar under these keys is a quantity.
const QUANTITY_KEYS: &[&str] =
    &["limits", "requests", "overhead", "capacity", "allocatable", "sizeLimit", "divisor", "minimumSize"];
/// Each decimal suffix of a quantity, and its power of ten.
const DECIMAL_SUFFIXES: [(&str, i32); 8] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12)];

static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]{4}-[0-9-]{5}T[0-9:]{8}(\.[0-9]+)?(Z|[+-][0-9:]{5})").unwrap());
static UUID: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap());
static QUANTITY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([+-]?[0-9]*\.?[0-9]+)([KMGT]i|[numkMGT]?)$").unwrap());
/// The API server's defaults that the cases leave out of every pod.
static UNRECORDED: LazyLock<Value> = LazyLock::new(|| {
    json!({
        "dnsPolicy": "ClusterFirst", "enableServiceLinks": true, "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30, "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File", "imagePullPolicy": "IfNotPresent",
    })
});

/// A name that the API server generated, and the text that stands for it in a case.
pub struct Alias {
    pub generated: String,
    pub placeholder: String,
}

/// Drops empty values, and masks times, UIDs and the generated names in `aliases`.
pub fn normalize(object: &Value, aliases: &[Alias], keep_status: bool) -> Value {
    let mut object = object.clone();
    object["metadata"].as_object_mut().unwrap().retain(|key, _| !SERVER_FIELDS.contains(&key.as_str()));
    if !keep_status {
        object.as_object_mut().unwrap().shift_remove("status");
    }
    Cleaner { aliases, is_pod: object["kind"] == "Pod" }.clean(&object, "", false)
}

#[derive(Clone, Copy)]
struct Cleaner<'c> {
    aliases: &'c [Alias],
    is_pod: bool,
}

impl Cleaner<'_> {
    /// `node`, which is under `key`, in its normal form. That is null if it is empty.
    fn clean(self, node: &Value, key: &str, is_quantity: bool) -> Value {
        match node {
            Value::Object(members) => {
                let mut kept = Map::new();
                for (name, value) in members {
                    if self.is_pod && UNRECORDED.get(name) == Some(value) {
                        continue;
                    }
                    let cleaned = self.clean(value, name, is_quantity || QUANTITY_KEYS.contains(&name.as_str()));
                    if !cleaned.is_null() {
                        kept.insert(self.mask(name), cleaned);
                    }
                }
                if kept.is_empty() && !EMPTY_MATTERS.contains(&key) { Value::Null } else { kept.into() }
            }
            Value::Array(items) if items.is_empty() => Value::Null,
            Value::Array(items) => items.iter().map(|item| self.clean(item, "", false)).collect(),
            _ if key == "divisor" && (node == "0" || node == 0) => Value::Null,
            _ if is_quantity => plain_number(node).map_or_else(|| node.clone(), Value::from),
            Value::String(text) if text.is_empty() => Value::Null,
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner) if text.starts_with(['{', '[']) => {
                    json!({"<json>": Self { is_pod: false, ..self }.clean(&inner, "", false)})
                }
                _ => self.mask(text).into(),
            },
            _ => node.clone(),
        }
    }

    fn mask(self, text: &str) -> String {
        let mut text = text.to_owned();
        for alias in self.aliases {
            text = text.replace(&alias.generated, &alias.placeholder);
        }
        UUID.replace_all(&TIME.replace_all(&text, "<time>"), "<uid>").into_owned()
    }
}

/// A quantity as a decimal number with no suffix, so that `1Ki` and `1024` compare equal.
fn plain_number(quantity: &Value) -> Option<String> {
    let text = quantity.as_str().map_or_else(|| quantity.to_string(), str::to_owned);
    let (_, [number, suffix]) = QUANTITY.captures(&text)?.extract();
    let value: f64 = match suffix.strip_suffix('i') {
        Some(letter) => {
            let power = "KMGT".find(letter)? as i32 + 1;
            number.parse::<f64>().ok()? * 1024f64.powi(power)
        }
        None => {
            let (_, exponent) = DECIMAL_SUFFIXES.iter().find(|(known, _)| *known == suffix)?;
            format!("{number}e{exponent}").parse().ok()?
        }
    };
    Some(value.to_string())
}

/// The JSON pointer of the member `key` of what is at `pointer`.
pub fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn only_zeros(node: &Value) -> bool {
    match node {
        Value::Object(members) => members.values().all(only_zeros),
        other => other.is_null() || other == 0 || other == false,
    }
}

/// How `after` differs from `before`: the new values by pointer, with `null` for a removal.
/// Dropping a `false` or a zero is no change.
pub fn changes(before: &Value, after: &Value, pointer: &str) -> Map<String, Value> {
    match (before, after) {
        (Value::Object(old), Value::Object(_) | Value::Null) => {
            let added = after.as_object().into_iter().flat_map(Map::keys).filter(|key| !old.contains_key(*key));
            old.keys().chain(added).flat_map(|key| changes(&before[key], &after[key], &child(pointer, key))).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..old.len()).flat_map(|at| changes(&old[at], &new[at], &format!("{pointer}/{at}"))).collect()
        }
        _ if before == after || (after.is_null() && only_zeros(before)) => Map::new(),
        _ => Map::from_iter([(pointer.to_owned(), after.clone())]),
    }
}

/// The same changes, one for each scalar.
pub fn leaves(changes: &Map<String, Value>) -> BTreeMap<String, Value> {
    let mut leaves = BTreeMap::new();
    for (pointer, node) in changes {
        add_leaves(node, pointer.clone(), &mut leaves);
    }
    leaves
}

fn add_leaves(node: &Value, pointer: String, leaves: &mut BTreeMap<String, Value>) {
    match node {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                add_leaves(member, child(&pointer, key), leaves);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (at, item) in items.iter().enumerate() {
                add_leaves(item, format!("{pointer}/{at}"), leaves);
            }
        }
        leaf => {
            leaves.insert(pointer, leaf.clone());
        }
    }
}

/// Only the strict replay meets these values, since the stand-in for the API server does not set them.
#[test]
fn the_api_servers_defaults_are_no_change_to_a_pod() {
    let pod = |spec: Value| normalize(&json!({"kind": "Pod", "metadata": {"name": "web"}, "spec": spec}), &[], false);
    let container = json!({
        "name": "app", "imagePullPolicy": "IfNotPresent", "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    });
    let stored = pod(json!({
        "containers": [container], "dnsPolicy": "ClusterFirst", "enableServiceLinks": true,
        "schedulerName": "default-scheduler", "securityContext": {}, "terminationGracePeriodSeconds": 30,
    }));
    assert_eq!(stored, pod(json!({"containers": [{"name": "app"}]})));
}
