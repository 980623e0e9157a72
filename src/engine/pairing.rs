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
    Some(names(object)).filter(|[.., name]| !name.is_empty())
}

fn names(object: &Document) -> [&str; 4] {
    let (group, kind) = object.group_and_kind();
    [group, kind, object.metadata().namespace().get(), object.metadata().name().get()]
}

/// A change for each new object, in order, and then a deletion for each old one that has a name and is gone.
pub fn pair(new: &[Filed<'_>], old: &[Filed<'_>]) -> Vec<Change> {
    let mut pairs = Pairs {
        new,
        old,
        partners: vec![None; new.len()],
        single_new: (0..new.len()).collect(),
        single_old: (0..old.len()).collect(),
    };
    pairs.join_by(|filed| Some(filed.relative));
    // A file was renamed or split, within the folder of its environment.
    let depth = old.iter().map(|filed| filed.path.components().count()).max().unwrap_or(0);
    for count in (1..depth).rev() {
        pairs.join_by(|filed| take(filed.relative.parent()?.iter(), count));
    }
    // The two trees were named from different levels.
    for count in (2..=depth).rev() {
        pairs.join_by(|filed| take(filed.path.iter().rev(), count));
    }
    // The object has moved.
    pairs.join_by(|filed| serde_json::to_string(filed.object).ok());
    pairs.join_by(|filed| filed.path.file_name());
    pairs.join_by(|_| Some(()));
    pairs.changes()
}

/// The first `count` of `parts`, if there are as many.
fn take(parts: impl Iterator<Item: AsRef<Path>>, count: usize) -> Option<PathBuf> {
    let taken: PathBuf = parts.take(count).collect();
    (taken.iter().count() == count).then_some(taken)
}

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
            self.partners[*at] = key(self.new[*at]).and_then(|key| waiting.get_mut(&key)?.pop());
        }
        let taken: HashSet<usize> = self.single_new.iter().filter_map(|at| self.partners[*at]).collect();
        self.single_new.retain(|at| self.partners[*at].is_none());
        self.single_old.retain(|at| !taken.contains(at));
    }

    fn changes(self) -> Vec<Change> {
        // Where a file held an object twice, to remove one copy deletes nothing.
        let in_file = |at: usize| (self.old[at].relative, names(self.old[at].object));
        let remaining: HashSet<_> = self.partners.iter().flatten().map(|at| in_file(*at)).collect();
        let is_gone = |at: &&usize| identity(self.old[**at].object).is_some() && !remaining.contains(&in_file(**at));
        let writes = self.partners.iter().enumerate().map(|(at, old)| Change { new: Some(at), old: *old });
        writes.chain(self.single_old.iter().filter(is_gone).map(|at| Change { new: None, old: Some(*at) })).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each object is `PATH` or `PATH=CONTENT`, with a `|` after the tree's base. All have one name.
    fn changes(new: &str, old: &str) -> String {
        let read = |tree: &str| {
            Vec::from_iter(tree.split_whitespace().map(|word| {
                let (path, content) = word.split_once('=').unwrap_or((word, ""));
                let object = Document::from_value(&json!({"metadata": {"name": "shop"}, "data": content})).unwrap();
                (path.replace('|', "/"), path.rsplit('|').next().unwrap().to_owned(), object)
            }))
        };
        let trees = [read(new), read(old)];
        let [new, old] = trees.each_ref().map(|tree| {
            let filed = tree.iter().map(|it| Filed { path: it.0.as_ref(), relative: it.1.as_ref(), object: &it.2 });
            Vec::from_iter(filed)
        });
        let name =
            |tree: &[Filed<'_>], at: Option<usize>| at.map_or("".into(), |at| tree[at].relative.display().to_string());
        Vec::from_iter(pair(&new, &old).iter().map(|it| format!("{}>{}", name(&old, it.old), name(&new, it.new))))
            .join(" ")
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
