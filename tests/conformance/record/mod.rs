//! Plays cases against kruise-manager, and writes what it did into them.
//!
//! `manager` runs Kruise's webhooks on a `Stage`. `text` rewrites a case in its file, and leaves the others alone.

mod manager;
mod text;

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::case::{Case, CaseFile, CaseSelection, Outcome, Step, Verb};
use crate::player::Played;
use crate::real::Stage;
use crate::real::upstream::{Checkout, path_from_environment};
use crate::report;
use text::CaseFileText;

/// Each case is played once with each pause after its writes, and must come out the same.
const PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_millis(150)];

/// A field's path, where it opens one of the errors in a denial.
static BLAMED_FIELD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[:,] \[?((?:spec|metadata|status)[\w.\[\]/-]*): [A-Z]").unwrap());
const MAX_BLAMED_FIELDS: usize = 3;

pub async fn record(selection: &CaseSelection) {
    let binary = path_from_environment("KRUISE_MANAGER", "a kruise-manager binary");
    let checkout = Checkout::from_environment();
    let files = Vec::from_iter(selection.files.iter().filter(|file| file.reference.is_none()));
    assert!(!files.is_empty(), "these files name another `reference` than Kruise");

    let mut stage = Stage::start(&checkout).await;
    let mut problems = Vec::new();
    for files in files.chunk_by(|one, other| one.feature_gates() == other.feature_gates()) {
        let manager = manager::start(&mut stage, &checkout, &binary, &files[0].feature_gates()).await;
        for file in files {
            problems.extend(record_file(&mut stage, file).await);
        }
        drop(manager);
        stage.unregister().await;
    }
    assert!(problems.is_empty(), "these cases were left as they were:\n{}", problems.join("\n"));
}

/// Records the cases of one file, and gives the reason for each case that could not be recorded.
async fn record_file(stage: &mut Stage, file: &CaseFile) -> Vec<String> {
    let mut text = CaseFileText::read(&file.path);
    let mut problems = Vec::new();
    let mut changed = 0;
    for case in &file.cases {
        let written = text.case(&case.name);
        match record_case(stage, file, case, &written).await {
            Ok(recorded) if recorded == written => {}
            Ok(recorded) => {
                text.replace(&case.name, &recorded);
                changed += 1;
            }
            Err(why) => problems.push(format!("{}: {}: {why}", file.name(), case.name)),
        }
    }
    if changed > 0 {
        text.write(&file.path);
    }
    let recorded = file.cases.len() - problems.len();
    report(&format!("{}: {recorded} cases recorded, {changed} changed", file.name()));
    problems
}

/// Plays one case twice. `written` is the case as its file has it, and the result is the same with Kruise's answers put
/// in.
async fn record_case(stage: &mut Stage, file: &CaseFile, case: &Case, written: &Value) -> Result<Value, String> {
    let first = stage.play(file, case, PAUSES[0]).await;
    let recorded = with_results(case, written, &first)?;
    let second = stage.play(file, case, PAUSES[1]).await;
    if with_results(case, &recorded, &second)? != recorded {
        return Err("a second play gave another result".into());
    }
    if recorded != *written {
        for (at, played) in first.iter().flatten().enumerate() {
            report(&format!(
                "{}, step {}: {:?} {:.300}",
                case.name,
                at + 1,
                played.reply.outcome,
                played.reply.message
            ));
        }
    }
    Ok(recorded)
}

/// The case `written`, with what came of each step put in.
fn with_results(case: &Case, written: &Value, steps: &[Option<Played>]) -> Result<Value, String> {
    let mut recorded = written.clone();
    for (at, (step, played)) in case.steps.iter().zip(steps.iter().flatten()).enumerate() {
        let keys = recorded["steps"][at].as_object_mut().unwrap();
        note(step, played, keys).map_err(|why| format!("step {}: {why}", at + 1))?;
    }
    Ok(recorded)
}

/// Puts what came of a step among its `keys`.
fn note(step: &Step, played: &Played, keys: &mut Map<String, Value>) -> Result<(), String> {
    let outcome = played.reply.outcome;
    if step.differs.is_some() {
        keys.insert("reference".into(), json!(outcome));
        return Ok(());
    }
    if matches!(outcome, Outcome::Broken | Outcome::Unplayable) {
        return Err(format!("{outcome:?} {:.300}", played.reply.message));
    }
    let expect = expectation(step, played, keys.get("expect").unwrap_or(&Value::Null));
    if expect == json!({"outcome": "allowed"}) {
        keys.shift_remove("expect");
    } else {
        keys.insert("expect".into(), expect);
    }
    if !played.variants.is_empty() {
        if outcome != Outcome::Allowed {
            return Err(format!("a sweep needs an object that is allowed: {:.300}", played.reply.message));
        }
        keys.insert("variants".into(), variants_by_verdict(played));
    }
    Ok(())
}

/// The new value of a step's `expect` key. `earlier` is the value that the case file has now.
fn expectation(step: &Step, played: &Played, earlier: &Value) -> Value {
    let mut expect = json!({"outcome": played.reply.outcome});
    // Kruise lists some errors in a random order, so the recorded `fields` stay until the outcome changes.
    if earlier["outcome"] == expect["outcome"] {
        if let Some(fields) = earlier.get("fields") {
            expect["fields"] = fields.clone();
        }
    } else {
        let fields = blamed_fields(&played.reply.message);
        if !fields.is_empty() {
            expect["fields"] = json!(fields);
        }
    }
    if played.reply.outcome == Outcome::Allowed && (step.compare || step.action.verb == Verb::Get) {
        expect["changes"] = played.changes.clone().into();
    }
    expect
}

fn blamed_fields(message: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    for (_, [field]) in BLAMED_FIELD.captures_iter(message).map(|found| found.extract()) {
        if !fields.contains(&field) && fields.len() < MAX_BLAMED_FIELDS {
            fields.push(field);
        }
    }
    fields
}

/// The variants of a sweep, sorted by verdict. One that got none says nothing about the webhook, and is left out.
fn variants_by_verdict(played: &Played) -> Value {
    let mut by_verdict = json!({});
    for (key, verdict) in [("allowed", Outcome::Allowed), ("denied", Outcome::Denied)] {
        let with_verdict = played.variants.iter().filter(|(_, reply)| reply.outcome == verdict);
        let variants = Vec::from_iter(with_verdict.map(|(variant, _)| variant));
        if !variants.is_empty() {
            by_verdict[key] = json!(variants);
        }
    }
    by_verdict
}
