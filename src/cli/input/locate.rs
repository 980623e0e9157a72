//! Finds the place of a field in the text that it was read from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_saphyr::granit_parser::{Event, Span};

use super::yaml;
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
    /// A map has no text of its own, so it has that of its first key.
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
        let outline = self.outline.get_or_init(|| {
            Outliner { events: yaml::events(&self.text), anchors: HashMap::new() }.next(0).map(|(root, _)| root)
        });
        let mut node: &Outline = outline.as_ref()?;
        let mut span = node.span;
        for step in path {
            (span, node) = match step {
                Step::Index(at) if let Some(item) = node.items.get(*at) => (item.span, &**item),
                Step::Key(key) if let Some((key, value)) = node.members.get(key) => {
                    let is_beside_key = value.is_scalar
                        && value.span.start.line() == key.start.line()
                        && value.span.end.index() > key.end.index();
                    (if is_beside_key { Span::new(key.start, value.span.end) } else { *key }, &**value)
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

struct Outliner<I> {
    events: I,
    anchors: HashMap<usize, Arc<Outline>>,
}

impl<'t, E, I: Iterator<Item = Result<(Event<'t>, Span), E>>> Outliner<I> {
    /// The next value, with the event that starts it; `None` at the end of a collection.
    fn next(&mut self, depth: usize) -> Option<(Arc<Outline>, Event<'t>)> {
        let (event, span) = self.events.next()?.ok().filter(|_| depth <= 2 * MAX_DEPTH)?;
        let mut node =
            Outline { span, is_scalar: event.scalar().is_some(), items: Vec::new(), members: HashMap::new() };
        match event {
            Event::Alias(anchor) => return Some((Arc::clone(self.anchors.get(&anchor)?), event)),
            Event::SequenceEnd | Event::MappingEnd => return None,
            Event::SequenceStart(..) => node.items = std::iter::from_fn(|| Some(self.next(depth + 1)?.0)).collect(),
            Event::MappingStart(..) => {
                let mut first_key = None;
                while let Some((key, name)) = self.next(depth + 1) {
                    node.span = *first_key.get_or_insert(key.span);
                    let (value, _) = self.next(depth + 1)?;
                    if yaml::is_merge_key(&name) {
                        node.members
                            .extend(value.items.iter().rev().chain([&value]).flat_map(|map| map.members.clone()));
                    } else if let Some((name, _)) = name.scalar() {
                        node.members.insert(name.into(), (key.span, value));
                    }
                }
            }
            _ => {}
        }
        let node = Arc::new(node);
        self.anchors.extend(event.anchor_id().map(|anchor| (anchor, Arc::clone(&node))));
        Some((node, event))
    }
}
