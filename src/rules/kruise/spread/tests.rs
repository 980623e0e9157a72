use serde_json::{Value, json};

use super::PLACEMENT_ANNOTATION;
use crate::admission::{Decision, Request};
use crate::engine::Engine;
use crate::rules::Phase;
use crate::rules::kruise::departure;
use crate::rules::kruise::test_support::assert_condition_quotes;
use crate::testing::{Played, World, document, yaml};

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
    pod["metadata"]["name"] = Value::Null;
    pod["metadata"]["generateName"] = "web-".into();
    let world = World::new("", std::slice::from_ref(&spread));
    let uid_of =
        |pod: &Value| yaml(pod["metadata"]["annotations"][PLACEMENT_ANNOTATION].as_str().unwrap())["uid"].take();
    let placed = world.create(&pod).object;
    // A UUID that the status does not list was copied from another pod.
    assert_ne!(uid_of(&world.create(&placed).object), uid_of(&placed));

    let creating = json!({uid_of(&placed).as_str().unwrap(): "2026-01-01T00:00:00Z"});
    let full = json!({"name": "a", "missingReplicas": 0, "creatingPods": creating});
    spread["status"] = json!({"versionedSubsetStatuses": {"versionIgnored": [full]}});
    let world = World::new("", &[spread]);
    assert_eq!(world.create(&placed).object, placed);

    // A launch order names the pod after it was placed.
    let mut named = placed;
    named["metadata"]["name"] = "web-abcde".into();
    assert_eq!(world.create(&named).object, named);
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
    let mut spread = spread("[{name: a}]");
    let mut pod = pod();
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

/// Plays the creation of a pod as `serve` would, and gives the spread's counts after it.
async fn create_for_real(world: &World, pod: &Value) -> (Decision, Value) {
    let engine = Engine { policy: &world.policy, cluster: &world.cluster, writes: true, deadline: None };
    let mut decision = Decision::default();
    engine.decide(Phase::Mutate, &mut Request::for_change(Some(document(pod)), None), &mut decision).await;
    let stored = serde_json::to_value(world.cluster.stored(&document(&spread("[]")))).unwrap();
    (decision, stored["status"]["versionedSubsetStatuses"]["versionIgnored"].clone())
}

#[tokio::test]
async fn a_full_spread_takes_its_percentages_of_the_replicas_that_the_target_now_has() {
    let mut spread = spread("[{name: a, maxReplicas: 25%}, {name: b, maxReplicas: 75%}]");
    let counted_at_four = "[{name: a, replicas: 1, missingReplicas: 0}, {name: b, replicas: 3, missingReplicas: 0}]";
    spread["status"] = json!({"versionedSubsetStatuses": {"versionIgnored": yaml(counted_at_four)}});
    let target = yaml("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web}, spec: {replicas: 8}}");
    let world = World::new("", &[spread, target]);
    let mut listed = Vec::new();
    for number in 0..5 {
        let pod = owned("Pod", &format!("web-{number}"), ["apps/v1", "ReplicaSet", "web"]);
        let (decision, counts) = create_for_real(&world, &pod).await;
        assert!(decision.is_allowed());
        listed.push([0, 1].map(|subset| counts[subset]["creatingPods"].as_object().map_or(0, |pods| pods.len())));
    }
    assert_eq!(listed, [[1, 0], [1, 1], [1, 2], [1, 3], [1, 3]]);
}

#[tokio::test]
async fn a_pod_that_is_denied_after_it_was_counted_gives_its_room_back() {
    let world =
        World::new("", &[spread("[{name: a, maxReplicas: 2, patch: {spec: {containers: [{image: nameless}]}}}]")]);
    let (decision, counts) = create_for_real(&world, &pod()).await;
    assert!(!decision.is_allowed());
    assert_eq!(counts, yaml("[{name: a, replicas: 0, missingReplicas: 2, creatingPods: {}}]"));
}

