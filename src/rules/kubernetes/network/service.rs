//! Services: their type, ports and traffic settings.

use super::service_addresses::{check_address_change, check_cluster_addresses, check_external_addresses};
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Document, Int32, View, views};
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN, QUALIFIED_NAME};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, RECREATE};
use crate::rules::kubernetes::writes;
use crate::rules::metadata::check_labels;
use crate::rules::pod_spec::{PORTS, PROTOCOLS, check_port, require_within};
use crate::rules::{Action, Rule, resources, rule};

pub const SERVICE: Rule = Rule {
    summary: "A Service's ports, addresses and settings fit its type",
    why: "Several ports need names, and many fields belong to one type of Service. An update cannot change the cluster \
          IP, or make a Service headless. A node port outside 30000 to 32767 draws a warning, as a cluster can have \
          another range.",
    targets: &[writes(resources::SERVICE)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/service")
};

const CHECKS: KindChecks = KindChecks { check_change, ..KindChecks::new(Service::SHAPE, validate) };

const TOPOLOGY_MODE: &str = "service.kubernetes.io/topology-mode";
const TOPOLOGY_HINTS: &str = "service.kubernetes.io/topology-aware-hints";

views! {
    pub struct Service { metadata: ObjectMeta, spec: Spec }
    pub struct Spec {
        ports: [ServicePort], selector: {Text}, cluster_ip "clusterIP": Text, cluster_ips "clusterIPs": [Text],
        type_: Text, external_ips "externalIPs": [Text], session_affinity: Text, load_balancer_source_ranges: [Text],
        external_name: Text, external_traffic_policy: Text, health_check_node_port: Int32,
        session_affinity_config: AffinityConfig = pointer, ip_families: [Text], ip_family_policy: Text = pointer,
        allocate_load_balancer_node_ports: Bool = pointer, load_balancer_class: Text = pointer,
        internal_traffic_policy: Text = pointer, traffic_distribution: Text = pointer,
    }
    pub struct ServicePort {
        name: Text, protocol: Text, app_protocol: Text = pointer, port: Int32, target_port: IntOrString,
        node_port: Int32,
    }
    pub struct AffinityConfig { client_ip "clientIP": ClientIpConfig = pointer }
    pub struct ClientIpConfig { timeout_seconds: Int32 = pointer }
}

impl Spec<'_> {
    pub fn is(&self, type_: &str) -> bool {
        self.type_().or("ClusterIP") == type_
    }

    pub fn is_headless(&self) -> bool {
        self.cluster_ip() == "None"
    }

    pub fn has_node_ports(&self) -> bool {
        self.is("NodePort") || self.is("LoadBalancer")
    }

    fn is_reached_from_outside(&self) -> bool {
        self.has_node_ports() || self.is("ClusterIP") && self.external_ips().is_set()
    }

    fn has_health_check(&self) -> bool {
        self.is("LoadBalancer") && self.external_traffic_policy() == "Local"
    }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let service: Service<'_> = write.object();
    let spec = service.spec();
    let old = write.old::<Service<'_>>().map(|old| old.spec());
    if !check.that(spec.type_()).one_of(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"]).ok() {
        return;
    }
    if spec.is("ExternalName") {
        check.that(spec.external_name()).required().must_be(DNS_SUBDOMAIN.expected, |name| {
            DNS_SUBDOMAIN.accepts(name.get().strip_suffix('.').unwrap_or(name.get()))
        });
    } else {
        // An update that names no cluster IP keeps the old one.
        let is_headless = spec.is_headless() || old.is_some_and(|old| old.is_headless());
        check.that(spec.ports()).when(!is_headless).required();
        check_cluster_addresses(spec, write.is_create(), check);
    }
    check_ports(spec, check);
    check_labels(spec.selector(), check);
    check_external_addresses(service, check);
    check_traffic(service, check);
    check_fields_of_other_types(spec, old, check);
}

fn check_ports(spec: Spec<'_>, check: &mut Check) {
    let ports = spec.ports();
    for port in ports {
        let is_named = port.name().is_set() || ports.len() == 1;
        check.that(port.name()).holds(is_named, "is required when there are several ports").is(DNS_LABEL);
        require_within(port.port(), PORTS, check);
        check.that(port.protocol()).one_of(PROTOCOLS);
        check.that(port.app_protocol()).is(QUALIFIED_NAME);
        if port.target_port().is_set() && port.target_port().text() != Some("") {
            check_port(port.target_port(), check);
        }
        if spec.has_node_ports() {
            check_node_port(port.node_port(), check);
        }
    }
    check.unique(ports.iter().map(|port| port.name()));
    check_unique_for_protocol(spec, ServicePort::port, check);
    check_unique_for_protocol(spec, ServicePort::node_port, check);
}

