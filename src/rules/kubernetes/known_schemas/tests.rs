use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::*;
use crate::admission::Severity;
use crate::document::{Note, Takes};
use crate::rules::Release;
use crate::testing::{World, yaml};

/// What a schema says of each place, by its path.
type SchemaSummary = BTreeMap<String, FieldSummary>;

#[derive(Debug, PartialEq)]
struct FieldSummary {
    takes: String,
    is_required: bool,
    is_removed: bool,
}

fn summarize_view(schema: Schema<'_>, path: String, is_required: bool, summary: &mut SchemaSummary) {
    let is_removed = schema.has(Note::Removed);
    let takes = match schema.takes() {
        Takes::Anything => "anything".into(),
        Takes::Scalar(Shape::Text) if schema.has(Note::Base64) => "byte".into(),
        Takes::Scalar(Shape::Text) if schema.choices().is_some() => json!(schema.choices()).to_string(),
        Takes::Scalar(Shape::Text | Shape::Duration) => "string".into(),
        Takes::Scalar(Shape::Bool) => "boolean".into(),
        Takes::Scalar(Shape::Int32 | Shape::Int64) => "integer".into(),
        Takes::Scalar(Shape::Quantity) => "quantity".into(),
        Takes::Scalar(Shape::Time) => "date-time".into(),
        Takes::Scalar(_) => "integer or string".into(),
        Takes::List(item) => {
            summarize_view(item, format!("{path}[]"), false, summary);
            "array".into()
        }
        Takes::Map(item) => {
            summarize_view(item, format!("{path}.*"), false, summary);
            "object".into()
        }
        Takes::Object { is_open } => {
            for property in schema.properties() {
                summarize_view(property.schema, format!("{path}.{}", property.name), property.is_required, summary);
            }
            if is_open { "open object" } else { "object" }.into()
        }
    };
    summary.insert(path, FieldSummary { takes, is_required, is_removed });
}

fn summarize_crd(schema: &Value, path: String, is_required: bool, summary: &mut SchemaSummary) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let is_listed = schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        // The API server fills in a default before it looks for what is required.
        summarize_crd(property, format!("{path}.{name}"), is_listed && property["default"].is_null(), summary);
    }
    for (key, step) in [("items", "[]"), ("additionalProperties", ".*")] {
        if schema[key].is_object() {
            summarize_crd(&schema[key], format!("{path}{step}"), false, summary);
        }
    }
    let takes = match (schema["type"].as_str(), schema["format"].as_str()) {
        _ if schema["enum"].is_array() => schema["enum"].to_string(),
        (None, _) if schema["pattern"].is_string() => "quantity".into(),
        (None, _) if schema["x-kubernetes-int-or-string"] == true => "integer or string".into(),
        (None, _) => "anything".into(),
        (Some("object"), _) if schema["x-kubernetes-preserve-unknown-fields"] == true => "open object".into(),
        (Some("string"), Some(format)) => format.into(),
        (Some(name), _) => name.into(),
    };
    summary.insert(path, FieldSummary { takes, is_required, is_removed: false });
}

/// The CRDs are their authors' files, so they are kept outside the project. CONTRIBUTING.md gives the folder's layout.
fn references() -> PathBuf {
    std::env::var_os("CRD_FOLDER").unwrap().into()
}

/// For each version of each kind that has a CRD in `folder`: the summary of its view, and that of the CRD.
fn summaries(specs: Specs, release: Release, folder: &Path) -> Vec<(SchemaSummary, SchemaSummary)> {
    let later_fields = release.later_fields();
    let mut summaries = Vec::new();
    for (resource, shape) in specs {
        let file = folder.join(format!("{}_{}.yaml", resource.group, resource.plural));
        let crd = yaml(&std::fs::read_to_string(file).unwrap());
        for version in crd["spec"]["versions"].as_array().unwrap() {
            let name = version["name"].as_str().unwrap();
            let root = format!("{} {name} spec", resource.kind);
            let mut of_view = SchemaSummary::new();
            summarize_view(Schema::of(shape, name).lacking(&later_fields), root.clone(), false, &mut of_view);
            let mut of_crd = SchemaSummary::new();
            summarize_crd(&version["schema"]["openAPIV3Schema"]["properties"]["spec"], root, false, &mut of_crd);
            summaries.push((of_view, of_crd));
        }
    }
    summaries
}

