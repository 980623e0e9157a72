//! Steers a recreated pod to where its PersistentPodState says that it ran.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::index::{WatchedPodState, WeightedKeys};
use super::{KindSupport, is_stateful_set, support_for};
use crate::admission::Check;
use crate::cluster::{ByName, Compiled};
use crate::document::{Edits, View};
use crate::formats::text::quoted;
use crate::rules::kruise::owners::WorkloadRef;
use crate::rules::kruise::{NEW_PODS, configuration};
use crate::rules::pod_spec::types::Pod;
use crate::rules::{Action, Context, Done, Gate, Need, Rule, rule};

const PLACED_BY_ANNOTATION: &str = "kruise.io/injected-persistent-pod-state";

pub const PLACEMENT: Rule = Rule {
    summary: "Sends a recreated pod back to the topology that its PersistentPodState recorded",
    why: "Kruise's controller records the labels of each pod's node. When a pod of the same name comes again, the \
          required keys join its `nodeSelector` and the preferred ones its node affinity, so that it finds its local \
          data or its address. The annotation `kruise.io/injected-persistent-pod-state` names the source.",
    targets: &[NEW_PODS],
    gates: &[Gate::PodWebhook],
    needs: &[Need::Watch(WatchedPodState::WATCH), configuration::NEED],
    action: Action::Mutate(place),
    ..rule!("kruise/persistent-pod-placement")
};

fn place(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let metadata = cx.document()?.metadata();
    let Some(owner) = metadata.controller().and_then(|owner| WorkloadRef::from(owner).if_well_formed()) else {
        return Ok(());
    };
    let state = cx.cluster.read(|index: &ByName<WatchedPodState>| {
        index.in_namespace(cx.namespace()).find(|state| !state.is_being_deleted && state.targets(owner)).cloned()
    })?;
    let Some(state) = state else { return Ok(()) };
    // A StatefulSet needs no entry in the whitelist, so a broken whitelist does not stop its pods.
    let support = if is_stateful_set(owner) { KindSupport::Supported } else { support_for(owner, cx)? };
    match support {
        KindSupport::Supported => {
            if let Some(labels) = state.node_labels.get(metadata.name().get())
                && !labels.is_empty()
            {
                restore(cx.object()?, &state, labels, edits);
            }
        }
        KindSupport::Unsupported => {}
        KindSupport::Unknown(fault) => {
            check.deny_request(format_args!("PersistentPodState {} cannot be applied: {fault}", quoted(&state.name)));
        }
    }
    Ok(())
}

/// Steers the pod to a node with the `labels` that were recorded for it.
fn restore(pod: Pod<'_>, state: &WatchedPodState, labels: &BTreeMap<String, String>, edits: &mut Edits) {
    let mut required = state.required_keys.iter().filter_map(|key| labels.get_key_value(key)).peekable();
    if required.peek().is_none() && state.preferred_keys.is_empty() {
        return;
    }
    let placed_by = pod.metadata().annotations().entry(PLACED_BY_ANNOTATION);
    edits.set(placed_by, state.name.as_str());
    for (key, value) in required {
        edits.set(pod.spec().node_selector().entry(key), value.as_str());
    }
    let terms = pod.spec().affinity().node_affinity().preferred_during_scheduling_ignored_during_execution();
    let is_second_pass = placed_by == state.name.as_str();
    let placed: HashSet<Value> =
        if is_second_pass { terms.iter().map(|term| term.to_value()).collect() } else { HashSet::new() };
    let wanted = state.preferred_keys.iter().map(|preferred| preferred_term(preferred, labels));
    for term in wanted.filter(|term| !placed.contains(term)) {
        edits.push(terms, term);
    }
}

fn preferred_term(preferred: &WeightedKeys, labels: &BTreeMap<String, String>) -> Value {
    let recorded = preferred.keys.iter().filter_map(|key| labels.get_key_value(key));
    let terms = Vec::from_iter(recorded.map(|(key, value)| json!({"key": key, "operator": "In", "values": [value]})));
    let preference = if terms.is_empty() { json!({}) } else { json!({"matchExpressions": terms}) };
    json!({"weight": preferred.weight, "preference": preference})
}
