//! What Kustomize will do to the files, as far as wicket must know it in order not to misjudge them.
//!
//! Nothing is built. Each kustomization becomes a [`Layer`]: the fields that it may write, and in which objects. A
//! *deployer*, which is Flux's Kustomization or Argo CD's Application, is a layer over the folder that it names. The
//! layers over a file are those that list it, those that list them, and so on up, each with its components. An
//! *ingredient* is a file that a layer reads and does not apply, such as a patch.
//!
//! Each `spare` here is how many more values YAML's aliases may copy: see [`super::yaml::SPARE_VALUES`].

mod deployed;
mod layer;
mod pattern;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use layer::Layer;
pub use pattern::FieldPattern;
use serde_json::Value;

use super::{InputFile, Manifest, documents, files};
use crate::document::{Any, View};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const UNUSED_PATCH: &str = "it is named like a patch, and no kustomization lists it";

/// The layers of one tree. All paths are absolute with links followed, and each number is a position in `layers`.
#[derive(Default)]
pub struct Kustomizations {
    layers: Vec<Layer>,
    /// For a folder, the layer of the kustomization in it.
    by_folder: HashMap<PathBuf, usize>,
    /// For a file or a folder, the layers that have it as a resource or a component.
    listed_by: HashMap<PathBuf, Vec<usize>>,
    /// For a folder, the deployers that name it.
    deployed_by: HashMap<PathBuf, Vec<usize>>,
    /// The files that kustomizations read and do not apply, each with the reason to pass over it.
    ingredients: HashMap<PathBuf, &'static str>,
}

impl Kustomizations {
    /// The kustomizations among `files`, and those in the folders above each file that `looks_above` accepts, up to
    /// the root of its repository.
    pub fn around(files: &[Arc<InputFile>], looks_above: impl Fn(&InputFile) -> bool, spare: &mut usize) -> Self {
        let mut found = Self::default();
        let mut seen = HashSet::new();
        for file in files.iter().filter(|file| file.real.is_absolute()) {
            if !looks_above(file) && !FILE_NAMES.iter().any(|name| file.real.ends_with(name)) {
                continue;
            }
            for folder in file.real.ancestors().skip(1) {
                let is_new = seen.insert(folder);
                if !is_new {
                    break;
                }
                if let Some(spec) = FILE_NAMES.iter().find_map(|name| values_in(&folder.join(name), spare).pop()) {
                    found.by_folder.insert(folder.into(), found.layers.len());
                    found.add(Layer::of_kustomization(&spec, folder, spare));
                }
                if folder.join(".git").exists() {
                    break;
                }
            }
        }
        found
    }

    /// Adds a layer for each folder that a deployer among `manifests` names.
    pub fn add_deployers(&mut self, manifests: &[Manifest], spare: &mut usize) {
        for manifest in manifests {
            let spec = || manifest.object.view::<Any<'_>>().field("spec").to_value();
            match manifest.object.group_and_kind() {
                ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
                    let spec = spec();
                    if let Some(folder) = deployed::by_flux(manifest.file(), &spec) {
                        self.add_deployer(Layer::of_flux(&spec, &folder, spare), folder);
                    }
                }
                ("argoproj.io", "Application") => {
                    let spec = spec();
                    for source in items(&spec["sources"]).chain([&spec["source"]]) {
                        if let Some(folder) = deployed::by_path(manifest.file(), &source["path"]) {
                            self.add_deployer(Layer::of_kustomization(&source["kustomize"], &folder, spare), folder);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn add_deployer(&mut self, layer: Layer, folder: PathBuf) {
        self.deployed_by.entry(folder).or_default().push(self.layers.len());
        self.add(layer);
    }

    fn add(&mut self, mut layer: Layer) {
        for listed in layer.resources.iter().chain(&layer.components) {
            self.listed_by.entry(listed.clone()).or_default().push(self.layers.len());
        }
        self.ingredients.extend(layer.ingredients.drain(..));
        self.layers.push(layer);
    }

    /// The reason to pass over `file`, if it is an ingredient and no kustomization applies it as it is.
    pub fn reason_to_pass_over(&self, file: &InputFile) -> Option<&'static str> {
        if self.listed_by.contains_key(&file.real) {
            return None;
        }
        if let Some(reason) = self.ingredients.get(&file.real) {
            return Some(reason);
        }
        if self.is_named_as_patch(file) { Some(UNUSED_PATCH) } else { None }
    }

    /// Whether its path below the nearest kustomization has the word `patch`, as those that Kubebuilder writes do.
    fn is_named_as_patch(&self, file: &InputFile) -> bool {
        let folder = file.real.ancestors().find(|folder| self.by_folder.contains_key(*folder));
        let below = folder.and_then(|folder| file.real.strip_prefix(folder).ok()?.to_str()).unwrap_or_default();
        below.split(|c: char| !c.is_ascii_alphabetic()).any(|word| matches!(word, "patch" | "patches"))
    }

    /// Whether `file` lies beside a kustomization and none lists it, as with a patch that is switched off.
    pub fn is_stray(&self, file: &InputFile) -> bool {
        !self.listed_by.contains_key(&file.real)
            && file.real.parent().is_some_and(|folder| self.by_folder.contains_key(folder))
    }

    /// Every layer that the objects of `file` may go through.
    pub fn over(&self, file: &InputFile) -> Vec<&Layer> {
        let above = self.reachable(self.directly_over(&file.real), |layer| match &layer.folder {
            Some(folder) => self.directly_over(folder),
            None => Vec::new(),
        });
        let with_components = self.reachable(above, |layer| {
            layer.components.iter().filter_map(|folder| self.by_folder.get(folder)).copied().collect()
        });
        with_components.into_iter().map(|at| &self.layers[at]).collect()
    }

    /// The layers that list `path`, and the deployers of it or of a folder above it.
    fn directly_over(&self, path: &Path) -> Vec<usize> {
        let listing = self.listed_by.get(path).into_iter().flatten();
        let deploying = path.ancestors().filter_map(|folder| self.deployed_by.get(folder)).flatten();
        listing.chain(deploying).copied().collect()
    }

    /// `pending`, and every layer that `next` leads to from there.
    fn reachable(&self, mut pending: Vec<usize>, next: impl Fn(&Layer) -> Vec<usize>) -> Vec<usize> {
        let mut reached = HashSet::new();
        while let Some(at) = pending.pop() {
            if reached.insert(at) {
                pending.extend(next(&self.layers[at]));
            }
        }
        reached.into_iter().collect()
    }
}

/// The documents of a file that parse. If the file is among the input, its faults are reported there.
fn values_in(path: &Path, spare: &mut usize) -> Vec<Value> {
    let text = if path.is_file() { files::text(path).unwrap_or_default() } else { String::new() };
    values_of(&text, spare)
}

fn values_of(text: &str, spare: &mut usize) -> Vec<Value> {
    let parsed = documents::texts(text).filter_map(|text| documents::parse(text, spare).ok());
    parsed.map(|parsed| parsed.value).filter(|value| !value.is_null()).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
