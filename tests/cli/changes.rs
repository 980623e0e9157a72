//! Objects as state for one another, `--state` and `--old`.

use crate::{GOOD_CLONE_SET, wicket};

const NAMESPACE: &str =
    "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {policy.kruise.io/delete-protection: Always}}\n";
const SIDECAR_SETS: &str = "\
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: logging}
spec:
  selector: {matchLabels: {app: web}}
  containers: [{name: shipper, image: 'shipper:3'}]
---
apiVersion: apps.kruise.io/v1beta1
kind: SidecarSet
metadata: {name: tracing}
spec:
  selector: {matchLabels: {tracing: enabled}}
  containers: [{name: tracer, image: 'tracer:1'}]
";

#[test]
fn a_change_is_an_update_and_a_disappearance_a_delete() {
    let files = [
        ("old/db.yaml", include_str!("../../examples/kruise/workload-immutable-fields/old.yaml")),
        ("old/namespace.yaml", NAMESPACE),
        ("new/db.yaml", include_str!("../../examples/kruise/workload-immutable-fields/bad.yaml")),
        ("broken.yaml", "kind: [Namespace"),
    ];
    assert_eq!([wicket("check new", &files).code, wicket("check old --old old", &files).code], [0, 0]);
    let findings = wicket("check new --old old -o json", &files).findings();
    for expected in ["db error kruise/workload-immutable-fields 7", "shop error protection/always 1"] {
        assert!(findings.iter().any(|finding| finding == expected), "{findings:?}");
    }
    let unsure = wicket("check new broken.yaml --old old", &files);
    assert!(unsure.code == 2 && !unsure.stdout.contains("protection/always"), "{}", unsure.stdout);
}

#[test]
fn a_rule_without_its_state_says_that_it_was_skipped() {
    let (whitelist, sidecar_set) =
        include_str!("../../examples/kruise/metadata-whitelist/good.yaml").split_once("---\n").unwrap();
    let files = [("whitelist.yaml", whitelist), ("set.yaml", sidecar_set), ("other.yaml", NAMESPACE)];
    for (arguments, code, severity) in [
        ("set.yaml", 0, Some("skipped")),
        ("set.yaml whitelist.yaml", 0, None),
        ("set.yaml --state whitelist.yaml", 0, None),
        ("set.yaml --state other.yaml", 1, Some("error")),
    ] {
        let ran = wicket(&format!("check {arguments} -o json"), &files);
        let report = ran.json();
        let results = report["results"].as_array().unwrap();
        let first_finding = results.iter().find_map(|result| result["findings"].get(0));
        assert_eq!(ran.code, code, "{arguments}");
        assert_eq!(first_finding.map(|finding| finding["severity"].as_str().unwrap()), severity, "{arguments}");
    }
}

#[test]
fn diff_and_explain_show_what_a_pod_would_get() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, labels: {app: web}}\n\
        spec: {containers: [{name: web, image: 'web:1'}]}\n";
    let files = [("pod.yaml", pod), ("workload.yaml", GOOD_CLONE_SET), ("sets.yaml", SIDECAR_SETS)];
    let diff = wicket("check pod.yaml sets.yaml --diff -o json", &files).json()["results"][0]["diff"].take();
    assert!(
        diff.as_str().unwrap().lines().any(|line| line.starts_with('+') && line.ends_with("name: shipper")),
        "{diff}"
    );
    insta::assert_snapshot!(wicket("check pod.yaml workload.yaml --state sets.yaml --explain", &files).stdout);
}

#[test]
fn a_custom_object_that_leaves_out_its_namespace_is_still_the_same() {
    let new = NAMESPACE.replace("v1\nkind: Namespace", "example.com/v1\nkind: Database");
    let files = [("old.yaml", new.replace("name: shop", "name: shop, namespace: data")), ("new.yaml", new)];
    let codes = ["data", "other"].map(|name| wicket(&format!("check new.yaml --old old.yaml -n {name}"), &files).code);
    assert_eq!(codes, [0, 1]);
}
