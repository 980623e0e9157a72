//! Names, types and checks that several of Gardener's rules share.

use crate::admission::{Check, split_api_version};
use crate::document::{List, Map, Quantity, Text, View, views};
use crate::formats::cidr::{CIDR, Cidr};
use crate::formats::names::{DNS_SUBDOMAIN, QUALIFIED_NAME};
use crate::formats::text::listed;

pub const CONFIRMATION: &str = "confirmation.gardener.cloud/deletion";
pub const IPV4: &str = "IPv4";
pub const IPV6: &str = "IPv6";

/// A kind that a reference may name, and its API version.
pub type Referable = (&'static str, &'static str);
pub const SECRET: Referable = ("Secret", "v1");

const COUNTED_RESOURCES: &[&str] = &[
    "pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps", "persistentvolumeclaims",
    "services.nodeports", "services.loadbalancers",
];

views! {
    pub struct SecretReference { name: Text, namespace: Text }
    pub struct LocalReference { api_version: Text, kind: Text, name: Text }
    pub struct ObjectReference: LocalReference { namespace: Text, uid: Text, resource_version: Text, field_path: Text }
}

/// `reference` names an object of one of `kinds`.
pub fn check_local_reference(reference: LocalReference<'_>, kinds: &[Referable], check: &mut Check) {
    let named = kinds.iter().find(|(kind, _)| reference.kind() == *kind);
    let names = std::fmt::from_fn(|f| f.write_str(&listed(kinds.iter().map(|(kind, _)| kind), "or")));
    check.that(reference.kind()).required().must_be(names, |_| named.is_some());
    check.that(reference.name()).required();
    let api_version = check.that(reference.api_version()).required();
    if let Some((kind, expected)) = named {
        api_version.must_be(format_args!("{expected} for a {kind}"), |written| {
            split_api_version(written.get()) == split_api_version(expected)
        });
    }
}

/// `reference` is there, and names an object of one of `kinds` and its namespace.
pub fn check_reference(reference: ObjectReference<'_>, kinds: &[Referable], check: &mut Check) {
    if check.that(reference).required().ok() {
        check_local_reference(*reference, kinds, check);
        check.that(reference.name()).is(DNS_SUBDOMAIN);
        check.that(reference.namespace()).required().is(DNS_SUBDOMAIN);
    }
}

/// The one family that all ranges must be of. None with two families, or with a fault in the list.
pub fn check_ip_families<'a>(families: List<'a, Text<'a>>, check: &mut Check) -> Option<&'a str> {
    families.iter().for_each(|family| _ = check.that(family).one_of(&[IPV4, IPV6]));
    check.unique(families);
    let first = families.texts().next().unwrap_or(IPV4);
    (families.len() < 2 && [IPV4, IPV6].contains(&first)).then_some(first)
}

/// The range in `field`, if it is set, well formed and of `family`.
pub fn check_range(field: Text<'_>, family: Option<&str>, check: &mut Check) -> Option<Cidr> {
    let range = Cidr::parse(field.get());
    let fits = range.zip(family).is_none_or(|(range, family)| range.is_ipv4() == (family == IPV4));
    let is_sound = (check.that(field).must_be(CIDR.expected, |_| range.is_some()))
        .advising(&"list its family in ipFamilies")
        .must_be(format_args!("an {} range", family.unwrap_or_default()), |_| fits)
        .ok();
    range.filter(|_| is_sound)
}

pub fn check_disjoint((field, range): (Text<'_>, Cidr), (other, taken): (Text<'_>, Cidr), check: &mut Check) {
    if range.overlaps(taken) {
        check.deny(field, format_args!("{field} overlaps {other} at {}", other.path()));
    }
}

pub fn check_not_negative(amount: Quantity<'_>, check: &mut Check) {
    check.that(amount).must_be("at least 0", |amount| !amount.get().is_negative());
}

/// No amount is negative, and what is counted comes in whole numbers.
pub fn check_amounts<'a>(amounts: Map<'a, Quantity<'a>>, check: &mut Check) {
    for (resource, amount) in amounts.iter() {
        check_not_negative(amount, check);
        check.that(amount).must_be("a whole number", |amount| {
            amount.get().rounded_up_to_millis().is_whole() || !is_counted(resource)
        });
    }
}

/// Objects are counted, and so are extended resources such as `example.com/gpu`.
fn is_counted(resource: &str) -> bool {
    let is_foreign =
        resource.contains('/') && !resource.contains("kubernetes.io/") && !resource.starts_with("requests.");
    COUNTED_RESOURCES.contains(&resource) || is_foreign && QUALIFIED_NAME.accepts(&format!("requests.{resource}"))
}
