//! Puts sidecars, and what they need, among a pod's own.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::containers::{FittedContainer, was_injected};
use crate::admission::Check;
use crate::document::{Edits, View};
use crate::formats::text::quoted;
use crate::rules::kruise::sidecarset::recipe::Recipe;
use crate::rules::pod_spec::types::{Container, PodSpec};

/// A container that the pod was sent with.
struct SentContainer<'a> {
    container: Container<'a>,
    is_init: bool,
}

/// Puts each sidecar in the place of the container that has its name, or else before or after the pod's containers.
pub fn place_containers(
    spec: PodSpec<'_>,
    mut sidecars: Vec<FittedContainer<'_>>,
    sorts_by_name: bool,
    edits: &mut Edits,
    check: &mut Check,
) {
    // The sort is stable, so sidecars that do not go by name keep the order of their SidecarSets.
    sidecars.sort_by_key(|FittedContainer { sidecar, name, .. }| {
        let name_order = if sidecar.is_init || sorts_by_name { Some(*name) } else { None };
        (!sidecar.goes_first, name_order)
    });
    let sent = sent_containers(spec);
    let mut injected_by = HashMap::new();
    for FittedContainer { sidecar_set, sidecar, name, container, is_in_place } in sidecars {
        let list = if sidecar.is_init { spec.init_containers() } else { spec.containers() };
        let earlier_set = injected_by.insert(name, sidecar_set);
        match sent.get(name) {
            Some(held) if held.is_init == sidecar.is_init => {
                if let Some(earlier_set) = earlier_set {
                    warn_of_lost_sidecar(held.container, earlier_set, sidecar_set, check);
                } else if !was_injected(held.container) {
                    warn_of_replacement(held.container, sidecar_set, check);
                }
                // An earlier SidecarSet may just have replaced the sidecar that was in place.
                if !is_in_place || earlier_set.is_some() {
                    edits.set(held.container, container);
                }
            }
            Some(held) => deny_name_in_other_list(held.container, sidecar_set, check),
            None => {
                if let Some(earlier_set) = earlier_set {
                    deny_double_injection(name, earlier_set, sidecar_set, check);
                } else if sidecar.goes_first
                    && let Some(first) = list.first()
                {
                    edits.insert_before(first, container);
                } else {
                    edits.push(list, container);
                }
            }
        }
    }
}

/// The pod's init containers and containers, by name.
fn sent_containers(spec: PodSpec<'_>) -> HashMap<&str, SentContainer<'_>> {
    let init = spec.init_containers().iter().map(|container| SentContainer { container, is_init: true });
    let regular = spec.containers().iter().map(|container| SentContainer { container, is_init: false });
    init.chain(regular).map(|sent| (sent.container.name().get(), sent)).collect()
}

fn warn_of_replacement(held: Container<'_>, sidecar_set: &str, check: &mut Check) {
    let set = quoted(sidecar_set);
    check
        .warn(held, format_args!("SidecarSet {set} replaces {} with its sidecar", held.name()))
        .remedy("rename the container to keep it");
}

/// Warns that two SidecarSets replace one container. Kruise admits such a pod, and the later sidecar wins.
fn warn_of_lost_sidecar(held: Container<'_>, earlier_set: &str, sidecar_set: &str, check: &mut Check) {
    let other = quoted(earlier_set);
    let set = quoted(sidecar_set);
    let name = held.name();
    check
        .warn(held, format_args!("SidecarSets {other} and {set} both inject {name}, and only that of {set} is kept"))
        .remedy("rename one of them, or narrow a selector");
}

/// Denies a container that has the name of an init sidecar, or the other way round. A sidecar replaces only a container
/// of its own list, and a name must be unique across both lists.
fn deny_name_in_other_list(held: Container<'_>, sidecar_set: &str, check: &mut Check) {
    let set = quoted(sidecar_set);
    check
        .deny(held.name(), format_args!("{} is also the name of a sidecar of SidecarSet {set}", held.name()))
        .remedy("rename one of them");
}

fn deny_double_injection(name: &str, earlier_set: &str, sidecar_set: &str, check: &mut Check) {
    let other = quoted(earlier_set);
    let set = quoted(sidecar_set);
    let name = quoted(name);
    check
        .deny_request(format_args!("SidecarSets {other} and {set} both inject a container {name}"))
        .remedy("rename one of them, or narrow a selector");
}

/// Adds the volumes that the sidecars use. A volume of the pod's own wins over one of the same name.
pub fn add_volumes(spec: PodSpec<'_>, recipes: &[Arc<Recipe>], edits: &mut Edits) {
    let mut names: HashSet<&str> = spec.volumes().iter().map(|volume| volume.name().get()).collect();
    for volume in recipes.iter().flat_map(|recipe| &recipe.volumes) {
        if names.insert(&volume.name) {
            edits.push(spec.volumes(), volume.json.clone());
        }
    }
}

/// Adds the SidecarSets' pull secrets. Each name ends up in the pod once, even one that the pod itself repeats.
pub fn add_pull_secrets(spec: PodSpec<'_>, recipes: &[Arc<Recipe>], edits: &mut Edits) {
    let secrets = spec.image_pull_secrets();
    let mut names = HashSet::new();
    let mut distinct = Vec::new();
    for secret in secrets {
        if names.insert(secret.name().get()) {
            distinct.push(secret);
        }
    }
    if distinct.len() < secrets.len() {
        edits.set(secrets, Value::from_iter(distinct.iter().map(View::to_value)));
    }
    for name in recipes.iter().flat_map(|recipe| &recipe.pull_secrets) {
        if names.insert(name) {
            edits.push(secrets, json!({"name": name}));
        }
    }
}
