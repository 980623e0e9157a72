//! Plays one change, and turns the decision into a result.

use std::collections::{HashMap, HashSet};

use super::doubts::Doubts;
use super::state::ClusterOfFiles;
use super::tree::{ManifestInTree, Tree};
use super::{CheckFiles, details, file_faults};
use crate::admission::{Decision, Finding, Operation, Request, Severity};
use crate::cli::input::{Manifest, Origin};
use crate::cli::report::Judged;
use crate::cli::report::about_files::{NOT_PRUNED, OPEN_VALUE};
use crate::cluster::{Lookups, Snapshot};
use crate::document::{Document, Step};
use crate::engine::Policy;
use crate::engine::pairing::{Change, identity};
use crate::engine::rehearsal::Rehearsal;
use crate::rules::families::{EXPLAINERS, Explainer, Question};
use crate::rules::{self, Family};

/// How often a change is played again with its faulted placeholders blanked. One play lists at most 100 findings, and a
/// value of the wrong type hides others, so one replay is not always enough.
const MAX_REPLAYS: usize = 20;

/// Judges the changes between two trees, one at a time.
pub struct Judge<'j> {
    args: &'j CheckFiles,
    new: Side<'j>,
    old_tree: &'j Tree,
    /// With `--only-changed`, the old tree as it would be judged by itself.
    baseline: Option<Side<'j>>,
}

/// A tree, in the cluster that it makes.
struct Side<'s> {
    policy: &'s Policy,
    tree: &'s Tree,
    state: ClusterOfFiles<'s>,
    /// See [`Tree::repeats`].
    repeats: HashMap<usize, &'s Manifest>,
}

/// A request as the mutators have left it, and the engine's decision on it.
struct PlayedChange {
    request: Request,
    decision: Decision,
}

impl<'j> Judge<'j> {
    /// `stated` holds the objects of `--state`.
    pub async fn new(
        args: &'j CheckFiles,
        policy: &'j Policy,
        stated: &'j [Manifest],
        new: &'j Tree,
        old: &'j Tree,
        changes: &[Change],
    ) -> Self {
        // Pruning follows the apply, so what is gone from the files is still in the cluster.
        let gone = changes.iter().filter(|change| change.new.is_none()).filter_map(|change| change.old);
        let gone = gone.map(|at| &old.input.objects[at]).collect();
        let is_complete = !args.state.is_empty();
        let new = Side::new(policy, stated, new, gone, is_complete).await;
        let baseline =
            if args.only_changed { Some(Side::new(policy, stated, old, Vec::new(), is_complete).await) } else { None };
        Self { args, new, old_tree: old, baseline }
    }