/// A cluster whose spread has two subsets. Zone `a` takes two pods and has `room_in_a` left. Zone `b` takes any number.
fn zones(room_in_a: i64) -> World {
    let in_zone = |zone| {
        json!({
            "name": zone, "tolerations": [{"key": zone, "operator": "Exists"}],
            "requiredNodeSelectorTerm": {"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]},
        })
    };
    let mut spread = spread(&json!([in_zone("a"), in_zone("b")]).to_string());
    spread["spec"]["subsets"][0]["maxReplicas"] = 2.into();
    let statuses = json!([{"name": "a", "missingReplicas": room_in_a}, {"name": "b", "missingReplicas": -1}]);
    spread["status"] = json!({"versionedSubsetStatuses": {"versionIgnored": statuses}});
    World::new("", &[spread])
}

#[test]
fn a_second_pass_keeps_a_subset_without_a_limit_though_an_earlier_one_has_gained_room() {
    let in_b = zones(0).create(&pod()).object;
    assert_eq!(in_b["spec"]["tolerations"][0]["key"], "b");
    assert!(zones(1).create(&in_b).decision.patch.is_empty());
}

#[test]
fn a_copy_from_a_full_subset_is_placed_as_its_original_would_be() {
    let mut with_own_terms = pod();
    with_own_terms["spec"]["tolerations"] = yaml("[{key: a, operator: Exists}]");
    with_own_terms["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
        yaml("nodeSelectorTerms: [{matchExpressions: [{key: ssd, operator: Exists}]}]");
    for original in [pod(), with_own_terms] {
        let in_a = zones(1).create(&original).object;
        assert_eq!(zones(0).create(&in_a).object, zones(0).create(&original).object);
    }
}

#[test]
fn an_annotation_alone_does_not_choose_the_subset() {
    for (forged, room_in_a) in [("b", 1), ("a", 0)] {
        let mut sent = pod();
        let placement = json!({"name": "web", "subset": forged, "uid": "1"}).to_string();
        sent["metadata"]["annotations"] = json!({PLACEMENT_ANNOTATION: placement});
        assert_eq!(zones(room_in_a).create(&sent).object, zones(room_in_a).create(&pod()).object, "{forged}");
    }
}

#[test]
fn a_subset_with_no_required_term_is_known_by_its_tolerations_and_preferences() {
    for terms in ["tolerations: [{key: spot}]", "preferredNodeSelectorTerms: [{weight: 1, preference: {}}]"] {
        let world = |room_in_a: i64| {
            let mut spread = spread(&format!("[{{name: a, maxReplicas: 2}}, {{name: b, {terms}}}]"));
            let statuses = json!([{"name": "a", "missingReplicas": room_in_a}, {"name": "b", "missingReplicas": -1}]);
            spread["status"] = json!({"versionedSubsetStatuses": {"versionIgnored": statuses}});
            World::new("", &[spread])
        };
        let in_b = world(0).create(&pod()).object;
        assert_eq!(world(1).create(&in_b).object, in_b, "{terms}");

        let mut pasted = pod();
        pasted["metadata"]["annotations"] = in_b["metadata"]["annotations"].clone();
        assert_eq!(world(1).create(&pasted).object, world(1).create(&pod()).object, "{terms}");
    }
}

/// Creates a spread with `patch`, for a ReplicaSet that has the container `app`.
fn tried(patch: &str) -> Played {
    let target = yaml(
        "{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web},
          spec: {template: {spec: {containers: [{name: app, image: web}]}}}}",
    );
    World::new("", &[target]).create(&spread(&format!("[{{name: a, patch: {patch}}}]")))
}

#[test]
fn an_ephemeral_container_in_a_patch_is_checked_against_its_pod() {
    let with = |fields: &str| {
        let settings = "image: debug, imagePullPolicy: Always, terminationMessagePolicy: File";
        tried(&format!("{{spec: {{ephemeralContainers: [{{{settings}, {fields}}}]}}}}"))
    };
    let sound = with("name: debug, targetContainerName: app");
    assert_eq!(sound.errors(), [""; 0]);
    assert!(sound.warnings()[0].contains("a new pod can have none"), "{:?}", sound.warnings());
    for (fields, blamed) in [
        ("name: app", "[0].name"),
        ("name: debug, targetContainerName: other", "[0].targetContainerName"),
        ("name: debug, volumeMounts: [{name: data, mountPath: /data}]", "[0].volumeMounts[0].name"),
    ] {
        let errors = with(fields).errors();
        assert!(errors.len() == 1 && errors[0].contains(blamed), "{fields}: {errors:?}");
    }
}

#[test]
fn a_named_pod_leaves_the_claim_of_its_ephemeral_volume_alone() {
    let faults = |pod: &str, claim: &str| {
        let request = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";
        let volumes = format!(
            "[{{name: scratch, ephemeral: {{volumeClaimTemplate: {{spec: {request}}}}}}},
              {{name: data, persistentVolumeClaim: {{claimName: {claim}}}}}]"
        );
        tried(&format!("{{metadata: {{name: '{pod}'}}, spec: {{volumes: {volumes}}}}}")).errors().len()
    };
    assert_eq!(faults("web", "web-scratch"), 1);
    assert_eq!(faults("web", "web-data"), 0);
    assert_eq!(faults("", "web-scratch"), 0);
    assert_eq!(faults(&"a".repeat(245), "data"), 0);
    assert_eq!(faults(&"a".repeat(246), "data"), 1);
}

