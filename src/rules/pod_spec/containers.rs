//! Containers of each type, and their ports.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::types::{Container, EphemeralContainer, PodSpec};
use super::volumes::Volumes;
use super::{SpecOwner, Standard, env, mounts, probes, require_within, resources, security};
use crate::admission::Check;
use crate::document::{Any, List, View};
use crate::formats::names::{DNS_LABEL, PORT_NAME};
use crate::rules::Difference;

pub const PULL_POLICIES: &[&str] = &["Always", "IfNotPresent", "Never"];
pub const PORTS: RangeInclusive<i64> = 1..=65535;
pub const PROTOCOLS: &[&str] = &["TCP", "UDP", "SCTP"];
pub const DEFAULT_GRACE_SECONDS: i64 = 30;

/// What a container's checks need to know of its pod, read once.
pub struct Surroundings<'a> {
    volumes: Volumes<'a>,
    resource_claims: HashSet<&'a str>,
    grace_seconds: i64,
    never_restarts: bool,
    host_users: bool,
    /// Whether a port with no `hostPort` takes its `containerPort` on the host, as in a Pod on the host's network.
    defaults_host_ports: bool,
    standard: Standard,
}

impl<'a> Surroundings<'a> {
    pub fn of(spec: PodSpec<'a>, owner: SpecOwner, volumes: Volumes<'a>, standard: Standard) -> Self {
        Self {
            volumes,
            standard,
            resource_claims: spec.resource_claims().iter().map(|claim| claim.name().get()).collect(),
            grace_seconds: spec.termination_grace_period_seconds().opt().unwrap_or(DEFAULT_GRACE_SECONDS),
            never_restarts: spec.restart_policy() == "Never",
            host_users: spec.host_users().opt().unwrap_or(true),
            defaults_host_ports: owner == SpecOwner::Pod && spec.host_network().get(),
        }
    }

    /// The pod in which Kruise checks sidecars, which sets nothing but `volumes`.
    pub fn with_only(volumes: Volumes<'a>, standard: Standard) -> Self {
        Self {
            volumes,
            standard,
            resource_claims: HashSet::new(),
            grace_seconds: DEFAULT_GRACE_SECONDS,
            never_restarts: false,
            host_users: true,
            defaults_host_ports: false,
        }
    }
}

pub fn check_containers<'a>(
    init_containers: List<'a, Container<'a>>,
    containers: List<'a, Container<'a>>,
    pod: &Surroundings<'a>,
    check: &mut Check,
) {
    check.unique(containers.iter().chain(init_containers).map(|container| container.name()));
    for container in init_containers {
        check_in_pod(container, pod, check);
        pod.standard.gated_checks(check, |check| _ = check.that(container.restart_policy()).one_of(&["Always"]));
        if pod.standard.is_kruise() {
            check.that(container.resize_policy()).unset("on an init container");
        } else {
            check_resize_policy(container, pod, check);
        }
        if container.is_native_sidecar() {
            probes::check_probes_and_hooks(container, pod.grace_seconds, pod.standard, check);
        } else {
            forbid_probes_and_hooks(container, "on an init container without restartPolicy: Always", check);
        }
        // Init containers run one at a time, so each may use the ports of another.
        check_host_ports([container], pod, check);
    }
    for container in containers {
        check_in_pod(container, pod, check);
        let policy = container.restart_policy();
        pod.standard.gated_checks(check, |check| _ = check.that(policy).unset("except on an init container"));
        check_resize_policy(container, pod, check);
        probes::check_probes_and_hooks(container, pod.grace_seconds, pod.standard, check);
    }
    check_host_ports(containers, pod, check);
}

