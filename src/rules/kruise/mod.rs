//! What kruise-manager's webhooks decide and store.
//!
//! Each folder holds the views and the rules of a few kinds. What several kinds share is beside them: their pod
//! `templates`, their `update_strategy`, and Go's `encoding`. A rule is written for the newest `release`.

mod budget;
mod configuration;
mod conversion;
mod daemon;
mod departure;
mod distribution;
mod embedded_json;
mod encoding;
mod gated;
pub mod injection;
mod jobs;
pub mod kinds;
mod labels;
pub mod owner_kinds;
mod owners;
mod pods;
pub mod release;
mod sidecarset;
mod spread;
mod templates;
#[cfg(test)]
mod test_support;
mod update_strategy;
mod workloads;

pub use conversion::convert;

use super::{Hook, Namespaces, Rule, Target};
use crate::cluster::Resource;
use crate::rules::resources::{CONTAINER_RECREATE_REQUEST, POD};

/// The family's rules, in groups. Those that change pods come in kruise-manager's order: each reads what those before
/// it wrote.
pub const RULES: &[&[&Rule]] = &[
    release::RULES,
    templates::RULES,
    workloads::RULES,
    update_strategy::RULES,
    sidecarset::RULES,
    &[&gated::GATED_KINDS],
    jobs::RULES,
    daemon::RULES,
    distribution::RULES,
    encoding::RULES,
    pods::READINESS_GATE,
    spread::PLACEMENT,
    injection::RULES,
    pods::LAUNCH_PRIORITY,
    budget::RULES,
    pods::RULES,
    spread::RULES,
];

/// The kinds whose creation fills in fields that a user may not set.
pub const FILLED_IN_ON_CREATE: &[Resource<'static>] = &[CONTAINER_RECREATE_REQUEST];

/// The configuration that holds kruise-manager's own mutating webhooks.
pub const MUTATING_CONFIGURATION: &str = "kruise-mutating-webhook-configuration";
pub const VALIDATING_CONFIGURATION: &str = "kruise-validating-webhook-configuration";

/// The hook of every rule on pods. Each such rule has the gate `PodWebhook`, or a gate that `PodWebhook` overrules.
const PODS: Hook =
    Hook { namespaces: Namespaces::Workloads, runs_after: Some(MUTATING_CONFIGURATION), ..Hook::named("pods") };
const NEW_PODS: Target = Target::creates(POD).through(&PODS);
