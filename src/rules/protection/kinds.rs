//! The tables of kinds that protection reads. The rules and the API server's conditions are both built from them.

use crate::cluster::Resource;
use crate::formats::matches_pattern;
use crate::rules::Context;
use crate::rules::resources::{
    ADVANCED_CRON_JOB, ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, BROADCAST_JOB, CLONE_SET, CONFIG_MAP,
    CONTAINER_RECREATE_REQUEST, CONTROLLER_REVISION, CRD, CRON_JOB, DAEMON_SET, DEPLOYMENT, EPHEMERAL_JOB,
    IMAGE_LIST_PULL_JOB, IMAGE_PULL_JOB, INGRESS, JOB, NAMESPACE, PERSISTENT_VOLUME, PERSISTENT_VOLUME_CLAIM, POD,
    REPLICA_SET, REPLICATION_CONTROLLER, SERVICE, STATEFUL_SET, UNITED_DEPLOYMENT,
};

pub const ENDPOINTS: Resource<'static> = Resource::namespaced("", "v1", "Endpoints", "endpoints");
pub const ENDPOINT_SLICE: Resource<'static> =
    Resource::namespaced("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices");

/// The label that says who manages an EndpointSlice, and its values for Kubernetes' own two controllers.
pub const SLICE_MANAGER_LABEL: &str = "endpointslice.kubernetes.io/managed-by";
pub const SLICE_MANAGERS: &[&str] = &["endpointslice-controller.k8s.io", "endpointslicemirroring-controller.k8s.io"];

/// The API server shows no kind of this group to a webhook, so that a broken webhook can always be removed.
pub const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

/// The kinds whose deletion takes other objects along: those in a namespace, and those of a CRD.
pub const HOLDERS: &[Resource<'static>] = &[NAMESPACE, CRD];

/// The kinds whose replicas `Cascading` counts.
pub const WORKLOADS: &[Resource<'static>] =
    &[DEPLOYMENT, REPLICA_SET, STATEFUL_SET, CLONE_SET, ADVANCED_STATEFUL_SET, UNITED_DEPLOYMENT];

/// The kinds that Kruise protects beside holders and workloads. It protects them whoever controls them.
pub const ROUTES: &[Resource<'static>] = &[SERVICE, INGRESS];

/// Kinds that controllers make and discard as a matter of course. One that has a controller is never protected.
pub const DISPOSABLE: &[Resource<'static>] = &[
    POD,
    CONTROLLER_REVISION,
    JOB,
    ENDPOINT_SLICE,
    BROADCAST_JOB,
    EPHEMERAL_JOB,
    IMAGE_PULL_JOB,
    IMAGE_LIST_PULL_JOB,
    CONTAINER_RECREATE_REQUEST,
    Resource::namespaced("cert-manager.io", "v1", "CertificateRequest", "certificaterequests"),
    Resource::namespaced("acme.cert-manager.io", "v1", "Order", "orders"),
    Resource::namespaced("acme.cert-manager.io", "v1", "Challenge", "challenges"),
];

/// The owners that people delete. A pod is left out: its controller replaces it, and must not wait for a search.
pub const OWNERS: &[Resource<'static>] = &[
    DEPLOYMENT, REPLICA_SET, STATEFUL_SET, DAEMON_SET, REPLICATION_CONTROLLER, CRON_JOB, JOB, CLONE_SET,
    ADVANCED_STATEFUL_SET, ADVANCED_DAEMON_SET, UNITED_DEPLOYMENT, ADVANCED_CRON_JOB, BROADCAST_JOB,
];

/// A delete that names no propagation policy orphans the dependents of these kinds, and collects those of any other.
pub const ORPHANING_BY_DEFAULT: &[Resource<'static>] = &[JOB, REPLICATION_CONTROLLER];

/// The kinds that a namespace is searched for, unless the configuration says otherwise. Secrets are left out, since
/// whoever may list them can read them.
pub const SEARCHED_KINDS: &[Resource<'static>] = &[
    DEPLOYMENT, STATEFUL_SET, DAEMON_SET, CRON_JOB, JOB, UNITED_DEPLOYMENT, CLONE_SET, ADVANCED_STATEFUL_SET,
    ADVANCED_DAEMON_SET, REPLICA_SET, SERVICE, INGRESS, CONFIG_MAP, PERSISTENT_VOLUME_CLAIM,
];

/// Whether protection reads more of this kind than its metadata.
pub fn reads_spec_of(resource: Resource<'_>) -> bool {
    let mut kinds = WORKLOADS.iter().chain(&[PERSISTENT_VOLUME, PERSISTENT_VOLUME_CLAIM]);
    kinds.any(|kind| kind.is_kind_of(resource))
}

/// Matches the user names of Kubernetes' own controllers, in Rust and in CEL. kube-controller-manager runs each of
/// its controllers as a service account in kube-system, and their names have only these endings.
pub const CONTROLLER_USERS: &str = "^system:(kube-controller-manager|kube-scheduler|apiserver|node:.+|\
    serviceaccount:kube-system:.+-(controller|collector|binder|cleaner|publisher|signer|autoscaler))$";

pub fn is_kubernetes_controller(user: &str) -> bool {
    matches_pattern!(CONTROLLER_USERS, user)
}

/// Whether the user is a controller of Kubernetes or of Kruise. One that is refused the adoption or the release of
/// an object tries again for ever, and its workload stands still.
pub fn is_workload_controller(cx: &Context<'_>) -> bool {
    let account = cx.user().strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'));
    is_kubernetes_controller(cx.user())
        || account.is_some_and(|(namespace, _)| namespace == cx.settings.kruise_namespace)
}
