//! The webhook configurations that a policy calls for.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::{
    MutatingWebhook, MutatingWebhookConfiguration, ServiceReference, ValidatingWebhook, ValidatingWebhookConfiguration,
    WebhookClientConfig,
};
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use super::webhook::{self, Draft};
use crate::cluster::ResourceName;
use crate::engine::{Policy, ScopedTarget};
use crate::rules::{self, Family, Hook, Phase, Selection, Settings, Target};

pub const DEFAULT_TIMEOUT_SECONDS: u32 = 10;
/// Without this label, the control plane of a shoot cluster rewrites its fail-closed webhooks to `Ignore`.
const KEEP_AS_IS: &str = "remediation.webhook.shoot.gardener.cloud/exclude";
/// With this annotation, AKS leaves the namespace selectors alone.
const KEEP_SELECTORS: &str = "admissions.enforcer/disabled";

/// How the API server reaches wicket.
#[derive(Clone)]
pub enum WebhookAddress {
    Url(String),
    Service { namespace: String, name: String, port: u16 },
}

/// How the API server calls the webhooks. None of it changes an answer, so the server need not know it.
pub struct CallSettings {
    pub address: WebhookAddress,
    pub ca_pem: Option<Vec<u8>>,
    pub timeout_seconds: u32,
    /// The `reinvocationPolicy` of the mutating webhooks: `Never` or `IfNeeded`.
    pub reinvocation_policy: String,
}

/// One of wicket's webhook configurations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Configuration {
    pub phase: Phase,
    /// The configuration of another program that this one must sort after: see [`Hook::runs_after`].
    pub runs_after: Option<&'static str>,
}

impl Phase {
    pub fn configuration_kind(self) -> &'static str {
        match self {
            Self::Mutate => "MutatingWebhookConfiguration",
            Self::Validate => "ValidatingWebhookConfiguration",
        }
    }

    fn route(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

impl CallSettings {
    fn client_config(&self, phase: Phase) -> WebhookClientConfig {
        let mut client = WebhookClientConfig { ca_bundle: self.ca_pem.clone().map(ByteString), ..Default::default() };
        match self.address.clone() {
            WebhookAddress::Url(url) => client.url = Some(format!("{}/{}", url.trim_end_matches('/'), phase.route())),
            WebhookAddress::Service { namespace, name, port } => {
                let path = Some(format!("/{}", phase.route()));
                client.service = Some(ServiceReference { namespace, name, port: Some(port.into()), path });
            }
        }
        client
    }

    /// The same webhook, as a mutating one.
    fn mutating(&self, webhook: ValidatingWebhook) -> MutatingWebhook {
        MutatingWebhook {
            name: webhook.name,
            admission_review_versions: webhook.admission_review_versions,
            client_config: webhook.client_config,
            failure_policy: webhook.failure_policy,
            match_conditions: webhook.match_conditions,
            match_policy: webhook.match_policy,
            namespace_selector: webhook.namespace_selector,
            object_selector: webhook.object_selector,
            reinvocation_policy: Some(self.reinvocation_policy.clone()),
            rules: webhook.rules,
            side_effects: webhook.side_effects,
            timeout_seconds: webhook.timeout_seconds,
        }
    }
}

impl Configuration {
    /// All of wicket's configurations. They are the same whatever the policy, so that applying an empty one removes the
    /// webhooks of rules that were turned off.
    ///
    /// Those that run after another come first: a webhook that moves into one is registered there before it leaves.
    pub fn all() -> Vec<Self> {
        let targets = rules::table().flat_map(|rule| rule.targets);
        let followed: BTreeSet<&str> = targets.filter_map(|target| target.hook.runs_after).collect();
        let followers = followed.into_iter().map(|name| Self { phase: Phase::Mutate, runs_after: Some(name) });
        followers.chain([Phase::Mutate, Phase::Validate].map(|phase| Self { phase, runs_after: None })).collect()
    }

    /// The configuration in which `hook` is registered for the rules of `phase`.
    pub fn of(phase: Phase, hook: &Hook) -> Self {
        let runs_after = if phase == Phase::Mutate { hook.runs_after } else { None };
        Self { phase, runs_after }
    }

    /// Its name in the cluster. `installation` is the value of `--name`.
    pub fn name(self, installation: &str) -> String {
        match self.runs_after {
            Some(other) => format!("{other}-{installation}"),
            None => installation.to_owned(),
        }
    }

    /// The object to apply.
    pub fn manifest(self, policy: &Policy, installation: &str, settings: &CallSettings) -> Value {
        let metadata = self.metadata(installation);
        let webhooks = self.webhooks(policy, settings.timeout_seconds).into_iter();
        let webhooks =
            webhooks.map(|webhook| ValidatingWebhook { client_config: settings.client_config(self.phase), ..webhook });
        match self.phase {
            Phase::Validate => json!(ValidatingWebhookConfiguration { metadata, webhooks: Some(webhooks.collect()) }),
            Phase::Mutate => {
                let webhooks = webhooks.map(|webhook| settings.mutating(webhook)).collect();
                json!(MutatingWebhookConfiguration { metadata, webhooks: Some(webhooks) })
            }
        }
    }

    fn metadata(self, installation: &str) -> ObjectMeta {
        let map = |pairs: [(&str, &str); 2]| Some(pairs.map(|(key, value)| (key.into(), value.into())).into());
        // Argo CD registers wicket last, in the order of `all`, and removes the registration first.
        let wave = if self.runs_after.is_some() { "1" } else { "2" };
        ObjectMeta {
            name: Some(self.name(installation)),
            labels: map([("app.kubernetes.io/name", "wicket"), (KEEP_AS_IS, "true")]),
            annotations: map([("argocd.argoproj.io/sync-wave", wave), (KEEP_SELECTORS, "true")]),
            ..ObjectMeta::default()
        }
    }

    /// Its webhooks, with an empty `clientConfig`. The validating type serves for both phases: a mutating webhook adds
    /// only its `reinvocationPolicy`.
    pub fn webhooks(self, policy: &Policy, timeout_seconds: u32) -> Vec<ValidatingWebhook> {
        // The drafts are kept by family and by the name of their hook, which together make the name of the webhook.
        let mut drafts: BTreeMap<(Family, String), Draft<'_>> = BTreeMap::new();
        for active in policy.active() {
            for ScopedTarget { target, namespaces } in &active.targets {
                if !target.hook.in_cluster || Self::of(active.rule.phase(), target.hook) != self {
                    continue;
                }
                for selection in selections(target, &policy.settings) {
                    let prefix = selection.prefix.as_ref().map_or_else(String::new, |prefix| format!("{prefix}."));
                    let key = (active.rule.family, format!("{prefix}{}", target.hook.name));
                    let draft = drafts.entry(key).or_insert_with(|| Draft::new(target.hook, namespaces, &selection));
                    draft.add(active, target, &selection);
                }
            }
        }
        let finished = drafts.into_iter().map(|((family, hook), draft)| {
            draft.finish(webhook::name(&hook, family), &policy.settings, timeout_seconds)
        });
        finished.collect()
    }
}

/// What each webhook of a target selects. A target whose hook has no expansion has one, which selects its own kind.
fn selections(target: &Target, settings: &Settings) -> Vec<Selection> {
    match target.hook.expansion {
        Some(expansion) => (expansion.selections)(settings),
        None => Selection::of_kinds([ResourceName::of(target.resource)]),
    }
}
