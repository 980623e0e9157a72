//! Gardener's Seeds, extension resources and deletion guards.
//!
//! A *garden* is the cluster that holds Gardener's own API. A *Shoot* is a cluster that Gardener manages, and a *Seed*
//! is a cluster that runs the control planes of Shoots. *gardenlet* is Gardener's agent on a Seed.
//!
//! `seed` and `seed_management` judge what is written in a garden, and `extensions` what is written in a seed cluster.
//! `confirmation` and `project_namespace` guard deletes.

mod amounts;
mod blockers;
mod confirmation;
mod extensions;
mod operation;
mod passes;
mod project_namespace;
mod ranges;
mod references;
mod seed;
mod seed_management;
#[cfg(test)]
mod tests;

pub use extensions::SPECS as EXTENSION_SPECS;

use crate::rules::Rule;

pub const RULES: &[&[&Rule]] =
    &[seed::RULES, seed_management::RULES, extensions::RULES, confirmation::RULES, project_namespace::RULES];
