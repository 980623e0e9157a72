//! What is kept of each stored PersistentPodState.

use std::collections::{BTreeMap, HashMap};

use super::{PersistentPodState, Topology, Workload};
use crate::cluster::resources::PERSISTENT_POD_STATE;
use crate::cluster::{ByName, Compiled, Watch};
use crate::document::Document;

pub struct Stored {
    pub name: String,
    pub is_being_deleted: bool,
    /// Group, kind and name.
    target: Option<[String; 3]>,
    pub required_keys: Vec<String>,
    /// Weights, each with its keys.
    pub preferred_keys: Vec<(i64, Vec<String>)>,
    /// By the name of a pod, the labels of the node that it last ran on.
    pub node_labels: HashMap<String, BTreeMap<String, String>>,
}

impl Stored {
    pub(super) fn targets(&self, workload: Workload<'_>) -> bool {
        self.target.as_ref().is_some_and(|[group, kind, name]| workload == Workload { group, kind, name })
    }
}

impl Compiled for Stored {
    const WATCH: Watch = Watch::all::<ByName<Self>>(PERSISTENT_POD_STATE);

    fn compile(object: &Document) -> Self {
        let state: PersistentPodState<'_> = object.view();
        let keys = |topology: Topology<'_>| topology.node_topology_keys().texts().map(str::to_owned).collect();
        let (spec, pods) = (state.spec(), state.status().pod_states().iter());
        let preferred = spec.preferred_persistent_topology().iter();
        Self {
            name: state.metadata().name().get().into(),
            is_being_deleted: state.metadata().is_being_deleted(),
            target: Workload::of(spec.target_ref())
                .map(|target| [target.group, target.kind, target.name].map(Into::into)),
            required_keys: keys(spec.required_persistent_topology()),
            preferred_keys: preferred.map(|term| (term.weight().get(), keys(term.preference()))).collect(),
            node_labels: pods.map(|(name, pod)| (name.into(), pod.node_topology_labels().to_owned_map())).collect(),
        }
    }
}
