//! `wicket scan`.
//!
//! It pages through the cluster twice. The kinds that rules judge are put to the engine as if they were written today.
//! Then every object is *surveyed*: the rules say how it stands, against a stand-in for what the webhook can see.

mod risks;
mod stand_in;
mod takeover;

use std::collections::HashMap;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use self::risks::Risks;
use self::stand_in::{Installation, StandIn};
use super::connect::ClusterArgs;
use super::input::ReportedRemark;
use super::report::{Judged, OutputArgs, Report};
use super::{Exit, PolicyArgs, block_on, dns_label};
use crate::admission::meta::Object;
use crate::admission::{Decision, Operation, Outcome, Request, Severity};
use crate::cluster::{Cluster, Live, LookupError, Lookups, Query, Resource, Served, deletable_kinds};
use crate::document::{Document, Edits};
use crate::engine::rehearsal::Rehearsal;
use crate::engine::{Engine, Policy};
use crate::rules::families::FILLED_IN_ON_CREATE;
use crate::rules::resources::{NAMESPACE, POD};
use crate::rules::{Action, Family, Survey, protection};

#[derive(Args)]
pub struct Scan {
    /// Only this namespace [default: all, and cluster-wide objects]
    #[arg(long, short, value_parser = dns_label)]
    namespace: Option<String>,
    /// Also report what one delete can destroy, and the policies that would cover it
    #[arg(long)]
    at_risk: bool,
    /// Also report all that would change if wicket's webhooks replaced kruise-manager's
    #[arg(long, conflicts_with = "namespace")]
    takeover: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    output: OutputArgs,
}

struct Scanner<'s> {
    policy: &'s Policy,
    cluster: &'s StandIn<'s>,
    progress: ProgressBar,
    report: Report,
    /// The position among the results of each object, by its UID.
    seen: HashMap<String, usize>,
    /// With `--at-risk`.
    risks: Option<Risks>,
}

/// What is done with each object of a list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// It is put to the rules as if it were written today.
    Judge,
    /// The rules say how it stands.
    Survey,
}

impl Scan {
    pub fn run(self) -> Exit {
        block_on(async {
            let api = self.cluster.connect().await?;
            let installation = Installation::find(&api).await;
            let cluster = Live::new(api).with_records(&installation.namespace, &installation.name);
            let (policy, report) = if self.takeover {
                takeover::run(&self.policy, &installation, &cluster).await?
            } else {
                (self.policy.policy_on(&cluster, None).await?, Report::default())
            };
            let (served, undiscovered) = deletable_kinds(cluster.api()).await?;
            let cluster = cluster.watching(&policy.watches(), policy.settings.watch_namespace());
            cluster.first_attempts().await;

            let lists = self.lists(&policy, &served);
            let style = ProgressStyle::with_template("{bar:30} {pos}/{len} kinds  {wide_msg}")
                .map_err(|error| error.to_string())?;
            let mut scanner = Scanner {
                policy: &policy,
                cluster: &StandIn::new(&cluster, installation),
                progress: ProgressBar::new(lists.len() as u64).with_style(style),
                report,
                seen: HashMap::new(),
                risks: self.at_risk.then(Risks::default),
            };
            for error in undiscovered {
                scanner.fail("discovery", error);
            }
            for (pass, resource, query) in lists {
                scanner.page_through(pass, resource, query).await;
            }
            if let Some(name) = &self.namespace {
                scanner.survey_namespace(name).await;
            }
            scanner.survey_configuration().await;
            scanner.rank_risks().await;
            scanner.progress.finish_and_clear();
            self.output.emit(&scanner.report)
        })
    }

    fn lists<'l>(&'l self, policy: &'l Policy, served: &'l [Served]) -> Vec<(Pass, Resource<'l>, Query<'l>)> {
        let namespace = self.namespace.as_deref();
        let judged = (judged_kinds(policy, namespace).into_iter())
            .map(|(resource, namespace)| (Pass::Judge, resource, Query { namespace, ..Query::default() }));
        let has_surveys = policy.rules().any(|(rule, _)| !rule.surveys.is_empty());
        // Events are many, expire by themselves, and hold nothing.
        let surveyed = served.iter().map(Served::resource).filter(|resource| has_surveys && resource.kind != "Event");
        let surveyed = surveyed.map(|resource| {
            let metadata_only = !protection::reads_spec_of(resource);
            (Pass::Survey, resource, Query { namespace, metadata_only, ..Query::default() })
        });
        judged.chain(surveyed).filter(|(_, resource, _)| resource.namespaced || namespace.is_none()).collect()
    }
}

/// The kinds whose creation a rule judges, in the newest version that is served, each with the namespace to list.
///
/// Pods are left out: admission adds to them and spends budgets, but finds no fault in one that exists.
fn judged_kinds<'p>(policy: &'p Policy, namespace: Option<&'p str>) -> Vec<(Resource<'static>, Option<&'p str>)> {
    let mut kinds = Vec::new();
    for target in policy
        .rules()
        .filter(|(rule, _)| rule.family() != Family::Protection)
        .flat_map(|(rule, _)| rule.targets)
        .filter(|target| target.hook.in_cluster && target.operations.contains(&Operation::Create))
    {
        let Some(resource) = crate::rules::resources::known(target.resource.group, target.resource.kind) else {
            continue;
        };
        let resource = policy.settings.gates.release().serving(resource);
        let only = target.hook.namespaces.only(&policy.settings);
        let is_elsewhere = only.zip(namespace).is_some_and(|(only, scanned)| only != scanned);
        let list = (resource, only.or(namespace));
        if resource != POD && !is_elsewhere && !kinds.contains(&list) {
            kinds.push(list);
        }
    }
    kinds
}

