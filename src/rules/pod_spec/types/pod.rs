//! Pods and their templates.

use super::container::{
    AppArmorProfile, Container, LocalObjectReference, ResourceRequirements, SELinuxOptions, SeccompProfile,
    WindowsSecurityContextOptions,
};
use super::scheduling::{Affinity, Toleration, TopologySpreadConstraint};
use super::status::PodStatus;
use super::volume::Volume;
use crate::admission::meta::ObjectMeta;
use crate::document::views;

views! {
    pub struct Pod { metadata: ObjectMeta, spec: PodSpec, status: PodStatus }
    pub struct PodTemplateSpec { metadata: ObjectMeta, spec: PodSpec }
    pub struct PodSpec {
        volumes: [Volume], init_containers: [Container], containers: [Container] = always,
        ephemeral_containers: [EphemeralContainer], restart_policy: Text,
        termination_grace_period_seconds: Int64 = pointer, active_deadline_seconds: Int64 = pointer, dns_policy: Text,
        node_selector: {Text}, service_account_name: Text, service_account: Text,
        automount_service_account_token: Bool = pointer, node_name: Text, host_network: Bool, host_pid "hostPID": Bool,
        host_ipc "hostIPC": Bool, share_process_namespace: Bool = pointer,
        security_context: PodSecurityContext = pointer, image_pull_secrets: [LocalObjectReference], hostname: Text,
        subdomain: Text, affinity: Affinity = pointer, scheduler_name: Text, tolerations: [Toleration],
        host_aliases: [HostAlias], priority_class_name: Text, priority: Int32 = pointer,
        dns_config: PodDNSConfig = pointer, readiness_gates: [PodReadinessGate], runtime_class_name: Text = pointer,
        enable_service_links: Bool = pointer, preemption_policy: Text = pointer, overhead: {Quantity},
        topology_spread_constraints: [TopologySpreadConstraint],
        set_hostname_as_fqdn "setHostnameAsFQDN": Bool = pointer, os: PodOS = pointer, host_users: Bool = pointer,
        scheduling_gates: [PodSchedulingGate], resource_claims: [PodResourceClaim],
        resources: ResourceRequirements = pointer,
    }
    pub struct EphemeralContainer: Container { target_container_name: Text }
    pub struct PodSecurityContext {
        se_linux_options: SELinuxOptions = pointer, windows_options: WindowsSecurityContextOptions = pointer,
        run_as_user: Int64 = pointer, run_as_group: Int64 = pointer, run_as_non_root: Bool = pointer,
        supplemental_groups: [Int64], supplemental_groups_policy: Text = pointer, fs_group: Int64 = pointer,
        sysctls: [Sysctl], fs_group_change_policy: Text = pointer, seccomp_profile: SeccompProfile = pointer,
        app_armor_profile: AppArmorProfile = pointer, se_linux_change_policy: Text = pointer,
    }
    pub struct HostAlias { ip: Text = always, hostnames: [Text] }
    pub struct PodDNSConfig { nameservers: [Text], searches: [Text], options: [PodDNSConfigOption] }
    pub struct PodReadinessGate { condition_type: Text = always }
    pub struct PodOS { name: Text = always }
    pub struct PodSchedulingGate { name: Text = always }
    pub struct PodResourceClaim {
        name: Text = always, resource_claim_name: Text = pointer, resource_claim_template_name: Text = pointer,
    }
    pub struct Sysctl { name: Text = always, value: Text = always }
    pub struct PodDNSConfigOption { name: Text, value: Text = pointer }
}

impl<'a> PodSpec<'a> {
    /// The containers that run for the life of the pod: its native sidecars, then its containers.
    pub fn lasting_containers(&self) -> impl Iterator<Item = Container<'a>> + use<'a> {
        self.init_containers().iter().filter(|container| container.is_native_sidecar()).chain(self.containers())
    }

    /// The init, regular and ephemeral containers, in that order.
    pub fn all_containers(&self) -> impl Iterator<Item = Container<'a>> + use<'a> {
        let ephemeral = self.ephemeral_containers().iter().map(|container| *container);
        self.init_containers().iter().chain(self.containers()).chain(ephemeral)
    }
}

impl Pod<'_> {
    /// Whether the pod has neither finished nor begun to be deleted.
    pub fn is_active(&self) -> bool {
        !matches!(self.status().phase().get(), "Succeeded" | "Failed") && !self.metadata().is_being_deleted()
    }

    pub fn is_ready(&self) -> bool {
        self.status()
            .conditions()
            .iter()
            .find(|condition| condition.type_() == "Ready")
            .is_some_and(|ready| ready.status() == "True")
    }
}