#[test]
fn a_surge_draws_a_warning_only_past_the_room_that_is_left() {
    for (limits, max_surge, is_short) in [
        (json!([1, 3]), json!(1), true),
        (json!([2, 3]), json!(1), false),
        (json!([2, 3]), json!("50%"), true),
        (json!(["50%", "50%"]), json!(1), true),
        (json!([1, null]), json!(4), false),
        (json!([1, 3]), json!(0), false),
    ] {
        let mut spread = spread(
            &json!([{"name": "a", "maxReplicas": limits[0]}, {"name": "b", "maxReplicas": limits[1]}]).to_string(),
        );
        spread["spec"]["targetRef"] = yaml("{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web}");
        let mut set = yaml("{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: web}}");
        set["spec"] = json!({"replicas": 4, "updateStrategy": {"maxSurge": max_surge}});
        let world = World::new("", &[spread.clone(), set.clone()]);
        for written in [spread, set] {
            let warns =
                world.create(&written).warnings().iter().any(|warning| warning.ends_with("[kruise/spread-surge]"));
            assert_eq!(warns, is_short, "{limits} and {max_surge}, at the {}", written["kind"]);
        }
    }
}

#[test]
fn a_surge_draws_a_warning_only_if_the_filter_lets_every_pod_through() {
    let set = yaml(
        "{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: web},
          spec: {replicas: 4, updateStrategy: {maxSurge: 1}}}",
    );
    for (filter, is_short) in [("{selector: {}}", true), ("{selector: {matchLabels: {a: b}}}", false), ("{}", false)] {
        let mut spread = spread("[{name: a, maxReplicas: 1}, {name: b, maxReplicas: 3}]");
        spread["spec"]["targetRef"] = yaml("{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web}");
        spread["spec"]["targetFilter"] = yaml(filter);
        let world = World::new("", &[spread.clone(), set.clone()]);
        for written in [&spread, &set] {
            let warns =
                world.create(written).warnings().iter().any(|warning| warning.ends_with("[kruise/spread-surge]"));
            assert_eq!(warns, is_short, "{filter}, at the {}", written["kind"]);
        }
    }
}

#[test]
fn the_condition_on_deletions_names_the_placement_annotation() {
    assert_condition_quotes(&departure::TARGETS[0], "has-budget-or-spread", PLACEMENT_ANNOTATION);
}
