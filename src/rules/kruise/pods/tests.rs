use serde_json::{Value, json};

use crate::testing::{World, yaml};

fn pod(metadata: &str, containers: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": yaml(metadata), "spec": {"containers": yaml(containers)}})
}

#[test]
fn a_generated_name_is_cut_between_characters_and_names_the_barrier() {
    let prefix = format!("a{}", "é".repeat(40));
    let metadata =
        format!("{{generateName: {prefix}, annotations: {{apps.kruise.io/container-launch-priority: Ordered}}}}");
    let stored = World::new("", &[]).create(&pod(&metadata, "[{name: a}, {name: b}]")).object;
    let name = stored["metadata"]["name"].as_str().unwrap();
    assert!(name.len() == 57 + 5 && name.starts_with(&prefix[..57]), "{name}");
    assert_eq!(
        stored["spec"]["containers"][1]["env"][0]["valueFrom"],
        json!({"configMapKeyRef": {"name": format!("{name}-barrier"), "key": "p_-1"}})
    );
}

#[test]
fn a_priority_that_has_no_effect_draws_a_warning() {
    let mut sent = pod("{name: a, annotations: {apps.kruise.io/Container-Launch-Priority: Ordered}}", "[{name: a}]");
    sent["spec"]["initContainers"] = yaml("[{name: b, env: [{name: KRUISE_CONTAINER_PRIORITY, value: '1'}]}]");
    let warnings = World::new("", &[]).create(&sent).warnings();
    assert!(warnings[0].contains("write the key in lower case"), "{warnings:?}");
    assert!(warnings[1].starts_with("spec.initContainers[0].env[0].value: "), "{warnings:?}");
}

#[test]
fn saved_liveness_probes_outlast_a_new_container_but_not_their_own() {
    let metadata = r#"{name: a, ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, controller: true}],
        annotations: {
        apps.kruise.io/using-enhanced-liveness: 'true',
        apps.kruise.io/container-probe-context:
          '[{"name": "gone", "livenessProbe": {}}, {"name": "web", "livenessProbe": {"periodSeconds": 1}}]'}}"#;
    let sent = pod(metadata, "[{name: new, livenessProbe: {grpc: {port: 1}, timeoutSeconds: 0}}, {name: web}]");
    let stored = World::new("EnhancedLivenessProbe=true", &[]).create(&sent).object;
    assert_eq!(stored["spec"]["containers"], json!([{"name": "new"}, {"name": "web"}]));
    assert_eq!(
        stored["metadata"]["annotations"]["apps.kruise.io/container-probe-context"],
        concat!(
            r#"[{"name":"new","livenessProbe":{"grpc":{"port":1,"service":null}}},"#,
            r#"{"name":"web","livenessProbe":{"periodSeconds":1}}]"#
        )
    );
}

#[test]
fn a_marker_is_denied_by_the_first_gate_that_is_off() {
    let marker = yaml(include_str!("../../../../examples/kruise/pod-probe-marker/good.yaml"));
    for gate in ["KruiseDaemon", "PodProbeMarkerGate"] {
        let errors = World::new(&format!("{gate}=false"), &[]).create(&marker).errors();
        assert!(errors.len() == 1 && errors[0].contains(gate), "{errors:?}");
    }
}

#[test]
fn a_pod_that_will_be_refused_cannot_have_its_text_copied_into_every_container() {
    let ordered = "annotations: {apps.kruise.io/container-launch-priority: Ordered}";
    let long_named = pod(&format!("{{name: {}, {ordered}}}", "a".repeat(254)), "[{name: a}, {name: b}]");
    assert!(World::new("", &[]).create(&long_named).decision.patch.is_empty());

    let metadata = r#"{name: a, ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, controller: true}],
        annotations: {
        apps.kruise.io/using-enhanced-liveness: 'true',
        apps.kruise.io/container-probe-context: '[{"name": "twin", "livenessProbe": {}}]'}}"#;
    let twins = pod(metadata, "[{name: a, livenessProbe: {}}, {name: twin}, {name: twin}]");
    let stored = World::new("EnhancedLivenessProbe=true", &[]).create(&twins).object;
    assert_eq!(stored["metadata"]["annotations"].to_string().matches("twin").count(), 1);
}
