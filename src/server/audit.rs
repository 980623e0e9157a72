//! The log's record of a request that was denied, or that audit mode or an exemption let through.
//!
//! A client that retries makes this the busiest line of the log, so it is encoded here in one pass. It has the form of
//! the other lines.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::Write;

use serde::{Serialize, Serializer};
use tracing::Level;

use super::logs::{MAX_FIELD_CHARS, Queue};
use crate::admission::{Decision, Finding, Operation, Outcome, Request, Severity};
use crate::formats::text::shortened;

const MAX_LISTED_FINDINGS: usize = 30;

#[derive(Serialize)]
struct AuditLine<'a> {
    #[serde(serialize_with = "as_text")]
    timestamp: &'a dyn Display,
    level: &'static str,
    message: &'static str,
    user: Cow<'a, str>,
    operation: Operation,
    kind: Cow<'a, str>,
    namespace: Cow<'a, str>,
    name: Cow<'a, str>,
    dry_run: bool,
    uid: Cow<'a, str>,
    #[serde(serialize_with = "as_text")]
    rules: &'a dyn Display,
    /// Why a lookup failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

fn as_text<S: Serializer>(text: &&dyn Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(text)
}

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
    let failure = decision.with(severity).find(|finding| tells_of_failed_lookup(finding, decision));
    let line = AuditLine {
        timestamp: &format_args!("{:.6}", jiff::Timestamp::now()),
        level: "INFO",
        message,
        user: short(&request.user_info.username),
        operation: request.operation,
        kind: short(&request.kind.kind),
        namespace: short(&request.namespace),
        name: short(request.object_name()),
        dry_run: request.dry_run,
        uid: short(&request.uid),
        rules: &rules_and_fields(decision.with(severity)),
        error: failure.map(|finding| finding.problem.as_str()),
    };
    let mut bytes = Vec::with_capacity(512);
    _ = serde_json::to_writer(&mut bytes, &line);
    bytes.push(b'\n');
    _ = Queue.write_all(&bytes);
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
