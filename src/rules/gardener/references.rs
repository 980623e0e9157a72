//! References to Secrets and other objects.

use crate::admission::{Check, split_api_version};
use crate::document::views;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::formats::text::listed;

/// A kind that a reference may name, and its API version.
pub struct Referable {
    pub kind: &'static str,
    pub api_version: &'static str,
}

pub const SECRET: Referable = Referable { kind: "Secret", api_version: "v1" };

views! {
    pub struct SecretReference { name: Text, namespace: Text }
    pub struct LocalReference { api_version: Text, kind: Text, name: Text }
    pub struct ObjectReference: LocalReference { namespace: Text, uid: Text, resource_version: Text, field_path: Text }
}

/// Checks that `reference` names an object of one of `kinds`.
pub fn check_local_reference(reference: LocalReference<'_>, kinds: &[Referable], check: &mut Check) {
    let named = kinds.iter().find(|referable| reference.kind() == referable.kind);
    let names = std::fmt::from_fn(|f| f.write_str(&listed(kinds.iter().map(|referable| referable.kind), "or")));
    check.that(reference.kind()).required().must_be(names, |_| named.is_some());
    check.that(reference.name()).required();
    let has_api_version = check.that(reference.api_version()).required().ok();
    if has_api_version && let Some(Referable { kind, api_version }) = named {
        check.that(reference.api_version()).must_be(format_args!("{api_version} for a {kind}"), |written| {
            split_api_version(written.get()) == split_api_version(api_version)
        });
    }
}

/// Checks that `reference` is set, and names an object of one of `kinds` and its namespace.
pub fn check_reference(reference: ObjectReference<'_>, kinds: &[Referable], check: &mut Check) {
    if check.that(reference).required().ok() {
        check_local_reference(*reference, kinds, check);
        check.that(reference.name()).is(DNS_SUBDOMAIN);
        check.that(reference.namespace()).required().is(DNS_SUBDOMAIN);
    }
}
