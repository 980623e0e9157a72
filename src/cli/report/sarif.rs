//! The report as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Level, Report};
use crate::rules;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn render(report: &Report) -> Value {
    let used = BTreeSet::from_iter(report.entries().map(|(_, entry)| entry.rule));
    let rules = used.into_iter().flat_map(rules::find).map(|rule| {
        json!({
            "id": rule.id, "shortDescription": {"text": rule.summary}, "help": {"text": rule.why, "markdown": rule.why},
        })
    });
    let results = report.entries().map(|(judged, entry)| {
        let level = match entry.severity {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Skipped | Level::Note => "note",
        };
        let text = format!("{judged}: {}", entry.at_path(&entry.message));
        let place = entry.place.as_ref().map(|place| (place.line, place.column));
        json!({
            "ruleId": entry.rule, "level": level, "message": message(&text),
            "locations": [location(&judged.file, place)],
        })
    });
    let errors = report.errors.iter().map(|error| {
        json!({
            "level": "error", "message": message(&error.message),
            "locations": [location(&error.file, error.line.map(|line| (line, 1)))],
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {
                "driver": {"name": "wicket", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)},
            },
            "invocations": [{
                "executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": Value::from_iter(errors),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Value::from_iter(results),
        }],
    })
}

/// In SARIF, `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn location(file: &str, place: Option<(usize, usize)>) -> Value {
    let uri = utf8_percent_encode(file.trim_start_matches("./"), ESCAPED_IN_URI).to_string();
    let mut physical =
        json!({"artifactLocation": {"uri": if file.starts_with('/') { format!("file://{uri}") } else { uri }}});
    if let Some((line, column)) = place {
        physical["region"] = json!({"startLine": line, "startColumn": column});
    }
    json!({"physicalLocation": physical})
}
