//! Which requests a rule judges, and through which webhook they come.

use crate::admission::Operation::{self, Create, Delete, Update};
use crate::admission::Request;
use crate::cluster::{Resource, ResourceName};
use crate::formats::selector::{Operator, Requirement, Selector};
use crate::rules::Settings;
use crate::rules::namespace_labels::NAME_LABEL;

/// Some operations on one resource.
#[derive(Clone, Copy)]
pub struct Target {
    pub resource: Resource<'static>,
    /// This is empty for the object itself, and `*` for the object and each of its subresources.
    pub subresource: &'static str,
    pub operations: &'static [Operation],
    pub hook: &'static Hook,
}

/// The targets of one family and phase that have the same hook are registered as one webhook.
///
/// The API server applies `labels` and `conditions` to spare wicket calls. Files and other webhooks bring requests
/// that have not been through them, so a rule must test for itself whatever it relies on. The engine does apply
/// `namespaces`.
pub struct Hook {
    /// A DNS label, unique within the family.
    pub name: &'static str,
    pub namespaces: Namespaces,
    /// An `objectSelector`, as key, operator and values. It matches if the old or the new object does.
    pub labels: &'static [(&'static str, &'static str, &'static [&'static str])],
    /// `matchConditions`, as name and CEL expression.
    pub conditions: &'static [(&'static str, &'static str)],
    /// Further `matchConditions`, built from tables and the configuration.
    pub built_conditions: fn(&Settings) -> Vec<Condition>,
    /// A hook has one if the configuration names its kinds. Its targets are then for any kind, and give only the
    /// operations.
    pub expansion: Option<Expansion>,
    /// Whether it stays registered after the first step of breaking the glass, which is how `docs/runbook.md` lets a
    /// cluster work while wicket is down.
    #[cfg_attr(not(test), allow(dead_code, reason = "only the test that writes deploy/break-glass.yaml reads it"))]
    pub stays_in_an_outage: bool,
    /// Whether it has `matchPolicy: Exact`, which is for kinds whose versions the API server cannot convert.
    pub exact_version: bool,
    /// Whether its targets are met in a cluster. If not, no webhook brings them, and `wicket scan` does not list them.
    pub in_cluster: bool,
    /// Someone else's mutating configuration, whose turn this hook's mutators take. The API server runs mutating
    /// configurations in order of name, so they are registered apart, under a name that sorts directly after this one.
    pub runs_after: Option<&'static str>,
}

/// One of `matchConditions`: its name and its CEL expression.
pub type Condition = (&'static str, String);

/// Turns one hook into as many webhooks as the configuration calls for, which may be none.
#[derive(Clone, Copy)]
pub struct Expansion {
    /// The chart computes the same selections in its template `wicket.selections.NAME`.
    #[cfg_attr(not(test), allow(dead_code, reason = "only the test that writes the chart's table reads it"))]
    pub name: &'static str,
    pub selections: fn(&Settings) -> Vec<Selection>,
}

/// What one webhook of an expansion matches, beside what its hook asks.
#[derive(Clone, Default)]
pub struct Selection {
    /// A DNS label that goes before the hook's name.
    pub prefix: Option<String>,
    pub kinds: Vec<ResourceName>,
    pub namespaces: Selector,
    pub labels: Selector,
}

impl Selection {
    /// One webhook for all of `kinds`, or none if there are none.
    pub fn of_kinds(kinds: impl IntoIterator<Item = ResourceName>) -> Vec<Self> {
        let kinds = Vec::from_iter(kinds);
        if kinds.is_empty() { Vec::new() } else { vec![Self { kinds, ..Self::default() }] }
    }
}

/// The namespaces from which a hook takes requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespaces {
    /// Every namespace that the family's `namespaceSelector` matches.
    All,
    /// Every namespace, even one that the family's `namespaceSelector` leaves out.
    Anywhere,
    /// Like `All`, but without kube-system, wicket's and Kruise's namespaces, and any labelled
    /// `control-plane=openkruise`. Their pods must start without wicket.
    Workloads,
    /// Only Kruise's namespace.
    Kruise,
    /// Only wicket's namespace.
    Own,
}

impl Namespaces {
    /// The namespace that it stands for, if that is only one.
    pub fn only(self, settings: &Settings) -> Option<&str> {
        match self {
            Self::Kruise => Some(&settings.kruise_namespace),
            Self::Own => settings.own_namespace.as_deref(),
            Self::All | Self::Anywhere | Self::Workloads => None,
        }
    }

