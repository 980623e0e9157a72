//! One kustomization: what it lists, and which fields it may write.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{FieldPattern, items, values_in, values_of};
use crate::cli::input::files;
use crate::document::{Document, Step};

/// Why a patch is passed over.
const PATCH: &str = "a Kustomize patch is not a whole object; run `kustomize build FOLDER | wicket check -`";
/// Why any other ingredient is passed over.
const SETTINGS: &str = "a kustomization reads this file, and does not apply it";

/// Where Kustomize adds a label, if it is asked to include templates and selectors.
const TEMPLATE_LABELS: &[&str] = &["spec.template.metadata.labels", "spec.jobTemplate.spec.template.metadata.labels"];
const SELECTORS: &[&str] = &["spec.selector", "spec.selector.matchLabels"];

/// As a target's kind or name, this matches every object.
const ANY: &Value = &Value::Null;

/// What one kustomization does. All its paths are absolute, with links followed.
#[derive(Default)]
pub struct Layer {
    /// The folder by which other layers list it. Flux's Kustomization has none.
    pub(super) folder: Option<PathBuf>,
    pub(super) resources: Vec<PathBuf>,
    pub(super) components: Vec<PathBuf>,
    /// The files that it reads and does not apply, each with the reason to pass over it.
    pub(super) ingredients: Vec<(PathBuf, &'static str)>,
    alterations: Vec<Alteration>,
    /// Whether it may rename objects in a way that its alterations do not show.
    hides_renames: bool,
    /// The labels and annotations that it gives to every object.
    pub common_metadata: Vec<(String, String)>,
    /// The namespace that it puts every object in.
    pub namespace: Option<String>,
    /// For Flux's Kustomization, whether it replaces an object that cannot be updated.
    pub forces: bool,
    /// For Flux's Kustomization, whether it deletes what is gone from its folder.
    pub prunes: Option<bool>,
}

/// The fields that a layer may write in the objects of one kind and name.
pub struct Alteration {
    /// The kind of its objects, or empty for any kind.
    kind: String,
    /// The name of its objects, or empty for any name.
    name: String,
    pub fields: Vec<FieldPattern>,
    /// Whether it patches or labels the object, so that the file need not hold all of it.
    pub completes: bool,
}

impl Alteration {
    fn writes_name(&self) -> bool {
        let name = ["metadata", "name"].map(|key| Step::Key(key.into()));
        // A directive such as `$patch: delete` has the empty pattern, and renames nothing.
        self.fields.iter().any(|field| !field.0.is_empty() && field.meets(&name))
    }
}

impl Layer {
    pub fn of_kustomization(spec: &Value, folder: &Path, spare: &mut usize) -> Self {
        let paths = |key: &str| Vec::from_iter(texts(&spec[key]).map(|path| files::real(&folder.join(path))));
        let mut layer = Self {
            folder: Some(folder.into()),
            resources: [paths("resources"), paths("bases")].concat(),
            components: paths("components"),
            namespace: spec["namespace"].as_str().or(spec["targetNamespace"].as_str()).map(str::to_owned),
            ..Self::default()
        };
        layer.add_names(spec);
        layer.add_metadata(spec);
        layer.add_patches(spec, folder, spare);
        layer.add_replacements(spec, folder, spare);
        layer.add_settings(spec, folder);
        layer
    }

    pub fn of_flux(spec: &Value, folder: &Path, spare: &mut usize) -> Self {
        Self {
            folder: None,
            forces: spec["force"] == true,
            prunes: spec["prune"].as_bool(),
            ..Self::of_kustomization(spec, folder, spare)
        }
    }

