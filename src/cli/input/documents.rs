//! Splits a file into documents, and parses each by itself, so that one that is broken spoils no other.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use super::{Source, Unreadable};
use crate::document::MAX_DEPTH;

pub const UNRENDERED: &str =
    "this is a Helm template that has not been rendered; run `helm template CHART | wicket check -`";
/// A List from `kubectl get` is one document.
const MAX_YAML_NODES: usize = 20_000_000;

pub fn split(file: &str, text: &str) -> Vec<Arc<Source>> {
    let starts = json_starts(text).unwrap_or_else(|| yaml_starts(text));
    let (file, mut line) = (Arc::<str>::from(file), 1);
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let documents = starts.iter().zip(ends).map(|(start, end)| {
        let (text, first_line) = (&text[*start..end], line);
        line += text.matches('\n').count();
        Arc::new(Source::new(Arc::clone(&file), text.into(), first_line))
    });
    documents.collect()
}

/// Where each value starts, if the text is a stream of JSON objects, as `jq` writes.
fn json_starts(text: &str) -> Option<Vec<usize>> {
    text.trim_start().starts_with('{').then_some(())?;
    let (mut values, mut starts) = (serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>(), vec![0]);
    while let Some(value) = values.next() {
        starts.push(value.ok().map(|_| values.byte_offset())?);
    }
    starts.pop();
    Some(starts)
}

/// A `---` starts a document, unless only a directive has come since the last one.
fn yaml_starts(text: &str) -> Vec<usize> {
    let (mut starts, mut offset, mut follows_directive) = (vec![0], 0, false);
    for line in text.split_inclusive('\n') {
        let is_marker =
            line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        if offset > 0 && !follows_directive && (is_marker || line.starts_with("%YAML")) {
            starts.push(offset);
        }
        follows_directive = line.starts_with("%YAML") || follows_directive && !is_marker;
        offset += line.len();
    }
    starts
}

pub fn parse(source: &Source) -> Result<Value, Unreadable> {
    if let Ok(value) = serde_json::from_str(&source.text) {
        return Ok(value);
    }
    // kubectl reads YAML 1.1: `0644` is octal, `yes` is true, and the last of two equal keys wins.
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_YAML_NODES,
            max_events: MAX_YAML_NODES * 2,
            max_total_scalar_bytes: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(&source.text, options).map_err(|error| {
        let action =
            source.text.lines().position(|line| TEMPLATE_ACTION.as_ref().is_some_and(|action| action.is_match(line)));
        let (line, message) = match action {
            Some(at) => (Some(at), UNRENDERED.into()),
            None => (
                error.location().map(|place| (place.line() as usize).saturating_sub(1)),
                without_position(&error.to_string()),
            ),
        };
        Unreadable { file: source.file.to_string(), line: line.map(|line| source.first_line + line), message }
    })
}

/// An action where a key or a value would start. Inside a string it is only text, as in an alert's annotations.
static TEMPLATE_ACTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\s*(- +)?([A-Za-z0-9_./-]+: +)?\{\{").ok());

/// The parser counts lines from the start of the document, not of the file.
fn without_position(message: &str) -> String {
    match message.split_once(" at line ").map_or(message, |(cause, _)| cause) {
        cause if cause.starts_with("budget breached") => {
            format!("the document is too large or too deep, with its aliases written out ({cause})")
        }
        cause => format!("not valid YAML or JSON: {cause}"),
    }
}
