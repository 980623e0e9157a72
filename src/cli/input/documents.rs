//! Splits a file into documents, and parses each by itself, so that one that is broken spoils no other.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Source, Unreadable, yaml};

pub const UNRENDERED: &str =
    "this is a Helm template that has not been rendered; run `helm template CHART | wicket check -`";
/// Files that were joined with a `---` between them keep theirs.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A template's action, where a key or a value would start.
static TEMPLATE_ACTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^\s*(- +)?([A-Za-z0-9_./-]+: +)?\{\{").ok());

pub fn split(file: &str, text: &str) -> Vec<Arc<Source>> {
    let starts = json_starts(text).unwrap_or_else(|| yaml_starts(text));
    let (file, mut line) = (Arc::<str>::from(file), 1);
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    let documents = starts.iter().zip(ends).map(|(start, end)| {
        let (text, first_line) = (text[*start..end].trim_start_matches(BYTE_ORDER_MARK), line);
        line += text.matches('\n').count();
        Arc::new(Source::new(Arc::clone(&file), text.into(), first_line))
    });
    documents.collect()
}

/// Where each value starts, if the text is a stream of JSON objects, as `jq` writes. A broken one runs to the end.
fn json_starts(text: &str) -> Option<Vec<usize>> {
    let (mut values, mut starts) = (serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>(), Vec::new());
    loop {
        match text[values.byte_offset()..].trim_start().chars().next() {
            Some('{') => starts.push(values.byte_offset()),
            Some(_) => return None,
            None => return Some(starts),
        }
        if !matches!(values.next(), Some(Ok(_))) {
            return (starts.len() > 1).then_some(starts);
        }
    }
}

/// A `---` starts a document, unless only a directive has come since the last one.
fn yaml_starts(text: &str) -> Vec<usize> {
    let (mut starts, mut offset, mut follows_directive, mut follows_marker) = (vec![0], 0, false, false);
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

pub fn parse(source: &Source) -> Result<Value, Unreadable> {
    serde_json::from_str(&source.text).or_else(|_| yaml::parse(&source.text)).map_err(|invalid| {
        // In what was read, an action is only text, as in an alert's annotations.
        let mut unread = source.text.lines().zip(1..).skip(invalid.first_unread_line.saturating_sub(1));
        let action = unread.find(|(line, _)| TEMPLATE_ACTION.as_ref().is_some_and(|action| action.is_match(line)));
        let (line, message) = match action.filter(|(_, line)| *line <= invalid.line) {
            Some((_, line)) => (line, UNRENDERED.into()),
            None => (invalid.line, invalid.cause),
        };
        Unreadable { file: source.file.to_string(), line: Some(source.first_line + line - 1), message }
    })
}