/// Makes Kruise's checks of an EphemeralJob's containers, which get no defaults and join pods with unknown volumes.
pub fn check_ephemeral_containers<'a>(
    containers: List<'a, EphemeralContainer<'a>>,
    standard: Standard,
    check: &mut Check,
) {
    const REASON: &str = "on an ephemeral container";
    check.unique(containers.iter().map(|container| container.name()));
    for container in containers.iter().map(|container| *container) {
        check_alone(container, true, standard, check);
        check_image(container, check);
        check.that(container.image_pull_policy()).advising(&"set it to IfNotPresent or Always").required();
        check.that(container.termination_message_policy()).advising(&"set it to File").required();
        for reference in container.env().iter().filter_map(|variable| variable.value_from().field_ref().if_set()) {
            check.that(reference.api_version()).advising(&"set it to v1").required();
        }
        forbid_probes_and_hooks(container, REASON, check);
        check.that(container.restart_policy()).unset(REASON);
        // Even an empty list or map counts here, since nothing has re-encoded the object.
        let resources =
            ["limits", "requests", "claims"].map(|name| container.resources().cast::<Any<'a>>().field(name));
        for field in [container.ports().cast(), container.resize_policy().cast()].into_iter().chain(resources) {
            check.that(field).holds(!field.is_present(), format_args!("must not be set {REASON}"));
        }
        for mount in container.volume_mounts() {
            check.that(mount.sub_path()).unset(REASON);
            check.that(mount.sub_path_expr()).unset(REASON);
        }
    }
}

/// Checks a pod's ephemeral containers, both alone and against its volumes and the names of its other containers.
pub fn check_ephemeral_containers_in_pod<'a>(spec: PodSpec<'a>, pod: &Surroundings<'a>, check: &mut Check) {
    check_ephemeral_containers(spec.ephemeral_containers(), pod.standard, check);
    let others: HashSet<&str> =
        spec.init_containers().iter().chain(spec.containers()).map(|container| container.name().get()).collect();
    for container in spec.ephemeral_containers() {
        let name = container.name();
        check.that(name).holds(!others.contains(name.get()), format_args!("{name} is the name of another container"));
        check
            .that(container.target_container_name())
            .must_be("the name of one of the pod's containers", |target| others.contains(target.get()));
        mounts::check_mounts_and_devices(*container, &pod.volumes, pod.standard, check);
    }
}

/// Kubernetes makes this check of a pod's image, and not of a template's.
pub fn check_image(container: Container<'_>, check: &mut Check) {
    check.that(container.image()).must_be("free of spaces at either end", |image| image.get().trim() == image.get());
}

/// Makes the checks that need nothing of the pod but its `hostUsers`.
fn check_alone(container: Container<'_>, host_users: bool, standard: Standard, check: &mut Check) {
    check.that(container.name()).required().is(DNS_LABEL);
    check.that(container.image()).required();
    check.that(container.image_pull_policy()).one_of(PULL_POLICIES);
    check.that(container.termination_message_policy()).one_of(&["File", "FallbackToLogsOnError"]);
    env::check_env(container, standard, check);
    security::check_container_security(container.security_context(), host_users, standard, check);
}

/// Makes the checks that init containers and regular ones share.
fn check_in_pod<'a>(container: Container<'a>, pod: &Surroundings<'a>, check: &mut Check) {
    check_alone(container, pod.host_users, pod.standard, check);
    check_ports(container, check);
    mounts::check_mounts_and_devices(container, &pod.volumes, pod.standard, check);
    resources::check_resources(container.resources(), &pod.resource_claims, check);
}

fn check_ports(container: Container<'_>, check: &mut Check) {
    for port in container.ports() {
        check.that(port.name()).is(PORT_NAME);
        require_within(port.container_port(), PORTS, check);
        check.that(port.host_port()).within(PORTS);
        check.that(port.protocol()).one_of(PROTOCOLS);
    }
    check.unique(container.ports().iter().map(|port| port.name()));
}

fn check_host_ports<'a>(
    containers: impl IntoIterator<Item = Container<'a>>,
    pod: &Surroundings<'_>,
    check: &mut Check,
) {
    let ports = containers.into_iter().flat_map(|container| container.ports());
    check.unique_by(ports.filter_map(|port| {
        let is_defaulted = pod.defaults_host_ports && !port.host_port().is_set();
        let number = if is_defaulted { port.container_port() } else { port.host_port().if_set()? };
        Some((number, (port.protocol().or("TCP"), port.host_ip().get(), number.get())))
    }));
}

fn check_resize_policy(container: Container<'_>, pod: &Surroundings<'_>, check: &mut Check) {
    for policy in container.resize_policy() {
        check.that(policy.resource_name()).required().one_of(&["cpu", "memory"]);
        let restart = policy.restart_policy();
        if check.that(restart).required().one_of(&["NotRequired", "RestartContainer"]).ok() && pod.never_restarts {
            pod.standard.checks_since(Difference::TemplateChecks, check, |check| {
                check
                    .that(restart)
                    .must_be("NotRequired when the pod's restartPolicy is Never", |policy| policy == "NotRequired");
            });
        }
    }
    check.unique(container.resize_policy().iter().map(|policy| policy.resource_name()));
}

fn forbid_probes_and_hooks(container: Container<'_>, reason: &str, check: &mut Check) {
    check.that(container.lifecycle()).unset(reason);
    for probe in [container.liveness_probe(), container.readiness_probe(), container.startup_probe()] {
        check.that(probe).unset(reason);
    }
}
