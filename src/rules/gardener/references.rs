//! References to Secrets and other objects.

use crate::admission::{Check, split_api_version};
use crate::document::views;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::formats::text::listed;

/// A kind that a reference may name, and its API version.
pub type Referable = (&'static str, &'static str);
pub const SECRET: Referable = ("Secret", "v1");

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
    let mut api_version = check.that(reference.api_version());
    api_version.required();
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
