//! The readiness gate by which Kruise takes a pod out of service.

use serde_json::json;

use super::belongs_to_kruise;
use crate::admission::Check;
use crate::document::Edits;
use crate::rules::kruise::NEW_PODS;
use crate::rules::pod_spec::types::Pod;
use crate::rules::{Action, Context, Done, Gate, Rule, rule};

pub const CONDITION: &str = "KruisePodReady";

pub const RULE: Rule = Rule {
    summary: "Adds the readiness gate `KruisePodReady` to the pods of Kruise's workloads",
    why: "Kruise sets this condition to false to stop a pod's traffic before it restarts a container or runs a \
          lifecycle hook. A gate cannot be added to a pod that exists. With `KruisePodReadinessGate` on, every new \
          pod gets it, whatever its owner.",
    targets: &[NEW_PODS],
    gates: &[Gate::PodWebhook],
    action: Action::Mutate(add_gate),
    ..rule!("kruise/readiness-gate")
};

fn add_gate(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let pod: Pod<'_> = cx.document()?.view();
    if cx.gate(Gate::KruisePodReadinessGate) || belongs_to_kruise(pod.metadata()) {
        let gates = cx.object::<Pod<'_>>()?.spec().readiness_gates();
        if gates.iter().all(|gate| gate.condition_type() != CONDITION) {
            edits.push(gates, json!({"conditionType": CONDITION}));
        }
    }
    Ok(())
}
