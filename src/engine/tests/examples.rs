//! Runs the examples of every rule in the table, and snapshots what their users read.

use std::collections::HashSet;
use std::fmt::Write;

use serde_json::Value;

use crate::admission::{Decision, Outcome, Request, Severity};
use crate::cluster::Snapshot;
use crate::config::Config;
use crate::document::Document;
use crate::engine::pairing::{Filed, pair};
use crate::engine::rehearsal::{Rehearsal, place, snapshot};
use crate::engine::{Engine, Policy};
use crate::formats::names::DNS_LABEL;
use crate::rules::{self, Action, Gates, Rule, Survey};
use crate::testing::{Restricted, without_times};

fn objects(yaml: &str) -> Vec<Document> {
    let values: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    let mut objects: Vec<Document> = values.iter().map(|value| Document::from_value(value).unwrap()).collect();
    for object in &mut objects {
        place(object, "default");
    }
    objects
}

fn in_one_file(objects: &[Document]) -> Vec<Filed<'_>> {
    objects.iter().map(|object| Filed { path: "".as_ref(), relative: "".as_ref(), object }).collect()
}

/// One example file of a rule, with the policy that its comments ask for, and a cluster that holds its objects.
pub struct Example {
    pub policy: Policy,
    pub cluster: Snapshot,
    new: Vec<Document>,
    old: Vec<Document>,
}

impl Example {
    pub async fn read(rule: &Rule, text: &str) -> Self {
        let comment = |start: &str| text.lines().find_map(|line| line.strip_prefix(start));
        let asked = comment("# --feature-gates=").unwrap_or_default();
        let release = comment("# --kruise-version=").map(|version| version.parse().unwrap()).unwrap_or_default();
        let gates: Gates = format!("ImagePullJobGate=true,ResourceDistributionGate=true,{asked}").parse().unwrap();
        let mut gates = gates.in_release(release);
        gates.set(rule.gates, true);
        let config = Config::parse(comment("# config: ").unwrap_or_default().as_bytes()).unwrap();
        let policy = Policy::new(config, gates, Some("wicket-system".into()));
        let policy = if rule.family.is_files_only() { policy.for_files() } else { policy };
        let new = objects(text);
        let old = objects(rule.examples.old.unwrap_or_default());
        Self { cluster: snapshot(&policy, old.iter().chain(&new), true).await, policy, new, old }
    }

    pub async fn play(&self, rehearsal: Rehearsal<'_>) -> Vec<Decision> {
        let Self { new, old, .. } = self;
        let mut decisions = Vec::new();
        for change in pair(&in_one_file(new), &in_one_file(old)) {
            let mut request = rehearsal.request(change.new.map(|at| &new[at]), change.old.map(|at| &old[at])).await;
            decisions.push(rehearsal.play(&mut request).await);
        }
        decisions
    }

    async fn survey(&self) -> Vec<Decision> {
        let cluster = Restricted::new(&self.cluster, |_| None);
        let engine = Engine { policy: &self.policy, cluster: &cluster, writes: false, deadline: None };
        let mut decisions = Vec::new();
        for object in &self.new {
            let mut decision = Decision::default();
            let choose = |survey: Survey| survey.of_objects().or(survey.of_risks());
            engine.survey(choose, &mut Request::for_change(Some(object.clone()), None), &mut decision).await;
            decisions.push(decision);
        }
        decisions
    }
}

/// The decisions on one example. A rule that is silent on the changes also gets to survey the objects.
async fn play(rule: &Rule, text: &str) -> Vec<Decision> {
    let example = Example::read(rule, text).await;
    let mut decisions = example.play(Rehearsal::new(&example.policy, &example.cluster)).await;
    if !rule.surveys.is_empty() && !speaks(rule, &decisions) {
        decisions.extend(example.survey().await);
    }
    decisions
}

/// Whether `rule` denied, warned or mutated in any of `decisions`.
fn speaks(rule: &Rule, decisions: &[Decision]) -> bool {
    let mut verdicts = decisions.iter().flat_map(|decision| &decision.verdicts);
    verdicts.any(|verdict| {
        verdict.rule == rule.id && matches!(verdict.outcome, Outcome::Denied | Outcome::Warned | Outcome::Mutated)
    })
}

#[tokio::test]
async fn each_rule_speaks_on_its_bad_example_only() {
    for rule in rules::table() {
        assert!(speaks(rule, &play(rule, rule.examples.bad).await), "{} passes its bad example", rule.id);
        let good = play(rule, rule.examples.good).await;
        let findings: Vec<String> =
            good.iter().flat_map(|decision| decision.with(Severity::Error)).map(ToString::to_string).collect();
        assert!(findings.is_empty(), "the good example of {} is denied: {findings:#?}", rule.id);
        assert!(!speaks(rule, &good), "{} speaks on its good example", rule.id);
    }
}

#[tokio::test]
async fn each_rule_says_what_its_snapshot_does() {
    for rule in rules::table() {
        let mut said = String::new();
        for decision in play(rule, rule.examples.bad).await {
            for finding in decision.findings.iter().filter(|finding| finding.rule == rule.id) {
                writeln!(said, "{:?}: {finding}", finding.severity).unwrap();
            }
        }
        if !said.is_empty() {
            insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
                insta::assert_snapshot!(rule.id.replace('/', "-"), without_times(&said));
            });
        }
    }
}

#[test]
fn the_table_is_well_formed() {
    let mut ids = HashSet::new();
    for rule in rules::table() {
        let name = rule.id.strip_prefix(&format!("{}/", rule.family)).unwrap();
        assert!(DNS_LABEL.accepts(name) && ids.insert(rule.id), "{}", rule.id);
        assert!(!rule.summary.is_empty() && !rule.why.is_empty() && !rule.targets.is_empty(), "{}", rule.id);
        let is_met_by_requests = rule.targets.iter().any(|target| !target.operations.is_empty());
        assert_eq!(!matches!(rule.action, Action::None), is_met_by_requests, "{} and its action", rule.id);
        assert!(is_met_by_requests || !rule.surveys.is_empty(), "{} does nothing", rule.id);
    }
}
