//! Fits a sidecar to a pod: what it shares with the pod's containers, and what it copies from them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Map, Value, json};

use super::annotations::PodAnnotations;
use super::bookkeeping::VERSION_VARIABLES;
use super::intact::holds_all;
use crate::document::{Document, View};
use crate::rules::kruise::pods::launch_priority::{self, BARRIER_VARIABLE};
use crate::rules::kruise::pods::liveness_probe::MovedProbes;
use crate::rules::kruise::sidecarset::recipe::{EnvTransfer, INJECTED_VARIABLE, Recipe, Sidecar};
use crate::rules::kruise::sidecarset::transfer::SourceContainer;
use crate::rules::pod_spec::types::{Container, EnvVar, Pod, Probe};
use crate::rules::{Difference, Release};

static VARIABLE_REFERENCE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$\(([-._a-zA-Z][-._a-zA-Z0-9]*)\)").ok());

/// A container, ready to go into the pod.
pub struct FittedContainer<'r> {
    /// The name of the SidecarSet that it comes from.
    pub sidecar_set: &'r str,
    pub sidecar: &'r Sidecar,
    pub name: &'r str,
    pub container: Value,
    /// Whether the pod has it from an earlier pass. That one stays, with whatever others have added to it since.
    pub is_in_place: bool,
}

/// The pod that receives the sidecars.
pub struct ReceivingPod<'a> {
    pod: Pod<'a>,
    annotations: &'a PodAnnotations<'a>,
    recipes: &'a [Arc<Recipe>],
    release: Release,
    /// The containers that an earlier pass injected and this one will inject again, by name. A sidecar takes nothing
    /// from these, so that each pass sees the pod that the first did.
    earlier: HashMap<&'a str, Container<'a>>,
    /// The liveness probes that an earlier pass moved into an annotation, by container.
    moved_probes: HashMap<&'a str, Probe<'a>>,
    /// The names of the volumes that the pod will have.
    volumes: OnceCell<HashSet<&'a str>>,
    /// The containers that a `resourcesPolicy` may size a sidecar by.
    sizing_targets: OnceCell<Vec<Container<'a>>>,
}

/// The three lists of a sidecar to which the pod's own containers can add.
#[derive(Clone)]
struct ContainerLists {
    env: Vec<Value>,
    mounts: Vec<Value>,
    devices: Vec<Value>,
}

impl ContainerLists {
    /// The container that has `fields` and those of these lists that are not empty.
    fn into_container(self, mut fields: Map<String, Value>) -> Value {
        for (key, items) in [("env", self.env), ("volumeMounts", self.mounts), ("volumeDevices", self.devices)] {
            if !items.is_empty() {
                fields.insert(key.into(), items.into());
            }
        }
        fields.into()
    }
}

/// Whether injection has put the container there: any of its definitions of [`INJECTED_VARIABLE`] is `true`.
pub fn was_injected(container: Container<'_>) -> bool {
    container.env().iter().any(|variable| variable.name() == INJECTED_VARIABLE && variable.value() == "true")
}

/// Whether Kruise takes the container for a sidecar. Kruise reads only the first definition of [`INJECTED_VARIABLE`].
pub fn counts_as_sidecar(container: Container<'_>) -> bool {
    container
        .env()
        .iter()
        .find(|variable| variable.name() == INJECTED_VARIABLE)
        .is_some_and(|mark| mark.value() == "true")
}

impl<'a> ReceivingPod<'a> {
    pub fn new(
        pod: Pod<'a>,
        annotations: &'a PodAnnotations<'a>,
        recipes: &'a [Arc<Recipe>],
        moved_probes: &'a MovedProbes,
        release: Release,
    ) -> Self {
        let all = pod.spec().init_containers().iter().chain(pod.spec().containers());
        let mut injected: HashMap<&str, Container<'a>> = all
            .filter(|container| was_injected(*container))
            .map(|container| (container.name().get(), container))
            .collect();
        let mut earlier = HashMap::new();
        for name in recipes.iter().flat_map(|recipe| &recipe.sidecars).flat_map(Sidecar::names) {
            if let Some((name, container)) = injected.remove_entry(name.as_str()) {
                earlier.insert(name, container);
            }
        }
        let moved_probes = moved_probes.by_container();
        Self {
            pod,
            annotations,
            recipes,
            release,
            earlier,
            moved_probes,
            volumes: OnceCell::new(),
            sizing_targets: OnceCell::new(),
        }
    }

