//! Follows the configuration file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::logs::Trouble;
use super::state::State;
use crate::engine::{Config, Policy};

/// A mounted ConfigMap changes by a swap of symlinks, which only reading again is sure to see.
const POLL: Duration = Duration::from_millis(500);
const SYNC_TIMEOUT: Duration = Duration::from_secs(20);

pub struct ConfigFile {
    path: PathBuf,
    in_force: Result<Vec<u8>, String>,
}

impl ConfigFile {
    /// To be called before the first policy is read from `path`, so that no change can fall between the two.
    pub fn new(path: PathBuf) -> Self {
        Self { in_force: read(&path), path }
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))
}

pub async fn follow(ConfigFile { path, mut in_force }: ConfigFile, state: Arc<State>) {
    let (mut seen, mut trouble) = (in_force.clone(), Trouble::default());
    loop {
        sleep(POLL).await;
        // A file caught while it is being written is shorter, and may still parse: wait until it holds still.
        let now = read(&path);
        if std::mem::replace(&mut seen, now.clone()) != now {
            continue;
        }
        let result = match &now {
            Err(error) => Err(error.clone()),
            Ok(_) if now == in_force => Ok(()),
            Ok(bytes) => apply(bytes, &path, &state).await.map(|()| in_force = now.clone()),
        };
        state
            .metrics
            .config_error
            .set(trouble.note("the configuration was refused, and the last good one stays", result).into());
    }
}

/// The old rules go on answering until the watches of the new ones have synced.
async fn apply(bytes: &[u8], path: &Path, state: &State) -> Result<(), String> {
    let config = Config::parse(bytes).map_err(|error| format!("{}: {error}", path.display()))?;
    let old = state.rules.load_full();
    let settings = &old.policy.settings;
    let new = old.with_policy(Policy::new(config, settings.gates, settings.own_namespace.clone())).await;
    let deadline = Instant::now() + SYNC_TIMEOUT;
    while let Err(error) = new.cluster.synced() {
        if Instant::now() > deadline {
            return Err(error.to_string());
        }
        sleep(POLL / 10).await;
    }
    tracing::info!(rules = new.policy.rules().count(), "reloaded the configuration");
    state.rules.store(Arc::new(new));
    state.metrics.config_reloads.inc();
    Ok(())
}
