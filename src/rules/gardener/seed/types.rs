//! A `v1beta1` Seed. Fields that it has lost are declared as `Any`, so that a message can name what replaced them.

use crate::admission::meta::ObjectMeta;
use crate::document::views;
use crate::rules::gardener::references::{LocalReference, ObjectReference};
use crate::rules::pod_spec::types::Toleration;

views! {
    pub struct Seed: SeedTemplate { api_version: Text, kind: Text, status: Any }
    pub struct SeedTemplate { metadata: ObjectMeta, spec: Spec }
    pub struct Spec {
        backup: Backup = pointer, dns: Dns, networks: Networks, provider: Provider, taints: [Taint],
        volume: SeedVolume = pointer, settings: SeedSettings = pointer, ingress: SeedIngress = pointer,
        access_restrictions: [AccessRestriction], extensions: [Extension], resources: [NamedResourceReference],
        secret_ref: Any, block_cidrs "blockCIDRs": Any,
    }
    pub struct Provider { type_: Text, provider_config: Any = pointer, region: Text, zones: [Text] }
    pub struct Backup {
        provider: Text, provider_config: Any = pointer, region: Text = pointer,
        credentials_ref: ObjectReference = pointer,
        secret_ref: Any,
    }
    pub struct Taint { key: Text, value: Text = pointer }
    pub struct SeedVolume { minimum_size: Quantity = pointer, providers: [VolumeProvider] }
    pub struct VolumeProvider { purpose: Text, name: Text }
    pub struct AccessRestriction { name: Text }
    pub struct Extension { type_: Text, provider_config: Any = pointer, disabled: Bool = pointer }
    pub struct NamedResourceReference { name: Text, resource_ref: LocalReference = pointer }

    pub struct Networks {
        nodes: Text = pointer, pods: Text, services: Text, shoot_defaults: ShootNetworks = pointer,
        block_cidrs "blockCIDRs": [Text], ip_families: [Text],
    }
    pub struct ShootNetworks { pods: Text = pointer, services: Text = pointer }

    pub struct Dns {
        provider: DnsProvider = pointer, internal: Domain = pointer, defaults: [Domain], ingress_domain: Any,
    }
    pub struct DnsProvider {
        type_: Text, credentials_ref: ObjectReference = pointer,
        secret_ref: Any, domains: Any, zones: Any,
    }
    pub struct Domain { type_: Text, domain: Text, zone: Text = pointer, credentials_ref: ObjectReference = pointer }
    pub struct SeedIngress { domain: Text, controller: IngressController }
    pub struct IngressController { kind: Text, provider_config: Any = pointer }

    pub struct SeedSettings {
        excess_capacity_reservation: Reservation = pointer, scheduling: Scheduling = pointer,
        load_balancer_services: LoadBalancers = pointer, vertical_pod_autoscaler: VerticalPodAutoscaler = pointer,
        dependency_watchdog: Watchdog = pointer, topology_aware_routing: Switch = pointer,
        zone_selection: ZoneSelection = pointer, persistent_volume_claim_autoscaler: Switch = pointer,
        shoot_dns "shootDNS": Any, owner_checks: Any,
    }
    pub struct Switch { enabled: Bool }
    pub struct Scheduling { visible: Bool }
    pub struct ZoneSelection { mode: Text }
    pub struct Reservation: Switch { configs: [ReservationConfig] }
    pub struct ReservationConfig { resources: {Quantity}, node_selector: {Text}, tolerations: [Toleration] }
    pub struct VerticalPodAutoscaler: Switch { feature_gates: {Bool}, max_allowed: {Quantity} }
    pub struct Watchdog { weeder: Switch = pointer, prober: Switch = pointer, endpoint: Any, probe: Any }
    pub struct LoadBalancers: LoadBalancer {
        zones: [ZonalLoadBalancer], zonal_ingress: Switch = pointer, class: Text = pointer,
    }
    pub struct ZonalLoadBalancer: LoadBalancer { name: Text }
    pub struct LoadBalancer {
        annotations: {Text}, external_traffic_policy: Text = pointer, proxy_protocol: ProxyProtocol = pointer,
    }
    pub struct ProxyProtocol { allowed: Bool }
}
