//! Runs the rules that match a request.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::thread;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::{Instant, timeout_at};

use super::conclusion::RuleOutput;
use super::policy::{Active, Policy, ScopedTarget};
use crate::admission::{Check, Decision, Operation, Request, Verdict};
use crate::cluster::{Cluster, Lookup, LookupError, Lookups, RequestScope};
use crate::document::Edits;
use crate::rules::{Action, Context, Done, Mode, Phase, Survey, Target};

/// A policy and a cluster, with the limits under which its rules run.
#[derive(Clone, Copy)]
pub struct Engine<'e> {
    pub policy: &'e Policy,
    pub cluster: &'e dyn Cluster,
    /// Whether rules may write to the cluster. Even then, a dry run writes nothing.
    pub writes: bool,
    /// When a rule that is still waiting for the cluster gives up and denies.
    pub deadline: Option<Instant>,
}

impl Engine<'_> {
    /// Runs the rules of `phase`, and adds what they find to `decision`. Mutators leave their edits in
    /// `request.object`, where later rules read them.
    pub async fn decide(&self, phase: Phase, request: &mut Request, decision: &mut Decision) {
        let checked_shape = AtomicUsize::new(0);
        let scope = RequestScope::new(self.deadline);
        for active in self.policy.candidates(phase, &request.kind.kind) {
            let Some(target) = self.target_to_run(active, request, decision) else { continue };
            let writes = self.writes && !request.dry_run && active.mode == Mode::Enforce && decision.is_allowed();
            let cx = Context {
                request,
                settings: &self.policy.settings,
                cluster: Lookups::new(self.cluster, writes).within(&scope),
                checked_shape: &checked_shape,
                is_patched: !decision.patch.is_empty(),
                enforcement: self.policy,
            };
            let output = self.run(active, active.rule.action, &cx).await;
            decision.is_judged |=
                !target.is_for_any_kind() || output.check.knows_kind() || request.operation == Operation::Delete;
            let outcome = output.conclude(self.policy, active, request, decision);
            decision.verdicts.push(Verdict { rule: active.rule.id, kind: target.resource.kind, outcome });
        }
        if !decision.is_allowed() {
            decision.annotations.clear();
            if scope.has_refunds() {
                Box::pin(scope.refund(self.cluster)).await;
            }
        }
    }

    /// The target by which `request` reaches the rule. The result is `None` if there is no such target, or if the
    /// rule would add nothing to `decision`.
    fn target_to_run<'a>(&self, active: &'a Active, request: &Request, decision: &Decision) -> Option<&'a Target> {
        // One reason is enough to keep an object, and a client that retries must not set off a search each time.
        if request.operation == Operation::Delete && active.rule.looks_up() && !decision.is_allowed() {
            return None;
        }
        // A saved review has been through the API server's own checks.
        if active.is_files_only && request.is_from_api_server() {
            return None;
        }
        let cluster = Lookups::read_only(self.cluster);
        let applies =
            |scoped: &&ScopedTarget| scoped.target.matches(request) && scoped.covers_namespace(request, cluster);
        let scoped = active.targets.iter().find(applies)?;
        // The rules of a family that is not loaded would all give the same cause.
        if !decision.is_allowed() && self.require_watches(active).is_err() {
            return None;
        }
        Some(scoped.target)
    }

    /// Fails while a watch that the rule waits for cannot be read.
    fn require_watches(&self, active: &Active) -> Lookup<()> {
        for watch in &active.awaited {
            self.cluster.read_index(watch, &mut |_| {})?;
        }
        Ok(())
    }

    /// Adds to `decision` what the rules say of things as they stand. `choose` picks the surveys to run, and
    /// `request` is the one that would create the object.
    pub async fn survey(&self, choose: fn(Survey) -> Option<Action>, request: &mut Request, decision: &mut Decision) {
        let checked_shape = AtomicUsize::new(0);
        let cluster = Lookups::read_only(self.cluster);
        for active in &self.policy.active {
            for action in active.rule.surveys.iter().copied().filter_map(choose) {
                let applies = |scoped: &ScopedTarget| {
                    let target = scoped.target;
                    let is_of_kind =
                        target.is_for_any_kind() || request.is_kind(target.resource.group, target.resource.kind);
                    is_of_kind && scoped.covers_namespace(request, cluster)
                };
                if !active.targets.iter().any(applies) {
                    continue;
                }
                let settings = &self.policy.settings;
                let cx = Context {
                    request,
                    settings,
                    cluster,
                    checked_shape: &checked_shape,
                    is_patched: false,
                    enforcement: self.policy,
                };
                let output = self.run(active, action, &cx).await;
                let outcome = output.conclude(self.policy, active, request, decision);
                decision.verdicts.push(Verdict { rule: active.rule.id, kind: Target::ANY_KIND.kind, outcome });
            }
        }
    }

    /// Runs one action of a rule. A panic in it counts as a failed lookup.
    async fn run(&self, active: &Active, action: Action, cx: &Context<'_>) -> RuleOutput {
        let mut check = Check::new(active.rule.id);
        let mut edits = Edits::default();
        if let Err(error) = self.require_watches(active) {
            return RuleOutput { check, edits, done: Err(error.into()) };
        }
        let ended = match action {
            Action::None => Ok(Ok(())),
            Action::Validate(rule) => catch_unwind(AssertUnwindSafe(|| rule(cx, &mut check))),
            Action::Mutate(rule) => catch_unwind(AssertUnwindSafe(|| rule(cx, &mut edits, &mut check))),
            Action::ValidateAsync(rule) => self.wait_for(rule(cx, &mut check)).await,
            Action::MutateAsync(rule) => self.wait_for(rule(cx, &mut edits, &mut check)).await,
        };
        let done = match ended {
            Ok(done) => done,
            Err(_panic) => Err(LookupError::Lasting("the rule crashed, which is a fault in wicket".into()).into()),
        };
        RuleOutput { check, edits, done }
    }

    /// Waits for a rule that makes lookups, until the deadline. The outer error is the rule's panic.
    async fn wait_for(&self, rule: BoxFuture<'_, Done>) -> thread::Result<Done> {
        let running = AssertUnwindSafe(rule).catch_unwind();
        let Some(deadline) = self.deadline else { return running.await };
        match timeout_at(deadline, running).await {
            Ok(ended) => ended,
            Err(_elapsed) => Ok(Err(LookupError::out_of_time().into())),
        }
    }
}
