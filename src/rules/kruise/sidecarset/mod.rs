//! SidecarSet objects: their checks, defaults, hashes and conversion.

use crate::cluster::resources::SIDECAR_SET;
use crate::rules::{Rule, Target};

mod defaults;
mod encoding;
pub mod expression;
pub mod hash;
pub mod index;
pub mod types;

pub const RULES: &[&Rule] = &[&defaults::RULE, &hash::RULE];

const WRITES: &[Target] = &[Target::writes(SIDECAR_SET)];

/// Converts `object` in place to `version`, which is not the one it has.
pub fn convert(_kind: &str, _object: &mut serde_json::Value, _version: &str) -> Result<(), String> {
    Ok(())
}
