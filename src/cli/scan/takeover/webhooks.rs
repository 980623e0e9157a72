//! Holds the webhooks that wicket would register against Kruise's, and against everyone else's.

use std::collections::BTreeSet;

use super::{Preflight, coverage, error, note};
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::cluster::{Lookup, LookupError, ObjectRef, Resource};
use crate::document::{Document, List, Text, views};
use crate::formats::text::{listed, quoted};
use crate::registration::{Configuration, DEFAULT_TIMEOUT_SECONDS};
use crate::rules::kruise::{MUTATING_CONFIGURATION, VALIDATING_CONFIGURATION};
use crate::rules::{Family, Phase};

const ORDER: &str = "takeover/order";

views! {
    pub struct WebhookConfiguration { metadata: ObjectMeta, webhooks: [Webhook] }
    pub struct Webhook { name: Text, rules: [WebhookRule], namespace_selector: LabelSelector = pointer }
    pub struct WebhookRule { api_groups: [Text], resources: [Text], operations: [Text] }
}

/// One operation on one resource, in any version.
#[derive(Clone, Copy)]
pub struct WebhookCall<'a> {
    pub group: &'a str,
    /// The resource, with its subresource if it has one.
    pub resource: &'a str,
    pub operation: &'a str,
}

impl<'a> Webhook<'a> {
    /// Whether this is one of wicket's for the family `kruise`, whose names have the form
    /// `HOOK.FAMILY.wicket.internal`.
    pub fn is_of_kruise_family(&self) -> bool {
        self.name().get().split('.').nth(1) == Some(&Family::Kruise.to_string())
    }

    /// Each kind of request that the webhook is called for. It must be one of wicket's, whose rules have no wildcard.
    pub fn calls(&self) -> Vec<WebhookCall<'a>> {
        let mut calls = Vec::new();
        for rule in self.rules() {
            for group in rule.api_groups().texts() {
                for resource in rule.resources().texts() {
                    calls.extend(rule.operations().texts().map(|operation| WebhookCall { group, resource, operation }));
                }
            }
        }
        calls
    }

    /// Whether one of the webhook's rules matches `call`.
    pub fn receives(&self, call: WebhookCall<'_>) -> bool {
        let has = |names: List<'a, Text<'a>>, wanted: &str| names.contains(wanted) || names.contains("*");
        let (resource, subresource) = call.resource.split_once('/').unwrap_or((call.resource, ""));
        let names_resource = |pattern: &str| {
            let (resource_pattern, subresource_pattern) = pattern.split_once('/').unwrap_or((pattern, ""));
            ["*", resource].contains(&resource_pattern) && ["*", subresource].contains(&subresource_pattern)
        };
        self.rules().iter().any(|rule| {
            has(rule.api_groups(), call.group)
                && has(rule.operations(), call.operation)
                && rule.resources().texts().any(names_resource)
        })
    }
}

fn resource_of(phase: Phase) -> Resource<'static> {
    let plural = match phase {
        Phase::Mutate => "mutatingwebhookconfigurations",
        Phase::Validate => "validatingwebhookconfigurations",
    };
    Resource::cluster_wide("admissionregistration.k8s.io", "v1", phase.configuration_kind(), plural)
}

pub async fn check(preflight: &mut Preflight<'_>) -> Lookup<()> {
    let mut coverage = coverage::Coverage::read(preflight).await?;
    for (phase, kruise_name) in [(Phase::Mutate, MUTATING_CONFIGURATION), (Phase::Validate, VALIDATING_CONFIGURATION)] {
        let stored = preflight.list(resource_of(phase), None).await?;
        let stored: Vec<WebhookConfiguration<'_>> = stored.iter().map(Document::view).collect();
        let planned = planned(preflight, phase)?;
        let planned: Vec<WebhookConfiguration<'_>> = planned.iter().map(Document::view).collect();
        if phase == Phase::Mutate {
            check_order(preflight, &planned, &stored);
        }
        let subject = ObjectRef { resource: resource_of(phase), namespace: "", name: kruise_name };
        match stored.iter().find(|configuration| configuration.metadata().name() == kruise_name) {
            Some(theirs) if theirs.webhooks().is_empty() => {
                preflight.add(subject, note(coverage::ID, "is empty already, so there are no namespaces to compare"));
            }
            Some(theirs) => coverage.compare(&planned, *theirs)?,
            None => {
                let problem = "does not exist, so the namespaces that it covers are not known";
                preflight.add(subject, error(coverage::ID, problem, "restore it: kruise-manager exits without it"));
            }
        }
    }
    coverage.report(preflight);
    Ok(())
}

/// wicket's configurations of one phase, as they would be registered.
fn planned(preflight: &Preflight<'_>, phase: Phase) -> Lookup<Vec<Document>> {
    let configurations = Configuration::all().into_iter().filter(|configuration| configuration.phase == phase);
    let documents = configurations.map(|configuration| {
        let name = configuration.name(&preflight.installation.name);
        let webhooks = configuration.webhooks(preflight.policy, DEFAULT_TIMEOUT_SECONDS);
        Document::from_value(&serde_json::json!({"metadata": {"name": name}, "webhooks": webhooks}))
    });
    documents.collect::<Result<_, _>>().map_err(|error| LookupError::Lasting(error.to_string()))
}

/// Reports each mutating configuration that would change sides. They run in order of name, so those are the ones that
/// sort between Kruise's and wicket's.
fn check_order(
    preflight: &mut Preflight<'_>,
    planned: &[WebhookConfiguration<'_>],
    stored: &[WebhookConfiguration<'_>],
) {
    let is_planned = |name: &str| planned.iter().any(|ours| ours.metadata().name() == name);
    for other in stored {
        let name = other.metadata().name().get();
        if name == MUTATING_CONFIGURATION || is_planned(name) {
            continue;
        }
        let ran_before = name < MUTATING_CONFIGURATION;
        for ours in planned.iter().filter(|ours| (name < ours.metadata().name().get()) != ran_before) {
            let resources = resources_of_both(*ours, *other);
            if resources.is_empty() {
                continue;
            }
            let (was, will) = if ran_before { ("before", "after") } else { ("after", "before") };
            let problem =
                format_args!("mutates {} {was} Kruise does, and would do so {will} wicket", listed(&resources, "and"));
            let remedy = format_args!(
                "give it a name that sorts {was} {}, or narrow its rules",
                quoted(ours.metadata().name().get())
            );
            let subject = ObjectRef { resource: resource_of(Phase::Mutate), namespace: "", name };
            preflight.add(subject, error(ORDER, problem, remedy));
        }
    }
}

/// The resources for which both `other` and the family `kruise` in `ours` are called.
fn resources_of_both<'a>(ours: WebhookConfiguration<'a>, other: WebhookConfiguration<'_>) -> BTreeSet<&'a str> {
    let calls = ours.webhooks().iter().filter(Webhook::is_of_kruise_family).flat_map(|webhook| webhook.calls());
    let shared = calls.filter(|call| other.webhooks().iter().any(|webhook| webhook.receives(*call)));
    shared.map(|call| call.resource).collect()
}
