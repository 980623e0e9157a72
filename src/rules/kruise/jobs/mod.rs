//! Kruise's jobs, and its other kinds that run once: image pulls, container restarts and resource distribution.

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];
