//! Prometheus metrics. No label holds a user's text. `docs/runbook.md` describes each.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

use super::logs;
use super::rules::RulesInForce;
use crate::admission::{Decision, Outcome, Verdict};

const LATENCY_BUCKETS: [f64; 12] = [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

#[derive(Clone, Copy)]
pub enum Route {
    Mutate,
    Validate,
    Convert,
}

type OneLabel = [(&'static str, &'static str); 1];
type OneOwnedLabel = [(&'static str, String); 1];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct DecisionLabels {
    rule: &'static str,
    kind: &'static str,
    outcome: &'static str,
}

pub struct Metrics {
    registry: Registry,
    decisions: Family<DecisionLabels, Counter>,
    /// The counters of `decisions`. A request finds all of its own under one lock, and with a cheaper hash.
    counter_of_verdict: Mutex<HashMap<Verdict, Counter>>,
    /// One histogram for each [`Route`], in the order of its variants.
    latency: [Histogram; 3],
    turned_away: Family<OneLabel, Counter>,
    changes: Family<OneLabel, Counter>,
    repeated_denials: Family<OneLabel, Counter>,
    pub certificate_error: Gauge,
    pub config_error: Gauge,
    pub config_reloads: Counter,
    pub registration_drift: Gauge,
    pub kruise_webhooks: Gauge,
    pub kruise_unsupported: Gauge,
    pub missing_permissions: Gauge,
    // These are set only when the metrics are scraped.
    kruise_release: Family<OneOwnedLabel, Gauge>,
    in_flight: Gauge,
    certificate_expiry: Gauge,
    watch_age: Family<OneOwnedLabel, Gauge>,
    unreadable_objects: Family<OneOwnedLabel, Gauge>,
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
            let metric = M::default();
            registry.register(name, help, metric.clone());
            metric
        }

        let mut registry = Registry::with_prefix("wicket");
        let latency = Family::<OneLabel, Histogram>::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS));
        registry.register("request_duration_seconds", "Time from a request's headers to its answer", latency.clone());
        registry.register(
            "dropped_log_lines",
            "Log lines lost because their reader was too slow",
            logs::DROPPED.clone(),
        );
        let all = &mut registry;
        Self {
            latency: ["mutate", "validate", "convert"].map(|route| latency.get_or_create_owned(&[("route", route)])),
            decisions: add(all, "decisions", "What each rule did with the requests that it matched"),
            counter_of_verdict: Mutex::default(),
            turned_away: add(all, "refusals", "Requests and connections turned away before any rule ran"),
            changes: add(all, "protection_changes", "Unlocks, deletes under an unlock, and protections lifted"),
            repeated_denials: add(all, "repeated_denials", "Updates of an Event that counts five refusals or more"),
            certificate_error: add(
                all,
                "certificate_error",
                "1 while the certificate cannot be loaded, renewed or published",
            ),
            config_error: add(
                all,
                "config_error",
                "1 while the configuration file is refused, or a family of it could not be loaded",
            ),
            config_reloads: add(all, "config_reloads", "Changes of the configuration file that took effect"),
            registration_drift: add(
                all,
                "registration_drift",
                "Webhooks registered otherwise than the configuration asks",
            ),
            kruise_webhooks: add(
                all,
                "kruise_mutating_webhooks",
                "kruise-manager's mutating webhooks registered beside wicket's",
            ),
            kruise_unsupported: add(
                all,
                "kruise_unsupported",
                "1 while Kruise's CRDs are older or newer than wicket knows",
            ),
            kruise_release: add(all, "kruise_release", "1 for the release of Kruise whose rules are in force"),
            missing_permissions: add(
                all,
                "missing_permissions",
                "Verbs on resources that the rules need and RBAC does not grant",
            ),
            in_flight: add(all, "requests_in_flight", "Requests being read or judged"),
            certificate_expiry: add(
                all,
                "certificate_expiry_timestamp_seconds",
                "When the certificate being served expires",
            ),
            watch_age: add(all, "watch_age_seconds", "Time since the API server last confirmed a watch's objects"),
            unreadable_objects: add(all, "unreadable_objects", "Watched objects that could not be read in full"),
            registry,
        }
    }

    pub fn answered(&self, route: Route, took: Duration) {
        self.latency[route as usize].observe(took.as_secs_f64());
    }

    pub fn turned_away(&self, reason: &'static str) {
        self.turned_away.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn changed(&self, change: &'static str) {
        self.changes.get_or_create(&[("change", change)]).inc();
    }

    pub fn denied_again(&self, reason: &'static str) {
        self.repeated_denials.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn decided(&self, decision: &Decision) {
        let mut counters = self.counter_of_verdict.lock().unwrap_or_else(PoisonError::into_inner);
        for verdict in &decision.verdicts {
            let counter = counters.entry(*verdict).or_insert_with(|| {
                let labels = DecisionLabels { rule: verdict.rule, kind: verdict.kind, outcome: label(verdict.outcome) };
                self.decisions.get_or_create_owned(&labels)
            });
            counter.inc();
        }
    }

    /// The text of a scrape. The arguments give the gauges that are set only now.
    pub fn encode(
        &self,
        rules: &RulesInForce,
        in_flight: usize,
        certificate_expiry: Option<time::OffsetDateTime>,
    ) -> String {
        self.in_flight.set(in_flight as i64);
        self.certificate_expiry.set(certificate_expiry.map_or(0, |expiry| expiry.unix_timestamp()));
        self.kruise_release.clear();
        let policy = &rules.policy;
        if policy.depends_on_release() {
            self.kruise_release.get_or_create(&[("release", policy.settings.gates.release().to_string())]).set(1);
        }
        self.watch_age.clear();
        self.unreadable_objects.clear();
        for report in rules.cluster.live().into_iter().flat_map(|cluster| cluster.watch_reports()) {
            let label = [("resource", report.resource.to_string())];
            self.watch_age.get_or_create(&label).set(report.age.as_secs() as i64);
            self.unreadable_objects.get_or_create(&label).set(report.unreadable_objects as i64);
        }
        let mut text = String::new();
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}

fn label(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Allowed => "allowed",
        Outcome::Mutated => "mutated",
        Outcome::Warned => "warned",
        Outcome::Denied => "denied",
        Outcome::Failed => "failed",
        Outcome::Audited => "audited",
        Outcome::Exempted => "exempted",
        Outcome::Skipped => "skipped",
    }
}
