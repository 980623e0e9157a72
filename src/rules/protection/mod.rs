//! Deletion protection: a label that keeps an object, and what holds it, from being deleted.
//!
//! `label` says what the label does on one object. `deletion` and `contents` refuse deletes, `advice` warns on
//! writes, and `hooks` has the API server keep from wicket whatever none of them would speak on.

mod advice;
mod contents;
mod deletion;
mod hooks;
mod label;
mod own_namespace;
mod search;
#[cfg(test)]
mod tests;

pub use label::{Level, Standing};

use crate::cluster::{Resource, resources};
use crate::document::Document;
use crate::rules::{Gate, Rule, Settings};

pub const LABEL: &str = "policy.kruise.io/delete-protection";

pub const RULES: &[&Rule] = &[
    &own_namespace::OWN_NAMESPACE,
    &deletion::ALWAYS,
    &deletion::CASCADING,
    &contents::NAMESPACE_CONTENTS,
    &contents::CRD_CONTENTS,
    &advice::VOID_LABEL,
    &advice::PARTIAL_LABEL,
    &advice::LABEL_REMOVAL,
];

/// What a namespace is searched for, unless the configuration says otherwise. Not Secrets: to list is to read them.
pub const SEARCHED_KINDS: &[Resource<'static>] = &[
    resources::DEPLOYMENT,
    resources::STATEFUL_SET,
    resources::DAEMON_SET,
    resources::CRON_JOB,
    resources::JOB,
    resources::UNITED_DEPLOYMENT,
    resources::CLONE_SET,
    resources::ADVANCED_STATEFUL_SET,
    resources::ADVANCED_DAEMON_SET,
    resources::REPLICA_SET,
    resources::SERVICE,
    resources::INGRESS,
    resources::CONFIG_MAP,
    resources::PERSISTENT_VOLUME_CLAIM,
];

const GATES: &[Gate] = &[Gate::ResourcesDeletionProtection];

/// What the label does for `object`, if it has one. It reads `apiVersion`, `kind` and `metadata`: the items of a
/// list may lack the first two, or have those of `PartialObjectMetadata`, and must be given their own.
pub fn standing(object: &Document, settings: &Settings) -> Option<Standing> {
    let (group, kind) = object.group_and_kind();
    label::Subject::new(group, kind, object).standing(settings)
}
