//! Conversion between `v1alpha1` and `v1beta1`.

use serde_json::Value;

use super::{sidecarset, workloads};
use crate::admission::split_api_version;
use crate::cluster::resources::KRUISE;
use crate::formats::text::quoted;

/// Converts `object` in place. Fields that wicket does not know pass through.
pub fn convert(object: &mut Value, api_version: &str) -> Result<(), String> {
    let text = |field: &str| object[field].as_str().unwrap_or_default().to_owned();
    let (from, kind) = (text("apiVersion"), text("kind"));
    if from == api_version && object.is_object() {
        return Ok(());
    }
    match (split_api_version(&from), split_api_version(api_version), kind.as_str()) {
        ((KRUISE, "v1alpha1" | "v1beta1"), (KRUISE, to @ ("v1alpha1" | "v1beta1")), "SidecarSet") => {
            sidecarset::convert(object, to)?
        }
        ((KRUISE, "v1alpha1" | "v1beta1"), (KRUISE, to @ ("v1alpha1" | "v1beta1")), "StatefulSet" | "DaemonSet") => {
            workloads::convert(&kind, object, to)?
        }
        _ => {
            return Err(format!(
                "wicket cannot convert a {} from {} to {}",
                quoted(&kind),
                quoted(&from),
                quoted(api_version)
            ));
        }
    }
    object["apiVersion"] = api_version.into();
    Ok(())
}
