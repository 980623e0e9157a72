//! PersistentVolumeClaims.

use crate::admission::Check;
use crate::document::{Document, Edits, View, views};
use crate::formats::names::DNS_SUBDOMAIN;
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, is_stored};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::types::{PersistentVolumeClaim, PersistentVolumeClaimSpec, TypedLocalObjectReference};
use crate::rules::pod_spec::{Standard, check_claim_request, check_data_sources};
use crate::rules::{Action, Rule, resources, rule};

pub const CLAIM: Rule = Rule {
    summary: "A PersistentVolumeClaim is valid, and an update only asks for more",
    why: "It needs access modes and a size. An update can raise the size, change `volumeAttributesClassName`, and name \
          a volume or a class where there was none. The claim is taken to be bound, and its class to allow expansion.",
    targets: &[writes(resources::PERSISTENT_VOLUME_CLAIM)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/persistentvolumeclaim", old)
};

const CHECKS: KindChecks = KindChecks { fill_defaults, check_change, ..KindChecks::new(VolumeClaim::SHAPE, validate) };

const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

views! {
    struct VolumeClaim { spec: PersistentVolumeClaimSpec }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<VolumeClaim<'_>>().spec();
    check_claim_request(spec, check);
    let class = spec.volume_attributes_class_name();
    check.that(class).when(!class.is_empty()).is(DNS_SUBDOMAIN);
    if source_of(spec).is_some() {
        check_data_sources(spec, Standard::ApiServer, check);
    }
}

/// What fills the volume. The API server drops a `dataSource` that is neither a claim nor a snapshot.
fn source_of(spec: PersistentVolumeClaimSpec<'_>) -> Option<TypedLocalObjectReference<'_>> {
    if let Some(reference) = spec.data_source_ref().if_set() {
        return Some(reference.cast());
    }
    let source = spec.data_source();
    match (source.api_group().get(), source.kind().get()) {
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot") => Some(source),
        _ => None,
    }
}

fn fill_defaults(object: &Document, edits: &mut Edits) {
    let spec = object.view::<VolumeClaim<'_>>().spec();
    edits.fill(spec.volume_mode(), "Filesystem");
    match source_of(spec) {
        Some(source) => edits.set(spec.data_source(), source.to_value()),
        None => edits.remove(spec.data_source()),
    }
    if let Some(class) = object.metadata().annotation(CLASS_ANNOTATION) {
        edits.fill(spec.storage_class_name(), class);
    }
}

fn check_change(new_object: &Document, old_object: &Document, check: &mut Check) {
    let remedy = &"undo the change, or move the data to a new claim";
    let new = new_object.view::<VolumeClaim<'_>>().spec();
    let old = old_object.view::<VolumeClaim<'_>>().spec();
    check.that(new.access_modes()).advising(remedy).immutable(old.access_modes());
    check.that(new.selector()).advising(remedy).immutable(old.selector());
    check.that(new.volume_mode()).advising(remedy).immutable(old.volume_mode());
    // The API server keeps the source in two fields, and fills one in from the other.
    check.that(new.data_source()).when(new.data_source().is_set()).advising(remedy).immutable(old.data_source());
    check.that(new.resources().limits()).advising(remedy).immutable(old.resources().limits());
    // The cluster fills in the volume and the class, and applying a manifest that never had them leaves them alone.
    for assigned in [PersistentVolumeClaimSpec::volume_name, PersistentVolumeClaimSpec::storage_class_name] {
        let is_compared = assigned(&old).is_set() && (assigned(&new).is_set() || !is_stored(old_object));
        check.that(assigned(&new)).when(is_compared).advising(remedy).immutable(assigned(&old));
    }

    // After an expansion that failed, the request may go back down as long as it stays above the volume's size.
    let was = old.resources().requests().entry("storage");
    let capacity = old_object.view::<PersistentVolumeClaim<'_>>().status().capacity().entry("storage");
    check
        .that(new.resources().requests().entry("storage"))
        .advising(remedy)
        .must_be(format_args!("at least the {was} that it was"), |size| {
            size.get() >= was.get() || capacity.is_set() && size.get() > capacity.get()
        });
}
