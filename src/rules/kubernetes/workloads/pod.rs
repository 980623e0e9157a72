//! Pods.

use std::collections::HashSet;

use serde_json::Value;

use super::template::check_pod_affinity_is_kept;
use crate::admission::Check;
use crate::document::{Document, Edits, View};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, RECREATE, is_stored};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::types::{PodSpec, PodTemplateSpec, Toleration};
use crate::rules::pod_spec::{
    Claims, SpecOwner, check_generated_claims, check_image, check_pod, default_pull_policy, fill_api_server_defaults,
};
use crate::rules::{Action, Rule, resources, rule};

pub const POD: Rule = Rule {
    summary: "A Pod is valid, and an update changes little but its images",
    why: "A pod gets the checks of any pod template, after sidecars have been injected. An update may change images, \
          shorten `activeDeadlineSeconds`, add tolerations and remove scheduling gates.",
    targets: &[writes(resources::POD)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/pod")
};

const CHECKS: KindChecks =
    KindChecks { keep_defaults, fill_defaults, check_change, ..KindChecks::new(PodTemplateSpec::SHAPE, validate) };

const MUTABLE: &[&str] =
    &["containers.image", "initContainers.image", "activeDeadlineSeconds", "tolerations", "schedulingGates"];
const MUTABLE_WHILE_GATED: &[&str] = &["nodeSelector", "affinity"];

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let pod: PodTemplateSpec<'_> = write.object();
    let spec = pod.spec();
    check_pod(pod, SpecOwner::Pod, Claims::None, write.standard, check);
    check_generated_claims(pod.metadata().name().get(), spec.volumes(), check);
    for container in spec.init_containers().iter().chain(spec.containers()) {
        check_image(container, check);
    }
    if write.is_create() && !is_stored(write.object) {
        check.that(spec.ephemeral_containers()).advising(&"add them with kubectl debug").unset("in a new pod");
        check.that(spec.node_name()).when(spec.scheduling_gates().is_set()).unset("while there are schedulingGates");
    }
}

/// A container keeps the pull policy that its first image gave it.
fn keep_defaults(new: &Document, old: &Document, edits: &mut Edits) {
    let new = new.view::<PodTemplateSpec<'_>>().spec();
    let old = old.view::<PodTemplateSpec<'_>>().spec();
    let init_containers = new.init_containers().iter().zip(old.init_containers());
    for (container, was) in init_containers.chain(new.containers().iter().zip(old.containers())) {
        if !was.image_pull_policy().is_set() {
            edits.fill(container.image_pull_policy(), default_pull_policy(was.image().get()));
        }
    }
}

fn fill_defaults(object: &Document, edits: &mut Edits) {
    let spec = object.view::<PodTemplateSpec<'_>>().spec();
    fill_api_server_defaults(spec, edits);
    edits.fill(spec.enable_service_links(), true);
    // The pod's own requests default from those of its containers, which are compared anyway.
    edits.remove(spec.resources().requests());
    if !spec.service_account_name().is_set() && !spec.service_account().is_set() {
        edits.set(spec.service_account_name(), "default");
        edits.set(spec.service_account(), "default");
    }
    for container in spec.init_containers().iter().chain(spec.containers()) {
        // A limit stands in for a request that is absent.
        let resources = container.resources();
        let amounts = resources.limits().iter().chain(resources.requests().iter());
        let requests = amounts.map(|(name, amount)| (name, amount.get().rounded_up_to_millis().to_string()));
        edits.set(resources.requests(), Value::from_iter(requests));
        if spec.host_network().get() {
            for port in container.ports() {
                edits.fill(port.host_port(), port.container_port().get());
            }
        }
    }
}

fn check_change(new: &Document, old: &Document, check: &mut Check) {
    // The scheduler and admission add much to a stored pod, so a manifest cannot be compared with it.
    if is_stored(old) && !is_stored(new) {
        return;
    }
    let new = new.view::<PodTemplateSpec<'_>>().spec();
    let old = old.view::<PodTemplateSpec<'_>>().spec();
    let mut mutable = MUTABLE.to_vec();
    if old.scheduling_gates().is_set() {
        mutable.extend(MUTABLE_WHILE_GATED);
        check_pod_affinity_is_kept(new.affinity(), old.affinity(), check);
    }
    check.that(new).advising(&RECREATE).immutable_except(old, &mutable);
    check_only_narrows(new, old, check);
}

/// Checks the fields that an update may change in one direction only.
fn check_only_narrows<'a>(new: PodSpec<'a>, old: PodSpec<'a>, check: &mut Check) {
    if let Some(was) = old.active_deadline_seconds().opt() {
        let deadline = new.active_deadline_seconds();
        let is_kept = deadline.opt().is_some_and(|seconds| seconds <= was);
        check.that(deadline).holds(is_kept, format_args!("cannot be removed, or raised from {was}"));
    }
    let kept: HashSet<_> = new.tolerations().iter().map(fixed_fields).collect();
    let are_kept = old.tolerations().iter().all(|toleration| kept.contains(&fixed_fields(toleration)));
    check.that(new.tolerations()).holds(are_kept, "can only be added to, or given other tolerationSeconds");
    let gates: HashSet<&str> = old.scheduling_gates().iter().map(|gate| gate.name().get()).collect();
    for gate in new.scheduling_gates() {
        check.that(gate).holds(gates.contains(gate.name().get()), "cannot be added to a pod that exists");
    }
    let selected: HashSet<_> = new.node_selector().pairs().collect();
    let was_selected: HashSet<_> = old.node_selector().pairs().collect();
    check
        .that(new.node_selector())
        .when(!gates.is_empty())
        .holds(was_selected.is_subset(&selected), "can only be added to");
}

/// The fields of a toleration that an update must keep, which are all but `tolerationSeconds`.
fn fixed_fields(toleration: Toleration<'_>) -> [&str; 4] {
    [toleration.key(), toleration.operator(), toleration.value(), toleration.effect()].map(|text| text.get())
}
