//! Joins the targets that share a hook into one webhook.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::admissionregistration::v1::{MatchCondition, RuleWithOperations, ValidatingWebhook};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};

use crate::admission::Operation;
use crate::cluster::ResourceName;
use crate::config::FailurePolicy;
use crate::engine::Active;
use crate::formats::selector::{Requirement, Selector};
use crate::rules::{Family, Hook, Mode, Selection, Settings, Target};

/// The longest timeout of a webhook that has no enforcing rule. It can only advise, so it may hold a request up for
/// less.
const ADVISORY_TIMEOUT_SECONDS: u32 = 3;

/// A webhook in the making, and the rules behind it.
pub struct Draft<'p> {
    hook: &'static Hook,
    namespaces: LabelSelector,
    labels: LabelSelector,
    rules: Vec<&'p Active>,
    /// The requests that it is called for, by group and resource.
    requests: BTreeMap<(String, String), ResourceRequests>,
}

/// The versions and operations of one resource that a webhook is called for.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct ResourceRequests {
    versions: BTreeSet<&'static str>,
    operations: BTreeSet<Operation>,
}

pub fn name(hook: &str, family: Family) -> String {
    format!("{hook}.{family}.wicket.internal")
}

impl<'p> Draft<'p> {
    pub fn new(hook: &'static Hook, namespaces: &Selector, selection: &Selection) -> Self {
        let namespaces = namespaces.requirements.iter().chain(&selection.namespaces.requirements);
        let of_hook = hook.labels.iter().map(|(key, operator, values)| term(key, operator, *values));
        let labels = of_hook.chain(selection.labels.requirements.iter().map(term_of));
        Self {
            hook,
            namespaces: selector(namespaces.map(term_of).collect()),
            labels: selector(labels.collect()),
            rules: Vec::new(),
            requests: BTreeMap::new(),
        }
    }

    /// Adds to the webhook the requests that one rule judges through `target`.
    pub fn add(&mut self, active: &'p Active, target: &Target, selection: &Selection) {
        self.rules.push(active);
        for ResourceName { group, plural } in &selection.kinds {
            let resource =
                if target.subresource.is_empty() { plural.clone() } else { format!("{plural}/{}", target.subresource) };
            let requests = self.requests.entry((group.clone(), resource)).or_default();
            requests.versions.extend(target.versions());
            requests.operations.extend(target.operations);
        }
    }

    /// The webhook as the API server would store it, but for its `clientConfig`.
    pub fn finish(self, name: String, settings: &Settings, timeout_seconds: u32) -> ValidatingWebhook {
        let enforcing = Vec::from_iter(self.rules.iter().filter(|active| active.mode == Mode::Enforce));
        let failing_closed = enforcing.iter().find(|active| !active.rule.fails_open);
        let failure_policy = failing_closed.map_or(FailurePolicy::Ignore, |active| active.family.failure_policy);
        let timeout =
            if enforcing.is_empty() { timeout_seconds.min(ADVISORY_TIMEOUT_SECONDS) } else { timeout_seconds };
        let has_side_effects = self.rules.iter().any(|active| active.rule.writes());
        ValidatingWebhook {
            name,
            admission_review_versions: vec!["v1".into()],
            failure_policy: Some(format!("{failure_policy:?}")),
            match_policy: Some(if self.hook.exact_version { "Exact" } else { "Equivalent" }.into()),
            side_effects: if has_side_effects { "NoneOnDryRun" } else { "None" }.into(),
            timeout_seconds: timeout.try_into().ok(),
            rules: Some(self.resource_rules()),
            match_conditions: unless_empty(self.conditions(settings)),
            namespace_selector: Some(self.namespaces),
            object_selector: Some(self.labels),
            ..ValidatingWebhook::default()
        }
    }

    fn conditions(&self, settings: &Settings) -> Vec<MatchCondition> {
        let fixed = self.hook.conditions.iter().map(|(name, expression)| (*name, (*expression).to_owned()));
        let all = fixed.chain((self.hook.built_conditions)(settings));
        all.map(|(name, expression)| MatchCondition { name: name.into(), expression }).collect()
    }

    /// One rule for the resources that share a group, versions and operations.
    fn resource_rules(&self) -> Vec<RuleWithOperations> {
        let mut merged: BTreeMap<(&String, &ResourceRequests), Vec<String>> = BTreeMap::new();
        for ((group, resource), requests) in &self.requests {
            merged.entry((group, requests)).or_default().push(resource.clone());
        }
        let rules = merged.into_iter().map(|((group, requests), resources)| RuleWithOperations {
            api_groups: Some(vec![group.clone()]),
            api_versions: Some(texts(&requests.versions)),
            operations: Some(texts(&requests.operations)),
            resources: Some(resources),
            scope: Some("*".into()),
        });
        rules.collect()
    }
}

fn texts(items: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    if items.is_empty() { None } else { Some(items) }
}

fn term(key: &str, operator: &str, values: impl IntoIterator<Item = impl ToString>) -> LabelSelectorRequirement {
    LabelSelectorRequirement { key: key.into(), operator: operator.into(), values: unless_empty(texts(values)) }
}

fn term_of(requirement: &Requirement) -> LabelSelectorRequirement {
    term(&requirement.key, &format!("{:?}", requirement.operator), &requirement.values)
}

fn selector(terms: Vec<LabelSelectorRequirement>) -> LabelSelector {
    LabelSelector { match_expressions: unless_empty(terms), match_labels: None }
}
