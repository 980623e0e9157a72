//! PodUnavailableBudgets, and the pods that they cover.
//!
//! A new pod is annotated with the name of its budget. From then on, a request that would make it unavailable is a
//! *disruption*. Each disruption is *charged* to the budget: it takes one from `status.unavailableAllowed`, which
//! Kruise's controller counts up again. At zero the budget is *spent*, and disruptions are refused.

mod change;
mod charge;
mod container_hashes;
mod coverage;
mod in_place;
mod overlap;
mod spec;
mod spending;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::owners::{KeptWorkloadRef, TargetRef, WorkloadRef};
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::cluster::{ByName, Compiled, Watch};
use crate::document::{Document, View, views};
use crate::formats::selector::Selector;
use crate::rules::resources::POD_UNAVAILABLE_BUDGET;
use crate::rules::{Context, Gate, Need, Rule, Target};

pub const RULES: &[&Rule] =
    &[&spec::RULE, &spec::IMMUTABLE_PODS, &overlap::RULE, &coverage::RULE, &spending::REMOVAL, &spending::UPDATE];

/// The annotation of a pod that names its budget.
const BUDGET_ANNOTATION: &str = "kruise.io/related-pub";
/// The annotation of a budget that lists each [`change::Disruption`] that it guards against.
const OPERATIONS_ANNOTATION: &str = "kruise.io/pub-protect-operations";

const WRITES: &[Target] = &[Target::writes(POD_UNAVAILABLE_BUDGET)];
const BUDGETS: Need = Need::Watch(WatchedBudget::WATCH);

views! {
    struct PodUnavailableBudget { metadata: ObjectMeta, spec: Spec, status: Status }
    pub struct Spec {
        selector: LabelSelector = pointer, target_ref: TargetRef = pointer where [NoneRequired],
        max_unavailable: IntOrString = pointer, min_available: IntOrString = pointer,
    }
    struct Status {
        unavailable_allowed: Int32, desired_available: Int32, disrupted_pods: {Time}, unavailable_pods: {Time},
    }
}

/// A stored budget, with what is needed to tell which pods it covers.
struct WatchedBudget {
    /// The budget as it was last watched. Its counts may be behind.
    object: Arc<Document>,
    name: String,
    target: Option<KeptWorkloadRef>,
    /// The selector of its pods. It is `None` if that is empty or broken, and so covers no pod.
    selector: Option<Selector>,
    terms: overlap::TermsByKey,
}

impl Compiled for WatchedBudget {
    const WATCH: Watch = Watch::all::<ByName<Self>>(POD_UNAVAILABLE_BUDGET);

    fn compile(object: &Document) -> Self {
        let budget = object.view::<PodUnavailableBudget<'_>>();
        let target = budget.spec().target_ref().if_set();
        let selector = budget.spec().selector();
        Self {
            object: Arc::new(object.compacted()),
            name: budget.metadata().name().get().into(),
            target: target.map(|target| target.workload().keep()),
            selector: selector.compile_if_selective(),
            terms: overlap::TermsByKey::of(selector),
        }
    }
}

impl WatchedBudget {
    fn target(&self) -> Option<WorkloadRef<'_>> {
        self.target.as_ref().map(KeptWorkloadRef::get)
    }
}

/// Whether either of the two feature gates of budgets is on.
fn is_enabled(cx: &Context<'_>) -> bool {
    cx.gate(Gate::PodUnavailableBudgetDeleteGate) || cx.gate(Gate::PodUnavailableBudgetUpdateGate)
}
