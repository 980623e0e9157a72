//! Tells a serverless node, which has no kruise-daemon, the probes to run on a pod.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::PodProbeMarker;
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::cluster::{ByName, Compiled, Watch};
use crate::document::{Document, Edits, View, encoded};
use crate::formats::selector::Selector;
use crate::rules::kruise::NEW_PODS;
use crate::rules::kruise::labels::IndexedLabels;
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::POD_PROBE_MARKER;
use crate::rules::{Action, Context, Done, Gate, Need, Rule, rule};

/// The annotation that holds the probes to run, as JSON.
const PROBES: &str = "kruise.io/podprobe";
/// The annotation that lists the names of the markers that gave those probes, joined by commas.
const MARKERS: &str = "kruise.io/podprobemarker-list";

pub const ANNOTATION: Rule = Rule {
    summary: "Lists in a new pod the probes of the PodProbeMarkers that select it",
    why: "A serverless node has no kruise-daemon, and reads the probes to run from the pod's `kruise.io/podprobe`. It \
          gets those that have a `podConditionType` and whose container, or native sidecar, is in the pod. Markers \
          are taken in order of name, and only the first probe for a condition is kept. A pod that already has \
          `kruise.io/podprobemarker-list` gets the markers named there, whatever they select.",
    targets: &[NEW_PODS],
    gates: &[Gate::EnablePodProbeMarkerOnServerless],
    needs: &[Need::Watch(WatchedMarker::WATCH)],
    action: Action::Mutate(annotate),
    ..rule!("kruise/pod-probe-annotation")
};

/// What is kept of a stored PodProbeMarker.
struct WatchedMarker {
    name: String,
    /// The selector of its pods. It is `None` if that is empty or broken, and so selects no pod.
    selector: Option<Selector>,
    probes: Vec<ConditionProbe>,
}

/// A probe that writes its result to a pod condition.
struct ConditionProbe {
    name: String,
    container: String,
    condition: String,
    /// The probe as it goes into the annotation.
    json: String,
}

impl Compiled for WatchedMarker {
    const WATCH: Watch = Watch::all::<ByName<Self>>(POD_PROBE_MARKER);

    fn compile(object: &Document) -> Self {
        let marker: PodProbeMarker<'_> = object.view();
        let probes = marker.spec().probes().iter().filter(|probe| probe.pod_condition_type().is_set());
        let probes = probes.map(|probe| ConditionProbe {
            name: probe.name().get().into(),
            container: probe.container_name().get().into(),
            condition: probe.pod_condition_type().get().into(),
            json: encoded(probe, &["markerPolicy"]).to_string(),
        });
        let selector = marker.spec().selector().compile_if_selective();
        Self { name: marker.metadata().name().get().into(), selector, probes: probes.collect() }
    }
}

/// The markers that the pod's annotation names, or else those that select it.
fn markers_of(pod: ObjectMeta<'_>, namespace: &str, index: &ByName<WatchedMarker>) -> Vec<Arc<WatchedMarker>> {
    if let Some(names) = pod.annotation(MARKERS).filter(|names| !names.is_empty()) {
        let mut seen = HashSet::new();
        let mut markers = Vec::new();
        for name in names.split(',') {
            if seen.insert(name) {
                markers.extend(index.get(namespace, name).cloned());
            }
        }
        return markers;
    }
    let labels = IndexedLabels::from(pod.labels());
    let selects = |selector: &Selector| selector.matches(&labels);
    index.in_namespace(namespace).filter(|marker| marker.selector.as_ref().is_some_and(selects)).cloned().collect()
}

fn annotate(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let metadata = cx.document()?.metadata();
    let markers = cx.cluster.read(|index| markers_of(metadata, cx.namespace(), index))?;
    if markers.is_empty() {
        return Ok(());
    }
    let containers = cx.object::<Pod<'_>>()?.spec().lasting_containers();
    let containers: HashSet<&str> = containers.map(|container| container.name().get()).collect();
    let mut conditions = HashSet::new();
    let mut probe_names = HashSet::new();
    let mut probes = Vec::new();
    let mut contributors = BTreeSet::new();
    for marker in &markers {
        for probe in marker.probes.iter().filter(|probe| containers.contains(probe.container.as_str())) {
            // Only the first probe for a condition counts, and only the first of a name in its container.
            if conditions.contains(&probe.condition) {
                continue;
            }
            let has_new_name = probe_names.insert((&probe.container, &probe.name));
            if has_new_name {
                conditions.insert(&probe.condition);
                probes.push(probe.json.as_str());
                contributors.insert(marker.name.as_str());
            }
        }
    }
    if !probes.is_empty() {
        edits.set(metadata.annotations().entry(PROBES), format!("[{}]", probes.join(",")));
        edits.set(metadata.annotations().entry(MARKERS), Vec::from_iter(contributors).join(","));
    }
    Ok(())
}
