//! Follows the configuration file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::release::in_installed_release;
use super::rules::RulesInForce;
use super::state::State;
use super::trouble::Trouble;
use crate::config::Config;
use crate::engine::Policy;

/// How often the file is read. A mounted ConfigMap changes by a swap of symlinks, which only reading again is
/// sure to see.
const POLL: Duration = Duration::from_millis(500);
/// How long a new watch may keep failing before its family counts as not loaded.
const RETRY_TIME: Duration = Duration::from_secs(2);
/// How long the first list of a new watch may take.
const SYNC_TIMEOUT: Duration = Duration::from_secs(20);
/// How often a reload looks whether its watches have synced.
const SYNC_POLL: Duration = Duration::from_millis(50);

/// The configuration file, and what it held when the rules in force were read from it.
pub struct ConfigFile {
    path: PathBuf,
    in_force: Result<Vec<u8>, String>,
}

impl ConfigFile {
    /// Reads the file. Call this before the first policy is read from `path`, so that no change can fall between the
    /// two.
    pub fn new(path: PathBuf) -> Self {
        Self { in_force: read(&path), path }
    }

    /// Puts `contents` in force unless they are already, and returns whether it did.
    async fn reload_if_changed(&mut self, contents: Result<Vec<u8>, String>, state: &State) -> Result<bool, String> {
        let bytes = contents?;
        if self.in_force.as_ref() == Ok(&bytes) {
            return Ok(false);
        }
        apply(&bytes, &self.path, state).await?;
        self.in_force = Ok(bytes);
        Ok(true)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))
}

/// Reloads the file whenever it changes, for as long as the server runs.
pub async fn follow(mut file: ConfigFile, state: Arc<State>) {
    let mut previous = file.in_force.clone();
    let mut refused = Trouble::default();
    let mut incomplete = Trouble::default();
    // This is true while the file is in force and some of its watches have yet to sync.
    let mut is_loading = false;
    loop {
        sleep(POLL).await;
        let contents = read(&file.path);
        // A file that is caught while it is being written is shorter, and may still parse. So it must read alike twice.
        if contents != previous {
            previous = contents;
            continue;
        }
        let reloaded = file.reload_if_changed(contents, &state).await;
        if reloaded == Ok(true) {
            is_loading = true;
        }
        let is_refused = refused.note("the configuration was refused, and the last good one stays", reloaded.map(drop));
        if is_loading {
            is_loading = note_loading(&state, &mut incomplete);
        }
        state.metrics.config_error.set((is_refused || is_loading).into());
    }
}

/// Logs how far the watches of a reload have come, and returns whether some have still to sync.
fn note_loading(state: &State, incomplete: &mut Trouble) -> bool {
    let rules = state.rules.load();
    let synced = rules.cluster.synced().map_err(|error| error.to_string());
    let is_loading = incomplete.note("a family could not be loaded, and refuses the calls that it enforces", synced);
    if !is_loading {
        tracing::info!(rules = rules.policy.rules().count(), "reloaded the configuration");
        state.metrics.config_reloads.inc();
    }
    is_loading
}

/// Puts a sound file in force, even if some of its watches fail. The registration may have changed with the file, and
/// the old rules would admit whatever is new to them.
async fn apply(bytes: &[u8], path: &Path, state: &State) -> Result<(), String> {
    let config = Config::parse(bytes).map_err(|error| format!("{}: {error}", path.display()))?;
    let _turn = state.replacing_rules.lock().await;
    let old = state.rules.load_full();
    let settings = &old.policy.settings;
    let mut policy = Policy::new(config, settings.gates, settings.own_namespace.clone());
    // Nothing reads the CRDs while no rule depends on them, so the release in the old settings may be out of date.
    if let Some(cluster) = old.cluster.live()
        && state.follows_release
        && !old.policy.depends_on_release()
    {
        policy = in_installed_release(policy, cluster).await;
    }
    replace(state, old.with_policy(policy).await).await;
    Ok(())
}

/// Puts `new` in force. The old rules go on answering until the watches of the new ones have synced, or failed to.
pub(super) async fn replace(state: &State, mut new: RulesInForce) {
    if let Some(cluster) = new.cluster.live() {
        _ = timeout(SYNC_TIMEOUT, cluster.first_attempts()).await;
        let synced = async {
            while cluster.synced().is_err() {
                sleep(SYNC_POLL).await;
            }
        };
        _ = timeout(RETRY_TIME, synced).await;
        new.policy.await_watches(&cluster.unsynced());
    }
    new.stays_ready = state.rules.load().readiness().is_ok();
    state.rules.store(Arc::new(new));
}
