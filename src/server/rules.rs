//! The rules that are in force, and the cluster that they read.

use std::sync::Arc;

use crate::cluster::{ApiServer, Cluster, Live, Lookup, Snapshot};
use crate::document::Document;
use crate::engine::{Policy, rehearsal};

/// A policy, and a cluster with the watches that it needs.
pub struct RulesInForce {
    pub policy: Policy,
    pub cluster: ClusterSource,
    /// Whether these replaced rules that were ready. A family that a reload failed to load refuses its own calls, and
    /// must not take the replica, and so every other family, out of the Service.
    pub stays_ready: bool,
}

/// Where the rules read objects.
pub enum ClusterSource {
    Live(Live),
    /// The objects of `--state`, and a snapshot of them. The objects are kept to make the snapshot of another policy.
    Files(Snapshot, Arc<[Document]>),
}

impl RulesInForce {
    pub fn on_cluster(policy: Policy, cluster: &Live) -> Self {
        Self {
            cluster: ClusterSource::Live(cluster.watching(&policy.watches(), policy.settings.watch_namespace())),
            policy,
            stays_ready: false,
        }
    }

    pub async fn on_files(policy: Policy, objects: Arc<[Document]>) -> Self {
        Self {
            cluster: ClusterSource::Files(rehearsal::snapshot(&policy, objects.iter(), true).await, objects),
            policy,
            stays_ready: false,
        }
    }

    /// Fails, with the cause, while these rules keep the replica from being ready.
    pub fn readiness(&self) -> Lookup<()> {
        if self.stays_ready { Ok(()) } else { self.cluster.synced() }
    }

    /// Another policy on the same cluster.
    pub async fn with_policy(&self, policy: Policy) -> Self {
        match &self.cluster {
            ClusterSource::Live(cluster) => Self::on_cluster(policy, cluster),
            ClusterSource::Files(_, objects) => Self::on_files(policy, Arc::clone(objects)).await,
        }
    }
}

impl ClusterSource {
    pub fn as_cluster(&self) -> &dyn Cluster {
        match self {
            Self::Live(cluster) => cluster,
            Self::Files(cluster, _) => cluster,
        }
    }

    pub fn live(&self) -> Option<&Live> {
        match self {
            Self::Live(cluster) => Some(cluster),
            Self::Files(..) => None,
        }
    }

    pub fn api(&self) -> Option<&ApiServer> {
        self.live().map(Live::api)
    }

    pub fn synced(&self) -> Lookup<()> {
        self.live().map_or(Ok(()), Live::synced)
    }
}
