//! Takes liveness probes from the kubelet and hands them to Kruise.

use std::collections::HashMap;

use super::belongs_to_kruise;
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Document, Edits, List, View, encoded, views};
use crate::rules::kruise::NEW_PODS;
use crate::rules::kruise::embedded_json::decode;
use crate::rules::pod_spec::types::{Pod, Probe};
use crate::rules::{Action, Context, Done, Gate, Rule, rule};

const REQUEST_ANNOTATION: &str = "apps.kruise.io/using-enhanced-liveness";
const SAVED_PROBES_ANNOTATION: &str = "apps.kruise.io/container-probe-context";

pub const RULE: Rule = Rule {
    summary: "Moves the liveness probes of a pod that asks for it into an annotation",
    why: "A pod of a Kruise workload with `apps.kruise.io/using-enhanced-liveness: \"true\"` has Kruise run its \
          liveness probes, and not the kubelet. The probes of its containers, injected sidecars included, move to \
          `apps.kruise.io/container-probe-context`. A probe already saved there is kept while its container is in the \
          pod and has no other. Init containers keep theirs.",
    targets: &[NEW_PODS],
    gates: &[Gate::EnhancedLivenessProbe],
    action: Action::Mutate(move_probes),
    ..rule!("kruise/enhanced-liveness-probe")
};

views! {
    struct SavedProbe { name: Text, liveness_probe: Probe = pointer }
}

/// The probes that are already in a pod's annotation. There are none unless this rule applies to the pod.
pub struct MovedProbes(Option<Document>);

impl MovedProbes {
    pub fn of(pod: ObjectMeta<'_>, cx: &Context<'_>) -> Self {
        if cx.gate(Gate::EnhancedLivenessProbe) && is_requested(pod) {
            Self(Some(saved_probes(pod)))
        } else {
            Self(None)
        }
    }

    pub fn by_container(&self) -> HashMap<&str, Probe<'_>> {
        self.0.as_ref().map(by_container).unwrap_or_default()
    }
}

fn is_requested(pod: ObjectMeta<'_>) -> bool {
    pod.annotation(REQUEST_ANNOTATION) == Some("true") && belongs_to_kruise(pod)
}

fn saved_probes(pod: ObjectMeta<'_>) -> Document {
    decode(pod.annotation(SAVED_PROBES_ANNOTATION).unwrap_or_default(), List::<SavedProbe<'_>>::SHAPE)
        .unwrap_or_default()
}

fn by_container(saved: &Document) -> HashMap<&str, Probe<'_>> {
    let entries = saved.view::<List<'_, SavedProbe<'_>>>().iter();
    entries.filter_map(|entry| Some((entry.name().get(), entry.liveness_probe().if_set()?))).collect()
}

fn move_probes(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let metadata = cx.document()?.metadata();
    if !is_requested(metadata) {
        return Ok(());
    }
    let containers = cx.object::<Pod<'_>>()?.spec().containers();
    let annotation = metadata.annotations().entry(SAVED_PROBES_ANNOTATION);
    if !containers.iter().any(|container| container.liveness_probe().is_set()) {
        return Ok(());
    }
    // A copy of an admitted pod may have a new sidecar's probe in its spec, and the rest only here.
    let saved = saved_probes(metadata);
    let mut saved = by_container(&saved);
    let mut entries = Vec::new();
    for container in containers {
        let name = container.name();
        // A saved probe is taken out, so that containers that repeat a name cannot multiply it.
        let probe = container.liveness_probe().if_set().or_else(|| saved.remove(name.get()));
        if let Some(probe) = probe {
            entries.push(format!(r#"{{"name":{},"livenessProbe":{}}}"#, encoded(name, &[]), encoded(probe, &[])));
        }
    }
    edits.set(annotation, format!("[{}]", entries.join(",")));
    for container in containers.iter() {
        edits.remove(container.liveness_probe());
    }
    Ok(())
}
