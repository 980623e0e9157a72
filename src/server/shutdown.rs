//! Stops without failing a call.
//!
//! The API server's connections stay on a terminating pod, and it does not retry. So after SIGTERM wicket goes on
//! serving, and ends each connection with its next answer, until the Service has stopped sending new ones.

use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::state::State;

/// For the requests still open once the port has closed. With the chart's delay, it fits a grace period of 30 seconds.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    #[default]
    Serving,
    /// Not ready, and still answering.
    Draining,
    /// No new connections.
    Closed,
}

#[derive(Default)]
pub struct Lifecycle(watch::Sender<Stage>);

impl Lifecycle {
    pub fn stage(&self) -> Stage {
        *self.0.borrow()
    }

    pub async fn closed(&self) {
        _ = self.0.subscribe().wait_for(|stage| *stage == Stage::Closed).await;
    }
}

pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self { terminate: signal(SignalKind::terminate())?, interrupt: signal(SignalKind::interrupt())? })
    }
}

/// Waits for a signal, then for `serving` to end. Ctrl-C skips the delay.
pub async fn drain(mut signals: Signals, delay: Duration, state: &State, serving: JoinHandle<()>) {
    let terminated = async {
        signals.terminate.recv().await;
        tracing::info!(delay_seconds = delay.as_secs_f64(), "shutting down: not ready, and still serving");
        state.lifecycle.0.send_replace(Stage::Draining);
        sleep(delay).await;
    };
    tokio::select! {
        () = terminated => {}
        _ = signals.interrupt.recv() => {}
    }
    state.lifecycle.0.send_replace(Stage::Closed);
    match timeout(DRAIN_TIMEOUT, serving).await {
        Ok(_) => tracing::info!("stopped"),
        Err(_) => tracing::warn!("stopped with connections still open"),
    }
}