    /// The `namespaceSelector` of a webhook, given the one that the configuration has for its family.
    pub fn selector(self, of_family: &Selector, settings: &Settings) -> Selector {
        let term = |key: &str, operator, values: &[Option<&str>]| Requirement {
            key: key.into(),
            operator,
            values: values.iter().flatten().map(|value| (*value).into()).collect(),
        };
        let mut requirements = match self {
            Self::Anywhere | Self::All => Vec::new(),
            Self::Kruise | Self::Own => vec![term(NAME_LABEL, Operator::In, &[self.only(settings)])],
            Self::Workloads => {
                let skipped = [Self::Own.only(settings), Self::Kruise.only(settings), Some("kube-system")];
                vec![
                    term(NAME_LABEL, Operator::NotIn, &skipped),
                    term("control-plane", Operator::NotIn, &[Some("openkruise")]),
                ]
            }
        };
        // A hook that guards one namespace guards it whatever the family's `namespaceSelector` says.
        if matches!(self, Self::All | Self::Workloads) {
            requirements.extend_from_slice(&of_family.requirements);
        }
        Selector { requirements }
    }
}

impl Hook {
    /// Where a target is registered unless it says otherwise: every request for its resource.
    pub const OBJECTS: Self = Self::named("objects");
    /// The hook of the kinds that only `wicket check` meets.
    pub const FILES: Self = Self { in_cluster: false, ..Self::named("files") };

    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            namespaces: Namespaces::All,
            labels: &[],
            conditions: &[],
            built_conditions: |_| Vec::new(),
            expansion: None,
            stays_in_an_outage: false,
            exact_version: false,
            in_cluster: true,
            runs_after: None,
        }
    }
}

impl Target {
    pub const ANY_KIND: Resource<'static> = Resource::namespaced("*", "*", "*", "*");

    /// These operations, on every version of `resource` that wicket knows.
    pub const fn on(resource: Resource<'static>, operations: &'static [Operation]) -> Self {
        Self { resource, subresource: "", operations, hook: &Hook::OBJECTS }
    }

    /// Creates and updates.
    pub const fn writes(resource: Resource<'static>) -> Self {
        Self::on(resource, &[Create, Update])
    }

    pub const fn creates(resource: Resource<'static>) -> Self {
        Self::on(resource, &[Create])
    }

    pub const fn updates(resource: Resource<'static>) -> Self {
        Self::on(resource, &[Update])
    }

    pub const fn deletes(resource: Resource<'static>) -> Self {
        Self::on(resource, &[Delete])
    }

    pub const fn only_version(self, version: &'static str) -> Self {
        Self { resource: Resource { version, older_version: None, ..self.resource }, ..self }
    }

    pub const fn subresource(self, subresource: &'static str) -> Self {
        Self { subresource, ..self }
    }

    pub const fn with_subresources(self) -> Self {
        self.subresource("*")
    }

    pub const fn through(self, hook: &'static Hook) -> Self {
        Self { hook, ..self }
    }

    pub fn is_for_any_kind(&self) -> bool {
        self.resource.kind == Self::ANY_KIND.kind
    }

    pub fn versions(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.resource.older_version.into_iter().chain([self.resource.version])
    }

    /// The kind that its requests state, or `*`. A subresource has its own: an eviction of a pod is an Eviction.
    pub fn request_kind(&self) -> &'static str {
        if self.subresource.is_empty() { self.resource.kind } else { "*" }
    }

    pub fn matches(&self, request: &Request) -> bool {
        let Resource { group, kind, plural, .. } = self.resource;
        if !self.operations.contains(&request.operation) {
            return false;
        }
        let is_of_resource = || request.resource.resource == plural && request.resource.group == group;
        let is_of_kind =
            || request.is_kind(group, kind) && self.versions().any(|version| version == request.kind.version);
        match self.subresource {
            "" => request.sub_resource.is_empty() && (kind == "*" || is_of_kind()),
            "*" => kind == "*" || is_of_resource(),
            subresource => request.sub_resource == subresource && is_of_resource(),
        }
    }
}
