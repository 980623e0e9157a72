//! Finds and names the objects that stand in the way of a request.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::cluster::{Lookup, Lookups, ObjectKey, Query, Resource};
use crate::document::Document;
use crate::formats::text::{first_few, quoted};

/// How many objects a message names.
const NAMED: usize = 5;

/// The first few objects in the way.
#[derive(Default)]
pub struct Obstacles(BTreeSet<String>);

impl Obstacles {
    /// The objects of a list that `is_in_the_way` accepts.
    pub async fn find(
        cluster: Lookups<'_>,
        resource: Resource<'_>,
        query: Query<'_>,
        mut is_in_the_way: impl FnMut(&Document) -> bool,
    ) -> Lookup<Self> {
        let name = |object: &Document| match ObjectKey::of(object) {
            ObjectKey { namespace, name } if namespace.is_empty() || query.namespace.is_some() => name.to_owned(),
            ObjectKey { namespace, name } => format!("{namespace}/{name}"),
        };
        let found = cluster.find(resource, query, NAMED + 1, |object| is_in_the_way(object).then(|| name(object)));
        Ok(Self(found.await?.into_iter().collect()))
    }

    pub fn add(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Display for Obstacles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&first_few(self.0.iter().take(NAMED).map(|name| quoted(name)), self.0.len() > NAMED))
    }
}
