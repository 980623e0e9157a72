//! A pod's annotations while injection changes them, and the patches that SidecarSets make to them.

use std::collections::BTreeMap;

use super::merge_patch::{self, Fault};
use super::recipe::{AnnotationPatch, PatchPolicy, Recipe};
use super::refuse;
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Edits, Map, Text};
use crate::formats::text::quoted;

pub struct Annotations<'a> {
    sent: Map<'a, Text<'a>>,
    changed: BTreeMap<String, String>,
}

impl<'a> Annotations<'a> {
    pub fn of(pod: ObjectMeta<'a>) -> Self {
        Self { sent: pod.annotations(), changed: BTreeMap::new() }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.changed.get(key).map(String::as_str).or_else(|| self.sent.get(key))
    }

    pub fn set(&mut self, key: impl Into<String>, value: impl Into<String>) {
        self.changed.insert(key.into(), value.into());
    }

    /// Where a finding about `key` points.
    pub fn field<'k>(&'k self, key: &'k str) -> Text<'k> {
        self.sent.entry(key)
    }

    pub fn patch(&mut self, recipe: &Recipe, check: &mut Check) {
        for AnnotationPatch { key, value, policy } in &recipe.annotations {
            match (policy, self.get(key)) {
                (PatchPolicy::Retain, Some(_)) => {}
                // A first pass copies the patch as it is, so a second must not merge it into itself.
                (PatchPolicy::MergeJson, Some(held)) if !held.is_empty() && held != value => {
                    match merge_patch::merge(held, value) {
                        Ok(merged) => self.set(key, merged),
                        Err(Fault::Target) => {
                            let set = quoted(&recipe.name);
                            check.deny(
                                self.field(key),
                                format_args!("must be a JSON object: SidecarSet {set} merges into it"),
                            );
                        }
                        Err(fault) => {
                            refuse(&recipe.name, &format!("its patch for annotation {} {fault}", quoted(key)), check)
                        }
                    }
                }
                _ => self.set(key, value),
            }
        }
    }

    pub fn write(self, edits: &mut Edits) {
        self.changed.into_iter().for_each(|(key, value)| edits.set(self.sent.entry(&key), value));
    }
}
