//! The form in which kruise-manager stores an object that it has changed.

use super::kinds::spec_shape;
use crate::admission::Check;
use crate::cluster::Resource;
use crate::document::{Any, Codec, Edits, Json, View};
use crate::rules::resources::{
    ADVANCED_CRON_JOB, ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, BROADCAST_JOB, CLONE_SET,
    CONTAINER_RECREATE_REQUEST, IMAGE_LIST_PULL_JOB, IMAGE_PULL_JOB, NODE_IMAGE, SIDECAR_SET, UNITED_DEPLOYMENT,
};
use crate::rules::{Action, Context, Difference, Done, Rule, Target, rule};

/// These must come after every other rule that changes these kinds.
pub const RULES: &[&Rule] = &[&ENCODING];

const ENCODING: Rule = Rule {
    summary: "An object that gets a default is stored as Go would write it",
    why: "kruise-manager encodes the whole object again whenever it fills in a default, and whenever it converts one. \
          That writes zeros such as `resources: {}`, drops empty fields such as `paused: false`, and spells `0.5` as \
          `500m`. An object stored in another form would get a new generation at every server-side apply. Zeros that \
          the CRD requires, such as a scatter term's `value`, are written even where no default applies. Unknown \
          fields stay.",
    targets: &[
        Target::writes(CLONE_SET),
        Target::writes(ADVANCED_STATEFUL_SET),
        Target::writes(ADVANCED_DAEMON_SET),
        Target::writes(UNITED_DEPLOYMENT),
        Target::writes(SIDECAR_SET),
        Target::writes(BROADCAST_JOB),
        Target::writes(ADVANCED_CRON_JOB),
        Target::writes(IMAGE_PULL_JOB),
        Target::writes(IMAGE_LIST_PULL_JOB),
        Target::writes(NODE_IMAGE),
        Target::creates(CONTAINER_RECREATE_REQUEST),
    ],
    action: Action::Mutate(reencode),
    ..rule!("kruise/go-encoding")
};

/// kruise-manager clears the status of these, and counts that as a change.
const STATUS_IS_CLEARED: &[Resource<'static>] = &[ADVANCED_STATEFUL_SET, UNITED_DEPLOYMENT];
/// It clears the status of these too, in the releases that have [`Difference::JobStatusCleared`].
const JOBS: &[Resource<'static>] = &[BROADCAST_JOB, ADVANCED_CRON_JOB];

fn reencode(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let Some(shape) = spec_shape(cx.request) else { return Ok(()) };
    let object: Any<'_> = cx.document()?.view();
    let spec = object.field("spec");
    let codec = Codec { version: cx.version(), later_fields: &cx.release().later_fields() };
    let is_among = |kinds: &[Resource<'_>]| kinds.iter().any(|kind| cx.request.is_kind(kind.group, kind.kind));
    let clears_status = is_among(STATUS_IS_CLEARED) || (cx.has(Difference::JobStatusCleared) && is_among(JOBS));
    if cx.is_patched || (clears_status && has_content(object.field("status"))) {
        codec.reencode(shape, spec.node(), edits);
    } else {
        codec.write_required_zeros(shape, spec.node(), edits);
    }
    Ok(())
}

/// Whether clearing `status` would change it.
fn has_content(status: Any<'_>) -> bool {
    status.node().members().any(|(_, value)| !matches!(value.json(), Json::Null | Json::Int(0) | Json::Text("")))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::testing::{World, yaml};

    fn stateful_set() -> Value {
        yaml(
            "{apiVersion: apps.kruise.io/v1alpha1, kind: StatefulSet, metadata: {name: db}, spec: {
               selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {hostNetwork: false,
               containers: [{name: db, image: db}, {name: log, image: log, resources: {limits: {cpu: 0.5}}}]}}}}",
        )
    }

    #[test]
    fn a_defaulted_object_is_stored_as_kruise_converts_it() {
        let spec = World::new("", &[]).create(&stateful_set()).object["spec"].take();
        let pod = &spec["template"]["spec"];
        assert_eq!(spec["template"]["metadata"], json!({"labels": {"app": "db"}, "creationTimestamp": null}));
        assert_eq!(pod["containers"][0]["resources"], json!({}));
        assert_eq!(pod["containers"][1]["resources"], json!({"limits": {"cpu": "500m"}}));
        assert_eq!(pod.get("hostNetwork"), None);
        assert_eq!(spec.get("volumeClaimUpdateStrategy"), None);
    }

    #[test]
    fn an_object_that_needs_no_default_is_left_alone_until_it_has_a_status() {
        let world = World::new("", &[]);
        let stored = world.create(&stateful_set()).object;
        let mut spelt_out = stored.clone();
        spelt_out["spec"]["template"]["spec"]["hostNetwork"] = false.into();
        assert!(world.create(&spelt_out).decision.patch.is_empty());

        spelt_out["status"] = json!({"replicas": 1});
        let updated = world.update(&spelt_out, &spelt_out);
        assert_eq!(updated.errors(), [""; 0]);
        assert_eq!(updated.object["spec"], stored["spec"]);
    }
}
