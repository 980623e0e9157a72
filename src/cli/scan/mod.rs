//! `wicket scan`.
//!
//! It pages through the cluster twice. The kinds that rules judge are put to the engine as if they were written today.
//! Then every object is *surveyed*: the rules say how it stands, against a stand-in for what the webhook can see.

mod risks;
mod stand_in;
mod takeover;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use self::risks::{Failure, Ranking, Risks};
use self::stand_in::{InstalledWicket, StandIn};
use super::connect::ClusterArgs;
use super::input::ReportedRemark;
use super::report::{Judged, OutputArgs, Report};
use super::{Exit, PolicyArgs, block_on, dns_label};
use crate::admission::meta::Object;
use crate::admission::{Decision, Operation, Outcome, Request, Severity};
use crate::cluster::{Catalog, Cluster, Live, LookupError, Lookups, ObjectRef, Query, Resource, Served};
use crate::document::{Document, Edits};
use crate::engine::rehearsal::Rehearsal;
use crate::engine::{Engine, Policy};
use crate::formats::text::quoted;
use crate::rules::families::FILLED_IN_ON_CREATE;
use crate::rules::resources::{self, NAMESPACE, POD};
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

/// A scan that is under way.
struct Scanner<'s> {
    policy: &'s Policy,
    cluster: &'s StandIn<'s>,
    progress: ProgressBar,
    report: Report,
    /// The position among the results of each object, by its UID, or by its path in the report if it has none.
    seen: HashMap<String, usize>,
    /// What one delete can destroy, which is gathered only with `--at-risk`.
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

/// One list that the scan makes.
struct PlannedList<'l> {
    pass: Pass,
    resource: Resource<'l>,
    query: Query<'l>,
}

impl Scan {
    pub fn run(self) -> Exit {
        block_on(async {
            let report = self.scan().await?;
            self.output.emit(&report)
        })
    }

    async fn scan(&self) -> Result<Report, String> {
        let api = self.cluster.connect().await?;
        let installation = InstalledWicket::find(&api).await;
        let cluster = Live::new(api).with_records(&installation.namespace, &installation.name);
        let (policy, report) = if self.takeover {
            takeover::run(&self.policy, &installation, &cluster).await?
        } else {
            (self.policy.policy_on(&cluster, None).await?, Report::default())
        };
        let catalog = read_catalog(&cluster).await?;
        let cluster = cluster.watching(&policy.watches(), policy.settings.watch_namespace());
        cluster.first_attempts().await;

        let lists = self.lists(&policy, &catalog);
        let mut scanner = Scanner {
            policy: &policy,
            cluster: &StandIn::new(&cluster, installation),
            progress: progress_bar(lists.len())?,
            report,
            seen: HashMap::new(),
            risks: if self.at_risk { Some(Risks::new(self.namespace.is_some())) } else { None },
        };
        for error in catalog.causes_of_silence(cluster.api()).await {
            scanner.fail("discovery", error);
        }
        for list in lists {
            scanner.page_through(list).await;
        }
        if let Some(name) = &self.namespace {
            scanner.survey_namespace(name).await;
        }
        scanner.survey_configuration().await;
        scanner.rank_risks().await;
        scanner.progress.finish_and_clear();
        Ok(scanner.report)
    }

    /// The lists of both passes, in order. With `--namespace`, cluster-wide kinds are left out.
    fn lists<'l>(&'l self, policy: &'l Policy, catalog: &'l Catalog) -> Vec<PlannedList<'l>> {
        let namespace = self.namespace.as_deref();
        let mut lists = lists_to_judge(policy, namespace);
        if policy.rules().any(|(rule, _)| !rule.surveys.is_empty()) {
            lists.extend(lists_to_survey(catalog, namespace));
        }
        lists.retain(|list| list.resource.namespaced || namespace.is_none());
        lists
    }
}

/// Reads the catalog, and refuses an empty one. A server without aggregated discovery gives that, and a survey of it
/// would pass for a clean scan.
async fn read_catalog(cluster: &Live) -> Result<Catalog, String> {
    let catalog = Catalog::read(cluster.api()).await.map_err(|error| error.to_string())?;
    if catalog.kinds.is_empty() {
        return Err("could not discover any kind: wicket needs Kubernetes 1.30 or later".into());
    }
    Ok(catalog)
}

fn progress_bar(lists: usize) -> Result<ProgressBar, String> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} kinds  {wide_msg}");
    Ok(ProgressBar::new(lists as u64).with_style(style.map_err(|error| error.to_string())?))
}

/// A list of each kind in the catalog, but for those whose server is silent, which are reported as errors.
///
/// Events are left out: they are many, expire by themselves, and hold nothing.
fn lists_to_survey<'l>(catalog: &'l Catalog, namespace: Option<&'l str>) -> Vec<PlannedList<'l>> {
    let mut lists = Vec::new();
    for resource in catalog.kinds.iter().map(Served::resource) {
        if resource.kind == "Event" || catalog.silent_versions.contains(&resource.api_version()) {
            continue;
        }
        let query = Query { namespace, metadata_only: !protection::reads_spec_of(resource), ..Query::default() };
        lists.push(PlannedList { pass: Pass::Survey, resource, query });
    }
    lists
}

