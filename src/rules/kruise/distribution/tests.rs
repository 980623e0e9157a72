use serde_json::{Value, json};

use crate::rules::kruise::test_support::{GATES, assert_only, object};
use crate::testing::World;

fn distribute(kind: &str, mut resource: Value) -> Vec<String> {
    if resource.is_object() {
        json_patch::merge(&mut resource, &json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "login"}}));
    }
    let spec = json!({"resource": resource, "targets": {"allNamespaces": true}});
    World::new(GATES, &[]).create(&object("ResourceDistribution", spec)).errors()
}

#[test]
fn no_denial_quotes_the_data() {
    for resource in [
        json!("data: {pin: 4711}"),
        json!({"data": "pin=4711"}),
        json!({"data": {"pin": "4711!"}}),
        json!({"data": {"pin": 4711}}),
        json!({"stringData": {"pin": 4711}}),
        json!({"type": "kubernetes.io/dockercfg", "stringData": {".dockercfg": "\"4711\""}}),
    ] {
        let errors = distribute("Secret", resource);
        assert!(errors.len() == 1 && !errors[0].contains("4711"), "{errors:?}");
    }
}

#[test]
fn bytes_are_read_as_go_reads_them() {
    for value in [json!("c2hv\r\ncA==\n"), json!("c2hvcB=="), json!([0, 255]), json!(null)] {
        assert_eq!(distribute("Secret", json!({"data": {"key": value}})), [""; 0]);
    }
    for value in [json!("c2hv cA=="), json!("cA==cA=="), json!([256])] {
        assert_only(distribute("Secret", json!({"data": {"key": value}})), "must be base64");
    }
    let config = |text| json!({"type": "kubernetes.io/dockercfg", "stringData": {".dockercfg": text}});
    assert_eq!(distribute("Secret", config(" null")), [""; 0]);
    assert_only(distribute("Secret", config("{} {}")), "must hold a JSON object");
}

#[test]
fn the_size_limit_counts_the_bytes_that_are_stored() {
    let full = "x".repeat(1 << 20);
    assert_eq!(distribute("Secret", json!({"data": {"a": "eA=="}, "stringData": {"a": full}})), [""; 0]);
    assert_only(distribute("Secret", json!({"data": {"b": "eA=="}, "stringData": {"a": full}})), "1048577 bytes");
    assert_only(distribute("ConfigMap", json!({"binaryData": {"b": "eA=="}, "data": {"a": full}})), "1048577 bytes");
}

#[test]
fn a_finalizer_of_the_resource_needs_a_domain() {
    let held = |finalizer| distribute("ConfigMap", json!({"metadata": {"finalizers": [finalizer]}}));
    assert_eq!(held("example.com/hold"), [""; 0]);
    assert_only(held("hold"), "spec.resource.metadata.finalizers[0]");
}
