//! Injects the sidecars of matching SidecarSets into new pods.

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];
