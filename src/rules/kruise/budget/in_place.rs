//! Whether a pod is in the middle of an in-place update. Kruise's controller already counts such a pod as unavailable.

use std::collections::{BTreeSet, HashMap};

use super::container_hashes::{EnvSources, kubelet_hash};
use crate::admission::meta::ObjectMeta;
use crate::document::{Document, Map, View, views};
use crate::formats::image;
use crate::rules::kruise::embedded_json::decode;
use crate::rules::kruise::injection::{INJECTED_LIST, counts_as_sidecar};
use crate::rules::pod_spec::types::{Container, ContainerStatus, Pod, ResourceRequirements};
use crate::rules::{Difference, Gate, Gates, Release};

/// The annotation that is there while an update waits out its grace period, and the key that older versions of Kruise
/// used for it.
const GRACE_KEYS: [&str; 2] = ["apps.kruise.io/inplace-update-grace", "inplace-update-grace"];
/// The annotation that holds an [`InPlaceUpdateState`], and the key that older versions of Kruise used for it.
const STATE_KEYS: [&str; 2] = ["apps.kruise.io/inplace-update-state", "inplace-update-state"];
/// The annotation that holds what kruise-daemon has seen of the running containers.
const DAEMON_REPORTS: &str = "apps.kruise.io/runtime-containers-meta";
/// The annotation that holds an [`InPlaceUpdateState`] for each SidecarSet.
const SIDECAR_STATES: &str = "kruise.io/sidecarset-inplace-update-state";
/// Many variables can read one large annotation. If a pod's variables read more than this, they are not hashed but
/// taken as updated, so that the pod stays under its budget.
const MAX_HASHED_ENV_BYTES: usize = 2 << 20;

views! {
    struct InPlaceUpdateState {
        revision: Text, update_timestamp: Time, last_container_statuses: {LastStatus}, update_env_from_metadata: Bool,
        update_resources: Bool, update_images: Bool, next_container_images: {Text},
        next_container_ref_metadata: {ObjectMeta}, next_container_resources: {ResourceRequirements},
        pre_check_before_next: PreCheck = pointer, container_batches_record: [Batch],
    }
    struct PreCheck { containers_required_ready: [Text] }
    struct Batch { timestamp: Time, containers: [Text] }
    struct LastStatus { image_id "imageID": Text }
    struct DaemonReports { containers: [ContainerReport] }
    struct ContainerReport {
        name: Text, container_id "containerID": Text, restart_count: Int32, hashes: ReportedHashes,
    }
    struct ReportedHashes { plain_hash: Uint64, extracted_env_from_metadata_hash: Uint64 }
    /// What kubelet hashes of a container since Kubernetes 1.31.
    struct HashedContainer { image: Text = always, name: Text = always }
}

/// A pod, with its containers and their statuses by name.
struct IndexedPod<'a> {
    pod: Pod<'a>,
    containers: HashMap<&'a str, Container<'a>>,
    statuses: HashMap<&'a str, ContainerStatus<'a>>,
}

/// Whether the pod runs what its spec says.
pub fn is_settled(pod: Pod<'_>, gates: Gates) -> bool {
    let indexed = IndexedPod {
        pod,
        containers: pod.spec().containers().iter().map(|container| (container.name().get(), container)).collect(),
        statuses: pod.status().container_statuses().iter().map(|status| (status.name().get(), status)).collect(),
    };
    let mut all_are_pinned = true;
    for (name, container) in &indexed.containers {
        let Some(wanted) = PinnedImage::parse(container.image().get()) else {
            all_are_pinned = false;
            continue;
        };
        let image_id = indexed.statuses.get(name).map_or("", |status| status.image_id().get());
        // An image ID may start with a scheme, such as `docker-pullable://`.
        let running = image_id.split("://").nth(1).unwrap_or(image_id);
        if PinnedImage::parse(running) != Some(wanted) {
            return false;
        }
    }
    // If every image is pinned to a digest, the digests alone show that the update is done.
    all_are_pinned || (indexed.sidecars_are_updated() && indexed.workload_is_updated(gates))
}

/// An image that is named with its digest. Its tag, if it has one, makes no difference.
#[derive(PartialEq)]
struct PinnedImage<'i> {
    /// The repository, as it was written.
    repository: &'i str,
    digest: &'i str,
}

impl<'i> PinnedImage<'i> {
    fn parse(image: &'i str) -> Option<Self> {
        let (name, digest) = image.split_once('@')?;
        image::check(image).ok()?;
        // A colon that a slash follows is that of a registry's port, not of a tag.
        let repository = match name.rsplit_once(':') {
            Some((untagged, tag)) if !tag.contains('/') => untagged,
            _ => name,
        };
        Some(Self { repository, digest })
    }
}

