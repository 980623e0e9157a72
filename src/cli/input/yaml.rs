//! Gives a YAML document the values that kubectl would send.
//!
//! kubectl reads a YAML 1.1 of its own, which no Rust library follows: `0644` is octal, `yes` is true even as a key,
//! `8e71234` is text, and a `<<` overrides the keys before it. The library parses, and the meaning is given here.

use std::collections::{HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Number, Value};
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, ScanError, Span, Tag};

use crate::document::{MAX_DEPTH, Step};

pub const NO_BREAK_SPACE: char = '\u{a0}';
/// A few lines of aliases can stand for more than any memory holds. Each document may copy one value for this many
/// bytes of its text.
const BYTES_PER_COPY: usize = 4;
/// How many values all the documents of an input may copy beyond that, together.
pub const SPARE_VALUES: usize = 1 << 21;
/// How many odd keys are reported in one document.
const MAX_ODD_KEYS: usize = 100;
/// Text of this length takes as much memory as a value.
const BYTES_PER_VALUE: usize = 64;

pub struct ParsedDocument {
    pub value: Value,
    pub odd_keys: Vec<OddKey>,
}

/// A key that is valid, and probably not what its author meant.
pub struct OddKey {
    pub path: Vec<Step>,
    pub oddity: Oddity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Oddity {
    Repeated,
    NoBreakSpace,
}

/// Where and why a document does not parse. Lines count from 1 at the start of the document.
pub struct InvalidDocument {
    pub line: usize,
    /// The lines before this one were read without fault.
    pub first_unread_line: usize,
    pub cause: YamlError,
}

/// Why kubectl would refuse a document, or wicket will not read it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum YamlError {
    #[error("not valid YAML or JSON: {0}")]
    Syntax(String),
    #[error("kubectl would ignore this document: put a line of --- before it, ended by LF or CRLF")]
    IgnoredDocument,
    #[error("an alias stands inside its own anchor")]
    RecursiveAlias,
    #[error("the input is too large, with its aliases written out")]
    AliasesTooLarge,
    #[error("the document is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("a key must be text, a number or a boolean")]
    BadKey,
    #[error("<< must be given a map, or a list of maps")]
    BadMerge,
    #[error("a !!binary value must be base64")]
    BadBinary,
    #[error("{0} is a number that JSON cannot hold; put it in quotes")]
    NotFinite(String),
}

/// The parser's events that start a value or end a collection.
pub fn events(text: &str) -> impl Iterator<Item = Result<(Event<'_>, Span), ScanError>> {
    let mut options = Options::default();
    options.set_emit_comments(false);
    Parser::new_from_str_with_options(text, options).filter(|event| match event {
        Ok((event, _)) => event.is_node() || matches!(event, Event::SequenceEnd | Event::MappingEnd),
        Err(_) => true,
    })
}

pub fn is_merge_key(event: &Event<'_>) -> bool {
    event.scalar() == Some(("<<", ScalarStyle::Plain))
}

/// Parses one document. What its aliases copy beyond its own allowance is taken from `spare`, even if it is invalid.
pub fn parse(text: &str, spare: &mut usize) -> Result<ParsedDocument, InvalidDocument> {
    let mut loader = Loader {
        events: events(text),
        anchors: HashMap::new(),
        room: *spare + text.len() / BYTES_PER_COPY,
        odd_keys: Vec::new(),
        line: 1,
        first_unread_line: 1,
    };
    let document = loader.document();
    *spare = loader.room.min(*spare);
    match document {
        Ok(value) => Ok(ParsedDocument { value, odd_keys: loader.odd_keys }),
        Err(cause) => Err(InvalidDocument { line: loader.line, first_unread_line: loader.first_unread_line, cause }),
    }
}

/// Makes a value from the parser's events.
struct Loader<I> {
    events: I,
    anchors: HashMap<usize, Value>,
    /// How many more values may be copied.
    room: usize,
    /// The odd keys so far. Each path grows at its front, as the collections around its key are completed.
    odd_keys: Vec<OddKey>,
    /// The line of the last event or syntax error.
    line: usize,
    /// See [`InvalidDocument::first_unread_line`].
    first_unread_line: usize,
}

impl<'t, I: Iterator<Item = Result<(Event<'t>, Span), ScanError>>> Loader<I> {
    fn document(&mut self) -> Result<Value, YamlError> {
        let Some(root) = self.next()? else { return Ok(Value::Null) };
        let value = self.value(root, 0)?;
        while let Some(event) = self.next()? {
            let is_empty_document = event.scalar().is_some_and(|(text, _)| matches!(text, "" | "~"));
            if !is_empty_document {
                return Err(YamlError::IgnoredDocument);
            }
        }
        Ok(value)
    }

