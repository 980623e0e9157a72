//! What the rules decided, and the AdmissionReview that says so.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::check::MAX_FINDINGS;
use super::finding::{Finding, Severity};
use super::request::{Operation, Review};
use crate::document::Patch;
use crate::formats::text::{one_line, shortened};

/// Once its warnings pass 4,096 characters in all, the API server cuts each to 256 and then drops the rest.
const MAX_WARNINGS: usize = 16;
const MAX_FINDING_CHARS: usize = 2_000;

#[derive(Default)]
pub struct Decision {
    pub findings: Vec<Finding>,
    /// How many errors the limit of findings left out.
    pub unlisted: usize,
    pub patch: Patch,
    /// Keys and values for the API server's audit log. They are dropped if the request is denied.
    pub annotations: Vec<(&'static str, String)>,
    /// Why the denial calls for an Event, if it does.
    pub event: Option<EventCause>,
    pub verdicts: Vec<Verdict>,
    /// Whether a rule judged the request for what it is. None did if it is a create or an update of a kind that no rule
    /// knows, where only the metadata has been looked at.
    pub is_judged: bool,
}

/// What a Kubernetes Event about a denial is made from.
#[derive(Clone, Copy)]
pub struct EventCause {
    /// The Event's `reason`, such as `DeleteRefused`.
    pub reason: &'static str,
    /// The rule whose first error goes in the Event's message.
    pub rule: &'static str,
}

/// What one rule did with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Verdict {
    pub rule: &'static str,
    /// The kind that the rule is registered for, or `*`: never a user's text.
    pub kind: &'static str,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Allowed,
    Mutated,
    Warned,
    Denied,
    /// A lookup failed, or the rule itself did.
    Failed,
    Audited,
    Exempted,
    Skipped,
}

impl Decision {
    pub fn is_allowed(&self) -> bool {
        self.with(Severity::Error).next().is_none()
    }

    pub fn with(&self, severity: Severity) -> impl Iterator<Item = &Finding> + Clone {
        self.findings.iter().filter(move |finding| finding.severity == severity)
    }

    /// Several rules may trip on one fault. It is reported once, with the gravest of their severities.
    pub fn add(&mut self, finding: Finding) {
        let is_full = self.with(finding.severity).count() >= MAX_FINDINGS;
        match self.findings.iter_mut().find(|known| known.problem == finding.problem && known.path == finding.path) {
            Some(known) if finding.severity < known.severity => *known = finding,
            Some(_) => {}
            None if is_full => self.unlisted += usize::from(finding.severity == Severity::Error),
            None => self.findings.push(finding),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AnsweredReview<'a> {
    api_version: &'a str,
    kind: &'a str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'a str, String>,
}

#[derive(Serialize)]
struct Status<'a> {
    status: &'a str,
    code: u16,
    reason: &'a str,
    message: String,
    details: Details<'a>,
}

#[derive(Serialize)]
struct Details<'a> {
    name: String,
    group: &'a str,
    kind: &'a str,
    causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    reason: &'a str,
    field: String,
    message: String,
}

/// `text` cut to its limit, and on one line. Most text needs neither, and is not copied again.
fn line(text: impl Display) -> String {
    let mut line = String::with_capacity(512);
    _ = write!(line, "{text}");
    if let Cow::Owned(short) = shortened(&line, MAX_FINDING_CHARS) {
        line = short;
    }
    if let Cow::Owned(escaped) = one_line(&line) {
        line = escaped;
    }
    line
}

impl Review {
    pub fn answer(&self, decision: &Decision) -> Vec<u8> {
        let allowed = decision.is_allowed();
        let patch = if allowed && !decision.patch.is_empty() { Some(decision.patch.to_json()) } else { None };
        let response = Response {
            uid: &self.request.uid,
            allowed,
            status: (!allowed).then(|| self.status(decision)),
            patch_type: patch.is_some().then_some("JSONPatch"),
            warnings: warnings(decision),
            audit_annotations: audit_annotations(decision),
        };
        let mut body = Vec::with_capacity(1000 + patch.as_ref().map_or(0, |patch| patch.len() * 4 / 3));
        // Strings and numbers, written to memory, cannot fail.
        _ = serde_json::to_writer(
            &mut body,
            &AnsweredReview { api_version: self.api_version, kind: "AdmissionReview", response },
        );
        if let Some(patch) = patch {
            insert_patch(&mut body, &patch);
        }
        body
    }

    /// kubectl prints the causes of a 422 and the message of anything else. Other clients print only the message.
    fn status(&self, decision: &Decision) -> Status<'_> {
        let request = &self.request;
        let errors = decision.with(Severity::Error);
        let (code, reason) = if errors.clone().all(|error| error.is_transient) {
            (429, "TooManyRequests")
        } else if request.operation == Operation::Delete || errors.clone().any(|error| error.path.is_root()) {
            (403, "Forbidden")
        } else {
            (422, "Invalid")
        };
        let mut lines: Vec<String> = errors.clone().map(line).collect();
        let mut message = match lines.len() {
            1 => lines.remove(0),
            _ => format!("{} problems: {}", lines.len() + decision.unlisted, lines.join(" | ")),
        };
        if decision.unlisted > 0 {
            _ = write!(message, " | and {} more", decision.unlisted);
        }
        let causes = errors.filter(|error| !error.path.is_root()).map(|error| Cause {
            reason: "FieldValueInvalid",
            field: line(&error.path),
            message: line(format_args!("{} [{}]", error.message(), error.rule)),
        });
        let group = &request.kind.group;
        let kind = &request.kind.kind;
        let details = Details { name: line(request.object_name()), group, kind, causes: causes.collect() };
        Status { status: "Failure", code, reason, message, details }
    }
}

/// Adds `patch` as the last field of the response in `body`. serde_json would search its base64 for characters to
/// escape, which costs more than encoding it does.
fn insert_patch(body: &mut Vec<u8>, patch: &[u8]) {
    body.truncate(body.len() - "}}".len());
    body.extend_from_slice(br#","patch":""#);
    body.extend_from_slice(BASE64_STANDARD.encode(patch).as_bytes());
    body.extend_from_slice(br#""}}"#);
}

fn warnings(decision: &Decision) -> Vec<String> {
    let all = decision.with(Severity::Warning);
    let mut lines: Vec<String> = all.clone().take(MAX_WARNINGS).map(line).collect();
    let more = all.count() - lines.len();
    if more > 0 {
        lines.push(format!("and at least {more} more warnings; `wicket check` lists them"));
    }
    lines
}

fn audit_annotations(decision: &Decision) -> BTreeMap<&str, String> {
    let mut annotations: BTreeMap<&str, String> =
        decision.annotations.iter().map(|(key, value)| (*key, line(value))).collect();
    for (key, severity) in [("audited", Severity::Audited), ("exempted", Severity::Exempted)] {
        let findings: Vec<String> = decision.with(severity).map(Finding::to_string).collect();
        if !findings.is_empty() {
            annotations.insert(key, line(findings.join(" | ")));
        }
    }
    annotations
}