    /// The object that is written, or else the one that is gone.
    pub fn subject(&self, change: Change) -> Option<&'j Manifest> {
        let new = change.new.map(|at| &self.new.tree.input.objects[at]);
        new.or(change.old.map(|at| &self.old_tree.input.objects[at]))
    }

    /// The result of `change`, or `None` if there is nothing to report.
    pub async fn judge_change(&mut self, change: Change) -> Option<Judged> {
        let subject = self.subject(change)?;
        let Some(at) = change.new else { return self.judge_removal(subject).await };
        let old = change.old.map(|at| self.old_tree.manifest_at(at));
        let mut played = self.new.write(at, old).await;
        if let Some(baseline) = &mut self.baseline
            && let Some(old_at) = change.old
        {
            let old = self.old_tree.manifest_at(old_at);
            if !played.decision.findings.is_empty() {
                let before = baseline.write(old_at, Some(old)).await;
                keep_only_new(&mut played.decision, &before.decision);
            }
            if played.decision.findings.is_empty() && is_unchanged(&subject.object, &old.manifest.object) {
                return None;
            }
        }
        Some(self.result(played, Some(&subject.object), &subject.origin))
    }

    /// The result for an object that is gone from the files, or `None` if a file that was passed over may still hold
    /// it.
    async fn judge_removal(&mut self, gone: &'j Manifest) -> Option<Judged> {
        let file = gone.file();
        if self.new.tree.hides(&file.relative) {
            return None;
        }
        let mut judged = match self.old_tree.keeper_of(gone) {
            Some(tool) => self.result_of_keeping(gone, tool),
            None => {
                self.new.state.move_to(&file.relative).await;
                let played = self.new.play(None, Some(&gone.object)).await;
                self.result(played, None, &gone.origin)
            }
        };
        // The old tree is no part of the pull request, so the result points at the file's place in the new one.
        if let Some(counterpart) = self.new.tree.counterpart(&file.relative)
            && !file.is_stream()
        {
            judged.point_at(counterpart.to_string_lossy().into());
        }
        Some(judged)
    }

    /// The result for an object that is gone from the files, and that `tool` leaves in the cluster.
    fn result_of_keeping(&self, gone: &Manifest, tool: &str) -> Judged {
        let request = Request::for_change(None, Some(gone.object.clone()));
        let mut judged = self.result(PlayedChange { request, decision: Decision::default() }, None, &gone.origin);
        judged.mark_as_kept();
        let message = format!("is gone from the files and stays in the cluster: {tool} is told not to prune it");
        judged.note(NOT_PRUNED.id, "", message);
        judged
    }

    /// The result of the request in an AdmissionReview among the files.
    pub async fn judge_review(&self, mut request: Request, origin: &Origin) -> Judged {
        let field = if request.operation == Operation::Delete { "oldObject" } else { "object" };
        let written = request.object.clone();
        let decision = Rehearsal::new(self.new.policy, &self.new.state.cluster).play(&mut request).await;
        self.result(PlayedChange { request, decision }, written.as_ref(), &origin.below([Step::Key(field.into())]))
    }

    /// Turns a decision into a result. `written` is the object before any mutation, or `None` for a delete.
    fn result(&self, played: PlayedChange, written: Option<&Document>, origin: &Origin) -> Judged {
        let PlayedChange { request, mut decision } = played;
        for finding in &mut decision.findings {
            if let Some(remedy) = finding.remedy_in_files.take() {
                finding.remedy = Some(remedy);
            }
        }
        file_faults::name_no_break_spaces(&mut decision.findings, origin);
        let file = &origin.source.file;
        let mut judged = Judged::new(&file.name(), &request, &decision, |path| origin.locate(path));
        if let Some(template) = origin.source.template() {
            judged.source = Some(template.into());
            // A rendered file in a folder is under review itself, unless Helm has written that folder.
            if file.is_named || file.path.ends_with(template) {
                judged.point_at(template.into());
            }
        }
        if let Some(written) = written
            && let Some(stored) = &request.object
        {
            if self.args.diff && !decision.patch.is_empty() {
                judged.diff = Some(details::diff(written, stored));
            }
            if self.args.explain {
                explain(written, &request, self.new.policy, &self.new.state.cluster, &mut judged);
            }
        }
        judged
    }
}

impl<'s> Side<'s> {
    /// The cluster holds the objects of `stated`, `gone` and `tree`. If it `is_complete`, no other object exists.
    async fn new(
        policy: &'s Policy,
        stated: &'s [Manifest],
        tree: &'s Tree,
        gone: Vec<&'s Manifest>,
        is_complete: bool,
    ) -> Self {
        let files = Vec::from_iter(gone.into_iter().chain(&tree.input.objects));
        let state = ClusterOfFiles::new(policy, stated, &files, is_complete).await;
        Self { policy, tree, state, repeats: tree.repeats() }
    }

    /// Creates the object at the position `at`, or updates `old` to it.
    async fn write(&mut self, at: usize, old: Option<ManifestInTree<'_>>) -> PlayedChange {
        let new = &self.tree.input.objects[at];
        // An object with no name is created each time.
        let old = if identity(&new.object).is_some() { old } else { None };
        self.state.move_to(&new.file().relative).await;
        let mut played = self.play_without_doubts(new, old).await;
        // When the API server refuses an update, Flux can be told to delete the object and create it again.
        if let Some(old) = old
            && is_refused_by_api_server(&played.decision)
            && self.tree.forces(new)
            && self.play(None, Some(&old.manifest.object)).await.decision.is_allowed()
        {
            played = self.play_without_doubts(new, None).await;
        }
        played.decision.findings.extend(file_faults::of(new, self.repeats.get(&at).copied()));
        played
    }

