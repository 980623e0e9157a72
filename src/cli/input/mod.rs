//! Reads manifests from files, folders and standard input, as kubectl would.

mod documents;
mod files;
mod locate;
mod yaml;

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::Arc;

pub use locate::{Place, Source};
use serde::Serialize;
use serde_json::Value;

use crate::admission::{Review, split_api_version};
use crate::cluster::resources;
use crate::document::{Document, Step};
use crate::engine::rehearsal;

#[derive(Default)]
pub struct Input {
    pub objects: Vec<(Origin, Document)>,
    pub reviews: Vec<(Origin, Review)>,
    pub errors: Vec<Unreadable>,
    /// Documents that are not Kubernetes objects, such as a chart's values.
    pub others: usize,
}

/// Where an object was written.
#[derive(Clone)]
pub struct Origin {
    pub source: Arc<Source>,
    /// From the document's root to the object, in a List or a review.
    pub within: Vec<Step>,
}

#[derive(Debug, Serialize)]
pub struct Unreadable {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

#[derive(Clone, Copy)]
pub struct Reader<'r> {
    /// For objects that name none.
    pub namespace: &'r str,
    /// Whether a document that is not a manifest is passed over. In a folder, it always is.
    pub skips_others: bool,
}

/// The objects of `paths`, all of which must be readable.
pub fn read_state(paths: &[PathBuf], namespace: &str) -> Result<Vec<Document>, String> {
    let input = Reader { namespace, skips_others: false }.read(paths);
    match input.errors.first() {
        Some(error) => Err(error.to_string()),
        None => Ok(input.objects.into_iter().map(|(_, object)| object).collect()),
    }
}

impl Reader<'_> {
    pub fn read(self, paths: &[PathBuf]) -> Input {
        let (mut input, mut sources, mut seen) = (Input::default(), Vec::new(), HashSet::new());
        for path in paths {
            let reader = Self { skips_others: self.skips_others || path.is_dir(), ..self };
            let is_new = |file: &PathBuf| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone()));
            let (found, errors) = files::at(path);
            input.errors.extend(errors);
            for file in found.into_iter().filter(is_new) {
                match files::text(&file).map(|text| documents::split(&file.to_string_lossy(), &text)) {
                    Ok(documents) => sources.extend(documents.into_iter().map(|source| (reader, source))),
                    Err(error) => input.errors.push(error),
                }
            }
        }
        // Parsing YAML is most of the work of a check.
        let share = sources.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from)).max(64);
        std::thread::scope(|scope| {
            let parsers: Vec<_> = sources.chunks(share).map(|sources| scope.spawn(|| parse_all(sources))).collect();
            for parser in parsers {
                input.append(parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
        });
        // Every document of a template is broken, and for one reason.
        input.errors.dedup_by(|next, first| next.file == first.file && first.message == documents::UNRENDERED);
        input
    }

    fn add(self, mut value: Value, origin: Origin, input: &mut Input) {
        let text = |field: &str| value[field].as_str().filter(|text| !text.is_empty());
        let problem = match (text("apiVersion"), text("kind")) {
            _ if value.is_null() => return,
            (Some(_), Some("AdmissionReview")) => match Review::parse(value.to_string().as_bytes()) {
                Ok(review) => return input.reviews.push((origin.below([key("request")]), review)),
                Err(error) => error.to_string(),
            },
            (_, Some(kind))
                if let Some(kind) = kind.strip_suffix("List")
                    && value.get("items").is_some_and(|items| items.is_array() || items.is_null()) =>
            {
                // The API server leaves the type out of the items of a list of built-in objects.
                let types = [("apiVersion", value["apiVersion"].clone()), ("kind", kind.into())];
                for (at, item) in value["items"].as_array_mut().into_iter().flatten().enumerate() {
                    if let Some(fields) = item.as_object_mut().filter(|fields| !fields.contains_key("kind")) {
                        fields.extend(types.clone().map(|(field, value)| (field.to_owned(), value)));
                    }
                    self.add(item.take(), origin.below([key("items"), Step::Index(at)]), input);
                }
                return;
            }
            _ if value["metadata"]["name"].as_str().is_some_and(|name| name.contains("{{")) => {
                documents::UNRENDERED.into()
            }
            (Some(api_version), Some(kind)) if let Some(meant) = miscased(api_version, kind) => {
                format!("there is no kind {kind}; did you mean {meant}?")
            }
            (Some(_), Some(_)) => match Document::from_value(&value) {
                Ok(mut object) => {
                    rehearsal::place(&mut object, self.namespace);
                    return input.objects.push((origin, object));
                }
                Err(error) => error.to_string(),
            },
            (None, Some(_)) if value.get("metadata").is_some() => "the object has no apiVersion".into(),
            (Some(_), None) if value.get("metadata").is_some() => "the object has no kind".into(),
            _ if self.skips_others => return input.others += 1,
            _ => "this is not a Kubernetes object: it has no apiVersion and kind".into(),
        };
        let line = origin.locate(&[]).map(|place| place.line);
        input.errors.push(Unreadable { file: origin.source.file.to_string(), line, message: problem });
    }
}

/// No rule would match such an object, so it would pass unseen.
fn miscased(api_version: &str, kind: &str) -> Option<&'static str> {
    let group = split_api_version(api_version).0;
    let known = resources::KNOWN.iter().find(|known| known.group == group && known.kind.eq_ignore_ascii_case(kind));
    known.map(|known| known.kind).filter(|known| *known != kind)
}

fn parse_all(sources: &[(Reader<'_>, Arc<Source>)]) -> Input {
    let mut input = Input::default();
    for (reader, source) in sources {
        match documents::parse(source) {
            Ok(value) => reader.add(value, Origin { source: Arc::clone(source), within: Vec::new() }, &mut input),
            Err(error) => input.errors.push(error),
        }
    }
    input
}

impl Input {
    fn append(&mut self, more: Self) {
        self.objects.extend(more.objects);
        self.reviews.extend(more.reviews);
        self.errors.extend(more.errors);
        self.others += more.others;
    }
}

impl Origin {
    /// The place of the field at `path` in the object.
    pub fn locate(&self, path: &[Step]) -> Option<Place> {
        self.source.locate(&[&self.within, path].concat())
    }

    pub fn below(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        Self { source: Arc::clone(&self.source), within: self.within.iter().cloned().chain(steps).collect() }
    }
}

fn key(name: &str) -> Step {
    Step::Key(name.into())
}

impl Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}
