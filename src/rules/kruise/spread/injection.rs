//! What a pod gets from its subset.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{PLACEMENT_ANNOTATION, Spread, Subset, SubsetPlacement, go_json, patch, placement_of};
use crate::admission::Check;
use crate::document::{Document, Edits, List, View};
use crate::rules::pod_spec::types::Pod;
use crate::rules::{Context, Difference, Done, Release};

/// The limit on the copies of a subset's term, which goes into each of the pod's terms. The API server takes no larger
/// object than this.
const MAX_COPIED_BYTES: usize = 3 << 20;

/// Gives the pod the scheduling, the patch and the annotation of `subset`. `uid` is the key under which the spread's
/// status lists the pod, if that is not its name.
pub fn inject(
    cx: &Context<'_>,
    spread: Spread<'_>,
    subset: Subset<'_>,
    uid: Option<&str>,
    edits: &mut Edits,
    check: &mut Check,
) -> Done {
    let document = cx.document()?;
    // The edits that are queued so far take back the subset that the pod came with, if it had another.
    let unplaced = document.with_edits(edits)?;
    let earlier = placement_of(unplaced.view());
    let earlier = earlier.view::<SubsetPlacement<'_>>();
    let is_second_pass = earlier.name() == spread.name() && earlier.subset().get() == subset.name().get();
    let mut injector = SubsetInjector { edits, is_second_pass, release: cx.release() };
    if let Err(fault) = injector.add_scheduling(unplaced.view(), subset) {
        deny_unfit_subset(spread, subset, &fault, check);
        return Ok(());
    }
    if let Some(patch) = subset.patch().if_set() {
        let scheduled = document.with_edits(injector.edits)?;
        let pod = scheduled.view::<Pod<'_>>();
        match patch::apply(pod.to_value(), patch) {
            Ok(patched) => injector.adopt(pod, patched),
            Err(fault) => {
                deny_unfit_subset(spread, subset, &fault, check);
                return Ok(());
            }
        }
    }
    let placement = Document::from_value(&json!({"name": spread.name(), "subset": subset.name().get(), "uid": uid}))?;
    let placement = go_json(placement.view::<SubsetPlacement<'_>>());
    // The annotation is set on the patched pod, since the patch may have replaced the annotations.
    let placed = if subset.patch().is_set() { document.with_edits(edits)? } else { unplaced };
    edits.set(placed.view::<Pod<'_>>().metadata().annotations().entry(PLACEMENT_ANNOTATION), placement);
    Ok(())
}

fn deny_unfit_subset(spread: Spread<'_>, subset: Subset<'_>, fault: &str, check: &mut Check) {
    let subset = subset.name();
    let spread = spread.metadata().name();
    let problem = format_args!("the subset {subset} of the WorkloadSpread {spread} does not fit this pod: {fault}");
    check.deny_request(problem).remedy("correct that subset");
}

/// Queues the edits that give a pod one subset.
struct SubsetInjector<'e> {
    edits: &'e mut Edits,
    /// Whether the pod already names this subset. If so, what it has of the subset is not added again.
    is_second_pass: bool,
    release: Release,
}

impl SubsetInjector<'_> {
    /// Adds the subset's tolerations and node affinity, or says why they do not fit.
    fn add_scheduling<'a>(&mut self, pod: Pod<'a>, subset: Subset<'a>) -> Result<(), String> {
        let affinity = pod.spec().affinity().node_affinity();
        self.append(pod.spec().tolerations(), subset.tolerations());
        self.edits.fill(affinity, json!({}));
        self.append(
            affinity.preferred_during_scheduling_ignored_during_execution(),
            subset.preferred_node_selector_terms(),
        );
        let Some(wanted) = subset.required_node_selector_term().if_set() else { return Ok(()) };
        let terms = affinity.required_during_scheduling_ignored_during_execution().node_selector_terms();
        if terms.len().saturating_mul(wanted.to_value().to_string().len()) > MAX_COPIED_BYTES {
            return Err(format!("its term is too large to add to all {} of the pod's", terms.len()));
        }
        self.edits.fill(terms, json!([wanted.to_value()]));
        // A node need meet only one term, so each must include the subset's.
        for term in terms {
            self.append(term.match_expressions(), wanted.match_expressions());
            self.append(term.match_fields(), wanted.match_fields());
        }
        Ok(())
    }

    /// Appends `items` to `list`, except those that an earlier pass put there.
    fn append<'a, V: View<'a>>(&mut self, list: List<'a, V>, items: List<'a, V>) {
        let held: HashSet<String> =
            if self.is_second_pass { list.iter().map(go_json).collect() } else { HashSet::new() };
        let missing = items.iter().filter(|item| held.is_empty() || !held.contains(&go_json(*item)));
        for item in missing {
            self.edits.push(list, item.to_value());
        }
    }

    /// Queues the edits that make `pod` into `patched`. If the priority class changes, `priority` is removed, because
    /// the API server works it out again only if it is absent.
    fn adopt(&mut self, pod: Pod<'_>, mut patched: Value) {
        if self.release.has(Difference::SpreadClearsPriority)
            && let Some(Value::Object(spec)) = patched.get_mut("spec")
        {
            let class = spec.get("priorityClassName").and_then(Value::as_str).unwrap_or_default();
            // On a second pass the class has changed already. If the first pass removed `priority`, a patch that
            // sets it must not put it back.
            let was_cleared = self.is_second_pass && !class.is_empty() && !pod.spec().priority().is_set();
            if was_cleared || pod.spec().priority_class_name() != class {
                spec.swap_remove("priority");
            }
        }
        self.edits.rewrite(pod, &patched);
    }
}
