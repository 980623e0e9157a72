//! WorkloadSpreads, and the pods that they place.
//!
//! A spread divides the pods of one workload, its *target*, among *subsets*. Each subset says where its pods run, and
//! may limit their number. Its *room* is how many more pods it can take.
//!
//! A new pod goes to the first subset with room, and is annotated with it. The room is counted in the spread's status:
//! Kruise's controller keeps the counts, and admission adjusts them for pods that the controller has yet to see.

mod counts;
mod earlier;
mod injection;
mod kinds;
mod matching;
mod movement;
mod patch;
mod placement;
mod removal;
mod spec;
mod surge;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use kinds::listed_kinds;

use super::owners::{TargetRef, WorkloadRef};
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::cluster::{ByName, Compiled, Watch};
use crate::document::{Document, View, encoded, views};
use crate::formats::selector::Selector;
use crate::rules::kruise::embedded_json::decode;
use crate::rules::pod_spec::types::{NodeSelectorTerm, Pod, PreferredSchedulingTerm, Toleration};
use crate::rules::resources::WORKLOAD_SPREAD;
use crate::rules::{Need, Rule, Target};

/// The rule that places a new pod. It runs before sidecars are injected.
pub const PLACEMENT: &[&Rule] = &[&placement::RULE];
/// The other rules. They run after those of budgets, which may refuse a deletion.
pub const RULES: &[&Rule] = &[&spec::RULE, &target::RULE, &target::OVERLAP, &patch::RULE, &surge::RULE, &removal::RULE];

/// The annotation that holds a pod's [`SubsetPlacement`], as JSON.
const PLACEMENT_ANNOTATION: &str = "apps.kruise.io/matched-workloadspread";

const WRITES: &[Target] = &[Target::writes(WORKLOAD_SPREAD)];
const SPREADS: Need = Need::Watch(WatchedSpread::WATCH);

views! {
    struct Spread { metadata: ObjectMeta, spec: SpreadSpec, status: Status }
    pub struct SpreadSpec {
        target_ref: TargetRef = nullable, target_filter: TargetFilter = pointer, subsets: [Subset] = always,
        schedule_strategy: SpreadStrategy,
    }
    pub struct TargetFilter { selector: LabelSelector = pointer, replicas_path_list: [Text] }
    pub struct Subset {
        name: Text = always, required_node_selector_term: NodeSelectorTerm = pointer,
        preferred_node_selector_terms: [PreferredSchedulingTerm], tolerations: [Toleration],
        max_replicas: IntOrString = pointer, patch: Any = pointer,
    }
    pub struct SpreadStrategy {
        type_: Text where [OneOf(&["Adaptive", "Fixed", ""])], adaptive: AdaptiveSpread = pointer,
    }
    pub struct AdaptiveSpread { disable_simulation_schedule: Bool, reschedule_critical_seconds: Int32 = pointer }
    struct Status { subset_statuses: [SubsetStatus], versioned_subset_statuses: {[SubsetStatus]} }
    struct SubsetStatus {
        name: Text, conditions: [SubsetCondition], replicas: Int32, missing_replicas: Int32, creating_pods: {Time},
        deleting_pods: {Time},
    }
    struct SubsetCondition { type_: Text, status: Text }

    /// The spread and the subset that a pod is in. If the pod had no name yet, the spread's status lists it by `uid`.
    struct SubsetPlacement { name: Text = always, subset: Text = always, uid: Text }
}

impl<'a> Spread<'a> {
    fn name(&self) -> &'a str {
        self.metadata().name().get()
    }

    fn target(&self) -> WorkloadRef<'a> {
        self.spec().target_ref().workload()
    }

    /// Whether a pod's subset follows from the ordinal in its name, and not from the counts in the status.
    fn goes_by_ordinal(&self) -> bool {
        self.target().kind == "StatefulSet"
    }

    /// The spread's only subset, if that has no limit. It takes every pod, so nothing needs to be counted.
    fn catch_all(&self) -> Option<Subset<'a>> {
        let subsets = self.spec().subsets();
        if subsets.len() != 1 {
            return None;
        }
        subsets.first().filter(|only| !only.max_replicas().is_set())
    }

    fn subset_named(&self, name: &str) -> Option<Subset<'a>> {
        self.spec().subsets().iter().find(|subset| subset.name().get() == name)
    }
}

impl SubsetStatus<'_> {
    fn is_schedulable(&self) -> bool {
        !self.conditions().iter().any(|condition| condition.type_() == "Schedulable" && condition.status() == "False")
    }
}

/// A spread as it was last watched. Its counts may be behind.
struct WatchedSpread {
    object: Arc<Document>,
    /// The selector that a pod must match. It is `None` for a `targetFilter` whose selector is absent or broken, which
    /// lets no pod through.
    filter: Option<Selector>,
}

impl Compiled for WatchedSpread {
    const WATCH: Watch = Watch::all::<ByName<Self>>(WORKLOAD_SPREAD);

    fn compile(object: &Document) -> Self {
        let filter = match object.view::<Spread<'_>>().spec().target_filter().if_set() {
            Some(filter) => filter.selector().if_set().and_then(|selector| selector.compile().ok()),
            None => Some(Selector::default()),
        };
        Self { object: Arc::new(object.compacted()), filter }
    }
}

impl WatchedSpread {
    fn spread(&self) -> Spread<'_> {
        self.object.view()
    }

    /// Whether it places pods at all: it has a target, and is not being deleted.
    fn is_live(&self) -> bool {
        !self.spread().metadata().is_being_deleted() && self.spread().spec().has("targetRef")
    }
}

/// The [`SubsetPlacement`] that `pod` carries, or an empty one.
fn placement_of(pod: Pod<'_>) -> Document {
    let text = pod.metadata().annotation(PLACEMENT_ANNOTATION);
    text.and_then(|text| decode(text, SubsetPlacement::SHAPE).ok()).unwrap_or_default()
}

/// `item` as Go would write it, so that two spellings of one value compare equal.
fn go_json<'a>(item: impl View<'a>) -> String {
    encoded(item, &[]).to_string()
}
