//! The kinds of the groups that wicket knows: Kubernetes' own, Kruise's and Gardener's.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use k8s_openapi::api::{
    admissionregistration as admission, apiserverinternal, apps, authentication, authorization, autoscaling, batch,
    certificates, coordination, core, discovery, events, flowcontrol, lifecycle, networking, node, policy, rbac,
    resource, scheduling, storage, storagemigration,
};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions;
use k8s_openapi::kube_aggregator::pkg::apis::apiregistration;
use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, SubResourceScope};
use kube::core::GroupVersion;
use schemars::JsonSchema;

use super::layout::Layouts;
use super::names::{PATH_SEGMENT, SERVICE_NAME};
use crate::cluster::Resource;
use crate::formats::Format;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::rules::resources::{
    GARDENER_CORE, GARDENER_EXTENSIONS, GARDENER_SEED_MANAGEMENT, KNOWN, KRUISE, POD_UNAVAILABLE_BUDGET,
};

/// One version of one kind.
pub struct KindVersion {
    pub group: &'static str,
    pub version: &'static str,
    pub name: &'static str,
    pub is_namespaced: bool,
    /// The form of its objects' names. `None` for a question to the API server, which is not stored and needs no name.
    pub name_format: Option<Format>,
    pub maturity: Maturity,
    /// Reads the kind's schema. Only Kubernetes' own kinds have one.
    schema: Option<fn() -> Layouts>,
    layouts: OnceLock<Layouts>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maturity {
    /// Every cluster serves it, and none serves the versions that it replaced.
    Settled,
    /// Kubernetes 1.34 serves it, and clusters that are still in use may serve its alpha or beta versions.
    Recent,
    /// Only a newer cluster serves it, or one that has switched it on.
    Optional,
}

/// Whether the objects of a k8s-openapi kind are in namespaces.
pub trait NamespacedOrNot {
    const IS_NAMESPACED: bool;
}

impl NamespacedOrNot for NamespaceResourceScope {
    const IS_NAMESPACED: bool = true;
}

impl NamespacedOrNot for ClusterResourceScope {
    const IS_NAMESPACED: bool = false;
}

impl NamespacedOrNot for SubResourceScope {
    const IS_NAMESPACED: bool = true;
}

pub const fn resource_of<K: k8s_openapi::Resource<Scope: NamespacedOrNot>>() -> Resource<'static> {
    let resource = Resource::namespaced(K::GROUP, K::VERSION, K::KIND, K::URL_PATH_SEGMENT);
    Resource { namespaced: K::Scope::IS_NAMESPACED, ..resource }
}

static BY_GROUP: LazyLock<HashMap<&str, Vec<KindVersion>>> = LazyLock::new(|| {
    let mut by_group: HashMap<&str, Vec<KindVersion>> = HashMap::new();
    for kind in [settled(), recent(), optional(), of_kruise_and_gardener()].into_iter().flatten() {
        by_group.entry(kind.group).or_default().push(kind);
    }
    by_group
});

/// The kinds of `group`, or none if wicket does not know it. Of each kind, the version to prefer comes first.
pub fn in_group(group: &str) -> &'static [KindVersion] {
    BY_GROUP.get(group).map_or(&[], Vec::as_slice)
}

/// Every kind, in order of group.
pub fn all() -> impl Iterator<Item = &'static KindVersion> {
    let mut groups = Vec::from_iter(BY_GROUP.keys().copied());
    groups.sort_unstable();
    groups.into_iter().flat_map(in_group)
}

pub fn find(group: &str, version: &str, name: &str) -> Option<&'static KindVersion> {
    in_group(group).iter().find(|kind| kind.name == name && kind.version == version)
}

impl KindVersion {
    fn new(group: &'static str, version: &'static str, name: &'static str, is_namespaced: bool) -> Self {
        Self {
            group,
            version,
            name,
            is_namespaced,
            name_format: Some(DNS_SUBDOMAIN),
            maturity: Maturity::Settled,
            schema: None,
            layouts: OnceLock::new(),
        }
    }

    fn named(self, format: Format) -> Self {
        Self { name_format: Some(format), ..self }
    }

    fn nameless(self) -> Self {
        Self { name_format: None, ..self }
    }

    pub fn api_version(&self) -> String {
        GroupVersion::gv(self.group, self.version).api_version()
    }

    pub fn is_built_in(&self) -> bool {
        self.schema.is_some()
    }

    /// The fields of a built-in kind, read from its schema when they are first asked for.
    pub fn layouts(&self) -> Option<&Layouts> {
        Some(self.layouts.get_or_init(self.schema?))
    }
}

