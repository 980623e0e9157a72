//! A recipe is one revision of a SidecarSet, made ready to inject, with all the work done that no pod affects.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value, json};

use super::hash::SidecarSetHashes;
use super::sizing::Sizing;
use super::taken_names::hot_pair_names;
use super::transfer::SourceContainer;
use super::types::{SidecarContainer, SidecarSetSpec, TransferEnvVar};
use crate::admission::Check;
use crate::document::{Shape, View};
use crate::rules::{Difference, Release};

/// The variable that is set to `true` in each injected container.
pub const INJECTED_VARIABLE: &str = "IS_INJECTED";

pub struct Recipe {
    /// The name of the SidecarSet.
    pub name: String,
    pub hashes: SidecarSetHashes,
    /// The name of its ControllerRevision, if it has one yet.
    pub revision: String,
    /// Its init containers, and then its containers.
    pub sidecars: Vec<Sidecar>,
    /// The volumes that a sidecar uses, in order of use.
    pub volumes: Vec<UsedVolume>,
    pub pull_secrets: Vec<String>,
    pub annotations: Vec<AnnotationPatch>,
}

/// A volume of the SidecarSet that one of its sidecars uses.
pub struct UsedVolume {
    pub name: String,
    pub json: Value,
}

/// One container or init container of a recipe, before it is fitted to a pod.
pub struct Sidecar {
    pub name: String,
    pub is_init: bool,
    /// Whether it runs beside the pod's containers, as a container or a native sidecar does.
    pub lasts: bool,
    /// Whether it is put before the pod's own containers.
    pub goes_first: bool,
    /// The container's fields, without its `env`, `volumeMounts` and `volumeDevices`, which follow.
    pub container: Map<String, Value>,
    /// The sidecar's own variables, and then [`INJECTED_VARIABLE`].
    pub env: Vec<Value>,
    pub mounts: Vec<Value>,
    pub devices: Vec<Value>,
    pub shares_mounts: bool,
    pub shares_devices: bool,
    pub transfers: Vec<EnvTransfer>,
    pub sizing: Option<Sizing>,
    pub hot_pair: Option<HotPair>,
}

/// For a hot upgrade a sidecar is two containers: one at work, and one that idles until it takes over.
pub struct HotPair {
    pub names: [String; 2],
    pub idle_image: String,
}

/// One entry of `transferEnv`: the variables to copy from a container of the pod.
pub struct EnvTransfer {
    pub source: SourceContainer,
    pub variables: BTreeSet<String>,
}

/// One annotation of `patchPodMetadata`.
pub struct AnnotationPatch {
    pub key: String,
    pub value: String,
    pub policy: PatchPolicy,
}

/// What a patch does to an annotation that the pod already has.
#[derive(Clone, Copy)]
pub enum PatchPolicy {
    Retain,
    Overwrite,
    MergeJson,
}

impl Recipe {
    /// Makes the recipe of `spec`, or says why it cannot be injected.
    pub fn new(
        name: &str,
        spec: SidecarSetSpec<'_>,
        hashes: SidecarSetHashes,
        revision: &str,
        release: Release,
    ) -> Result<Self, String> {
        if let Some(misfit) = Check::findings_of(|check| check.types(spec)).first() {
            return Err(format!("{} {}", misfit.path, misfit.problem));
        }
        let init_containers = spec.init_containers().iter().map(|container| Sidecar::new(container, true));
        let containers = spec.containers().iter().map(|container| Sidecar::new(container, false));
        Ok(Self {
            name: name.into(),
            hashes,
            revision: revision.into(),
            sidecars: init_containers.chain(containers).collect::<Result<_, _>>()?,
            volumes: used_volumes(spec, release),
            pull_secrets: spec.image_pull_secrets().iter().map(|secret| secret.name().get().into()).collect(),
            annotations: annotation_patches(spec),
        })
    }
}

