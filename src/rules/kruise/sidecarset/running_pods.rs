//! Which changes to a SidecarSet reach the pods that already run.

use super::hash::{hash, hash_without_image};
use super::types::{SidecarSet, SidecarSetSpec};
use crate::admission::Check;
use crate::document::View;
use crate::rules::resources::SIDECAR_SET;
use crate::rules::{Action, Context, Done, Mode, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A change to a SidecarSet that rolls out is one that running pods can get",
    why: "Kruise changes only the images of a running pod's sidecars, and passes over a pod whose sidecars differ in \
          anything else: it gets neither that change nor any later image. Init containers, volumes and pull secrets \
          reach only new pods. Annotations reach a running pod only together with a new image. There is no warning \
          under `NotUpdate`, or while the SidecarSet matches no pod.",
    targets: &[Target::updates(SIDECAR_SET)],
    mode: Mode::Warn,
    action: Action::Validate(check_change),
    ..rule!("kruise/sidecarset-running-pods", old)
};

const REMEDY: &str = "recreate the pods that should have it";

fn check_change(cx: &Context<'_>, check: &mut Check) -> Done {
    let new = cx.object::<SidecarSet<'_>>()?.spec();
    let Some(old) = cx.old::<SidecarSet<'_>>() else { return Ok(()) };
    let has_no_pods = old.status().observed_generation().is_set() && old.status().matched_pods().get() == 0;
    if has_no_pods || new.update_strategy().type_().or("RollingUpdate") != "RollingUpdate" {
        return Ok(());
    }
    let old = old.spec();
    if hash_without_image(new) == hash_without_image(old) {
        check_beside_containers(new, old, check);
        return Ok(());
    }
    let path = new.containers().first_difference(old.containers(), &["image"]);
    let problem = "differs in more than an image, so running pods will get neither this change nor any later image";
    check.deny_at(path.unwrap_or_else(|| new.containers().path()), problem).remedy(REMEDY);
    Ok(())
}

/// Reports the changes outside `containers` that running pods will not get.
fn check_beside_containers<'a>(new: SidecarSetSpec<'a>, old: SidecarSetSpec<'a>, check: &mut Check) {
    let mut changes = vec![
        new.init_containers().first_difference(old.init_containers(), &[]),
        new.volumes().first_difference(old.volumes(), &[]),
        new.image_pull_secrets().first_difference(old.image_pull_secrets(), &[]),
    ];
    if hash(new) == hash(old) {
        changes.push(new.patch_pod_metadata().first_difference(old.patch_pod_metadata(), &[]));
    }
    for path in changes.into_iter().flatten() {
        check.deny_at(path, "has changed, which only new pods will get").remedy(REMEDY);
    }
}
