//! Turns what one rule did into its part of the decision: applies its edits, its mode and the exemptions.

use super::policy::{Active, Policy};
use super::withheld;
use crate::admission::{Check, Collected, Decision, EventCause, Finding, Operation, Outcome, Request, Severity};
use crate::cluster::LookupError;
use crate::document::{Edits, Patch, Path};
use crate::rules::{Done, Mode, Rule, Stop};

/// The findings, the queued edits and the result of one run of a rule.
pub(super) struct RuleOutput {
    pub check: Check,
    pub edits: Edits,
    pub done: Done,
}

impl RuleOutput {
    /// Adds the rule's patch and findings to `decision`, and returns the outcome for its verdict.
    pub fn conclude(self, policy: &Policy, active: &Active, request: &mut Request, decision: &mut Decision) -> Outcome {
        let Self { check, edits, mut done } = self;
        let has_denied = check.has_denied();
        let Collected { mut findings, unlisted, annotations } = check.finish();
        let patch_len_before = decision.patch.len();
        if done.is_ok() && !has_denied && !edits.is_empty() {
            match apply_edits(&edits, active, request, &mut decision.patch) {
                Ok(withheld) => findings.extend(withheld),
                Err(stop) => done = Err(stop),
            }
        }

        let has_failed = done.as_ref().is_err_and(is_failure);
        // An edit that stopped half way has already changed the object, so no exemption lifts its denial.
        let is_final = active.mode == Mode::Enforce && matches!(done, Err(Stop::Edit(_)));
        if let Err(stop) = done {
            findings.extend(findings_of(stop, active.rule, request));
        }
        if !is_final {
            apply_mode(&mut findings, policy, active, request);
        }

        let gravest = findings.iter().map(|finding| finding.severity).min();
        let outcome =
            if has_failed { Outcome::Failed } else { outcome_of(gravest, decision.patch.len() > patch_len_before) };
        if gravest == Some(Severity::Error) {
            decision.unlisted += unlisted;
            if let Some(reason) = active.rule.event_reason(request.operation) {
                decision.event.get_or_insert(EventCause { reason, rule: active.rule.id });
            }
        }
        decision.annotations.extend(annotations);
        for finding in findings {
            decision.add(finding);
        }
        outcome
    }
}

/// Applies `edits` to the object and the patch in `enforce` mode. In any other mode, returns them as findings.
fn apply_edits(edits: &Edits, active: &Active, request: &mut Request, patch: &mut Patch) -> Result<Vec<Finding>, Stop> {
    let Some(object) = &mut request.object else { return Ok(Vec::new()) };
    if request.operation == Operation::Delete {
        return Ok(Vec::new());
    }
    if active.mode != Mode::Enforce {
        return Ok(withheld::findings(active.rule.id, object, edits)?);
    }
    object.apply(edits, Some(patch))?;
    Ok(Vec::new())
}

fn apply_mode(findings: &mut [Finding], policy: &Policy, active: &Active, request: &Request) {
    for finding in findings {
        finding.severity = policy.severity_of(finding.severity, active, request);
    }
}

/// Whether a lookup failed. One that files cannot answer does not count, since the rule is then only skipped.
fn is_failure(stop: &Stop) -> bool {
    matches!(stop, Stop::Lookup(error) | Stop::Unverified(error, _) if !matches!(error, LookupError::Offline(_)))
}

/// The findings that tell the user why a rule stopped early.
fn findings_of(stop: Stop, rule: &Rule, request: &Request) -> Vec<Finding> {
    match stop {
        Stop::Misfit(findings) => findings.into_iter().map(|found| Finding { rule: rule.id, ..found }).collect(),
        Stop::Edit(_) | Stop::UnknownKind | Stop::Missing(_) => {
            vec![Finding::new(rule.id, Severity::Error, Path::default(), stop)]
        }
        Stop::Lookup(error) => vec![failed_lookup(&error, None, rule, request)],
        Stop::Unverified(error, way_round) => vec![failed_lookup(&error, Some(&way_round), rule, request)],
    }
}

/// The finding for a lookup that failed. `way_round` tells the user how to go on without the lookup.
fn failed_lookup(error: &LookupError, way_round: Option<&str>, rule: &Rule, request: &Request) -> Finding {
    let finding = |severity, problem: String| Finding::new(rule.id, severity, Path::default(), problem);
    let remedy = match error {
        LookupError::Offline(_) => {
            let remedy = Some("give the cluster's objects with --state".into());
            return Finding { remedy, ..finding(Severity::Skipped, format!("skipped: {error}")) };
        }
        _ if rule.fails_open => return finding(Severity::Warning, format!("could not be checked: {error}")),
        LookupError::Forbidden { .. } => Some("grant that to wicket's service account"),
        LookupError::Lasting(_) => None,
        _ => Some("try again"),
    };
    let remedy = match (remedy, way_round) {
        (Some(remedy), Some(way_round)) => Some(format!("{remedy} or, {way_round}")),
        (remedy, way_round) => remedy.or(way_round).map(String::from),
    };
    Finding {
        remedy,
        // `kubectl drain` gives up at any answer but a 429.
        is_transient: request.sub_resource == "eviction" && error.is_transient(),
        ..finding(Severity::Error, format!("could not be checked: {error}"))
    }
}

fn outcome_of(gravest: Option<Severity>, has_patched: bool) -> Outcome {
    match gravest {
        Some(Severity::Error) => Outcome::Denied,
        _ if has_patched => Outcome::Mutated,
        Some(Severity::Warning) => Outcome::Warned,
        Some(Severity::Skipped) => Outcome::Skipped,
        Some(Severity::Exempted) => Outcome::Exempted,
        Some(Severity::Audited) => Outcome::Audited,
        Some(Severity::Note) | None => Outcome::Allowed,
    }
}
