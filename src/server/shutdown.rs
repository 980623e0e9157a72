//! Stops without failing a call.
//!
//! The API server's connections stay on a terminating pod, and it does not retry. So after SIGTERM wicket goes on
//! serving, and ends each connection with its next answer, until the Service has stopped sending new ones.

use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use super::lifecycle::Stage;
use super::state::State;

/// How long to wait for the requests that are still open once the port has closed.
/// With the chart's delay, it fits a grace period of 30 seconds.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(15);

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
        state.lifecycle.enter(Stage::Draining);
        sleep(delay).await;
    };
    tokio::select! {
        () = terminated => {}
        _ = signals.interrupt.recv() => {}
    }
    state.lifecycle.enter(Stage::Closed);
    match timeout(DRAIN_TIMEOUT, serving).await {
        Ok(_) => tracing::info!("stopped"),
        Err(_) => tracing::warn!("stopped with connections still open"),
    }
}
