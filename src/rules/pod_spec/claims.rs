//! Claims on storage, and the claim template of an ephemeral volume.

use std::collections::HashSet;

use super::Standard;
use super::types::{PersistentVolumeClaimSpec, PersistentVolumeClaimTemplate, Volume};
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Any, List, Shape, Text, View};
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::formats::quantity::Amount;
use crate::formats::text::quoted;
use crate::rules::Difference;
use crate::rules::metadata::{check_annotations, check_labels, check_selector};

const ACCESS_MODES: &[&str] = &["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];
const LONGEST_CLAIM_NAME: usize = 253;

pub fn check_claim_template(template: PersistentVolumeClaimTemplate<'_>, standard: Standard, check: &mut Check) {
    if check.that(template).required().ok() {
        check_metadata(template.metadata(), check);
        check_claim_request(template.spec(), check);
        check_data_sources(template.spec(), standard, check);
    }
}

/// An ephemeral volume gets the claim `<pod>-<volume>`. That must be a valid name, which no other volume uses.
///
/// A template has no pod's name, so only a pod is checked for this.
pub fn check_generated_claims<'a>(pod_name: &str, volumes: List<'a, Volume<'a>>, check: &mut Check) {
    if pod_name.is_empty() {
        return;
    }
    let mut ephemeral = HashSet::new();
    for volume in volumes.iter().filter(|volume| volume.ephemeral().is_set()) {
        let name = volume.name();
        let is_too_long = pod_name.len() + "-".len() + name.get().len() > LONGEST_CLAIM_NAME;
        check.that(name).holds(
            !is_too_long,
            format_args!("is too long: with the pod's name, its claim's is over {LONGEST_CLAIM_NAME} characters"),
        );
        ephemeral.insert(name.get());
    }
    for claim in volumes.iter().map(|volume| volume.persistent_volume_claim().claim_name()) {
        let volume = claim.get().strip_prefix(pod_name).and_then(|rest| rest.strip_prefix('-'));
        if let Some(volume) = volume.filter(|volume| ephemeral.contains(volume)) {
            let pod = quoted(pod_name);
            let volume = quoted(volume);
            check.deny(claim, format_args!("is the claim that a pod {pod} gets for its ephemeral volume {volume}"));
        }
    }
}

fn check_metadata(metadata: ObjectMeta<'_>, check: &mut Check) {
    check_labels(metadata.labels(), check);
    check_annotations(metadata.annotations(), check);
    let Shape::Struct(all) = ObjectMeta::SHAPE else { return };
    for name in all.fields.iter().map(|field| field.name) {
        if !matches!(name, "labels" | "annotations") && metadata.has(name) {
            check.deny(metadata.cast::<Any<'_>>().field(name), "must not be set: only labels and annotations can be");
        }
    }
}

pub fn check_access_modes<'a>(modes: List<'a, Text<'a>>, check: &mut Check) {
    let is_mixed = modes.contains("ReadWriteOncePod") && modes.texts().any(|mode| mode != "ReadWriteOncePod");
    check.that(modes).required().holds(!is_mixed, "cannot hold ReadWriteOncePod with another mode");
    for mode in modes {
        check.that(mode).one_of(ACCESS_MODES);
    }
}

/// Checks all of a claim's spec but its data sources.
pub fn check_claim_request(spec: PersistentVolumeClaimSpec<'_>, check: &mut Check) {
    check_access_modes(spec.access_modes(), check);
    check_selector(spec.selector(), check);
    let storage = spec.resources().requests().entry("storage");
    check.that(storage).required().must_be("more than 0", |size| size.get() > Amount::default());
    check.that(spec.storage_class_name()).when(!spec.storage_class_name().is_empty()).is(DNS_SUBDOMAIN);
    check.that(spec.volume_mode()).one_of(&["Filesystem", "Block"]);
}

pub fn check_data_sources(spec: PersistentVolumeClaimSpec<'_>, standard: Standard, check: &mut Check) {
    let local = spec.data_source();
    let reference = spec.data_source_ref();
    if local.is_present() {
        check_data_source(local.api_group(), local.kind(), local.name(), standard, check);
    }
    if !reference.is_present() {
        return;
    }
    check_data_source(reference.api_group(), reference.kind(), reference.name(), standard, check);
    if reference.namespace().is_empty() {
        check.that(local).must_be("the same as dataSourceRef", |local| local.same(reference.cast()));
    } else {
        check.that(reference.namespace()).is(DNS_LABEL);
        check.that(local).unset("when dataSourceRef names a namespace");
    }
}

fn check_data_source(group: Text<'_>, kind: Text<'_>, name: Text<'_>, standard: Standard, check: &mut Check) {
    check.that(name).required();
    standard.checks_since(Difference::TemplateChecks, check, |check| {
        check.that(group).when(!group.is_empty()).is(DNS_SUBDOMAIN);
    });
    check
        .that(kind)
        .required()
        .when(group.is_empty())
        .must_be("PersistentVolumeClaim when there is no apiGroup", |kind| kind == "PersistentVolumeClaim");
}
