//! SidecarSet objects: their checks, defaults, hashes and conversion.

use crate::rules::Rule;

pub mod index;
pub mod types;

pub const RULES: &[&Rule] = &[];
/// Converts `object` in place to `version`, which is not the one it has.
pub fn convert(_kind: &str, _object: &mut serde_json::Value, _version: &str) -> Result<(), String> {
    Ok(())
}
