//! The part of the configuration that only protection reads.

use std::time::Duration;

use super::label::ProtectionLevel;
use super::subject::Subject;
use crate::cluster::{Resource, ResourceName, Served};
use crate::formats::selector::Selector;
use crate::rules::resources::{NAMESPACE, SECRET};

pub const DEFAULT_MAX_UNLOCK: Duration = Duration::from_secs(3600);

/// What the rules of protection read of the configuration.
#[derive(Clone, Debug)]
pub struct ProtectionOptions {
    /// The kinds of `protectedKinds`. They are searched beside `searchedKinds`, and judged as owners.
    pub protected_kinds: Vec<ConfiguredKind>,
    /// The kinds that `disposableKinds` adds to the built-in table, each as `group/Kind` or `group/plural`.
    pub disposable_kinds: Vec<String>,
    pub policies: Vec<ProtectionPolicy>,
    pub max_unlock: Duration,
    /// Whether `protection/owned` is on. If not, a controller voids the label of all but the kinds that Kruise covers.
    pub protects_owned: bool,
    /// Whether `protection/memory` is enforced, and so records what it sees.
    pub remembers: bool,
}

/// A kind that the configuration names.
#[derive(Clone, Debug)]
pub struct ConfiguredKind {
    pub name: ResourceName,
    /// The version and kind, if the configuration gives them. Discovery overrules them.
    pub stated: Option<Served>,
}

/// One entry of `protect`. It protects the objects that it selects as the label would.
#[derive(Clone, Debug)]
pub struct ProtectionPolicy {
    pub name: String,
    pub resources: Vec<ResourceName>,
    /// The policy's `namespaceSelector`, after the terms of the family's own.
    pub namespaces: Selector,
    pub selector: Selector,
    pub level: ProtectionLevel,
    pub reason: Option<String>,
    pub second_person: bool,
    /// Whether wicket is granted the list of Secrets, if `resources` names them.
    pub lists_secrets: bool,
}

impl ProtectionOptions {
    /// Whether `disposableKinds` names `resource`.
    pub fn adds_as_disposable(&self, resource: Resource<'_>) -> bool {
        let mut kinds = self.disposable_kinds.iter().filter_map(|entry| entry.split_once('/'));
        kinds.any(|(group, name)| group == resource.group && (name == resource.kind || name == resource.plural))
    }

    pub fn second_person_policies(&self) -> impl Iterator<Item = &ProtectionPolicy> {
        self.policies.iter().filter(|policy| policy.second_person)
    }
}

impl ProtectionPolicy {
    /// Whether `resources` names the kind of `subject`.
    pub fn names(&self, subject: Subject<'_>) -> bool {
        self.resources.iter().any(|name| subject.is_named(name))
    }

    /// The kinds that wicket must list to find the policy's objects in a namespace or a CRD. Namespaces are left out,
    /// since no holder contains them.
    pub fn listed_kinds(&self) -> impl Iterator<Item = &ResourceName> {
        self.resources.iter().filter(|name| !name.is(NAMESPACE) && (self.lists_secrets || !name.is(SECRET)))
    }

    pub fn leaves_secrets_unlisted(&self) -> bool {
        !self.lists_secrets && self.resources.iter().any(|name| name.is(SECRET))
    }
}
