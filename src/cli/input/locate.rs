//! Finds the place of a field in the text that it was read from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_saphyr::granit_parser::{Event, Parser, Span};

use crate::document::{MAX_DEPTH, Step};

/// A longer line, as in minified JSON, is not shown.
const MAX_SHOWN_BYTES: usize = 400;

/// One document of a file.
pub struct Source {
    pub file: Arc<str>,
    pub text: String,
    pub first_line: usize,
    /// Made for the first finding: most documents have none.
    outline: OnceLock<Option<Arc<Outline>>>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    /// The line, and the bytes of it to underline.
    pub excerpt: Option<(String, Range<usize>)>,
}

struct Outline {
    span: Span,
    is_scalar: bool,
    items: Vec<Arc<Outline>>,
    /// With the span of each key.
    members: HashMap<String, (Span, Arc<Outline>)>,
}

impl Source {
    pub fn new(file: Arc<str>, text: String, first_line: usize) -> Self {
        Self { file, text, first_line, outline: OnceLock::new() }
    }

    /// The field at `path` or, if it was not written, the nearest one above it.
    pub fn locate(&self, path: &[Step]) -> Option<Place> {
        let outline = self
            .outline
            .get_or_init(|| Outliner { events: Parser::new_from_str(&self.text), anchors: HashMap::new() }.next(0));
        let mut node: &Outline = outline.as_ref()?;
        let mut span = node.first_key();
        for step in path {
            (span, node) = match step {
                Step::Index(at) if let Some(item) = node.items.get(*at) => (item.first_key(), &**item),
                Step::Key(key) if let Some((key, value)) = node.member(key) => {
                    let is_beside_key = value.is_scalar
                        && value.span.start.line() == key.start.line()
                        && value.span.end.index() > key.end.index();
                    (if is_beside_key { Span::new(key.start, value.span.end) } else { key }, value)
                }
                _ => break,
            };
        }
        let excerpt = span.byte_range().and_then(|range| self.excerpt(range));
        Some(Place { line: self.first_line + span.start.line() - 1, column: span.start.col() + 1, excerpt })
    }

    fn excerpt(&self, range: Range<usize>) -> Option<(String, Range<usize>)> {
        let (before, after) = self.text.as_bytes().split_at_checked(range.start)?;
        let in_line = |byte: &&u8| !matches!(byte, b'\n' | b'\r');
        let left = before.iter().rev().take(MAX_SHOWN_BYTES).take_while(in_line).count();
        let right = after.iter().take(MAX_SHOWN_BYTES).take_while(in_line).count();
        let line =
            self.text.get(range.start - left..range.start + right).filter(|line| line.len() < MAX_SHOWN_BYTES)?;
        Some((line.into(), left..left + range.len().min(right)))
    }
}

impl Outline {
    /// A map has no text of its own.
    fn first_key(&self) -> Span {
        self.members.values().map(|(key, _)| *key).min_by_key(|key| key.start.index()).unwrap_or(self.span)
    }

    /// Its own member `key`, or one that it merges with `<<`.
    fn member(&self, key: &str) -> Option<(Span, &Self)> {
        if let Some((span, value)) = self.members.get(key) {
            return Some((*span, value));
        }
        let (_, merged) = self.members.get("<<")?;
        merged.member(key).or_else(|| merged.items.iter().find_map(|map| map.member(key)))
    }
}

struct Outliner<I> {
    events: I,
    anchors: HashMap<usize, Arc<Outline>>,
}

impl<'t, E, I: Iterator<Item = Result<(Event<'t>, Span), E>>> Outliner<I> {
    /// `None` at the end of a collection.
    fn next(&mut self, depth: usize) -> Option<Arc<Outline>> {
        self.next_with_text(depth).map(|(node, _)| node)
    }

    fn next_with_text(&mut self, depth: usize) -> Option<(Arc<Outline>, String)> {
        let matters =
            |(event, _): &(Event<'t>, Span)| event.is_node() || matches!(event, Event::SequenceEnd | Event::MappingEnd);
        let (event, span) =
            self.events.by_ref().map_while(Result::ok).find(matters).filter(|_| depth <= 2 * MAX_DEPTH)?;
        let mut node =
            Outline { span, is_scalar: event.scalar().is_some(), items: Vec::new(), members: HashMap::new() };
        match event {
            Event::Alias(anchor) => return Some((Arc::clone(self.anchors.get(&anchor)?), String::new())),
            Event::SequenceEnd | Event::MappingEnd => return None,
            Event::SequenceStart(..) => node.items = std::iter::from_fn(|| self.next(depth + 1)).collect(),
            Event::MappingStart(..) => {
                while let Some((key, name)) = self.next_with_text(depth + 1) {
                    node.members.insert(name, (key.span, self.next(depth + 1)?));
                }
            }
            _ => {}
        }
        let node = Arc::new(node);
        self.anchors.extend(event.anchor_id().map(|anchor| (anchor, Arc::clone(&node))));
        Some((node, event.scalar().map(|(text, _)| text.to_owned()).unwrap_or_default()))
    }
}
