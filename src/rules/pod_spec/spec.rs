//! A pod as a whole: which checks apply to a template, and which to a SidecarSet's part of a pod.

use super::claims::check_generated_claims;
use super::containers::{self, Surroundings};
use super::types::{Container, PodSpec, PodTemplateSpec, Volume};
use super::volumes::{self, Claims};
use super::{SpecOwner, Standard, annotations, dns, platform, probes, resources, scheduling, security};
use crate::admission::Check;
use crate::document::{List, View};
use crate::formats::names::{DNS_SUBDOMAIN, QUALIFIED_NAME};
use crate::rules::Release;

/// The name of the pod in which Kruise checks sidecars.
const SIDECARS_POD: &str = "test";

/// Makes Kubernetes' checks of a template, as `release` of Kruise has them.
pub fn check_template<'a>(template: PodTemplateSpec<'a>, claims: Claims<'a>, release: Release, check: &mut Check) {
    annotations::check_template_metadata(template, release, check);
    check_template_spec(template, claims, release, check);
}

/// Makes the checks of a template that [`check_template_metadata`](super::check_template_metadata) does not.
pub fn check_template_spec<'a>(template: PodTemplateSpec<'a>, claims: Claims<'a>, release: Release, check: &mut Check) {
    check_template_pod(template.spec(), claims, release, check);
    annotations::check_profiles_agree(template, SpecOwner::Template, check);
}

/// Kruise checks a patched template as the spec of a running pod, which may have ephemeral containers.
pub fn check_patched_pod(pod: PodTemplateSpec<'_>, release: Release, check: &mut Check) {
    let standard = Standard::Kruise(release);
    let spec = pod.spec();
    let surroundings = check_containers_and_volumes(spec, SpecOwner::Template, Claims::None, standard, check);
    containers::check_ephemeral_containers_in_pod(spec, &surroundings, check);
    check_generated_claims(pod.metadata().name().get(), spec.volumes(), check);
    check_settings(spec, standard, check);
}

/// Makes the checks that the API server has for a Pod and a template alike. The caller checks the labels, and the form
/// of the annotations.
pub fn check_pod<'a>(
    pod: PodTemplateSpec<'a>,
    owner: SpecOwner,
    claims: Claims<'a>,
    standard: Standard,
    check: &mut Check,
) {
    annotations::check_known_annotations(pod, standard, check);
    check_containers_and_volumes(pod.spec(), owner, claims, standard, check);
    check_settings(pod.spec(), standard, check);
    annotations::check_profiles_agree(pod, owner, check);
}

fn check_template_pod<'a>(spec: PodSpec<'a>, claims: Claims<'a>, release: Release, check: &mut Check) {
    check_containers_and_volumes(spec, SpecOwner::Template, claims, Standard::Kruise(release), check);
    check.that(spec.ephemeral_containers()).advising(&"use an EphemeralJob").unset("in a template");
    check_settings(spec, Standard::Kruise(release), check);
}

fn check_containers_and_volumes<'a>(
    spec: PodSpec<'a>,
    owner: SpecOwner,
    claims: Claims<'a>,
    standard: Standard,
    check: &mut Check,
) -> Surroundings<'a> {
    let volumes = volumes::check_volumes(spec.volumes(), claims, standard, check);
    let pod = Surroundings::of(spec, owner, volumes, standard);
    check.that(spec.containers()).required();
    containers::check_containers(spec.init_containers(), spec.containers(), &pod, check);
    // A template may hold an image with spaces around it, though its pods will be refused.
    for container in spec.all_containers() {
        check.as_warnings(|check| containers::check_image(container, check));
    }
    pod
}

fn check_settings(spec: PodSpec<'_>, standard: Standard, check: &mut Check) {
    check.that(spec.restart_policy()).one_of(&["Always", "OnFailure", "Never"]);
    check.that(spec.active_deadline_seconds()).within(1..=i32::MAX.into());
    check.that(spec.service_account_name().if_set().unwrap_or_else(|| spec.service_account())).is(DNS_SUBDOMAIN);
    check.that(spec.runtime_class_name()).is(DNS_SUBDOMAIN);
    for gate in spec.readiness_gates() {
        check.that(gate.condition_type()).required().is(QUALIFIED_NAME);
    }
    resources::check_pod_resources(spec, standard, check);
    dns::check_network(spec, standard, check);
    scheduling::check_scheduling(spec, standard, check);
    security::check_pod_security(spec, standard, check);
    platform::check_platform(spec, check);
}

/// Checks a SidecarSet's parts as a pod made of them alone. A startup probe must spell out what other probes get by
/// default. A mount must name one of `volumes`, as in Kruise.
pub fn check_sidecars<'a>(
    init_containers: List<'a, Container<'a>>,
    containers: List<'a, Container<'a>>,
    volumes: List<'a, Volume<'a>>,
    release: Release,
    check: &mut Check,
) {
    let standard = Standard::Kruise(release);
    let pod = Surroundings::with_only(volumes::check_volumes(volumes, Claims::None, standard, check), standard);
    containers::check_containers(init_containers, containers, &pod, check);
    check_generated_claims(SIDECARS_POD, volumes, check);
    for container in init_containers.iter().chain(containers) {
        containers::check_image(container, check);
        probes::require_startup_defaults(container.startup_probe(), check);
        let host_process = container.security_context().windows_options().host_process();
        check.that(host_process).holds(!host_process.get(), "cannot be true in a sidecar, as it needs hostNetwork");
    }
}
