//! The kinds of workload that budgets and spreads make wicket read. No rule can declare them, since users choose them.

use std::collections::BTreeSet;

use super::owners::{NamedKind, TargetRef};
use super::{configuration, spread};
use crate::cluster::{Lookup, Lookups, Query, Served};
use crate::document::{Document, views};
use crate::rules::resources::{CONFIG_MAP, POD_UNAVAILABLE_BUDGET, WORKLOAD_SPREAD};

views! {
    /// The one field that a budget and a spread have in common.
    struct Targeting { spec: TargetingSpec }
    struct TargetingSpec { target_ref: TargetRef = pointer }
}

/// Each served kind that a budget or a spread targets, or that `kruise-configuration` lets spreads pass through.
pub async fn in_use(cluster: Lookups<'_>, kruise_namespace: &str) -> Lookup<Vec<Served>> {
    let target_of = |object: &Document| {
        let target = object.view::<Targeting<'_>>().spec().target_ref();
        Some(NamedKind { api_version: target.api_version().opt()?.to_owned(), kind: target.kind().opt()?.to_owned() })
    };
    let mut named = BTreeSet::new();
    for resource in [POD_UNAVAILABLE_BUDGET, WORKLOAD_SPREAD] {
        named.extend(cluster.find(resource, Query::default(), usize::MAX, target_of).await?);
    }
    if let Some(config_map) = cluster.get(CONFIG_MAP, kruise_namespace, configuration::NAME).await? {
        named.extend(spread::listed_kinds(config_map.view()));
    }
    let mut served = Vec::new();
    for NamedKind { api_version, kind } in &named {
        served.extend(cluster.discover(api_version, kind).await?);
    }
    Ok(served)
}
