//! What is kept of each stored PersistentPodState.

use std::collections::{BTreeMap, HashMap};

use super::{NodeTopology, PersistentPodState};
use crate::cluster::{ByName, Compiled, Watch};
use crate::document::Document;
use crate::rules::kruise::owners::{KeptWorkloadRef, WorkloadRef};
use crate::rules::resources::PERSISTENT_POD_STATE;

pub struct WatchedPodState {
    pub name: String,
    pub is_being_deleted: bool,
    target: Option<KeptWorkloadRef>,
    /// The keys of the node labels that a recreated pod must find again.
    pub required_keys: Vec<String>,
    pub preferred_keys: Vec<WeightedKeys>,
    /// The labels of the node that each pod last ran on, by the name of the pod.
    pub node_labels: HashMap<String, BTreeMap<String, String>>,
}

/// The keys of node labels that a recreated pod prefers to find again, and how much it does.
pub struct WeightedKeys {
    pub weight: i64,
    pub keys: Vec<String>,
}

impl WatchedPodState {
    pub(super) fn targets(&self, workload: WorkloadRef<'_>) -> bool {
        self.target.as_ref().is_some_and(|target| target.get() == workload)
    }
}

impl Compiled for WatchedPodState {
    const WATCH: Watch = Watch::all::<ByName<Self>>(PERSISTENT_POD_STATE);

    fn compile(object: &Document) -> Self {
        let state: PersistentPodState<'_> = object.view();
        let keys = |topology: NodeTopology<'_>| topology.node_topology_keys().texts().map(str::to_owned).collect();
        let spec = state.spec();
        let pods = state.status().pod_states().iter();
        let preferred = spec.preferred_persistent_topology().iter();
        Self {
            name: state.metadata().name().get().into(),
            is_being_deleted: state.metadata().is_being_deleted(),
            target: spec.target_ref().workload().if_well_formed().map(WorkloadRef::keep),
            required_keys: keys(spec.required_persistent_topology()),
            preferred_keys: preferred
                .map(|term| WeightedKeys { weight: term.weight().get(), keys: keys(term.preference()) })
                .collect(),
            node_labels: pods.map(|(name, pod)| (name.into(), pod.node_topology_labels().to_owned_map())).collect(),
        }
    }
}