    /// The container that `sidecar` becomes in this pod, or the two of a hot pair. `is_current` says that the pod's
    /// annotation already has the hash of this revision of `sidecar_set`.
    pub fn fit<'r>(
        &self,
        sidecar_set: &'r str,
        sidecar: &'r Sidecar,
        is_current: bool,
    ) -> Result<Vec<FittedContainer<'r>>, String> {
        let mut fields = sidecar.container.clone();
        if let Some(sizing) = &sidecar.sizing {
            fields.insert("resources".into(), sizing.resources(self.sizing_targets().iter().copied())?);
        }
        let lists = self.lists(sidecar);
        let fitted = |name: &'r str, container: Value| {
            let is_in_place = is_current && self.has_intact(sidecar, name, &container);
            FittedContainer { sidecar_set, sidecar, name, container, is_in_place }
        };
        let Some(pair) = &sidecar.hot_pair else {
            return Ok(vec![fitted(&sidecar.name, lists.into_container(fields))]);
        };
        let [working_name, idle_name] = &pair.names;
        let mut idle_fields = fields.clone();
        idle_fields.insert("image".into(), pair.idle_image.as_str().into());
        let working = hot_container(working_name, fields, lists.clone());
        let idle = hot_container(idle_name, idle_fields, lists);
        Ok(vec![fitted(working_name, working), fitted(idle_name, idle)])
    }

    /// The sidecar's lists, with what it shares or copies from the pod. For each name or path, the sidecar's own entry
    /// wins, and otherwise the first that the pod has.
    fn lists(&self, sidecar: &Sidecar) -> ContainerLists {
        let mut lists = ContainerLists {
            env: sidecar.env.clone(),
            mounts: sidecar.mounts.clone(),
            devices: sidecar.devices.clone(),
        };
        if !sidecar.shares_mounts && !sidecar.shares_devices && sidecar.transfers.is_empty() {
            return lists;
        }
        let mut variables: Vec<EnvVar<'a>> =
            sidecar.transfers.iter().flat_map(|transfer| self.transferred(transfer)).collect();
        let mut paths: HashSet<&str> = texts(&sidecar.mounts, "mountPath").collect();
        if self.release.has(Difference::SidecarDevices) {
            paths.extend(texts(&sidecar.devices, "devicePath"));
        }
        if sidecar.shares_mounts {
            for donor in self.donors() {
                for mount in donor.volume_mounts() {
                    if paths.insert(mount.mount_path().get()) {
                        lists.mounts.push(mount.to_value());
                    }
                }
                variables.extend(sub_path_variables(donor));
            }
        }
        if sidecar.shares_devices {
            for device in self.donors().flat_map(|donor| donor.volume_devices()) {
                if paths.insert(device.device_path().get()) {
                    lists.devices.push(device.to_value());
                }
            }
        }
        let mut names: HashSet<&str> = texts(&sidecar.env, "name").collect();
        for variable in variables {
            if names.insert(variable.name().get()) {
                lists.env.push(variable.to_value());
            }
        }
        lists
    }

    /// The pod's containers, without the sidecars of an earlier pass.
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

    /// The name of the container that `transfer` copies from.
    fn source_of<'s>(&'s self, transfer: &'s EnvTransfer) -> &'s str {
        match &transfer.source {
            SourceContainer::Named(name) => name,
            SourceContainer::Label(key) => self.pod.metadata().label(key).unwrap_or_default(),
            SourceContainer::Annotation(key) => self.annotations.get(key).unwrap_or_default(),
        }
    }

    /// The variables that `transfer` copies, in order of name. Of several with one name, the last is taken.
    fn transferred(&self, transfer: &EnvTransfer) -> impl Iterator<Item = EnvVar<'a>> + use<'a> {
        let source = self.source_of(transfer);
        let env =
            self.own_containers().filter(|container| container.name() == source).flat_map(|container| container.env());
        let named = env.map(|variable| (variable.name().get(), variable));
        BTreeMap::from_iter(named.filter(|(name, _)| transfer.variables.contains(*name))).into_values()
    }

    /// Whether the pod has the container `name` from an earlier pass, and it can stand for `fresh`.
    fn has_intact(&self, sidecar: &Sidecar, name: &str, fresh: &Value) -> bool {
        let Some(&earlier) = self.earlier.get(name) else { return false };
        let Ok(fresh) = Document::from_value(fresh) else { return false };
        let fresh: Container<'_> = fresh.view();
        holds_all(earlier, fresh, self.moved_probes.get(name).copied())
            && self.has_volumes_of(earlier, fresh)
            && !self.has_stale_variable(sidecar, earlier, fresh)
            && !sidecar.sizing.as_ref().is_some_and(|sizing| sizing.has_stale_limit(earlier, fresh))
    }

    /// Whether the pod still has each volume that only `earlier` uses. A copy of a pod may have lost a volume that its
    /// sidecar shared.
    fn has_volumes_of(&self, earlier: Container<'a>, fresh: Container<'_>) -> bool {
        let volumes = self.volumes.get_or_init(|| {
            let of_pod = self.pod.spec().volumes().iter().map(|volume| volume.name().get());
            let of_sidecars = self.recipes.iter().flat_map(|recipe| &recipe.volumes).map(|volume| volume.name.as_str());
            of_pod.chain(of_sidecars).collect()
        });
        let needed_anyway: HashSet<&str> = volume_names(fresh).collect();
        volume_names(earlier).all(|name| volumes.contains(name) || needed_anyway.contains(name))
    }

    /// Whether `earlier` has a variable whose reason is gone. A copy of a pod may have lost a variable that its sidecar
    /// took over, or the launch order that its barrier served.
    fn has_stale_variable(&self, sidecar: &Sidecar, earlier: Container<'a>, fresh: Container<'_>) -> bool {
        // What came from a container that a sidecar has since replaced cannot be checked.
        let transfers =
            sidecar.transfers.iter().filter(|transfer| !self.earlier.contains_key(self.source_of(transfer)));
        let mut stale: HashSet<&str> = transfers.flat_map(|transfer| &transfer.variables).map(String::as_str).collect();
        if !launch_priority::applies(self.pod) {
            stale.insert(BARRIER_VARIABLE);
        }
        for variable in fresh.env() {
            stale.remove(variable.name().get());
        }
        earlier.env().iter().any(|variable| stale.contains(variable.name().get()))
    }
}

