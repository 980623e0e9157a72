//! Takes liveness probes from the kubelet and hands them to Kruise.

use std::collections::HashMap;

use super::belongs_to_kruise;
use crate::admission::Check;
use crate::document::{Edits, List, View, views};
use crate::rules::kruise::sidecarset::encoding::encoded;
use crate::rules::kruise::{NEW_PODS, configuration};
use crate::rules::pod_spec::types::{Pod, Probe};
use crate::rules::{Action, Context, Done, Gate, Rule, rule};

const REQUESTED: &str = "apps.kruise.io/using-enhanced-liveness";
const SAVED: &str = "apps.kruise.io/container-probe-context";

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

fn move_probes(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let metadata = cx.document()?.view::<Pod<'_>>().metadata();
    if metadata.annotation(REQUESTED) != Some("true") || !belongs_to_kruise(metadata) {
        return Ok(());
    }
    let (containers, annotation) = (cx.object::<Pod<'_>>()?.spec().containers(), metadata.annotations().entry(SAVED));
    if !containers.iter().any(|container| container.liveness_probe().is_set()) {
        return Ok(());
    }
    // A copy of an admitted pod has its sidecars' probes back, and the rest only here.
    let saved = configuration::decode(annotation.get(), List::<SavedProbe<'_>>::SHAPE).unwrap_or_default();
    let saved = saved.view::<List<'_, SavedProbe<'_>>>().iter();
    let saved: HashMap<&str, Probe<'_>> = saved.map(|entry| (entry.name().get(), entry.liveness_probe())).collect();
    let entries = containers.iter().filter_map(|container| {
        let (name, own) = (container.name(), container.liveness_probe());
        let probe = own.if_set().or_else(|| saved.get(name.get())?.if_set())?;
        Some(format!(r#"{{"name":{},"livenessProbe":{}}}"#, encoded(name, &[]), encoded(probe, &[])))
    });
    edits.set(annotation, format!("[{}]", Vec::from_iter(entries).join(",")));
    containers.iter().for_each(|container| edits.remove(container.liveness_probe()));
    Ok(())
}