    /// The alterations among `layers` that may apply to `object`.
    pub fn alterations_of<'l>(layers: &[&'l Self], object: &Document) -> Vec<&'l Alteration> {
        let (_, kind) = object.group_and_kind();
        let name = object.metadata().name().get();
        let all = layers.iter().flat_map(|layer| &layer.alterations);
        let mut alterations = Vec::from_iter(all.filter(|one| one.kind.is_empty() || one.kind == kind));
        // One layer may name the object with the prefix or suffix that another gave it.
        let may_be_renamed =
            layers.iter().any(|layer| layer.hides_renames) || alterations.iter().any(|one| one.writes_name());
        alterations.retain(|one| one.name.is_empty() || one.name == name || may_be_renamed && one.name.contains(name));
        alterations
    }

    /// Adds an alteration. A target's kind and name are regular expressions, and one that is more than a plain name is
    /// taken to match anything.
    fn alter(&mut self, kind: &Value, name: &Value, fields: Vec<FieldPattern>, completes: bool) {
        let literal = |value: &Value| {
            let is_literal = |text: &&str| !text.contains(['*', '+', '?', '|', '(', '[', '^', '$', '\\']);
            value.as_str().filter(is_literal).unwrap_or_default().to_owned()
        };
        self.alterations.push(Alteration { kind: literal(kind), name: literal(name), fields, completes });
    }

    /// Adds what the kustomization does to names, namespaces and counts of replicas.
    fn add_names(&mut self, spec: &Value) {
        let fields = |paths: &[&str]| paths.iter().map(|path| FieldPattern::of_field_path(path)).collect();
        // A component gets the namespace of whatever uses it, which may be in another repository.
        if self.namespace.is_some() || spec["kind"] == "Component" {
            self.alter(ANY, ANY, fields(&["metadata.namespace", "subjects.*.namespace"]), false);
            self.alter(&"Namespace".into(), ANY, fields(&["metadata.name"]), false);
        }
        if spec["namePrefix"].is_string() || spec["nameSuffix"].is_string() {
            self.alter(ANY, ANY, fields(&["metadata.name"]), false);
        }
        for replicas in items(&spec["replicas"]) {
            self.alter(ANY, &replicas["name"], fields(&["spec.replicas"]), false);
        }
    }

    fn add_metadata(&mut self, spec: &Value) {
        self.add_labels(&spec["commonLabels"], &[TEMPLATE_LABELS, SELECTORS].concat());
        self.add_labels(&spec["commonMetadata"]["labels"], &[]);
        for labels in items(&spec["labels"]) {
            let places = if labels["includeSelectors"] == true {
                [TEMPLATE_LABELS, SELECTORS].concat()
            } else if labels["includeTemplates"] == true {
                TEMPLATE_LABELS.into()
            } else {
                Vec::new()
            };
            self.add_labels(&labels["pairs"], &places);
        }
        self.common_metadata.extend(pairs(&spec["commonAnnotations"]));
        self.common_metadata.extend(pairs(&spec["commonMetadata"]["annotations"]));
    }

    /// Adds labels that every object gets, and that are also written to the maps at `places`.
    fn add_labels(&mut self, labels: &Value, places: &[&str]) {
        for (key, value) in pairs(labels) {
            let fields = places.iter().map(|place| FieldPattern::of_keys(place.split('.').chain([key.as_str()])));
            self.alter(ANY, ANY, fields.collect(), true);
            self.common_metadata.push((key, value));
        }
    }

    fn add_patches(&mut self, spec: &Value, folder: &Path, spare: &mut usize) {
        for entry in ["patches", "patchesJson6902", "patchesStrategicMerge"].iter().flat_map(|key| items(&spec[key])) {
            // The oldest form is a bare text, which is a path or else the patch itself.
            let path = entry.as_str().or(entry["path"].as_str());
            let mut patches = match path.map(|path| folder.join(path)).filter(|path| path.is_file()) {
                Some(path) => self.read_ingredient(&path, PATCH, spare),
                None => values_of(entry.as_str().or(entry["patch"].as_str()).unwrap_or_default(), spare),
            };
            // The name of a file that does not exist parses too, as a string.
            patches.retain(|patch| patch.is_array() || patch.as_object().is_some_and(|fields| !fields.is_empty()));
            if patches.is_empty() && path.is_some_and(is_out_of_reach) {
                // A patch that cannot be read may write any field, and may rename its target.
                let fields = vec![FieldPattern::exact(&[]), FieldPattern::of_field_path("metadata.name")];
                self.alter(&entry["target"]["kind"], &entry["target"]["name"], fields, true);
            }
            self.hides_renames |= entry["options"]["allowNameChange"] == true;
            for patch in &patches {
                let fields = match patch {
                    Value::Array(steps) => steps.iter().flat_map(written_by).map(FieldPattern::of_pointer).collect(),
                    _ => FieldPattern::of_merge_patch(patch),
                };
                match entry.get("target") {
                    Some(target) => self.alter(&target["kind"], &target["name"], fields, true),
                    None => self.alter(&patch["kind"], &patch["metadata"]["name"], fields, true),
                }
            }
        }
    }

    fn add_replacements(&mut self, spec: &Value, folder: &Path, spare: &mut usize) {
        for entry in items(&spec["replacements"]) {
            let documents = match entry["path"].as_str() {
                Some(path) => self.read_ingredient(&folder.join(path), SETTINGS, spare),
                None => vec![entry.clone()],
            };
            // A file holds one replacement, or a list of them.
            let replacements = documents.iter().flat_map(|document| items(document).chain([document]));
            for target in replacements.flat_map(|replacement| items(&replacement["targets"])) {
                let fields = texts(&target["fieldPaths"]).map(FieldPattern::of_field_path).collect();
                self.alter(&target["select"]["kind"], &target["select"]["name"], fields, true);
            }
        }
    }

    /// Adds the files of generators and plugins as ingredients.
    fn add_settings(&mut self, spec: &Value, folder: &Path) {
        let generators = items(&spec["configMapGenerator"]).chain(items(&spec["secretGenerator"]));
        // A generator's file is written as `PATH` or as `KEY=PATH`.
        let data =
            generators.flat_map(|generator| texts(&generator["files"])).filter_map(|file| file.rsplit('=').next());
        let plugins = ["transformers", "generators", "validators"].into_iter().flat_map(|key| texts(&spec[key]));
        self.ingredients.extend(data.chain(plugins).map(|path| (files::real(&folder.join(path)), SETTINGS)));
        // A transformer is a program, and may add anything.
        if texts(&spec["transformers"]).next().is_some() {
            self.alter(ANY, ANY, Vec::new(), true);
            self.hides_renames = true;
        }
    }

    fn read_ingredient(&mut self, path: &Path, reason: &'static str, spare: &mut usize) -> Vec<Value> {
        self.ingredients.push((files::real(path), reason));
        values_in(path, spare)
    }
}

/// The pointers at which one step of a JSON Patch changes the object.
fn written_by(step: &Value) -> impl Iterator<Item = &str> {
    let keys: &[&str] = match step["op"].as_str() {
        Some("test") => &[],
        Some("move") => &["from", "path"],
        _ => &["path"],
    };
    keys.iter().filter_map(|key| step[key].as_str())
}

/// Whether Kustomize may find a file at `path` where wicket cannot: it is a URL, or holds a variable.
fn is_out_of_reach(path: &str) -> bool {
    path.contains("://") || path.contains('$') || path.contains("{{")
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn pairs(map: &Value) -> impl Iterator<Item = (String, String)> {
    map.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
}
