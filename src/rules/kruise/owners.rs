//! The workloads that budgets and spreads name, and that own pods.

use std::fmt::{self, Display};
use std::sync::Arc;

use crate::admission::meta::OwnerReference;
use crate::admission::{Check, split_api_version};
use crate::cluster::{Freshness, Lookup, ObjectRef, Resource};
use crate::document::{Document, View, views};
use crate::formats::Format;
use crate::formats::text::quoted;
use crate::rules::Context;
use crate::rules::resources;

const API_VERSION: Format = Format {
    expected: "a version, or a group and a version like apps/v1",
    accepts: |text| text.matches('/').count() <= 1,
};

views! {
    pub struct TargetRef { api_version: Text = always, kind: Text = always, name: Text = always }
}

/// A kind as an object or a setting names it. The cluster may not serve it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct NamedKind {
    pub api_version: String,
    pub kind: String,
}

/// A workload in the request's namespace. Two are equal if their group, kind and name are, whatever their versions.
#[derive(Clone, Copy)]
pub struct WorkloadRef<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
}

/// A [`WorkloadRef`] that an index keeps.
pub struct KeptWorkloadRef {
    api_version: String,
    kind: String,
    name: String,
}

impl KeptWorkloadRef {
    pub fn get(&self) -> WorkloadRef<'_> {
        WorkloadRef { api_version: &self.api_version, kind: &self.kind, name: &self.name }
    }
}

impl<'a> TargetRef<'a> {
    pub fn workload(&self) -> WorkloadRef<'a> {
        WorkloadRef { api_version: self.api_version().get(), kind: self.kind().get(), name: self.name().get() }
    }

    /// Checks all three fields, and returns whether they name a workload in full.
    pub fn check(&self, check: &mut Check) -> bool {
        let has_version = check.that(self.api_version()).required().is(API_VERSION).ok();
        let has_kind = check.that(self.kind()).required().ok();
        let has_name = check.that(self.name()).required().ok();
        has_version && has_kind && has_name
    }
}

impl<'a> From<OwnerReference<'a>> for WorkloadRef<'a> {
    fn from(owner: OwnerReference<'a>) -> Self {
        owner.cast::<TargetRef<'a>>().workload()
    }
}

impl<'a> WorkloadRef<'a> {
    pub fn group(&self) -> &'a str {
        split_api_version(self.api_version).0
    }

    pub fn keep(self) -> KeptWorkloadRef {
        KeptWorkloadRef { api_version: self.api_version.into(), kind: self.kind.into(), name: self.name.into() }
    }

    /// This reference, or `None` if its `apiVersion` is malformed.
    pub fn if_well_formed(self) -> Option<Self> {
        if API_VERSION.accepts(self.api_version) { Some(self) } else { None }
    }

    pub fn is_a(&self, resource: Resource<'_>) -> bool {
        self.kind == resource.kind && self.group() == resource.group
    }

    /// The workload as it is now. It is `None` if it does not exist, or if the cluster does not serve its kind.
    pub async fn fetch(&self, cx: &Context<'_>) -> Lookup<Option<Arc<Document>>> {
        self.read(cx, Freshness::Current).await
    }

    async fn read(&self, cx: &Context<'_>, freshness: Freshness) -> Lookup<Option<Arc<Document>>> {
        let discovered;
        let resource = match resources::known(self.group(), self.kind) {
            Some(known) => cx.release().serving(known),
            None => {
                let Some(served) = cx.cluster.discover(self.api_version, self.kind).await? else { return Ok(None) };
                discovered = served;
                discovered.resource()
            }
        };
        cx.cluster.get_shared(ObjectRef { resource, namespace: cx.namespace(), name: self.name }, freshness).await
    }
}

/// Fetches `owner` for a caller that reads only who owns it in turn. That hardly ever changes, so the pods that a
/// workload makes within a second share one reading of it.
pub async fn fetch_owner(cx: &Context<'_>, owner: OwnerReference<'_>) -> Lookup<Option<Arc<Document>>> {
    let workload = WorkloadRef::from(owner);
    match workload.read(cx, Freshness::Recent).await? {
        // The reading may be of an earlier workload of the same name.
        Some(found) if found.metadata().uid().get() != owner.uid().get() => workload.fetch(cx).await,
        found => Ok(found),
    }
}

impl PartialEq for WorkloadRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.kind == other.kind && self.group() == other.group()
    }
}

impl Display for WorkloadRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match resources::known(self.group(), self.kind) {
            Some(resource) => write!(f, "{} {}", resource.kind, quoted(self.name)),
            None => write!(f, "{} of kind {}", quoted(self.name), quoted(self.kind)),
        }
    }
}
