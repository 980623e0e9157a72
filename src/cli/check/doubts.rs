//! What a file does not show of the object that the cluster will get.
//!
//! A field is *open* if something will write it on the way: a variable is substituted, SOPS decrypts it, or Kustomize
//! patches it. A finding that could be due to an open field is *in doubt*, and is not reported as a fault.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::tree::ManifestInTree;
use crate::admission::{Finding, Severity};
use crate::cli::input::kustomize::{FieldPattern, Layer};
use crate::document::{Document, Step};
use crate::rules::{self, Family};

/// Matches text that a tool will replace: a variable of Flux, envsubst or Kustomize, a template's action, SOPS's
/// ciphertext, or a reference of argocd-vault-plugin.
static PLACEHOLDER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\$\{[^}]+\}|\$[A-Z_][A-Z0-9_]+|\$\([A-Za-z_][A-Za-z0-9_.-]*\)|\{\{.+\}\}|ENC\[AES256_GCM,|<path:.+>")
        .ok()
});

/// The keys that hold free text, such as shell scripts. No other field's validity depends on them.
const FREE_TEXT: &[&str] = &["annotations", "args", "command", "env"];
/// The keys whose value decides which of their neighbours are allowed.
const SWITCHES: &[&str] = &["clusterIP", "completionMode", "kind", "operator", "privileged", "recordType", "type"];
/// Pairs of keys whose fields must agree. An open field under the first key can cause a finding under the second.
const TIES: &[(&str, &str)] = &[
    ("labels", "selector"),
    ("selector", "labels"),
    ("limits", "requests"),
    ("requests", "limits"),
    ("volumes", "volumeMounts"),
    ("volumes", "volumeDevices"),
    ("volumeClaimTemplates", "volumeMounts"),
    ("volumeClaimTemplates", "volumeDevices"),
];

/// The doubts about one change, with the objects that it is played with.
pub struct Doubts {
    new: Value,
    /// The old object, or `Null` for a create.
    old: Value,
    /// The paths of the values that hold a placeholder, in either object.
    placeholders: Vec<Vec<Step>>,
    /// The fields that a kustomization writes, in either object.
    patched: Vec<FieldPattern>,
    /// Whether a kustomization patches or labels the object, and so may supply what is absent.
    is_completed: bool,
    /// Whether the object's file lies beside a kustomization and none lists it. It may be a patch that is switched off.
    is_stray: bool,
}

impl Doubts {
    /// The doubts about the change from `old` to `new`, or `None` if the files show all of it.
    pub fn about(new: ManifestInTree<'_>, old: Option<ManifestInTree<'_>>) -> Option<Self> {
        let to_value = |side: ManifestInTree<'_>| serde_json::to_value(&side.manifest.object).unwrap_or_default();
        let mut doubts = Self {
            new: to_value(new),
            old: old.map(to_value).unwrap_or_default(),
            placeholders: Vec::new(),
            patched: Vec::new(),
            is_completed: false,
            is_stray: new.tree.kustomizations.is_stray(new.manifest.file()),
        };
        for object in [&doubts.new, &doubts.old] {
            find_placeholders(object, &mut Vec::new(), &mut doubts.placeholders);
        }
        for ManifestInTree { manifest, tree } in [new].into_iter().chain(old) {
            let layers = tree.kustomizations.over(manifest.file());
            for alteration in Layer::alterations_of(&layers, &manifest.object) {
                doubts.patched.extend(alteration.fields.iter().cloned());
                doubts.is_completed |= alteration.completes;
            }
        }
        let has_open_fields = !doubts.placeholders.is_empty() || !doubts.patched.is_empty();
        if has_open_fields || doubts.is_completed || doubts.is_stray { Some(doubts) } else { None }
    }

    /// Sets to null each open value at which one of `findings` points, and says whether there was one. A value of the
    /// wrong type stops the rules, so the change must be played again for them to judge the rest.
    pub fn blank_faulted(&mut self, findings: &[Finding]) -> bool {
        let mut has_blanked = false;
        for finding in findings.iter().filter(|finding| !finding.is_unknown_field) {
            let path = &finding.path.0[..];
            let is_patched = self.patched.iter().any(|pattern| pattern.0.len() == path.len() && pattern.meets(path));
            if !is_identity(path)
                && let Some(value) = value_at_mut(&mut self.new, path)
                && value.as_str().is_some_and(|text| is_patched || has_placeholder(text))
            {
                *value = Value::Null;
                has_blanked = true;
            }
        }
        has_blanked
    }

    /// Gives the old object the new one's value wherever either has a placeholder, since nothing shows that it changes.
    /// Says whether that made a difference.
    pub fn align_old(&mut self) -> bool {
        let mut has_aligned = false;
        for path in &self.placeholders {
            let new = value_at(&self.new, path).unwrap_or(&Value::Null);
            if let Some(old) = value_at_mut(&mut self.old, path).filter(|old| *old != new) {
                *old = new.clone();
                has_aligned = true;
            }
        }
        has_aligned
    }

