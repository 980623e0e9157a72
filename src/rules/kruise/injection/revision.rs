//! Which revision of a SidecarSet a pod gets: the latest, or the one that `injectionStrategy.revision` pins.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::json;

use super::bookkeeping;
use crate::admission::meta::ObjectMeta;
use crate::cluster::Lookup;
use crate::document::{Document, View};
use crate::formats::float;
use crate::rules::kruise::sidecarset::hash::{HASH, HASH_WITHOUT_IMAGE, SidecarSetHashes, hash, hash_without_image};
use crate::rules::kruise::sidecarset::recipe::Recipe;
use crate::rules::kruise::sidecarset::revision::{ControllerRevision, find};
use crate::rules::kruise::sidecarset::selectors::compile_leniently;
use crate::rules::kruise::sidecarset::stored::WatchedSidecarSet;
use crate::rules::kruise::sidecarset::types::{SidecarSet, SidecarSetSpec};
use crate::rules::pod_spec::strategic_merge::merge_as;
use crate::rules::pod_spec::types::Pod;
use crate::rules::{Context, Release};

/// The recipe of `set` that this pod gets. An inner error says what is wrong with the SidecarSet.
pub async fn recipe_for(
    pod: Pod<'_>,
    set: &WatchedSidecarSet,
    cx: &Context<'_>,
) -> Lookup<Result<Arc<Recipe>, String>> {
    if !set.is_pinned {
        return Ok(latest(set, cx.release()));
    }
    // The future is boxed, so that the pods that need no lookup do not carry its state.
    Box::pin(pinned_or_latest(pod, set, cx)).await
}

/// The recipe of the SidecarSet as it is stored, which is made once and kept in `set`.
///
/// The kept recipe is not keyed by `release`. That is safe because releases whose recipes differ also serve SidecarSets
/// in different versions. A move between them lists the SidecarSets again, which replaces each `set` and its recipe.
fn latest(set: &WatchedSidecarSet, release: Release) -> Result<Arc<Recipe>, String> {
    let compile = || {
        let document = set.document();
        let object: SidecarSet<'_> = document.view();
        let annotation = |key| object.metadata().annotation(key).unwrap_or_default().into();
        let hashes = SidecarSetHashes { with_image: annotation(HASH), without_image: annotation(HASH_WITHOUT_IMAGE) };
        Recipe::new(&set.name, object.spec(), hashes, object.status().latest_revision().get(), release).map(Arc::new)
    };
    set.recipe.get_or_init(compile).clone()
}

/// Looks up the pinned revision, and chooses between it and the latest.
async fn pinned_or_latest(
    pod: Pod<'_>,
    set: &WatchedSidecarSet,
    cx: &Context<'_>,
) -> Lookup<Result<Arc<Recipe>, String>> {
    let document = set.document();
    let spec = document.view::<SidecarSet<'_>>().spec();
    let pin = spec.injection_strategy().revision();
    let Some(revision) = find(cx, &set.name, pin).await? else {
        let namespace = &cx.settings.kruise_namespace;
        return Ok(Err(match pin.revision_name().if_set() {
            Some(name) => format!("it pins ControllerRevision {name}, which is not in {namespace}"),
            None => format!(
                "it pins customVersion {}, which no ControllerRevision in {namespace} has",
                pin.custom_version()
            ),
        }));
    };
    let revision: ControllerRevision<'_> = revision.view();
    Ok(match gets_pinned(pod.metadata(), &set.name, spec, revision) {
        Ok(true) => restore(&set.name, spec, revision, cx.release()).map(Arc::new),
        Ok(false) => latest(set, cx.release()),
        Err(fault) => Err(fault),
    })
}

/// Whether the pod gets the `pinned` revision of the SidecarSet `set`. This may be drawn by lot.
fn gets_pinned(
    pod: ObjectMeta<'_>,
    set: &str,
    spec: SidecarSetSpec<'_>,
    pinned: ControllerRevision<'_>,
) -> Result<bool, String> {
    let chance = chance_of_pinned(spec, pod)?;
    let is_left_to_chance = chance > 0.0 && chance < 1.0;
    // A copy of an admitted pod keeps the revision that was drawn for the original.
    if is_left_to_chance && let Some(drawn) = bookkeeping::revision_of(set, pod) {
        return Ok(pinned.metadata().name() == drawn.as_str());
    }
    Ok(fastrand::f64() < chance)
}

/// The chance, from 0 to 1, that the pod gets the pinned revision. Under the policy `Partial`, new pods follow the
/// rollout: a percentage in `partition` stays on the pinned revision.
fn chance_of_pinned(spec: SidecarSetSpec<'_>, pod: ObjectMeta<'_>) -> Result<f64, String> {
    let rollout = spec.update_strategy();
    let is_partial = spec.injection_strategy().revision().policy() == "Partial" && !rollout.paused().get();
    // The selector is read leniently, since it has been checked only if the strategy is `RollingUpdate`.
    if !is_partial || !compile_leniently(rollout.selector())?.matches(&pod.labels()) {
        return Ok(1.0);
    }
    let partition = rollout.partition();
    let Some(text) = partition.text() else { return Ok(0.0) };
    let percent = text.strip_suffix('%').and_then(float::parse);
    let fault = || format!("{} must be a number or a percentage, not {partition}", partition.path());
    percent.map(|percent| percent / 100.0).ok_or_else(fault)
}

/// The recipe of an earlier revision. A revision's data is a patch to the SidecarSet, and those that Kruise writes
/// replace its whole spec.
fn restore(
    set: &str,
    current: SidecarSetSpec<'_>,
    revision: ControllerRevision<'_>,
    release: Release,
) -> Result<Recipe, String> {
    let metadata = revision.metadata();
    let blame = |fault: &dyn Display| format!("in ControllerRevision {}, {fault}", metadata.name());
    let mut restored = json!({"spec": current.to_value()});
    merge_as(SidecarSet::SHAPE, &mut restored, &revision.data().to_value()).map_err(|fault| blame(&fault))?;
    let restored = Document::from_value(&restored).map_err(|fault| blame(&fault))?;
    let spec = restored.view::<SidecarSet<'_>>().spec();
    let noted = |key| metadata.annotation(key).filter(|hash| !hash.is_empty()).map(str::to_owned);
    let hashes = SidecarSetHashes {
        with_image: noted(HASH).unwrap_or_else(|| hash(spec)),
        without_image: noted(HASH_WITHOUT_IMAGE).unwrap_or_else(|| hash_without_image(spec)),
    };
    Recipe::new(set, spec, hashes, metadata.name().get(), release).map_err(|fault| blame(&fault))
}
