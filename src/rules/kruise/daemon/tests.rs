use serde_json::{Value, json};

use crate::rules::kruise::test_support::{assert_only, object};
use crate::testing::{World, yaml};

#[test]
fn sorted_tags_keep_their_defaults_and_unknown_fields() {
    let tag = |name: &str| json!({"tag": name, "future": name, "pullPolicy": {"ttlSecondsAfterFinished": 1}});
    let image = object("NodeImage", json!({"images": {"a/b": {"tags": [tag("v2"), tag("v10")]}}}));
    let stored = World::new("", &[]).create(&image).object;
    let first = &stored["spec"]["images"]["a/b"]["tags"][0];
    assert_eq!((&first["future"], &first["pullPolicy"]["backoffLimit"]), (&json!("v10"), &json!(3)));
    assert_eq!(first["createdAt"].as_str().unwrap().len(), "2025-01-31T12:00:00Z".len());
}

fn running_pod(metadata: &str) -> World {
    let pod = format!(
        "
        apiVersion: v1
        kind: Pod
        metadata: {{name: web, uid: abc, {metadata}}}
        spec:
          nodeName: node-a
          terminationGracePeriodSeconds: 45
          containers: [{{name: web, ports: [{{containerPort: 80}}], lifecycle: {{preStop: {{httpGet: {{port: 80}}}}}}}}]
        status: {{containerStatuses: [{{name: web, containerID: 'containerd://aa'}}]}}"
    );
    World::new("", &[yaml(&pod), yaml("{apiVersion: v1, kind: Node, metadata: {name: node-a}}")])
}

fn restart(entries: usize) -> Value {
    object("ContainerRecreateRequest", json!({"podName": "web", "containers": vec![json!({"name": "web"}); entries]}))
}

#[test]
fn a_filled_request_passes_again_but_not_with_a_hook_of_its_own() {
    let world = running_pod("");
    let filled = world.create(&restart(1)).object;
    assert_eq!(filled["spec"]["containers"][0]["statusContext"]["restartCount"], 0);
    assert_eq!(filled["spec"]["strategy"]["terminationGracePeriodSeconds"], 45);
    let again = world.create(&filled);
    assert_eq!((again.errors(), &again.object), (vec![], &filled));

    for (field, value) in [
        ("preStop", json!({"exec": {"command": ["sh"]}})),
        ("ports", json!([{"containerPort": 22}])),
        ("statusContext", json!({"containerID": "containerd://other"})),
    ] {
        let mut altered = filled.clone();
        altered["spec"]["containers"][0][field] = value;
        let wanted = format!("spec.containers[0].{field}: is filled in from the pod");
        assert!(world.create(&altered).errors().iter().any(|error| error.starts_with(&wanted)), "{field}");
    }
}

#[test]
fn a_pod_that_is_being_deleted_is_not_restarted() {
    let world = running_pod("deletionTimestamp: '2025-01-31T12:00:00Z'");
    assert_only(world.create(&restart(1)).errors(), "is being deleted");
}

#[test]
fn a_container_is_repeated_only_so_often() {
    assert_eq!(running_pod("").create(&restart(33)).errors(), [""; 0]);
    assert_only(running_pod("").create(&restart(34)).errors(), "must name each container once");
}

#[test]
fn the_patch_for_an_image_does_not_repeat_its_name_for_each_tag() {
    let tag = |at: u32| json!({"tag": format!("v{at}"), "pullPolicy": {"ttlSecondsAfterFinished": 1}});
    let image = object("NodeImage", json!({"images": {"shop": {"tags": Vec::from_iter((0..9).map(tag))}}}));
    let world = World::new("", &[]);
    let played = world.create(&image);
    assert_eq!(played.decision.patch.len(), 1);
    assert_eq!(played.object["spec"]["images"]["shop"]["tags"][8]["pullPolicy"]["timeoutSeconds"], 600);
    assert!(world.create(&played.object).decision.patch.is_empty());
}
