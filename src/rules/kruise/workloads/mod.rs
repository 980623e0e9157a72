//! CloneSet, Advanced StatefulSet, Advanced DaemonSet and UnitedDeployment.
//!
//! `types` has a view of each. A kind has a file for the rules that are its own, and `identity`, `immutable` and
//! `defaults` cover all four. The rules for their pod templates are in `kruise/templates`.
//!
//! Validators read an absent field as its default, so they hold with the defaulting rules switched off.

mod claim_names;
mod claim_resize;
mod cloneset;
mod conversion;
mod daemonset;
mod defaults;
mod identity;
mod immutable;
mod in_place;
mod kinds;
mod pods_to_delete;
mod statefulset;
mod subset_replicas;
mod subsets;
#[cfg(test)]
mod tests;
pub mod types;
mod united_deployment;

pub use cloneset::surge;
pub use conversion::{convert_daemon_set, convert_stateful_set};
pub use types::NativeStrategy;

use crate::rules::resources::{ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, CLONE_SET, UNITED_DEPLOYMENT};
use crate::rules::{Rule, Target};

pub const RULES: &[&Rule] = &[
    &defaults::CLONE_SETS,
    &defaults::STATEFUL_SETS,
    &defaults::DAEMON_SETS,
    &defaults::UNITED_DEPLOYMENTS,
    &identity::METADATA,
    &identity::SELECTOR,
    &identity::RESTART_POLICY,
    &immutable::FIELDS,
    &in_place::ONLY,
    &cloneset::SPEC,
    &pods_to_delete::OWN_PODS,
    &statefulset::SPEC,
    &statefulset::UPDATE_STRATEGY,
    &claim_resize::RESIZE,
    &claim_names::NEW_CLAIMS,
    &daemonset::SPEC,
    &united_deployment::SPEC,
    &subsets::SUBSETS,
    &subset_replicas::REPLICAS,
];

const WRITES: &[Target] = &[
    Target::writes(CLONE_SET),
    Target::writes(ADVANCED_STATEFUL_SET),
    Target::writes(ADVANCED_DAEMON_SET),
    Target::writes(UNITED_DEPLOYMENT),
];
