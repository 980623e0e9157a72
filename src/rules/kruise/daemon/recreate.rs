//! ContainerRecreateRequest: restarts containers of a running pod.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::types::{RecreateEntry, RecreateHook, RecreateRequest};
use crate::admission::Check;
use crate::document::{Any, Edits, Text, View};
use crate::rules::pod_spec::types::{Container, ContainerStatus, Pod};
use crate::rules::resources::{CONTAINER_RECREATE_REQUEST, NODE, POD};
use crate::rules::{Action, Context, Difference, Done, Gate, Need, Rule, Target, rule};

const ACTIVE_LABEL: &str = "crr.apps.kruise.io/active";
const POD_UID_LABEL: &str = "crr.apps.kruise.io/pod-uid";
const NODE_NAME_LABEL: &str = "crr.apps.kruise.io/node-name";
const UNREADY_ACQUIRED_ANNOTATION: &str = "crr.apps.kruise.io/unready-acquired";
/// A virtual node has the label `type: virtual-kubelet`.
const NODE_TYPE: &str = "type";
const VIRTUAL_KUBELET: &str = "virtual-kubelet";

/// How many entries may repeat a container. Each gets a copy of its container's hook, so repeats could multiply a large
/// one without end.
const MAX_REPEATS: usize = 32;

pub const POD_FACTS: Rule = Rule {
    summary: "Ties a new ContainerRecreateRequest to its pod, and denies one whose containers are not running",
    why: "Kruise's daemon finds a request by its node and pod labels, and never reads the pod. So the request gets \
          those labels, the pod's grace period, `failurePolicy: Fail`, and each container's ID, restart count and \
          `preStop` hook. The daemon runs that hook, so users may not write their own. The pod is on a node that \
          exists, and has neither finished nor been deleted, unless the sidecar terminator has marked it.",
    targets: &[Target::creates(CONTAINER_RECREATE_REQUEST)],
    gates: &[Gate::KruiseDaemon],
    needs: &[Need::Get(POD), Need::Get(NODE)],
    action: Action::MutateAsync(|cx, edits, check| Box::pin(tie_to_pod(cx, edits, check))),
    ..rule!("kruise/container-recreate-pod")
};

pub const SPEC: Rule = Rule {
    summary: "A ContainerRecreateRequest names a pod and its containers, and has a valid strategy",
    why: "The deadline is at least 3 seconds, grace periods are not negative, and `failurePolicy` is `Fail` or \
          `Ignore`. A container that is named twice draws a warning.",
    targets: &[Target::creates(CONTAINER_RECREATE_REQUEST)],
    action: Action::Validate(check_spec),
    ..rule!("kruise/container-recreate-spec")
};

pub const IMMUTABLE: Rule = Rule {
    summary: "A ContainerRecreateRequest does not change once it is made",
    why: "The daemon may already be acting on it. Its spec and its pod and node labels stay as they are, and so does \
          the annotation `crr.apps.kruise.io/unready-acquired` once it is set.",
    targets: &[Target::updates(CONTAINER_RECREATE_REQUEST)],
    action: Action::Validate(check_immutable),
    ..rule!("kruise/container-recreate-immutable", old)
};

async fn tie_to_pod(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let request = cx.object::<RecreateRequest<'_>>()?;
    let name = request.spec().pod_name();
    let strategy = request.spec().strategy();
    let labels = request.metadata().labels();
    if !check.that(name).required().ok() {
        return Ok(());
    }
    let Some(pod) = cx.cluster.get(POD, cx.namespace(), name.get()).await? else {
        check.deny(name, format_args!("there is no pod {name} in this namespace"));
        return Ok(());
    };
    let pod = pod.view::<Pod<'_>>();
    let node_name = pod.spec().node_name();
    if !check_is_running(name, pod, check) {
        return Ok(());
    }
    if cx.has(Difference::RecreateReadsNode) {
        let Some(node) = cx.cluster.get(NODE, "", node_name.get()).await? else {
            check.deny(name, format_args!("pod {name} is on node {node_name}, which does not exist"));
            return Ok(());
        };
        if node.metadata().label(NODE_TYPE) == Some(VIRTUAL_KUBELET) {
            edits.set(labels.entry(NODE_TYPE), VIRTUAL_KUBELET);
        }
    }

    edits.set(labels.entry(ACTIVE_LABEL), "true");
    edits.set(labels.entry(NODE_NAME_LABEL), node_name.get());
    edits.set(labels.entry(POD_UID_LABEL), pod.metadata().uid().get());
    edits.fill(strategy.failure_policy(), "Fail");
    if let Some(seconds) = pod.spec().termination_grace_period_seconds().opt() {
        edits.fill(strategy.termination_grace_period_seconds(), seconds);
    }
    tie_to_containers(request, pod, edits, check);
    Ok(())
}

