//! WorkloadSpreads, and the pods that they place.

use crate::rules::Rule;

/// Runs before sidecars are injected.
pub const PLACEMENT: &[&Rule] = &[];
pub const RULES: &[&Rule] = &[];
