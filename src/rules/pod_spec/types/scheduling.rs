//! Where a pod may run.

use crate::admission::meta::LabelSelector;
use crate::document::views;

views! {
    pub struct Affinity {
        node_affinity: NodeAffinity = pointer, pod_affinity: PodAffinity = pointer,
        pod_anti_affinity: PodAntiAffinity = pointer,
    }
    pub struct Toleration { key: Text, operator: Text, value: Text, effect: Text, toleration_seconds: Int64 = pointer }
    pub struct TopologySpreadConstraint {
        max_skew: Int32 = always, topology_key: Text = always, when_unsatisfiable: Text = always,
        label_selector: LabelSelector = pointer, min_domains: Int32 = pointer, node_affinity_policy: Text = pointer,
        node_taints_policy: Text = pointer, match_label_keys: [Text],
    }
    pub struct NodeAffinity {
        required_during_scheduling_ignored_during_execution: NodeSelector = pointer,
        preferred_during_scheduling_ignored_during_execution: [PreferredSchedulingTerm],
    }
    pub struct PodAffinity {
        required_during_scheduling_ignored_during_execution: [PodAffinityTerm],
        preferred_during_scheduling_ignored_during_execution: [WeightedPodAffinityTerm],
    }
    pub struct PodAntiAffinity {
        required_during_scheduling_ignored_during_execution: [PodAffinityTerm],
        preferred_during_scheduling_ignored_during_execution: [WeightedPodAffinityTerm],
    }
    pub struct NodeSelector { node_selector_terms: [NodeSelectorTerm] = always }
    pub struct PreferredSchedulingTerm { weight: Int32 = always, preference: NodeSelectorTerm = always }
    pub struct PodAffinityTerm {
        label_selector: LabelSelector = pointer, namespaces: [Text], topology_key: Text = always,
        namespace_selector: LabelSelector = pointer, match_label_keys: [Text], mismatch_label_keys: [Text],
    }
    pub struct WeightedPodAffinityTerm { weight: Int32 = always, pod_affinity_term: PodAffinityTerm = always }
    pub struct NodeSelectorTerm {
        match_expressions: [NodeSelectorRequirement], match_fields: [NodeSelectorRequirement],
    }
    pub struct NodeSelectorRequirement { key: Text = always, operator: Text = always, values: [Text] }
}
