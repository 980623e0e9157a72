//! Fits a sidecar to a pod: what it shares with the pod's containers, and what it copies from them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Map, Value, json};

use super::annotations::Annotations;
use super::recipe::{MARK, Recipe, Sidecar, Transfer};
use super::records::VERSIONS;
use crate::document::{List, Text, View};
use crate::rules::Context;
use crate::rules::kruise::pods::launch_priority::{self, BARRIER};
use crate::rules::kruise::pods::liveness_probe;
use crate::rules::kruise::sidecarset::transfer::Source;
use crate::rules::pod_spec::types::{Container, EnvVar, Pod};

static VARIABLE_REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$\(([-._a-zA-Z][-._a-zA-Z0-9]*)\)").ok());

/// A container, ready to go into the pod.
pub struct Fitted<'r> {
    pub sidecar: &'r Sidecar,
    pub name: &'r str,
    pub container: Value,
}

/// The pod that receives the sidecars.
pub struct Host<'a> {
    pod: Pod<'a>,
    annotations: &'a Annotations<'a>,
    recipes: &'a [Arc<Recipe>],
    /// What an earlier pass injected and this one will again, by name. A sidecar takes nothing from these, so that
    /// each pass sees the pod that the first did.
    earlier: HashMap<&'a str, Container<'a>>,
    /// The containers whose liveness probes an earlier pass moved into an annotation.
    moved_probes: HashSet<String>,
    sizing_targets: OnceCell<Vec<Container<'a>>>,
}

#[derive(Clone)]
struct Lists {
    env: Vec<Value>,
    mounts: Vec<Value>,
    devices: Vec<Value>,
}

/// Whether injection has put the container there, whatever else it sets that variable to.
pub fn was_injected(container: Container<'_>) -> bool {
    container.env().iter().any(|variable| variable.name() == MARK && variable.value() == "true")
}

/// Whether Kruise takes the container for a sidecar. It goes by the first definition of the mark.
pub fn counts_as_sidecar(container: Container<'_>) -> bool {
    container.env().iter().find(|variable| variable.name() == MARK).is_some_and(|mark| mark.value() == "true")
}

impl<'a> Host<'a> {
    pub fn new(pod: Pod<'a>, annotations: &'a Annotations<'a>, recipes: &'a [Arc<Recipe>], cx: &Context<'_>) -> Self {
        let all = pod.spec().init_containers().iter().chain(pod.spec().containers());
        let mut injected: HashMap<&str, Container<'a>> = all
            .filter(|container| was_injected(*container))
            .map(|container| (container.name().get(), container))
            .collect();
        let names = recipes.iter().flat_map(|recipe| &recipe.sidecars).flat_map(Sidecar::names);
        let earlier: HashMap<_, _> = names.filter_map(|name| injected.remove_entry(name.as_str())).collect();
        let moved_probes = if earlier.is_empty() { HashSet::new() } else { liveness_probe::moved(pod.metadata(), cx) };
        Self { pod, annotations, recipes, earlier, moved_probes, sizing_targets: OnceCell::new() }
    }

