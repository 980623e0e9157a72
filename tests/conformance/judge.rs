//! Holds what came of each step against what the case expects.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::case::{Case, Outcome, Step};
use crate::compare;
use crate::player::{Played, Reply};

/// Whether an expected change at a pointer may be missing from the stored object.
pub type Forgives = fn(stored: &Value, pointer: &str) -> bool;

pub const FORGIVE_NOTHING: Forgives = |_, _| false;

/// The result of one case, or the sum of many.
#[derive(Default)]
pub struct Score {
    /// How many steps and variants of sweeps were played.
    pub played: usize,
    pub skipped: usize,
    /// How many expected values were missing, and forgiven.
    pub forgiven: usize,
    /// One text for each case that failed.
    pub failures: Vec<String>,
}

impl Score {
    pub fn add(&mut self, other: Self) {
        self.played += other.played;
        self.skipped += other.skipped;
        self.forgiven += other.forgiven;
        self.failures.extend(other.failures);
    }

    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.failures.is_empty(), "{} cases failed:\n{}", self.failures.len(), self.failures.join("\n"));
    }
}

/// Judges up to the first step that has a fault, since the later steps depend on it.
pub fn judge(file_name: &str, case: &Case, steps: &[Option<Played>], forgives: Forgives) -> Score {
    let mut score = Score::default();
    for (at, (step, played)) in case.steps.iter().zip(steps).enumerate() {
        let Some(played) = played else {
            score.skipped += step.requests();
            continue;
        };
        score.played += step.requests();
        let faults = faults(step, played, forgives, &mut score.forgiven);
        if !faults.is_empty() {
            let heading = format!("{file_name}: {}, step {}: {}", case.name, at + 1, case.why);
            score.failures.push(format!("{heading}\n    {}", faults.join("\n    ")));
            break;
        }
    }
    score
}

fn faults(step: &Step, played: &Played, forgives: Forgives, forgiven: &mut usize) -> Vec<String> {
    if let Some(fault) = wrong_outcome(step.expect.outcome, &played.reply) {
        return vec![fault];
    }
    let stored = &played.reply.object;
    let mut faults = Vec::new();
    if let Some(expected) = &step.expect.changes {
        let expected = compare::leaves(expected);
        let got = compare::leaves(&played.changes);
        let show = |value: Option<&Value>| value.map_or("no change".into(), Value::to_string);
        for pointer in BTreeSet::from_iter(expected.keys().chain(got.keys())) {
            match (expected.get(pointer), got.get(pointer)) {
                (expected, got) if expected == got => {}
                (_, None) if forgives(stored, pointer) => *forgiven += 1,
                (expected, got) => faults.push(format!("{pointer}: expected {}, got {}", show(expected), show(got))),
            }
        }
    }
    for (pointer, expected) in &step.expect.has {
        let got = stored.pointer(pointer).unwrap_or(&Value::Null);
        if got != expected {
            faults.push(format!("{pointer}: expected {expected}, got {got}"));
        }
    }
    if step.expect.warns && !played.reply.warns {
        faults.push("expected a warning".into());
    }
    for (variant, reply) in &played.variants {
        let Some((expected, _)) = step.variants.iter().find(|(_, listed)| listed.contains(variant)) else {
            return vec!["the sweep has not been recorded".into()];
        };
        faults.extend(wrong_outcome(*expected, reply).map(|fault| format!("{variant}: {fault}")));
    }
    faults
}

/// The fault, if the outcome is not the expected one. A rejection counts whether the webhook or the API server got
/// there first.
fn wrong_outcome(expected: Outcome, reply: &Reply) -> Option<String> {
    match (expected, reply.outcome) {
        (Outcome::Allowed, Outcome::Allowed) => None,
        (Outcome::Denied | Outcome::Refused, Outcome::Denied | Outcome::Refused) => None,
        (_, got) => Some(format!("expected {expected:?}, was {got:?} {:.300}", reply.message)),
    }
}
