//! Taking one from a budget, or refusing because it has none left.

use super::change::{Disruption, is_marked_unavailable};
use super::{BUDGET_ANNOTATION, BUDGETS, Budget, OPERATIONS_ANNOTATION, Scope, Status, in_place};
use crate::admission::Check;
use crate::cluster::resources::{POD, POD_UNAVAILABLE_BUDGET};
use crate::cluster::{ByName, Ledger, Lookup};
use crate::document::Edits;
use crate::formats::text::quoted;
use crate::formats::time::now;
use crate::rules::kruise::{PODS, departure};
use crate::rules::pod_spec::types::Pod;
use crate::rules::{Action, Context, Done, Gate, Hook, Need, Rule, Target, rule};

const NO_PROTECT_ANNOTATION: &str = "pub.kruise.io/no-protect";
/// Keeps the status small enough to store while Kruise's controller, which clears these entries, is down.
const MAX_LISTED_PODS: usize = 2000;

const READ: Need = Need::Get(POD_UNAVAILABLE_BUDGET);
const WRITE: Need = Need::UpdateStatus(POD_UNAVAILABLE_BUDGET);

pub const REMOVAL: Rule = Rule {
    summary: "A pod is deleted or evicted only while its PodUnavailableBudget has room",
    why: "Each removal takes one from the budget's `status.unavailableAllowed`, and is refused at zero. A refused \
          eviction answers 429, so `kubectl drain` waits and tries again. A pod is free to go if it is not ready, is \
          in the middle of an in-place update, has an `unavailable-pod.kruise.io/` label, or is annotated \
          `pub.kruise.io/no-protect: \"true\"`.",
    targets: departure::TARGETS,
    gates: &[Gate::PodUnavailableBudgetDeleteGate],
    needs: &[BUDGETS, READ, WRITE, Need::Get(POD)],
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
    needs: &[BUDGETS, READ, WRITE],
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
    let Some(old) = budget_name(new).and_then(|_| cx.old::<Pod<'_>>()) else { return Ok(()) };
    let Some(disruption) = Disruption::of_update(old, new) else { return Ok(()) };
    Box::pin(spend(cx, old, disruption, check)).await
}

fn has_budgets(cx: &Context<'_>) -> Lookup<bool> {
    cx.cluster.read(|budgets: &ByName<Scope>| budgets.in_namespace(cx.namespace()).next().is_some())
}

fn budget_name(pod: Pod<'_>) -> Option<&str> {
    pod.metadata().annotation(BUDGET_ANNOTATION).filter(|name| !name.is_empty())
}

/// Whether the budget counts on this pod.
fn is_protected(cx: &Context<'_>, pod: Pod<'_>) -> bool {
    pod.metadata().annotation(NO_PROTECT_ANNOTATION) != Some("true")
        && pod.status().phase() == "Running"
        && pod.is_ready()
        && pod.is_active()
        && !is_marked_unavailable(pod)
        && in_place::is_settled(pod, cx.gate(Gate::InPlaceWorkloadVerticalScaling))
}

fn guards_against(cx: &Context<'_>, budget: Budget<'_>, disruption: Disruption) -> bool {
    let listed = budget.metadata().annotations().entry(OPERATIONS_ANNOTATION);
    let listed = if listed.is_empty() { "DELETE,EVICT,UPDATE" } else { listed.get() };
    let lists = |disruption: Disruption| listed.split(',').any(|word| word == disruption.name());
    lists(disruption)
        || disruption == Disruption::Resize && !cx.gate(Gate::InPlacePodVerticalScaling) && lists(Disruption::Update)
}

async fn spend(cx: &Context<'_>, pod: Pod<'_>, disruption: Disruption, check: &mut Check) -> Done {
    let Some(name) = budget_name(pod).filter(|_| is_protected(cx, pod)) else { return Ok(()) };
    let pod_name = pod.metadata().name().get();
    let mut ledger = Ledger::open(cx.cluster, POD_UNAVAILABLE_BUDGET, cx.namespace(), name).await;
    while let Some(object) = ledger.read().await? {
        let budget = object.view::<Budget<'_>>();
        let (status, mut edits) = (budget.status(), Edits::default());
        let has_paid =
            status.disrupted_pods().contains_key(pod_name) || status.unavailable_pods().contains_key(pod_name);
        if has_paid || status.desired_available().get() == 0 || !guards_against(cx, budget, disruption) {
            break;
        }
        if let Some((reason, remedy)) = refusal(status) {
            let problem =
                format_args!("pod {} must stay available: its budget {} {reason}", quoted(pod_name), quoted(name));
            let denial = check.deny_request(problem).remedy(remedy);
            if disruption == Disruption::Evict {
                denial.transient();
            }
            break;
        }
        let list = if disruption == Disruption::Update { status.unavailable_pods() } else { status.disrupted_pods() };
        edits.set(list.entry(pod_name), now());
        edits.set(status.unavailable_allowed(), status.unavailable_allowed().get() - 1);
        if ledger.commit(&object, &edits).await? {
            break;
        }
    }
    Ok(())
}

/// Why a budget cannot be spent, and what to do about it.
fn refusal(status: Status<'_>) -> Option<(String, &'static str)> {
    let listed = status.disrupted_pods().len() + status.unavailable_pods().len();
    if status.unavailable_allowed().get() <= 0 {
        let reason = format!("is spent, and needs {} pods available", status.desired_available());
        return Some((reason, "wait until more are ready, or annotate the pod pub.kruise.io/no-protect=true"));
    }
    (listed > MAX_LISTED_PODS).then(|| {
        (format!("lists {listed} disruptions that are not yet confirmed"), "check that kruise-manager is running")
    })
}
