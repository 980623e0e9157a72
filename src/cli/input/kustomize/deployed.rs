//! Finds the folder that a deployer names. Its path starts at the root of a repository, which the files do not name.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::cli::input::{InputFile, files};

/// The folder of the Flux Kustomization that is in `file` and has `spec`.
pub fn by_flux(file: &InputFile, spec: &Value) -> Option<PathBuf> {
    // `flux bootstrap` gives this name to the repository that holds the Kustomizations.
    let is_own_repository = spec["sourceRef"]["kind"] == "GitRepository" && spec["sourceRef"]["name"] == "flux-system";
    if is_own_repository && spec["path"].as_str().is_none_or(names_the_root) {
        return possible_roots(file).first().map(PathBuf::from);
    }
    by_path(file, &spec["path"])
}

/// The folder that a deployer in `file` names by `path`, in a repository that may be another one.
pub fn by_path(file: &InputFile, path: &Value) -> Option<PathBuf> {
    let path = path.as_str()?;
    // Every repository has a root, so a chart from elsewhere must not become a layer over the whole tree.
    if names_the_root(path) {
        return file.real.parent().map(PathBuf::from);
    }
    let mut folders = possible_roots(file).into_iter().map(|root| root.join(path.trim_start_matches('/')));
    folders.find(|folder| folder.is_dir()).map(|folder| files::real(&folder))
}

fn names_the_root(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::RootDir | Component::CurDir))
}

/// The folders above `file`, with the likeliest root of its repository first. That is the folder that is checked, or
/// one within it that has a `.git`. The folders above it follow, up to the first `.git`, and then those below it.
fn possible_roots(file: &InputFile) -> Vec<&Path> {
    // The root of the file system is left out, or `./dev` would mean `/dev`.
    let mut folders = Vec::from_iter(file.real.ancestors().skip(1).filter(|folder| folder.parent().is_some()));
    if let Some(at) = folders.iter().position(|folder| folder.join(".git").exists()) {
        folders.truncate(at + 1);
    }
    let depth_in_tree = file.relative.components().count().saturating_sub(1);
    let below_root = depth_in_tree.min(folders.len().saturating_sub(1));
    folders.rotate_left(below_root);
    folders
}
