//! A Seed's ingress and domains.

use super::judged::{JudgedSeed, judge};
use super::types::{Domain, SeedIngress};
use super::v1alpha1::{self, check_secret_reference};
use super::{CREDENTIALS, SEEDS_AND_TEMPLATES};
use crate::admission::Check;
use crate::document::View;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::rules::gardener::references::check_reference;
use crate::rules::{Action, Rule, rule};

pub const DNS: Rule = Rule {
    summary: "A Seed has an ingress domain and an internal domain, each with a DNS provider and its credentials",
    why: "Gardener publishes a record for each Shoot's API server under the internal domain, and the Seed's \
          dashboards under the ingress domain. A `v1alpha1` Seed has no internal domain, and gives either `ingress` \
          or `dns.ingressDomain`. A template may leave out the ingress.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_dns)),
    ..rule!("gardener/seed-dns")
};

fn check_dns(judged: JudgedSeed<'_>, check: &mut Check) {
    if let Some(spec) = judged.v1alpha1() {
        return check_v1alpha1(judged, spec, check);
    }
    let dns = judged.spec().dns();
    let ingress = judged.spec().ingress();
    check.that(ingress).when(!judged.is_template()).required();
    if ingress.is_set() {
        check_ingress(judged, ingress, check);
    }
    if let Some(provider) = dns.provider().if_set() {
        check.that(provider.type_()).required();
        check_reference(provider.credentials_ref(), CREDENTIALS, check);
    }
    if check.that(dns.internal()).required().ok() {
        check_domain(dns.internal(), check);
    }
    for default in dns.defaults().iter() {
        check_domain(default, check);
    }
    check.unique(dns.defaults().iter().map(|default| default.domain()));
}

fn check_ingress<'a>(judged: JudgedSeed<'a>, ingress: SeedIngress<'a>, check: &mut Check) {
    let domain = ingress.domain();
    let provider = judged.spec().dns().provider();
    check.that(domain).when(!judged.leaves_to_shoot(domain)).required().is(DNS_SUBDOMAIN);
    check.that(ingress.controller().kind()).required().one_of(&["nginx"]);
    check
        .that(provider)
        .when(!judged.leaves_to_shoot(provider))
        .holds(provider.is_set(), "is required, to publish the ingress domain");
}

fn check_domain(domain: Domain<'_>, check: &mut Check) {
    check.that(domain.type_()).required();
    check.that(domain.domain()).required().is(DNS_SUBDOMAIN);
    check_reference(domain.credentials_ref(), CREDENTIALS, check);
}

fn check_v1alpha1<'a>(judged: JudgedSeed<'a>, spec: v1alpha1::Spec<'a>, check: &mut Check) {
    let ingress = spec.ingress();
    let domain = spec.dns().ingress_domain();
    match (ingress.is_set(), domain.is_set()) {
        (false, false) => {
            check.deny(spec, "needs ingress or dns.ingressDomain");
        }
        (true, true) => {
            check.deny(domain, "must not be set beside spec.ingress").remedy("keep one");
        }
        (false, true) => {
            check.that(domain).is(DNS_SUBDOMAIN);
        }
        (true, false) => {
            check_ingress(judged, ingress, check);
            if let Some(provider) = spec.dns().provider().if_set() {
                check.that(provider.type_()).required();
                check_secret_reference(provider.secret_ref(), check);
            }
        }
    }
}
