//! The names that a SidecarSet takes up in a pod.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::types::{SidecarContainer, SidecarSetPatchPodMetadata, SidecarSetSpec};
use crate::document::{Text, encoded};
use crate::rules::pod_spec::types::Volume;

/// What a name stands for in a pod.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameKind {
    InitContainer,
    Container,
    Volume,
    Annotation,
}

/// One name that a SidecarSet takes in each pod that it matches.
pub struct TakenName {
    pub kind: NameKind,
    pub name: Box<str>,
    pub sharing: Sharing,
    /// Whether it names a container that is upgraded hot, and so is two containers in a pod.
    pub is_hot_pair: bool,
}

impl TakenName {
    /// What its containers are called in a pod. There are none for a volume or an annotation.
    pub fn container_names(&self) -> Vec<String> {
        match self.kind {
            NameKind::Volume | NameKind::Annotation => Vec::new(),
            NameKind::InitContainer | NameKind::Container if self.is_hot_pair => hot_pair_names(&self.name).into(),
            NameKind::InitContainer | NameKind::Container => vec![self.name.to_string()],
        }
    }
}

/// The names of the two containers that a sidecar under `HotUpgrade` becomes.
pub fn hot_pair_names(sidecar: &str) -> [String; 2] {
    [1, 2].map(|number| format!("{sidecar}-{number}"))
}

/// When two SidecarSets may both take one name in a pod.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sharing {
    Never,
    /// A volume may be shared with one that has the same digest. The digest is of the volume as Kruise writes it, in
    /// which `1024Mi` is `1Gi` and is not `1073741824`.
    SameContents(u64),
    /// An annotation may be shared if each SidecarSet merges into it, and neither overwrites it.
    BothMerge,
}

impl Sharing {
    /// Whether a name that is taken on these terms cannot also be taken on the `other` terms.
    pub fn excludes(self, other: Self) -> bool {
        self == Self::Never || self != other
    }
}

/// A name that a SidecarSet takes, and the field that a finding about it points to.
pub struct TakenByField<'a> {
    pub taken: TakenName,
    pub field: Text<'a>,
}

/// Each name that `spec` takes. An annotation under `Retain` gives way, and so takes no name. As in Kruise, one
/// under an unknown policy takes its name as a merge does, although it is never written to a pod.
pub fn taken_names(spec: SidecarSetSpec<'_>) -> impl Iterator<Item = TakenByField<'_>> {
    let init_containers = spec.init_containers().iter().map(|sidecar| of_sidecar(sidecar, NameKind::InitContainer));
    let containers = spec.containers().iter().map(|sidecar| of_sidecar(sidecar, NameKind::Container));
    let volumes = spec.volumes().iter().map(of_volume);
    let patches = spec.patch_pod_metadata().iter().filter(|patch| patch.patch_policy().or("Retain") != "Retain");
    init_containers.chain(containers).chain(volumes).chain(patches.flat_map(of_annotations))
}

fn of_sidecar(sidecar: SidecarContainer<'_>, kind: NameKind) -> TakenByField<'_> {
    let is_hot_pair = sidecar.is_hot_pair(kind == NameKind::InitContainer);
    let field = sidecar.name();
    TakenByField { taken: TakenName { kind, name: field.get().into(), sharing: Sharing::Never, is_hot_pair }, field }
}

fn of_volume(volume: Volume<'_>) -> TakenByField<'_> {
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(encoded(volume, &[]).to_string());
    let sharing = Sharing::SameContents(digest);
    let field = volume.name();
    let taken = TakenName { kind: NameKind::Volume, name: field.get().into(), sharing, is_hot_pair: false };
    TakenByField { taken, field }
}

fn of_annotations(patch: SidecarSetPatchPodMetadata<'_>) -> impl Iterator<Item = TakenByField<'_>> {
    let sharing = if patch.patch_policy() == "Overwrite" { Sharing::Never } else { Sharing::BothMerge };
    patch.annotations().iter().map(move |(key, field)| {
        let taken = TakenName { kind: NameKind::Annotation, name: key.into(), sharing, is_hot_pair: false };
        TakenByField { taken, field }
    })
}
