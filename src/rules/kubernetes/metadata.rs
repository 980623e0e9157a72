//! The name, labels and annotations of every object.

use super::EVERY_KIND;
use super::definitions::{DEFINITIONS, Definition};
use super::kinds::{self, KindVersion};
use super::names::PATH_SEGMENT;
use crate::admission::meta::ObjectMeta;
use crate::admission::{Check, GroupVersionKind};
use crate::document::View;
use crate::formats::Format;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::rules::metadata::{
    check_annotations, check_finalizer_domains, check_labels, check_name, check_owners_and_finalizers,
};
use crate::rules::{Action, Context, Done, Rule, rule};

pub const METADATA: Rule = Rule {
    summary: "An object's name, labels and annotations are valid for its kind",
    why: "Most names are DNS names. A Namespace's and a Service's have no dot, and those of roles and bindings can be \
          nearly anything. The namespace, owners and finalizers are checked too. An object of a kind that wicket does \
          not know needs no name, and a name that is not a DNS name draws only a warning.",
    targets: EVERY_KIND,
    needs: &[DEFINITIONS],
    action: Action::Validate(validate),
    ..rule!("kubernetes/metadata")
};

/// The built-in groups that take a finalizer with no domain, as custom resources do.
const GROUPS_WITH_ANY_FINALIZER: &[&str] = &[
    "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "coordination.k8s.io",
    "node.k8s.io", "policy",
];

fn validate(cx: &Context<'_>, check: &mut Check) -> Done {
    let metadata = cx.document()?.metadata();
    let GroupVersionKind { group, version, kind } = &cx.request.kind;
    if let Some(definition) = Definition::of_request(cx)? {
        check_stored(metadata, DNS_SUBDOMAIN, definition.is_namespaced(), check);
    } else if let Some(known) = kinds::find(group, version, kind) {
        check_known(metadata, known, check);
    } else {
        check_unknown(metadata, check);
    }
    Ok(())
}

fn check_known(metadata: ObjectMeta<'_>, kind: &KindVersion, check: &mut Check) {
    let Some(format) = kind.name_format else { return };
    let is_well_typed = check_stored(metadata, format, kind.is_namespaced, check);
    let takes_any_finalizer =
        !kind.is_built_in() || GROUPS_WITH_ANY_FINALIZER.contains(&kind.group) || kind.name == "Event";
    if is_well_typed && !takes_any_finalizer {
        check_finalizer_domains(metadata, check);
    }
}

/// Checks the metadata of a kind that a cluster stores. Returns false if a value has the wrong type, and so nothing
/// else was checked.
fn check_stored(metadata: ObjectMeta<'_>, name_format: Format, is_namespaced: bool, check: &mut Check) -> bool {
    if !check.types(metadata) {
        return false;
    }
    check_name(metadata, name_format, check);
    // The API server takes a cluster-wide object out of any namespace that it names.
    check.that(metadata.namespace()).when(is_namespaced).is(DNS_LABEL);
    check_labels(metadata.labels(), check);
    check_annotations(metadata.annotations(), check);
    check_owners_and_finalizers(metadata, check);
    true
}

/// Checks the metadata of a kind that wicket does not know. An object with no name is passed over: it may be some
/// tool's configuration file, which no cluster sees.
fn check_unknown(metadata: ObjectMeta<'_>, check: &mut Check) {
    let name = metadata.name();
    let is_named = name.is_set() || metadata.generate_name().is_set();
    if !is_named {
        return;
    }
    if check.types(name) && check.that(name).is(PATH_SEGMENT).ok() {
        check.as_warnings(|check| _ = check.that(name).is(DNS_SUBDOMAIN));
    }
    // A bad namespace is only a warning, because the kind may be cluster-wide.
    check.as_warnings(|check| _ = check.that(metadata.namespace()).is(DNS_LABEL));
    if check.types(metadata.labels()) {
        check_labels(metadata.labels(), check);
    }
    if check.types(metadata.annotations()) {
        check_annotations(metadata.annotations(), check);
    }
}
