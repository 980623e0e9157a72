//! SidecarSet objects: their checks, defaults, hashes and conversion.
//!
//! Each stored SidecarSet is watched into the [`index`]. It takes names in a pod, for its containers, volumes and
//! annotations: these are its [`taken_names`]. Two SidecarSets that may match one pod, and that cannot share a name
//! that both take, are [`rivals`]. A [`recipe`] is one revision of a SidecarSet, made ready to inject.

mod conflicts;
mod containers;
mod conversion;
mod defaults;
pub mod expression;
pub mod hash;
pub mod index;
mod names;
mod overlap;
mod pod_metadata;
pub mod recipe;
mod resources_policy;
pub mod revision;
mod rivals;
mod running_pods;
pub mod selectors;
pub mod sizing;
mod spec;
pub mod stored;
mod taken_names;
#[cfg(test)]
mod tests;
pub mod transfer;
pub mod types;
mod whitelist;
mod whitelist_syntax;

pub use conversion::convert;

use crate::admission::Check;
use crate::document::Text;
use crate::formats::re2::Pattern;
use crate::rules::resources::SIDECAR_SET;
use crate::rules::{Rule, Target};

pub const RULES: &[&Rule] = &[
    &defaults::RULE,
    &hash::RULE,
    &spec::SPEC,
    &spec::ROLLOUT,
    &containers::CONTAINERS,
    &containers::UPDATE,
    &resources_policy::RULE,
    &pod_metadata::RULE,
    &whitelist::RULE,
    &whitelist_syntax::RULE,
    &revision::RULE,
    &conflicts::RULE,
    &names::RULE,
    &running_pods::RULE,
];

const WRITES: &[Target] = &[Target::writes(SIDECAR_SET)];

/// The label that holds the custom version of a ControllerRevision, or of a SidecarSet in `v1alpha1`.
pub const CUSTOM_VERSION_LABEL: &str = "apps.kruise.io/sidecarset-custom-version";

/// A regular expression, with its text to show in messages.
struct WrittenPattern {
    text: String,
    pattern: Pattern,
}

fn check_pattern(pattern: Text<'_>, check: &mut Check) {
    if let Err(fault) = Pattern::check(pattern.get()) {
        check.deny(pattern, format_args!("{pattern} is not a usable regular expression: {fault}"));
    }
}