impl Scanner<'_> {
    async fn page_through(&mut self, pass: Pass, resource: Resource<'_>, query: Query<'_>) {
        let mut pages = Lookups::new(self.cluster, false).pages(resource, query);
        let mut count = 0;
        let mut knows_grant = false;
        loop {
            self.progress.set_message(format!("{resource}: {count}"));
            let objects = match pages.next().await {
                Ok(Some(objects)) => objects,
                Ok(None) => break,
                Err(error) => break self.fail(resource, error),
            };
            count += objects.len();
            let is_labelled = |object: &Document| object.metadata().label(protection::LABEL).is_some();
            if pass == Pass::Survey && !knows_grant && objects.iter().any(is_labelled) {
                self.cluster.learn_grant(resource, query.namespace).await;
                knows_grant = true;
            }
            for object in objects {
                match pass {
                    Pass::Judge => self.judge(resource, request_for(resource, object)).await,
                    Pass::Survey => self.survey(resource, request_for(resource, object)).await,
                }
            }
        }
        self.progress.inc(1);
    }

    async fn judge(&mut self, resource: Resource<'_>, mut request: Request) {
        let mut decision = Rehearsal::new(self.policy, self.cluster).play(&mut request).await;
        // The survey reports on protection, of every kind alike.
        decision.findings.retain(|finding| !finding.rule.starts_with("protection/"));
        self.add(resource, &request, &decision);
    }

    async fn survey(&mut self, resource: Resource<'_>, mut request: Request) {
        let decision = self.ask(Survey::of_objects, &mut request).await;
        if !decision.findings.is_empty() {
            self.add(resource, &request, &decision);
        }
        if self.risks.is_none() {
            return;
        }
        let decision = self.ask(Survey::of_risks, &mut request).await;
        if decision.verdicts.iter().any(|verdict| verdict.outcome == Outcome::Failed) {
            self.add(resource, &request, &decision);
        } else if let Some(risks) = &mut self.risks {
            risks.count_object(resource);
            if !decision.findings.is_empty() {
                risks.add_claim(request, decision, self.cluster).await;
            }
        }
    }

    async fn survey_namespace(&mut self, name: &str) {
        match self.cluster.get(NAMESPACE, "", name).await {
            Ok(Some(namespace)) => self.survey(NAMESPACE, request_for(NAMESPACE, namespace)).await,
            // Whoever may read only what is in a namespace can still scan that.
            Ok(None) | Err(LookupError::Forbidden { .. }) => {}
            Err(error) => self.fail(NAMESPACE, error),
        }
    }

    async fn survey_configuration(&mut self) {
        let mut request = Request::for_change(None, None);
        request.kind.kind = "Configuration".into();
        let decision = self.ask(Survey::of_configuration, &mut request).await;
        if !decision.findings.is_empty() {
            self.report.results.push(Judged::new("configuration", &request, &decision, |_| None));
        }
    }

    /// A survey denies nothing, so what a rule holds for an error is a warning here.
    async fn ask(&self, choose: fn(Survey) -> Option<Action>, request: &mut Request) -> Decision {
        let mut decision = Decision::default();
        let engine = Engine { policy: self.policy, cluster: self.cluster, writes: false, deadline: None };
        engine.survey(choose, request, &mut decision).await;
        for finding in &mut decision.findings {
            finding.severity = finding.severity.max(Severity::Warning);
        }
        decision
    }

    /// They go last, in their own order, even for an object that is in the report already.
    async fn rank_risks(&mut self) {
        let Some(risks) = self.risks.take() else { return };
        let (risks, policies) = risks.rank(self.policy, self.cluster).await;
        self.seen.clear();
        for risk in risks {
            self.add(risk.resource, &risk.request, &risk.decision);
        }
        self.report.protect = policies;
    }

    fn add(&mut self, resource: Resource<'_>, request: &Request, decision: &Decision) {
        let file = format!("{resource}/{}/{}", request.namespace, request.name).replace("//", "/");
        let mut judged = Judged::new(&file, request, decision, |_| None);
        judged.checked |= !decision.findings.is_empty();
        let uid = request.metadata().map(|metadata| metadata.uid().get()).filter(|uid| !uid.is_empty());
        let results = &mut self.report.results;
        let at = *self.seen.entry(uid.map_or(file, Into::into)).or_insert(results.len());
        match results.get_mut(at) {
            Some(known) => known.merge(judged),
            None => results.push(judged),
        }
    }

    fn fail(&mut self, what: impl ToString, error: impl ToString) {
        let error = ReportedRemark { file: what.to_string(), line: None, message: error.to_string() };
        if self.report.errors.iter().all(|known| known.file != error.file || known.message != error.message) {
            self.report.errors.push(error);
        }
    }
}

/// The request that would write `object` today.
fn request_for(resource: Resource<'_>, mut object: Document) -> Request {
    // The items of a list lack their type, or have that of mere metadata.
    let view = object.view::<Object<'_>>();
    let mut edits = Edits::default();
    edits.set(view.api_version(), Value::from(resource.api_version()));
    edits.set(view.kind(), resource.kind);
    _ = object.apply(&edits, None);
    let is_filled_in = FILLED_IN_ON_CREATE.iter().any(|kind| kind.is_kind_of(resource));
    let old = is_filled_in.then(|| object.clone());
    Request::for_change(Some(object), old)
}
