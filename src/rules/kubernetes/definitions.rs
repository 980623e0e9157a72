//! The CustomResourceDefinitions among the files, by the kind that each defines.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::custom::CrdSchema;
use crate::cluster::{Index, Lookup, ObjectKey, Watch, Watched};
use crate::document::{Document, View, views};
use crate::rules::resources::CRD;
use crate::rules::{Context, Need};

/// A rule that calls [`Definition::of_request`] lists this among its needs.
pub const DEFINITIONS: Need = Need::Watch(Definitions::WATCH);

views! {
    struct Crd { spec: Spec }
    struct Spec { group: Text, names: Names, scope: Text, versions: [CrdVersion] }
    struct Names { kind: Text }
    struct CrdVersion { name: Text, served: Bool, schema: Validation, subresources: Subresources }
    struct Validation { open_api "openAPIV3Schema": Any = pointer }
    struct Subresources { status: Any = pointer }
}

/// One CRD.
pub struct Definition {
    crd: Document,
    /// The schema of each of its versions, read when an object first needs it.
    schemas: Vec<OnceLock<CrdSchema>>,
}

/// A version that a CRD serves.
#[derive(Clone, Copy)]
pub struct ServedVersion<'d> {
    pub schema: &'d CrdSchema,
    /// Whether a write of the object ignores its `status`, as it does if there is a status subresource.
    pub ignores_status: bool,
}

impl Definition {
    /// The CRD of the request's group and kind, whichever versions it serves.
    pub fn of_request(cx: &Context<'_>) -> Lookup<Option<Arc<Self>>> {
        let kind = &cx.request.kind;
        cx.cluster.read(|definitions: &Definitions| definitions.0.get(&kind.group)?.get(&kind.kind).cloned())
    }

    pub fn is_namespaced(&self) -> bool {
        self.spec().scope() != "Cluster"
    }

    pub fn served_versions(&self) -> impl Iterator<Item = &str> {
        self.spec().versions().iter().filter(|version| version.served().get()).map(|version| version.name().get())
    }

    /// The version called `name`, if it is served and has a schema.
    pub fn version(&self, name: &str) -> Option<ServedVersion<'_>> {
        let mut versions = self.spec().versions().iter().zip(&self.schemas);
        let (version, schema) = versions.find(|(version, _)| version.name() == name && version.served().get())?;
        let written = version.schema().open_api().if_set()?;
        Some(ServedVersion {
            schema: schema.get_or_init(|| CrdSchema::of_resource(written)),
            ignores_status: version.subresources().status().is_set(),
        })
    }

    fn spec(&self) -> Spec<'_> {
        self.crd.view::<Crd<'_>>().spec()
    }
}

/// The definitions by group, and then by kind.
#[derive(Default)]
struct Definitions(HashMap<String, HashMap<String, Arc<Definition>>>);

impl Watched for Definitions {
    const WATCH: Watch = Watch::all::<Self>(CRD);
}

impl Index for Definitions {
    fn upsert(&mut self, _: ObjectKey<'_>, object: &Document) {
        let spec = object.view::<Crd<'_>>().spec();
        // A patch of a CRD, or one in the form of v1beta1, may define nothing.
        if spec.group().is_empty() || spec.names().kind().is_empty() || spec.versions().is_empty() {
            return;
        }
        let schemas = spec.versions().iter().map(|_| OnceLock::new()).collect();
        let definition = Arc::new(Definition { crd: object.clone(), schemas });
        self.0.entry(spec.group().get().into()).or_default().insert(spec.names().kind().get().into(), definition);
    }

    fn remove(&mut self, key: ObjectKey<'_>) {
        for kinds in self.0.values_mut() {
            kinds.retain(|_, definition| definition.crd.metadata().name() != key.name);
        }
    }
}
