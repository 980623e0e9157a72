//! The report as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Annotation, LineAndColumn, Report, ReportLevel, about_files};
use crate::rules;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(report: &Report) -> Value {
    let annotations = Vec::from_iter(report.annotations());
    let used = BTreeSet::from_iter(annotations.iter().map(|annotation| annotation.rule));
    // Code scanning shows only results to a reviewer, so what is unreadable is both a result and a notification.
    let unreadable = annotations.iter().filter(|annotation| annotation.rule == about_files::UNREADABLE.id);
    let notifications = unreadable
        .map(|error| json!({"level": "error", "message": message(&error.message), "locations": [location(error)]}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": {
                    "name": "wicket", "version": env!("CARGO_PKG_VERSION"),
                    "rules": Value::from_iter(used.into_iter().filter_map(descriptor)),
                },
            },
            "invocations": [{
                "executionSuccessful": report.errors.is_empty(),
                "toolExecutionNotifications": Value::from_iter(notifications),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(annotations.iter().map(result)),
        }],
    })
}

/// SARIF's description of the rule or the topic `id`.
fn descriptor(id: &str) -> Option<Value> {
    if let Ok(rule) = rules::find(id) {
        return Some(describe(id, rule.summary, rule.why));
    }
    let topic = about_files::ALL.iter().find(|topic| topic.id == id)?;
    Some(describe(id, topic.summary, topic.summary))
}

fn describe(id: &str, summary: &str, help: &str) -> Value {
    let help = without_placeholders(help);
    json!({
        "id": id, "shortDescription": {"text": without_placeholders(summary)}, "help": {"text": help, "markdown": help},
    })
}

fn result(annotation: &Annotation<'_>) -> Value {
    let level = match annotation.level {
        ReportLevel::Error => "error",
        ReportLevel::Warning => "warning",
        ReportLevel::Skipped | ReportLevel::Note => "note",
    };
    json!({
        "ruleId": annotation.rule, "level": level, "message": message(&annotation.message),
        "locations": [location(annotation)],
    })
}

/// `text` as a SARIF message. There, `[text](target)` would be a link, so a space is put between the two parts.
fn message(text: &str) -> Value {
    json!({"text": without_placeholders(text).replace("](", "] (")})
}

/// In SARIF, `{0}` stands for an argument, and a brace that is only text is doubled.
fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn location(Annotation { file, position, .. }: &Annotation<'_>) -> Value {
    let uri = utf8_percent_encode(file, ESCAPED_IN_URI).to_string();
    let uri = if file.starts_with('/') { format!("file://{uri}") } else { uri };
    let mut physical = json!({"artifactLocation": {"uri": uri}});
    if let Some(LineAndColumn { line, column }) = position {
        physical["region"] = json!({"startLine": line, "startColumn": column});
    }
    json!({"physicalLocation": physical})
}
