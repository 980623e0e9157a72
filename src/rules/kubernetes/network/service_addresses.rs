//! A Service's addresses, inside the cluster and outside it.

use std::net::{IpAddr, Ipv6Addr};

use super::service::{Service, Spec};
use crate::admission::Check;
use crate::document::{Text, View};
use crate::formats::Format;
use crate::formats::cidr::{LEGACY_CIDR, LEGACY_IP_ADDRESS, parse_legacy_address};
use crate::rules::kubernetes::kind_checks::RECREATE;

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

const ROUTABLE: Format = Format {
    expected: "an address that is not unspecified, loopback or link-local",
    accepts: |text| match parse_legacy_address(text) {
        Some(address) if address.is_unspecified() || address.is_loopback() => false,
        Some(IpAddr::V4(address)) => !address.is_link_local() && !matches!(address.octets(), [224, 0, 0, _]),
        Some(IpAddr::V6(address)) => !address.is_unicast_link_local() && !is_link_local_multicast(address),
        None => false,
    },
};

/// Whether it is a multicast address (`ff`) of link-local scope (`2`), whatever the flags between the two.
fn is_link_local_multicast(address: Ipv6Addr) -> bool {
    address.segments()[0] & 0xff0f == 0xff02
}

fn family_of(address: Text<'_>) -> Option<&'static str> {
    parse_legacy_address(address.get()).map(|address| if address.is_ipv4() { "IPv4" } else { "IPv6" })
}

pub fn check_cluster_addresses(spec: Spec<'_>, is_create: bool, check: &mut Check) {
    let primary = spec.cluster_ip();
    let addresses = spec.cluster_ips();
    if spec.is_headless() {
        check
            .that(primary)
            .holds(!spec.has_node_ports(), format_args!("cannot be None when type is {}", spec.type_().get()));
        check.that(addresses).at_most_items(1);
    } else {
        for address in [primary].into_iter().chain(addresses) {
            check.that(address).when(address != "None" || primary.is_set()).is(LEGACY_IP_ADDRESS);
        }
        check.unique_by(addresses.iter().filter_map(|address| Some((address, family_of(address)?))));
    }
    if let Some(first) = addresses.first() {
        check.that(primary).must_be("the first of clusterIPs", |primary| primary == first).when(is_create).required();
    }
    check_families(spec, check);
    check_family_policy(spec, is_create, check);
}

fn check_families(spec: Spec<'_>, check: &mut Check) {
    let families = spec.ip_families();
    for family in families {
        check.that(family).one_of(&["IPv4", "IPv6"]);
    }
    check.unique(families);
    // clusterIP stands for the first of clusterIPs, which may be left out.
    let addresses = [spec.cluster_ip()].into_iter().chain(spec.cluster_ips().iter().skip(1));
    for (address, family) in addresses.zip(families) {
        let agrees = family_of(address).is_none_or(|actual| family == actual);
        check.that(address).holds(agrees, format_args!("must be of the family {family}, as ipFamilies says"));
    }
}

fn check_family_policy(spec: Spec<'_>, is_create: bool, check: &mut Check) {
    let policy = spec.ip_family_policy();
    let has_one_family = spec.ip_families().len() < 2 && spec.cluster_ips().len() < 2;
    // A headless Service with no selector has both families by default.
    let defaults_to_single = !(spec.is_headless() && spec.selector().is_empty());
    let is_single = policy == "SingleStack" || !policy.is_set() && defaults_to_single;
    // An update is spared, because the API server fills in or trims these fields from the stored Service.
    check
        .that(policy)
        .one_of(&["SingleStack", "PreferDualStack", "RequireDualStack"])
        .when(is_create && is_single)
        .holds(has_one_family, "must be PreferDualStack or RequireDualStack for two families");
}

pub fn check_external_addresses(service: Service<'_>, check: &mut Check) {
    const REASON: &str = "unless type is LoadBalancer";
    let spec = service.spec();
    for address in spec.external_ips() {
        check.that(address).is(LEGACY_IP_ADDRESS).is(ROUTABLE);
    }
    let ranges = spec.load_balancer_source_ranges();
    check.that(ranges).when(!spec.is("LoadBalancer")).unset(REASON);
    for range in ranges {
        check.that(range).must_be(LEGACY_CIDR.expected, |range| LEGACY_CIDR.accepts(range.get().trim()));
    }
    if ranges.is_empty() {
        let annotation = service.metadata().annotations().entry(SOURCE_RANGES);
        check.that(annotation).when(!spec.is("LoadBalancer")).unset(REASON);
        check.that(annotation).must_be("ranges like 10.0.0.0/16, with commas between them", |list| {
            list.get().trim().is_empty() || list.get().split(',').all(|range| LEGACY_CIDR.accepts(range.trim()))
        });
    }
}

/// Checks that an update keeps the cluster IPs. If the old manifest names none, one was assigned: it is unknown, but it
/// is not `None`.
pub fn check_address_change<'a>(new: Spec<'a>, old: Spec<'a>, check: &mut Check) {
    let address = new.cluster_ip();
    if old.cluster_ip().is_set() {
        check.that(address).when(address.is_set()).advising(&RECREATE).immutable(old.cluster_ip());
    } else {
        check.that(address).advising(&RECREATE).holds(!new.is_headless(), "cannot become None once it is assigned");
    }
    if old.is_headless() {
        check
            .that(new.type_())
            .advising(&RECREATE)
            .holds(!new.has_node_ports(), "cannot be changed in a headless Service");
        return;
    }
    for (address, was) in new.cluster_ips().iter().zip(old.cluster_ips()).skip(1) {
        check.that(address).advising(&RECREATE).immutable(was);
    }
    if let Some(family) = new.ip_families().first()
        && let Some(was) = old.ip_families().first()
    {
        check.that(family).advising(&RECREATE).immutable(was);
    }
}
