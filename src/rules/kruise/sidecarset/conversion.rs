//! The two ways in which the versions differ: `v1alpha1` has `spec.namespace`, and keeps `customVersion` in a label.

use serde_json::{Value, json};

use super::CUSTOM_VERSION_LABEL;
use crate::rules::namespace_labels::NAME_LABEL;

/// Converts `object` in place to `version`, which is not the one it has.
pub fn convert(object: &mut Value, version: &str) -> Result<(), String> {
    if version == "v1alpha1" { to_v1alpha1(object) } else { to_v1beta1(object) }
}

fn to_v1alpha1(object: &mut Value) -> Result<(), String> {
    if let Some(custom) = take_text(object, "/spec", "customVersion") {
        put(object, &["metadata", "labels", CUSTOM_VERSION_LABEL], custom)?;
    }
    Ok(())
}

fn to_v1beta1(object: &mut Value) -> Result<(), String> {
    if let Some(namespace) = take_text(object, "/spec", "namespace") {
        put(object, &["spec", "namespaceSelector"], json!({"matchLabels": {NAME_LABEL: namespace}}))?;
    }
    if let Some(custom) = take_text(object, "/metadata/labels", CUSTOM_VERSION_LABEL) {
        put(object, &["spec", "customVersion"], custom)?;
        if object["metadata"]["labels"] == json!({}) {
            take(object, "/metadata", "labels");
        }
    }
    Ok(())
}

/// Removes `key` from the object at the JSON pointer `parent`, and returns its value.
fn take(object: &mut Value, parent: &str, key: &str) -> Option<Value> {
    object.pointer_mut(parent)?.as_object_mut()?.shift_remove(key)
}

/// Removes a string as [`take`] does. An empty one is removed too, and counts as absent.
fn take_text(object: &mut Value, parent: &str, key: &str) -> Option<Value> {
    take(object, parent, key).filter(|text| !text.is_null() && text != "")
}

/// Sets the value at `path`, and makes the parents that are missing.
fn put(object: &mut Value, path: &[&str], value: Value) -> Result<(), String> {
    let mut place = object;
    for key in path {
        if !matches!(place, Value::Null | Value::Object(_)) {
            return Err(format!("the SidecarSet has no object in which to put {}", path.join(".")));
        }
        place = &mut place[key];
    }
    *place = value;
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_map;
    use proptest::prelude::*;

    use super::*;
    use crate::rules::kruise;

    fn converted(mut object: Value, version: &str) -> Result<Value, String> {
        kruise::convert(&mut object, &format!("apps.kruise.io/{version}")).map(|()| object)
    }

    fn members() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![any::<i64>().prop_map(Value::from), "[a-z]{0,3}".prop_map(Value::from)];
        let value = leaf.prop_recursive(2, 8, 3, |inner| btree_map("[a-z]", inner, 0..3).prop_map(|map| json!(map)));
        btree_map("[a-z]{1,4}", value, 0..3).prop_map(|map| json!(map))
    }

    prop_compose! {
        /// A SidecarSet with unknown fields at each level, and all that both versions can hold.
        fn sidecar_set()(
            [mut set, mut spec, container, mut status] in [members(), members(), members(), members()],
            labels in btree_map("[a-z]{1,4}", "[a-z]{0,4}", 0..3),
            custom in proptest::option::of("[a-z0-9]{1,4}"),
            namespace in proptest::option::of("[a-z]{1,4}"),
        ) -> Value {
            spec["containers"] = json!([container]);
            for counter in ["matchedPods", "updatedPods", "readyPods"] {
                status[counter] = json!(1);
            }
            if let Some(custom) = &custom { spec["customVersion"] = json!(custom); }
            if let Some(name) = &namespace { spec["namespaceSelector"] = json!({"matchLabels": {NAME_LABEL: name}}); }
            set["metadata"] = if labels.is_empty() { json!({"name": "a"}) } else { json!({"labels": labels}) };
            set["apiVersion"] = json!("apps.kruise.io/v1beta1");
            set["kind"] = json!("SidecarSet");
            set["spec"] = spec;
            set["status"] = status;
            set
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_round_trip_loses_nothing(beta in sidecar_set()) {
            let alpha = converted(beta.clone(), "v1alpha1").unwrap();
            prop_assert!(alpha["spec"].get("customVersion").is_none());
            prop_assert_eq!(&alpha["metadata"]["labels"][CUSTOM_VERSION_LABEL], &beta["spec"]["customVersion"]);
            prop_assert_eq!(converted(alpha, "v1beta1").unwrap(), beta);
        }
    }

    #[test]
    fn a_namespace_replaces_the_selector() {
        let spec = json!({"namespace": "shop", "namespaceSelector": {"matchLabels": {"team": "a"}}});
        let alpha = json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "SidecarSet", "spec": spec});
        let beta = converted(alpha, "v1beta1").unwrap();
        assert_eq!(beta["spec"], json!({"namespaceSelector": {"matchLabels": {NAME_LABEL: "shop"}}}));
    }

    #[test]
    fn a_misshapen_object_is_an_error() {
        let metadata = json!({"labels": []});
        let spec = json!({"customVersion": "2"});
        let beta =
            json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": "SidecarSet", "metadata": metadata, "spec": spec});
        assert!(converted(beta, "v1alpha1").unwrap_err().contains("metadata.labels"));
    }
}
