//! Finds the protected volumes that would go with the claims in a namespace, or with the claims of an owner.

use std::collections::HashMap;

use futures_util::future::join;

use super::obstacle::Obstacles;
use super::search::{Found, ObstacleSearch};
use super::search_plan::SearchPlan;
use super::subject::Subject;
use super::volume::{VOLUME, goes_with, obstacles_of_volume, volume_name};
use crate::cluster::{Lookup, LookupError, Query};
use crate::document::Document;
use crate::rules::resources::{PERSISTENT_VOLUME, PERSISTENT_VOLUME_CLAIM};

/// Runs `search`, and beside it finds the protected volumes that would go with the claims that it covers. The two run
/// at once, since a kind that was only discovered may use up the request's time.
pub async fn run_with_volumes<'a>(search: ObstacleSearch<'_, 'a>, plan: SearchPlan) -> Found<'a> {
    let mut volumes = Obstacles::default();
    let (mut found, completion) = join(search.run(plan), find_volumes(search, &mut volumes)).await;
    found.obstacles.merge(volumes);
    match completion {
        Ok(()) => {}
        // The roles of an older release may not list volumes, so a refusal is only a warning.
        Err(error @ LookupError::Forbidden { .. }) => {
            found.tolerated_failure.get_or_insert(error);
        }
        Err(error) => {
            found.failure.get_or_insert(error);
        }
    }
    found
}

async fn find_volumes<'a>(search: ObstacleSearch<'_, 'a>, obstacles: &mut Obstacles<'a>) -> Lookup<()> {
    let cx = search.inquiry.cx;
    if cx.severity_under(&VOLUME).is_none() {
        return Ok(());
    }
    let claims = claims_by_volume_name(search).await?;
    if claims.is_empty() {
        return Ok(());
    }
    for selector in search.selectors(PERSISTENT_VOLUME) {
        let mut pages = cx.cluster.pages(PERSISTENT_VOLUME, Query { labels: Some(&selector), ..Query::default() });
        while let Some(volumes) = pages.next().await? {
            for volume in &volumes {
                let Some(claims_of_volume) = claims.get(volume.metadata().name().get()) else { continue };
                for claim in claims_of_volume {
                    let claim = Subject::new(PERSISTENT_VOLUME_CLAIM, claim);
                    if !goes_with(volume, claim) || !search.takes(claim).await? {
                        continue;
                    }
                    for obstacle in obstacles_of_volume(volume, claim, search.inquiry).await? {
                        obstacles.add(obstacle, cx);
                    }
                }
            }
        }
    }
    Ok(())
}

/// The claims in the namespace of `search` that name a volume, by the name of that volume. Several may name one
/// volume: all but the one that is bound to it stay pending.
async fn claims_by_volume_name(search: ObstacleSearch<'_, '_>) -> Lookup<HashMap<String, Vec<Document>>> {
    let mut by_volume_name: HashMap<String, Vec<Document>> = HashMap::new();
    let query = Query { namespace: search.namespace, ..Query::default() };
    let mut pages = search.inquiry.cx.cluster.pages(PERSISTENT_VOLUME_CLAIM, query);
    while let Some(claims) = pages.next().await? {
        for claim in claims {
            let volume = volume_name(Subject::new(PERSISTENT_VOLUME_CLAIM, &claim)).to_owned();
            if !volume.is_empty() {
                by_volume_name.entry(volume).or_default().push(claim);
            }
        }
    }
    Ok(by_volume_name)
}
