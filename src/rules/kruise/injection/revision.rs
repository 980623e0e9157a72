//! Which revision of a SidecarSet a pod gets: the latest, or the one that `injectionStrategy.revision` pins.

use std::fmt::Display;
use std::sync::Arc;

use serde_json::json;

use super::recipe::Recipe;
use super::records;
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::cluster::resources::CONTROLLER_REVISION;
use crate::cluster::{Lookup, Query};
use crate::document::{Document, View, views};
use crate::formats::float;
use crate::formats::selector::{Requirement, Selector};
use crate::rules::Context;
use crate::rules::kruise::sidecarset::hash::{HASH, HASH_WITHOUT_IMAGE, hash, hash_without_image};
use crate::rules::kruise::sidecarset::index::Stored;
use crate::rules::kruise::sidecarset::types::{SidecarSet, SidecarSetInjectRevision, SidecarSetSpec};
use crate::rules::pod_spec::strategic_merge::merge_as;
use crate::rules::pod_spec::types::Pod;

const OWNER_LABEL: &str = "kruise.io/sidecarset-name";
const VERSION_LABEL: &str = "apps.kruise.io/sidecarset-custom-version";

views! {
    struct ControllerRevision { metadata: ObjectMeta, data: Any, revision: Int64 }
}

/// An inner error says what is wrong with the SidecarSet.
pub async fn recipe_for(pod: Pod<'_>, set: &Stored, cx: &Context<'_>) -> Lookup<Result<Arc<Recipe>, String>> {
    // Boxed, so that the pods that need no lookup do not carry its state.
    if set.is_pinned { Box::pin(choose(pod, set, cx)).await } else { Ok(latest(set)) }
}

fn latest(set: &Stored) -> Result<Arc<Recipe>, String> {
    let compile = || {
        let document = set.document();
        let object: SidecarSet<'_> = document.view();
        let hashes = [HASH, HASH_WITHOUT_IMAGE].map(|key| object.metadata().annotation(key).unwrap_or_default().into());
        Recipe::new(&set.name, object.spec(), hashes, object.status().latest_revision().get()).map(Arc::new)
    };
    set.recipe.get_or_init(compile).clone()
}

async fn choose(pod: Pod<'_>, set: &Stored, cx: &Context<'_>) -> Lookup<Result<Arc<Recipe>, String>> {
    let document = set.document();
    let spec = document.view::<SidecarSet<'_>>().spec();
    let pin = spec.injection_strategy().revision();
    let Some(revision) = find(&set.name, pin, cx).await? else {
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
    Ok(chance_of_pinned(spec, pod.metadata()).and_then(|chance| {
        // A copy of an admitted pod keeps the lot that it drew.
        let drawn = || records::revision_of(&set.name, pod.metadata());
        let is_pinned = match (chance > 0.0 && chance < 1.0).then(drawn).flatten() {
            Some(drawn) => revision.metadata().name() == drawn.as_str(),
            None => fastrand::f64() < chance,
        };
        if is_pinned { restore(&set.name, spec, revision).map(Arc::new) } else { latest(set) }
    }))
}

/// By name if there is one, or else the last revision with the custom version.
async fn find(set: &str, pin: SidecarSetInjectRevision<'_>, cx: &Context<'_>) -> Lookup<Option<Document>> {
    let namespace = &cx.settings.kruise_namespace;
    if let Some(name) = pin.revision_name().opt() {
        return cx.cluster.get(CONTROLLER_REVISION, namespace, name).await;
    }
    let labels = [(OWNER_LABEL, set), (VERSION_LABEL, pin.custom_version().get())];
    let Ok(requirements) = labels.into_iter().map(|(key, value)| Requirement::new(key, "In", [value])).collect() else {
        return Ok(None);
    };
    let query = Query { namespace: Some(namespace), labels: Some(&Selector { requirements }), ..Query::default() };
    let found = cx.cluster.find(CONTROLLER_REVISION, query, usize::MAX, |revision| Some(revision.clone())).await?;
    Ok(found.into_iter().max_by_key(|revision| {
        let revision: ControllerRevision<'_> = revision.view();
        let metadata = revision.metadata();
        (revision.revision().get(), metadata.creation_timestamp().opt(), metadata.name().get().to_owned())
    }))
}

/// Under the policy `Partial`, new pods follow the rollout: a percentage in `partition` stays on the pinned revision.
fn chance_of_pinned(spec: SidecarSetSpec<'_>, pod: ObjectMeta<'_>) -> Result<f64, String> {
    let rollout = spec.update_strategy();
    let is_partial = spec.injection_strategy().revision().policy() == "Partial" && !rollout.paused().get();
    if !is_partial || !selects(rollout.selector(), pod)? {
        return Ok(1.0);
    }
    let partition = rollout.partition();
    let Some(text) = partition.text() else { return Ok(0.0) };
    let percent = text.strip_suffix('%').and_then(float::parse);
    let fault = || format!("{} must be a number or a percentage, not {partition}", partition.path());
    percent.map(|percent| percent / 100.0).ok_or_else(fault)
}

/// Only a `RollingUpdate` has had its selector checked. Kruise reads any other as it is, minding only the operators.
fn selects(selector: LabelSelector<'_>, pod: ObjectMeta<'_>) -> Result<bool, String> {
    let mut selects = selector.match_labels().pairs().all(|(key, value)| pod.label(key) == Some(value));
    for term in selector.match_expressions() {
        let (operator, value) = (term.operator(), pod.label(term.key().get()));
        let is_listed = value.is_some_and(|value| term.values().contains(value));
        selects &= match operator.get() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            _ => return Err(format!("{} must be In, NotIn, Exists or DoesNotExist, not {operator}", operator.path())),
        };
    }
    Ok(selects)
}

/// A revision's data is a patch to the SidecarSet. Those that Kruise writes replace its whole spec.
fn restore(set: &str, current: SidecarSetSpec<'_>, revision: ControllerRevision<'_>) -> Result<Recipe, String> {
    let metadata = revision.metadata();
    let blame = |fault: &dyn Display| format!("in ControllerRevision {}, {fault}", metadata.name());
    let mut restored = json!({"spec": current.to_value()});
    merge_as(SidecarSet::SHAPE, &mut restored, &revision.data().to_value()).map_err(|fault| blame(&fault))?;
    let restored = Document::from_value(&restored).map_err(|fault| blame(&fault))?;
    let spec = restored.view::<SidecarSet<'_>>().spec();
    let noted = |key| metadata.annotation(key).filter(|hash| !hash.is_empty()).map(str::to_owned);
    let hashes = [
        noted(HASH).unwrap_or_else(|| hash(spec)),
        noted(HASH_WITHOUT_IMAGE).unwrap_or_else(|| hash_without_image(spec)),
    ];
    Recipe::new(set, spec, hashes, metadata.name().get()).map_err(|fault| blame(&fault))
}
