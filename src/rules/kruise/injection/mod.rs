//! Injects the sidecars of matching SidecarSets into new pods.
//!
//! [`matching`] finds the SidecarSets, and [`revision`] the recipe to use of each. Their annotations are patched in
//! first, since all that follows may read them. Then [`containers`] fits each sidecar to the pod, [`placement`] puts it
//! there, and [`bookkeeping`] notes it for Kruise's controller.
//!
//! A pod may come with its sidecars already in it: after Kruise's webhook, when the API server calls again, or as a
//! copy of another pod. The injection that put them there is called an *earlier pass*. A sidecar whose hash is current
//! and which is [`intact`] stays as it is, and any other is replaced.

mod annotations;
mod bookkeeping;
mod containers;
mod intact;
mod matching;
mod merge_patch;
mod placement;
mod revision;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use annotations::PodAnnotations;
use bookkeeping::PodHashes;
pub use bookkeeping::{INJECTED_LIST, VERSION_VARIABLES};
use containers::ReceivingPod;
pub use containers::counts_as_sidecar;

use super::NEW_PODS;
use super::pods::liveness_probe::MovedProbes;
use super::sidecarset::index::SidecarSets;
use super::sidecarset::recipe::Recipe;
use crate::admission::Check;
use crate::document::Edits;
use crate::formats::text::quoted;
use crate::rules::families::Explainer;
use crate::rules::namespace_labels::NamespaceLabels;
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::{CONTROLLER_REVISION, NAMESPACE};
use crate::rules::{Action, Context, Done, Gate, Need, Rule, rule};

pub const EXPLAINER: Explainer = Explainer { rule: &INJECTION, explain: matching::explain };

pub const RULES: &[&Rule] = &[&INJECTION];

pub const INJECTION: Rule = Rule {
    summary: "Injects the sidecars of each SidecarSet that selects a new pod",
    why: "The pod gets the SidecarSet's containers and init containers, with the mounts, devices, variables and \
          resources that they take from the pod's own; the volumes that they use; its pull secrets and annotations; \
          and the hashes by which Kruise's controller later updates them. A pinned revision is read from its \
          ControllerRevision. SidecarSets that name the pod's namespace are injected before the others, and each \
          group in order of name. A sidecar replaces a container of the same name, with a warning; no other container \
          is rewritten. A sidecar that the pod already has stays, if its hash is current and it holds every value that \
          it would be given. A SidecarSet that cannot be injected denies only the pods that it selects. \
          `wicket check --explain` says which those are.",
    targets: &[NEW_PODS],
    gates: &[Gate::PodWebhook],
    needs: &[
        SidecarSets::NEED,
        NamespaceLabels::NEED,
        Need::Get(NAMESPACE),
        Need::Get(CONTROLLER_REVISION),
        Need::List(CONTROLLER_REVISION),
    ],
    action: Action::MutateAsync(|cx, edits, check| Box::pin(inject(cx, edits, check))),
    ..rule!("kruise/sidecar-injection")
};

async fn inject(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let pod: Pod<'_> = cx.document()?.view();
    let sets = matching::sidecar_sets(pod, cx).await?;
    if sets.is_empty() {
        return Ok(());
    }
    // The types of the pod's fields are checked only now, so that a pod without sidecars does not pay for it.
    cx.object::<Pod<'_>>()?;
    let mut recipes = Vec::new();
    for set in &sets {
        match revision::recipe_for(pod, set, cx).await? {
            Ok(recipe) => recipes.push(recipe),
            Err(fault) => refuse(&set.name, &fault, check),
        }
    }
    if !check.has_denied() {
        apply(pod, &recipes, cx, edits, check);
    }
    Ok(())
}

/// Queues the edits that put `recipes` into the pod.
fn apply(pod: Pod<'_>, recipes: &[Arc<Recipe>], cx: &Context<'_>, edits: &mut Edits, check: &mut Check) {
    let mut annotations = PodAnnotations::of(pod.metadata());
    annotations.patch(recipes, check);
    let hashes = PodHashes::read(&annotations, check);
    let moved_probes = MovedProbes::of(pod.metadata(), cx);
    let receiver = ReceivingPod::new(pod, &annotations, recipes, &moved_probes, cx.release());
    let mut sidecars = Vec::new();
    for recipe in recipes {
        let is_current = hashes.is_current(recipe);
        for sidecar in &recipe.sidecars {
            match receiver.fit(&recipe.name, sidecar, is_current) {
                Ok(fitted) => sidecars.extend(fitted),
                Err(fault) => refuse(&recipe.name, &fault, check),
            }
        }
    }
    if !sidecars.is_empty() {
        let sorts_by_name = cx.gate(Gate::EnableSortSidecarContainerByName);
        placement::place_containers(pod.spec(), sidecars, sorts_by_name, edits, check);
        placement::add_volumes(pod.spec(), recipes, edits);
        placement::add_pull_secrets(pod.spec(), recipes, edits);
        bookkeeping::note_injection(hashes, recipes, &mut annotations);
    }
    annotations.write(edits);
}

/// Denies the pod because of a `fault` in one of its SidecarSets.
fn refuse(sidecar_set: &str, fault: &str, check: &mut Check) {
    check
        .deny_request(format_args!("SidecarSet {} cannot be injected: {fault}", quoted(sidecar_set)))
        .remedy("correct the SidecarSet, or set its injectionStrategy.paused");
}
