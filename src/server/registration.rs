//! The webhook configurations in the cluster: whether they are what the policy asks for, and their `caBundle`.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhook;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use serde::Deserialize;
use serde_json::{Value, json};

use super::metrics::Metrics;
use super::state::State;
use super::trouble::Trouble;
use crate::cluster::{Lookup, call_directly};
use crate::engine::Policy;
use crate::registration::{Configuration, DEFAULT_TIMEOUT_SECONDS, drift};
use crate::rules::Phase;
use crate::rules::families::REPLACED;

const POLL: Duration = Duration::from_secs(5);

/// One webhook configuration, as it was read from the cluster.
pub struct Registration {
    api: Api<DynamicObject>,
    /// Its kind and name, for messages.
    description: String,
    /// The configuration, or `None` if it does not exist.
    object: Option<DynamicObject>,
}

impl Registration {
    async fn read(client: &kube::Client, phase: Phase, name: &str) -> Lookup<Self> {
        let kind = GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", phase.configuration_kind());
        let api = Api::all_with(client.clone(), &ApiResource::from_gvk(&kind));
        let description = format!("{} {name}", kind.kind);
        let object = call_directly("get", &description, api.get(name)).await?;
        Ok(Self { api, description, object })
    }

    /// Reads one of wicket's own configurations. The result is `None` if it cannot be read and the policy has no
    /// webhook for it, since RBAC that was written for an earlier release does not name them all.
    pub async fn read_own(
        client: &kube::Client,
        configuration: Configuration,
        installation: &str,
        policy: &Policy,
    ) -> Lookup<Option<Self>> {
        match Self::read(client, configuration.phase, &configuration.name(installation)).await {
            Err(_) if configuration.webhooks(policy, DEFAULT_TIMEOUT_SECONDS).is_empty() => Ok(None),
            read => read.map(Some),
        }
    }

    fn webhooks(&self) -> Vec<ValidatingWebhook> {
        self.object.as_ref().and_then(|object| Vec::deserialize(&object.data["webhooks"]).ok()).unwrap_or_default()
    }

    /// Sets each webhook's `caBundle` and nothing else, unless the configuration has changed since it was read.
    /// Returns whether they all held `bundle` already.
    pub async fn publish(&self, bundle: &str) -> Lookup<bool> {
        let bundle = Some(ByteString(bundle.into()));
        let stale = self.webhooks().into_iter().filter(|webhook| webhook.client_config.ca_bundle != bundle);
        let patches: Vec<Value> =
            stale.map(|webhook| json!({"name": webhook.name, "clientConfig": {"caBundle": bundle}})).collect();
        if patches.is_empty() {
            return Ok(true);
        }
        let Some(metadata) = self.object.as_ref().map(|object| &object.metadata) else {
            return Ok(true);
        };
        let patch =
            Patch::Strategic(json!({"metadata": {"resourceVersion": metadata.resource_version}, "webhooks": patches}));
        let parameters = PatchParams { field_manager: Some("wicket".into()), ..PatchParams::default() };
        let patching = self.api.patch(metadata.name.as_deref().unwrap_or_default(), &parameters, &patch);
        let patched = call_directly("patch", &self.description, patching).await?;
        if patched.is_some() {
            tracing::info!(configuration = self.description, "wrote the CA bundle");
        }
        Ok(false)
    }
}

/// Reports drift, and the webhooks that wicket should have replaced, for as long as the server runs.
///
/// A reload cannot change a registration, and nothing else would tell an operator that the two have parted.
pub async fn monitor(client: kube::Client, installation: String, state: Arc<State>) {
    let mut monitor = Monitor { client, installation, drifted: Trouble::default(), doubled: Trouble::default() };
    let mut unreadable = Trouble::default();
    loop {
        let result = monitor.report(&state).await.map_err(|error| error.to_string());
        unreadable.note("could not read the webhook configurations", result);
        tokio::time::sleep(POLL).await;
    }
}

struct Monitor {
    client: kube::Client,
    installation: String,
    /// The registered webhooks differ from those that the policy asks for.
    drifted: Trouble,
    /// The webhooks that wicket replaces are registered beside its own.
    doubled: Trouble,
}

impl Monitor {
    async fn report(&mut self, state: &State) -> Lookup<()> {
        let rules = state.rules.load_full();
        self.report_drift(&rules.policy, &state.metrics).await?;
        self.report_replaced_webhooks(&rules.policy, &state.metrics).await
    }

    async fn report_drift(&mut self, policy: &Policy, metrics: &Metrics) -> Lookup<()> {
        let differences = differences(&self.client, &self.installation, policy).await?;
        metrics.registration_drift.set(differences.len() as i64);
        let result = if differences.is_empty() { Ok(()) } else { Err(differences.join("; ")) };
        self.drifted.note("the registered webhooks are not those that the configuration asks for", result);
        Ok(())
    }

    async fn report_replaced_webhooks(&mut self, policy: &Policy, metrics: &Metrics) -> Lookup<()> {
        let theirs = REPLACED.configuration;
        let count = if policy.mutates_in(REPLACED.family) {
            Registration::read(&self.client, Phase::Mutate, theirs).await?.webhooks().len()
        } else {
            0
        };
        metrics.kruise_webhooks.set(count as i64);
        let result = if count == 0 { Ok(()) } else { Err(format!("{theirs} holds {count} webhooks")) };
        let what = "kruise-manager's mutating webhooks are still registered beside wicket's: see docs/takeover.md";
        self.doubled.note(what, result);
        Ok(())
    }
}

/// One line for each webhook that is not registered as the policy asks.
async fn differences(client: &kube::Client, installation: &str, policy: &Policy) -> Lookup<Vec<String>> {
    let mut differences = Vec::new();
    for configuration in Configuration::all() {
        let Some(registration) = Registration::read_own(client, configuration, installation, policy).await? else {
            continue;
        };
        let wanted = configuration.webhooks(policy, DEFAULT_TIMEOUT_SECONDS);
        let lines = drift(&wanted, &registration.webhooks());
        differences.extend(lines.iter().map(|line| format!("{line} ({})", registration.description)));
    }
    Ok(differences)
}
