//! The checks that the six kinds with a pod template share.

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];
