//! Asks the memory what a namespace or a CRD holds that no list has shown.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::MAX_NAMED;
use super::obstacle::which_are_protected;
use super::remembered::{self, Objects};
use crate::cluster::{Entries, Lookup, ResourceName};
use crate::formats::text::{first_few, quoted};
use crate::rules::Context;

/// The titles of the remembered objects.
#[derive(Default)]
pub struct Recalled(Vec<String>);

impl Recalled {
    fn add(&mut self, kind: &ResourceName, objects: &Objects, namespace: &str) {
        let place = if namespace.is_empty() { String::new() } else { format!(" in {}", quoted(namespace)) };
        self.0.extend(objects.names.iter().map(|name| format!("{kind} {}{place}", quoted(name))));
        if objects.more {
            self.0.push(format!("{kind}{place} whose names were too many to remember"));
        }
    }

    /// The phrase "X and Y, which are protected from deletion", or `None` if nothing is remembered.
    pub fn phrase(&self) -> Option<String> {
        if self.0.is_empty() {
            return None;
        }
        let named = first_few(self.0.iter().take(MAX_NAMED), self.0.len() > MAX_NAMED);
        Some(format!("{named}, {}", which_are_protected(self.0.len())))
    }
}

/// The entries of wicket's records, read afresh. There are none unless `protection/memory` is enforced.
pub async fn read(cx: &Context<'_>) -> Lookup<Arc<Entries>> {
    match cx.cluster.records() {
        Some(records) if cx.settings.protection.remembers => {
            cx.cluster.before_deadline(records.read(Duration::ZERO)).await?
        }
        _ => Ok(Arc::default()),
    }
}

/// What is remembered in `namespace`. The kinds that have been `listed` are left out, since a list that succeeds
/// overrules the memory.
pub fn in_namespace(memory: &Entries, namespace: &str, listed: &HashSet<ResourceName>) -> Lookup<Recalled> {
    let mut recalled = Recalled::default();
    for (kind, objects) in remembered::in_namespace(memory, namespace)? {
        let kind = ResourceName::split(&kind);
        if !listed.contains(&kind) {
            recalled.add(&kind, &objects, "");
        }
    }
    Ok(recalled)
}

/// What is remembered of `kind`, in every namespace.
pub fn of_kind(memory: &Entries, kind: &ResourceName) -> Lookup<Recalled> {
    let mut recalled = Recalled::default();
    for (namespace, objects) in remembered::of_kind(memory, kind)? {
        recalled.add(kind, &objects, &namespace);
    }
    Ok(recalled)
}