    /// Plays a create or an update, and leaves out the findings that are in doubt.
    async fn play_without_doubts(&self, new: &Manifest, old: Option<ManifestInTree<'_>>) -> PlayedChange {
        let played = self.play(Some(&new.object), old.map(|old| &old.manifest.object)).await;
        if played.decision.findings.iter().any(|finding| finding.severity <= Severity::Warning)
            && let Some(doubts) = Doubts::about(ManifestInTree { manifest: new, tree: self.tree }, old)
        {
            return self.remove_doubted(doubts, played).await;
        }
        played
    }

    async fn play(&self, new: Option<&Document>, old: Option<&Document>) -> PlayedChange {
        let rehearsal = Rehearsal::new(self.policy, &self.state.cluster);
        let mut request = rehearsal.request(new, old).await;
        let decision = rehearsal.play(&mut request).await;
        PlayedChange { request, decision }
    }

    /// Leaves the findings that no open field can have caused, and one that says what was not judged.
    async fn remove_doubted(&self, mut doubts: Doubts, mut played: PlayedChange) -> PlayedChange {
        let first_in_doubt = played.decision.findings.iter().find(|finding| doubts.is_in_doubt(finding));
        let mut unjudged = first_in_doubt.map(|finding| finding.path.clone());
        for _ in 0..MAX_REPLAYS {
            let has_blanked = doubts.blank_faulted(&played.decision.findings);
            let has_aligned = doubts.align_old();
            if !has_blanked && !has_aligned {
                break;
            }
            played = self.play(doubts.new_object().as_ref(), doubts.old_object().as_ref()).await;
        }
        let decision = &mut played.decision;
        for finding in decision.findings.extract_if(.., |finding| doubts.is_in_doubt(finding)) {
            unjudged.get_or_insert(finding.path);
        }
        if let Some(path) = unjudged {
            let problem = "skipped: it depends on a variable, an encrypted value or a patch";
            let remedy = Some("check the rendered manifests to judge it".into());
            decision.findings.push(Finding { remedy, ..Finding::new(OPEN_VALUE.id, Severity::Skipped, path, problem) });
            decision.unlisted = 0;
        }
        played
    }
}

fn is_refused_by_api_server(decision: &Decision) -> bool {
    let mut rules = decision.with(Severity::Error).flat_map(|error| rules::find(error.rule));
    rules.any(|rule| rule.family == Family::Kubernetes)
}

fn is_unchanged(new: &Document, old: &Document) -> bool {
    new.root().holds(&serde_json::to_value(old).unwrap_or_default())
}

/// Removes the findings that `before` has too.
fn keep_only_new(decision: &mut Decision, before: &Decision) {
    let known: HashSet<_> = before.findings.iter().map(|old| (old.severity, &old.path, &old.problem)).collect();
    let is_new = |finding: &&Finding| !known.contains(&(finding.severity, &finding.path, &finding.problem));
    // Past the limit of findings, nothing tells which errors are new.
    if decision.unlisted <= before.unlisted {
        decision.findings = decision.findings.iter().filter(is_new).cloned().collect();
        decision.unlisted = 0;
    }
}

/// Adds the notes of `--explain` for each pod and pod template in `written`.
fn explain(written: &Document, request: &Request, policy: &Policy, cluster: &Snapshot, judged: &mut Judged) {
    let cluster = Lookups::read_only(cluster);
    for (path, pod) in details::pods_in(written) {
        for Explainer { rule, explain } in EXPLAINERS {
            let rule_namespaces = policy.namespaces_of(rule);
            for line in
                explain(&Question { pod: pod.metadata(), namespace: &request.namespace, rule_namespaces, cluster })
            {
                judged.note(rule.id, &path, line);
            }
        }
    }
}
