//! A kind by the name that kubectl and RBAC give it.

use std::fmt::{self, Display};

use super::Resource;

/// A name such as `persistentvolumeclaims` or `clusters.postgresql.cnpg.io`. It names the kind in every version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceName {
    /// The API group, which is empty for the core kinds.
    pub group: String,
    pub plural: String,
}

impl ResourceName {
    pub fn new(group: &str, plural: &str) -> Self {
        Self { group: group.into(), plural: plural.into() }
    }

    pub fn of(resource: Resource<'_>) -> Self {
        Self::new(resource.group, resource.plural)
    }

    /// Reads a name of the form `plural` or `plural.group`.
    pub fn split(name: &str) -> Self {
        let (plural, group) = name.split_once('.').unwrap_or((name, ""));
        Self::new(group, plural)
    }

    pub fn is(&self, resource: Resource<'_>) -> bool {
        self.plural == resource.plural && self.group == resource.group
    }

    /// Whether Kubernetes itself defines the kind. Some CRDs, such as the Gateway API's, also end in `.k8s.io`.
    pub fn is_built_in(&self) -> bool {
        is_built_in_group(&self.group)
    }
}

impl Display for ResourceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group.is_empty() { f.write_str(&self.plural) } else { write!(f, "{}.{}", self.plural, self.group) }
    }
}

/// The groups of Kubernetes' own kinds that have a dot, without their `.k8s.io`. A CRD's group must have a dot.
pub const DOTTED_BUILT_IN_GROUPS: &[&str] = &[
    "admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery", "events",
    "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization", "resource",
    "scheduling", "storage", "storagemigration",
];

pub fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|name| DOTTED_BUILT_IN_GROUPS.contains(&name))
}

/// The plural that English and the CRD generators would give a kind.
pub fn english_plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    if singular == "endpoints" {
        return singular;
    }
    if let Some(stem) = singular.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'o', 'u'])
    {
        return format!("{stem}ies");
    }
    let takes_es = ["s", "x", "ch", "sh"].iter().any(|ending| singular.ends_with(ending));
    if takes_es { format!("{singular}es") } else { format!("{singular}s") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plural_follows_english() {
        let plurals = ["Cluster", "NetworkPolicy", "Gateway", "Redis", "Elasticsearch"].map(english_plural);
        assert_eq!(plurals, ["clusters", "networkpolicies", "gateways", "redises", "elasticsearches"]);
    }

    #[test]
    fn a_crd_under_k8s_io_is_not_built_in() {
        let groups = ["", "apps", "storage.k8s.io", "snapshot.storage.k8s.io", "gateway.networking.k8s.io"];
        assert_eq!(groups.map(is_built_in_group), [true, true, true, false, false]);
    }
}
