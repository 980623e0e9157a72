//! Reads manifests from files, folders and standard input, as kubectl would.
//!
//! A [`ManifestReader`] turns paths into an [`Input`]. Paths become [`InputFile`]s (`files`), less those that no
//! cluster sees as they are (`charts`, `kustomize`). A file is split into [`SourceDocument`]s (`documents`). Each is
//! parsed (`yaml`), and the objects in it become [`Manifest`]s (`objects`). A finding's path leads back to its line
//! (`locate`).

mod charts;
mod documents;
mod exclusions;
mod files;
pub mod kustomize;
mod locate;
mod objects;
mod reader;
mod yaml;

use std::fmt::{self, Display};
use std::sync::Arc;

pub use exclusions::Exclusions;
pub use files::{InputFile, base};
pub use locate::{SourceDocument, TextPlace};
pub use reader::{ManifestReader, read_state};
use serde::Serialize;
pub use yaml::{NO_BREAK_SPACE, OddKey, Oddity};

use crate::admission::Review;
use crate::document::{Document, Step};

/// All that was found in some paths.
#[derive(Default)]
pub struct Input {
    pub objects: Vec<Manifest>,
    pub reviews: Vec<(Origin, Review)>,
    /// What could not be read.
    pub errors: Vec<Remark>,
    /// Which files were passed over, and why.
    pub notes: Vec<Remark>,
    /// The files that stand for objects and do not show them, such as templates and patches.
    pub passed_over: Vec<Arc<InputFile>>,
    /// The [streams](InputFile::is_stream) among the files.
    pub streams: Vec<Arc<InputFile>>,
    /// How many documents are not Kubernetes objects, such as a chart's values.
    pub non_manifests: usize,
}

/// An object from a file.
pub struct Manifest {
    pub origin: Origin,
    pub object: Document,
    /// The object's odd keys, with paths that start at the object.
    pub odd_keys: Vec<OddKey>,
}

/// Where an object was written.
#[derive(Clone)]
pub struct Origin {
    pub source: Arc<SourceDocument>,
    /// The path from the document's root to the object, which may be in a List, a review or a ConfigMap.
    pub within: Vec<Step>,
}

/// Something to say about a file, and not about an object in it.
pub struct Remark {
    pub file: Arc<InputFile>,
    pub line: Option<usize>,
    pub message: String,
}

/// A [`Remark`] as a report holds it.
#[derive(Debug, Serialize)]
pub struct ReportedRemark {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
}

impl Input {
    fn append(&mut self, more: Self) {
        self.objects.extend(more.objects);
        self.reviews.extend(more.reviews);
        self.errors.extend(more.errors);
        self.notes.extend(more.notes);
        self.passed_over.extend(more.passed_over);
        self.non_manifests += more.non_manifests;
    }

    fn pass_over(&mut self, file: &Arc<InputFile>, line: Option<usize>, reason: impl Display) {
        self.notes.push(Remark::new(file, line, format_args!("passed over: {reason}")));
        self.passed_over.push(Arc::clone(file));
    }
}

impl Manifest {
    pub fn file(&self) -> &InputFile {
        &self.origin.source.file
    }
}

impl Origin {
    /// The place of the field at `path` in the object.
    pub fn locate(&self, path: &[Step]) -> Option<TextPlace> {
        self.source.locate(&[&self.within, path].concat())
    }

    pub fn line(&self) -> Option<usize> {
        self.locate(&[]).map(|place| place.line)
    }

    /// The origin of an object that stands at `steps` inside this one.
    pub fn below(&self, steps: impl IntoIterator<Item = Step>) -> Self {
        Self { source: Arc::clone(&self.source), within: self.within.iter().cloned().chain(steps).collect() }
    }
}

impl Remark {
    pub fn new(file: &Arc<InputFile>, line: Option<usize>, message: impl Display) -> Self {
        Self { file: Arc::clone(file), line, message: message.to_string() }
    }
}

impl From<&Remark> for ReportedRemark {
    fn from(remark: &Remark) -> Self {
        Self { file: remark.file.name(), line: remark.line, message: remark.message.clone() }
    }
}

impl Display for ReportedRemark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}
