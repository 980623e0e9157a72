//! Finds which old object each new one replaces.
//!
//! Two objects can be paired only if they have the same group, kind, namespace and name. A repository may hold that
//! identity once for each environment, so their files decide which goes with which.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use crate::document::Document;

/// An object, and the file that holds it.
#[derive(Clone, Copy)]
pub struct Filed<'f> {
    pub path: &'f Path,
    /// The file's path from the root of its tree of manifests.
    pub relative: &'f Path,
    pub object: &'f Document,
}

/// An object to be created, updated or deleted, by its positions in the new and the old objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub new: Option<usize>,
    pub old: Option<usize>,
}

/// The object's group, kind, namespace and name. An object with no name has no identity.
pub fn identity(object: &Document) -> Option<[&str; 4]> {
    if object.metadata().name().get().is_empty() { None } else { Some(names(object)) }
}

fn names(object: &Document) -> [&str; 4] {
    let (group, kind) = object.group_and_kind();
    [group, kind, object.metadata().namespace().get(), object.metadata().name().get()]
}

/// A change for each new object, in order, and then a deletion for each old one that has a name and is gone.
///
/// It tries the surest sign of a pair first, and each weaker one on the objects that are still single.
/// Objects with no name are paired too, so that `--only-changed` can compare them. The caller must still create them.
pub fn pair(new: &[Filed<'_>], old: &[Filed<'_>]) -> Vec<Change> {
    let mut pairs = Pairs {
        new,
        old,
        partners: vec![None; new.len()],
        single_new: (0..new.len()).collect(),
        single_old: (0..old.len()).collect(),
    };
    pairs.join_by(|filed| Some(filed.relative));
    // A file may have been renamed or split, within the folder of its environment.
    let depth = old.iter().map(|filed| filed.path.components().count()).max().unwrap_or(0);
    for count in (1..depth).rev() {
        pairs.join_by(|filed| first_parts(filed.relative.parent()?.iter(), count));
    }
    // The two trees may have been named from different levels.
    for count in (2..=depth).rev() {
        pairs.join_by(|filed| first_parts(filed.path.iter().rev(), count));
    }
    // An object may have moved. It is then known by its contents, by its file's name, or by its identity alone.
    pairs.join_by(|filed| serde_json::to_string(filed.object).ok());
    pairs.join_by(|filed| filed.path.file_name());
    pairs.join_by(|_| Some(()));
    pairs.changes()
}

/// The first `count` of `parts`, if there are as many.
fn first_parts(parts: impl Iterator<Item: AsRef<Path>>, count: usize) -> Option<PathBuf> {
    let taken: PathBuf = parts.take(count).collect();
    if taken.iter().count() == count { Some(taken) } else { None }
}

/// The pairs that have been found so far.
struct Pairs<'p, 'f> {
    new: &'p [Filed<'f>],
    old: &'p [Filed<'f>],
    /// For each new object, the position of its old one.
    partners: Vec<Option<usize>>,
    /// The positions of the objects that have no partner yet, in order.
    single_new: Vec<usize>,
    single_old: Vec<usize>,
}

impl<'f> Pairs<'_, 'f> {
    /// Pairs the single objects that have the same identity and `key`. Where several do, the last goes with the
    /// last, as that is the one that a cluster keeps.
    fn join_by<K: Eq + Hash>(&mut self, key: impl Fn(Filed<'f>) -> Option<K>) {
        if self.single_new.is_empty() || self.single_old.is_empty() {
            return;
        }
        let key = |filed: Filed<'f>| Some((names(filed.object), key(filed)?));
        let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
        for at in &self.single_old {
            if let Some(key) = key(self.old[*at]) {
                waiting.entry(key).or_default().push(*at);
            }
        }
        for at in self.single_new.iter().rev() {
            if let Some(key) = key(self.new[*at])
                && let Some(candidates) = waiting.get_mut(&key)
            {
                self.partners[*at] = candidates.pop();
            }
        }
        let taken: HashSet<usize> = self.single_new.iter().filter_map(|at| self.partners[*at]).collect();
        self.single_new.retain(|at| self.partners[*at].is_none());
        self.single_old.retain(|at| !taken.contains(at));
    }

    fn changes(self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (at, old) in self.partners.iter().enumerate() {
            changes.push(Change { new: Some(at), old: *old });
        }
        // Where a file held an object twice, to remove one copy deletes nothing.
        let in_file = |at: usize| (self.old[at].relative, names(self.old[at].object));
        let remaining: HashSet<_> = self.partners.iter().flatten().map(|at| in_file(*at)).collect();
        for &at in &self.single_old {
            if identity(self.old[at].object).is_some() && !remaining.contains(&in_file(at)) {
                changes.push(Change { new: None, old: Some(at) });
            }
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A file that holds one object. All the objects have the same name.
    struct TestFile {
        path: PathBuf,
        relative: PathBuf,
        object: Document,
    }

    impl TestFile {
        /// Reads `PATH` or `PATH=CONTENT`. A `|` in the path ends the root of the tree.
        fn parse(word: &str) -> Self {
            let (path, content) = word.split_once('=').unwrap_or((word, ""));
            let object = Document::from_value(&json!({"metadata": {"name": "shop"}, "data": content})).unwrap();
            Self { path: path.replace('|', "/").into(), relative: path.rsplit('|').next().unwrap().into(), object }
        }

        fn filed(&self) -> Filed<'_> {
            Filed { path: &self.path, relative: &self.relative, object: &self.object }
        }
    }

    /// The changes from the files `old` to the files `new`, each as `OLD>NEW`.
    fn changes(new: &str, old: &str) -> String {
        let new = Vec::from_iter(new.split_whitespace().map(TestFile::parse));
        let old = Vec::from_iter(old.split_whitespace().map(TestFile::parse));
        let new_objects = Vec::from_iter(new.iter().map(TestFile::filed));
        let old_objects = Vec::from_iter(old.iter().map(TestFile::filed));
        let name = |files: &[TestFile], at: Option<usize>| match at {
            Some(at) => files[at].relative.display().to_string(),
            None => String::new(),
        };
        let describe = |change: Change| format!("{}>{}", name(&old, change.old), name(&new, change.new));
        Vec::from_iter(pair(&new_objects, &old_objects).into_iter().map(describe)).join(" ")
    }

    #[test]
    fn namesakes_stay_with_their_environment() {
        for (new, old, expected) in [
            ("a=1 b=2", "a=2 b=1", "a>a b>b"),
            ("b", "a b", "b>b a>"),
            ("a b", "b", ">a b>b"),
            ("test/new=1", "prod/x=1 test/x=2", "test/x>test/new prod/x>"),
            ("eu/prod/y", "eu/prod/x eu/test/y", "eu/prod/x>eu/prod/y eu/test/y>"),
            ("prod|x=1", "base|prod/x=2 base|test/x=1", "prod/x>x test/x>"),
            ("c=1", "a=1 b=2", "a>c b>"),
            ("envs/a=3", "a=1 b=2", "a>envs/a b>"),
            ("b=2", "a=1", "a>b"),
            ("a", "a a", "a>a"),
        ] {
            assert_eq!(changes(new, old), expected, "{old} to {new}");
        }
    }
}
