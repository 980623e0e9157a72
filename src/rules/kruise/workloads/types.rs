//! Views of the four kinds. One view serves both API versions, since `v1beta1` only adds fields.
//!
//! Pod templates and claim templates are deferred: the template rules check their types, once.

use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::{List, View, views};
use crate::rules::kruise::update_strategy::{PriorityStrategy, ScatterTerm};
use crate::rules::pod_spec::types::{NodeSelectorTerm, PersistentVolumeClaim, PodTemplateSpec, Toleration};

views! {
    /// What the four kinds have in common. A UnitedDeployment's `template` holds workloads, and not a pod.
    pub struct Workload { metadata: ObjectMeta, spec: WorkloadSpec }
    pub struct WorkloadSpec {
        selector: LabelSelector = nullable, template: (PodTemplateSpec) = always where [Schemaless],
        revision_history_limit: Int32 = pointer,
    }
    pub struct ReplicatedSpec: WorkloadSpec { replicas: Int32 = pointer }
    /// The spec of a workload that has claim templates.
    pub struct ClaimingSpec: ReplicatedSpec { volume_claim_templates: ([PersistentVolumeClaim]) where [Schemaless] }

    pub struct WorkloadLifecycle {
        pre_delete: WorkloadHook = pointer, in_place_update: WorkloadHook = pointer, pre_normal: WorkloadHook = pointer,
    }
    pub struct WorkloadHook { labels_handler: {Text}, finalizers_handler: [Text], mark_pod_not_ready: Bool }
    pub struct InPlaceStrategy { grace_period_seconds: Int32 }
}

impl<'a> WorkloadSpec<'a> {
    pub fn pod_template(&self) -> PodTemplateSpec<'a> {
        self.template().unchecked()
    }
}

impl<'a> ClaimingSpec<'a> {
    pub fn claims(&self) -> List<'a, PersistentVolumeClaim<'a>> {
        self.volume_claim_templates().unchecked()
    }
}

views! {
    pub struct CloneSet { metadata: ObjectMeta, spec: CloneSetSpec }
    pub struct CloneSetSpec: ClaimingSpec {
        scale_strategy: CloneSetScaling, update_strategy: CloneSetStrategy, min_ready_seconds: Int32,
        lifecycle: WorkloadLifecycle = pointer, progress_deadline_seconds: Int32 = pointer,
    }
    pub struct CloneSetScaling {
        pods_to_delete: [Text], max_unavailable: IntOrString = pointer, disable_pvc_reuse "disablePVCReuse": Bool,
    }
    pub struct CloneSetStrategy {
        type_: Text, partition: IntOrString = pointer, max_unavailable: IntOrString = pointer,
        max_surge: IntOrString = pointer, paused: Bool, priority_strategy: PriorityStrategy = pointer,
        scatter_strategy: [ScatterTerm], in_place_update_strategy: InPlaceStrategy = pointer,
    }
}

views! {
    pub struct StatefulSet { spec: StatefulSetSpec }
    /// What Kruise's StatefulSet and Kubernetes' own have in common.
    pub struct OrdinalSpec: ClaimingSpec {
        pod_management_policy: Text, ordinals: Ordinals = pointer where [OnlyIn("v1beta1")],
        persistent_volume_claim_retention_policy: Retention = pointer where [OnlyIn("v1beta1")],
    }
    pub struct StatefulSetSpec: OrdinalSpec {
        service_name: Text, update_strategy: StatefulSetStrategy,
        volume_claim_update_strategy: ClaimStrategy where [OnlyIn("v1beta1")],
        reserve_ordinals: [IntOrString] where [OnlyIn("v1beta1")],
        lifecycle: WorkloadLifecycle = pointer where [OnlyIn("v1beta1")],
        scale_strategy: StatefulSetScaling = pointer where [OnlyIn("v1beta1")],
    }
    pub struct StatefulSetStrategy { type_: Text, rolling_update: StatefulSetRolling = pointer }
    pub struct StatefulSetRolling: NativeRolling {
        pod_update_policy: Text, paused: Bool, unordered_update: UnorderedUpdate = pointer,
        in_place_update_strategy: InPlaceStrategy = pointer, min_ready_seconds: Int32 = pointer,
    }
    pub struct UnorderedUpdate { priority_strategy: PriorityStrategy = pointer }
    pub struct StatefulSetScaling { max_unavailable: IntOrString = pointer }
    pub struct ClaimStrategy { type_: Text }
    pub struct Retention { when_deleted: Text, when_scaled: Text }
    pub struct Ordinals { start: Int32 = always where [Optional] }
    /// The part of the status that Go always writes.
    pub struct StatefulSetCounters {
        replicas: Int32 = always, ready_replicas: Int32 = always, available_replicas: Int32 = always,
        current_replicas: Int32 = always, updated_replicas: Int32 = always,
    }
}

