//! Finds the place of a field in the text that it was read from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde_saphyr::granit_parser::{Event, ScalarStyle, Span};

use super::{InputFile, yaml};
use crate::document::{MAX_DEPTH, Step};

/// A longer line, as in minified JSON, is not shown.
const MAX_SHOWN_BYTES: usize = 400;

/// One document of a file.
pub struct SourceDocument {
    pub file: Arc<InputFile>,
    pub text: String,
    /// The line of the file on which it starts.
    pub first_line: usize,
    /// The outline is made for the first finding, because most documents have none.
    outline: OnceLock<Option<Arc<Outline>>>,
}

/// Where a field stands in its file. Lines and columns count from 1.
#[derive(Clone, Debug)]
pub struct TextPlace {
    pub line: usize,
    pub column: usize,
    /// The field's line, unless it is too long to show.
    pub excerpt: Option<Excerpt>,
}

/// A line of a file, as a report shows it.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub line: String,
    /// The bytes of `line` that belong to the field.
    pub underlined: Range<usize>,
}

/// Where a value and all that it holds stand in the text.
struct Outline {
    /// A map has no text of its own, so it has that of its first key.
    span: Span,
    /// How a scalar is written, or `None` for a list or a map.
    style: Option<ScalarStyle>,
    items: Vec<Arc<Outline>>,
    /// A map's values by key, each with the span of its key.
    members: HashMap<String, (Span, Arc<Outline>)>,
}

impl SourceDocument {
    pub fn new(file: Arc<InputFile>, text: String, first_line: usize) -> Self {
        Self { file, text, first_line, outline: OnceLock::new() }
    }

    /// The line of the file for a line of the document. Both count from 1.
    pub fn line_in_file(&self, line: usize) -> usize {
        self.first_line + line - 1
    }

    /// The template that Helm rendered it from, by the comment that Helm puts at its head.
    pub fn template(&self) -> Option<&str> {
        let mut head = self.text.lines().take_while(|line| line.starts_with(['#', '-']) || line.is_empty());
        let template = head.find_map(|line| line.strip_prefix("# Source: "))?.trim();
        if template.contains("/templates/") || template.contains("/crds/") { Some(template) } else { None }
    }

    /// The field at `path` or, if it was not written, the nearest one above it.
    pub fn locate(&self, path: &[Step]) -> Option<TextPlace> {
        let mut node = self.outline()?;
        let mut span = node.span;
        for (depth, step) in path.iter().enumerate() {
            if node.style == Some(ScalarStyle::Literal)
                && let Some(place) = self.locate_in_block(node.span, &path[depth..])
            {
                return Some(place);
            }
            match step {
                Step::Index(at) if let Some(item) = node.items.get(*at) => {
                    span = item.span;
                    node = item;
                }
                Step::Key(key) if let Some((key_span, value)) = node.members.get(key) => {
                    span = span_of_member(*key_span, value);
                    node = value;
                }
                _ => break,
            }
        }
        let excerpt = span.byte_range().and_then(|range| self.excerpt(range));
        Some(TextPlace { line: self.line_in_file(span.start.line()), column: span.start.col() + 1, excerpt })
    }

    fn outline(&self) -> Option<&Outline> {
        let outline = self.outline.get_or_init(|| {
            let mut outliner = Outliner { events: yaml::events(&self.text), anchors: HashMap::new() };
            outliner.next(0).map(|(root, _)| root)
        });
        outline.as_deref()
    }

    /// Locates a field of a document inside a `|` block. With their indentation, the block's lines are still YAML.
    fn locate_in_block(&self, block: Span, path: &[Step]) -> Option<TextPlace> {
        let range = block.byte_range()?;
        let start = self.text.get(..range.start)?.rfind('\n')? + 1;
        let text = self.text.get(start..range.end)?;
        Self::new(Arc::clone(&self.file), text.into(), self.line_in_file(block.start.line())).locate(path)
    }

    fn excerpt(&self, range: Range<usize>) -> Option<Excerpt> {
        let (before, after) = self.text.as_bytes().split_at_checked(range.start)?;
        let in_line = |byte: &&u8| !matches!(byte, b'\n' | b'\r');
        let left = before.iter().rev().take(MAX_SHOWN_BYTES).take_while(in_line).count();
        let right = after.iter().take(MAX_SHOWN_BYTES).take_while(in_line).count();
        let line =
            self.text.get(range.start - left..range.start + right).filter(|line| line.len() < MAX_SHOWN_BYTES)?;
        Some(Excerpt { line: line.into(), underlined: left..left + range.len().min(right) })
    }
}

/// What to underline for a member of a map: its key, and its value too if that is a scalar on the same line.
fn span_of_member(key: Span, value: &Outline) -> Span {
    let is_beside_key = value.style.is_some()
        && value.span.start.line() == key.start.line()
        && value.span.end.index() > key.end.index();
    if is_beside_key { Span::new(key.start, value.span.end) } else { key }
}

/// Makes an [`Outline`] from the parser's events.
struct Outliner<I> {
    events: I,
    anchors: HashMap<usize, Arc<Outline>>,
}

impl<'t, E, I: Iterator<Item = Result<(Event<'t>, Span), E>>> Outliner<I> {
    /// The next value, with the event that starts it; `None` at the end of a collection.
    fn next(&mut self, depth: usize) -> Option<(Arc<Outline>, Event<'t>)> {
        let (event, span) = self.events.next()?.ok()?;
        if depth > 2 * MAX_DEPTH {
            return None;
        }
        let style = event.scalar().map(|(_, style)| style);
        let mut node = Outline { span, style, items: Vec::new(), members: HashMap::new() };
        match event {
            Event::Alias(anchor) => return Some((Arc::clone(self.anchors.get(&anchor)?), event)),
            Event::SequenceEnd | Event::MappingEnd => return None,
            Event::SequenceStart(..) => {
                while let Some((item, _)) = self.next(depth + 1) {
                    node.items.push(item);
                }
            }
            Event::MappingStart(..) => self.read_members(&mut node, depth + 1)?,
            _ => {}
        }
        let node = Arc::new(node);
        if let Some(anchor) = event.anchor_id() {
            self.anchors.insert(anchor, Arc::clone(&node));
        }
        Some((node, event))
    }

    /// Reads the members of `map` up to its end. Returns `None` if the value of one cannot be read.
    fn read_members(&mut self, map: &mut Outline, depth: usize) -> Option<()> {
        let mut is_first = true;
        while let Some((key, key_event)) = self.next(depth) {
            if is_first {
                map.span = key.span;
                is_first = false;
            }
            let (value, _) = self.next(depth)?;
            if yaml::is_merge_key(&key_event) {
                // The value is one map or a list of maps, of which the earlier ones win.
                for merged in value.items.iter().rev().chain([&value]) {
                    map.members.extend(merged.members.clone());
                }
            } else if let Some((name, _)) = key_event.scalar() {
                map.members.insert(name.into(), (key.span, value));
            }
        }
        Some(())
    }
}
