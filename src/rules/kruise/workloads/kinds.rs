//! The four kinds, for the rules that cover them all and treat some apart.

use crate::cluster::Resource;
use crate::rules::resources::{ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, CLONE_SET, UNITED_DEPLOYMENT};
use crate::rules::{Context, Stop};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WorkloadKind {
    CloneSet,
    StatefulSet,
    DaemonSet,
    UnitedDeployment,
}

const KINDS: &[(Resource<'static>, WorkloadKind)] = &[
    (CLONE_SET, WorkloadKind::CloneSet),
    (ADVANCED_STATEFUL_SET, WorkloadKind::StatefulSet),
    (ADVANCED_DAEMON_SET, WorkloadKind::DaemonSet),
    (UNITED_DEPLOYMENT, WorkloadKind::UnitedDeployment),
];

impl WorkloadKind {
    pub fn of_request(cx: &Context<'_>) -> Result<Self, Stop> {
        cx.by_kind(KINDS)
    }
}
