//! Whether a pod is in the middle of an in-place update. Kruise's controller already counts such a pod as unavailable.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use crate::admission::meta::ObjectMeta;
use crate::document::{Document, List, Map, View, encoded, views};
use crate::formats::image;
use crate::rules::kruise::embedded_json::decode;
use crate::rules::kruise::injection::{INJECTED_LIST, VERSION_VARIABLES, counts_as_sidecar};
use crate::rules::pod_spec::types::{Container, ContainerStatus, EnvVar, Pod, ResourceRequirements};
use crate::rules::{Difference, Gate, Gates, Release};

/// Each with the key that older versions of Kruise used.
const GRACE: [&str; 2] = ["apps.kruise.io/inplace-update-grace", "inplace-update-grace"];
const STATE: [&str; 2] = ["apps.kruise.io/inplace-update-state", "inplace-update-state"];
/// What kruise-daemon has seen of the running containers.
const RUNTIME: &str = "apps.kruise.io/runtime-containers-meta";
const SIDECAR_STATES: &str = "kruise.io/sidecarset-inplace-update-state";
/// Many variables can read one large annotation. A pod whose variables read more than this counts as still updating.
const MAX_HASHED_ENV_BYTES: usize = 2 << 20;

views! {
    struct State {
        revision: Text, update_timestamp: Time, last_container_statuses: {LastStatus}, update_env_from_metadata: Bool,
        update_resources: Bool, update_images: Bool, next_container_images: {Text},
        next_container_ref_metadata: {ObjectMeta}, next_container_resources: {ResourceRequirements},
        pre_check_before_next: PreCheck = pointer, container_batches_record: [Batch],
    }
    struct PreCheck { containers_required_ready: [Text] }
    struct Batch { timestamp: Time, containers: [Text] }
    struct LastStatus { image_id "imageID": Text }
    struct Runtime { containers: [Running] }
    struct Running { name: Text, container_id "containerID": Text, restart_count: Int32, hashes: Hashes }
    struct Hashes { plain_hash: Uint64, extracted_env_from_metadata_hash: Uint64 }
    /// What kubelet hashes of a container.
    struct Essentials { image: Text = always, name: Text = always }
}

/// A pod, with its containers and their statuses by name.
struct Observed<'a> {
    pod: Pod<'a>,
    containers: HashMap<&'a str, Container<'a>>,
    statuses: HashMap<&'a str, ContainerStatus<'a>>,
}

/// Whether the pod runs what its spec says.
pub fn is_settled(pod: Pod<'_>, gates: Gates) -> bool {
    let observed = Observed {
        pod,
        containers: pod.spec().containers().iter().map(|it| (it.name().get(), it)).collect(),
        statuses: pod.status().container_statuses().iter().map(|it| (it.name().get(), it)).collect(),
    };
    let mut all_are_pinned = true;
    for (name, container) in &observed.containers {
        let running = observed.statuses.get(name).map_or("", |status| status.image_id().get());
        match pin(container.image().get()) {
            None => all_are_pinned = false,
            wanted if wanted == pin(running.split("://").nth(1).unwrap_or(running)) => {}
            _ => return false,
        }
    }
    all_are_pinned || observed.sidecars_are_updated() && observed.workload_is_updated(gates)
}

/// The repository, as written, and the digest of an image that has one.
fn pin(image: &str) -> Option<(&str, &str)> {
    let (name, digest) = image.split_once('@')?;
    image::check(image).ok()?;
    Some((name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(untagged, _)| untagged), digest))
}

