//! What the families declare for the code above them, which names no family's rule or kind by itself.

pub use super::kruise::convert;
pub use super::kruise::release::{self, Difference, Installed, Release};
use super::{Family, Rule, kruise};
use crate::admission::meta::ObjectMeta;
use crate::cluster::{Lookups, Resource};
use crate::formats::selector::Selector;

/// Another program's webhooks, which a family stands in for.
pub struct ReplacedWebhooks {
    pub family: Family,
    /// The name of that program's mutating configuration. wicket reads it to see whether both run at once.
    pub configuration: &'static str,
}

pub const REPLACED: ReplacedWebhooks =
    ReplacedWebhooks { family: Family::Kruise, configuration: kruise::MUTATING_CONFIGURATION };

/// The kinds whose creation fills in fields that a user may not set. A stored one can only be judged as an update.
pub const FILLED_IN_ON_CREATE: &[Resource<'static>] = kruise::FILLED_IN_ON_CREATE;

/// A rule that `wicket check --explain` asks what it would do to a pod, and why.
pub struct Explainer {
    pub rule: &'static Rule,
    /// One line for each reason.
    pub explain: fn(&Question<'_>) -> Vec<String>,
}

/// The pod that an [`Explainer`] is asked about, and what it needs to answer.
pub struct Question<'q> {
    pub pod: ObjectMeta<'q>,
    pub namespace: &'q str,
    /// The namespaces in which the rule applies, or `None` if it is off.
    pub rule_namespaces: Option<&'q Selector>,
    pub cluster: Lookups<'q>,
}

pub const EXPLAINERS: &[Explainer] = &[kruise::injection::EXPLAINER];
