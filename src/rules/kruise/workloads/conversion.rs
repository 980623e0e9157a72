//! Advanced StatefulSet and Advanced DaemonSet, between `v1alpha1` and `v1beta1`.
//!
//! The object is edited where the versions differ, and all else passes through. `v1alpha1` has nowhere to keep the
//! StatefulSet fields that `v1beta1` added, so a write through it erases them, as it does with kruise-manager.

use serde_json::{Map, Value, json};

type Members = Map<String, Value>;

pub const NEWER_STATEFUL_SET_FIELDS: &[&str] = &[
    "lifecycle", "ordinals", "persistentVolumeClaimRetentionPolicy", "reserveOrdinals", "scaleStrategy",
    "volumeClaimUpdateStrategy",
];
const NEWER_STATEFUL_SET_STATUS: &[&str] = &["updatedAvailableReplicas", "updatedReadyReplicas", "volumeClaims"];
pub const NEWER_DAEMON_SET_FIELDS: &[&str] = &["scaleStrategy"];

/// The annotation that stands for `scaleStrategy.partitionedScaling` in `v1alpha1`.
const PROGRESSIVE: &str = "daemonset.kruise.io/progressive-create-pod";

/// Converts `object` in place to `version`, which is not the one it has.
pub fn convert_daemon_set(object: &mut Value, version: &str) -> Result<(), String> {
    let object = members_of(object)?;
    if version == "v1beta1" { upgrade_daemon_set(object) } else { downgrade_daemon_set(object) }
}

/// Converts `object` in place. In either direction, it keeps only the fields that both versions have.
pub fn convert_stateful_set(object: &mut Value, _version: &str) -> Result<(), String> {
    let object = members_of(object)?;
    drop_fields(part(object, "spec")?, NEWER_STATEFUL_SET_FIELDS);
    drop_fields(part(object, "status")?, NEWER_STATEFUL_SET_STATUS);
    Ok(())
}

fn upgrade_daemon_set(object: &mut Members) -> Result<(), String> {
    let is_partitioned = object.get("metadata").is_some_and(|metadata| metadata["annotations"][PROGRESSIVE] == "true");
    let spec = part(object, "spec")?;
    drop_fields(spec, NEWER_DAEMON_SET_FIELDS);
    if is_partitioned {
        spec.insert("scaleStrategy".into(), json!({"partitionedScaling": true}));
    }
    if let Some(strategy) = spec.get_mut("updateStrategy")
        && let Some(rolling_type) = strategy.pointer_mut("/rollingUpdate/rollingUpdateType")
        && *rolling_type == "Surging"
    {
        *rolling_type = "Standard".into();
    }
    rename(part(object, "status")?, "daemonSetHash", "updateRevision");
    Ok(())
}

fn downgrade_daemon_set(object: &mut Members) -> Result<(), String> {
    let scaling = part(object, "spec")?.shift_remove("scaleStrategy");
    if scaling.is_some_and(|scaling| scaling["partitionedScaling"] == true) {
        part(part(object, "metadata")?, "annotations")?.insert(PROGRESSIVE.into(), "true".into());
    }
    rename(part(object, "status")?, "updateRevision", "daemonSetHash");
    Ok(())
}

fn members_of(object: &mut Value) -> Result<&mut Members, String> {
    object.as_object_mut().ok_or_else(|| "only an object can be converted".into())
}

/// The object under `key`, made if it is absent.
fn part<'o>(parent: &'o mut Members, key: &str) -> Result<&'o mut Members, String> {
    let part = parent.entry(key).or_insert(Value::Null);
    if part.is_null() {
        *part = json!({});
    }
    part.as_object_mut().ok_or_else(|| format!("{key} must be an object"))
}

fn drop_fields(fields: &mut Members, names: &[&str]) {
    fields.retain(|name, _| !names.contains(&name.as_str()));
}

/// Moves the field `from` to `to`. If there is no `from`, there is no `to` afterwards either.
fn rename(fields: &mut Members, from: &str, to: &str) {
    if let Some(value) = fields.shift_remove(from) {
        fields.insert(to.into(), value);
    } else {
        fields.shift_remove(to);
    }
}

#[cfg(test)]
mod tests;
