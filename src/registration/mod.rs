//! What a cluster must be told so that it calls wicket and lets it look things up.
//!
//! A policy gives a few webhook *configurations*, each a list of *webhooks*, and a set of *permissions*. *Drift* is how
//! the webhooks that are registered differ from those. The chart derives the same objects from a table, which a test
//! here writes.

#[cfg(test)]
mod chart_table;
mod configuration;
mod drift;
pub mod rbac;
mod webhook;

pub use configuration::{CallSettings, Configuration, DEFAULT_TIMEOUT_SECONDS, WebhookAddress};
pub use drift::drift;

/// The webhooks of every configuration of one phase, as JSON.
#[cfg(test)]
pub fn webhooks(policy: &crate::engine::Policy, phase: crate::rules::Phase) -> Vec<serde_json::Value> {
    let configurations = Configuration::all().into_iter().filter(|configuration| configuration.phase == phase);
    let webhooks = configurations.flat_map(|configuration| configuration.webhooks(policy, DEFAULT_TIMEOUT_SECONDS));
    webhooks.map(|webhook| serde_json::json!(webhook)).collect()
}
