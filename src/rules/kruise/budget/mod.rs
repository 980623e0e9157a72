//! PodUnavailableBudgets, and the pods that they cover.

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[];