    /// The start of the next value; `None` at the end of a collection or of the text.
    fn next(&mut self) -> Result<Option<Event<'t>>, YamlError> {
        let (event, span) = match self.events.next() {
            Some(Ok(next)) => next,
            Some(Err(error)) => {
                self.line = error.marker().line();
                return Err(YamlError::Syntax(error.info().to_string()));
            }
            None => return Ok(None),
        };
        self.line = span.start.line();
        if event.scalar().is_some() {
            self.first_unread_line = span.end.line();
        }
        Ok(if event.is_node() { Some(event) } else { None })
    }

    fn value(&mut self, event: Event<'t>, depth: usize) -> Result<Value, YamlError> {
        expect_depth(depth)?;
        let value = match &event {
            Event::Scalar(text, style, ..) => scalar(text, *style, event.tag())?,
            Event::SequenceStart(..) => {
                let mut items = Vec::new();
                while let Some(item) = self.next()? {
                    let earlier_keys = self.odd_keys.len();
                    items.push(self.value(item, depth + 1)?);
                    self.place_odd_keys(earlier_keys, || Step::Index(items.len() - 1));
                }
                items.into()
            }
            Event::MappingStart(..) => self.members(depth + 1)?.into(),
            _ => {
                let anchored = event.alias_id().and_then(|anchor| self.anchors.get(&anchor));
                return copy(anchored.ok_or(YamlError::RecursiveAlias)?, depth, &mut self.room);
            }
        };
        if let Some(anchor) = event.anchor_id() {
            self.anchors.insert(anchor, copy(&value, depth, &mut self.room)?);
        }
        Ok(value)
    }

    /// Reads the members of a map. Of two equal keys the later wins, whether it is written out or merged.
    fn members(&mut self, depth: usize) -> Result<Map<String, Value>, YamlError> {
        let mut members = Map::new();
        // To write out a key that a merge has brought is the way to override it, and no repetition.
        let mut merged_keys = HashSet::new();
        while let Some(key) = self.next()? {
            let is_merge = is_merge_key(&key);
            let key = self.key(key, depth)?;
            let earlier_keys = self.odd_keys.len();
            let value = match self.next()? {
                Some(event) => self.value(event, depth)?,
                None => Value::Null,
            };
            if is_merge {
                let merged = if let Value::Array(maps) = value { maps } else { vec![value] };
                for map in merged.into_iter().rev() {
                    let Value::Object(map) = map else { return Err(YamlError::BadMerge) };
                    merged_keys.extend(map.keys().cloned());
                    members.extend(map);
                }
                continue;
            }
            if key.contains(NO_BREAK_SPACE) {
                self.note_odd_key(Oddity::NoBreakSpace);
            }
            if members.contains_key(&key) {
                let overrides_merge = merged_keys.remove(&key);
                if !overrides_merge {
                    self.note_odd_key(Oddity::Repeated);
                }
            }
            self.place_odd_keys(earlier_keys, || Step::Key(key.clone()));
            members.insert(key, value);
        }
        Ok(members)
    }

    fn key(&mut self, event: Event<'t>, depth: usize) -> Result<String, YamlError> {
        match self.value(event, depth)? {
            Value::String(key) => Ok(key),
            key @ (Value::Number(_) | Value::Bool(_)) => Ok(key.to_string()),
            _ => Err(YamlError::BadKey),
        }
    }

    fn note_odd_key(&mut self, oddity: Oddity) {
        if self.odd_keys.len() < MAX_ODD_KEYS {
            self.odd_keys.push(OddKey { path: Vec::new(), oddity });
        }
    }

    /// Puts `step` before the path of each odd key that was noted since there were `earlier_keys` of them.
    fn place_odd_keys(&mut self, earlier_keys: usize, step: impl Fn() -> Step) {
        for odd_key in &mut self.odd_keys[earlier_keys..] {
            odd_key.path.insert(0, step());
        }
    }
}

fn expect_depth(depth: usize) -> Result<(), YamlError> {
    if depth > MAX_DEPTH { Err(YamlError::TooDeep) } else { Ok(()) }
}

/// A copy of `value` for an anchor or an alias, if there is `room` for it.
fn copy(value: &Value, depth: usize, room: &mut usize) -> Result<Value, YamlError> {
    take_room("", value, depth, room)?;
    Ok(value.clone())
}

