//! Which spread a new pod belongs to.

use std::sync::Arc;

use super::WatchedSpread;
use super::kinds::may_lead_to_target;
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::document::Document;
use crate::rules::kruise::labels::IndexedLabels;
use crate::rules::kruise::owners::{WorkloadRef, fetch_owner};
use crate::rules::{Context, Difference, Done, Stop};

/// How many owners are climbed. There is a limit because owner references can form a loop.
const MAX_OWNERS: usize = 8;

/// Climbs the pod's owners until one is the target of a spread whose filter lets the pod through.
pub async fn spread_of(
    cx: &Context<'_>,
    mut spreads: Vec<Arc<WatchedSpread>>,
    check: &mut Check,
) -> Result<Option<Arc<WatchedSpread>>, Stop> {
    let pod = cx.document()?;
    let mut fetched: Option<Arc<Document>> = None;
    let labels = IndexedLabels::from(pod.metadata().labels());
    for _ in 0..MAX_OWNERS {
        let owned = fetched.as_deref().unwrap_or(pod).view::<Object<'_>>();
        let Some(reference) = owned.metadata().controller() else { break };
        let owner = WorkloadRef::from(reference);
        let is_followed = may_lead_to_target(cx, owner)?;
        // The pod's direct owner must be of a kind that can lead to a target. A higher owner of another kind is still
        // compared with the targets, but its own owners are not fetched.
        if !is_followed && fetched.is_none() {
            break;
        }
        // A spread that targets this owner is taken out, since it can target none further up.
        for watched in spreads.extract_if(.., |watched| watched.spread().target() == owner) {
            if watched.filter.as_ref().is_some_and(|filter| filter.matches(&labels)) {
                return Ok(Some(watched));
            }
        }
        if spreads.is_empty() || !is_followed {
            break;
        }
        let Some(object) = fetch_owner(cx, reference).await? else {
            check_missing_owner(cx, owner, check).await?;
            break;
        };
        fetched = Some(object);
    }
    Ok(None)
}

/// Denies a pod whose `owner` does not exist, in the releases that do so, unless the cluster does not serve its kind.
async fn check_missing_owner(cx: &Context<'_>, owner: WorkloadRef<'_>, check: &mut Check) -> Done {
    if cx.has(Difference::SpreadNeedsOwners) && cx.cluster.discover(owner.api_version, owner.kind).await?.is_some() {
        let problem = format_args!("the pod's WorkloadSpread cannot be found, as its owner {owner} does not exist");
        check.deny_request(problem).remedy("create that first, or correct the owner reference");
    }
    Ok(())
}
