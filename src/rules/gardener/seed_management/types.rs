//! The kinds of `seedmanagement.gardener.cloud/v1alpha1`, and gardenlet's configuration.

use crate::admission::meta::{LabelSelector, Object, ObjectMeta};
use crate::document::views;
use crate::rules::pod_spec::types::LocalObjectReference;

views! {
    pub struct ManagedSeed: Object { spec: ManagedSeedSpec, status: Any }
    pub struct ManagedSeedSpec { shoot: LocalObjectReference = pointer, gardenlet: ManagedGardenlet }
    pub struct ManagedGardenlet {
        deployment: GardenletDeployment = pointer, config: GardenletConfiguration = pointer, bootstrap: Text = pointer,
        merge_with_parent: Bool = pointer,
    }

    pub struct ManagedSeedSet: Object { spec: ManagedSeedSetSpec, status: Any }
    pub struct ManagedSeedSetSpec {
        replicas: Int32 = pointer, selector: LabelSelector, template: ManagedSeedTemplate,
        shoot_template: ShootTemplate, update_strategy: UpdateStrategy = pointer,
        revision_history_limit: Int32 = pointer,
    }
    pub struct ManagedSeedTemplate { metadata: ObjectMeta, spec: ManagedSeedSpec }
    pub struct ShootTemplate { metadata: ObjectMeta, spec: Any }
    pub struct UpdateStrategy { type_: Text = pointer, rolling_update: RollingUpdate = pointer }
    pub struct RollingUpdate { partition: Int32 = pointer }

    pub struct Gardenlet: Object { spec: GardenletSpec, status: Any }
    pub struct GardenletSpec {
        deployment: SelfDeployment, config: GardenletConfiguration = pointer,
        kubeconfig_secret_ref: LocalObjectReference = pointer,
    }
    pub struct SelfDeployment: GardenletDeployment {
        helm: Helm, image_vector_overwrite: Text = pointer, component_image_vector_overwrite: Text = pointer,
    }
    pub struct Helm { oci_repository: OciRepository }
    pub struct OciRepository {
        reference "ref": Text = pointer, repository: Text = pointer, tag: Text = pointer, digest: Text = pointer,
        pull_secret_ref: LocalObjectReference = pointer, ca_bundle_secret_ref: LocalObjectReference = pointer,
    }

    /// The parts of a pod have no type here, since they follow Gardener's version of Kubernetes.
    pub struct GardenletDeployment {
        replica_count: Int32 = pointer, revision_history_limit: Int32 = pointer, service_account_name: Text = pointer,
        image: GardenletImage = pointer, resources: {Any}, pod_labels: {Text}, pod_annotations: {Text},
        additional_volumes: [{Any}], additional_volume_mounts: [{Any}], env: [{Any}], tolerations: [{Any}],
        enable_health_probes: Bool = pointer,
    }
    pub struct GardenletImage {
        repository: Text = pointer, tag: Text = pointer, pull_policy: Text = pointer, reference "ref": Text = pointer,
    }

    /// Only the settings that a rule reads have a type.
    pub struct GardenletConfiguration {
        api_version: Text, kind: Text, garden_client_connection: Any = pointer, seed_client_connection: Any = pointer,
        shoot_client_connection: Any = pointer, controllers: Any = pointer, resources: SeedResources = pointer,
        leader_election: Any = pointer, log_level: Text, log_format: Text, server: Any, debugging: Any = pointer,
        feature_gates: {Bool}, seed_config: Any = pointer, logging: Any = pointer, sni: Any = pointer,
        etcd_config: Any = pointer, exposure_class_handlers: Any, monitoring: Any = pointer,
        node_toleration: Any = pointer,
    }
    pub struct SeedResources { capacity: {Quantity}, reserved: {Quantity} }
    /// The part of `gardenClientConnection` that says how gardenlet gets its kubeconfig.
    pub struct GardenConnection {
        kubeconfig: Text, bootstrap_kubeconfig: Any = pointer, kubeconfig_secret: Any = pointer,
    }
}
