//! JSON logs on standard error, written by a thread of their own so that a slow reader stalls no request.
//!
//! A client that retries a denied delete makes a line for each request. `tracing-appender` allocates, wakes its thread
//! and writes once for each line, which costs about seven times the CPU of this shared buffer.

use std::io::{self, Write};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// How many characters of a request's text, such as a name, one field of a line keeps.
pub const MAX_FIELD_CHARS: usize = 256;
/// While this many bytes wait to be written, further lines are dropped.
const MAX_PENDING_BYTES: usize = 4 << 20;
const FLUSH_EVERY: Duration = Duration::from_millis(20);

static PENDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());
pub static DROPPED: LazyLock<Counter> = LazyLock::new(Counter::default);

/// The running log. When this is dropped, it writes the lines that are still pending.
pub struct Logging;

/// The lines that wait to be written. Each write must be whole lines.
pub struct Queue;

impl Logging {
    pub fn start(level: Level) -> Self {
        let lines =
            tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_span_list(false);
        // Only wicket's own lines are kept, since libraries log each failed call and may quote its body.
        tracing_subscriber::registry()
            .with(lines.with_writer(|| Queue))
            .with(Targets::new().with_target("wicket", level))
            .init();
        // Only the place of a panic is logged, since its message may quote the object that caused it.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(at = panic.location().map(ToString::to_string), "panicked")
        }));
        std::thread::spawn(|| {
            let mut spare = Vec::new();
            loop {
                std::thread::sleep(FLUSH_EVERY);
                flush(&mut spare);
            }
        });
        Self
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        flush(&mut Vec::new());
    }
}

/// Writes the pending lines. Their buffer and `spare` take turns, so that a steady stream of lines allocates nothing.
fn flush(spare: &mut Vec<u8>) {
    let mut out = io::stderr().lock();
    std::mem::swap(spare, &mut PENDING.lock().unwrap_or_else(PoisonError::into_inner));
    _ = out.write_all(spare);
    spare.clear();
}

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
        if pending.len() < MAX_PENDING_BYTES {
            pending.extend_from_slice(line);
        } else {
            DROPPED.inc();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