impl Sidecar {
    fn new(sidecar: SidecarContainer<'_>, is_init: bool) -> Result<Self, String> {
        let name = sidecar.name().get();
        let upgrade = sidecar.upgrade_strategy();
        let hot_pair = if sidecar.is_hot_pair(is_init) {
            Some(HotPair { names: hot_pair_names(name), idle_image: upgrade.hot_upgrade_empty_image().get().into() })
        } else {
            None
        };
        let mut env = values(sidecar.env());
        env.push(json!({"name": INJECTED_VARIABLE, "value": "true"}));
        Ok(Self {
            name: name.into(),
            is_init,
            lasts: sidecar.lasts(is_init),
            goes_first: sidecar.pod_inject_policy() == "BeforeAppContainer",
            container: plain_fields(sidecar),
            env,
            mounts: values(sidecar.volume_mounts()),
            devices: values(sidecar.volume_devices()),
            shares_mounts: sidecar.share_volume_policy().type_() == "enabled",
            shares_devices: sidecar.share_volume_device_policy().type_() == "enabled",
            transfers: sidecar.transfer_env().iter().filter_map(EnvTransfer::new).collect(),
            sizing: sidecar.resources_policy().if_set().map(Sizing::new).transpose()?,
            hot_pair,
        })
    }

    /// What its containers are called in a pod.
    pub fn names(&self) -> &[String] {
        self.hot_pair.as_ref().map_or(std::slice::from_ref(&self.name), |pair| &pair.names)
    }
}

impl EnvTransfer {
    /// Reads one entry. It gives `None` if the `fieldPath` is not a label or an annotation, as Kruise passes that over.
    fn new(transfer: TransferEnvVar<'_>) -> Option<Self> {
        let source = match transfer.source_container_name_from().field_ref().if_set() {
            None => SourceContainer::Named(transfer.source_container_name().get().into()),
            Some(field) => SourceContainer::at(field.field_path().get())?,
        };
        let names = transfer.env_name().if_set().into_iter().chain(transfer.env_names());
        Some(Self { source, variables: names.map(|name| name.get().into()).collect() })
    }
}

fn values<'a>(items: impl IntoIterator<Item = impl View<'a>>) -> Vec<Value> {
    items.into_iter().map(|item| item.to_value()).collect()
}

/// The sidecar's fields, except Kruise's own and the three lists that a pod adds to.
fn plain_fields(sidecar: SidecarContainer<'_>) -> Map<String, Value> {
    let of_kruise = if let Shape::Struct(shape) = SidecarContainer::SHAPE { shape.fields } else { &[] };
    let Value::Object(mut fields) = sidecar.to_value() else { return Map::new() };
    fields.retain(|key, _| {
        !matches!(key.as_str(), "env" | "volumeMounts" | "volumeDevices")
            && of_kruise.iter().all(|field| field.name != key)
    });
    // The API server writes this even when it is empty, and a second pass should find nothing to change.
    fields.entry("resources").or_insert_with(|| json!({}));
    fields
}

fn used_volumes(spec: SidecarSetSpec<'_>, release: Release) -> Vec<UsedVolume> {
    let mut unused: HashMap<&str, _> = spec.volumes().iter().map(|volume| (volume.name().get(), volume)).collect();
    let mut used = Vec::new();
    let mut mark_used = |name: &str| {
        if let Some(volume) = unused.remove(name) {
            used.push(UsedVolume { name: name.to_owned(), json: volume.to_value() });
        }
    };
    for sidecar in spec.init_containers().iter().chain(spec.containers()) {
        for mount in sidecar.volume_mounts() {
            mark_used(mount.name().get());
        }
        if release.has(Difference::SidecarDevices) {
            for device in sidecar.volume_devices() {
                mark_used(device.name().get());
            }
        }
    }
    used
}

fn annotation_patches(spec: SidecarSetSpec<'_>) -> Vec<AnnotationPatch> {
    let mut patches = Vec::new();
    for patch in spec.patch_pod_metadata() {
        let policy = match patch.patch_policy().or("Retain") {
            "Retain" => PatchPolicy::Retain,
            "Overwrite" => PatchPolicy::Overwrite,
            "MergePatchJson" => PatchPolicy::MergeJson,
            _ => continue,
        };
        let pairs = patch.annotations().pairs();
        patches.extend(pairs.map(|(key, value)| AnnotationPatch { key: key.into(), value: value.into(), policy }));
    }
    patches
}