    /// The new object, with the values that have been blanked so far.
    pub fn new_object(&self) -> Option<Document> {
        to_document(&self.new)
    }

    /// The old object as it has been aligned so far, or `None` for a create.
    pub fn old_object(&self) -> Option<Document> {
        to_document(&self.old)
    }

    pub fn is_in_doubt(&self, finding: &Finding) -> bool {
        let path = &finding.path.0[..];
        if finding.severity > Severity::Warning {
            return false;
        }
        // Keys are substituted too, and a patch's directives start with a dollar sign.
        let is_open_key = |key: &str| has_placeholder(key) || self.is_stray && key.starts_with('$');
        if keys(path).any(is_open_key) {
            return true;
        }
        if finding.is_unknown_field {
            return false;
        }
        if !self.placeholders.is_empty() && has_placeholder(&finding.problem) {
            return true;
        }
        // The other families point at the whole object for reasons that lie outside it.
        if path.is_empty() && rules::find(finding.rule).map(|rule| rule.family) != Ok(Family::Kubernetes) {
            return false;
        }
        let value = value_at(&self.new, path).unwrap_or(&Value::Null);
        self.is_completed && is_absent_or_empty(value)
            || self.is_stray && may_be_partial(value, path)
            || self.patched.iter().any(|open| bears_on(open, path))
            || self.placeholders.iter().any(|open| {
                let is_free_text = keys(open).any(|key| FREE_TEXT.contains(&key));
                if is_free_text { path == open } else { bears_on(&FieldPattern::exact(open), path) }
            })
    }
}

/// Whether `value` holds nothing yet, so that a kustomization may supply it.
fn is_absent_or_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::String(text) => text.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether a finding on `value` may only show that its file is a patch. A patch leaves out fields, holds parts of maps
/// and lists, and refers to what is in the object that it patches.
fn may_be_partial(value: &Value, path: &[Step]) -> bool {
    matches!(value, Value::Null | Value::Array(_) | Value::Object(_))
        || TIES.iter().any(|(_, dependent)| ends_near(path, dependent))
}

fn to_document(value: &Value) -> Option<Document> {
    if value.is_null() { None } else { Document::from_value(value).ok() }
}

/// Whether the value of the field `open` could cause a finding at `path`.
fn bears_on(open: &FieldPattern, path: &[Step]) -> bool {
    if open.keys().next() == Some("metadata") {
        return !path.is_empty() && open.meets(path);
    }
    let is_switch = open.keys().last().is_some_and(|key| SWITCHES.contains(&key));
    // A switch bears on all that its parent holds, so the last step of its path is not compared.
    let compared_steps = if is_switch { open.0.len() - 1 } else { open.0.len() };
    let neighbourhood = &path[..path.len().min(compared_steps)];
    open.meets(neighbourhood)
        || TIES.iter().any(|(cause, dependent)| ends_near(path, dependent) && open.keys().any(|key| key == *cause))
}

/// Whether `key` is the last key of `path`, or the one before.
fn ends_near(path: &[Step], key: &str) -> bool {
    keys(path).rev().take(2).any(|last| last == key)
}

/// Whether `path` is one of the fields that say which object this is. Without it, the object would be judged as
/// another.
fn is_identity(path: &[Step]) -> bool {
    matches!(Vec::from_iter(keys(path))[..], ["apiVersion" | "kind"] | ["metadata", "name" | "namespace"])
}

fn has_placeholder(text: &str) -> bool {
    text.contains(['$', '{', '[', '<']) && PLACEHOLDER.as_ref().is_some_and(|placeholder| placeholder.is_match(text))
}

fn find_placeholders(value: &Value, path: &mut Vec<Step>, found: &mut Vec<Vec<Step>>) {
    let children: Vec<(Step, &Value)> = match value {
        Value::String(text) if has_placeholder(text) => {
            found.push(path.clone());
            return;
        }
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (Step::Index(at), item)).collect(),
        Value::Object(members) => members.iter().map(|(key, member)| (Step::Key(key.clone()), member)).collect(),
        _ => return,
    };
    for (step, child) in children {
        path.push(step);
        find_placeholders(child, path, found);
        path.pop();
    }
}

fn keys(path: &[Step]) -> impl DoubleEndedIterator<Item = &str> {
    path.iter().filter_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
}

fn value_at<'v>(value: &'v Value, path: &[Step]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get(key),
        Step::Index(at) => value.get(at),
    })
}

fn value_at_mut<'v>(value: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(at) => value.get_mut(at),
    })
}