impl IndexedPod<'_> {
    /// Whether each sidecar that a SidecarSet has updated in place runs its new image.
    fn sidecars_are_updated(&self) -> bool {
        let sidecars: Vec<_> = self.containers.values().filter(|container| counts_as_sidecar(**container)).collect();
        let sets = self.pod.metadata().annotation(INJECTED_LIST).unwrap_or_default();
        if sidecars.is_empty() || sets.is_empty() {
            return true;
        }
        let Some(states) = self.pod.metadata().annotation(SIDECAR_STATES) else { return true };
        let Ok(states) = decode(states, Map::<InPlaceUpdateState<'_>>::SHAPE) else { return false };
        let states: HashMap<_, _> = states.view::<Map<'_, InPlaceUpdateState<'_>>>().iter().collect();
        let listed = BTreeSet::from_iter(sets.split(',')).into_iter().filter_map(|name| states.get(name));
        let before: HashMap<_, _> = listed.flat_map(|state| state.last_container_statuses().iter()).collect();
        sidecars.into_iter().all(|sidecar| {
            let name = sidecar.name().get();
            match (before.get(name), self.statuses.get(name)) {
                (Some(before), Some(now)) => has_new_image(*before, *now, sidecar.image().get()),
                _ => true,
            }
        })
    }

    /// Whether the last update in place by the pod's workload, if there was one, has ended.
    fn workload_is_updated(&self, gates: Gates) -> bool {
        let annotation = |keys: &[&str]| keys.iter().find_map(|key| self.pod.metadata().annotation(key));
        if annotation(&GRACE_KEYS).is_some() {
            return false;
        }
        let Some(state) = annotation(&STATE_KEYS) else { return true };
        let Ok(state) = decode(state, InPlaceUpdateState::SHAPE) else { return false };
        let reports = match annotation(&[DAEMON_REPORTS]) {
            Some(text) => decode(text, DaemonReports::SHAPE),
            None => Ok(Document::default()),
        };
        let Ok(reports) = reports else { return false };
        let state = state.view::<InPlaceUpdateState<'_>>();
        let reports = reports.view::<DaemonReports<'_>>();

        let next_batch = ["nextContainerImages", "nextContainerRefMetadata", "nextContainerResources"];
        if next_batch.iter().any(|field| state.has(field)) {
            return false;
        }
        if state.update_env_from_metadata().get() && !self.env_is_updated(reports) {
            return false;
        }
        let is_resized = gates.is_on(Gate::InPlaceWorkloadVerticalScaling) && state.update_resources().get();
        if is_resized && !self.resources_are_updated() {
            return false;
        }
        self.specs_are_running(reports, gates.release()) || self.images_are_updated(state)
    }

    /// Whether kruise-daemon has reported on each container as it runs now, with hashes that pass `test`.
    fn all_reported(
        &self,
        reports: DaemonReports<'_>,
        test: impl Fn(Container<'_>, ReportedHashes<'_>) -> bool,
    ) -> bool {
        let reports: HashMap<_, _> = reports.containers().iter().map(|report| (report.name().get(), report)).collect();
        self.containers.iter().all(|(name, container)| {
            let Some(report) = reports.get(name) else { return false };
            let Some(status) = self.statuses.get(name) else { return false };
            report.container_id().get() == status.container_id().get() && test(*container, report.hashes())
        })
    }

    /// Whether each container was started with the labels and annotations that its variables read now.
    fn env_is_updated(&self, reports: DaemonReports<'_>) -> bool {
        let sources = EnvSources::of(self.pod.metadata());
        let values = self
            .containers
            .values()
            .flat_map(|container| container.env())
            .filter_map(|variable| sources.value(variable));
        values.map(str::len).sum::<usize>() > MAX_HASHED_ENV_BYTES
            || self.all_reported(reports, |container, hashes| {
                sources.hash(container) == Some(hashes.extracted_env_from_metadata_hash().get())
            })
    }

    /// Whether the hash that kubelet has of each running container is that of its spec. Before Kubernetes 1.31, kubelet
    /// hashed the whole container.
    fn specs_are_running(&self, reports: DaemonReports<'_>, release: Release) -> bool {
        self.all_reported(reports, |container, hashes| {
            let reported = hashes.plain_hash().get();
            let is_short_hash = reported == kubelet_hash(container.cast::<HashedContainer<'_>>());
            (is_short_hash && release.has(Difference::ShortContainerHash)) || reported == kubelet_hash(container)
        })
    }

    /// Whether the status of each container shows the resources that its spec asks for.
    fn resources_are_updated(&self) -> bool {
        self.statuses.len() == self.containers.len()
            && self.containers.iter().all(|(name, container)| {
                let actual = self.statuses.get(name).and_then(|status| status.resources().if_set());
                actual.is_some_and(|actual| actual.first_difference(container.resources(), &["claims"]).is_none())
            })
    }

    /// Whether each container that the update touched has left the image that it ran before.
    fn images_are_updated(&self, state: InPlaceUpdateState<'_>) -> bool {
        state.last_container_statuses().iter().all(|(name, before)| {
            let image = self.containers.get(name).map_or("", |container| container.image().get());
            let implied_tag = if image.contains(':') || image.is_empty() { "" } else { ":latest" };
            self.statuses.get(name).is_some_and(|now| has_new_image(before, *now, &format!("{image}{implied_tag}")))
        })
    }
}

/// Whether a container has left the image that it ran `before`. A new tag may name that very image, so it is enough
/// that the status shows the `wanted` name.
fn has_new_image(before: LastStatus<'_>, now: ContainerStatus<'_>, wanted: &str) -> bool {
    before.image_id().get() != now.image_id().get() || now.image() == wanted
}