fn volume_names(container: Container<'_>) -> impl Iterator<Item = &str> {
    let mounts = container.volume_mounts().iter().map(|mount| mount.name().get());
    mounts.chain(container.volume_devices().iter().map(|device| device.name().get()))
}

/// The string under `key` in each of `objects`.
fn texts<'v>(objects: &'v [Value], key: &'static str) -> impl Iterator<Item = &'v str> {
    objects.iter().map(move |object| object[key].as_str().unwrap_or_default())
}

/// The variables that the container's `subPathExpr`s expand, each as it is first defined.
fn sub_path_variables(container: Container<'_>) -> Vec<EnvVar<'_>> {
    let expressions = container.volume_mounts().iter().filter_map(|mount| mount.sub_path_expr().opt());
    let names: Vec<&str> = expressions.flat_map(referenced_names).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let mut defined = HashMap::new();
    for variable in container.env() {
        defined.entry(variable.name().get()).or_insert(variable);
    }
    let mut expanded = Vec::new();
    for name in names {
        // A variable is taken out, so that one that is expanded twice is listed once.
        if let Some(variable) = defined.remove(name) {
            expanded.push(variable);
        }
    }
    expanded
}

/// The name in each `$(NAME)` of `expression`.
fn referenced_names(expression: &str) -> Vec<&str> {
    let Some(pattern) = &*VARIABLE_REFERENCE else { return Vec::new() };
    pattern.captures_iter(expression).filter_map(|reference| Some(reference.get(1)?.as_str())).collect()
}

/// One container of a hot pair. It has a name of its own, and reads both versions from the pod's annotations.
fn hot_container(name: &str, mut fields: Map<String, Value>, mut lists: ContainerLists) -> Value {
    fields.insert("name".into(), name.into());
    for variable in VERSION_VARIABLES {
        let path = format!("metadata.annotations['{}/{name}']", variable.annotation_prefix);
        lists.env.push(json!({
            "name": variable.name, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": path}},
        }));
    }
    lists.into_container(fields)
}
