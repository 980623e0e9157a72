//! The log's record of a request that was denied, or that audit mode or an exemption let through.
//!
//! A client that retries makes this the busiest line of the log, so it is encoded here in one pass. It has the form of
//! the other lines.

use std::fmt::{self, Display};
use std::io::Write;

use serde::Serialize;
use tracing::Level;

use super::logs::{MAX_FIELD_CHARS, Queue};
use crate::admission::{Decision, Finding, Outcome, Request, Severity};
use crate::formats::text::shortened;

const MAX_LISTED_FINDINGS: usize = 30;

/// Logs one line for each of the three severities that `decision` has a finding of.
pub fn log(request: &Request, decision: &Decision) {
    for (severity, message) in
        [(Severity::Error, "denied"), (Severity::Audited, "audited"), (Severity::Exempted, "exempted")]
    {
        let has_findings = decision.with(severity).next().is_some();
        if has_findings && tracing::enabled!(Level::INFO) {
            write_line(request, decision, severity, message);
        }
    }
}

fn write_line(request: &Request, decision: &Decision, severity: Severity, message: &'static str) {
    let short = |text| shortened(text, MAX_FIELD_CHARS);
    let mut line = Vec::with_capacity(512);
    _ = write!(line, r#"{{"timestamp":"{:.6}","level":"INFO","message":"{message}""#, jiff::Timestamp::now());
    add_field(&mut line, "user", &short(&request.user_info.username));
    add_field(&mut line, "operation", &request.operation);
    add_field(&mut line, "kind", &short(&request.kind.kind));
    add_field(&mut line, "namespace", &short(&request.namespace));
    add_field(&mut line, "name", &short(request.object_name()));
    add_field(&mut line, "dry_run", &request.dry_run);
    add_field(&mut line, "uid", &short(&request.uid));
    add_field(&mut line, "rules", &format_args!("{}", rules_and_fields(decision.with(severity))));
    if let Some(failure) = decision.with(severity).find(|finding| tells_of_failed_lookup(finding, decision)) {
        add_field(&mut line, "error", &failure.problem);
    }
    line.extend_from_slice(b"}\n");
    _ = Queue.write_all(&line);
}

/// Appends a field to an open JSON object. Only the value is escaped.
#[inline]
fn add_field(line: &mut Vec<u8>, key: &'static str, value: &impl Serialize) {
    line.extend_from_slice(b",\"");
    line.extend_from_slice(key.as_bytes());
    line.extend_from_slice(b"\":");
    _ = serde_json::to_writer(line, value);
}

/// Whether `finding` is the one in which a rule that failed gives the cause.
fn tells_of_failed_lookup(finding: &Finding, decision: &Decision) -> bool {
    finding.path.is_root()
        && decision.verdicts.iter().any(|verdict| verdict.outcome == Outcome::Failed && verdict.rule == finding.rule)
}

/// The rule and the field of each finding. Its own words are left out, since they may quote a value.
fn rules_and_fields<'f>(findings: impl Iterator<Item = &'f Finding> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        for (position, finding) in findings.clone().take(MAX_LISTED_FINDINGS).enumerate() {
            let separator = if position == 0 { "" } else { ", " };
            write!(f, "{separator}{}", finding.rule)?;
            if !finding.path.is_root() {
                write!(f, " at {}", finding.path)?;
            }
        }
        match findings.clone().skip(MAX_LISTED_FINDINGS).count() {
            0 => Ok(()),
            unlisted => write!(f, ", and {unlisted} more"),
        }
    })
}
