use serde_json::{Value, json};

use super::PLACEMENT_ANNOTATION;
use crate::testing::{World, yaml};

fn spread(subsets: &str) -> Value {
    json!({
        "apiVersion": "apps.kruise.io/v1alpha1", "kind": "WorkloadSpread", "metadata": {"name": "web"},
        "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web"}, "subsets": yaml(subsets)},
    })
}

fn owned(kind: &str, name: &str, owner: [&str; 3]) -> Value {
    let owner = json!({"apiVersion": owner[0], "kind": owner[1], "name": owner[2], "uid": "1", "controller": true});
    json!({
        "apiVersion": if kind == "Pod" { "v1" } else { "apps/v1" }, "kind": kind,
        "metadata": {"name": name, "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "app", "image": "web:1", "future": true}]},
    })
}

fn pod() -> Value {
    owned("Pod", "web-1", ["apps/v1", "ReplicaSet", "web"])
}

#[test]
fn a_patch_touches_only_what_it_changes() {
    let subsets =
        "[{name: a, patch: {spec: {containers: [{name: proxy, image: proxy}, {name: app, image: 'web:2'}]}}}]";
    let played = World::new("", &[spread(subsets)]).create(&pod());
    let patch: Vec<Value> = serde_json::from_slice(&played.decision.patch.to_json()).unwrap();
    let paths = Vec::from_iter(patch.iter().map(|operation| operation["path"].as_str().unwrap()));
    assert_eq!(paths, ["/spec/affinity", "/spec/containers/0", "/spec/containers/1/image", "/metadata/annotations"]);
    assert_eq!(played.object["spec"]["containers"][1]["future"], true);
}

#[test]
fn a_second_pass_changes_nothing() {
    let mut spread = spread(
        "[{name: a, maxReplicas: 1, tolerations: [{key: spot, operator: Exists}],
               requiredNodeSelectorTerm: {matchExpressions: [{key: zone, operator: Exists}]},
               preferredNodeSelectorTerms: [{weight: 1, preference: {}}],
               patch: {spec: {priorityClassName: low, priority: 1}}}]",
    );
    let mut pod = pod();
    (pod["metadata"]["name"], pod["metadata"]["generateName"]) = (Value::Null, "web-".into());
    let world = World::new("", std::slice::from_ref(&spread));
    let uid_of =
        |pod: &Value| yaml(pod["metadata"]["annotations"][PLACEMENT_ANNOTATION].as_str().unwrap())["uid"].take();
    let placed = world.create(&pod).object;
    // A UUID that the status does not list was copied from another pod.
    assert_ne!(uid_of(&world.create(&placed).object), uid_of(&placed));

    let creating = json!({uid_of(&placed).as_str().unwrap(): "2026-01-01T00:00:00Z"});
    let full = json!({"name": "a", "missingReplicas": 0, "creatingPods": creating});
    spread["status"] = json!({"versionedSubsetStatuses": {"versionIgnored": [full]}});
    assert_eq!(World::new("", &[spread]).create(&placed).object, placed);
}

#[test]
fn the_annotation_is_spelled_as_kruise_spells_it() {
    let placed = World::new("", &[spread("[{name: 'r&d'}]")]).create(&pod()).object;
    assert_eq!(placed["metadata"]["annotations"][PLACEMENT_ANNOTATION], r#"{"name":"web","subset":"r\u0026d"}"#);
}

#[test]
fn owners_that_lead_nowhere_block_no_pod() {
    let own_owner = owned("ReplicaSet", "loop", ["apps/v1", "ReplicaSet", "loop"]);
    let listing = json!({"workloads": [{"group": "example.com", "kind": "Trainer"}]}).to_string();
    let configuration = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "kruise-configuration", "namespace": "kruise-system"},
        "data": {"WorkloadSpread_Watch_Custom_Workload_WhiteList": listing},
    });
    let world = World::new("", &[spread("[{name: a}]"), own_owner, configuration]);
    for owner in [["apps/v1", "ReplicaSet", "loop"], ["example.com/v1", "Trainer", "not-served"]] {
        let played = world.create(&owned("Pod", "other", owner));
        assert!(played.decision.is_allowed() && played.decision.patch.is_empty(), "{owner:?}");
    }
}

#[test]
fn a_term_is_not_copied_without_bound() {
    let term = json!({"matchExpressions": [{"key": "zone", "operator": "In", "values": vec!["east"; 1000]}]});
    let (mut spread, mut pod) = (spread("[{name: a}]"), pod());
    spread["spec"]["subsets"][0]["requiredNodeSelectorTerm"] = term;
    pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
        json!({"nodeSelectorTerms": vec![json!({}); 1000]});
    assert!(World::new("", &[spread]).create(&pod).errors()[0].contains("too large to add to all 1000"));
}

#[test]
fn what_kruise_accepts_but_cannot_use_draws_a_warning() {
    let mut spread = spread("[{name: a, maxReplicas: '100', patch: {spec: {nodeSelecter: {}, $retainKeys: []}}}]");
    spread["spec"]["targetFilter"] = json!({});
    let played = World::new("", &[]).create(&spread);
    let paths = Vec::from_iter(played.decision.findings.iter().map(|finding| finding.path.to_string()));
    assert_eq!(paths, ["spec.subsets[0].maxReplicas", "spec.targetFilter", "spec.subsets[0].patch.spec.nodeSelecter"]);
    assert!(played.decision.is_allowed());
}
