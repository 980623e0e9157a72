//! The RBAC rules that a policy calls for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use k8s_openapi::api::authorization::v1::ResourceAttributes;
use k8s_openapi::api::rbac::v1::PolicyRule;

use super::Configuration;
use crate::cluster::{Records, ResourceName};
use crate::engine::Policy;
use crate::rules::families::REPLACED;
use crate::rules::resources::CONFIG_MAP;
use crate::rules::{Need, Settings};

/// One verb on one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission {
    pub group: String,
    /// The resource with its subresource, as RBAC writes it.
    pub resource: String,
    /// The one object that it is for, or `None` if it is for every object of the resource.
    pub object: Option<NamedObject>,
    pub verb: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedObject {
    pub name: String,
    /// Where wicket looks for it, if its kind is namespaced.
    pub namespace: Option<String>,
}

impl Permission {
    /// What an access review asks about it.
    pub fn attributes(&self) -> ResourceAttributes {
        let (resource, subresource) = self.resource.split_once('/').unwrap_or((&self.resource, ""));
        ResourceAttributes {
            verb: Some(self.verb.into()),
            group: Some(self.group.clone()),
            resource: Some(resource.into()),
            subresource: Some(subresource.into()),
            name: self.object.as_ref().map(|object| object.name.clone()),
            namespace: self.object.as_ref().and_then(|object| object.namespace.clone()),
            ..ResourceAttributes::default()
        }
    }
}

impl Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)?;
        if !self.group.is_empty() {
            write!(f, " in {}", self.group)?;
        }
        if let Some(object) = &self.object {
            write!(f, " named {}", object.name)?;
        }
        Ok(())
    }
}

/// All that the rules of `policy` need. `installation` is the value of `--name`.
pub fn permissions(policy: &Policy, installation: &str) -> BTreeSet<Permission> {
    policy.needs().flat_map(|need| permissions_for(need, &policy.settings, installation)).collect()
}

pub(super) fn permissions_for(need: Need, settings: &Settings, installation: &str) -> Vec<Permission> {
    let named = |name: &str| NamedObject { name: name.into(), namespace: Some(settings.watch_namespace().into()) };
    match need {
        Need::Watch(watch) => permit(&["list", "watch"], ResourceName::of(watch.resource), watch.only_name.map(named)),
        Need::Get(resource) => permit(&["get"], ResourceName::of(resource), None),
        Need::GetNamed(resource, name) => permit(&["get"], ResourceName::of(resource), Some(named(name))),
        Need::List(resource) => permit(&["list"], ResourceName::of(resource), None),
        Need::UpdateStatus(resource) => {
            permit(&["update"], ResourceName::new(resource.group, &format!("{}/status", resource.plural)), None)
        }
        Need::ListConfigured(kinds) => {
            kinds(settings).into_iter().flat_map(|kind| permit(&["list"], kind, None)).collect()
        }
        Need::Records => {
            let records = NamedObject { name: Records::name(installation), namespace: settings.own_namespace.clone() };
            permit(&["create", "get", "patch", "update"], ResourceName::of(CONFIG_MAP), Some(records))
        }
        Need::Event { .. } => permit(&["create", "get", "patch"], ResourceName::new("", "events"), None),
    }
}

/// The permission to use each of `verbs` on one object of `resource`, or on all.
fn permit(verbs: &[&'static str], resource: ResourceName, object: Option<NamedObject>) -> Vec<Permission> {
    let ResourceName { group, plural } = resource;
    let permission = |verb| Permission { group: group.clone(), resource: plural.clone(), object: object.clone(), verb };
    verbs.iter().copied().map(permission).collect()
}

/// The API group of a rule, and the name of the one object that it is kept to, if any.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RuleScope {
    group: String,
    object_name: Option<String>,
}

/// The rules of a ClusterRole: one for the resources that share a scope and verbs.
pub fn rules(policy: &Policy, installation: &str) -> Vec<PolicyRule> {
    let mut verbs_by_resource: BTreeMap<(RuleScope, String), Vec<&str>> = BTreeMap::new();
    for Permission { group, resource, object, verb } in permissions(policy, installation) {
        let scope = RuleScope { group, object_name: object.map(|object| object.name) };
        verbs_by_resource.entry((scope, resource)).or_default().push(verb);
    }
    let mut resources_by_verbs: BTreeMap<(RuleScope, Vec<&str>), Vec<String>> = BTreeMap::new();
    for ((scope, resource), verbs) in verbs_by_resource {
        resources_by_verbs.entry((scope, verbs)).or_default().push(resource);
    }
    let rules = resources_by_verbs.into_iter().map(|((scope, verbs), resources)| PolicyRule {
        api_groups: Some(vec![scope.group]),
        resources: Some(resources),
        resource_names: scope.object_name.map(|name| vec![name]),
        verbs: verbs.into_iter().map(Into::into).collect(),
        ..PolicyRule::default()
    });
    rules.chain([reading_of_configurations(installation)]).collect()
}

/// The rule that lets wicket read its own configurations, for drift, and that of the webhooks which it replaces.
fn reading_of_configurations(installation: &str) -> PolicyRule {
    let mut names: BTreeSet<String> = Configuration::all().iter().map(|ours| ours.name(installation)).collect();
    names.insert(REPLACED.configuration.into());
    PolicyRule {
        api_groups: Some(vec!["admissionregistration.k8s.io".into()]),
        resources: Some(vec!["mutatingwebhookconfigurations".into(), "validatingwebhookconfigurations".into()]),
        resource_names: Some(names.into_iter().collect()),
        verbs: vec!["get".into()],
        ..PolicyRule::default()
    }
}
