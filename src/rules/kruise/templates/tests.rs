use serde_json::{Value, json};

use crate::testing::{World, yaml};

fn workload(kind: &str, pod: &str) -> Value {
    let version = if kind == "StatefulSet" { "v1beta1" } else { "v1alpha1" };
    yaml(&format!(
        "
        apiVersion: apps.kruise.io/{version}
        kind: {kind}
        metadata: {{name: web, resourceVersion: '1'}}
        spec:
          selector: {{matchLabels: {{app: web}}}}
          template: {{metadata: {{labels: {{app: web}}}}, spec: {pod}}}
        "
    ))
}

const PLAIN: &str = "{containers: [{name: app, image: web}]}";

#[test]
fn a_template_that_a_go_client_has_only_re_encoded_gets_no_defaults() {
    let old = workload("CloneSet", PLAIN);
    let mut new = workload("CloneSet", "{containers: [{name: app, image: web, resources: {}}]}");
    new["spec"]["template"]["metadata"]["creationTimestamp"] = Value::Null;
    let played = World::new("", &[]).update(&new, &old);
    assert_eq!(played.errors(), [""; 0]);
    assert_eq!(played.object["spec"]["template"], new["spec"]["template"]);
}

#[test]
fn a_default_never_hides_a_wrong_type() {
    let pod = "{containers: [{name: app, image: web, livenessProbe: {exec: {command: [a]}, periodSeconds: ''}}]}";
    let played = World::new("", &[]).create(&workload("CloneSet", pod));
    let errors = played.errors();
    assert!(matches!(&errors[..], [only] if only.contains("periodSeconds: must be a 32-bit integer")), "{errors:?}");
    assert_eq!(played.warnings(), [""; 0]);
}

#[test]
fn a_variable_of_the_wrong_type_keeps_its_value_to_itself() {
    for env in ["[{name: PIN, value: 73195}]", "[PIN=73195]", "PIN=73195"] {
        let pod = format!("{{containers: [{{name: app, image: web, env: {env}}}]}}");
        let errors = World::new("", &[]).create(&workload("CloneSet", &pod)).errors();
        assert!(matches!(&errors[..], [only] if !only.contains("73195")), "{errors:?}");
    }
}

#[test]
fn a_claim_replaces_a_volume_of_its_name_only_in_a_stateful_set() {
    let play = |kind| {
        let mut object = workload(kind, "{containers: [{name: app, image: web}], volumes: [{name: data}]}");
        object["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}}]);
        let played = World::new("", &[]).create(&object);
        [played.errors(), played.warnings()].concat()
    };
    assert_eq!(play("StatefulSet"), [""; 0]);
    let repeated =
        r#"spec.volumeClaimTemplates[0].metadata.name: "data" is already used at spec.template.spec.volumes[0].name"#;
    assert_eq!(play("CloneSet"), [format!("{repeated} [kruise/pod-template]")]);
}

#[test]
fn each_subset_template_is_denied_or_warned_about() {
    let table = [
        ("deploymentTemplate", (2, 0)),
        ("statefulSetTemplate", (1, 1)),
        ("advancedStatefulSetTemplate", (1, 1)),
        ("cloneSetTemplate", (0, 2)),
    ];
    for (field, expected) in table {
        let mut object = workload("UnitedDeployment", "{containers: [{name: app}]}");
        let mut template = object["spec"]["template"].take();
        template["metadata"]["annotations"] = json!({"no key": ""});
        let spec = json!({"selector": object["spec"]["selector"], "template": template});
        object["spec"]["template"] = json!({field: {"metadata": {"labels": {"app": "web"}}, "spec": spec}});
        let played = World::new("", &[]).create(&object);
        let count = |findings: Vec<String>| findings.iter().filter(|line| line.ends_with("pod-template]")).count();
        assert_eq!((count(played.errors()), count(played.warnings())), expected, "{field}");
    }
}
