//! Starts a pod's containers in order. Each waits for a key of a ConfigMap, which Kruise's controller adds once the
//! containers before it are ready.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Edits, Text, View};
use crate::formats::names::GENERATED_LETTERS;
use crate::rules::kruise::NEW_PODS;
use crate::rules::pod_spec::types::{Container, EnvVar, Pod};
use crate::rules::{Action, Context, Done, Gate, Rule, rule};

/// A container's *barrier*: the variable that reads its key of the ConfigMap, and so holds it back until that exists.
pub const BARRIER_VARIABLE: &str = "KRUISE_CONTAINER_BARRIER";
const PRIORITY_VARIABLE: &str = "KRUISE_CONTAINER_PRIORITY";
const ORDER_ANNOTATION: &str = "apps.kruise.io/container-launch-priority";
const ORDERED: &str = "Ordered";

const MAX_NAME_BYTES: usize = 253;
/// The API server completes a `generateName` by cutting it to this length and adding a random suffix.
const MAX_PREFIX_BYTES: usize = 58;
const SUFFIX_LENGTH: usize = 5;

pub const RULE: Rule = Rule {
    summary: "Makes a pod's containers start in order of priority",
    why: "With the annotation `apps.kruise.io/container-launch-priority: Ordered`, containers start as they are \
          listed. Otherwise they go by `KRUISE_CONTAINER_PRIORITY`, a whole number, highest first and 0 if absent. \
          Each container, injected sidecars included, ends with one `KRUISE_CONTAINER_BARRIER`, which holds it back \
          until Kruise's controller writes its key to the ConfigMap `<pod>-barrier`. A pod with only a `generateName` \
          is named here. A near miss, such as `Ordered` in a label, draws a warning.",
    targets: &[NEW_PODS],
    gates: &[Gate::PodWebhook],
    action: Action::Mutate(add_barriers),
    ..rule!("kruise/launch-priority")
};

/// Whether the pod's containers, as they stand, get barriers.
pub fn applies(pod: Pod<'_>) -> bool {
    let containers = pod.spec().containers();
    let mut priorities = containers.iter().map(priority);
    let first = priorities.next().unwrap_or_default();
    containers.len() > 1 && (is_ordered(pod.metadata()) || priorities.any(|other| other != first))
}

fn add_barriers(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let pod: Pod<'_> = cx.document()?.view();
    let containers = pod.spec().containers();
    let is_ordered = is_ordered(pod.metadata());
    if !is_ordered {
        warn_of_near_misses(pod, check);
    }
    let has_priorities = || containers.iter().flat_map(priority_values).next().is_some();
    if containers.len() < 2 || !(is_ordered || has_priorities()) {
        return Ok(());
    }
    // The types of the pod's fields are checked only now, so that a pod without a launch order does not pay for it.
    cx.object::<Pod<'_>>()?;
    if !is_ordered {
        check_priorities(pod, check);
    }
    // The API server refuses a longer name only later, by when each container would hold a copy of it.
    if !applies(pod) || pod.metadata().name().get().len() > MAX_NAME_BYTES {
        return Ok(());
    }
    let config_map = format!("{}-barrier", settle_name(pod.metadata(), edits));
    for (position, container) in (0_i64..).zip(containers) {
        let key = format!("p_{}", if is_ordered { -position } else { priority(container) });
        let barrier =
            json!({"name": BARRIER_VARIABLE, "valueFrom": {"configMapKeyRef": {"name": config_map, "key": key}}});
        set_barrier(container, barrier, edits);
    }
    Ok(())
}

fn check_priorities(pod: Pod<'_>, check: &mut Check) {
    let values = pod.spec().containers().iter().flat_map(priority_values);
    for value in values.filter(|value| value.get().parse::<i64>().is_err()) {
        check
            .deny(value, format_args!("{PRIORITY_VARIABLE} must be a whole number of up to 64 bits"))
            .remedy("write one out, like \"10\": valueFrom and $(...) are not read");
    }
}

fn is_ordered(pod: ObjectMeta<'_>) -> bool {
    pod.annotation(ORDER_ANNOTATION) == Some(ORDERED)
}

fn priority_values(container: Container<'_>) -> impl Iterator<Item = Text<'_>> {
    container.env().iter().filter(|variable| variable.name() == PRIORITY_VARIABLE).map(|variable| variable.value())
}

/// The last priority that the container gives. It is 0 if there is none, or if that is not a number.
fn priority(container: Container<'_>) -> i64 {
    priority_values(container).last().and_then(|value| value.get().parse().ok()).unwrap_or(0)
}

/// The pod's name, which is generated here if it has none. The barrier needs it, and the API server would generate it
/// only after admission.
fn settle_name<'a>(pod: ObjectMeta<'a>, edits: &mut Edits) -> Cow<'a, str> {
    let prefix = pod.generate_name().get();
    if pod.name().is_set() || prefix.is_empty() {
        return pod.name().get().into();
    }
    let mut name = prefix[..prefix.floor_char_boundary(MAX_PREFIX_BYTES)].to_owned();
    for _ in 0..SUFFIX_LENGTH {
        name.extend(fastrand::choice(GENERATED_LETTERS).map(|letter| char::from(*letter)));
    }
    edits.set(pod.name(), name.as_str());
    name.into()
}

/// Makes `barrier` the container's only one, since the controller reads the first and the kubelet waits for all.
fn set_barrier(container: Container<'_>, barrier: Value, edits: &mut Edits) {
    let env = container.env();
    let is_barrier = |variable: &EnvVar<'_>| variable.name() == BARRIER_VARIABLE;
    let mut present = env.iter().enumerate().filter(|(_, variable)| is_barrier(variable));
    let Some((position, first)) = present.next() else {
        edits.push(env, barrier);
        return;
    };
    if present.next().is_none() {
        edits.set(first, barrier);
        return;
    }
    let others = env.iter().filter(|variable| !is_barrier(variable));
    let mut variables: Vec<Value> = others.map(|variable| variable.to_value()).collect();
    variables.insert(position, barrier);
    edits.set(env, variables);
}

fn warn_of_near_misses(pod: Pod<'_>, check: &mut Check) {
    let metadata = pod.metadata();
    if let Some(label) = metadata.labels().find(ORDER_ANNOTATION) {
        check.warn(label, "has no effect as a label").remedy("make it an annotation");
    }
    for (key, value) in metadata.annotations().iter().filter(|(key, _)| key.eq_ignore_ascii_case(ORDER_ANNOTATION)) {
        if key != ORDER_ANNOTATION {
            check.warn(value, "has no effect").remedy("write the key in lower case");
        } else if !value.is_empty() {
            check.warn(value, format_args!("{value} has no effect")).remedy("write exactly Ordered");
        }
    }
    for value in pod.spec().init_containers().iter().flat_map(priority_values) {
        check.warn(value, format_args!("{PRIORITY_VARIABLE} has no effect on an init container"));
    }
}
