//! `wicket check`.
//!
//! The new and the old files are each read into a [`Tree`]. Their objects are paired into changes, and a [`Judge`]
//! plays each change through the engine, with the other objects as the cluster (`state`). It drops the findings that
//! a variable or a patch may explain (`doubts`), and adds what is wrong with the files themselves (`file_faults`).

mod details;
mod doubts;
mod file_faults;
mod judge;
mod state;
mod tree;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use clap::Args;
use globset::Glob;

use self::judge::Judge;
use self::tree::Tree;
use super::input::{self, Exclusions, Manifest, ManifestReader, Remark, ReportedRemark};
use super::report::{Judged, OutputArgs, Report};
use super::{Exit, PolicyArgs, block_on, dns_label};
use crate::document::{Document, Edits, View};
use crate::engine::Policy;
use crate::engine::pairing::Change;

#[derive(Args)]
pub struct CheckFiles {
    /// Manifests, folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The manifests before the change: what is in both is an update, and what is gone a delete; repeatable
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    /// Report only what the change brought, and not what was already so in --old
    #[arg(long, requires = "old")]
    only_changed: bool,
    /// The cluster's other objects; with it, an object that is in no file is taken not to exist; repeatable
    #[arg(long, value_name = "PATH")]
    state: Vec<PathBuf>,
    /// Leave out the files and folders that match, such as 'vendor' or 'apps/**/*.enc.yaml'; repeatable
    #[arg(long, value_name = "GLOB", value_parser = Exclusions::glob)]
    exclude: Vec<Glob>,
    /// The namespace of objects that name none
    #[arg(long, short, default_value = "default", value_parser = dns_label)]
    namespace: String,
    /// Show what would be mutated
    #[arg(long)]
    diff: bool,
    /// Say why each SidecarSet matches each pod and pod template, or does not
    #[arg(long)]
    explain: bool,
    /// Pass over documents that are not Kubernetes objects, as is done in folders, even if nothing else is left
    #[arg(long)]
    skip_non_manifests: bool,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
}

impl CheckFiles {
    pub fn run(self) -> Exit {
        if self.paths.iter().chain(&self.old).chain(&self.state).filter(|path| *path == "-").count() > 1 {
            return Err("standard input can be read only once: give - for one path".into());
        }
        block_on(async { self.output.emit(&self.report().await?) })
    }

    async fn report(&self) -> Result<Report, String> {
        let policy = self.policy.policy(None)?.for_files();
        let exclusions = Exclusions::new(&self.exclude, input::base(&self.paths))?;
        let reader = ManifestReader { namespace: &self.namespace, skips_others: false, exclusions: &exclusions };
        let mut stated = reader.read_whole(&self.state)?;
        let reader = ManifestReader { skips_others: self.skip_non_manifests, ..reader };
        let mut new = Tree::read(reader, &self.paths);
        let mut old = Tree::read(reader, &self.old);
        let manifests = new.input.objects.iter_mut().chain(&mut old.input.objects).chain(&mut stated);
        self.place_other_kinds(manifests.map(|manifest| &mut manifest.object).collect(), &policy);

        let unreadable = self.remarks_to_report(&new.input.errors, &old.input.errors);
        let empty_streams = self.errors_for_empty_streams(&new, &old);
        let is_read_whole = unreadable.is_empty() && empty_streams.is_empty();
        let missing = old.missing().map(ReportedRemark::from);
        let errors = unreadable.into_iter().chain(missing).chain(empty_streams).collect();
        let mut report = Report { errors, ..self.report_on_passed_over(&new, &old) };
        let reviews = std::mem::take(&mut new.input.reviews);
        let mut changes = new.changes_from(&old);
        let mut judge = Judge::new(self, &policy, &stated, &new, &old, &changes).await;
        // An object in a file that could not be read has not been deleted.
        if !is_read_whole {
            changes.retain(|change| change.new.is_some());
        }
        report.results = judge_all(&mut judge, &changes).await;
        for (origin, review) in reviews {
            report.results.push(judge.judge_review(review.request, &origin).await);
        }
        let has_found_nothing = changes.is_empty() && report.results.is_empty() && new.input.passed_over.is_empty();
        if has_found_nothing && report.errors.is_empty() {
            // The wrong folder must not pass for a clean check.
            let folders = self.paths.iter().filter(|path| path.is_dir() && !self.skip_non_manifests);
            report.errors.extend(folders.map(|folder| nothing_in(folder)));
        }
        Ok(report)
    }

