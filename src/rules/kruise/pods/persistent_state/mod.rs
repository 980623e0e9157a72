//! PersistentPodState: brings a recreated pod back to the zone or node where it ran.
//!
//! Its spec names a workload and some keys of node labels. In its status, Kruise's controller records those labels for
//! each pod of the workload, by name. A new pod of that name gets them as its node selector and affinity.

mod index;
mod placement;
mod spec;

pub use placement::PLACEMENT;
pub use spec::{CONFLICT, SPEC};

use crate::admission::meta::ObjectMeta;
use crate::cluster::{Lookup, LookupError};
use crate::document::{Document, Shape, View, views};
use crate::rules::Context;
use crate::rules::kruise::configuration::{self, ListedKind, Setting};
use crate::rules::kruise::owners::{TargetRef, WorkloadRef};
use crate::rules::resources::{ADVANCED_STATEFUL_SET, STATEFUL_SET};

views! {
    struct PersistentPodState { metadata: ObjectMeta, spec: Spec, status: Status }
    pub struct Spec {
        target_ref: TargetRef = always, persistent_pod_annotations: [KeptAnnotation],
        required_persistent_topology: NodeTopology = pointer, preferred_persistent_topology: [PreferredTopology],
        persistent_pod_state_retention_policy: Text,
    }
    pub struct KeptAnnotation { key: Text = always }
    pub struct NodeTopology { node_topology_keys: [Text] = always }
    pub struct PreferredTopology { weight: Int32 = always, preference: NodeTopology = always }
    struct Status { pod_states: {PodState} }
    struct PodState { node_topology_labels: {Text} }

    struct PersistentKindsJson { workloads: [ListedKind] }
}

/// Whether Kruise keeps pod state for a kind of workload.
enum KindSupport {
    Supported,
    Unsupported,
    /// The whitelist of kinds cannot be read, for this reason.
    Unknown(String),
}

fn support_for(workload: WorkloadRef<'_>, cx: &Context<'_>) -> Lookup<KindSupport> {
    let setting = match configuration::setting::<PersistentKinds>(cx) {
        // A StatefulSet needs no entry in the whitelist, so it can be checked from files that lack the ConfigMap.
        Err(LookupError::Offline(_)) if is_stateful_set(workload) => None,
        setting => setting?,
    };
    Ok(match setting.as_deref() {
        Some(Err(fault)) => KindSupport::Unknown(format!("{} is broken: {fault}", PersistentKinds::location(cx))),
        Some(Ok(kinds)) if kinds.lists(workload) => KindSupport::Supported,
        _ if is_stateful_set(workload) => KindSupport::Supported,
        _ => KindSupport::Unsupported,
    })
}

fn is_stateful_set(workload: WorkloadRef<'_>) -> bool {
    workload.is_a(STATEFUL_SET) || workload.is_a(ADVANCED_STATEFUL_SET)
}

/// The groups and kinds that a PersistentPodState may target beside StatefulSets.
struct PersistentKinds(Document);

impl PersistentKinds {
    fn lists(&self, workload: WorkloadRef<'_>) -> bool {
        self.0.view::<PersistentKindsJson<'_>>().workloads().iter().any(|kind| kind.is_of(workload))
    }

    /// Where the list is kept, for a message.
    fn location(cx: &Context<'_>) -> String {
        format!("{} in ConfigMap {}/{}", Self::KEY, cx.settings.kruise_namespace, configuration::NAME)
    }
}

impl Setting for PersistentKinds {
    const KEY: &'static str = "PPS_Watch_Custom_Workload_WhiteList";
    const SHAPE: &'static Shape = PersistentKindsJson::SHAPE;

    fn compile(json: &Document) -> Result<Self, String> {
        Ok(Self(json.clone()))
    }
}
