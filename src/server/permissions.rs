//! Reports what the rules need and RBAC does not grant, before a request finds out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::State;
use super::trouble::Trouble;
use crate::cluster::{ApiServer, Lookup};
use crate::engine::Policy;
use crate::registration::rbac::{Permission, permissions};

const POLL: Duration = Duration::from_secs(10);
/// A permission that was granted is asked about again after this long, since it can be taken away.
const GRANT_LIFETIME: Duration = Duration::from_secs(300);

/// Keeps the gauge and the log of missing permissions current, for as long as the server runs.
pub async fn report(installation: String, state: Arc<State>) {
    let Some(api) = state.rules.load().cluster.api().cloned() else { return };
    let mut granted = BTreeMap::new();
    let mut trouble = Trouble::default();
    loop {
        granted.retain(|_, granted_at: &mut Instant| granted_at.elapsed() < GRANT_LIFETIME);
        let answer = missing(&api, &state.rules.load_full().policy, &installation, &mut granted).await;
        // While the API server is away, the last answer stands. The watches report the outage.
        if let Ok(missing) = answer {
            state.metrics.missing_permissions.set(missing.len() as i64);
            let result = if missing.is_empty() { Ok(()) } else { Err(missing.join(", ")) };
            trouble.note("RBAC does not grant all that the rules need", result);
        }
        tokio::time::sleep(POLL).await;
    }
}

/// The permissions that RBAC does not grant. Those in `granted` are not asked about, and new grants are added to it.
async fn missing(
    api: &ApiServer,
    policy: &Policy,
    installation: &str,
    granted: &mut BTreeMap<Permission, Instant>,
) -> Lookup<Vec<String>> {
    let mut missing = Vec::new();
    for permission in permissions(policy, installation) {
        if granted.contains_key(&permission) {
            continue;
        }
        if api.permits(permission.attributes()).await? {
            granted.insert(permission, Instant::now());
        } else {
            missing.push(permission.to_string());
        }
    }
    Ok(missing)
}
