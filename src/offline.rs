//! The webhook without its server, for tests and benchmarks.

use serde_json::Value;

use crate::admission::{Decision, Review};
use crate::cluster::Snapshot;
use crate::config::Config;
use crate::document::Document;
use crate::engine::{Engine, Policy, rehearsal};
use crate::rules::{Gates, Phase, resources};

/// Answers reviews as `wicket serve` does, against a cluster held in memory.
pub struct Offline {
    policy: Policy,
    cluster: Snapshot,
}

/// What was wrong with the input.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

impl Offline {
    /// An empty cluster, with the default configuration and `feature_gates` as `--feature-gates` takes them.
    pub fn new(feature_gates: &str) -> Result<Self, Error> {
        Ok(Self::with_gates(feature_gates.parse().map_err(Error)?))
    }

    /// An empty cluster as [`new`](Self::new) makes it, for the release of Kruise that `version` names as
    /// `--kruise-version` does.
    pub fn with_kruise_version(feature_gates: &str, version: &str) -> Result<Self, Error> {
        let gates: Gates = feature_gates.parse().map_err(Error)?;
        Ok(Self::with_gates(gates.in_release(version.parse().map_err(error)?)))
    }

    fn with_gates(gates: Gates) -> Self {
        let policy = Policy::new(Config::default(), gates, None);
        let cluster =
            Snapshot::new(&policy.watches(), policy.settings.watch_namespace(), true).knowing(resources::KNOWN);
        Self { policy, cluster }
    }

    /// Puts an object in the cluster, without admission.
    pub fn store(&self, object: &Value) -> Result<(), Error> {
        let object = Document::from_value(object).map_err(error)?;
        rehearsal::store(&self.cluster, &self.policy, object);
        Ok(())
    }

    /// Takes an object out of the cluster, without admission.
    pub fn remove(&self, object: &Value) -> Result<(), Error> {
        let object = Document::from_value(object).map_err(error)?;
        self.cluster.remove(&object);
        Ok(())
    }

    /// What the cluster holds under the kind, namespace and name of `object`. Rules may have written its status.
    pub fn get(&self, object: &Value) -> Result<Option<Value>, Error> {
        let wanted = Document::from_value(object).map_err(error)?;
        let Some(stored) = self.cluster.stored(&wanted) else { return Ok(None) };
        let api_version = object["apiVersion"].as_str().unwrap_or_default();
        let converted = rehearsal::in_version(&stored, api_version).unwrap_or(stored);
        serde_json::to_value(converted).map(Some).map_err(error)
    }

    /// The answer to `POST /mutate`.
    pub async fn mutate(&self, review: &[u8]) -> Result<Vec<u8>, Error> {
        self.answer(Phase::Mutate, review).await
    }

    /// The answer to `POST /validate`.
    pub async fn validate(&self, review: &[u8]) -> Result<Vec<u8>, Error> {
        self.answer(Phase::Validate, review).await
    }

    async fn answer(&self, phase: Phase, body: &[u8]) -> Result<Vec<u8>, Error> {
        let mut review = Review::parse(body).map_err(error)?;
        let mut decision = Decision::default();
        let engine = Engine { policy: &self.policy, cluster: &self.cluster, writes: true, deadline: None };
        engine.decide(phase, &mut review.request, &mut decision).await;
        Ok(review.answer(&decision))
    }
}