/// Checks that no two ports with the same protocol have the same `number`.
fn check_unique_for_protocol<'a>(spec: Spec<'a>, number: fn(&ServicePort<'a>) -> Int32<'a>, check: &mut Check) {
    let numbered = spec.ports().iter().filter(|port| number(port).is_set());
    check.unique_by(numbered.map(|port| {
        let key = (number(&port).get(), port.protocol().or("TCP"));
        (number(&port), key)
    }));
}

fn check_node_port(port: Int32<'_>, check: &mut Check) {
    let expected = "from 30000 to 32767, unless the cluster has another range";
    check.as_warnings(|check| _ = check.that(port).must_be(expected, |port| (30000..=32767).contains(&port.get())));
}

fn check_traffic(service: Service<'_>, check: &mut Check) {
    let spec = service.spec();
    check.that(spec.session_affinity()).one_of(&["None", "ClientIP"]);
    let timeout = spec.session_affinity_config().client_ip().timeout_seconds();
    check.that(timeout).when(spec.session_affinity() == "ClientIP").within(1..=86400);
    check.that(spec.external_traffic_policy()).one_of(&["Cluster", "Local"]);
    check.that(spec.internal_traffic_policy()).one_of(&["Cluster", "Local"]);
    check.that(spec.traffic_distribution()).one_of(&["PreferClose", "PreferSameZone", "PreferSameNode"]);
    check.that(spec.load_balancer_class()).is(QUALIFIED_NAME);
    if spec.has_health_check() {
        check_node_port(spec.health_check_node_port(), check);
    }
    let annotations = service.metadata().annotations();
    if let Some(hints) = annotations.find(TOPOLOGY_HINTS) {
        let expected = format_args!("the same as {TOPOLOGY_HINTS}");
        check.that(annotations.entry(TOPOLOGY_MODE)).must_be(expected, |mode| mode == hints);
    }
}

/// Denies the fields that belong to other types of Service. An update that changes the type may keep the old type's
/// fields as they were, because the API server then drops them.
fn check_fields_of_other_types<'a>(spec: Spec<'a>, old: Option<Spec<'a>>, check: &mut Check) {
    let mut fields = OtherTypes { spec, old, check };
    let has_address = |spec: &Spec<'a>| !spec.is("ExternalName");
    fields.only_if(has_address, Spec::cluster_ip, "when type is ExternalName");
    fields.only_if(has_address, Spec::cluster_ips, "when type is ExternalName");
    fields.only_if(has_address, Spec::ip_families, "when type is ExternalName");
    fields.only_if(has_address, Spec::ip_family_policy, "when type is ExternalName");
    let is_balanced = |spec: &Spec<'a>| spec.is("LoadBalancer");
    fields.only_if(is_balanced, Spec::allocate_load_balancer_node_ports, "unless type is LoadBalancer");
    fields.only_if(is_balanced, Spec::load_balancer_class, "unless type is LoadBalancer");
    let reason = "without node ports or externalIPs";
    fields.only_if(Spec::is_reached_from_outside, Spec::external_traffic_policy, reason);
    let reason = "unless type is LoadBalancer and externalTrafficPolicy is Local";
    fields.only_if(Spec::has_health_check, Spec::health_check_node_port, reason);
    if spec.is("ClusterIP") && !old.is_some_and(|old| old.has_node_ports()) {
        for port in spec.ports() {
            check.that(port.node_port()).unset("unless type is NodePort or LoadBalancer");
        }
    }
}

/// Checks the fields that only some types of Service may have.
struct OtherTypes<'a, 'c> {
    spec: Spec<'a>,
    old: Option<Spec<'a>>,
    check: &'c mut Check,
}

impl<'a> OtherTypes<'a, '_> {
    /// `field` may be set only in a Service to which it `applies`.
    fn only_if<V: View<'a>>(&mut self, applies: impl Fn(&Spec<'a>) -> bool, field: fn(&Spec<'a>) -> V, reason: &str) {
        let value = field(&self.spec);
        // What the old manifest leaves out, the API server may have filled in with this value.
        let is_dropped =
            self.old.is_some_and(|old| applies(&old) && (!field(&old).is_set() || field(&old).same(value)));
        self.check.that(value).when(!applies(&self.spec) && !is_dropped).unset(reason);
    }
}

fn check_change(new: &Document, old: &Document, check: &mut Check) {
    let new = new.view::<Service<'_>>().spec();
    let old = old.view::<Service<'_>>().spec();
    if !new.is("ExternalName") && !old.is("ExternalName") {
        check_address_change(new, old, check);
    }
    if new.is("LoadBalancer") && old.is("LoadBalancer") {
        // A cloud's webhook often sets the class, so one that appears may be what is stored already.
        let is_known = new.load_balancer_class().is_set() == old.load_balancer_class().is_set();
        check.only_warn_if(!is_known, |check| {
            check.that(new.load_balancer_class()).advising(&RECREATE).immutable(old.load_balancer_class());
        });
    }
    let port = new.health_check_node_port();
    let old_port = old.health_check_node_port();
    check.that(port).when(new.has_health_check() && port.is_set() && old_port.is_set()).immutable(old_port);
}
