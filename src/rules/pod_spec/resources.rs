//! Requests, limits and claims on devices.

use std::collections::{HashMap, HashSet};

use super::Standard;
use super::types::{PodSpec, ResourceClaim, ResourceRequirements};
use crate::admission::Check;
use crate::document::{Any, List, Map, Quantity, View};
use crate::formats::Format;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN, QUALIFIED_NAME};
use crate::formats::quantity::Amount;
use crate::rules::Difference;

type Amounts<'a> = Map<'a, Quantity<'a>>;

pub const CONTAINER_RESOURCE: Format = Format {
    expected: "cpu, memory, ephemeral-storage, hugepages-SIZE or a name like example.com/gpu",
    accepts: |name| ResourceClass::of(name).is_some(),
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum ResourceClass {
    /// A container may use more of it than it requests.
    Overcommittable,
    HugePages,
    /// It is counted in whole units, like `example.com/gpu`.
    Extended,
}

impl ResourceClass {
    fn of(name: &str) -> Option<Self> {
        match name.split_once('/') {
            None if matches!(name, "cpu" | "memory" | "ephemeral-storage") => Some(Self::Overcommittable),
            _ if !QUALIFIED_NAME.accepts(name) => None,
            None if name.starts_with("hugepages-") => Some(Self::HugePages),
            None => None,
            Some((domain, _)) if domain.ends_with("kubernetes.io") && name.starts_with("hugepages-") => {
                Some(Self::HugePages)
            }
            Some((domain, _)) if domain.ends_with("kubernetes.io") => Some(Self::Overcommittable),
            // A quota puts `requests.` before the name, and the result must still be a valid name.
            Some((domain, _)) if domain.starts_with("requests.") || "requests.".len() + domain.len() > 253 => None,
            Some(_) => Some(Self::Extended),
        }
    }
}

/// The amount as it is stored, rounded up to a thousandth.
fn stored(quantity: Quantity<'_>) -> Amount {
    quantity.get().rounded_up_to_millis()
}

pub fn check_resources(resources: ResourceRequirements<'_>, pod_claims: &HashSet<&str>, check: &mut Check) {
    let limits = resources.limits();
    let requests = resources.requests();
    check_amounts(limits.iter().chain(requests.iter()), check);
    check_requests_against_limits(requests, limits, check);
    check_resource_claims(resources.claims(), pod_claims, check);
}

pub fn check_pod_resources(spec: PodSpec<'_>, standard: Standard, check: &mut Check) {
    // The feature gate of `spec.resources` is off in Kubernetes 1.32.
    if !standard.is_kruise() && spec.resources().is_set() {
        check_shared_resources(spec, check);
    }
    check_amounts(spec.overhead().iter(), check);
    for claim in spec.resource_claims() {
        check.that(claim.name()).required().is(DNS_LABEL);
        // Until Kubernetes 1.31, the two names stood one level down.
        let source = if standard.has(Difference::Kubernetes1_32) {
            claim
        } else {
            claim.cast::<Any<'_>>().field("source").cast()
        };
        check.exactly_one(source, &["resourceClaimName", "resourceClaimTemplateName"]);
        check.that(source.resource_claim_name()).is(DNS_SUBDOMAIN);
        check.that(source.resource_claim_template_name()).is(DNS_SUBDOMAIN);
    }
    check.unique(spec.resource_claims().iter().map(|claim| claim.name()));
}

/// Checks `spec.resources`, which is what the pod's containers may use between them.
fn check_shared_resources(spec: PodSpec<'_>, check: &mut Check) {
    let limits = spec.resources().limits();
    let requests = spec.resources().requests();
    check.that(spec.resources()).when(spec.os().name() == "windows").unset("in a Windows pod");
    check.that(spec.resources().claims()).unset("except in a container");
    for (name, amount) in limits.iter().chain(requests.iter()) {
        let is_shareable = matches!(name, "cpu" | "memory") || name.starts_with("hugepages-");
        check.that(amount).holds(is_shareable, "the resource must be cpu, memory or hugepages-SIZE").not_negative();
    }
    for name in ["cpu", "memory"] {
        let limit = limits.entry(name);
        let millis = |amount: Quantity<'_>| stored(amount).in_units(-3).unwrap_or(0);
        let asked = spec.lasting_containers().map(|container| millis(container.resources().requests().entry(name)));
        let asked = asked.fold(0, i128::saturating_add);
        check
            .that(requests.entry(name))
            .must_be("at least what the containers request together", |request| millis(request) >= asked)
            .when(limit.is_set())
            .must_be(format_args!("at most its limit of {limit}"), |request| stored(request) <= stored(limit));
        for container in spec.containers() {
            check
                .that(container.resources().limits().entry(name))
                .when(limit.is_set())
                .must_be(format_args!("at most the pod's limit of {limit}"), |own| stored(own) <= stored(limit));
        }
    }
}

fn check_amounts<'a>(amounts: impl Iterator<Item = (&'a str, Quantity<'a>)> + Clone, check: &mut Check) {
    let has_cpu_or_memory = amounts.clone().any(|(name, _)| matches!(name, "cpu" | "memory"));
    for (name, quantity) in amounts {
        let class = ResourceClass::of(name);
        let amount = stored(quantity);
        check
            .that(quantity)
            .holds(class.is_some(), format_args!("the resource must be {}", CONTAINER_RESOURCE.expected))
            .must_be("at least 0", |_| !amount.is_negative())
            .must_be("a whole number", |_| class != Some(ResourceClass::Extended) || amount.is_whole())
            .holds(
                class != Some(ResourceClass::HugePages) || has_cpu_or_memory,
                "needs an amount of cpu or memory beside it",
            );
    }
}

fn check_requests_against_limits<'a>(requests: Amounts<'a>, limits: Amounts<'a>, check: &mut Check) {
    let by_name: HashMap<&str, Quantity<'a>> =
        if requests.is_empty() { HashMap::new() } else { limits.iter().collect() };
    for (name, request) in requests.iter() {
        let is_fixed = matches!(ResourceClass::of(name), Some(ResourceClass::HugePages | ResourceClass::Extended));
        let mut field = check.that(request);
        match by_name.get(name) {
            Some(limit) if is_fixed => {
                field.must_be(format_args!("equal to its limit of {limit}"), |_| stored(request) == stored(*limit))
            }
            Some(limit) => {
                field.must_be(format_args!("at most its limit of {limit}"), |_| stored(request) <= stored(*limit))
            }
            None => field.holds(!is_fixed, "needs an equal limit, as this resource cannot be overcommitted"),
        };
    }
}

fn check_resource_claims<'a>(claims: List<'a, ResourceClaim<'a>>, pod_claims: &HashSet<&str>, check: &mut Check) {
    let used_whole: HashSet<&str> =
        claims.iter().filter(|claim| claim.request().is_empty()).map(|claim| claim.name().get()).collect();
    for claim in claims {
        let expected = "the name of one of the pod's resourceClaims";
        check.that(claim.name()).required().must_be(expected, |name| pod_claims.contains(name.get()));
        check
            .that(claim.request())
            .is(DNS_LABEL)
            .when(used_whole.contains(claim.name().get()))
            .unset("when another item takes the whole claim");
    }
    check.unique_by(claims.iter().map(|claim| (claim, (claim.name().get(), claim.request().get()))));
}
