//! JSON logs on standard error, written by a thread of their own so that a slow reader stalls no request.

use std::fmt;
use std::io::{self, Write};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::admission::{Decision, Finding, Outcome, Request, Severity};
use crate::formats::text::shortened;

const MAX_PENDING_BYTES: usize = 4 << 20;
const FLUSH_EVERY: Duration = Duration::from_millis(20);
const MAX_FIELD_CHARS: usize = 256;

static PENDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());
pub static DROPPED: LazyLock<Counter> = LazyLock::new(Counter::default);

/// Writes what is pending when it is dropped.
pub struct Logging;

struct Queue;

impl Logging {
    pub fn start(level: Level) -> Self {
        let lines =
            tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_span_list(false);
        // Libraries log each failed call, and may quote its body.
        tracing_subscriber::registry()
            .with(lines.with_writer(|| Queue))
            .with(Targets::new().with_target("wicket", level))
            .init();
        // A panic's message may quote the object that caused it.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(at = panic.location().map(ToString::to_string), "panicked")
        }));
        std::thread::spawn(|| {
            loop {
                std::thread::sleep(FLUSH_EVERY);
                flush();
            }
        });
        Self
    }
}

impl Drop for Logging {
    fn drop(&mut self) {
        flush();
    }
}

fn flush() {
    let mut out = io::stderr().lock();
    let lines = std::mem::take(&mut *PENDING.lock().unwrap_or_else(PoisonError::into_inner));
    _ = out.write_all(&lines);
}

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match PENDING.lock().unwrap_or_else(PoisonError::into_inner) {
            mut pending if pending.len() < MAX_PENDING_BYTES => pending.extend_from_slice(line),
            _ => _ = DROPPED.inc(),
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// One line for a denial, and one for what audit mode or an exemption let through.
pub fn audit(request: &Request, decision: &Decision) {
    for (severity, message) in
        [(Severity::Error, "denied"), (Severity::Audited, "audited"), (Severity::Exempted, "exempted")]
    {
        let findings = decision.with(severity);
        if findings.clone().next().is_none() {
            continue;
        }
        let has_failed = |finding: &&Finding| {
            finding.path.is_root()
                && decision
                    .verdicts
                    .iter()
                    .any(|verdict| verdict.rule == finding.rule && verdict.outcome == Outcome::Failed)
        };
        let short = |text| shortened(text, MAX_FIELD_CHARS);
        tracing::info!(
            user = &*short(&request.user_info.username),
            operation = %request.operation,
            kind = &*short(&request.kind.kind),
            namespace = &*short(&request.namespace),
            name = &*short(request.object_name()),
            dry_run = request.dry_run,
            uid = &*short(&request.uid),
            rules = %rules_and_fields(findings.clone()),
            error = findings.clone().find(has_failed).map(|finding| finding.problem.as_str()),
            "{message}"
        );
    }
}

/// A finding's own words may quote a value, so the log has only its rule and its field.
fn rules_and_fields<'f>(findings: impl Iterator<Item = &'f Finding> + Clone) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        findings.clone().take(10).enumerate().try_for_each(|(at, finding)| {
            write!(f, "{}{}", if at == 0 { "" } else { ", " }, finding.rule)?;
            if finding.path.is_root() { Ok(()) } else { write!(f, " at {}", finding.path) }
        })
    })
}

/// Logs a recurring task's failure when it starts or changes, not at each attempt.
#[derive(Default)]
pub struct Trouble(Option<String>);

impl Trouble {
    /// Whether `result` is a failure.
    pub fn note(&mut self, what: &str, result: Result<(), String>) -> bool {
        let error = result.err();
        match &error {
            Some(cause) if error != self.0 => tracing::warn!(error = cause, "{what}"),
            None if self.0.is_some() => tracing::info!("resolved: {what}"),
            _ => {}
        }
        self.0 = error;
        self.0.is_some()
    }
}
