//! Charges a disruption to its pod's budget, or refuses it because the budget is spent.

use super::change::{Disruption, is_marked_unavailable};
use super::charge::{Charge, ChargeOutcome};
use super::{BUDGET_ANNOTATION, BUDGETS, WatchedBudget, in_place};
use crate::admission::Check;
use crate::admission::Operation::{Create, Delete, Update};
use crate::cluster::{ByName, Lookup, ObjectRef};
use crate::formats::text::quoted;
use crate::rules::kruise::{PODS, departure};
use crate::rules::pod_spec::types::Pod;
use crate::rules::resources::{POD, POD_UNAVAILABLE_BUDGET};
use crate::rules::{Action, Context, Difference, Done, Gate, Hook, Need, Rule, Target, rule};

const NO_PROTECT_ANNOTATION: &str = "pub.kruise.io/no-protect";

const READ: Need = Need::Get(POD_UNAVAILABLE_BUDGET);
const WRITE: Need = Need::UpdateStatus(POD_UNAVAILABLE_BUDGET);
/// The Event of a refusal. Kruise gives this reason to a refused update too, and an eviction is a create.
const EVENT: Need = Need::Event { reason: "PubPreventPodDeletion", operations: &[Create, Update, Delete] };

pub const REMOVAL: Rule = Rule {
    summary: "A pod is deleted or evicted only while its PodUnavailableBudget has room",
    why: "Each removal takes one from the budget's `status.unavailableAllowed`, and is refused at zero. A refused \
          eviction answers 429, so `kubectl drain` waits and tries again. A pod is free to go if it is not ready, is \
          in the middle of an in-place update, has an `unavailable-pod.kruise.io/` label, or is annotated \
          `pub.kruise.io/no-protect: \"true\"`.",
    targets: departure::TARGETS,
    gates: &[Gate::PodUnavailableBudgetDeleteGate],
    needs: &[BUDGETS, READ, WRITE, EVENT, Need::Get(POD)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_removal(cx, check))),
    ..rule!("kruise/budget-removal", old)
};

pub const UPDATE: Rule = Rule {
    summary: "A pod's spec changes only while its PodUnavailableBudget has room",
    why: "An in-place update restarts containers without deleting the pod, so it spends the budget as a deletion does. \
          So does the first `unavailable-pod.kruise.io/` label. The pod is judged as it was before the update, and the \
          same pods are exempt as in `kruise/budget-removal`.",
    targets: &[Target::updates(POD).through(&UPDATES)],
    gates: &[Gate::PodUnavailableBudgetUpdateGate],
    needs: &[BUDGETS, READ, WRITE, EVENT],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_update(cx, check))),
    ..rule!("kruise/budget-update", old)
};

const UPDATES: Hook = Hook {
    name: "pod-updates",
    conditions: &[
        departure::WAS_ACTIVE,
        (
            "not-marked-unavailable",
            "!oldObject.metadata.?labels.orValue({}).exists(key, key.startsWith('unavailable-pod.kruise.io/'))",
        ),
        ("has-budget", "has(object.metadata.annotations) && 'kruise.io/related-pub' in object.metadata.annotations"),
        (
            "may-become-unavailable",
            "object.spec != oldObject.spec \
             || object.metadata.?labels.orValue({}).exists(key, key.startsWith('unavailable-pod.kruise.io/'))",
        ),
    ],
    ..PODS
};

async fn check_removal(cx: &Context<'_>, check: &mut Check) -> Done {
    if !has_budgets(cx)? {
        return Ok(());
    }
    let Some(pod) = departure::pod(cx).await? else { return Ok(()) };
    let disruption = if departure::is_eviction(cx) { Disruption::Evict } else { Disruption::Delete };
    Box::pin(spend(cx, pod.view(), disruption, check)).await
}

async fn check_update(cx: &Context<'_>, check: &mut Check) -> Done {
    if !has_budgets(cx)? {
        return Ok(());
    }
    let new = cx.document()?.view::<Pod<'_>>();
    if budget_name(new).is_none() {
        return Ok(());
    }
    let Some(old) = cx.old::<Pod<'_>>() else { return Ok(()) };
    let Some(disruption) = Disruption::of_update(old, new) else { return Ok(()) };
    let disruption = if cx.has(Difference::BudgetResize) { disruption } else { Disruption::Update };
    Box::pin(spend(cx, old, disruption, check)).await
}

fn has_budgets(cx: &Context<'_>) -> Lookup<bool> {
    cx.cluster.read(|budgets: &ByName<WatchedBudget>| budgets.in_namespace(cx.namespace()).next().is_some())
}

fn budget_name(pod: Pod<'_>) -> Option<&str> {
    pod.metadata().annotation(BUDGET_ANNOTATION).filter(|name| !name.is_empty())
}

/// Whether the pod is available, and so may be disrupted only if its budget has room.
fn is_protected(cx: &Context<'_>, pod: Pod<'_>) -> bool {
    pod.metadata().annotation(NO_PROTECT_ANNOTATION) != Some("true")
        && pod.status().phase() == "Running"
        && pod.is_ready()
        && pod.is_active()
        && !is_marked_unavailable(pod)
        && in_place::is_settled(pod, cx.settings.gates)
}

/// Charges `disruption` to the pod's budget, and denies the request if the budget cannot take it.
async fn spend(cx: &Context<'_>, pod: Pod<'_>, disruption: Disruption, check: &mut Check) -> Done {
    let Some(name) = budget_name(pod) else { return Ok(()) };
    if !is_protected(cx, pod) {
        return Ok(());
    }
    let pod_name = pod.metadata().name().get();
    let budget = ObjectRef { resource: POD_UNAVAILABLE_BUDGET, namespace: cx.namespace(), name };
    let charge =
        Charge { pod: pod_name.into(), disruption, resize_is_update: !cx.gate(Gate::InPlacePodVerticalScaling) };
    let Some(settled) = cx.cluster.settle(budget, charge).await? else { return Ok(()) };
    let (reason, remedy) = match settled.answer {
        ChargeOutcome::Allowed => return Ok(()),
        ChargeOutcome::Spent { desired_available } => (
            format!("is spent, and needs {desired_available} pods available"),
            "wait until more are ready, or annotate the pod pub.kruise.io/no-protect=true",
        ),
        ChargeOutcome::TooManyListed(listed) => {
            (format!("lists {listed} disruptions that are not yet confirmed"), "check that kruise-manager is running")
        }
    };
    let problem = format_args!("pod {} must stay available: its budget {} {reason}", quoted(pod_name), quoted(name));
    let denial = check.deny_request(problem).remedy(remedy);
    if disruption == Disruption::Evict {
        denial.transient();
    }
    Ok(())
}
