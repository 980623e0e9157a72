//! Deletion protection: a label or a policy keeps an object from being deleted, by any route.
//!
//! A *subject* is one object with its kind, and `label` says what the label does on it. A *holder* is a namespace or a
//! CRD, whose deletion takes other objects along. An *unlock* is an annotation that lets an object go for a while.
//!
//! An *inquiry* answers, for one request, what keeps a subject from being deleted: each answer is an *obstacle*. A
//! *search* lists the objects that a delete would take along, and puts each to the inquiry. For the kinds that wicket
//! may not list, the *memory* stores an object's name when its label is written, and a delete *recalls* those names.
//!
//! `hooks` and `policy_hooks` describe the webhooks, so that the API server sends only requests that a rule may act on.

mod address;
mod advice;
mod approvals;
mod cel;
mod clearance;
mod contents;
mod crd;
mod deletion;
mod dependents;
mod exposure;
mod hooks;
mod inquiry;
mod kinds;
mod label;
mod memory;
mod obstacle;
mod options;
mod own_namespace;
mod ownership;
mod policies;
mod policy_hooks;
mod recall;
mod remembered;
mod removal;
mod search;
mod search_plan;
mod second_person;
mod stored;
mod subject;
mod templates;
#[cfg(test)]
mod tests;
mod unlock;
mod usage;
mod volume;
mod volume_search;
mod way_out;

pub use deletion::OWNED;
pub use exposure::{AT_RISK, bytes_destroyed_with};
pub use kinds::{ADMISSION_GROUP, ENDPOINTS, HOLDERS, SEARCHED_KINDS, WORKLOADS, reads_spec_of};
pub use label::ProtectionLevel;
pub use memory::MEMORY;
pub use options::{ConfiguredKind, DEFAULT_MAX_UNLOCK, ProtectionOptions, ProtectionPolicy};

use crate::admission::Operation;
use crate::rules::{Gate, Need, Rule};

pub const LABEL: &str = "policy.kruise.io/delete-protection";
/// The annotation that says why a labelled object is protected. A denial quotes it.
const REASON: &str = "wicket.internal/reason";
/// The annotation that holds the time until which an object may be deleted.
const UNLOCK_UNTIL: &str = "wicket.internal/unlock-until";
/// The annotation in which wicket records who wrote the unlock.
const UNLOCKED_BY: &str = "wicket.internal/unlocked-by";

pub const RULES: &[&Rule] = &[
    &own_namespace::OWN_NAMESPACE,
    &deletion::ALWAYS,
    &deletion::OWNED,
    &deletion::CASCADING,
    &policies::POLICY,
    &volume::VOLUME,
    &contents::NAMESPACE_CONTENTS,
    &contents::CRD_CONTENTS,
    &dependents::DEPENDENTS,
    &unlock::UNLOCK,
    &second_person::UNLOCKED_BY_RULE,
    &second_person::SECOND_PERSON,
    &advice::VOID_LABEL,
    &advice::PARTIAL_LABEL,
    &removal::LABEL_REMOVAL,
    &templates::TEMPLATE_LABEL,
    &templates::SCALE_DOWN,
    &exposure::PENDING_DELETE,
    &exposure::AT_RISK,
];

/// These run after the other rules of every family, so that they record nothing of a request that one of those denies.
pub const LAST_RULES: &[&Rule] = &[&memory::MEMORY];

/// How many of the objects in the way a denial names.
const MAX_NAMED: usize = 3;

const GATES: &[Gate] = &[Gate::ResourcesDeletionProtection];

const DELETE_REFUSED: Need = Need::Event { reason: "DeleteRefused", operations: &[Operation::Delete] };

const LIST_CONFIGURED_KINDS: Need = Need::ListConfigured(|settings| {
    search_plan::configured_kinds(settings).into_iter().map(|kind| kind.name).collect()
});
