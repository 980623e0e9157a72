//! The ways to change an object in one place. Many are mistakes, and the API server decides which.

use serde_json::{Map, Value, json};

pub struct Change {
    pub description: String,
    pub object: Value,
}

/// A value in one of these groups is also replaced by each of the others.
const ALTERNATIVES: &[&[&str]] = &[
    &["Always", "OnFailure", "Never"],
    &["RollingUpdate", "Recreate", "OnDelete"],
    &["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"],
    &["Cluster", "Local"],
    &["TCP", "UDP"],
    &["In", "NotIn", "Exists"],
    &["Indexed", "NonIndexed"],
    &["Exact", "Prefix", "ImplementationSpecific"],
    &["Role", "ClusterRole"],
    &["ServiceAccount", "User", "Group"],
    &["Retain", "Delete", "Recycle"],
    &["Filesystem", "Block"],
    &["ReadWriteOnce", "ReadWriteOncePod"],
    &["Resource", "Pods", "External"],
    &["25%", "0%", "101%"],
    &["10Gi", "5Gi", "20Gi", "10240Mi"],
    &["10.96.0.50", "10.96.0.51", "None"],
    &["10.0.0.0/8", "10.1.0.0/16", "192.168.0.0/16"],
    &["kubernetes.io/tls", "kubernetes.io/basic-auth", "kubernetes.io/ssh-auth", "kubernetes.io/dockerconfigjson"],
];

pub fn all(object: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    collect(object, "", object, &mut changes);
    changes
}

/// Adds the changes at `pointer` and below it.
fn collect(root: &Value, pointer: &str, value: &Value, changes: &mut Vec<Change>) {
    let mut add = |description: String, replacement: Value| {
        let mut object = root.clone();
        *object.pointer_mut(pointer).unwrap() = replacement;
        changes.push(Change { description: format!("{pointer} {description}"), object });
    };
    if !matches!(pointer, "" | "/metadata") {
        for replacement in replacements(value).into_iter().filter(|replacement| replacement != value) {
            add(format!("as {:.60}", replacement.to_string()), replacement);
        }
    }
    // Every object keeps its type as it is. It keeps its `metadata` too, but the fields in that are changed.
    let is_type = |key: &str| pointer.is_empty() && matches!(key, "apiVersion" | "kind");
    let must_stay = |key: &str| is_type(key) || (pointer.is_empty() && key == "metadata");
    for (key, member) in value.as_object().into_iter().flatten().filter(|(key, _)| !must_stay(key)) {
        let mut without = value.clone();
        without.as_object_mut().unwrap().shift_remove(key);
        add(format!("without {key}"), without.clone());
        without[format!("{key}x")] = member.clone();
        add(format!("with {key} misspelt"), without);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if !is_type(key) {
            collect(root, &format!("{pointer}/{}", key.replace('/', "~1")), member, changes);
        }
    }
    for (position, item) in value.as_array().into_iter().flatten().enumerate() {
        collect(root, &format!("{pointer}/{position}"), item, changes);
    }
}

fn replacements(value: &Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Bool(flag) => vec![json!(!flag), json!(flag.to_string())],
        Value::Number(number) => {
            let next = number.as_i64().map_or(json!(2.5), |number| json!(number + 1));
            vec![json!(-1), json!(0), next, json!(200_000), json!(number.to_string())]
        }
        Value::String(text) => {
            let groups = ALTERNATIVES.iter().filter(|group| group.contains(&text.as_str()));
            let others = groups.flat_map(|group| group.iter().map(|other| json!(other)));
            let spoilt = [json!(""), json!("other"), json!(text.to_uppercase()), json!(format!("{text}/..")), json!(7)];
            others.chain(spoilt).collect()
        }
        Value::Array(items) => {
            let reversed = items.iter().rev().cloned().collect();
            let repeated = items.iter().chain(items.first()).cloned().collect();
            vec![json!([]), reversed, repeated, items.first().cloned().unwrap_or(json!("none"))]
        }
        Value::Object(_) => vec![json!({}), json!([value])],
    }
}

/// What `kubectl apply` would send: only what differs, so that the fields that the API server filled in are kept.
pub fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Some(old), Some(new)) = (old.as_object(), new.as_object()) else { return new.clone() };
    let removed = old.keys().filter(|key| !new.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), merge_patch(old.get(key).unwrap_or(&Value::Null), value)));
    Value::Object(Map::from_iter(removed.chain(changed)))
}
