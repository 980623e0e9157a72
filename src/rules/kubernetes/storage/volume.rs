//! PersistentVolumes.

use k8s_openapi::api::core::v1 as api;

use crate::admission::Check;
use crate::document::{Any, Document, Edits, View, views};
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::formats::quantity::Amount;
use crate::formats::text::listed;
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, RECREATE};
use crate::rules::kubernetes::kinds::resource_of;
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::types::{NodeSelector, Volume};
use crate::rules::pod_spec::{
    CSI_DRIVER, NO_PARENT, Standard, check_access_modes, check_required_nodes, check_volume_source,
    fill_driver_defaults,
};
use crate::rules::{Action, Rule, rule};

pub const VOLUME: Rule = Rule {
    summary: "A PersistentVolume is valid, and keeps its source",
    why: "It needs a size, access modes and one source, and a local one needs node affinity. An update cannot change \
          the source, the volume mode or the affinity.",
    targets: &[writes(resource_of::<api::PersistentVolume>())],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/persistentvolume")
};

const CHECKS: KindChecks =
    KindChecks { fill_defaults, check_change, ..KindChecks::new(PersistentVolume::SHAPE, validate) };

/// The fields that can be a volume's source. All but the first two are checked as a pod's volumes are.
const SOURCES: &[&str] = &[
    "csi", "local", "hostPath", "nfs", "awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "fc",
    "flexVolume", "flocker", "gcePersistentDisk", "glusterfs", "iscsi", "photonPersistentDisk", "portworxVolume",
    "quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume",
];

views! {
    struct PersistentVolume { spec: Spec }
    struct Spec {
        capacity: {Quantity}, access_modes: [Text], persistent_volume_reclaim_policy: Text, storage_class_name: Text,
        volume_mode: Text = pointer, node_affinity: NodeAffinity = pointer,
        volume_attributes_class_name: Text = pointer, csi: Csi = pointer, local: Local = pointer,
    }
    struct NodeAffinity { required: NodeSelector = pointer }
    struct Local { path: Text, fs_type: Text = pointer }
    struct Csi {
        driver: Text, volume_handle: Text, read_only: Bool, fs_type: Text, volume_attributes: {Text},
        controller_publish_secret_ref: SecretReference = pointer, node_stage_secret_ref: SecretReference = pointer,
        node_publish_secret_ref: SecretReference = pointer, controller_expand_secret_ref: SecretReference = pointer,
        node_expand_secret_ref: SecretReference = pointer,
    }
    struct SecretReference { name: Text, namespace: Text }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<PersistentVolume<'_>>().spec();
    check_access_modes(spec.access_modes(), check);
    check
        .that(spec.capacity().entry("storage"))
        .required()
        .must_be("more than 0", |size| size.get() > Amount::default());
    for (name, amount) in spec.capacity().iter() {
        check.that(amount).holds(name == "storage", "the resource must be storage");
    }
    let host_path = spec.cast::<Volume<'_>>().host_path().path();
    let is_root = host_path.is_set()
        && host_path.get().starts_with('/')
        && host_path.get().split('/').all(|step| matches!(step, "" | "."));
    check
        .that(spec.persistent_volume_reclaim_policy())
        .one_of(&["Retain", "Delete", "Recycle"])
        .must_be("Retain or Delete for the node's root folder", |policy| !is_root || policy != "Recycle");
    check.that(spec.storage_class_name()).is(DNS_SUBDOMAIN);
    check.that(spec.volume_mode()).one_of(&["Filesystem", "Block"]);
    check.that(spec.volume_attributes_class_name()).is(DNS_SUBDOMAIN).when(!spec.csi().is_set()).unset("without csi");
    check_affinity(spec, write.standard, check);
    check_source(spec, check);
}

fn check_affinity(spec: Spec<'_>, standard: Standard, check: &mut Check) {
    let affinity = spec.node_affinity();
    check.that(affinity).holds(affinity.is_set() || !spec.local().is_set(), "is required for a local volume");
    if affinity.is_set() && check.that(affinity.required()).required().ok() {
        check_required_nodes(affinity.required(), standard, check);
    }
}

