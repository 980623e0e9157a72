//! A CA and certificate that the replicas keep in a Secret, and publish in the webhook configurations.
//!
//! There is no leader. Every write names the version that it read, so of two replicas one wins and the other adopts
//! its result.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::{Api, Patch, PatchParams, PostParams};
use serde_json::json;
use time::OffsetDateTime;

use super::rotation::{KEYS, PemFiles};
use crate::cluster::{Lookup, LookupError, call_directly};
use crate::engine::Policy;
use crate::registration::Configuration;
use crate::server::registration::Registration;
use crate::server::state::State;
use crate::server::trouble::Trouble;

const POLL: Duration = Duration::from_secs(2);
/// The shorter pause that holds until every configuration has the bundle.
const POLL_WHILE_PUBLISHING: Duration = Duration::from_millis(200);
/// How long a bundle must have stood in the registrations before every API server is taken to have it.
const PROPAGATION_TIME: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
enum StepError {
    #[error(transparent)]
    Call(#[from] LookupError),
    /// The API server answered 404 to the create of this Secret.
    #[error("could not create {0}: does its namespace exist?")]
    NotCreated(String),
    /// A certificate could not be made or served.
    #[error("{0}")]
    Certificate(String),
}

/// The task that keeps the Secret, the served certificate and the published bundle in step.
pub struct SecretKeeper {
    client: kube::Client,
    secrets: Api<Secret>,
    name: String,
    dns_names: Vec<String>,
    /// The value of `--name`.
    installation: String,
    /// What is being served. It refills a Secret that was emptied or deleted, so that the CA stays the same.
    served: PemFiles,
    /// Since when every configuration has held the bundle of `served`.
    published_since: Option<Instant>,
}

impl SecretKeeper {
    pub fn new(
        client: kube::Client,
        namespace: &str,
        name: String,
        dns_names: Vec<String>,
        installation: String,
    ) -> Self {
        let secrets = Api::namespaced(client.clone(), namespace);
        Self { client, secrets, name, dns_names, installation, served: PemFiles::default(), published_since: None }
    }

    /// Keeps the certificate current, for as long as the server runs.
    pub async fn run(mut self, state: Arc<State>) {
        let mut trouble = Trouble::default();
        loop {
            let result = self.step(&state).await.map_err(|error| error.to_string());
            let has_failed = trouble.note("could not keep the certificate and its CA bundle current", result);
            state.metrics.certificate_error.set(has_failed.into());
            let pause = if has_failed || self.published_since.is_some() { POLL } else { POLL_WHILE_PUBLISHING };
            tokio::time::sleep(pause).await;
        }
    }

    /// Renews the Secret if that is due, serves its certificate, and publishes its bundle.
    async fn step(&mut self, state: &State) -> Result<(), StepError> {
        // The configurations are read before the Secret, so that a bundle is never written over a newer one.
        let registrations = self.read_registrations(&state.rules.load_full().policy).await;
        // If this step ends early, the bundle no longer counts as published.
        let published_since = self.published_since.take();
        let Some(files) = self.renew_secret(published_since).await? else { return Ok(()) };
        let is_same_bundle = files.bundle == self.served.bundle;
        state
            .certificate
            .replace(files.certificate.as_bytes(), files.key.as_bytes())
            .map_err(StepError::Certificate)?;
        self.served = files;
        let is_published = publish(registrations, &self.served.bundle).await?;
        if is_published {
            self.published_since = match published_since {
                Some(since) if is_same_bundle => Some(since),
                _ => Some(Instant::now()),
            };
        }
        Ok(())
    }

    async fn read_registrations(&self, policy: &Policy) -> Vec<Lookup<Option<Registration>>> {
        let mut registrations = Vec::new();
        for configuration in Configuration::all() {
            registrations.push(Registration::read_own(&self.client, configuration, &self.installation, policy).await);
        }
        registrations
    }

    /// Brings the Secret up to date, and returns what it holds. The result is `None` if another replica wrote it first.
    async fn renew_secret(&self, published_since: Option<Instant>) -> Result<Option<PemFiles>, StepError> {
        let secret = self.get_or_create_secret().await?;
        let stored = files_in(&secret);
        let current = if stored.bundle.is_empty() { &self.served } else { &stored };
        let has_propagated = published_since.is_some_and(|since| since.elapsed() > PROPAGATION_TIME);
        let is_trusted = current.bundle == self.served.bundle && has_propagated;
        let now = OffsetDateTime::now_utc();
        let next = current.renewed(&self.dns_names, now, is_trusted).map_err(StepError::Certificate)?;
        if next == stored {
            return Ok(Some(stored));
        }
        let written = self.write_secret(secret, &next).await?;
        if written.is_none() {
            return Ok(None);
        }
        tracing::info!(new_ca = next.ca_key != current.ca_key, "wrote the certificate Secret");
        Ok(Some(next))
    }

    async fn get_or_create_secret(&self) -> Result<Secret, StepError> {
        let description = self.description();
        if let Some(secret) = call_directly("get", &description, self.secrets.get(&self.name)).await? {
            return Ok(secret);
        }
        // Unlike a POST, an apply carries the name, so RBAC can allow this one Secret and no other.
        let empty = Patch::Apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": self.name}}));
        let parameters = PatchParams::apply("wicket");
        let created =
            call_directly("create", &description, self.secrets.patch(&self.name, &parameters, &empty)).await?;
        created.ok_or(StepError::NotCreated(description))
    }

    /// Stores `files` in `secret`. The result is `None` if the Secret has changed since it was read.
    async fn write_secret(&self, mut secret: Secret, files: &PemFiles) -> Lookup<Option<Secret>> {
        let data = secret.data.get_or_insert_default();
        for (key, pem) in KEYS.into_iter().zip(files.fields()) {
            data.insert(key.into(), ByteString(pem.clone().into_bytes()));
        }
        let parameters = PostParams { field_manager: Some("wicket".into()), ..PostParams::default() };
        call_directly("update", &self.description(), self.secrets.replace(&self.name, &parameters, &secret)).await
    }

    fn description(&self) -> String {
        format!("Secret {}", self.name)
    }
}

/// What `secret` holds. A key that it lacks reads as empty.
fn files_in(secret: &Secret) -> PemFiles {
    let text_of = |key: &str| match secret.data.as_ref().and_then(|data| data.get(key)) {
        Some(ByteString(bytes)) => String::from_utf8_lossy(bytes).into_owned(),
        None => String::new(),
    };
    PemFiles::from_fields(KEYS.map(text_of))
}

/// Writes `bundle` to each configuration, and returns whether they all held it already. One that cannot be read or
/// written does not hold up the others.
async fn publish(registrations: Vec<Lookup<Option<Registration>>>, bundle: &str) -> Lookup<bool> {
    let writes = registrations.into_iter().map(async |registration| match registration? {
        Some(registration) => registration.publish(bundle).await,
        None => Ok(true),
    });
    let held: Vec<bool> = join_all(writes).await.into_iter().collect::<Lookup<_>>()?;
    Ok(!held.contains(&false))
}
