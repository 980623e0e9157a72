//! The cluster that an object is judged in: the other objects of the files.
//!
//! A repository may hold one name several times, once for each environment. An object then sees the namesake that is
//! nearest to it: the one in its own file, or else below the deepest folder that holds both. There is one snapshot,
//! and the namesakes in it are exchanged as the check moves from file to file.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;

use crate::cli::input::Manifest;
use crate::cluster::Snapshot;
use crate::engine::pairing::identity;
use crate::engine::{Policy, rehearsal};

/// A snapshot of the files' objects, as one file at a time sees them.
pub struct ClusterOfFiles<'s> {
    pub cluster: Snapshot,
    policy: &'s Policy,
    /// For each file and folder, the namesakes that are seen from inside it.
    choices: HashMap<&'s Path, Vec<Namesake<'s>>>,
    /// The namesake that `cluster` now holds for each shared name.
    held: Vec<&'s Manifest>,
    /// The folders down to the current file, and that file.
    entered: Vec<EnteredPath<'s>>,
}

/// One of the objects that share a name.
#[derive(Clone, Copy)]
struct Namesake<'s> {
    /// The position of its name in [`ClusterOfFiles::held`].
    slot: usize,
    manifest: &'s Manifest,
}

/// A file or a folder that the check is now inside.
struct EnteredPath<'s> {
    path: &'s Path,
    /// The namesakes that were seen outside it, and that come back when the check leaves it.
    replaced: Vec<Namesake<'s>>,
}

impl<'s> ClusterOfFiles<'s> {
    /// An object of `files` takes the place of any that `stated` has under its name.
    pub async fn new(policy: &'s Policy, stated: &'s [Manifest], files: &[&'s Manifest], is_complete: bool) -> Self {
        let mut objects_by_name = by_name(stated.iter());
        objects_by_name.extend(by_name(files.iter().copied()));
        let mut choices: HashMap<&Path, Vec<Namesake<'_>>> = HashMap::new();
        let mut held = Vec::new();
        for namesakes in objects_by_name.values().filter(|namesakes| namesakes.len() > 1) {
            for (path, nearest) in nearest_by_path(namesakes) {
                choices.entry(path).or_default().push(Namesake { slot: held.len(), manifest: nearest });
            }
            held.extend(namesakes.last());
        }
        let objects = stated.iter().chain(files.iter().copied()).map(|manifest| &manifest.object);
        let cluster = rehearsal::snapshot(policy, objects, is_complete).await;
        Self { cluster, policy, choices, held, entered: Vec::new() }
    }

    /// Makes `cluster` what the file at the relative path `file` sees.
    pub async fn move_to(&mut self, file: &'s Path) {
        if self.held.is_empty() {
            return;
        }
        let mut exchanged = Vec::new();
        for (slot, manifest) in self.enter(file) {
            if !std::ptr::eq(self.held[slot], manifest) {
                self.held[slot] = manifest;
                exchanged.push(&manifest.object);
            }
        }
        if !exchanged.is_empty() {
            rehearsal::store_with_defaults(&self.cluster, self.policy, exchanged).await;
        }
    }

    /// Leaves the paths that do not hold `file`, and enters those that do. Returns the namesake that is now wanted in
    /// each slot that this has touched.
    fn enter(&mut self, file: &'s Path) -> HashMap<usize, &'s Manifest> {
        let mut paths = Vec::from_iter(file.ancestors());
        paths.reverse();
        let common = self.entered.iter().zip(&paths).take_while(|(entered, path)| entered.path == **path).count();
        let mut wanted = HashMap::new();
        for left in self.entered.drain(common..).rev() {
            for namesake in left.replaced {
                wanted.insert(namesake.slot, namesake.manifest);
            }
        }
        for path in paths.into_iter().skip(common) {
            let mut replaced = Vec::new();
            for &Namesake { slot, manifest } in self.choices.get(path).into_iter().flatten() {
                let outer = wanted.insert(slot, manifest).unwrap_or(self.held[slot]);
                replaced.push(Namesake { slot, manifest: outer });
            }
            self.entered.push(EnteredPath { path, replaced });
        }
        wanted
    }
}

fn by_name<'s>(manifests: impl Iterator<Item = &'s Manifest>) -> HashMap<[&'s str; 4], Vec<&'s Manifest>> {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    for manifest in manifests {
        if let Some(identity) = identity(&manifest.object) {
            by_name.entry(identity).or_default().push(manifest);
        }
    }
    by_name
}

/// For each file and folder that holds any of `namesakes`, the one that lies least deep. Of several that lie equally
/// deep, the last wins.
fn nearest_by_path<'s>(namesakes: &[&'s Manifest]) -> HashMap<&'s Path, &'s Manifest> {
    let mut deepest_first = namesakes.to_vec();
    deepest_first.sort_by_cached_key(|manifest| Reverse(manifest.file().relative.components().count()));
    let mut nearest = HashMap::new();
    for manifest in deepest_first {
        for path in manifest.file().relative.ancestors() {
            nearest.insert(path, manifest);
        }
    }
    nearest
}
