//! The kinds that rules judge or look up.

use crate::cluster::{Resource, ResourceName, english_plural};

/// Declares a constant for each kind, and [`KNOWN`], which lists them all.
macro_rules! resources {
    ($($name:ident = $resource:expr;)*) => {
        $(pub const $name: Resource<'static> = $resource;)*
        pub const KNOWN: &[Resource<'static>] = &[$($name),*];
    };
}

/// The entry of [`KNOWN`] with this group and kind.
pub fn known(group: &str, kind: &str) -> Option<Resource<'static>> {
    KNOWN.iter().find(|known| known.kind == kind && known.group == group).copied()
}

/// The entry of [`KNOWN`] with this group and plural.
pub fn named(name: &ResourceName) -> Option<Resource<'static>> {
    KNOWN.iter().copied().find(|known| name.is(*known))
}

/// The plural of a kind in a manifest, which does not state it.
pub fn likely_plural(group: &str, kind: &str) -> String {
    known(group, kind).map_or_else(|| english_plural(kind), |known| known.plural.into())
}

/// The one namespace that the objects of `resource` can be in, if there is only one.
pub fn only_namespace(resource: Resource<'_>) -> Option<&'static str> {
    if resource.group == GARDENER_SEED_MANAGEMENT { Some(GARDEN_NAMESPACE) } else { None }
}

pub const KRUISE: &str = "apps.kruise.io";
pub const GARDENER_CORE: &str = "core.gardener.cloud";
pub const GARDENER_EXTENSIONS: &str = "extensions.gardener.cloud";
pub const GARDENER_SEED_MANAGEMENT: &str = "seedmanagement.gardener.cloud";
pub const GARDEN_NAMESPACE: &str = "garden";

/// A configuration file, which no API server serves.
pub const GARDENLET_CONFIGURATION: Resource<'static> = Resource::cluster_wide(
    "gardenlet.config.gardener.cloud", "v1alpha1", "GardenletConfiguration", "gardenletconfigurations",
);

const fn core(kind: &'static str, plural: &'static str) -> Resource<'static> {
    Resource::namespaced("", "v1", kind, plural)
}

const fn kruise(version: &'static str, kind: &'static str, plural: &'static str) -> Resource<'static> {
    Resource::namespaced(KRUISE, version, kind, plural)
}

const fn extension(kind: &'static str, plural: &'static str) -> Resource<'static> {
    Resource::namespaced(GARDENER_EXTENSIONS, "v1alpha1", kind, plural)
}