impl<'a> OrdinalSpec<'a> {
    pub fn pod_management(&self) -> &'a str {
        self.pod_management_policy().or("OrderedReady")
    }
}

views! {
    pub struct DaemonSet { spec: DaemonSetSpec }
    pub struct DaemonSetSpec: WorkloadSpec {
        update_strategy: DaemonSetStrategy, min_ready_seconds: Int32, burst_replicas: IntOrString = pointer,
        lifecycle: WorkloadLifecycle = pointer, scale_strategy: DaemonSetScaling = pointer where [OnlyIn("v1beta1")],
    }
    pub struct DaemonSetStrategy { type_: Text, rolling_update: DaemonSetRolling = pointer }
    pub struct DaemonSetRolling {
        rolling_update_type: Text, max_unavailable: IntOrString = pointer, max_surge: IntOrString = pointer,
        selector: LabelSelector = pointer, partition: IntOrString = pointer, paused: Bool = pointer,
    }
    pub struct DaemonSetScaling { partitioned_scaling: Bool }
    /// The part of the status that Go always writes.
    pub struct DaemonSetCounters {
        current_number_scheduled: Int32 = always, number_misscheduled: Int32 = always,
        desired_number_scheduled: Int32 = always, number_ready: Int32 = always,
        updated_number_scheduled: Int32 = always,
    }
}

views! {
    pub struct UnitedDeployment { spec: UnitedSpec }
    pub struct UnitedSpec {
        replicas: Int32 = pointer, selector: LabelSelector = nullable,
        template: SubsetTemplate where [Embeds("v1beta1")], topology: Topology, update_strategy: UnitedStrategy,
        revision_history_limit: Int32 = pointer,
    }
    pub struct UnitedStrategy { type_: Text, manual_update: ManualUpdate = pointer }
    pub struct ManualUpdate { partitions: {Int32} }
    pub struct Topology { subsets: [UnitedSubset], schedule_strategy: ScheduleStrategy }
    pub struct UnitedSubset {
        name: Text = always, node_selector_term: NodeSelectorTerm, tolerations: [Toleration],
        replicas: IntOrString = pointer, min_replicas: IntOrString = pointer, max_replicas: IntOrString = pointer,
        /// Go writes an absent one as `null`, which the API server then drops.
        patch: Any = nullable where [Schemaless, Optional],
    }
    pub struct ScheduleStrategy { type_: Text where [OneOf(&["Adaptive", "Fixed", ""])], adaptive: Adaptive = pointer }
    pub struct Adaptive {
        reschedule_critical_seconds: Int32 = pointer, unschedulable_duration: Int32 = pointer,
        reserve_unschedulable_pods: Bool,
        /// What `unschedulableDuration` is called in Kruise 1.8.
        unschedulable_last_seconds: Int32 = pointer where [Removed],
    }

    pub struct SubsetTemplate {
        stateful_set_template: StatefulSetTemplate = pointer,
        advanced_stateful_set_template: AdvancedTemplate = pointer,
        clone_set_template: CloneSetTemplate = pointer, deployment_template: DeploymentTemplate = pointer,
    }
    pub struct CloneSetTemplate { metadata: ObjectMeta where [Schemaless], spec: CloneSetSpec = always }
    pub struct AdvancedTemplate { metadata: ObjectMeta where [Schemaless], spec: StatefulSetSpec = always }
    pub struct StatefulSetTemplate {
        metadata: ObjectMeta where [Schemaless], spec: NativeStatefulSetSpec = always where [Schemaless],
    }
    pub struct NativeStatefulSetSpec: OrdinalSpec {
        service_name: Text = always, update_strategy: NativeStrategy, min_ready_seconds: Int32,
    }
    pub struct NativeStrategy { type_: Text, rolling_update: NativeRolling = pointer }
    pub struct NativeRolling { partition: Int32 = pointer, max_unavailable: IntOrString = pointer }
    pub struct DeploymentTemplate {
        metadata: ObjectMeta where [Schemaless], spec: DeploymentSpec = always where [Schemaless],
    }
    pub struct DeploymentSpec: ReplicatedSpec {
        strategy: DeploymentStrategy, min_ready_seconds: Int32, paused: Bool,
        progress_deadline_seconds: Int32 = pointer,
    }
    pub struct DeploymentStrategy { type_: Text, rolling_update: DeploymentRolling = pointer }
    pub struct DeploymentRolling { max_unavailable: IntOrString = pointer, max_surge: IntOrString = pointer }
}

impl UnitedSubset<'_> {
    /// Whether it gives a range of replicas, and not one count.
    pub fn is_elastic(&self) -> bool {
        self.min_replicas().is_set() || self.max_replicas().is_set()
    }
}
