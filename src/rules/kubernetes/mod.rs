//! What the API server does by itself under kubectl's strict validation.
//!
//! Only `wicket check` runs this family: `Policy::for_files` adds it, and its targets go through `Hook::FILES`. A rule
//! targets either named kinds, with [`writes`], or [`EVERY_KIND`]. An object counts as judged (`Decision::is_judged`)
//! once a rule of the first sort has run, or one of the second has called `Check::recognize_kind`. A CRD among the
//! files overrules what wicket knows of its kind: see [`definitions`].
//!
//! The fields of built-in kinds come from k8s-openapi (`kinds`, `layout`). The checks of their values follow Kubernetes
//! 1.34 with its default feature gates, in one rule for each kind (`kind_checks`).

pub mod argo_cd;
mod autoscaler;
mod config_data;
mod custom;
pub mod definitions;
mod disruption_budget;
mod kind_checks;
mod kinds;
mod known_schemas;
mod layout;
mod metadata;
mod names;
mod network;
mod rbac;
mod served;
mod storage;
mod structure;
#[cfg(test)]
mod tests;
mod workloads;

use super::{Hook, Rule, Target};
use crate::admission::Request;
use crate::cluster::Resource;

pub const RULES: &[&[&Rule]] = &[
    &[&served::SERVED, &metadata::METADATA, &structure::STRUCTURE],
    OF_ONE_KIND,
    &[&known_schemas::KRUISE_SCHEMA, &known_schemas::GARDENER_SCHEMA, &custom::SCHEMA, &custom::CEL_RULES],
];

const OF_ONE_KIND: &[&Rule] = &[
    &workloads::pod::POD,
    &workloads::deployment::DEPLOYMENT,
    &workloads::stateful_set::STATEFUL_SET,
    &workloads::daemon_set::DAEMON_SET,
    &workloads::replica_set::REPLICA_SET,
    &workloads::replica_set::REPLICATION_CONTROLLER,
    &workloads::job::JOB,
    &workloads::cron_job::CRON_JOB,
    &network::service::SERVICE,
    &network::ingress::INGRESS,
    &network::policy::NETWORK_POLICY,
    &config_data::CONFIG_MAP,
    &config_data::SECRET,
    &storage::claim::CLAIM,
    &storage::volume::VOLUME,
    &storage::class::STORAGE_CLASS,
    &rbac::ROLE,
    &rbac::BINDING,
    &autoscaler::AUTOSCALER,
    &disruption_budget::DISRUPTION_BUDGET,
];

const EVERY_KIND: &[Target] = &[writes(Target::ANY_KIND)];

/// Creates and updates of `resource`, in files.
const fn writes(resource: Resource<'static>) -> Target {
    Target::writes(resource).through(&Hook::FILES)
}

fn has_rule_of_its_own(request: &Request) -> bool {
    OF_ONE_KIND.iter().flat_map(|rule| rule.targets).any(|target| target.matches(request))
}
