//! Finds and names the objects that stand in the way of a request.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::cluster::{Lookup, Lookups, ObjectKey, Query, Resource};
use crate::document::Document;
use crate::formats::text::{first_few, quoted};

/// How many objects a message names.
const MAX_NAMED: usize = 5;

/// The names of the first few objects that block a request.
#[derive(Default)]
pub struct Blockers(BTreeSet<String>);

impl Blockers {
    /// The objects of a list that `is_in_the_way` accepts.
    pub async fn find(
        cluster: Lookups<'_>,
        resource: Resource<'_>,
        query: Query<'_>,
        is_in_the_way: impl Fn(&Document) -> bool,
    ) -> Lookup<Self> {
        Self::find_and_visit(cluster, resource, query, is_in_the_way, |_| {}).await
    }

    /// As [`find`](Self::find), and calls `visit` on each object that is read. If none is in the way, all are read.
    pub async fn find_and_visit(
        cluster: Lookups<'_>,
        resource: Resource<'_>,
        query: Query<'_>,
        is_in_the_way: impl Fn(&Document) -> bool,
        mut visit: impl FnMut(&Document),
    ) -> Lookup<Self> {
        let name_of = |object: &Document| {
            let ObjectKey { namespace, name } = ObjectKey::of(object);
            if namespace.is_empty() || query.namespace.is_some() {
                name.to_owned()
            } else {
                format!("{namespace}/{name}")
            }
        };
        let pick = |object: &Document| {
            visit(object);
            if is_in_the_way(object) { Some(name_of(object)) } else { None }
        };
        let names = cluster.find(resource, query, MAX_NAMED + 1, pick).await?;
        Ok(Self(names.into_iter().collect()))
    }

    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Blockers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&first_few(self.0.iter().take(MAX_NAMED).map(|name| quoted(name)), self.0.len() > MAX_NAMED))
    }
}
