//! Whether an object is in use, which is what `Cascading` asks.

use super::MAX_NAMED;
use super::crd::Crd;
use super::subject::Subject;
use crate::cluster::{Lookup, Lookups, Query, Resource};
use crate::document::{Document, views};
use crate::formats::text::first_few;
use crate::rules::resources::{CRD, NAMESPACE, PERSISTENT_VOLUME_CLAIM, POD};

views! {
    struct WithPhase { status: StatusWithPhase }
    struct StatusWithPhase { phase: Text }
}

/// How an object is in use.
pub struct Usage {
    /// A clause about the object, such as "still has 2 replicas".
    pub evidence: String,
    /// What to do so that it is no longer in use.
    pub how_to_end: &'static str,
}

/// How a namespace, a CRD or a workload is in use, or `None` if it is not.
pub async fn of(subject: Subject<'_>, cluster: Lookups<'_>) -> Lookup<Option<Usage>> {
    if subject.is(NAMESPACE) {
        let users = users_of_namespace(subject.name(), cluster).await?;
        Ok(used_by(&users, "delete its active pods and bound claims"))
    } else if subject.is(CRD) {
        of_crd(subject.document.view(), cluster).await
    } else {
        Ok(of_workload(subject))
    }
}

async fn of_crd(crd: Crd<'_>, cluster: Lookups<'_>) -> Lookup<Option<Usage>> {
    let Some(resource) = crd.resource() else {
        let evidence = "serves no version in which to count its objects".into();
        return Ok(Some(Usage { evidence, how_to_end: "serve one" }));
    };
    let query = Query { metadata_only: true, ..Query::default() };
    let objects = live_titles(cluster, resource, query, |_| true).await?;
    Ok(used_by(&objects, "delete its objects"))
}

fn of_workload(workload: Subject<'_>) -> Option<Usage> {
    let replicas = workload.replicas();
    if replicas <= 0 {
        return None;
    }
    let noun = if replicas == 1 { "replica" } else { "replicas" };
    Some(Usage { evidence: format!("still has {replicas} {noun}"), how_to_end: "scale it to 0" })
}

/// The usage by the objects with these `titles`, or `None` if there are none.
fn used_by(titles: &[String], how_to_end: &'static str) -> Option<Usage> {
    if titles.is_empty() {
        return None;
    }
    let named = first_few(titles.iter().take(MAX_NAMED), titles.len() > MAX_NAMED);
    Some(Usage { evidence: format!("still has {named}"), how_to_end })
}

/// The titles of a namespace's active pods and bound claims. A list that fails matters only if the other finds nothing.
async fn users_of_namespace(name: &str, cluster: Lookups<'_>) -> Lookup<Vec<String>> {
    let all = Query { namespace: Some(name), ..Query::default() };
    // An API server filters by phase, so that wicket need not read the pods. A snapshot hands them over whole.
    let unfinished = Query { fields: Some("status.phase!=Succeeded,status.phase!=Failed"), metadata_only: true, ..all };
    let pods = live_titles(cluster, POD, unfinished, |pod| !matches!(phase(pod), "Succeeded" | "Failed"));
    let claims = live_titles(cluster, PERSISTENT_VOLUME_CLAIM, all, |claim| phase(claim) == "Bound");
    match futures_util::future::join(pods, claims).await {
        (Ok(pods), Ok(claims)) => Ok([pods, claims].concat()),
        (Ok(users), Err(_)) | (Err(_), Ok(users)) if !users.is_empty() => Ok(users),
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

/// The titles of objects that are not being deleted and that `counts` accepts. It stops at one more than a denial
/// names, which is enough to know that there are more.
async fn live_titles(
    cluster: Lookups<'_>,
    resource: Resource<'_>,
    query: Query<'_>,
    counts: fn(&Document) -> bool,
) -> Lookup<Vec<String>> {
    let title = |object: &Document| {
        if object.metadata().is_being_deleted() || !counts(object) {
            return None;
        }
        let address = Subject::new(resource, object).address();
        Some(if query.namespace.is_none() { address.titled_with_namespace().title } else { address.title })
    };
    cluster.find(resource, query, MAX_NAMED + 1, title).await
}

fn phase(object: &Document) -> &str {
    object.view::<WithPhase<'_>>().status().phase().get()
}
