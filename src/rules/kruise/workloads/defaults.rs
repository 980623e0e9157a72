//! The defaults that each kind stores outside its templates.

use serde_json::json;

use super::conversion::{NEWER_DAEMON_SET_FIELDS, NEWER_STATEFUL_SET_FIELDS};
use super::types::{CloneSet, DaemonSet, StatefulSet, UnitedDeployment};
use crate::admission::Check;
use crate::document::{Any, Edits, View};
use crate::rules::resources::{ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, CLONE_SET, UNITED_DEPLOYMENT};
use crate::rules::{Action, Context, Done, Gate, Rule, Target, rule};

const REVISIONS_KEPT: i32 = 10;
pub const CLONE_SET_MAX_UNAVAILABLE: &str = "20%";

pub const CLONE_SETS: Rule = Rule {
    summary: "A CloneSet gets its default replicas, history and update strategy",
    why: "Kruise's controller expects these fields to be there. The defaults are one replica, ten revisions, and a \
          `ReCreate` update with no partition, no surge and 20% of the pods unavailable.",
    targets: &[Target::writes(CLONE_SET)],
    action: Action::Mutate(fill_clone_set),
    ..rule!("kruise/cloneset-defaults")
};

pub const STATEFUL_SETS: Rule = Rule {
    summary: "An Advanced StatefulSet gets its default replicas, history and policies",
    why: "Kruise's controller expects these fields to be there. The defaults are one replica, ten revisions, \
          `OrderedReady`, and a rolling update that recreates one pod at a time. In `v1beta1`, claims are retained \
          (gate `StatefulSetAutoDeletePVC`) and updated `OnDelete` (gate `StatefulSetAutoResizePVCGate`).",
    targets: &[Target::writes(ADVANCED_STATEFUL_SET)],
    action: Action::Mutate(fill_stateful_set),
    ..rule!("kruise/statefulset-defaults")
};

pub const DAEMON_SETS: Rule = Rule {
    summary: "An Advanced DaemonSet gets its default burst, history and update strategy",
    why: "Kruise's controller expects these fields to be there. The defaults are bursts of 250 pods, ten revisions, \
          and a `Standard` rolling update of one node at a time. `Surging`, in `v1alpha1`, becomes `Standard` with \
          a surge of one.",
    targets: &[Target::writes(ADVANCED_DAEMON_SET)],
    action: Action::Mutate(fill_daemon_set),
    ..rule!("kruise/daemonset-defaults")
};

pub const UNITED_DEPLOYMENTS: Rule = Rule {
    summary: "A UnitedDeployment gets its default history, update strategy and minimums",
    why: "Kruise's controller expects these fields to be there. The defaults are ten revisions and a `Manual` update. \
          Where subsets give ranges of replicas, `minReplicas` is 0.",
    targets: &[Target::writes(UNITED_DEPLOYMENT)],
    action: Action::Mutate(fill_united_deployment),
    ..rule!("kruise/uniteddeployment-defaults")
};

fn fill_clone_set(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let spec = cx.object::<CloneSet<'_>>()?.spec();
    let strategy = spec.update_strategy();
    edits.fill(spec.replicas(), 1);
    edits.fill(spec.revision_history_limit(), REVISIONS_KEPT);
    edits.fill(strategy.type_(), "ReCreate");
    edits.fill(strategy.partition(), 0);
    edits.fill(strategy.max_unavailable(), CLONE_SET_MAX_UNAVAILABLE);
    edits.fill(strategy.max_surge(), 0);
    if matches!(strategy.type_().get(), "InPlaceIfPossible" | "InPlaceOnly") {
        edits.fill(strategy.in_place_update_strategy(), json!({}));
    }
    Ok(())
}

fn fill_stateful_set(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let spec = cx.object::<StatefulSet<'_>>()?.spec();
    let strategy = spec.update_strategy();
    let rolling = spec.update_strategy().rolling_update();
    edits.fill(spec.replicas(), 1);
    edits.fill(spec.revision_history_limit(), REVISIONS_KEPT);
    edits.fill(spec.pod_management_policy(), spec.pod_management());
    edits.fill(strategy.type_(), "RollingUpdate");
    if strategy.type_().or("RollingUpdate") == "RollingUpdate" {
        edits.fill(rolling.partition(), 0);
        edits.fill(rolling.max_unavailable(), 1);
        edits.fill(rolling.pod_update_policy(), "ReCreate");
        edits.fill(rolling.min_ready_seconds(), 0);
    }
    if cx.version() == "v1alpha1" {
        prune(spec.cast(), NEWER_STATEFUL_SET_FIELDS, edits, check);
        return Ok(());
    }
    if cx.gate(Gate::StatefulSetAutoDeletePVC) {
        let retention = spec.persistent_volume_claim_retention_policy();
        edits.fill(retention.when_deleted(), "Retain");
        edits.fill(retention.when_scaled(), "Retain");
    }
    if cx.gate(Gate::StatefulSetAutoResizePVCGate) {
        edits.fill(spec.volume_claim_update_strategy().type_(), "OnDelete");
    }
    Ok(())
}

fn fill_daemon_set(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let spec = cx.object::<DaemonSet<'_>>()?.spec();
    let strategy = spec.update_strategy();
    let rolling = spec.update_strategy().rolling_update();
    let is_older = cx.version() == "v1alpha1";
    if is_older {
        prune(spec.cast(), NEWER_DAEMON_SET_FIELDS, edits, check);
    }
    edits.fill(spec.burst_replicas(), 250);
    edits.fill(spec.revision_history_limit(), REVISIONS_KEPT);
    edits.fill(strategy.type_(), "RollingUpdate");
    if strategy.type_().or("RollingUpdate") != "RollingUpdate" {
        return Ok(());
    }
    edits.fill(rolling.rolling_update_type(), "Standard");
    if is_older && rolling.rolling_update_type() == "Surging" {
        edits.set(rolling.rolling_update_type(), "Standard");
        edits.fill(rolling.max_unavailable(), 0);
        edits.fill(rolling.max_surge(), 1);
    } else if !rolling.max_unavailable().is_set() && !rolling.max_surge().is_set() {
        edits.set(rolling.max_unavailable(), 1);
        edits.set(rolling.max_surge(), 0);
    }
    Ok(())
}

fn fill_united_deployment(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let spec = cx.object::<UnitedDeployment<'_>>()?.spec();
    let strategy = spec.update_strategy();
    let subsets = spec.topology().subsets();
    edits.fill(spec.revision_history_limit(), REVISIONS_KEPT);
    edits.fill(strategy.type_(), "Manual");
    if strategy.type_().or("Manual") == "Manual" {
        edits.fill(strategy.manual_update(), json!({}));
    }
    if subsets.iter().any(|subset| subset.is_elastic()) && !subsets.iter().any(|subset| subset.replicas().is_set()) {
        for subset in subsets.iter() {
            edits.fill(subset.min_replicas(), 0);
        }
    }
    Ok(())
}

/// Removes the fields that `v1alpha1` lacks, with a warning. Only a file can have them here: the API server drops them
/// before it calls a webhook.
fn prune(spec: Any<'_>, newer_fields: &[&'static str], edits: &mut Edits, check: &mut Check) {
    for field in newer_fields.iter().map(|name| spec.field(name)).filter(View::is_present) {
        check.warn(field, "is not in v1alpha1, and will be dropped").remedy("use apps.kruise.io/v1beta1");
        edits.remove(field);
    }
}