resources! {
    NAMESPACE = Resource::cluster_wide("", "v1", "Namespace", "namespaces");
    NODE = Resource::cluster_wide("", "v1", "Node", "nodes");
    PERSISTENT_VOLUME = Resource::cluster_wide("", "v1", "PersistentVolume", "persistentvolumes");
    POD = core("Pod", "pods");
    CONFIG_MAP = core("ConfigMap", "configmaps");
    SECRET = core("Secret", "secrets");
    SERVICE = core("Service", "services");
    PERSISTENT_VOLUME_CLAIM = core("PersistentVolumeClaim", "persistentvolumeclaims");
    REPLICATION_CONTROLLER = core("ReplicationController", "replicationcontrollers");
    DEPLOYMENT = Resource::namespaced("apps", "v1", "Deployment", "deployments");
    REPLICA_SET = Resource::namespaced("apps", "v1", "ReplicaSet", "replicasets");
    STATEFUL_SET = Resource::namespaced("apps", "v1", "StatefulSet", "statefulsets");
    DAEMON_SET = Resource::namespaced("apps", "v1", "DaemonSet", "daemonsets");
    CONTROLLER_REVISION = Resource::namespaced("apps", "v1", "ControllerRevision", "controllerrevisions");
    JOB = Resource::namespaced("batch", "v1", "Job", "jobs");
    CRON_JOB = Resource::namespaced("batch", "v1", "CronJob", "cronjobs");
    INGRESS = Resource::namespaced("networking.k8s.io", "v1", "Ingress", "ingresses");
    STORAGE_CLASS = Resource::cluster_wide("storage.k8s.io", "v1", "StorageClass", "storageclasses");
    CRD = Resource::cluster_wide("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");

    CLONE_SET = kruise("v1alpha1", "CloneSet", "clonesets");
    ADVANCED_STATEFUL_SET = kruise("v1beta1", "StatefulSet", "statefulsets").and_older("v1alpha1");
    ADVANCED_DAEMON_SET = kruise("v1beta1", "DaemonSet", "daemonsets").and_older("v1alpha1");
    UNITED_DEPLOYMENT = kruise("v1alpha1", "UnitedDeployment", "uniteddeployments");
    BROADCAST_JOB = kruise("v1beta1", "BroadcastJob", "broadcastjobs").and_older("v1alpha1");
    ADVANCED_CRON_JOB = kruise("v1beta1", "AdvancedCronJob", "advancedcronjobs").and_older("v1alpha1");
    SIDECAR_SET = Resource::cluster_wide(KRUISE, "v1beta1", "SidecarSet", "sidecarsets").and_older("v1alpha1");
    IMAGE_PULL_JOB = kruise("v1beta1", "ImagePullJob", "imagepulljobs").and_older("v1alpha1");
    IMAGE_LIST_PULL_JOB = kruise("v1beta1", "ImageListPullJob", "imagelistpulljobs").and_older("v1alpha1");
    NODE_IMAGE = Resource::cluster_wide(KRUISE, "v1beta1", "NodeImage", "nodeimages").and_older("v1alpha1");
    EPHEMERAL_JOB = kruise("v1alpha1", "EphemeralJob", "ephemeraljobs");
    CONTAINER_RECREATE_REQUEST = kruise("v1alpha1", "ContainerRecreateRequest", "containerrecreaterequests");
    NODE_POD_PROBE = Resource::cluster_wide(KRUISE, "v1alpha1", "NodePodProbe", "nodepodprobes");
    POD_PROBE_MARKER = kruise("v1alpha1", "PodProbeMarker", "podprobemarkers");
    PERSISTENT_POD_STATE = kruise("v1alpha1", "PersistentPodState", "persistentpodstates");
    RESOURCE_DISTRIBUTION = Resource::cluster_wide(KRUISE, "v1alpha1", "ResourceDistribution", "resourcedistributions");
    WORKLOAD_SPREAD = kruise("v1alpha1", "WorkloadSpread", "workloadspreads");
    POD_UNAVAILABLE_BUDGET =
        Resource::namespaced("policy.kruise.io", "v1alpha1", "PodUnavailableBudget", "podunavailablebudgets");

    SEED = Resource::cluster_wide(GARDENER_CORE, "v1beta1", "Seed", "seeds").and_older("v1alpha1");
    PROJECT = Resource::cluster_wide(GARDENER_CORE, "v1beta1", "Project", "projects");
    SHOOT = Resource::namespaced(GARDENER_CORE, "v1beta1", "Shoot", "shoots");
    GARDENLET = Resource::namespaced(GARDENER_SEED_MANAGEMENT, "v1alpha1", "Gardenlet", "gardenlets");
    MANAGED_SEED = Resource::namespaced(GARDENER_SEED_MANAGEMENT, "v1alpha1", "ManagedSeed", "managedseeds");
    MANAGED_SEED_SET = Resource::namespaced(GARDENER_SEED_MANAGEMENT, "v1alpha1", "ManagedSeedSet", "managedseedsets");
    BACKUP_BUCKET = Resource::cluster_wide(GARDENER_EXTENSIONS, "v1alpha1", "BackupBucket", "backupbuckets");
    BACKUP_ENTRY = Resource::cluster_wide(GARDENER_EXTENSIONS, "v1alpha1", "BackupEntry", "backupentries");
    BASTION = extension("Bastion", "bastions");
    CLUSTER = Resource::cluster_wide(GARDENER_EXTENSIONS, "v1alpha1", "Cluster", "clusters");
    CONTAINER_RUNTIME = extension("ContainerRuntime", "containerruntimes");
    CONTROL_PLANE = extension("ControlPlane", "controlplanes");
    DNS_RECORD = extension("DNSRecord", "dnsrecords");
    EXTENSION = extension("Extension", "extensions");
    INFRASTRUCTURE = extension("Infrastructure", "infrastructures");
    NETWORK = extension("Network", "networks");
    OPERATING_SYSTEM_CONFIG = extension("OperatingSystemConfig", "operatingsystemconfigs");
    SELF_HOSTED_SHOOT_EXPOSURE = extension("SelfHostedShootExposure", "selfhostedshootexposures");
    WORKER = extension("Worker", "workers");
}
