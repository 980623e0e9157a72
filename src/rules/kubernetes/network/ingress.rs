//! Ingresses.

use crate::admission::Check;
use crate::document::{View, views};
use crate::formats::Format;
use crate::formats::cidr::LEGACY_IP_ADDRESS;
use crate::formats::names::{DNS_SUBDOMAIN, PORT_NAME};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite};
use crate::rules::kubernetes::names::{PATH_SEGMENT, SERVICE_NAME};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::PORTS;
use crate::rules::pod_spec::types::TypedLocalObjectReference;
use crate::rules::{Action, Rule, resources, rule};

pub const INGRESS: Rule = Rule {
    summary: "An Ingress has valid hosts, paths and backends",
    why: "It needs rules or a default backend. A host is a DNS name, a path is absolute and has a `pathType`, and a \
          backend is a resource, or a Service with one port.",
    targets: &[writes(resources::INGRESS)],
    action: Action::Validate(|cx, check| KindChecks::new(Ingress::SHAPE, validate).judge(cx, check)),
    ..rule!("kubernetes/ingress")
};

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

const HOST: Format = Format {
    expected: "a lowercase DNS name like shop.example.com or *.example.com",
    accepts: |host| host.len() <= 253 && DNS_SUBDOMAIN.accepts(host.strip_prefix("*.").unwrap_or(host)),
};

const PLAIN_PATH: Format = Format {
    expected: "a path with no '//', no '.' or '..' step and no encoded '/'",
    accepts: |path| {
        !["//", "%2f", "%2F"].iter().any(|part| path.contains(part))
            && !path.split('/').any(|step| matches!(step, "." | ".."))
    },
};

views! {
    struct Ingress { spec: Spec }
    struct Spec {
        ingress_class_name: Text = pointer, default_backend: Backend = pointer, tls: [Tls], rules: [HostRule],
    }
    struct Tls { hosts: [Text], secret_name: Text }
    struct HostRule { host: Text, http: Http = pointer }
    struct Http { paths: [HttpPath] }
    struct HttpPath { path: Text, path_type: Text = pointer, backend: Backend }
    struct Backend { service: ServiceBackend = pointer, resource: TypedLocalObjectReference = pointer }
    struct ServiceBackend { name: Text, port: BackendPort }
    struct BackendPort { name: Text, number: Int32 }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<Ingress<'_>>().spec();
    check
        .that(spec.rules())
        .holds(spec.rules().is_set() || spec.default_backend().is_set(), "is required when there is no defaultBackend");
    if let Some(backend) = spec.default_backend().if_set() {
        check_backend(backend, check);
    }
    for rule in spec.rules() {
        check
            .that(rule.host())
            .is(HOST)
            .must_be("a name and no IP address", |host| !LEGACY_IP_ADDRESS.accepts(host.get()));
        check.that(rule.http().paths()).when(rule.http().is_set()).required();
        for http_path in rule.http().paths() {
            check_http_path(http_path, check);
        }
    }
    for tls in spec.tls() {
        for host in tls.hosts() {
            check.that(host).is(HOST);
        }
        write.standard.late_checks(check, |check| _ = check.that(tls.secret_name()).is(DNS_SUBDOMAIN));
    }
    let class = spec.ingress_class_name();
    check.that(class).is(DNS_SUBDOMAIN);
    check
        .that(write.object.metadata().annotations().entry(CLASS_ANNOTATION))
        .when(write.is_create() && class.is_set())
        .must_be("the same as spec.ingressClassName", |annotation| annotation.get() == class.get());
}

fn check_http_path(http_path: HttpPath<'_>, check: &mut Check) {
    check.that(http_path.path_type()).required().one_of(&["Exact", "Prefix", "ImplementationSpecific"]);
    check.that(http_path.path()).must_be("a path that starts with '/'", |path| path.get().starts_with('/'));
    check
        .that(http_path.path())
        .when(matches!(http_path.path_type().get(), "Exact" | "Prefix"))
        .required()
        .is(PLAIN_PATH);
    check_backend(http_path.backend(), check);
}

fn check_backend(backend: Backend<'_>, check: &mut Check) {
    check.exactly_one(backend, &["service", "resource"]);
    if let Some(service) = backend.service().if_set() {
        check.that(service.name()).required().is(SERVICE_NAME);
        check.exactly_one(service.port(), &["name", "number"]);
        check.that(service.port().name()).is(PORT_NAME);
        check.that(service.port().number()).within(PORTS);
    }
    if let Some(resource) = backend.resource().if_set() {
        check.that(resource.api_group()).is(DNS_SUBDOMAIN);
        check.that(resource.kind()).required().is(PATH_SEGMENT);
        check.that(resource.name()).required().is(PATH_SEGMENT);
    }
}