/// A list of each kind whose creation a rule judges, in the newest version that is served.
///
/// Pods are left out: admission adds to them and spends budgets, but finds no fault in one that exists.
fn lists_to_judge<'l>(policy: &'l Policy, namespace: Option<&'l str>) -> Vec<PlannedList<'l>> {
    let mut lists: Vec<PlannedList<'l>> = Vec::new();
    let rules = policy.rules().map(|(rule, _)| rule).filter(|rule| rule.family != Family::Protection);
    for target in rules.flat_map(|rule| rule.targets) {
        if !target.hook.in_cluster || !target.operations.contains(&Operation::Create) {
            continue;
        }
        let Some(resource) = resources::known(target.resource.group, target.resource.kind) else {
            continue;
        };
        let resource = policy.settings.gates.release().serving(resource);
        let only_namespace = target.hook.namespaces.only(&policy.settings);
        let is_elsewhere = only_namespace.zip(namespace).is_some_and(|(only, scanned)| only != scanned);
        let query = Query { namespace: only_namespace.or(namespace), ..Query::default() };
        let is_planned = lists.iter().any(|list| list.resource == resource && list.query.namespace == query.namespace);
        if resource != POD && !is_elsewhere && !is_planned {
            lists.push(PlannedList { pass: Pass::Judge, resource, query });
        }
    }
    lists
}

impl Scanner<'_> {
    async fn page_through(&mut self, PlannedList { pass, resource, query }: PlannedList<'_>) {
        let mut pages = Lookups::read_only(self.cluster).pages(resource, query);
        let mut count = 0;
        let mut knows_grant = false;
        loop {
            self.progress.set_message(format!("{resource}: {count}"));
            let objects = match pages.next().await {
                Ok(Some(objects)) => objects,
                Ok(None) => break,
                Err(error) => {
                    self.fail(resource, error);
                    break;
                }
            };
            count += objects.len();
            let is_labelled = |object: &Document| object.metadata().label(protection::LABEL).is_some();
            // What the survey says of a labelled object depends on whether the webhook may list its kind.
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
            // Every list in it was empty, and a mistyped name must not pass for a clean scan.
            Ok(None) => self.fail(NAMESPACE, format_args!("there is no namespace {}", quoted(name))),
            // Whoever may read only what is in a namespace can still scan that.
            Err(LookupError::Forbidden { .. }) => {}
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

    /// Runs the surveys that `choose` picks. A survey denies nothing, so what a rule holds for an error is a warning
    /// here.
    async fn ask(&self, choose: fn(Survey) -> Option<Action>, request: &mut Request) -> Decision {
        let mut decision = Decision::default();
        let engine = Engine { policy: self.policy, cluster: self.cluster, writes: false, deadline: None };
        engine.survey(choose, request, &mut decision).await;
        for finding in &mut decision.findings {
            finding.severity = finding.severity.max(Severity::Warning);
        }
        decision
    }

    /// Adds the risks to the end of the report, in their own order, even for an object that is in it already.
    async fn rank_risks(&mut self) {
        let Some(risks) = self.risks.take() else { return };
        let Ranking { risks, failures, protect_block } = risks.rank(self.policy, self.cluster).await;
        for Failure { holder, cause } in failures {
            self.fail(holder, cause);
        }
        self.seen.clear();
        for risk in risks {
            self.add(risk.resource, &risk.request, &risk.decision);
        }
        self.report.protect = protect_block;
    }

    /// Adds a result to the report, or merges it into the one that the object has already.
    fn add(&mut self, resource: Resource<'_>, request: &Request, decision: &Decision) {
        let file = path_in_report(ObjectRef { resource, namespace: &request.namespace, name: &request.name });
        let mut judged = Judged::new(&file, request, decision, |_| None);
        judged.checked |= !decision.findings.is_empty();
        let uid = request.metadata().map(|metadata| metadata.uid().get()).filter(|uid| !uid.is_empty());
        let key = uid.map_or(file, Into::into);
        if let Some(&at) = self.seen.get(&key) {
            self.report.results[at].merge(judged);
        } else {
            self.seen.insert(key, self.report.results.len());
            self.report.results.push(judged);
        }
    }

    /// Notes in the report, once, that `what` could not be read.
    fn fail(&mut self, what: impl ToString, error: impl ToString) {
        let error = ReportedRemark { file: what.to_string(), line: None, message: error.to_string() };
        if self.report.errors.iter().all(|known| known.file != error.file || known.message != error.message) {
            self.report.errors.push(error);
        }
    }
}

/// What a report shows in place of a file's name: `RESOURCE/NAMESPACE/NAME`, or `RESOURCE/NAME`.
fn path_in_report(ObjectRef { resource, namespace, name }: ObjectRef<'_>) -> String {
    format!("{resource}/{namespace}/{name}").replace("//", "/")
}

/// The request that would write `object` today.
fn request_for(resource: Resource<'_>, mut object: Document) -> Request {
    // The items of a list lack their type, or have that of mere metadata.
    let view = object.view::<Object<'_>>();
    let mut edits = Edits::default();
    edits.set(view.api_version(), Value::from(resource.api_version()));
    edits.set(view.kind(), resource.kind);
    _ = object.apply(&edits, None);
    // A create may not set the fields that admission fills in, so such a kind is played as an update.
    let is_filled_in = FILLED_IN_ON_CREATE.iter().any(|kind| kind.is_kind_of(resource));
    let old = if is_filled_in { Some(object.clone()) } else { None };
    Request::for_change(Some(object), old)
}
