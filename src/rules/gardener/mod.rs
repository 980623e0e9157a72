//! Gardener's Seeds, extension resources and deletion guards.

mod confirmation;
mod extensions;
mod obstacles;
mod project_namespace;
mod seed;
mod shared;
#[cfg(test)]
mod tests;

use crate::rules::Rule;

pub const RULES: &[&[&Rule]] = &[seed::RULES, extensions::RULES, confirmation::RULES, project_namespace::RULES];
