//! Which kinds to search for protected objects, and in which version.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use super::options::ConfiguredKind;
use crate::cluster::{Catalog, Compiled, Grant, Lookup, LookupError, Lookups, Resource, ResourceName, Served};
use crate::rules::namespace_labels::NamespaceLabels;
use crate::rules::{Context, Settings, resources};

/// How old the catalog may be, and so how soon a new CRD is searched. Grants are read anew each time.
const CATALOG_AGE: Duration = Duration::from_secs(10);
/// How old the catalog may be while it lacks a kind that the configuration names.
const CATALOG_AGE_WHEN_LACKING: Duration = Duration::from_secs(1);

/// The kinds that one search lists.
#[derive(Default)]
pub struct SearchPlan {
    pub kinds: Vec<PlannedKind>,
    /// The first failure to plan a required kind. It leaves the answer unknown.
    pub failure: Option<LookupError>,
    /// The first failure to plan a kind that is not required, or to discover further kinds. It is only a warning, since
    /// the memory covers the labelled objects of such kinds.
    pub tolerated_failure: Option<LookupError>,
}

pub struct PlannedKind {
    pub kind: Served,
    /// Whether a failure to list it leaves the answer unknown. If not, the failure is only a warning.
    pub is_required: bool,
}

/// The kinds of `searchedKinds`, of `protectedKinds` and of the policies, each once.
pub fn configured_kinds(settings: &Settings) -> Vec<ConfiguredKind> {
    let options = &settings.protection;
    let mut kinds = Vec::new();
    for kind in &settings.searched_kinds {
        kinds.push(ConfiguredKind { name: ResourceName::of(kind.resource()), stated: Some(kind.clone()) });
    }
    kinds.extend_from_slice(&options.protected_kinds);
    for name in options.policies.iter().flat_map(|policy| policy.listed_kinds()) {
        kinds.push(ConfiguredKind { name: name.clone(), stated: None });
    }
    let mut seen = HashSet::new();
    kinds.retain(|kind| seen.insert(kind.name.clone()));
    kinds
}

impl SearchPlan {
    /// Plans the search of `namespace` or, with `None`, of the whole cluster.
    pub async fn new(cx: &Context<'_>, namespace: Option<&str>) -> Self {
        let configured = configured_kinds(cx.settings);
        let catalog = catalog_for(&configured, cx.cluster).await;
        let mut plan = Self::default();
        for kind in &configured {
            let is_required = is_required(&kind.name, cx);
            match resolve(kind, &catalog, cx.cluster).await {
                Ok(Some(kind)) => plan.kinds.push(PlannedKind { kind, is_required }),
                Ok(None) => {}
                Err(error) if is_required => {
                    plan.failure.get_or_insert(error);
                }
                Err(error) => {
                    plan.tolerated_failure.get_or_insert(error);
                }
            }
        }
        match discover(&configured, catalog, cx.cluster, namespace).await {
            Ok(kinds) => plan.kinds.extend(kinds.into_iter().map(|kind| PlannedKind { kind, is_required: false })),
            Err(error) => {
                plan.tolerated_failure.get_or_insert(error);
            }
        }
        plan.kinds.retain(|planned| planned.kind.namespaced || namespace.is_none());
        plan
    }
}

/// Whether the search of this configured kind must succeed. It must, except in the delete of a namespace: there, a kind
/// that only policies name is required only if one of them selects the namespace.
fn is_required(kind: &ResourceName, cx: &Context<'_>) -> bool {
    let settings = cx.settings;
    let namespace = match cx.request.subject() {
        Some(namespace) if cx.request.is_kind("", "Namespace") => NamespaceLabels::compile(namespace),
        _ => return true,
    };
    let mut policies = settings.protection.policies.iter();
    settings.searched_kinds.iter().any(|searched| kind.is(searched.resource()))
        || settings.protection.protected_kinds.iter().any(|protected| protected.name == *kind)
        || policies.any(|policy| policy.resources.contains(kind) && policy.namespaces.matches(&namespace))
}

/// The catalog of kinds. If it lacks a configured kind, whose CRD may just have been installed, a newer one is read.
async fn catalog_for(configured: &[ConfiguredKind], cluster: Lookups<'_>) -> Lookup<Arc<Catalog>> {
    let catalog = cluster.catalog(CATALOG_AGE).await?;
    let is_lacking =
        |kind: &ConfiguredKind| resources::named(&kind.name).is_none() && catalog.find(&kind.name).is_none();
    if configured.iter().any(is_lacking) { cluster.catalog(CATALOG_AGE_WHEN_LACKING).await } else { Ok(catalog) }
}

/// The kind in a version that is served, or `None` if it is not installed.
async fn resolve(
    kind: &ConfiguredKind,
    catalog: &Lookup<Arc<Catalog>>,
    cluster: Lookups<'_>,
) -> Lookup<Option<Served>> {
    if let Ok(catalog) = catalog
        && let Some(served) = catalog.find(&kind.name)
    {
        return Ok(Some(served.clone()));
    }
    if let Some(known) = resources::named(&kind.name) {
        return Ok(Some(in_served_version(known, cluster).await?.to_served()));
    }
    let catalog = catalog.as_ref().map_err(LookupError::clone)?;
    if catalog.is_silent(&kind.name.group) {
        return Err(LookupError::Failed(format!("could not find {}: its API server does not answer", kind.name)));
    }
    Ok(kind.stated.clone())
}

/// `known`, in its older version if the cluster lacks the newer one. An older Kruise serves some kinds only so, and a
/// version that is not served lists as empty.
async fn in_served_version(known: Resource<'static>, cluster: Lookups<'_>) -> Lookup<Resource<'static>> {
    Ok(match known.older_version {
        Some(version) if cluster.discover(&known.api_version(), known.kind).await?.is_none() => {
            Resource { version, ..known }
        }
        _ => known,
    })
}

/// The kinds that wicket may list beside the configured ones. A wildcard in RBAC brings in no built-in kind: nobody
/// meant Events or Secrets by it.
async fn discover(
    configured: &[ConfiguredKind],
    catalog: Lookup<Arc<Catalog>>,
    cluster: Lookups<'_>,
    namespace: Option<&str>,
) -> Lookup<Vec<Served>> {
    let catalog = catalog?;
    // The API server tells wicket its grants only for a namespace, but the answer has the cluster-wide ones too.
    let grants = cluster.grants(namespace.unwrap_or("default")).await?;
    let is_wanted = |kind: &&Served| {
        let name = ResourceName::of(kind.resource());
        let weakest_grant = if name.is_built_in() { Grant::Named } else { Grant::Wildcard };
        let is_granted = grants.to_list(kind.resource()).is_some_and(|grant| grant >= weakest_grant);
        is_granted && configured.iter().all(|known| known.name != name)
    };
    Ok(catalog.kinds.iter().filter(is_wanted).cloned().collect())
}
