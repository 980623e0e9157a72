//! The views of a SidecarSet, which serve for both its versions.

use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::views;
use crate::rules::kruise::update_strategy::{PriorityStrategy, ScatterTerm};
use crate::rules::pod_spec::types::{Container, LocalObjectReference, ObjectFieldSelector, Volume};

views! {
    pub struct SidecarSet { metadata: ObjectMeta, spec: SidecarSetSpec, status: SidecarSetStatus }
    pub struct SidecarSetSpec {
        selector: LabelSelector = pointer, namespace_selector: LabelSelector = pointer,
        namespace: Text where [OnlyIn("v1alpha1")], init_containers: [SidecarContainer] where [Open],
        /// The hash tells an empty list from none.
        containers: [SidecarContainer] where [Open, KeptEmpty],
        volumes: [Volume] where [Schemaless],
        update_strategy: SidecarSetUpdateStrategy, injection_strategy: SidecarSetInjectionStrategy,
        image_pull_secrets: [LocalObjectReference], revision_history_limit: Int32 = pointer,
        patch_pod_metadata: [SidecarSetPatchPodMetadata], custom_version: Text where [OnlyIn("v1beta1")],
    }
    pub struct SidecarSetStatus {
        observed_generation: Int64, matched_pods: Int32 = always, updated_pods: Int32 = always,
        ready_pods: Int32 = always, updated_ready_pods: Int32, latest_revision: Text, collision_count: Int32 = pointer,
    }
    pub struct SidecarContainer: Container {
        pod_inject_policy: Text, upgrade_strategy: SidecarContainerUpgradeStrategy,
        share_volume_policy: ShareVolumePolicy, share_volume_device_policy: ShareVolumePolicy = pointer,
        transfer_env: [TransferEnvVar], resources_policy: ResourcesPolicy = pointer,
    }
    pub struct SidecarSetUpdateStrategy {
        type_: Text, paused: Bool, selector: LabelSelector = pointer, partition: IntOrString = pointer,
        max_unavailable: IntOrString = pointer, priority_strategy: PriorityStrategy = pointer,
        scatter_strategy: [ScatterTerm],
    }
    pub struct SidecarSetInjectionStrategy { paused: Bool, revision: SidecarSetInjectRevision = pointer }
    pub struct SidecarSetPatchPodMetadata { annotations: {Text}, patch_policy: Text }
    pub struct SidecarContainerUpgradeStrategy { upgrade_type: Text, hot_upgrade_empty_image: Text }
    pub struct ShareVolumePolicy { type_: Text }
    pub struct TransferEnvVar {
        source_container_name: Text, source_container_name_from: SourceContainerNameSource = pointer, env_name: Text,
        env_names: [Text],
    }
    pub struct ResourcesPolicy {
        target_containers_mode: Text = always where [OneOf(&["sum", "max"])],
        /// An empty one is kept. If it were left out, the CRD would give it a default after the hash was taken.
        target_containers_name_regex: Text where [KeptEmpty],
        resources_expr: ResourcesExpr = always,
    }
    pub struct SidecarSetInjectRevision {
        custom_version: Text = pointer, revision_name: Text = pointer,
        policy: Text where [OneOf(&["Always", "Partial"])],
    }
    pub struct SourceContainerNameSource { field_ref: ObjectFieldSelector = pointer }
    pub struct ResourcesExpr { limits: ResourceExprLimits = pointer, requests: ResourceExprRequests = pointer }
    pub struct ResourceExprLimits { cpu: Text, memory: Text }
    pub struct ResourceExprRequests { cpu: Text, memory: Text }
}

impl SidecarContainer<'_> {
    /// Whether it runs beside the pod's containers, as a container or a native sidecar does.
    pub fn lasts(&self, is_init: bool) -> bool {
        !is_init || self.is_native_sidecar()
    }

    /// Whether it is upgraded hot, and so is two containers in a pod.
    pub fn is_hot_pair(&self, is_init: bool) -> bool {
        self.lasts(is_init) && self.upgrade_strategy().upgrade_type() == "HotUpgrade"
    }
}
