use serde_json::json;

use super::*;
use crate::testing::yaml;

fn merged(spec: &str, patch: &str) -> Result<Value, String> {
    let mut pod = yaml(&format!("spec: {spec}"));
    merge(&mut pod, &yaml(&format!("spec: {patch}"))).map_err(|error| error.to_string())?;
    Ok(pod["spec"].take())
}

#[test]
fn each_kind_of_patch_gives_what_kubernetes_does() {
    let three = "{volumes: [{name: a}, {name: b}, {name: c}]}";
    for (spec, patch, expected) in [
        (three, "{volumes: [{name: b}, {name: x}]}", "{volumes: [{name: a}, {name: b}, {name: x}, {name: c}]}"),
        (three, "{volumes: [{name: c}, {name: a}]}", "{volumes: [{name: b}, {name: c}, {name: a}]}"),
        (three, "{volumes: [{name: b, $patch: delete}]}", "{volumes: [{name: a}, {name: c}]}"),
        (three, "{volumes: [{$patch: replace}, {name: x}]}", "{volumes: [{name: x}]}"),
        (three, "{$setElementOrder/volumes: [{name: b}, {name: a}]}", "{volumes: [{name: b}, {name: a}, {name: c}]}"),
        ("{}", "{volumes: [{name: a, $patch: delete}], nodeSelector: {$patch: replace, a: b}}", "{volumes: []}"),
        ("{nodeSelector: {a: b}}", "{nodeSelector: {$patch: replace, c: d}}", "{nodeSelector: {c: d}}"),
        ("{future: {a: 1}}", "{future: {a: 2}, HostName: web}", "{future: {a: 1}, hostname: web}"),
        (
            "{containers: [{name: a, args: [p, q]}]}",
            "{containers: [{name: a, $deleteFromPrimitiveList/args: [p], \
             resources: {$patch: replace, limits: {cpu: 1}}}]}",
            "{containers: [{name: a, args: [q], resources: {limits: {cpu: 1}}}]}",
        ),
    ] {
        assert_eq!(merged(spec, patch), Ok(yaml(expected)), "{patch}");
    }
}

#[test]
fn a_malformed_directive_is_explained() {
    for (patch, expected) in [
        ("{volumes: [{$patch: delete}]}", "each item of volumes needs a name"),
        ("{volumes: [{name: a, $patch: merge}]}", r#"must be replace or delete, not "merge""#),
        ("{volumes: [{name: a, $retainKeys: [name], emptyDir: {}}]}", r#"must list "emptyDir""#),
        ("{volumes: [{name: x}], $setElementOrder/volumes: [{name: a}]}", "must name each item"),
    ] {
        assert!(merged("{volumes: [{name: a}]}", patch).unwrap_err().contains(expected), "{patch}");
    }
}

#[test]
fn a_patch_may_return_to_a_place_only_a_few_times() {
    let variable = |at: usize| json!({"name": "app", "env": [{"name": format!("V{at}")}]});
    let merged = |count| {
        let mut pod = json!({"spec": {"containers": [{"name": "app"}]}});
        merge(&mut pod, &json!({"spec": {"containers": Vec::from_iter((0..count).map(variable))}})).map(|()| pod)
    };
    let env = merged(MAX_REPEATS + 1).unwrap()["spec"]["containers"][0]["env"].take();
    assert_eq!(env.as_array().unwrap().len(), MAX_REPEATS + 1);
    assert!(merged(MAX_REPEATS + 2).unwrap_err().to_string().contains("repeats 65 fields or list items"));

    let spellings = yaml("{spec: {volumes: [], Volumes: [], containers: [{name: a, ports: [{}, {}]}]}, SPEC: {}}");
    assert_eq!(count_repeats("", &spellings, Pod::SHAPE), 2);
}