#[test]
#[ignore = "needs CRD_FOLDER"]
fn the_views_say_what_the_crds_do() {
    let references = references();
    let mut differences = BTreeMap::new();
    for (specs, folder) in [(kruise::kinds::SPECS, "crds/kruise"), (gardener::EXTENSION_SPECS, "crds/gardener")] {
        for (mut view, crd) in summaries(specs, Release::NEWEST, &references.join(folder)) {
            view.retain(|_, place| !place.is_removed);
            for path in view.keys().chain(crd.keys()).filter(|path| view.get(*path) != crd.get(*path)) {
                differences.insert(path.clone(), format!("view {:?}, CRD {:?}", view.get(path), crd.get(path)));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
#[ignore = "needs CRD_FOLDER"]
fn the_views_refuse_nothing_that_an_older_kruise_takes() {
    let references = references();
    let mut stricter = Vec::new();
    for release in [Release::V1_7, Release::V1_8] {
        let folder = references.join(format!("releases/{release}/crds"));
        for (view, crd) in summaries(kruise::kinds::SPECS, release, &folder) {
            // The webhook of Kruise 1.7 refuses the policies that its CRD takes and the view does not.
            for (path, theirs) in crd.iter().filter(|(path, _)| !path.ends_with(".revision.policy")) {
                let is_as_lenient = view.get(path).is_some_and(|ours| {
                    let takes_as_much = ours.takes == theirs.takes || ours.takes == "integer or string";
                    takes_as_much && (theirs.is_required || !ours.is_required)
                });
                if !is_as_lenient {
                    stricter.push(format!("{release} {path}: view {:?}, CRD {theirs:?}", view.get(path)));
                }
            }
        }
    }
    assert!(stricter.is_empty(), "{stricter:#?}");
}

fn files(state: &[Value]) -> World {
    World::for_files("", state)
}

fn workload(kind: &str, patch: &str) -> Value {
    let mut object = yaml(&format!(
        "{{apiVersion: apps.kruise.io/v1alpha1, kind: {kind}, metadata: {{name: web}}, spec: {{
           selector: {{matchLabels: {{app: web}}}},
           template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: app, image: app}}]}}}}}}}}"
    ));
    json_patch::merge(&mut object, &yaml(patch));
    object
}

#[test]
fn an_unknown_field_is_given_its_version_its_spelling_or_its_level() {
    let remedy = |kind, patch| {
        let played = files(&[]).create(&workload(kind, patch));
        assert_eq!(played.errors().len(), 1, "{:?}", played.errors());
        played.decision.with(Severity::Error).find_map(|finding| finding.remedy.clone()).unwrap_or_default()
    };
    assert_eq!(remedy("CloneSet", "spec: {replcas: 1}"), "did you mean replicas?");
    assert_eq!(remedy("CloneSet", "metadata: {lables: {}}"), "did you mean labels?");
    assert_eq!(remedy("CloneSet", "replicas: 1"), "it belongs under spec");
    assert_eq!(remedy("CloneSet", "spec: {maxSurge: 1}"), "it belongs under updateStrategy");
    assert_eq!(remedy("CloneSet", "spec: {selector: {replicas: 1}}"), "it belongs directly in spec");
    assert_eq!(
        remedy("StatefulSet", "spec: {reserveOrdinals: [1]}"),
        "remove it, or write the object in v1beta1, which has it"
    );
}

#[test]
fn a_field_that_came_after_the_release_is_unknown() {
    let object = workload("CloneSet", "spec: {progressDeadlineSeconds: 600}");
    assert_eq!(files(&[]).create(&object).errors(), [""; 0]);
    let older = World { policy: files(&[]).policy.in_release(Release::V1_8).for_files(), ..files(&[]) };
    assert_eq!(
        older.create(&object).errors(),
        ["spec.progressDeadlineSeconds: is not a field here [kubernetes/kruise-schema]"]
    );
}

#[test]
fn a_template_and_a_status_may_hold_anything() {
    let object = workload("CloneSet", "{spec: {template: {spec: {future: 1}}}, status: {future: 1}}");
    assert_eq!(files(&[]).create(&object).errors(), [""; 0]);
}

#[test]
fn a_crd_among_the_files_takes_the_place_of_the_view() {
    let crd = yaml(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: clonesets.apps.kruise.io},
          spec: {group: apps.kruise.io, scope: Namespaced, names: {kind: CloneSet, plural: clonesets}, versions: [{
            name: v1alpha1, served: true, storage: true,
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}",
    );
    let object = workload("CloneSet", "spec: {future: 1}");
    assert_eq!(files(&[]).create(&object).errors().len(), 1);
    assert_eq!(files(&[crd]).create(&object).errors(), [""; 0]);
}

#[test]
fn an_update_is_not_faulted_for_a_value_that_it_leaves_alone() {
    let probe = |uid: &str, label: &str| {
        yaml(&format!(
            "{{apiVersion: apps.kruise.io/v1alpha1, kind: NodePodProbe, metadata: {{name: node, labels: {{a: {label}}}}},
               spec: {{podProbes: [{{name: web, namespace: shop, uid: {uid}}}]}}}}"
        ))
    };
    let missing = ["spec.podProbes[0].IP: is required [kubernetes/kruise-schema]"];
    assert_eq!(files(&[]).create(&probe("one", "a")).errors(), missing);
    assert_eq!(files(&[]).update(&probe("one", "b"), &probe("one", "a")).errors(), [""; 0]);
    assert_eq!(files(&[]).update(&probe("two", "a"), &probe("one", "a")).errors(), missing);
}

#[test]
fn a_slip_for_one_of_kruise_s_groups_is_noticed_in_a_kind_of_the_other() {
    let warnings = |group: &str| {
        let object = format!("{{apiVersion: {group}/v1alpha1, kind: PodUnavailableBudget, metadata: {{name: web}}}}");
        files(&[]).create(&yaml(&object)).warnings()
    };
    assert!(warnings("app.kruise.io")[0].contains("did you mean policy.kruise.io/v1alpha1?"));
    assert_eq!(warnings("policy.example.com"), [""; 0]);
}
