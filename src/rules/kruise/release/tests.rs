use std::fmt::Write;

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::detect::detect_from;
use super::{Difference, Installed, Release};
use crate::cluster::{Resource, Served, Snapshot};
use crate::document::{FieldName, Shape};
use crate::rules::kruise::kinds::SPECS;
use crate::rules::resources::{ADVANCED_STATEFUL_SET, CLONE_SET, SIDECAR_SET};
use crate::testing::{World, assert_generated, document, yaml};

/// What a cluster says that serves `kinds`, and whose StatefulSets have `fields`.
fn installed(kinds: &[Resource<'_>], fields: &[&str]) -> Installed {
    let spec = json!({"properties": Value::from_iter(fields.iter().map(|field| (*field, json!({}))))});
    let version = json!({"name": "v1beta1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}});
    let cluster = Snapshot::new(&[], "", true);
    cluster.store(document(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "statefulsets.apps.kruise.io"}, "spec": {"versions": [version]},
    })));
    let served: Vec<Served> = kinds.iter().map(|kind| kind.to_served()).collect();
    detect_from(&served, &cluster).now_or_never().unwrap().unwrap()
}

#[test]
fn the_crds_tell_the_release() {
    let before_1_9 = [ADVANCED_STATEFUL_SET, Release::V1_8.serving(SIDECAR_SET)];
    assert_eq!(installed(&[], &[]), Installed::Nothing);
    assert_eq!(installed(&before_1_9, &[]), Installed::Older);
    assert_eq!(installed(&before_1_9, &["ordinals"]), Installed::Known(Release::V1_7));
    assert_eq!(installed(&before_1_9, &["ordinals", "volumeClaimUpdateStrategy"]), Installed::Known(Release::V1_8));
    assert_eq!(installed(&[ADVANCED_STATEFUL_SET, SIDECAR_SET], &[]), Installed::Known(Release::V1_9));
    let newer = installed(&[SIDECAR_SET, Resource { version: "v1beta1", ..CLONE_SET }], &[]);
    assert_eq!(newer, Installed::Newer(vec!["CloneSet v1beta1".into()]));
}

#[test]
fn a_version_is_read_as_charts_and_image_tags_spell_it() {
    for text in ["1.8", "v1.8", "1.8.4", "v1.8.0-rc.1"] {
        assert_eq!(text.parse::<Release>().unwrap(), Release::V1_8, "{text}");
    }
    for text in ["", "1.6", "1.10", "1.80", "1.8.", "8"] {
        assert!(text.parse::<Release>().is_err(), "{text}");
    }
}

fn declares(shape: &Shape, name: FieldName) -> bool {
    match shape.undeferred() {
        Shape::Struct(parent) => {
            parent.all_fields().any(|field| field.is_among(&[name]) || declares(field.shape, name))
        }
        Shape::List(item) => declares(item, name),
        _ => false,
    }
}

#[test]
fn each_later_field_is_one_that_a_view_declares() {
    for name in Release::OLDEST.later_fields() {
        assert!(SPECS.iter().any(|(_, shape)| declares(shape, name)), "{name:?}");
    }
}

#[test]
fn a_later_field_is_dropped_unless_it_is_stored_already() {
    let world = World::in_release(Release::V1_7, "", &[]);
    let set = yaml(
        "{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, metadata: {name: db}, spec: {
           selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {
           securityContext: {appArmorProfile: {type: RuntimeDefault}}, containers: [{name: db, image: db}]}}}}",
    );
    let created = world.create(&set);
    assert_eq!(created.object["spec"]["template"]["spec"]["securityContext"], json!({}));
    assert_eq!(created.object["spec"].get("volumeClaimUpdateStrategy"), None);
    assert_eq!(created.warnings().len(), 1);
    let updated = world.update(&set, &set).object;
    assert_eq!(updated["spec"]["template"]["spec"]["securityContext"]["appArmorProfile"]["type"], "RuntimeDefault");
}

#[test]
fn a_namespace_and_a_selector_conflict_before_1_9_only_if_it_has_the_labels() {
    let set = |name: &str, key: &str, value: Value| {
        json!({
            "apiVersion": "apps.kruise.io/v1alpha1", "kind": "SidecarSet", "metadata": {"name": name},
            "spec": {key: value, "selector": {"matchLabels": {"app": "shop"}}, "containers": [{"name": "a", "image": "a"}]},
        })
    };
    let state = [
        set("by-label", "namespaceSelector", json!({"matchLabels": {"team": "sales"}})),
        yaml("{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: sales}}}"),
    ];
    let is_allowed = |release, namespace: &str| {
        World::in_release(release, "", &state)
            .create(&set("by-name", "namespace", namespace.into()))
            .errors()
            .is_empty()
    };
    assert!(is_allowed(Release::V1_8, "other"));
    assert!(!is_allowed(Release::V1_8, "shop"));
    assert!(!is_allowed(Release::V1_9, "other"));
}

#[test]
fn the_manual_lists_each_difference() {
    const HEAD: &str = "| Since | Difference |\n| --- | --- |\n";
    let mut table = String::from(HEAD);
    for difference in Difference::ALL {
        let gates = difference.gates().iter().map(|gate| format!("`{gate:?}`"));
        let mut names: Vec<String> =
            gates.chain(difference.fields().iter().map(|(_, key)| format!("`{key}`"))).collect();
        names.dedup();
        let separator = if names.is_empty() { "" } else { ": " };
        writeln!(table, "| {} | {}{separator}{} |", difference.since(), difference.what(), names.join(", ")).unwrap();
    }
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/releases.md")).unwrap();
    let (text, _) = manual.split_once(HEAD).unwrap();
    assert_generated("docs/releases.md", &format!("{text}{table}"));
}

#[test]
fn a_check_that_came_later_warns_and_a_field_that_went_later_is_read() {
    let play = |release, pod: &str| {
        let mut set = yaml(
            "{apiVersion: apps.kruise.io/v1alpha1, kind: BroadcastJob, metadata: {name: job},
              spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}",
        );
        json_patch::merge(&mut set["spec"]["template"]["spec"], &yaml(pod));
        World::in_release(release, "", &[]).create(&set)
    };
    let resized =
        "{containers: [{name: a, image: a, resizePolicy: [{resourceName: cpu, restartPolicy: RestartContainer}]}]}";
    let played = play(Release::V1_7, resized);
    assert_eq!((played.errors().len(), played.warnings().len()), (0, 1));
    assert_eq!(play(Release::V1_8, resized).errors().len(), 1);

    let with_source = "{resourceClaims: [{name: gpu, source: {resourceClaimName: shared}}]}";
    assert_eq!(play(Release::V1_8, with_source).errors(), [""; 0]);
    assert_eq!(play(Release::V1_9, with_source).errors().len(), 1);
}
