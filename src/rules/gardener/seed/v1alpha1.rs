//! A `v1alpha1` Seed. Where it agrees with `v1beta1`, rules read it through the views of that version.

use super::types::{Scheduling, SeedIngress, SeedVolume, ShootNetworks, Switch, Taint};
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::document::views;
use crate::rules::gardener::references::SecretReference;

views! {
    pub struct Seed: Object { spec: Spec, status: Any }
    pub struct Spec {
        backup: Backup = pointer, block_cidrs "blockCIDRs": [Text], dns: Dns, networks: Networks, provider: Provider,
        secret_ref: SecretReference = pointer, taints: [Taint], volume: SeedVolume = pointer,
        settings: SeedSettings = pointer, ingress: SeedIngress = pointer,
    }
    pub struct Provider { type_: Text, provider_config: Any = pointer, region: Text }
    pub struct Backup {
        provider: Text, provider_config: Any = pointer, region: Text = pointer, secret_ref: SecretReference,
    }
    pub struct Networks { nodes: Text = pointer, pods: Text, services: Text, shoot_defaults: ShootNetworks = pointer }
    pub struct Dns { ingress_domain: Text = pointer, provider: DnsProvider = pointer }
    pub struct DnsProvider {
        type_: Text, secret_ref: SecretReference, domains: IncludeExclude = pointer, zones: IncludeExclude = pointer,
    }
    pub struct IncludeExclude { include: [Text], exclude: [Text] }
    pub struct SeedSettings {
        excess_capacity_reservation: Switch = pointer, scheduling: Scheduling = pointer,
        shoot_dns "shootDNS": Switch = pointer, load_balancer_services: LoadBalancers = pointer,
        vertical_pod_autoscaler: Switch = pointer,
    }
    pub struct LoadBalancers { annotations: {Text} }
}

pub fn check_secret_reference(reference: SecretReference<'_>, check: &mut Check) {
    check.that(reference.name()).required();
    check.that(reference.namespace()).required();
}