fn kind<K: k8s_openapi::Resource<Scope: NamespacedOrNot> + JsonSchema>() -> KindVersion {
    KindVersion {
        schema: Some(Layouts::of::<K>),
        ..KindVersion::new(K::GROUP, K::VERSION, K::KIND, K::Scope::IS_NAMESPACED)
    }
}

fn settled() -> Vec<KindVersion> {
    vec![
        kind::<core::v1::Binding>(),
        kind::<core::v1::ComponentStatus>(),
        kind::<core::v1::ConfigMap>(),
        kind::<core::v1::Endpoints>(),
        kind::<core::v1::Event>().named(PATH_SEGMENT),
        kind::<core::v1::LimitRange>(),
        kind::<core::v1::Namespace>().named(DNS_LABEL),
        kind::<core::v1::Node>(),
        kind::<core::v1::PersistentVolume>(),
        kind::<core::v1::PersistentVolumeClaim>(),
        kind::<core::v1::Pod>(),
        kind::<core::v1::PodTemplate>(),
        kind::<core::v1::ReplicationController>(),
        kind::<core::v1::ResourceQuota>(),
        kind::<core::v1::Secret>(),
        kind::<core::v1::Service>().named(SERVICE_NAME),
        kind::<core::v1::ServiceAccount>(),
        kind::<admission::v1::MutatingWebhookConfiguration>(),
        kind::<admission::v1::ValidatingWebhookConfiguration>(),
        kind::<apiextensions::v1::CustomResourceDefinition>(),
        kind::<apiregistration::v1::APIService>().named(PATH_SEGMENT),
        kind::<apps::v1::ControllerRevision>(),
        kind::<apps::v1::DaemonSet>(),
        kind::<apps::v1::Deployment>(),
        kind::<apps::v1::ReplicaSet>(),
        kind::<apps::v1::StatefulSet>(),
        kind::<authentication::v1::SelfSubjectReview>().nameless(),
        kind::<authentication::v1::TokenRequest>().nameless(),
        kind::<authentication::v1::TokenReview>().nameless(),
        kind::<authorization::v1::LocalSubjectAccessReview>().nameless(),
        kind::<authorization::v1::SelfSubjectAccessReview>().nameless(),
        kind::<authorization::v1::SelfSubjectRulesReview>().nameless(),
        kind::<authorization::v1::SubjectAccessReview>().nameless(),
        kind::<autoscaling::v2::HorizontalPodAutoscaler>(),
        kind::<autoscaling::v1::HorizontalPodAutoscaler>(),
        kind::<autoscaling::v1::Scale>().nameless(),
        kind::<batch::v1::CronJob>(),
        kind::<batch::v1::Job>(),
        kind::<certificates::v1::CertificateSigningRequest>().named(PATH_SEGMENT),
        kind::<coordination::v1::Lease>(),
        kind::<discovery::v1::EndpointSlice>(),
        kind::<events::v1::Event>(),
        kind::<networking::v1::Ingress>(),
        kind::<networking::v1::IngressClass>(),
        kind::<networking::v1::NetworkPolicy>(),
        kind::<node::v1::RuntimeClass>(),
        kind::<policy::v1::Eviction>().nameless(),
        kind::<policy::v1::PodDisruptionBudget>().named(PATH_SEGMENT),
        kind::<rbac::v1::ClusterRole>().named(PATH_SEGMENT),
        kind::<rbac::v1::ClusterRoleBinding>().named(PATH_SEGMENT),
        kind::<rbac::v1::Role>().named(PATH_SEGMENT),
        kind::<rbac::v1::RoleBinding>().named(PATH_SEGMENT),
        kind::<scheduling::v1::PriorityClass>(),
        kind::<storage::v1::CSIDriver>(),
        kind::<storage::v1::CSINode>(),
        kind::<storage::v1::CSIStorageCapacity>(),
        kind::<storage::v1::StorageClass>(),
        kind::<storage::v1::VolumeAttachment>(),
    ]
}

fn recent() -> Vec<KindVersion> {
    let kinds = [
        kind::<admission::v1::ValidatingAdmissionPolicy>(),
        kind::<admission::v1::ValidatingAdmissionPolicyBinding>(),
        kind::<flowcontrol::v1::FlowSchema>(),
        kind::<flowcontrol::v1::PriorityLevelConfiguration>(),
        kind::<networking::v1::IPAddress>().named(PATH_SEGMENT),
        kind::<networking::v1::ServiceCIDR>(),
        kind::<resource::v1::DeviceClass>(),
        kind::<resource::v1::ResourceClaim>(),
        kind::<resource::v1::ResourceClaimTemplate>(),
        kind::<resource::v1::ResourceSlice>(),
        kind::<storage::v1::VolumeAttributesClass>(),
    ];
    kinds.into_iter().map(|kind| KindVersion { maturity: Maturity::Recent, ..kind }).collect()
}

