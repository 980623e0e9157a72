//! What the disruption of one pod does to the status of its budget.

use std::sync::Arc;

use super::change::Disruption;
use super::{OPERATIONS_ANNOTATION, PodUnavailableBudget, WatchedBudget};
use crate::cluster::{ByName, Lookups, StatusChange};
use crate::document::{Document, Edits};
use crate::formats::time::now;

/// How many pods a status may list. The limit keeps it small enough to store while Kruise's controller, which clears
/// these entries, is down.
const MAX_LISTED_PODS: usize = 2000;

/// One disruption of a pod. It takes one from the budget, and lists the pod so that it is not charged twice.
pub struct Charge {
    pub pod: String,
    pub disruption: Disruption,
    /// Whether a budget that guards against updates also guards against resizes.
    pub resize_is_update: bool,
}

pub enum ChargeOutcome {
    Allowed,
    Spent { desired_available: i64 },
    TooManyListed(usize),
}

impl Charge {
    /// Whether `budget` guards against this kind of disruption.
    fn applies_to(&self, budget: PodUnavailableBudget<'_>) -> bool {
        let annotation = budget.metadata().annotations().entry(OPERATIONS_ANNOTATION);
        let operations = if annotation.is_empty() { "DELETE,EVICT,UPDATE" } else { annotation.get() };
        let guards = |disruption: Disruption| operations.split(',').any(|word| word == disruption.name());
        guards(self.disruption)
            || (self.disruption == Disruption::Resize && self.resize_is_update && guards(Disruption::Update))
    }
}

impl StatusChange for Charge {
    type Output = ChargeOutcome;

    fn watched(cluster: Lookups<'_>, namespace: &str, name: &str) -> Option<Arc<Document>> {
        cluster.read(|all: &ByName<WatchedBudget>| Some(Arc::clone(&all.get(namespace, name)?.object))).ok()?
    }

    fn decide(&self, object: &Document, edits: &mut Edits) -> serde_json::Result<ChargeOutcome> {
        let budget = object.view::<PodUnavailableBudget<'_>>();
        let status = budget.status();
        let desired_available = status.desired_available().get();
        let is_charged =
            status.disrupted_pods().contains_key(&self.pod) || status.unavailable_pods().contains_key(&self.pod);
        if is_charged || desired_available == 0 || !self.applies_to(budget) {
            return Ok(ChargeOutcome::Allowed);
        }
        if status.unavailable_allowed().get() <= 0 {
            return Ok(ChargeOutcome::Spent { desired_available });
        }
        let listed = status.disrupted_pods().len() + status.unavailable_pods().len();
        if listed > MAX_LISTED_PODS {
            return Ok(ChargeOutcome::TooManyListed(listed));
        }
        let list =
            if self.disruption == Disruption::Update { status.unavailable_pods() } else { status.disrupted_pods() };
        edits.set(list.entry(&self.pod), now());
        edits.set(status.unavailable_allowed(), status.unavailable_allowed().get() - 1);
        Ok(ChargeOutcome::Allowed)
    }
}
