//! How far a replica is with stopping.

use tokio::sync::watch;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Serving,
    /// The replica says that it is not ready, and still answers.
    Draining,
    /// The replica accepts no new connections.
    Closed,
}

/// The current [`Stage`], which tasks can wait on.
#[derive(Default)]
pub struct ShutdownProgress(watch::Sender<Stage>);

impl ShutdownProgress {
    pub fn stage(&self) -> Stage {
        *self.0.borrow()
    }

    pub fn enter(&self, stage: Stage) {
        self.0.send_replace(stage);
    }

    /// Waits for [`Stage::Closed`].
    pub async fn closed(&self) {
        _ = self.0.subscribe().wait_for(|stage| *stage == Stage::Closed).await;
    }
}