fn check_source(spec: Spec<'_>, check: &mut Check) {
    let is_set = |source: &&str| spec.cast::<Any<'_>>().field(source).is_present();
    let sources: Vec<&str> = SOURCES.iter().copied().filter(is_set).collect();
    match sources[..] {
        [] => _ = check.deny(spec, "needs a source, such as csi, local or nfs"),
        ["csi"] => check_csi(spec.csi(), check),
        ["local"] => _ = check.that(spec.local().path()).required().is(NO_PARENT),
        [source] => check_volume_source(spec.cast(), source, Standard::ApiServer, check),
        _ => {
            check
                .deny(spec, format_args!("sets {}, which exclude each other", listed(&sources, "and")))
                .remedy("keep one");
        }
    }
}

fn check_csi(csi: Csi<'_>, check: &mut Check) {
    check.that(csi.driver()).required().no_longer_than(63).is(CSI_DRIVER);
    check.that(csi.volume_handle()).required();
    let secrets = [
        csi.controller_publish_secret_ref(),
        csi.controller_expand_secret_ref(),
        csi.node_publish_secret_ref(),
        csi.node_expand_secret_ref(),
    ];
    for secret in secrets.into_iter().filter(View::is_set) {
        check.that(secret.name()).required().is(DNS_SUBDOMAIN);
        check.that(secret.namespace()).required().is(DNS_LABEL);
    }
}

fn fill_defaults(object: &Document, edits: &mut Edits) {
    let spec = object.view::<PersistentVolume<'_>>().spec();
    let volume: Volume<'_> = spec.cast();
    edits.fill(spec.volume_mode(), "Filesystem");
    fill_driver_defaults(volume, edits);
    if let Some(host_path) = volume.host_path().if_set() {
        edits.fill(host_path.type_(), "");
    }
    // An update may move the affinity from a beta label to the one that replaced it.
    let terms = spec.node_affinity().required().node_selector_terms();
    for key in terms.iter().flat_map(|term| term.match_expressions()).map(|expression| expression.key()) {
        match key.get() {
            "failure-domain.beta.kubernetes.io/zone" => edits.set(key, "topology.kubernetes.io/zone"),
            "failure-domain.beta.kubernetes.io/region" => edits.set(key, "topology.kubernetes.io/region"),
            "beta.kubernetes.io/instance-type" => edits.set(key, "node.kubernetes.io/instance-type"),
            "beta.kubernetes.io/arch" => edits.set(key, "kubernetes.io/arch"),
            "beta.kubernetes.io/os" => edits.set(key, "kubernetes.io/os"),
            _ => {}
        }
    }
}

fn check_change(new: &Document, old: &Document, check: &mut Check) {
    let new = new.view::<PersistentVolume<'_>>().spec();
    let old = old.view::<PersistentVolume<'_>>().spec();
    // A CSI volume that has no secret for expansion may be given one.
    let may_gain: &[&str] =
        if old.csi().controller_expand_secret_ref().is_set() { &[] } else { &["controllerExpandSecretRef"] };
    let in_csi = new.csi().first_difference(old.csi(), may_gain);
    let difference = in_csi
        .or_else(|| new.local().first_difference(old.local(), &[]))
        .or_else(|| new.cast::<Volume<'_>>().first_difference(old.cast(), &["csi"]));
    if let Some(path) = difference {
        check.deny_at(path, "cannot be changed").remedy(RECREATE);
    }
    check.that(new.volume_mode()).advising(&RECREATE).immutable(old.volume_mode());
    check
        .that(new.node_affinity())
        .when(old.node_affinity().is_set())
        .advising(&RECREATE)
        .immutable(old.node_affinity());
    let class = new.volume_attributes_class_name();
    check.that(class).when(old.volume_attributes_class_name().is_set()).holds(class.is_set(), "cannot be removed");
}
