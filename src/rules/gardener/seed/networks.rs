//! A Seed's own ranges, and those that it gives Shoots by default.

use std::sync::LazyLock;

use super::SEEDS_AND_TEMPLATES;
use super::judged::{Form, JudgedSeed, judge};
use super::types::Networks;
use crate::admission::Check;
use crate::document::Text;
use crate::formats::cidr::Cidr;
use crate::rules::gardener::ranges::{RangeField, check_disjoint, check_ip_families, check_range};
use crate::rules::{Action, Rule, rule};

pub const NETWORKS: Rule = Rule {
    summary: "A Seed's ranges are well formed, of its IP families, and overlap neither each other nor a reserved range",
    why: "Traffic between a control plane and its Shoot is routed by these ranges, and most cannot be changed later. \
          In `v1beta1`, an IPv4 range of `shootDefaults` may overlap the Seed's own, the IPv4 service range is a `/8` \
          at most, and 240.0.0.0/8 to 244.0.0.0/8 and fd8f:6d53:b97a:1::/96 are reserved. In `v1alpha1` no two \
          ranges overlap, and none is reserved.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_networks)),
    ..rule!("gardener/seed-networks")
};

/// The shortest prefix of an IPv4 service range. Each of its addresses must fit into the `/8` that kube-apiservers are
/// mapped to.
const SHORTEST_SERVICE_PREFIX: u32 = 8;

/// The ranges that Gardener keeps for itself, each with its purpose.
static RESERVED: LazyLock<Vec<(Cidr, &str)>> = LazyLock::new(|| {
    let ranges = [
        ("fd8f:6d53:b97a:1::/96", "its VPN"),
        ("240.0.0.0/8", "mapping kube-apiservers"),
        ("241.0.0.0/8", "mapping the pods of Seeds"),
        ("242.0.0.0/8", "mapping the nodes of Shoots"),
        ("243.0.0.0/8", "mapping the services of Shoots"),
        ("244.0.0.0/8", "mapping the pods of Shoots"),
    ];
    ranges.into_iter().filter_map(|(range, purpose)| Some((Cidr::parse(range)?, purpose))).collect()
});

impl<'a> Networks<'a> {
    pub fn own_ranges(&self) -> [Text<'a>; 3] {
        [self.pods(), self.services(), self.nodes()]
    }

    pub fn shoot_ranges(&self) -> [Text<'a>; 2] {
        [self.shoot_defaults().pods(), self.shoot_defaults().services()]
    }
}

fn check_networks(judged: JudgedSeed<'_>, check: &mut Check) {
    let networks = judged.spec().networks();
    let has_current_version = judged.form != Form::V1alpha1;
    let family = if has_current_version { check_ip_families(networks.ip_families(), check) } else { None };
    check.that(networks.pods()).when(!judged.is_template()).required();
    check.that(networks.services()).when(!judged.is_template()).required();

    let pods = check_range(networks.pods(), family, check);
    let services = check_range(networks.services(), family, check);
    let nodes = check_range(networks.nodes(), family, check);
    let shoot_pods = check_range(networks.shoot_defaults().pods(), family, check);
    let shoot_services = check_range(networks.shoot_defaults().services(), family, check);
    let own = [pods, services, nodes];
    let for_shoots = [shoot_pods, shoot_services];
    check_all_disjoint(&own, check);
    check_all_disjoint(&for_shoots, check);
    for shoot_range in for_shoots.into_iter().flatten() {
        // In the release that `v1beta1` follows, the VPN maps a Shoot's IPv4 ranges out of the Seed's way.
        if has_current_version && shoot_range.range.is_ipv4() {
            continue;
        }
        for own_range in own.into_iter().flatten() {
            check_disjoint(shoot_range, own_range, check);
        }
    }
    if !has_current_version {
        return;
    }
    if let Some(services) = services {
        check_service_range_size(services, check);
    }
    for range in own.into_iter().chain(for_shoots).flatten() {
        check_not_reserved(range, check);
    }
}

fn check_service_range_size(RangeField { field, range }: RangeField<'_>, check: &mut Check) {
    check
        .that(field)
        .when(range.is_ipv4())
        .must_be("a /8 or smaller", |_| range.written_prefix >= SHORTEST_SERVICE_PREFIX);
}

/// Checks each pair of the ranges that are there, and blames the later of two that overlap.
fn check_all_disjoint(ranges: &[Option<RangeField<'_>>], check: &mut Check) {
    let mut remaining = ranges.iter().flatten();
    while let Some(earlier) = remaining.next() {
        for later in remaining.clone() {
            check_disjoint(*later, *earlier, check);
        }
    }
}

fn check_not_reserved(RangeField { field, range }: RangeField<'_>, check: &mut Check) {
    if let Some((reserved, purpose)) = RESERVED.iter().find(|(reserved, _)| reserved.overlaps(range)) {
        check.deny(field, format_args!("{field} overlaps {reserved}, which Gardener reserves for {purpose}"));
    }
}
