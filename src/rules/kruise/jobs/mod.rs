//! Kruise's jobs.
//!
//! A BroadcastJob runs one pod on each node, and an EphemeralJob adds ephemeral containers to running pods. An
//! ImagePullJob pulls one image onto nodes, and an ImageListPullJob makes an ImagePullJob for each image of a list. An
//! AdvancedCronJob holds the template of a Job, a BroadcastJob or an ImageListPullJob, so it shares their views and
//! checks.

mod broadcast;
mod cron;
pub mod ephemeral;
mod image_pull;
mod names;
#[cfg(test)]
mod tests;
pub mod types;

use crate::rules::Rule;

pub const RULES: &[&Rule] = &[
    &names::NAMES,
    &broadcast::DEFAULTS,
    &broadcast::SPEC,
    &cron::DEFAULTS,
    &cron::SCHEDULE,
    &cron::TEMPLATE,
    &cron::IMMUTABLE,
    &image_pull::DEFAULTS,
    &image_pull::IMAGES,
    &image_pull::NODES,
    &image_pull::POLICY,
    &image_pull::SECRETS,
    &ephemeral::SPEC,
];
