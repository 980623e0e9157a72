//! What the requests and the background tasks share.

use std::sync::Arc;

use arc_swap::{ArcSwap, ArcSwapOption};
use tokio::sync::Mutex;

use super::certs::served::ServedCertificate;
use super::changes::RecentChanges;
use super::lifecycle::ShutdownProgress;
use super::limits::InFlight;
use super::metrics::Metrics;
use super::refusals::RefusalEvents;
use super::rules::RulesInForce;

pub struct State {
    /// The rules for new requests. A request keeps those that it started with, through any reload.
    pub rules: ArcSwap<RulesInForce>,
    /// This is held while new rules are made from the old, so that a reload and an upgrade of Kruise do not undo each
    /// other.
    pub replacing_rules: Mutex<()>,
    /// Whether the release of Kruise is read from the cluster.
    pub follows_release: bool,
    /// Why the replica is not ready, until it has found a release of Kruise that it supports, or none.
    pub unready_reason: ArcSwapOption<String>,
    pub certificate: Arc<ServedCertificate>,
    pub in_flight: InFlight,
    pub lifecycle: ShutdownProgress,
    pub metrics: Metrics,
    pub refusals: RefusalEvents,
    pub changes: RecentChanges,
}

impl State {
    pub fn new(rules: RulesInForce, follows_release: bool) -> Self {
        let unready_reason =
            if follows_release { Some("the release of Kruise is not known yet".to_owned()) } else { None };
        Self {
            rules: ArcSwap::from_pointee(rules),
            replacing_rules: Mutex::default(),
            follows_release,
            unready_reason: ArcSwapOption::from_pointee(unready_reason),
            certificate: Arc::default(),
            in_flight: InFlight::default(),
            lifecycle: ShutdownProgress::default(),
            metrics: Metrics::new(),
            refusals: RefusalEvents::default(),
            changes: RecentChanges::default(),
        }
    }
}
