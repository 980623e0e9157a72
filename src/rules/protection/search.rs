//! Looks inside a namespace or a CRD.

use futures_util::{StreamExt, stream};

use super::LABEL;
use super::label::{Address, Subject, WORKLOADS};
use crate::cluster::{Lookup, Lookups, Query, Resource, resources};
use crate::document::{Document, views};
use crate::formats::selector::Selector;
use crate::formats::text::first_few;

/// How many of the objects in the way a denial names.
const NAMED: usize = 3;
/// How many lists one request has open at a time.
const CONCURRENT_LISTS: usize = 8;

views! {
    pub struct Crd { spec: CrdSpec }
    pub struct CrdSpec { group: Text, scope: Text, names: Names, versions: [Version] }
    pub struct Names { kind: Text, plural: Text }
    pub struct Version { name: Text, served: Bool, storage: Bool }
}

impl<'a> Crd<'a> {
    /// Its objects, if any version is served. The stored one is best: it needs no conversion webhook to be up.
    pub fn resource(&self) -> Option<Resource<'a>> {
        let (spec, names) = (self.spec(), self.spec().names());
        let served = spec.versions().iter().filter(|version| version.served().get());
        let version = served.min_by_key(|version| !version.storage().get())?.name().get();
        let resource = Resource::namespaced(spec.group().get(), version, names.kind().get(), names.plural().get());
        Some(Resource { namespaced: spec.scope() != "Cluster", ..resource })
    }
}

/// The first few objects that keep a holder from being deleted.
pub struct Obstacles {
    pub named: Vec<Address>,
    has_more: bool,
}

impl Obstacles {
    /// Runs `searches` together. One that fails matters only if the others find nothing, since either way is a denial.
    pub async fn gather(searches: Vec<impl Future<Output = Lookup<Vec<Address>>>>) -> Lookup<Option<Self>> {
        let (mut named, mut failure) = (Vec::new(), None);
        let mut results = stream::iter(searches).buffered(CONCURRENT_LISTS);
        while named.len() <= NAMED
            && let Some(result) = results.next().await
        {
            match result {
                Ok(found) => named.extend(found),
                Err(error) => _ = failure.get_or_insert(error),
            }
        }
        if named.is_empty() {
            return failure.map_or(Ok(None), Err);
        }
        let has_more = named.len() > NAMED;
        named.truncate(NAMED);
        Ok(Some(Self { named, has_more }))
    }

    pub fn titles(&self) -> String {
        first_few(self.named.iter().map(|object| &object.title), self.has_more)
    }
}

/// Objects that are not being deleted and that `counts`: enough to name, and one over.
pub async fn live(
    cluster: Lookups<'_>,
    resource: Resource<'_>,
    query: Query<'_>,
    counts: fn(Subject<'_>, &Document) -> bool,
) -> Lookup<Vec<Address>> {
    let pick = |object: &Document| {
        let subject = Subject::new(resource.group, resource.kind, object);
        let namespace = subject.metadata().namespace();
        (!subject.metadata().is_being_deleted() && counts(subject, object)).then(|| {
            let mut address = subject.address();
            if query.namespace.is_none() && !namespace.is_empty() {
                address.title = format!("{subject} in {namespace}");
            }
            address
        })
    };
    cluster.find(resource, query, NAMED + 1, pick).await
}

/// Protected objects of one kind, in `namespace` or anywhere. Only of workloads is more than the metadata read.
pub async fn protected(cluster: Lookups<'_>, resource: Resource<'_>, namespace: Option<&str>) -> Lookup<Vec<Address>> {
    let has_replicas = WORKLOADS.iter().any(|kind| (kind.group, kind.kind) == (resource.group, resource.kind));
    let labelled = Selector::having(LABEL);
    let query = Query { namespace, labels: Some(&labelled), fields: None, metadata_only: !has_replicas };
    live(cluster, resource, query, |subject, _| subject.is_protected()).await
}

/// An older Kruise serves some kinds only in their older version, and a version that is not served lists as empty.
pub async fn in_served_version<'r>(cluster: Lookups<'_>, resource: Resource<'r>) -> Lookup<Resource<'r>> {
    let older = resources::known(resource.group, resource.kind).and_then(|known| known.older_version);
    Ok(match older {
        Some(version) if cluster.discover(&resource.api_version(), resource.kind).await?.is_none() => {
            Resource { version, ..resource }
        }
        _ => resource,
    })
}
