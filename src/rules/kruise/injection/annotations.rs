//! A pod's annotations while injection changes them, and the patches that SidecarSets make to them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::merge_patch::{self, MergePatchError};
use super::refuse;
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Edits, Map, Text};
use crate::formats::text::quoted;
use crate::rules::kruise::sidecarset::recipe::{AnnotationPatch, PatchPolicy, Recipe};

/// The annotations that a pod was sent with, and the changes to them that are not yet edits.
pub struct PodAnnotations<'a> {
    sent: Map<'a, Text<'a>>,
    changed: BTreeMap<String, String>,
}

/// A patch to one annotation, and the SidecarSet that makes it.
struct PatchOfSet<'r> {
    sidecar_set: &'r str,
    patch: &'r AnnotationPatch,
}

/// A merge patch that could not be applied, and the SidecarSet that it came from.
struct FailedPatch<'r> {
    sidecar_set: &'r str,
    cause: MergePatchError,
}

impl<'a> PodAnnotations<'a> {
    pub fn of(pod: ObjectMeta<'a>) -> Self {
        Self { sent: pod.annotations(), changed: BTreeMap::new() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.changed.get(key).map(String::as_str).or_else(|| self.sent.get(key))
    }

    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.changed.insert(key.into(), value.into());
    }

    /// The field that a finding about the annotation `key` points to.
    pub fn field<'k>(&'k self, key: &'k str) -> Text<'k> {
        self.sent.entry(key)
    }

    /// Applies the `patchPodMetadata` of each recipe, in order.
    pub fn patch(&mut self, recipes: &[Arc<Recipe>], check: &mut Check) {
        let mut by_key: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for recipe in recipes {
            for patch in &recipe.annotations {
                by_key.entry(&patch.key).or_default().push(PatchOfSet { sidecar_set: &recipe.name, patch });
            }
        }
        for (key, patches) in by_key {
            let held = self.sent.get(key);
            // A first pass copies a merge patch as it is, `null`s and all, so a second must not merge it again.
            if held.is_some() && patched(None, &patches).is_ok_and(|from_nothing| from_nothing.as_deref() == held) {
                continue;
            }
            match patched(held, &patches) {
                Ok(value) => self.set(key, value.unwrap_or_default()),
                Err(FailedPatch { sidecar_set, cause: MergePatchError::Target }) => {
                    let set = quoted(sidecar_set);
                    check.deny(self.field(key), format_args!("must be a JSON object: SidecarSet {set} merges into it"));
                }
                Err(FailedPatch { sidecar_set, cause }) => {
                    refuse(sidecar_set, &format!("its patch for annotation {} {cause}", quoted(key)), check);
                }
            }
        }
    }

    pub fn write(self, edits: &mut Edits) {
        for (key, value) in self.changed {
            edits.set(self.sent.entry(&key), value);
        }
    }
}

/// The value of one annotation after `patches`, given the value that the pod `held` before them.
fn patched<'p>(held: Option<&'p str>, patches: &[PatchOfSet<'p>]) -> Result<Option<Cow<'p, str>>, FailedPatch<'p>> {
    let mut value = held.map(Cow::from);
    for &PatchOfSet { sidecar_set, patch } in patches {
        let next = match (patch.policy, value) {
            (PatchPolicy::Retain, Some(current)) => current,
            (PatchPolicy::MergeJson, Some(current)) if !current.is_empty() => {
                merge_patch::merge(&current, &patch.value).map_err(|cause| FailedPatch { sidecar_set, cause })?.into()
            }
            _ => patch.value.as_str().into(),
        };
        value = Some(next);
    }
    Ok(value)
}
