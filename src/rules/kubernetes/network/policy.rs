//! NetworkPolicies.

use k8s_openapi::api::networking::v1 as api;

use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{View, views};
use crate::formats::cidr::{Cidr, LEGACY_CIDR};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite};
use crate::rules::kubernetes::kinds::resource_of;
use crate::rules::kubernetes::writes;
use crate::rules::metadata::check_selector;
use crate::rules::pod_spec::{PORTS, PROTOCOLS, Standard, check_port};
use crate::rules::{Action, Rule, rule};

pub const NETWORK_POLICY: Rule = Rule {
    summary: "A NetworkPolicy has valid peers and ports",
    why: "A peer has either selectors or an `ipBlock`, whose exceptions must lie inside its range. `endPort` needs a \
          `port` that is a number, and cannot be below it.",
    targets: &[writes(resource_of::<api::NetworkPolicy>())],
    action: Action::Validate(|cx, check| KindChecks::new(NetworkPolicy::SHAPE, validate).judge(cx, check)),
    ..rule!("kubernetes/networkpolicy")
};

views! {
    struct NetworkPolicy { spec: Spec }
    struct Spec { pod_selector: LabelSelector, ingress: [Traffic], egress: [Traffic], policy_types: [Text] }
    struct Traffic { ports: [PolicyPort], from: [Peer], to: [Peer] }
    struct PolicyPort { protocol: Text = pointer, port: IntOrString = pointer, end_port: Int32 = pointer }
    struct Peer {
        pod_selector: LabelSelector = pointer, namespace_selector: LabelSelector = pointer, ip_block: Block = pointer,
    }
    struct Block { cidr: Text, except: [Text] }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<NetworkPolicy<'_>>().spec();
    write.standard.late_checks(check, |check| check_selector(spec.pod_selector(), check));
    for traffic in spec.ingress().iter().chain(spec.egress()) {
        for port in traffic.ports() {
            check_port_range(port, check);
        }
        for peer in traffic.from().iter().chain(traffic.to()) {
            check_peer(peer, write.standard, check);
        }
    }
    check.that(spec.policy_types()).at_most_items(2);
    for type_ in spec.policy_types() {
        check.that(type_).one_of(&["Ingress", "Egress"]);
    }
}

fn check_port_range(port: PolicyPort<'_>, check: &mut Check) {
    check.that(port.protocol()).one_of(PROTOCOLS);
    if port.port().is_set() {
        check_port(port.port(), check);
    }
    match port.port().int() {
        Some(first) => check.that(port.end_port()).within(first..=*PORTS.end()),
        None => check.that(port.end_port()).unset("unless port is a number"),
    };
}

fn check_peer(peer: Peer<'_>, standard: Standard, check: &mut Check) {
    let selectors = [peer.pod_selector(), peer.namespace_selector()];
    for selector in selectors {
        standard.late_checks(check, |check| check_selector(selector, check));
    }
    let has_selector = selectors.iter().any(View::is_set);
    let Some(block) = peer.ip_block().if_set() else {
        check.that(peer).holds(has_selector, "needs podSelector, namespaceSelector or ipBlock");
        return;
    };
    check.that(block).when(has_selector).advising(&"make it a peer of its own").unset("together with a selector");
    check.that(block.cidr()).required().is(LEGACY_CIDR);
    let Some(whole) = Cidr::parse_legacy(block.cidr().get()) else { return };
    for exception in block.except() {
        check.that(exception).is(LEGACY_CIDR).must_be(format_args!("a smaller range inside {whole}"), |exception| {
            Cidr::parse_legacy(exception.get()).is_some_and(|part| whole.strictly_contains(part))
        });
    }
}