fn optional() -> Vec<KindVersion> {
    let kinds = [
        kind::<admission::v1::MutatingAdmissionPolicy>(),
        kind::<admission::v1::MutatingAdmissionPolicyBinding>(),
        kind::<admission::v1beta1::MutatingAdmissionPolicy>(),
        kind::<admission::v1beta1::MutatingAdmissionPolicyBinding>(),
        kind::<admission::v1alpha1::MutatingAdmissionPolicy>(),
        kind::<admission::v1alpha1::MutatingAdmissionPolicyBinding>(),
        kind::<apiserverinternal::v1alpha1::StorageVersion>().named(PATH_SEGMENT),
        kind::<certificates::v1::ClusterTrustBundle>().named(PATH_SEGMENT),
        kind::<certificates::v1::PodCertificateRequest>(),
        kind::<certificates::v1beta1::ClusterTrustBundle>().named(PATH_SEGMENT),
        kind::<certificates::v1beta1::PodCertificateRequest>(),
        kind::<coordination::v1beta1::LeaseCandidate>().named(PATH_SEGMENT),
        kind::<coordination::v1alpha2::LeaseCandidate>().named(PATH_SEGMENT),
        kind::<lifecycle::v1alpha1::Eviction>().named(PATH_SEGMENT),
        kind::<lifecycle::v1alpha1::EvictionRequest>().named(PATH_SEGMENT),
        kind::<resource::v1::DeviceTaintRule>(),
        kind::<resource::v1beta2::DeviceClass>(),
        kind::<resource::v1beta2::DeviceTaintRule>(),
        kind::<resource::v1beta2::ResourceClaim>(),
        kind::<resource::v1beta2::ResourceClaimTemplate>(),
        kind::<resource::v1beta2::ResourceSlice>(),
        kind::<resource::v1beta1::DeviceClass>(),
        kind::<resource::v1beta1::ResourceClaim>(),
        kind::<resource::v1beta1::ResourceClaimTemplate>(),
        kind::<resource::v1beta1::ResourceSlice>(),
        kind::<resource::v1alpha3::DeviceTaintRule>(),
        kind::<resource::v1alpha3::ResourcePoolStatusRequest>(),
        kind::<scheduling::v1beta1::PodGroup>(),
        kind::<scheduling::v1beta1::Workload>(),
        kind::<scheduling::v1alpha3::CompositePodGroup>(),
        kind::<scheduling::v1alpha3::PodGroup>(),
        kind::<scheduling::v1alpha3::Workload>(),
        kind::<storagemigration::v1::StorageVersionMigration>(),
        kind::<storagemigration::v1beta1::StorageVersionMigration>(),
    ];
    kinds.into_iter().map(|kind| KindVersion { maturity: Maturity::Optional, ..kind }).collect()
}

/// The kinds that rules judge, and the rest of their groups.
fn of_kruise_and_gardener() -> Vec<KindVersion> {
    const GROUPS: [&str; 5] =
        [KRUISE, POD_UNAVAILABLE_BUDGET.group, GARDENER_CORE, GARDENER_EXTENSIONS, GARDENER_SEED_MANAGEMENT];
    let mut kinds = Vec::new();
    for resource in KNOWN.iter().filter(|resource| GROUPS.contains(&resource.group)) {
        for version in [resource.version].into_iter().chain(resource.older_version) {
            kinds.push(KindVersion::new(resource.group, version, resource.kind, resource.namespaced));
        }
    }
    kinds.push(KindVersion::new(GARDENER_CORE, "v1", "ControllerDeployment", false));
    for name in [
        "BackupBucket", "CloudProfile", "ControllerDeployment", "ControllerInstallation", "ControllerRegistration",
        "ExposureClass",
    ] {
        kinds.push(KindVersion::new(GARDENER_CORE, "v1beta1", name, false));
    }
    for name in ["BackupEntry", "InternalSecret", "NamespacedCloudProfile", "Quota", "SecretBinding", "ShootState"] {
        kinds.push(KindVersion::new(GARDENER_CORE, "v1beta1", name, true));
    }
    kinds
}
