//! Worker: the pools of machines of a Shoot.
//!
//! Most of a pool is declared only so that it is decoded, and compared during a deletion, as Gardener does.

use super::types::InfrastructureSpec;
use crate::admission::Check;
use crate::document::views;
use crate::rules::gardener::amounts::check_amounts;
use crate::rules::pod_spec::types::SecretKeySelector;
use crate::rules::resources::WORKER;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const POOLS: Rule = Rule {
    summary: "Each pool of a Worker has a name, a machine type and an image, and a sound node template",
    why: "The extension makes a machine class from each pool. The architecture is `amd64` or `arm64`. The autoscaler \
          scales a pool from zero by `nodeTemplate.capacity`, where no amount is negative and devices are whole.",
    targets: &[Target::writes(WORKER)],
    action: Action::Validate(check_pools),
    ..rule!("gardener/worker-pools")
};

views! {
    struct Worker { spec: Spec }
    pub struct Spec: InfrastructureSpec {
        infrastructure_provider_status: Any = pointer where [AnyObject], pools: [Pool] = always,
    }
    pub struct Pool {
        name: Text = always, machine_type: Text = always, machine_image: MachineImage, architecture: Text = pointer,
        minimum: Int32 = always, maximum: Int32 = always, max_surge: IntOrString = always,
        max_unavailable: IntOrString = always, annotations: {Text}, labels: {Text}, taints: [Taint],
        node_agent_secret_name: Text = pointer, provider_config: Any = pointer where [AnyObject],
        user_data_secret_ref: SecretKeySelector = always, volume: RootVolume = pointer, data_volumes: [DataVolume],
        kubelet_data_volume_name: Text = pointer, zones: [Text], machine_controller_manager: MachineSettings = pointer,
        kubernetes_version: Text = pointer, kubelet_config: Kubelet = pointer, node_template: NodeTemplate = pointer,
        cluster_autoscaler: ClusterAutoscaler = pointer, priority: Int32 = pointer, update_strategy: Text = pointer,
    }
    pub struct MachineImage { name: Text = always, version: Text = always }
    pub struct Taint { key: Text = always, value: Text, effect: Text = always, time_added: Time = pointer }
    pub struct Disk { type_: Text = pointer, size: Text = always, encrypted: Bool = pointer }
    pub struct RootVolume: Disk { name: Text = pointer }
    pub struct DataVolume: Disk { name: Text = always }
    pub struct NodeTemplate { capacity: {Quantity} = always, virtual_capacity: {Quantity} }
    pub struct ClusterAutoscaler {
        scale_down_utilization_threshold: Text = pointer, scale_down_gpu_utilization_threshold: Text = pointer,
        scale_down_unneeded_time: Duration = pointer, scale_down_unready_time: Duration = pointer,
        max_node_provision_time: Duration = pointer,
    }
    pub struct MachineSettings {
        machine_drain_timeout: Duration = pointer, machine_health_timeout: Duration = pointer,
        machine_creation_timeout: Duration = pointer, max_evict_retries: Int32 = pointer, node_conditions: [Text],
        in_place_update_timeout: Duration = pointer, disable_health_timeout: Bool = pointer,
        machine_preserve_timeout: Duration = pointer, auto_preserve_failed_machine_max: Int32 = pointer,
    }
    pub struct Kubelet {
        feature_gates: {Bool}, cpu_cfs_quota "cpuCFSQuota": Bool = pointer, cpu_manager_policy: Text = pointer,
        eviction_hard: EvictionThresholds = pointer, eviction_soft: EvictionThresholds = pointer,
        eviction_max_pod_grace_period: Int32 = pointer, eviction_minimum_reclaim: EvictionAmounts = pointer,
        eviction_pressure_transition_period: Duration = pointer, eviction_soft_grace_period: EvictionPeriods = pointer,
        max_pods: Int32 = pointer, pod_pids_limit: Int64 = pointer, fail_swap_on: Bool = pointer,
        kube_reserved: Reserved = pointer, image_gc_high "imageGCHighThresholdPercent": Int32 = pointer,
        image_gc_low "imageGCLowThresholdPercent": Int32 = pointer, serialize_image_pulls: Bool = pointer,
        registry_pull_qps "registryPullQPS": Int32 = pointer, registry_burst: Int32 = pointer,
        seccomp_default: Bool = pointer, container_log_max_size: Quantity = pointer,
        container_log_max_files: Int32 = pointer, protect_kernel_defaults: Bool = pointer,
        streaming_connection_idle_timeout: Duration = pointer, memory_swap: MemorySwap = pointer,
        max_parallel_image_pulls: Int32 = pointer, image_minimum_age "imageMinimumGCAge": Duration = pointer,
        image_maximum_age "imageMaximumGCAge": Duration = pointer,
        single_process_oom_kill "singleProcessOOMKill": Bool = pointer,
        image_pull_credentials_verification_policy: Text = pointer, preloaded_images_verification_allowlist: [Text],
    }
    pub struct MemorySwap { swap_behavior: Text = pointer }
    pub struct Reserved {
        cpu: Quantity = pointer, memory: Quantity = pointer, ephemeral_storage: Quantity = pointer,
        pid: Quantity = pointer,
    }
}

/// Declares views that have one field for each of the kubelet's eviction signals, and differ in the type of those.
macro_rules! by_eviction_signal {
    ($($name:ident: $value:tt),*) => {
        views! {$(
            pub struct $name {
                memory_available: $value = pointer, image_space "imageFSAvailable": $value = pointer,
                image_inodes "imageFSInodesFree": $value = pointer, node_space "nodeFSAvailable": $value = pointer,
                node_inodes "nodeFSInodesFree": $value = pointer,
            }
        )*}
    };
}

by_eviction_signal!(EvictionThresholds: Text, EvictionAmounts: Quantity, EvictionPeriods: Duration);

fn check_pools(cx: &Context<'_>, check: &mut Check) -> Done {
    for pool in cx.object::<Worker<'_>>()?.spec().pools() {
        check.required([pool.name(), pool.machine_type(), pool.machine_image().name(), pool.machine_image().version()]);
        check.that(pool.architecture()).one_of(&["amd64", "arm64"]);
        check_amounts(pool.node_template().capacity(), check);
    }
    Ok(())
}
