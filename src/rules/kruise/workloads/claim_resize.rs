//! What may change in the claim templates of a StatefulSet whose rollouts resize its claims.

use std::collections::{BTreeMap, HashMap};

use super::types::StatefulSet;
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::cluster::{Lookup, Query};
use crate::document::{Document, List, Quantity, Text, View, views};
use crate::formats::quantity::Amount;
use crate::rules::pod_spec::types::PersistentVolumeClaimSpec;
use crate::rules::resources::{ADVANCED_STATEFUL_SET, STORAGE_CLASS};
use crate::rules::{Action, Context, Done, Gate, Need, Rule, Target, rule};

pub const RESIZE: Rule = Rule {
    summary: "Under `OnPodRollingUpdate`, a claim template changes only in size, on a class that can expand",
    why: "With this `volumeClaimUpdateStrategy`, Kruise patches each pod's claims as it updates the pod, and a \
          change that a bound claim cannot take would stop the rollout. Templates keep their names, classes and \
          access modes. A resize looks up the StorageClass, or the newest default one. The strategy that is already \
          stored decides. A smaller size, or a class that does not say whether it expands, gets a warning.",
    targets: &[Target::updates(ADVANCED_STATEFUL_SET)],
    gates: &[Gate::StatefulSetAutoResizePVCGate],
    needs: &[Need::Get(STORAGE_CLASS), Need::List(STORAGE_CLASS)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_claims(cx, check))),
    ..rule!("kruise/statefulset-claim-resize", old)
};

const REMEDY: &str = "first set volumeClaimUpdateStrategy.type to OnDelete, in an update of its own";

views! {
    struct StorageClass { metadata: ObjectMeta, allow_volume_expansion: Bool = pointer }
}

/// The fields of a claim template that an update compares. A stored template is read into this once, however many new
/// ones bear its name.
struct ComparedFields<'a> {
    class: Text<'a>,
    access_modes: List<'a, Text<'a>>,
    size: Amount,
    limit: Amount,
}

impl<'a> ComparedFields<'a> {
    fn of(claim: PersistentVolumeClaimSpec<'a>) -> Self {
        Self {
            class: claim.storage_class_name(),
            access_modes: claim.access_modes(),
            size: requested(claim).get(),
            limit: claim.resources().limits().entry("storage").get(),
        }
    }
}

async fn check_claims(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(old) = cx.old::<StatefulSet<'_>>().map(|old| old.spec()) else { return Ok(()) };
    if old.volume_claim_update_strategy().type_().or("OnDelete") == "OnDelete" {
        return Ok(());
    }
    let claims = cx.object::<StatefulSet<'_>>()?.spec().claims();
    if claims.len() != old.claims().len() {
        check.deny(claims, "cannot gain or lose a template while rollouts update claims").remedy(REMEDY);
        return Ok(());
    }
    let before: HashMap<&str, ComparedFields<'_>> =
        old.claims().iter().map(|claim| (claim.metadata().name().get(), ComparedFields::of(claim.spec()))).collect();
    let mut resized_by_class: BTreeMap<Option<&str>, Vec<PersistentVolumeClaimSpec<'_>>> = BTreeMap::new();
    for claim in claims {
        let name = claim.metadata().name();
        let spec = claim.spec();
        let Some(old) = before.get(name.get()) else {
            check.deny(name, "cannot be changed while rollouts update claims").remedy(REMEDY);
            continue;
        };
        let is_resized = check_only_resized(spec, old, check);
        if is_resized {
            resized_by_class.entry(spec.storage_class_name().opt()).or_default().push(spec);
        }
    }
    for (name, resized) in resized_by_class {
        if check.has_denied() {
            break;
        }
        let class = find_class(cx, name).await?;
        for claim in resized {
            check_expands(claim, class.as_ref().map(Document::view), check);
        }
    }
    Ok(())
}

/// Denies a change that a claim cannot take. Returns whether its size has changed.
fn check_only_resized<'a>(claim: PersistentVolumeClaimSpec<'a>, old: &ComparedFields<'a>, check: &mut Check) -> bool {
    let new = ComparedFields::of(claim);
    check.that(new.class).when(new.class.is_set() && old.class.is_set()).advising(&REMEDY).immutable(old.class);
    check.that(new.access_modes).advising(&REMEDY).immutable(old.access_modes);
    if new.size < old.size {
        check.warn(requested(claim), format_args!("is down from {}, but existing claims cannot shrink", old.size));
    }
    new.size != old.size || new.limit != old.limit
}

fn requested(claim: PersistentVolumeClaimSpec<'_>) -> Quantity<'_> {
    claim.resources().requests().entry("storage")
}

/// The class of that name or, with no name, the newest of those marked as the default.
async fn find_class(cx: &Context<'_>, name: Option<&str>) -> Lookup<Option<Document>> {
    if let Some(name) = name {
        return cx.cluster.get(STORAGE_CLASS, "", name).await;
    }
    let defaults = cx.cluster.find(STORAGE_CLASS, Query::default(), usize::MAX, if_default).await?;
    Ok(defaults.into_iter().max_by_key(|class| class.view::<StorageClass<'_>>().metadata().creation_timestamp().opt()))
}

/// A copy of `class`, if it is marked as the default.
fn if_default(class: &Document) -> Option<Document> {
    let mark = class.view::<StorageClass<'_>>().metadata().annotation("storageclass.kubernetes.io/is-default-class");
    if mark == Some("true") { Some(class.clone()) } else { None }
}

fn check_expands(claim: PersistentVolumeClaimSpec<'_>, class: Option<StorageClass<'_>>, check: &mut Check) {
    let Some(class) = class else {
        // As in Kruise, a claim that names no class may be resized in a cluster with no default class.
        if let Some(name) = claim.storage_class_name().if_set() {
            check.deny(name, format_args!("must be an existing StorageClass for the claim to be resized, not {name}"));
        }
        return;
    };
    let size = requested(claim);
    let name = class.metadata().name();
    match class.allow_volume_expansion().opt() {
        Some(true) => {}
        Some(false) => {
            check.deny(size, format_args!("cannot be changed: StorageClass {name} does not allow expansion"));
        }
        None => {
            let problem = format_args!("may not take effect: StorageClass {name} does not set allowVolumeExpansion");
            check.warn(size, problem);
        }
    }
}
