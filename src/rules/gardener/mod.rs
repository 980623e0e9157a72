//! Gardener's Seeds, extension resources and deletion guards.

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];
