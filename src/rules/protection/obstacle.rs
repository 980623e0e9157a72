//! An object that stands in the way of a delete, and the denial that names it.

use std::fmt::Display;

use super::address::ObjectAddress;
use super::subject::Subject;
use super::way_out::WayOut;
use super::{MAX_NAMED, ProtectionOptions, ProtectionPolicy, REASON};
use crate::admission::{Check, Severity};
use crate::formats::text::{first_few, quoted, shortened};
use crate::rules::{Context, Rule};

const MAX_REASON_CHARS: usize = 300;

/// A protected object that a delete would destroy.
pub struct Obstacle<'s> {
    /// The object that is protected.
    pub address: ObjectAddress,
    pub guard: Guard<'s>,
    /// The rules that must be in force for it to count, beside the one that found it.
    pub causes: Vec<&'static Rule>,
}

/// What protects an object.
pub enum Guard<'s> {
    Label { reason: Option<String> },
    Policy(&'s ProtectionPolicy),
}

impl<'s> Obstacle<'s> {
    /// The obstacle that the label makes of `subject`.
    pub fn labelled(subject: Subject<'_>) -> Self {
        let reason = subject.metadata().annotation(REASON).map(Into::into);
        let causes = if subject.is_owned() { vec![&super::deletion::OWNED] } else { Vec::new() };
        Self { address: subject.address(), guard: Guard::Label { reason }, causes }
    }

    pub fn under_policy(subject: Subject<'_>, policy: &'s ProtectionPolicy) -> Self {
        Self { address: subject.address(), guard: Guard::Policy(policy), causes: vec![&super::policies::POLICY] }
    }

    /// What it does to this request: the mildest severity among its causes, given their modes and exemptions. It is
    /// `None` if one of them is off.
    pub fn severity(&self, cx: &Context<'_>) -> Option<Severity> {
        // Severities sort from the gravest to the mildest.
        let mut mildest = Severity::Error;
        for rule in &self.causes {
            mildest = mildest.max(cx.severity_under(rule)?);
        }
        Some(mildest)
    }

    pub fn is_labelled(&self) -> bool {
        matches!(self.guard, Guard::Label { .. })
    }

    /// Whether the unlock of the namespace or the CRD that is being deleted clears it. That lifts a policy, but not a
    /// label. Nor does it cover a volume, which goes with a namespace but is not in it.
    pub fn yields_to_unlock_of_holder(&self) -> bool {
        !self.is_labelled() && self.causes.iter().all(|rule| rule.id != super::volume::VOLUME.id)
    }
}

impl Guard<'_> {
    /// What follows "protected" in a message. It is empty for a label with no reason.
    pub fn details(&self) -> String {
        let mut details = String::new();
        match self {
            Self::Label { reason } => push_reason(&mut details, reason.as_deref()),
            Self::Policy(policy) => {
                details += &format!(" by the policy {}", quoted(&policy.name));
                push_reason(&mut details, policy.reason.as_deref());
                if policy.second_person {
                    details += ", which needs one person to unlock and another to go ahead";
                }
            }
        }
        details
    }
}

fn push_reason(details: &mut String, reason: Option<&str>) {
    if let Some(reason) = reason {
        // Backticks mark the command to run, and anyone who can annotate the object wrote this text.
        details.push_str(&format!(" ({:?})", shortened(reason, MAX_REASON_CHARS).replace('`', "'")));
    }
}

/// The first few obstacles that a search found. Those that deny are kept ahead of those that only warn.
#[derive(Default)]
pub struct Obstacles<'s> {
    found: Vec<RatedObstacle<'s>>,
}

/// An obstacle, and what it does to this request.
struct RatedObstacle<'s> {
    severity: Severity,
    obstacle: Obstacle<'s>,
}

impl<'s> Obstacles<'s> {
    /// Adds `obstacle`, unless a rule that it depends on is off.
    pub fn add(&mut self, obstacle: Obstacle<'s>, cx: &Context<'_>) {
        if let Some(severity) = obstacle.severity(cx) {
            self.keep(severity, obstacle);
        }
    }

    pub fn merge(&mut self, other: Self) {
        for RatedObstacle { severity, obstacle } in other.found {
            self.keep(severity, obstacle);
        }
    }

    /// Inserts `obstacle` after those that are at least as grave, unless its object is among them. One more obstacle is
    /// kept than a denial names, to tell whether there are more.
    fn keep(&mut self, severity: Severity, obstacle: Obstacle<'s>) {
        let position = self.found.partition_point(|known| known.severity <= severity);
        let is_repeat = self.found.iter().take(position).any(|known| known.obstacle.address == obstacle.address);
        if !is_repeat {
            self.found.insert(position, RatedObstacle { severity, obstacle });
            self.found.truncate(MAX_NAMED + 1);
        }
    }

    pub fn denies(&self) -> bool {
        self.found.first().is_some_and(|gravest| gravest.severity == Severity::Error)
    }

    /// Whether no further obstacle could change the denial.
    pub fn is_full(&self) -> bool {
        self.found.get(MAX_NAMED).is_some_and(|last| last.severity == Severity::Error)
    }

    /// Reports "`lead` X and Y, which are protected", with the way to get past them. `holder` is the namespace or CRD
    /// that holds them, if its unlock would cover what policies protect.
    pub fn report(
        &self,
        lead: impl Display,
        holder: Option<Subject<'_>>,
        options: &ProtectionOptions,
        check: &mut Check,
    ) {
        let Some(severity) = self.found.first().map(|gravest| gravest.severity) else { return };
        let gravest = self.found.iter().take_while(|rated| rated.severity == severity);
        let mut named = Vec::from_iter(gravest.map(|rated| &rated.obstacle));
        let has_more = named.len() > MAX_NAMED;
        named.truncate(MAX_NAMED);
        let titles = first_few(named.iter().map(|obstacle| &obstacle.address.title), has_more);
        let clause = which_are_protected(named.len());
        let problem = format_args!("{lead} {titles}, {clause}{}", details_of_guards(&named));
        let finding = check.add_request(severity, problem);
        WayOut::past(&named, holder, options).add_to(finding);
    }
}

/// The clause that follows the titles of `count` objects.
pub fn which_are_protected(count: usize) -> &'static str {
    if count == 1 { "which is protected from deletion" } else { "which are protected from deletion" }
}

/// What protects each of `obstacles`. Neighbours that have the same guard share one clause.
fn details_of_guards(obstacles: &[&Obstacle<'_>]) -> String {
    let mut guards = Vec::from_iter(obstacles.iter().map(|obstacle| (&obstacle.guard, obstacle.guard.details())));
    guards.dedup_by(|(_, one), (_, other)| one == other);
    let is_mixed = guards.len() > 1;
    let clauses = guards.into_iter().map(|(guard, details)| match guard {
        Guard::Label { .. } if is_mixed => format!(" by the label{details}"),
        Guard::Label { .. } | Guard::Policy(_) => details,
    });
    Vec::from_iter(clauses).join(" and")
}
