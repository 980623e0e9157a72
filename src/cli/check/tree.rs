//! One side of a change: the new files, or the old ones.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::cli::input::kustomize::Kustomizations;
use crate::cli::input::{self, Input, InputFile, Manifest, ManifestReader, Remark};
use crate::engine::pairing::{self, Change, Filed, identity};
use crate::rules::kubernetes::argo_cd;

/// The labels and annotations that keep Flux from pruning an object, with the value that does so.
const KEPT_BY_FLUX: &[(&str, &str)] =
    &[("kustomize.toolkit.fluxcd.io/prune", "disabled"), ("kustomize.toolkit.fluxcd.io/reconcile", "disabled")];

/// All that was read from the paths of one side.
pub struct Tree {
    pub input: Input,
    pub kustomizations: Kustomizations,
    /// The paths as the command line gives them.
    paths: Vec<PathBuf>,
    /// The deepest folder that holds all of `paths`.
    base: PathBuf,
    /// The relative paths of `input.passed_over`.
    passed_over: HashSet<PathBuf>,
}

/// A manifest, with the tree whose kustomizations apply to it.
#[derive(Clone, Copy)]
pub struct ManifestInTree<'t> {
    pub manifest: &'t Manifest,
    pub tree: &'t Tree,
}

impl Tree {
    pub fn read(reader: ManifestReader<'_>, paths: &[PathBuf]) -> Self {
        let (input, kustomizations) = reader.read(paths);
        let passed_over = input.passed_over.iter().map(|file| file.relative.clone()).collect();
        Self { input, kustomizations, paths: paths.into(), base: input::base(paths), passed_over }
    }

    pub fn manifest_at(&self, position: usize) -> ManifestInTree<'_> {
        ManifestInTree { manifest: &self.input.objects[position], tree: self }
    }

    /// The changes that lead from `old` to this tree, with the deletions last.
    pub fn changes_from(&self, old: &Self) -> Vec<Change> {
        let mut changes = pairing::pair(&self.filed(), &old.filed());
        let mut deletions = Vec::new();
        for change in &mut changes {
            if let Change { new: Some(new_at), old: Some(old_at) } = *change
                && self.is_apart(&self.input.objects[new_at], old, &old.input.objects[old_at])
            {
                deletions.push(Change { new: None, old: Some(old_at) });
                change.old = None;
            }
        }
        changes.extend(deletions);
        changes
    }

    /// Whether two namesakes in different files are different objects, as Kustomize puts them in different namespaces.
    fn is_apart(&self, new: &Manifest, old_tree: &Self, old: &Manifest) -> bool {
        let is_namespaced = identity(&new.object).is_some_and(|[_, _, namespace, _]| !namespace.is_empty());
        if new.file().relative == old.file().relative || !is_namespaced {
            return false;
        }
        let now = self.kustomized_namespaces(new);
        let before = old_tree.kustomized_namespaces(old);
        !now.is_empty() && !before.is_empty() && now.is_disjoint(&before)
    }

    /// The namespaces that kustomizations may put `manifest` in.
    fn kustomized_namespaces(&self, manifest: &Manifest) -> HashSet<&str> {
        let layers = self.kustomizations.over(manifest.file());
        layers.into_iter().filter_map(|layer| layer.namespace.as_deref()).collect()
    }

    /// The objects with their paths, as pairing takes them.
    fn filed(&self) -> Vec<Filed<'_>> {
        let filed = self.input.objects.iter().map(|manifest| {
            let file = manifest.file();
            Filed { path: &file.path, relative: &file.relative, object: &manifest.object }
        });
        filed.collect()
    }

    /// The errors for paths on the command line that lead nowhere.
    pub fn missing(&self) -> impl Iterator<Item = &Remark> {
        self.input.errors.iter().filter(|error| is_missing(error))
    }

    /// The errors for files that exist and cannot be read.
    pub fn broken(&self) -> impl Iterator<Item = &Remark> {
        self.input.errors.iter().filter(|error| !is_missing(error))
    }

    /// The streams that brought neither an object nor an error.
    pub fn empty_streams(&self) -> impl Iterator<Item = &InputFile> {
        self.input.streams.iter().map(|stream| &**stream).filter(|stream| !self.has_anything_from(stream))
    }

    fn has_anything_from(&self, file: &InputFile) -> bool {
        let is_that_file = |other: &InputFile| std::ptr::eq(other, file);
        self.input.objects.iter().any(|manifest| is_that_file(manifest.file()))
            || self.input.reviews.iter().any(|(origin, _)| is_that_file(&origin.source.file))
            || self.input.errors.iter().any(|error| is_that_file(&error.file))
            || self.input.passed_over.iter().any(|passed_over| is_that_file(passed_over))
    }

    /// Whether the file at `relative` may hold objects that wicket cannot see, as a template does.
    pub fn hides(&self, relative: &Path) -> bool {
        self.passed_over.contains(relative)
    }

    /// Where the other tree's file at `relative` is in this one, or would be.
    pub fn counterpart(&self, relative: &Path) -> Option<PathBuf> {
        if !self.input.streams.is_empty() {
            return None;
        }
        match self.paths.as_slice() {
            [only] if !only.is_dir() => Some(only.clone()),
            _ => Some(self.base.join(relative)),
        }
    }

    /// The tool that has been told to leave `manifest` in the cluster when it is gone from the files.
    pub fn keeper_of(&self, manifest: &Manifest) -> Option<&'static str> {
        let metadata = manifest.object.metadata();
        let layers = self.kustomizations.over(manifest.file());
        let common = layers.iter().flat_map(|layer| &layer.common_metadata).map(|(key, value)| (&**key, &**value));
        for (key, value) in metadata.labels().pairs().chain(metadata.annotations().pairs()).chain(common) {
            if key == argo_cd::SYNC_OPTIONS && argo_cd::has_option(value, "Prune=false") {
                return Some("Argo CD");
            }
            if KEPT_BY_FLUX.iter().any(|(known, keeps)| key == *known && value.eq_ignore_ascii_case(keeps)) {
                return Some("Flux");
            }
        }
        let prunes = Vec::from_iter(layers.iter().filter_map(|layer| layer.prunes));
        // Flux leaves the object only if none of the Kustomizations that apply it prunes.
        if prunes.contains(&false) && !prunes.contains(&true) { Some("Flux") } else { None }
    }

    /// Whether Flux will delete `manifest` and create it again, if an immutable field has changed.
    pub fn forces(&self, manifest: &Manifest) -> bool {
        self.kustomizations.over(manifest.file()).iter().any(|layer| layer.forces)
    }

    /// The objects that repeat a name within one file: by the position of each, the first object of that name.
    pub fn repeats(&self) -> HashMap<usize, &Manifest> {
        let mut repeats = HashMap::new();
        let mut firsts = HashMap::new();
        for (at, manifest) in self.input.objects.iter().enumerate() {
            let Some(identity) = identity(&manifest.object) else { continue };
            let first = *firsts.entry((manifest.file().path.as_os_str(), identity)).or_insert(at);
            if first != at {
                repeats.insert(at, &self.input.objects[first]);
            }
        }
        repeats
    }
}

fn is_missing(Remark { file, .. }: &Remark) -> bool {
    file.is_named && !file.is_stream() && !file.path.exists()
}