    /// A command that failed before the pipe must not pass, least of all as the removal of everything.
    fn errors_for_empty_streams(&self, new: &Tree, old: &Tree) -> Vec<ReportedRemark> {
        if self.skip_non_manifests {
            return Vec::new();
        }
        new.empty_streams().chain(old.empty_streams()).map(|stream| nothing_in(&stream.path)).collect()
    }

    /// A report of what was passed over, with no errors or results yet.
    fn report_on_passed_over(&self, new: &Tree, old: &Tree) -> Report {
        let mut notes = self.remarks_to_report(&new.input.notes, &old.input.notes);
        if !self.only_changed {
            notes.extend(old.broken().map(|error| ReportedRemark {
                message: format!("the change is judged without this part of the old tree: {}", error.message),
                ..ReportedRemark::from(error)
            }));
        }
        let skipped_inputs = if self.only_changed { 0 } else { new.input.non_manifests + new.input.passed_over.len() };
        Report { notes, skipped_inputs, ..Report::default() }
    }

    /// The remarks to report. With `--only-changed`, those on a file that has not changed are left out.
    fn remarks_to_report(&self, remarks: &[Remark], old_remarks: &[Remark]) -> Vec<ReportedRemark> {
        if !self.only_changed {
            return remarks.iter().map(ReportedRemark::from).collect();
        }
        let old_files: HashMap<_, _> = old_remarks.iter().map(|old| (&old.file.relative, &old.file)).collect();
        // A file may have many remarks, and is compared only once.
        let mut comparisons = HashMap::new();
        let mut reported = Vec::new();
        for remark in remarks {
            let file = &remark.file;
            let compare = || old_files.get(&file.relative).is_some_and(|old| old.has_same_bytes(file));
            let is_unchanged = *comparisons.entry(&file.relative).or_insert_with(compare);
            if !is_unchanged {
                reported.push(ReportedRemark::from(remark));
            }
        }
        reported
    }

    /// Gives `--namespace` to the objects of unknown kinds that need one. Such a kind is taken to be namespaced if
    /// protection searches namespaces for it, or if any object of it names a namespace.
    fn place_other_kinds(&self, objects: Vec<&mut Document>, policy: &Policy) {
        let kind_of = |object: &Document| {
            let (group, kind) = object.group_and_kind();
            (group.to_owned(), kind.to_owned())
        };
        let placed =
            objects.iter().filter(|object| object.metadata().namespace().is_set()).map(|object| kind_of(object));
        let searched = policy.settings.searched_kinds.iter().map(|served| (served.group.clone(), served.kind.clone()));
        let namespaced: HashSet<_> = placed.chain(searched).collect();
        for object in objects {
            let namespace = object.metadata().namespace();
            if !namespace.is_set() && namespaced.contains(&kind_of(object)) {
                let mut edits = Edits::default();
                edits.set(namespace, self.namespace.as_str());
                _ = object.apply(&edits, None);
            }
        }
    }
}

/// The results of `changes`, in their order. They are judged in order of path, so that the cluster changes least.
async fn judge_all(judge: &mut Judge<'_>, changes: &[Change]) -> Vec<Judged> {
    let mut order = Vec::from_iter(changes.iter().copied().enumerate());
    order.sort_by_key(|(_, change)| judge.subject(*change).map(Manifest::file).map(|file| &file.relative));
    let mut results = Vec::new();
    results.resize_with(changes.len(), || None);
    for (at, change) in order {
        results[at] = judge.judge_change(change).await;
    }
    results.into_iter().flatten().collect()
}

fn nothing_in(path: &Path) -> ReportedRemark {
    ReportedRemark {
        file: path.to_string_lossy().into(),
        line: None,
        message: "there is no Kubernetes object to check; pass --skip-non-manifests if that is expected".into(),
    }
}
