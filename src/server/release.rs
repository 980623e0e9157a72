//! Follows the release of Kruise that the cluster's CRDs show.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::reload::replace;
use super::state::State;
use super::trouble::Trouble;
use crate::cluster::{Live, Lookup};
use crate::engine::Policy;
use crate::rules::Installed;
use crate::rules::release::detect;

const POLL: Duration = Duration::from_secs(5);
/// The pause between two readings of the CRDs while the replica is not ready for want of a release.
const RETRY: Duration = Duration::from_millis(500);
/// How long a start or a reload waits for the CRDs.
const DETECTION_TIMEOUT: Duration = Duration::from_secs(3);

/// `policy` for the release that `cluster` runs. If that cannot be told at once, [`follow`] mends it and says why.
pub async fn in_installed_release(policy: Policy, cluster: &Live) -> Policy {
    if !policy.depends_on_release() {
        return policy;
    }
    match timeout(DETECTION_TIMEOUT, detect(cluster)).await {
        Ok(Ok(installed)) => match installed.release() {
            Some(release) => policy.in_release(release),
            None => policy,
        },
        Ok(Err(_)) | Err(_) => policy,
    }
}

/// Keeps the rules in step with Kruise's CRDs, for as long as the server runs.
pub async fn follow(state: Arc<State>) {
    let mut unreadable = Trouble::default();
    let mut unsupported = Trouble::default();
    loop {
        let found = apply_installed_release(&state).await;
        if let Ok(installed) = &found {
            let is_known = matches!(installed, Installed::Nothing | Installed::Known(_));
            let result = if is_known { Ok(()) } else { Err(installed.to_string()) };
            let is_unsupported = unsupported.note("this release of Kruise is not supported", result);
            state.metrics.kruise_unsupported.set(is_unsupported.into());
        }
        let unready_reason = match &found {
            Ok(Installed::Older) => Some(Installed::Older.to_string()),
            Ok(_) => None,
            Err(error) => Some(format!("the release of Kruise is not known: {error}")),
        };
        unreadable.note(
            "could not tell the release of Kruise from its CRDs",
            found.map(drop).map_err(|error| error.to_string()),
        );
        // A replica that has been ready stays so, or they would all leave the Service at once.
        if state.unready_reason.load().is_some() {
            state.unready_reason.store(unready_reason.map(Arc::new));
        }
        let pause = if state.unready_reason.load().is_some() { RETRY } else { POLL };
        sleep(pause).await;
    }
}

/// Reads the CRDs, and puts the rules of their release in force.
async fn apply_installed_release(state: &State) -> Lookup<Installed> {
    let rules = state.rules.load_full();
    if !rules.policy.depends_on_release() {
        return Ok(Installed::Nothing);
    }
    let Some(cluster) = rules.cluster.live() else {
        return Ok(Installed::Nothing);
    };
    let installed = detect(cluster).await?;
    if let Some(release) = installed.release()
        && release != rules.policy.settings.gates.release()
    {
        let _turn = state.replacing_rules.lock().await;
        let old = state.rules.load_full();
        replace(state, old.with_policy(old.policy.in_release(release)).await).await;
        tracing::info!(%release, "now applying the rules of this release of Kruise");
    }
    Ok(installed)
}