/// Takes from `room` what a copy of `value` costs, together with its `key` in a map.
fn take_room(key: &str, value: &Value, depth: usize, room: &mut usize) -> Result<(), YamlError> {
    expect_depth(depth)?;
    let cost = 1 + (key.len() + value.as_str().map_or(0, str::len)) / BYTES_PER_VALUE;
    *room = room.checked_sub(cost).ok_or(YamlError::AliasesTooLarge)?;
    match value {
        Value::Array(items) => {
            for item in items {
                take_room("", item, depth + 1, room)?;
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                take_room(key, member, depth + 1, room)?;
            }
        }
        _ => {}
    }
    Ok(())
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Value, YamlError> {
    match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:").unwrap_or_default()).as_deref() {
        None if style == ScalarStyle::Plain => unquoted(text),
        Some("null" | "bool" | "int" | "float") => unquoted(text),
        Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.replace('\n', "")).map_err(|_| YamlError::BadBinary)?;
            Ok(String::from_utf8_lossy(&bytes).into())
        }
        _ => Ok(text.into()),
    }
}

fn unquoted(text: &str) -> Result<Value, YamlError> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => false.into(),
        _ if matches!(text, ".nan" | ".NaN" | ".NAN")
            || matches!(text.strip_prefix(['+', '-']).unwrap_or(text), ".inf" | ".Inf" | ".INF") =>
        {
            return Err(YamlError::NotFinite(text.into()));
        }
        _ => number(text).map_or_else(|| text.into(), Value::Number),
    })
}

/// The number that `text` spells, with any underscores ignored. A decimal that is too large for a float is no number.
fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let plain = text.replace('_', "").to_ascii_lowercase();
    whole_number(&plain).or_else(|| Number::from_f64(plain.parse().ok()?))
}

/// The integer that `plain` spells, in the base that its prefix names. `plain` is in lower case, with no underscores.
fn whole_number(plain: &str) -> Option<Number> {
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(plain);
    let (digits, radix) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        Some(("0b", digits)) => (digits, 2),
        _ => (unsigned, if unsigned.starts_with('0') { 8 } else { 10 }),
    };
    // Rust would take a second sign here.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_i128(if plain.starts_with('-') { -magnitude } else { magnitude })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(yaml: &str) -> Result<Value, String> {
        parse(yaml, &mut { SPARE_VALUES }).map(|parsed| parsed.value).map_err(|invalid| invalid.cause.to_string())
    }

    /// Each value is the one that kubectl 1.34 gives.
    #[test]
    fn scalars_keys_and_merges_mean_what_they_do_to_kubectl() {
        for (yaml, value) in [
            ("[0644, 0O644, 0X1f, -0x1, 0b11, 1__0, 1_, +1, 0]", json!([420, 420, 31, -1, 3, 10, 1, 1, 0])),
            ("[1e3, 089, 1_0.5, -.5, 1.]", json!([1000.0, 89.0, 10.5, -0.5, 1.0])),
            ("[8e71234, 22:22, 2024-01-02, _1, 1.2.3]", json!(["8e71234", "22:22", "2024-01-02", "_1", "1.2.3"])),
            ("[inf, -inf, ., 0x, 0+1]", json!(["inf", "-inf", ".", "0x", "0+1"])),
            ("[y, On, NO, yEs, tRUE, Null, nULL, 'no']", json!([true, true, false, "yEs", "tRUE", null, "nULL", "no"])),
            ("[!!str 1, !!int '1', !other 1, ! 1, !!binary aGk=]", json!(["1", 1, "1", "1", "hi"])),
            (
                "{on: a, 0x10: b, 1.5: c, '<<': d, e: }",
                json!({"true": "a", "16": "b", "1.5": "c", "<<": "d", "e": null}),
            ),
            ("{a: 1, <<: {a: 2, b: 2}, b: 3}", json!({"a": 2, "b": 3})),
            ("{<<: [{a: 1}, {a: 2, b: 2}]}", json!({"a": 1, "b": 2})),
            ("a: 1\r---\r", json!({"a": 1})),
        ] {
            assert_eq!(read(yaml), Ok(value), "{yaml}");
        }
    }

    #[test]
    fn what_kubectl_refuses_or_drops_is_named() {
        let deep = format!("- &a {0}{1}\n- {0}*a{1}", "[".repeat(100), "]".repeat(100));
        let large = format!("- &a {}\n- [{}]", "x".repeat(1 << 20), "*a,".repeat(200));
        for (yaml, cause) in [
            ("-.inf", "put it in quotes"),
            ("{null: a}", "a key must be"),
            ("{<<: 1}", "must be given a map"),
            ("&a [*a]", "its own anchor"),
            ("a: 1\n...\nb: 2", "would ignore"),
            ("a: 1\r---\rb: 2", "would ignore"),
            (&deep, "nested more than"),
            (&large, "too large"),
        ] {
            assert!(read(yaml).unwrap_err().contains(cause), "{cause}");
        }
    }
}