    /// One container, or a hot pair. `is_current` if the pod says that it already has this revision.
    pub fn fit<'r>(&self, sidecar: &'r Sidecar, is_current: bool) -> Result<Vec<Fitted<'r>>, String> {
        let mut fields = sidecar.container.clone();
        if let Some(sizing) = &sidecar.sizing {
            fields.insert("resources".into(), sizing.resources(self.sizing_targets().iter().copied())?);
        }
        let finish = |name: &'r str, mut fields: Map<String, Value>, mut lists: Lists| {
            if sidecar.hot_pair.is_some() {
                fields.insert("name".into(), name.into());
                lists.env.extend(VERSIONS.map(|(prefix, variable)| version_variable(variable, prefix, name)));
            }
            if let Some(earlier) = self.earlier.get(name).filter(|_| is_current) {
                self.keep_inherited(sidecar, *earlier, &mut lists);
                if self.moved_probes.contains(name) {
                    fields.shift_remove("livenessProbe");
                }
            }
            let lists = [("env", lists.env), ("volumeMounts", lists.mounts), ("volumeDevices", lists.devices)];
            let filled = lists.into_iter().filter(|(_, items)| !items.is_empty());
            fields.extend(filled.map(|(key, items)| (key.into(), items.into())));
            Fitted { sidecar, name, container: fields.into() }
        };
        let lists = self.lists(sidecar);
        let Some(pair) = &sidecar.hot_pair else { return Ok(vec![finish(&sidecar.name, fields, lists)]) };
        let ([first, second], mut idle) = (&pair.names, fields.clone());
        idle.insert("image".into(), pair.idle_image.as_str().into());
        Ok(vec![finish(first, fields, lists.clone()), finish(second, idle, lists)])
    }

    /// The sidecar's own entries win, then the first that the pod has for each name or path.
    fn lists(&self, sidecar: &Sidecar) -> Lists {
        let mut lists =
            Lists { env: sidecar.env.clone(), mounts: sidecar.mounts.clone(), devices: sidecar.devices.clone() };
        if !sidecar.shares_mounts && !sidecar.shares_devices && sidecar.transfers.is_empty() {
            return lists;
        }
        let mut variables: Vec<EnvVar<'a>> =
            sidecar.transfers.iter().flat_map(|transfer| self.transferred(transfer)).collect();
        let mut paths: HashSet<&str> =
            texts(&sidecar.mounts, "mountPath").chain(texts(&sidecar.devices, "devicePath")).collect();
        for donor in self.donors().filter(|_| sidecar.shares_mounts) {
            let mounts = donor.volume_mounts().iter().filter(|mount| paths.insert(mount.mount_path().get()));
            lists.mounts.extend(mounts.map(|mount| mount.to_value()));
            variables.extend(sub_path_variables(donor));
        }
        if sidecar.shares_devices {
            let devices = self.donors().flat_map(|donor| donor.volume_devices());
            let devices = devices.filter(|device| paths.insert(device.device_path().get()));
            lists.devices.extend(devices.map(|device| device.to_value()));
        }
        let mut names: HashSet<&str> = texts(&sidecar.env, "name").collect();
        let variables = variables.into_iter().filter(|variable| names.insert(variable.name().get()));
        lists.env.extend(variables.map(|variable| variable.to_value()));
        lists
    }

    fn own_containers(&self) -> impl Iterator<Item = Container<'a>> {
        self.pod.spec().containers().iter().filter(|container| !self.earlier.contains_key(container.name().get()))
    }

    /// The containers whose mounts and devices are shared.
    fn donors(&self) -> impl Iterator<Item = Container<'a>> {
        self.own_containers().filter(|container| !counts_as_sidecar(*container))
    }

    fn sizing_targets(&self) -> &[Container<'a>] {
        self.sizing_targets.get_or_init(|| {
            let sidecars = self.recipes.iter().flat_map(|recipe| &recipe.sidecars).map(|sidecar| sidecar.name.as_str());
            let excluded: HashSet<&str> = sidecars.chain(self.earlier.keys().copied()).collect();
            self.pod
                .spec()
                .lasting_containers()
                .filter(|container| !excluded.contains(container.name().get()))
                .collect()
        })
    }

    fn source_of<'s>(&'s self, transfer: &'s Transfer) -> &'s str {
        match &transfer.source {
            Source::Named(name) => name,
            Source::Label(key) => self.pod.metadata().label(key).unwrap_or_default(),
            Source::Annotation(key) => self.annotations.get(key).unwrap_or_default(),
        }
    }

    /// In order of name, the last definition of each.
    fn transferred(&self, transfer: &Transfer) -> impl Iterator<Item = EnvVar<'a>> + use<'a> {
        let source = self.source_of(transfer);
        let env =
            self.own_containers().filter(|container| container.name() == source).flat_map(|container| container.env());
        let named = env.map(|variable| (variable.name().get(), variable));
        BTreeMap::from_iter(named.filter(|(name, _)| transfer.variables.contains(*name))).into_values()
    }

    /// An earlier pass may have given the sidecar things that this one cannot derive: those of a container that was
    /// replaced, and its launch barrier. A list that differs only by such things stays as it is.
    fn keep_inherited(&self, sidecar: &Sidecar, earlier: Container<'a>, lists: &mut Lists) {
        let volumes: HashSet<&str> = self.pod.spec().volumes().iter().map(|volume| volume.name().get()).collect();
        let exists = |volume: Text<'a>| volumes.contains(volume.get());
        keep(&mut lists.mounts, &sidecar.mounts, earlier.volume_mounts(), |mount| {
            sidecar.shares_mounts && exists(mount.name())
        });
        keep(&mut lists.devices, &sidecar.devices, earlier.volume_devices(), |device| {
            sidecar.shares_devices && exists(device.name())
        });

        let orphaned = sidecar.transfers.iter().filter(|transfer| self.earlier.contains_key(self.source_of(transfer)));
        let mut inherited: HashSet<&str> =
            orphaned.flat_map(|transfer| &transfer.variables).map(String::as_str).collect();
        if lists.mounts.len() == earlier.volume_mounts().len() {
            inherited.extend(sub_path_variables(earlier).iter().map(|variable| variable.name().get()));
        }
        inherited.extend(launch_priority::applies(self.pod).then_some(BARRIER));
        keep(&mut lists.env, &sidecar.env, earlier.env(), |variable| inherited.contains(variable.name().get()));
    }
}

/// Makes `fresh` a copy of `earlier`, if that starts with the sidecar's `own` items, has the rest of `fresh` in any
/// order, and beside them only what `may_stay`.
fn keep<'a, V: View<'a>>(fresh: &mut Vec<Value>, own: &[Value], earlier: List<'a, V>, may_stay: impl Fn(V) -> bool) {
    let held = Vec::from_iter(earlier.iter().map(|item| item.to_value()));
    let mut wanted: HashSet<&Value> = fresh.iter().skip(own.len()).collect();
    let mut taken = earlier.iter().zip(&held).skip(own.len());
    if held.starts_with(own) && taken.all(|(item, value)| wanted.remove(value) || may_stay(item)) && wanted.is_empty() {
        *fresh = held;
    }
}

fn texts<'v>(objects: &'v [Value], key: &'static str) -> impl Iterator<Item = &'v str> {
    objects.iter().map(move |object| object[key].as_str().unwrap_or_default())
}

/// The variables that the container's `subPathExpr`s expand, each as it is first defined.
fn sub_path_variables(container: Container<'_>) -> Vec<EnvVar<'_>> {
    let expressions = container.volume_mounts().iter().filter_map(|mount| mount.sub_path_expr().opt());
    let mut names = expressions
        .flat_map(|expression| VARIABLE_REFERENCE.iter().flat_map(move |pattern| pattern.captures_iter(expression)))
        .filter_map(|reference| Some(reference.get(1)?.as_str()))
        .peekable();
    let mut defined = HashMap::new();
    if names.peek().is_some() {
        container.env().iter().for_each(|variable| _ = defined.entry(variable.name().get()).or_insert(variable));
    }
    names.filter_map(|name| defined.remove(name)).collect()
}

fn version_variable(variable: &str, prefix: &str, container: &str) -> Value {
    let path = format!("metadata.annotations['{prefix}/{container}']");
    json!({"name": variable, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": path}}})
}
