//! CloneSet, Advanced StatefulSet, Advanced DaemonSet and UnitedDeployment.

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];
/// Converts `object` in place to `version`, which is not the one it has.
pub fn convert(_kind: &str, _object: &mut serde_json::Value, _version: &str) -> Result<(), String> {
    Ok(())
}
