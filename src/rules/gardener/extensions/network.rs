//! Network: the pod and service ranges of a Shoot.

use super::types::CommonSpec;
use crate::admission::Check;
use crate::document::{View, views};
use crate::rules::gardener::ranges::{IPV4, IPV6, check_disjoint, check_ip_families, check_range};
use crate::rules::resources::NETWORK;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const RANGES: Rule = Rule {
    summary: "A Network's pod and service ranges are well formed, of its IP families, and do not overlap",
    why: "The network plugin of a Shoot is configured from these ranges, and they cannot be changed later. With IPv6 \
          as the only family they may overlap.",
    targets: &[Target::writes(NETWORK)],
    action: Action::Validate(check_ranges),
    ..rule!("gardener/network-ranges")
};

views! {
    struct Network { spec: Spec }
    pub struct Spec: CommonSpec {
        pod_cidr "podCIDR": Text = always, service_cidr "serviceCIDR": Text = always, ip_families: [Text],
    }
}

fn check_ranges(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<Network<'_>>()?.spec();
    let family = check_ip_families(spec.ip_families(), check);
    check.that(spec.pod_cidr()).required();
    let pods = check_range(spec.pod_cidr(), family, check);
    check.that(spec.service_cidr()).required();
    let services = check_range(spec.service_cidr(), family, check);
    if let (Some(pods), Some(services)) = (pods, services)
        && family != Some(IPV6)
    {
        check_disjoint(services, pods, check);
    }
    Ok(())
}

pub fn check_family_change<'a>(new: Spec<'a>, old: Spec<'a>, check: &mut Check) {
    let new = new.ip_families();
    let old = old.ip_families();
    let can_migrate =
        [new, old].iter().all(|families| families.texts().eq([IPV4]) || families.texts().eq([IPV4, IPV6]));
    check.that(new).holds(can_migrate || new.same(old), "can only be changed from [IPv4] to [IPv4, IPv6], and back");
}
