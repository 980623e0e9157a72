//! Where the API server serves a kind, or one object of it.

use std::fmt::{self, Display};

use kube::core::GroupVersion;

/// A kind of object, with all that is needed to make its URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource<'r> {
    pub group: &'r str,
    /// The version that lookups and watches ask for.
    pub version: &'r str,
    /// A second version that rules also judge.
    pub older_version: Option<&'r str>,
    pub kind: &'r str,
    pub plural: &'r str,
    pub namespaced: bool,
}

/// A [`Resource`] that owns its names, since it is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

/// One object in the cluster.
#[derive(Clone, Copy)]
pub struct ObjectRef<'o> {
    pub resource: Resource<'o>,
    /// The namespace, which a cluster-wide resource ignores.
    pub namespace: &'o str,
    pub name: &'o str,
}

impl<'r> Resource<'r> {
    pub const fn namespaced(group: &'r str, version: &'r str, kind: &'r str, plural: &'r str) -> Self {
        Self { group, version, older_version: None, kind, plural, namespaced: true }
    }

    pub const fn cluster_wide(group: &'r str, version: &'r str, kind: &'r str, plural: &'r str) -> Self {
        Self { namespaced: false, ..Self::namespaced(group, version, kind, plural) }
    }

    /// The same resource, with `version` as its [older version](Self::older_version).
    pub const fn and_older(self, version: &'r str) -> Self {
        Self { older_version: Some(version), ..self }
    }

    /// Whether the two are one kind, in whichever versions.
    pub fn is_kind_of(&self, other: Resource<'_>) -> bool {
        self.kind == other.kind && self.group == other.group
    }

    /// `namespace` if the resource is namespaced. A cluster-wide resource ignores it.
    pub fn namespace_that_applies<'n>(&self, namespace: Option<&'n str>) -> Option<&'n str> {
        if self.namespaced { namespace } else { None }
    }

    pub fn api_version(&self) -> String {
        GroupVersion::gv(self.group, self.version).api_version()
    }

    pub fn to_served(self) -> Served {
        let Self { group, version, kind, plural, namespaced, .. } = self;
        Served { group: group.into(), version: version.into(), kind: kind.into(), plural: plural.into(), namespaced }
    }
}

impl Served {
    pub fn resource(&self) -> Resource<'_> {
        Resource {
            namespaced: self.namespaced,
            ..Resource::namespaced(&self.group, &self.version, &self.kind, &self.plural)
        }
    }
}

/// Writes the name that kubectl and RBAC use, such as `clonesets.apps.kruise.io`.
impl Display for Resource<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group.is_empty() { f.write_str(self.plural) } else { write!(f, "{}.{}", self.plural, self.group) }
    }
}
