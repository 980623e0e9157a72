//! Paths with wildcards, for the fields that a patch writes.

use serde_json::Value;

use crate::document::Step;

/// A path in which `None` matches any step. Positions in lists are left open, because a patch finds an item by its
/// name, or after other patches have moved it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldPattern(pub Vec<Option<Step>>);

/// The position of an item that is appended, and so is none of those in the file.
const APPENDED: Step = Step::Index(usize::MAX);

impl FieldPattern {
    pub fn exact(path: &[Step]) -> Self {
        Self(path.iter().cloned().map(Some).collect())
    }

    pub fn of_keys<'k>(keys: impl IntoIterator<Item = &'k str>) -> Self {
        Self(keys.into_iter().map(step).collect())
    }

    /// Reads the path of a JSON Patch, such as `/spec/containers/0/image`.
    pub fn of_pointer(pointer: &str) -> Self {
        Self(pointer.split('/').skip(1).map(|part| step(&part.replace("~1", "/").replace("~0", "~"))).collect())
    }

    /// Reads the path of a replacement, such as `spec.containers.[name=web].image` or
    /// `metadata.labels.[example.com/team]`.
    pub fn of_field_path(mut path: &str) -> Self {
        let mut steps = Vec::new();
        while !path.is_empty() {
            let (part, rest) = match path.strip_prefix('[') {
                Some(inside) => inside.split_once(']').unwrap_or((inside, "")),
                None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
            };
            steps.push(if part.contains('=') { None } else { step(part) });
            path = rest.trim_start_matches('.');
        }
        Self(steps)
    }

    /// The fields that a strategic merge patch writes, without those that only say which object or item it means.
    pub fn of_merge_patch(patch: &Value) -> Vec<Self> {
        let mut written = Vec::new();
        add_leaves(patch, &mut Vec::new(), &mut written);
        let identity = ["apiVersion", "kind", "metadata.name", "metadata.namespace"].map(Self::of_field_path);
        written.retain(|pattern| !identity.contains(pattern));
        written
    }

    /// Whether the pattern and `path` agree for as far as both go, so that one lies within the other.
    pub fn meets(&self, path: &[Step]) -> bool {
        self.0.iter().zip(path).all(|(own, step)| own.as_ref().is_none_or(|own| own == step))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| if let Some(Step::Key(key)) = step { Some(key.as_str()) } else { None })
    }
}

fn step(part: &str) -> Option<Step> {
    match part {
        "-" => Some(APPENDED),
        _ if part == "*" || part.parse::<usize>().is_ok() => None,
        key => Some(Step::Key(key.into())),
    }
}

/// Adds the path of each value that the merge patch `value` writes as a whole. An item's `name` only says which item is
/// meant.
fn add_leaves(value: &Value, path: &mut Vec<Option<Step>>, leaves: &mut Vec<FieldPattern>) {
    match value {
        // A directive such as `$patch: replace` acts on the whole map.
        Value::Object(members) if !members.is_empty() && !members.keys().any(|key| key.starts_with('$')) => {
            let is_item = path.last() == Some(&None);
            for (key, member) in members.iter().filter(|(key, _)| !(is_item && *key == "name")) {
                path.push(Some(Step::Key(key.clone())));
                add_leaves(member, path, leaves);
                path.pop();
            }
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            path.push(None);
            for item in items {
                add_leaves(item, path, leaves);
            }
            path.pop();
        }
        _ => leaves.push(FieldPattern(path.clone())),
    }
}
