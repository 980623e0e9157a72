//! Views of the four kinds. One view serves both API versions, since `v1beta1` only adds fields.
//!
//! Pod templates and claim templates are declared as `Any`: the template rules check their types, once.

use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::{List, View, views};
use crate::rules::kruise::update_strategy::{PriorityStrategy, ScatterTerm};
use crate::rules::pod_spec::types::{NodeSelectorTerm, PersistentVolumeClaim, PodTemplateSpec, Toleration};

views! {
    /// Any of the four. A UnitedDeployment's `template` is not a pod's.
    pub struct Workload { metadata: ObjectMeta, spec: WorkloadSpec }
    pub struct WorkloadSpec {
        selector: LabelSelector = pointer, template: Any, revision_history_limit: Int32 = pointer,
    }
    pub struct ReplicatedSpec: WorkloadSpec { replicas: Int32 = pointer }
    pub struct ClaimingSpec: ReplicatedSpec { volume_claim_templates: Any }

    pub struct Lifecycle { pre_delete: Hook = pointer, in_place_update: Hook = pointer, pre_normal: Hook = pointer }
    pub struct Hook { labels_handler: {Text}, finalizers_handler: [Text], mark_pod_not_ready: Bool }
    pub struct InPlaceStrategy { grace_period_seconds: Int32 }
}

impl<'a> WorkloadSpec<'a> {
    pub fn pod_template(&self) -> PodTemplateSpec<'a> {
        self.template().cast()
    }
}

impl<'a> ClaimingSpec<'a> {
    pub fn claims(&self) -> List<'a, PersistentVolumeClaim<'a>> {
        self.volume_claim_templates().cast()
    }
}

views! {
    pub struct CloneSet { metadata: ObjectMeta, spec: CloneSetSpec }
    pub struct CloneSetSpec: ClaimingSpec {
        scale_strategy: CloneSetScaling, update_strategy: CloneSetStrategy, min_ready_seconds: Int32,
        lifecycle: Lifecycle = pointer, progress_deadline_seconds: Int32 = pointer,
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
        service_name: Text, pod_management_policy: Text, ordinals: Ordinals = pointer,
        persistent_volume_claim_retention_policy: Retention = pointer,
    }
    pub struct StatefulSetSpec: OrdinalSpec {
        update_strategy: StatefulSetStrategy, volume_claim_update_strategy: ClaimStrategy,
        reserve_ordinals: [IntOrString], lifecycle: Lifecycle = pointer, scale_strategy: StatefulSetScaling = pointer,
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
    pub struct Ordinals { start: Int32 }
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
        lifecycle: Lifecycle = pointer, scale_strategy: DaemonSetScaling = pointer,
    }
    pub struct DaemonSetStrategy { type_: Text, rolling_update: DaemonSetRolling = pointer }
    pub struct DaemonSetRolling {
        rolling_update_type: Text, max_unavailable: IntOrString = pointer, max_surge: IntOrString = pointer,
        selector: LabelSelector = pointer, partition: IntOrString = pointer, paused: Bool = pointer,
    }
    pub struct DaemonSetScaling { partitioned_scaling: Bool }
}

views! {
    pub struct UnitedDeployment { spec: UnitedSpec }
    pub struct UnitedSpec {
        replicas: Int32 = pointer, selector: LabelSelector = pointer, template: SubsetTemplate, topology: Topology,
        update_strategy: UnitedStrategy, revision_history_limit: Int32 = pointer,
    }
    pub struct UnitedStrategy { type_: Text, manual_update: ManualUpdate = pointer }
    pub struct ManualUpdate { partitions: {Int32} }
    pub struct Topology { subsets: [Subset], schedule_strategy: ScheduleStrategy }
    pub struct Subset {
        name: Text, node_selector_term: NodeSelectorTerm, tolerations: [Toleration], replicas: IntOrString = pointer,
        min_replicas: IntOrString = pointer, max_replicas: IntOrString = pointer, patch: Any,
    }
    pub struct ScheduleStrategy { type_: Text, adaptive: Adaptive = pointer }
    pub struct Adaptive {
        reschedule_critical_seconds: Int32 = pointer, unschedulable_duration: Int32 = pointer,
        reserve_unschedulable_pods: Bool,
    }

    pub struct SubsetTemplate {
        stateful_set_template: StatefulSetTemplate = pointer,
        advanced_stateful_set_template: AdvancedTemplate = pointer,
        clone_set_template: CloneSet = pointer, deployment_template: DeploymentTemplate = pointer,
    }
    pub struct AdvancedTemplate { metadata: ObjectMeta, spec: StatefulSetSpec }
    pub struct StatefulSetTemplate { metadata: ObjectMeta, spec: NativeStatefulSetSpec }
    pub struct NativeStatefulSetSpec: OrdinalSpec { update_strategy: NativeStrategy, min_ready_seconds: Int32 }
    pub struct NativeStrategy { type_: Text, rolling_update: NativeRolling = pointer }
    pub struct NativeRolling { partition: Int32 = pointer, max_unavailable: IntOrString = pointer }
    pub struct DeploymentTemplate { metadata: ObjectMeta, spec: DeploymentSpec }
    pub struct DeploymentSpec: ReplicatedSpec {
        strategy: DeploymentStrategy, min_ready_seconds: Int32, paused: Bool,
        progress_deadline_seconds: Int32 = pointer,
    }
    pub struct DeploymentStrategy { type_: Text, rolling_update: DeploymentRolling = pointer }
    pub struct DeploymentRolling { max_unavailable: IntOrString = pointer, max_surge: IntOrString = pointer }
}

impl Subset<'_> {
    /// Whether it gives a range of replicas, and not one count.
    pub fn is_elastic(&self) -> bool {
        self.min_replicas().is_set() || self.max_replicas().is_set()
    }
}
