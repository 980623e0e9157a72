//! Splits a file into documents, and parses each by itself, so that one that is broken spoils no other.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::yaml::{self, InvalidDocument, ParsedDocument};
use super::{InputFile, Remark, SourceDocument};

pub const UNRENDERED: &str =
    "this is a Helm template that has not been rendered; run `helm template CHART | wicket check -`";
/// Files that were joined with a `---` between them keep their marks, so one may start any document.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A template's action, where a key or a value would start.
static TEMPLATE_ACTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\s*(- +)?([A-Za-z0-9_./-]+: +)?\{\{").ok());
/// A no-break space where YAML needs a space: in the indentation, or after a dash or a key.
static NO_BREAK_SPACE_IN_SYNTAX: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^[ -]*([A-Za-z0-9_./-]+:)?\xA0").ok());

/// The documents of a file, without the empty ones.
pub fn split(file: &Arc<InputFile>, text: &str) -> Vec<Arc<SourceDocument>> {
    let mut documents = Vec::new();
    let mut line = 1;
    for text in texts(text) {
        if !text.strip_prefix("---").unwrap_or(text).trim_ascii().is_empty() {
            documents.push(Arc::new(SourceDocument::new(Arc::clone(file), text.into(), line)));
        }
        line += text.matches('\n').count();
    }
    documents
}

/// The text of each document.
pub fn texts(text: &str) -> impl Iterator<Item = &str> {
    let mut bounds = json_starts(text).unwrap_or_else(|| yaml_starts(text));
    bounds.push(text.len());
    (1..bounds.len()).map(move |at| text[bounds[at - 1]..bounds[at]].trim_start_matches(BYTE_ORDER_MARK))
}

/// Where each value starts, if the text is a stream of JSON objects, as `jq` writes. A broken one runs to the end.
fn json_starts(text: &str) -> Option<Vec<usize>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut starts = Vec::new();
    loop {
        match text[values.byte_offset()..].trim_start().chars().next() {
            Some('{') => starts.push(values.byte_offset()),
            Some(_) => return None,
            None => return Some(starts),
        }
        if !matches!(values.next(), Some(Ok(_))) {
            // If the very first value is not JSON, the text may be YAML that starts with a brace.
            return if starts.len() > 1 { Some(starts) } else { None };
        }
    }
}

/// Where each YAML document starts: at a `%YAML` directive, or at a `---` that does not follow one.
fn yaml_starts(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    let mut offset = 0;
    let mut follows_directive = false;
    let mut follows_marker = false;
    for line in text.split_inclusive('\n') {
        let is_marker =
            line.strip_prefix("---").is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        let is_start = is_marker || line.starts_with("%YAML") || follows_marker && line.starts_with(BYTE_ORDER_MARK);
        if offset > 0 && !follows_directive && is_start {
            starts.push(offset);
        }
        follows_directive = line.starts_with("%YAML") || follows_directive && !is_marker;
        follows_marker = is_marker;
        offset += line.len();
    }
    starts
}

/// Parses one document, as JSON if it is that, and else as YAML. `spare` is how many values its aliases may copy beyond
/// its own allowance: see [`yaml::SPARE_VALUES`].
pub fn parse(text: &str, spare: &mut usize) -> Result<ParsedDocument, InvalidDocument> {
    let Ok(value) = serde_json::from_str::<Value>(text) else { return yaml::parse(text, spare) };
    // serde_json keeps the later of two equal keys in silence. The YAML reader is slower, and says which they are.
    let has_repeats = keys_in_json(text) > keys_in(&value);
    if has_repeats && let Ok(reread) = yaml::parse(text, spare) {
        return Ok(ParsedDocument { value, odd_keys: reread.odd_keys });
    }
    Ok(ParsedDocument { value, odd_keys: Vec::new() })
}

/// How many keys the text of valid JSON has. Outside its strings, it has one colon for each.
fn keys_in_json(text: &str) -> usize {
    let mut bytes = text.bytes();
    let mut is_in_string = false;
    let mut keys = 0;
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            b':' if !is_in_string => keys += 1,
            _ => {}
        }
    }
    keys
}

fn keys_in(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(keys_in).sum(),
        Value::Object(members) => members.len() + members.values().map(keys_in).sum::<usize>(),
        _ => 0,
    }
}

/// Where and why a document does not parse, in terms of its likely cause.
pub fn explain(source: &SourceDocument, invalid: InvalidDocument) -> Remark {
    // In the lines that were read without fault, `{{` is only text, as in an alert's annotations.
    let action = first_match(source, &TEMPLATE_ACTION, invalid.first_unread_line).filter(|line| *line <= invalid.line);
    if let Some(line) = action {
        return Remark::new(&source.file, Some(source.line_in_file(line)), UNRENDERED);
    }
    let message = with_no_break_space(source, invalid.cause.to_string());
    Remark::new(&source.file, Some(source.line_in_file(invalid.line)), message)
}

/// `problem`, and the first line on which a no-break space may have caused it.
pub fn with_no_break_space(source: &SourceDocument, problem: String) -> String {
    match first_match(source, &NO_BREAK_SPACE_IN_SYNTAX, 1) {
        Some(line) => {
            let line = source.line_in_file(line);
            format!("{problem}; line {line} has a no-break space (U+00A0), which YAML does not take for a space")
        }
        None => problem,
    }
}

/// The first line, from `from_line` on, that `pattern` matches. Lines count from 1 at the start of the document.
fn first_match(source: &SourceDocument, pattern: &Option<Regex>, from_line: usize) -> Option<usize> {
    let pattern = pattern.as_ref()?;
    let mut lines = source.text.lines().zip(1..).skip(from_line.saturating_sub(1));
    lines.find(|(line, _)| pattern.is_match(line)).map(|(_, number)| number)
}