/// Denies `name` unless the pod that it names can have containers restarted, and returns whether it can.
fn check_is_running(name: Text<'_>, pod: Pod<'_>, check: &mut Check) -> bool {
    // The sidecar terminator ends a pod first, and then asks for its sidecars to be stopped.
    let is_ending = pod.status().conditions().iter().any(|condition| condition.type_() == "SidecarTerminated");
    check
        .that(name)
        .holds(pod.is_active() || is_ending, format_args!("pod {name} has finished, or is being deleted"))
        .holds(pod.spec().node_name().is_set(), format_args!("pod {name} is not on a node yet"))
        .ok()
}

fn tie_to_containers<'a>(request: RecreateRequest<'a>, pod: Pod<'a>, edits: &mut Edits, check: &mut Check) {
    let entries = request.spec().containers();
    let repeats = entries.len() - entries.iter().map(|entry| entry.name().get()).collect::<HashSet<_>>().len();
    if !check.that(entries).holds(repeats <= MAX_REPEATS, "must name each container once").ok() {
        return;
    }
    let containers = pod.spec().init_containers().iter().chain(pod.spec().containers());
    let containers: HashMap<_, _> = containers.map(|container| (container.name().get(), container)).collect();
    let statuses: HashMap<_, _> =
        pod.status().container_statuses().iter().map(|status| (status.name().get(), status)).collect();
    // The API server may ask again about a request that wicket, or Kruise beside it, has already filled in.
    let is_tied = request.metadata().label(POD_UID_LABEL) == Some(pod.metadata().uid().get());

    for entry in entries {
        let name = entry.name();
        let Some(&container) = containers.get(name.get()) else {
            check.deny(name, format_args!("the pod has no container {name}"));
            continue;
        };
        let Some(&status) = statuses.get(name.get()).filter(|status| status.container_id().is_set()) else {
            check.deny(name, format_args!("{name} is an init container, or has not started"));
            continue;
        };
        if !(is_tied && entry.is_filled_from(container, status)) {
            entry.fill_from(container, status, edits, check);
        }
    }
}

impl<'a> RecreateEntry<'a> {
    /// Whether the entry holds just what [`Self::fill_from`] would give it.
    fn is_filled_from(&self, container: Container<'a>, status: ContainerStatus<'a>) -> bool {
        let hook = container.lifecycle().pre_stop().cast::<RecreateHook<'a>>();
        let ports_agree =
            if hook.http_get().is_set() { self.ports().same(container.ports()) } else { self.ports().is_empty() };
        ports_agree && self.pre_stop().same(hook) && self.status_context().same(status.cast())
    }

    /// Copies the container's ID, restart count and hook into the entry, and denies any that the user wrote.
    fn fill_from(&self, container: Container<'a>, status: ContainerStatus<'a>, edits: &mut Edits, check: &mut Check) {
        for field in ["preStop", "ports", "statusContext"].map(|key| self.cast::<Any<'a>>().field(key)) {
            check.that(field).advising(&"remove it").holds(!field.is_present(), "is filled in from the pod");
        }
        let instance =
            json!({"containerID": status.container_id().get(), "restartCount": status.restart_count().get()});
        edits.set(self.status_context(), instance);
        let Some(hook) = container.lifecycle().pre_stop().if_set() else { return };
        let actions = hook.node().members().filter(|(action, _)| matches!(*action, "exec" | "httpGet" | "tcpSocket"));
        edits.set(self.pre_stop(), Value::from_iter(actions.map(|(action, settings)| (action, json!(settings)))));
        // The hook may give its port by name.
        if hook.http_get().is_set() && container.ports().is_set() {
            edits.set(self.ports(), container.ports().to_value());
        }
    }
}

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<RecreateRequest<'_>>()?.spec();
    let strategy = spec.strategy();
    check.that(spec.pod_name()).required();
    check.that(spec.containers()).required();
    check.that(spec.active_deadline_seconds()).at_least(3);
    check.that(strategy.termination_grace_period_seconds()).at_least(0);
    check.that(strategy.unready_grace_period_seconds()).at_least(0);
    check.that(strategy.failure_policy()).one_of(&["Fail", "Ignore"]);
    check.as_warnings(|check| check.unique(spec.containers().iter().map(|entry| entry.name())));
    Ok(())
}

fn check_immutable(cx: &Context<'_>, check: &mut Check) -> Done {
    let new = cx.object::<RecreateRequest<'_>>()?;
    let Some(old) = cx.old::<RecreateRequest<'_>>() else { return Ok(()) };
    check.that(new.spec()).advising(&"create another ContainerRecreateRequest").immutable(old.spec());
    for key in [POD_UID_LABEL, NODE_NAME_LABEL] {
        check.that(new.metadata().labels().entry(key)).immutable(old.metadata().labels().entry(key));
    }
    let acquired = new.metadata().annotations().entry(UNREADY_ACQUIRED_ANNOTATION);
    let was = old.metadata().annotations().entry(UNREADY_ACQUIRED_ANNOTATION);
    check.that(acquired).when(!was.is_empty()).immutable(was);
    Ok(())
}
