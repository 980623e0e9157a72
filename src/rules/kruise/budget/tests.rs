use serde_json::{Value, json};

use super::change::Disruption::{self, Resize, Update};
use super::change::UNAVAILABLE_LABEL_PREFIX;
use super::{BUDGET_ANNOTATION, spending};
use crate::rules::kruise::departure;
use crate::rules::kruise::test_support::assert_condition_quotes;
use crate::testing::{World, document, yaml};

fn pod(container: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web-1"}, "spec": {"containers": [container]}})
}

#[test]
fn a_pod_with_many_labels_is_covered_only_if_it_has_them_all() {
    let labels = |count: usize| Value::from_iter((0..count).map(|at| (format!("key-{at}"), "yes")));
    let budget = json!({
        "apiVersion": "policy.kruise.io/v1alpha1", "kind": "PodUnavailableBudget", "metadata": {"name": "web"},
        "spec": {"selector": {"matchLabels": labels(40)}, "maxUnavailable": 1},
    });
    let world = World::new("", &[budget]);
    let mut pod = pod(json!({"name": "app", "image": "web:1"}));
    for (count, expected) in [(40, json!("web")), (39, Value::Null)] {
        pod["metadata"]["labels"] = labels(count);
        assert_eq!(world.create(&pod).object["metadata"]["annotations"][super::BUDGET_ANNOTATION], expected);
    }
}

#[test]
fn a_resize_restarts_nothing_and_keeps_the_qos_class() {
    let restarts_for_memory = json!([{"resourceName": "memory", "restartPolicy": "RestartContainer"}]);
    for (old, new, expected) in [
        ("{requests: {cpu: 1}}", "{requests: {cpu: 1}}", None),
        ("{requests: {cpu: 1}}", "{requests: {cpu: 2}, limits: {cpu: 3}}", Some(Resize)),
        ("{requests: {memory: 1Gi}}", "{requests: {memory: '1073741824'}}", Some(Resize)),
        ("{requests: {memory: 1Gi}}", "{requests: {memory: 2Gi}}", Some(Update)),
        ("{limits: {example.com/gpu: 1}}", "{limits: {example.com/gpu: 2}}", Some(Update)),
        ("{}", "{requests: {cpu: 1}}", Some(Update)),
        (
            "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 1, memory: 1Gi}}",
            "{requests: {cpu: 1, memory: 1Gi}, limits: {cpu: 2, memory: 1Gi}}",
            Some(Update),
        ),
    ] {
        let [before, after] = [old, new].map(|resources| {
            document(&pod(json!({"name": "app", "resources": yaml(resources), "resizePolicy": restarts_for_memory})))
        });
        assert_eq!(Disruption::of_update(before.view(), after.view()), expected, "{old} to {new}");
    }
}

#[test]
fn a_pod_whose_variables_are_too_large_to_hash_stays_under_its_budget() {
    let source = yaml(r#"{fieldRef: {fieldPath: "metadata.annotations['config']"}}"#);
    for (variables, is_settled) in [(10, false), (11, true)] {
        let env = Value::from_iter((0..variables).map(|at| json!({"name": format!("V{at}"), "valueFrom": source})));
        let mut pod = pod(json!({"name": "app", "image": "web:1", "env": env}));
        pod["metadata"]["annotations"] = json!({
            "apps.kruise.io/inplace-update-state": r#"{"updateEnvFromMetadata":true}"#,
            "config": "x".repeat(200 << 10),
        });
        assert_eq!(super::in_place::is_settled(document(&pod).view(), crate::rules::Gates::default()), is_settled);
    }
}

#[test]
fn a_hash_from_kubelet_shows_that_an_update_is_done() {
    // The first hash is of the name and the image, the second of the whole container, and the third of neither.
    for (hash, is_settled) in [(2_495_818_050_u32, true), (1_760_462_987, true), (1, false)] {
        let mut pod = pod(json!({"name": "app", "image": "registry.example.com/shop:2.0"}));
        let runtime = json!({"containers": [{"name": "app", "containerID": "1", "hashes": {"plainHash": hash}}]});
        pod["metadata"]["annotations"] = json!({
            "apps.kruise.io/inplace-update-state": r#"{"lastContainerStatuses":{"app":{"imageID":"same"}}}"#,
            "apps.kruise.io/runtime-containers-meta": runtime.to_string(),
        });
        pod["status"]["containerStatuses"] = json!([{"name": "app", "containerID": "1", "imageID": "same"}]);
        assert_eq!(
            super::in_place::is_settled(document(&pod).view(), crate::rules::Gates::default()),
            is_settled,
            "{hash}"
        );
    }
}

#[test]
fn the_conditions_name_the_keys_that_the_rules_read() {
    let updates = &spending::UPDATE.targets[0];
    assert_condition_quotes(updates, "has-budget", BUDGET_ANNOTATION);
    assert_condition_quotes(updates, "not-marked-unavailable", UNAVAILABLE_LABEL_PREFIX);
    assert_condition_quotes(updates, "may-become-unavailable", UNAVAILABLE_LABEL_PREFIX);
    assert_condition_quotes(&departure::TARGETS[0], "has-budget-or-spread", BUDGET_ANNOTATION);
}
