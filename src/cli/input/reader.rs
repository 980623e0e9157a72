//! Takes paths through each step of reading: finding the files, splitting them, and parsing the documents.

use std::path::PathBuf;
use std::sync::Arc;

use super::charts::{ReportedCharts, chart_of_template};
use super::files::FileFinder;
use super::kustomize::Kustomizations;
use super::objects::Unpacker;
use super::yaml::{self, YamlError};
use super::{Exclusions, Input, InputFile, Manifest, Origin, Remark, ReportedRemark, SourceDocument, documents, files};
use crate::document::Document;

/// Fewer documents than this are not worth a thread of their own.
const MIN_DOCUMENTS_PER_THREAD: usize = 64;

/// Reads paths into an [`Input`].
#[derive(Clone, Copy)]
pub struct ManifestReader<'r> {
    /// The namespace of objects that name none.
    pub namespace: &'r str,
    /// Whether a named file is read as one in a folder is, passing over what is not a manifest.
    pub skips_others: bool,
    pub exclusions: &'r Exclusions,
}

/// A document that is still to be parsed.
struct PendingDocument {
    source: Arc<SourceDocument>,
    /// Whether it is only parsed. A kustomization's patch is no object, but its syntax must be valid.
    is_syntax_only: bool,
}

/// Documents that one thread has parsed in a row.
struct ParsedRun<'p> {
    input: Input,
    /// The document that ended the run, because its aliases copy more than its own allowance.
    postponed: Option<&'p PendingDocument>,
}

/// The objects of `paths`, all of which must be readable.
pub fn read_state(paths: &[PathBuf], namespace: &str) -> Result<Vec<Document>, String> {
    let reader = ManifestReader { namespace, skips_others: false, exclusions: &Exclusions::default() };
    Ok(reader.read_whole(paths)?.into_iter().map(|manifest| manifest.object).collect())
}

impl ManifestReader<'_> {
    /// The objects of `paths`, or the first thing in them that cannot be read.
    pub fn read_whole(self, paths: &[PathBuf]) -> Result<Vec<Manifest>, String> {
        let (input, _) = self.read(paths);
        match input.errors.first() {
            Some(error) => Err(ReportedRemark::from(error).to_string()),
            None => Ok(input.objects),
        }
    }

    pub fn read(self, paths: &[PathBuf]) -> (Input, Kustomizations) {
        let FileFinder { files, errors, .. } = FileFinder::run(paths, self.exclusions);
        let streams = files.iter().filter(|file| file.is_stream()).cloned().collect();
        let mut input = Input { errors, streams, ..Input::default() };
        let mut spare = yaml::SPARE_VALUES;
        let mut kustomizations = Kustomizations::around(&files, |file| self.is_lenient(file), &mut spare);
        let pending = self.split(&files, &kustomizations, &mut input);
        self.parse(&pending, &mut spare, &mut input);
        kustomizations.add_deployers(&input.objects, &mut spare);
        // Every document of an unrendered template is broken for the same reason, which is reported once for the file.
        input
            .errors
            .dedup_by(|next, first| Arc::ptr_eq(&next.file, &first.file) && first.message == documents::UNRENDERED);
        (input, kustomizations)
    }

    /// Whether what is not a manifest is passed over in `file`, rather than reported as an error.
    fn is_lenient(self, file: &InputFile) -> bool {
        !file.is_named || self.skips_others
    }

    /// Reads `files`, and splits them into documents. What is unreadable or passed over is noted in `input`.
    fn split(
        self,
        files: &[Arc<InputFile>],
        kustomizations: &Kustomizations,
        input: &mut Input,
    ) -> Vec<PendingDocument> {
        let mut charts = ReportedCharts::default();
        let mut pending = Vec::new();
        for file in files {
            let text = match files::text(&file.path) {
                Ok(text) => text,
                Err(error) => {
                    input.errors.push(Remark::new(file, None, error));
                    continue;
                }
            };
            if self.is_lenient(file)
                && let Some(chart) = chart_of_template(file, &text)
            {
                charts.pass_over(chart, file, input);
                continue;
            }
            let reason_to_pass_over = kustomizations.reason_to_pass_over(file);
            if let Some(reason) = reason_to_pass_over {
                input.pass_over(file, None, reason);
            }
            for source in documents::split(file, &text) {
                pending.push(PendingDocument { source, is_syntax_only: reason_to_pass_over.is_some() });
            }
        }
        pending
    }

    /// Parsing YAML is most of the work of a check, so each core takes a share. The few documents that need some of
    /// `spare` are parsed again afterwards, in order, so that the outcome does not depend on timing.
    fn parse(self, pending: &[PendingDocument], spare: &mut usize, input: &mut Input) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let share_size = pending.len().div_ceil(cores).max(MIN_DOCUMENTS_PER_THREAD);
        std::thread::scope(|scope| {
            let mut threads = Vec::new();
            for share in pending.chunks(share_size) {
                threads.push(scope.spawn(move || self.parse_share(share)));
            }
            for thread in threads {
                let runs = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                for run in runs {
                    input.append(run.input);
                    if let Some(document) = run.postponed {
                        let parsed = documents::parse(&document.source.text, spare);
                        self.add(document, parsed, input);
                    }
                }
            }
        });
    }

    /// Parses one thread's documents, with no spare values for their aliases.
    fn parse_share(self, share: &[PendingDocument]) -> Vec<ParsedRun<'_>> {
        let mut runs = Vec::new();
        let mut input = Input::default();
        for document in share {
            match documents::parse(&document.source.text, &mut 0) {
                Err(invalid) if invalid.cause == YamlError::AliasesTooLarge => {
                    runs.push(ParsedRun { input, postponed: Some(document) });
                    input = Input::default();
                }
                parsed => self.add(document, parsed, &mut input),
            }
        }
        runs.push(ParsedRun { input, postponed: None });
        runs
    }

    /// Adds the objects of a document to `input`, or the reason why it does not parse.
    fn add(
        self,
        document: &PendingDocument,
        parsed: Result<yaml::ParsedDocument, yaml::InvalidDocument>,
        input: &mut Input,
    ) {
        let source = &document.source;
        match parsed {
            Ok(_) if document.is_syntax_only => {}
            Ok(yaml::ParsedDocument { value, odd_keys }) => {
                let skips_others = self.is_lenient(&source.file);
                let mut unpacker = Unpacker { namespace: self.namespace, skips_others, odd_keys, input };
                unpacker.add(value, Origin { source: Arc::clone(source), within: Vec::new() });
            }
            Err(invalid) => input.errors.push(documents::explain(source, invalid)),
        }
    }
}