impl Observed<'_> {
    fn sidecars_are_updated(&self) -> bool {
        let annotation = |key| self.pod.metadata().annotation(key);
        let sidecars: Vec<_> = self.containers.values().filter(|container| counts_as_sidecar(**container)).collect();
        let sets = annotation(INJECTED_LIST).filter(|sets| !sets.is_empty() && !sidecars.is_empty());
        let Some((sets, states)) = sets.zip(annotation(SIDECAR_STATES)) else { return true };
        let Ok(states) = decode(states, Map::<State<'_>>::SHAPE) else { return false };
        let states: HashMap<_, _> = states.view::<Map<'_, State<'_>>>().iter().collect();
        let listed = BTreeSet::from_iter(sets.split(',')).into_iter().filter_map(|name| states.get(name));
        let before: HashMap<_, _> = listed.flat_map(|state| state.last_container_statuses().iter()).collect();
        sidecars.into_iter().all(|sidecar| {
            let name = sidecar.name().get();
            let seen = before.get(name).zip(self.statuses.get(name));
            seen.is_none_or(|(before, now)| has_new_image(*before, *now, sidecar.image().get()))
        })
    }

    fn workload_is_updated(&self, gates: Gates) -> bool {
        let annotation = |keys: &[&str]| keys.iter().find_map(|key| self.pod.metadata().annotation(key));
        if annotation(&GRACE).is_some() {
            return false;
        }
        let Some(state) = annotation(&STATE) else { return true };
        let runtime = annotation(&[RUNTIME]).map_or_else(|| Ok(Document::default()), |it| decode(it, Runtime::SHAPE));
        let (Ok(state), Ok(runtime)) = (decode(state, State::SHAPE), runtime) else { return false };
        let state = state.view::<State<'_>>();
        let runtime = runtime.view::<Runtime<'_>>();
        let has_more_batches = ["nextContainerImages", "nextContainerRefMetadata", "nextContainerResources"]
            .iter()
            .any(|it| state.has(it));
        let follows_resizes = gates.is_on(Gate::InPlaceWorkloadVerticalScaling);
        !has_more_batches
            && (!state.update_env_from_metadata().get() || self.env_is_updated(runtime))
            && (!(follows_resizes && state.update_resources().get()) || self.resources_are_updated())
            && (self.specs_are_running(runtime, gates.release()) || self.images_are_updated(state))
    }

    /// Whether kruise-daemon has reported on each container as it runs now, with hashes that pass `test`.
    fn all_reported(&self, runtime: Runtime<'_>, test: impl Fn(Container<'_>, Hashes<'_>) -> bool) -> bool {
        let reports: HashMap<_, _> = runtime.containers().iter().map(|it| (it.name().get(), it)).collect();
        self.containers.iter().all(|(name, container)| {
            reports.get(name).zip(self.statuses.get(name)).is_some_and(|(report, status)| {
                report.container_id().get() == status.container_id().get() && test(*container, report.hashes())
            })
        })
    }

    fn env_is_updated(&self, runtime: Runtime<'_>) -> bool {
        let sources = EnvSources::of(self.pod.metadata());
        let values = self.containers.values().flat_map(|it| it.env()).filter_map(|it| sources.value(it));
        values.map(str::len).sum::<usize>() <= MAX_HASHED_ENV_BYTES
            && self.all_reported(runtime, |container, hashes| {
                sources.hash(container) == Some(hashes.extracted_env_from_metadata_hash().get())
            })
    }

    /// Before Kubernetes 1.31, kubelet hashed the whole container.
    fn specs_are_running(&self, runtime: Runtime<'_>, release: Release) -> bool {
        self.all_reported(runtime, |container, hashes| {
            let reported = hashes.plain_hash().get();
            let is_short_hash = reported == kubelet_hash(container.cast::<Essentials<'_>>());
            is_short_hash && release.has(Difference::ShortContainerHash) || reported == kubelet_hash(container)
        })
    }

    fn resources_are_updated(&self) -> bool {
        self.statuses.len() == self.containers.len()
            && self.containers.iter().all(|(name, container)| {
                let actual = self.statuses.get(name).and_then(|status| status.resources().if_set());
                actual.is_some_and(|actual| actual.first_difference(container.resources(), &["claims"]).is_none())
            })
    }

    fn images_are_updated(&self, state: State<'_>) -> bool {
        state.last_container_statuses().iter().all(|(name, before)| {
            let image = self.containers.get(name).map_or("", |container| container.image().get());
            let implied = if image.contains(':') || image.is_empty() { "" } else { ":latest" };
            self.statuses.get(name).is_some_and(|now| has_new_image(before, *now, &format!("{image}{implied}")))
        })
    }
}

/// A new tag may name the very image that ran before.
fn has_new_image(before: LastStatus<'_>, now: ContainerStatus<'_>, wanted: &str) -> bool {
    before.image_id().get() != now.image_id().get() || now.image() == wanted
}

/// The labels and annotations that a container's variables can read, by the start of their field paths.
struct EnvSources<'a>([(&'static str, HashMap<&'a str, &'a str>); 2]);

impl<'a> EnvSources<'a> {
    fn of(metadata: ObjectMeta<'a>) -> Self {
        let labels = metadata.labels().pairs().collect();
        let annotations = metadata.annotations().pairs().collect();
        Self([("metadata.labels['", labels), ("metadata.annotations['", annotations)])
    }

    fn value(&self, variable: EnvVar<'_>) -> Option<&'a str> {
        let path = variable.value_from().field_ref().field_path().get().strip_suffix("']")?;
        let is_hashed = VERSION_VARIABLES.iter().all(|version| variable.name() != version.name);
        let (key, values) = self.0.iter().find_map(|(start, values)| Some((path.strip_prefix(start)?, values)))?;
        (is_hashed && variable.value().is_empty()).then(|| values.get(key).copied().unwrap_or_default())
    }

    fn hash(&self, container: Container<'_>) -> Option<i64> {
        let mut read: Vec<_> =
            container.env().iter().filter_map(|it| Some((it.name().get(), self.value(it)?))).collect();
        read.sort_by_key(|(name, _)| *name);
        let variables = read.iter().map(|(name, value)| json!({"name": name, "value": value}));
        let list = Document::from_value(&if read.is_empty() { Value::Null } else { variables.collect() }).ok()?;
        Some(kubelet_hash(list.view::<List<'_, EnvVar<'_>>>()))
    }
}

/// FNV-1a, of the bytes of the JSON as Go's debug printer spells them: `([]uint8)[110 117 108 108]`.
fn kubelet_hash<'a>(view: impl View<'a>) -> i64 {
    let fold = |hash: u32, text: &str| {
        text.bytes().fold(hash, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    };
    let json = encoded(view, &[]).to_string();
    let start = fold(0x811c_9dc5, "([]uint8)[");
    let spell = |hash, (at, byte): (usize, u8)| fold(fold(hash, if at == 0 { "" } else { " " }), &byte.to_string());
    fold(json.bytes().enumerate().fold(start, spell), "]").into()
}
