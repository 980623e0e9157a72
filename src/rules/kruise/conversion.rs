//! Conversion between `v1alpha1` and `v1beta1`.

use serde_json::Value;

use super::sidecarset::types::SidecarSetStatus;
use super::workloads::types::{DaemonSetCounters, StatefulSetCounters};
use super::{sidecarset, workloads};
use crate::admission::meta::ObjectMeta;
use crate::admission::split_api_version;
use crate::cluster::Resource;
use crate::document::{Codec, Shape, View};
use crate::formats::text::quoted;
use crate::rules::resources::{ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, KRUISE, SIDECAR_SET};

/// A kind whose two versions differ.
struct Convertible {
    resource: Resource<'static>,
    /// Edits an object to fit the version that it is given.
    convert: fn(&mut Value, &str) -> Result<(), String>,
    /// The part of the status that Go always writes.
    status: &'static Shape,
}

const CONVERTIBLE: &[Convertible] = &[
    Convertible { resource: SIDECAR_SET, convert: sidecarset::convert, status: SidecarSetStatus::SHAPE },
    Convertible {
        resource: ADVANCED_STATEFUL_SET,
        convert: workloads::convert_stateful_set,
        status: StatefulSetCounters::SHAPE,
    },
    Convertible {
        resource: ADVANCED_DAEMON_SET,
        convert: workloads::convert_daemon_set,
        status: DaemonSetCounters::SHAPE,
    },
];

/// Converts `object` in place. Fields that wicket does not know pass through.
pub fn convert(object: &mut Value, api_version: &str) -> Result<(), String> {
    let from = object["apiVersion"].as_str().unwrap_or_default().to_owned();
    let kind = object["kind"].as_str().unwrap_or_default().to_owned();
    if from == api_version && object.is_object() {
        return Ok(());
    }
    let unknown =
        || format!("wicket cannot convert a {} from {} to {}", quoted(&kind), quoted(&from), quoted(api_version));
    if known_version(&from).is_none() {
        return Err(unknown());
    }
    let version = known_version(api_version).ok_or_else(unknown)?;
    let convertible = CONVERTIBLE.iter().find(|known| known.resource.kind == kind).ok_or_else(unknown)?;
    (convertible.convert)(object, version)?;
    object["apiVersion"] = api_version.into();

    // Server-side apply converts parts of objects, and the API server takes none back without its metadata. The spec
    // gets no zeros: a manifest that needs no default would differ from its stored form at every apply.
    let codec = Codec::new(version);
    write_zeros(&mut object["metadata"], ObjectMeta::SHAPE, codec);
    write_zeros(&mut object["status"], convertible.status, codec);
    Ok(())
}

/// The version in `api_version`, if it is one of the two that are converted.
fn known_version(api_version: &str) -> Option<&str> {
    match split_api_version(api_version) {
        (KRUISE, version @ ("v1alpha1" | "v1beta1")) => Some(version),
        _ => None,
    }
}

/// Adds the fields that Go always writes in `part`, other than those that it writes as `null`.
fn write_zeros(part: &mut Value, shape: &Shape, codec: Codec<'_>) {
    if part.is_null() {
        *part = Value::Object(serde_json::Map::new());
    }
    let Value::Object(fields) = part else { return };
    let Value::Object(zeros) = codec.zero(shape) else { return };
    for (name, zero) in zeros.into_iter().filter(|(_, zero)| !zero.is_null()) {
        fields.entry(name).or_insert(zero);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_part_of_an_object_comes_back_with_metadata_and_counters() {
        for (kind, counter) in
            [("SidecarSet", "matchedPods"), ("StatefulSet", "replicas"), ("DaemonSet", "numberReady")]
        {
            let mut part = json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": kind, "spec": {}});
            convert(&mut part, "apps.kruise.io/v1beta1").unwrap();
            assert_eq!(part["metadata"], json!({}), "{kind}");
            assert_eq!(part["status"][counter], 0, "{kind}");
            assert_eq!(part["spec"], json!({}), "{kind}");
        }
    }
}
