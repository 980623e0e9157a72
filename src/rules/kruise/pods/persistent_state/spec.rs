//! The checks of a PersistentPodState.

use super::index::WatchedPodState;
use super::{KindSupport, NodeTopology, PersistentKinds, PersistentPodState, support_for};
use crate::admission::Check;
use crate::cluster::{ByName, Compiled};
use crate::document::View;
use crate::formats::names::QUALIFIED_NAME;
use crate::formats::text::quoted;
use crate::rules::kruise::configuration;
use crate::rules::kruise::owners::TargetRef;
use crate::rules::resources::PERSISTENT_POD_STATE;
use crate::rules::{Action, Context, Done, Need, Rule, Target, rule};

pub const SPEC: Rule = Rule {
    summary: "A PersistentPodState targets a supported workload, and has a topology to keep",
    why: "The target is a StatefulSet, Kubernetes' or Kruise's, or a kind listed under \
          `PPS_Watch_Custom_Workload_WhiteList` in the ConfigMap `kruise-configuration`, and it never changes. A \
          weight outside 1 to 100 draws a warning: it is copied into each recreated pod, which the API server then \
          refuses.",
    targets: &[Target::writes(PERSISTENT_POD_STATE)],
    needs: &[configuration::NEED],
    action: Action::Validate(check_spec),
    ..rule!("kruise/persistent-pod-state")
};

pub const CONFLICT: Rule = Rule {
    summary: "No two PersistentPodStates target one workload",
    why: "Only one of them could place the workload's pods. Targets are the same if their group, kind and name are.",
    targets: &[Target::writes(PERSISTENT_POD_STATE)],
    needs: &[Need::Watch(WatchedPodState::WATCH)],
    action: Action::Validate(check_conflict),
    ..rule!("kruise/persistent-pod-state-conflict")
};

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<PersistentPodState<'_>>()?.spec();
    let required = spec.required_persistent_topology();
    let preferred = spec.preferred_persistent_topology();
    check.that(spec).holds(
        required.is_set() || preferred.is_set(),
        "needs requiredPersistentTopology or preferredPersistentTopology",
    );
    for topology in required.if_set().into_iter().chain(preferred.iter().map(|term| term.preference())) {
        check_topology(topology, check);
    }
    for weight in preferred.iter().map(|term| term.weight()) {
        if check.that(weight).present().ok() && !(1..=100).contains(&weight.get()) {
            check.warn(weight, format_args!("pods will be refused with a weight of {weight}")).remedy("use 1 to 100");
        }
    }
    for key in spec.persistent_pod_annotations().iter().map(|annotation| annotation.key()) {
        check.that(key).present();
    }
    check.as_warnings(|check| {
        check.that(spec.persistent_pod_state_retention_policy()).one_of(&["WhenScaled", "WhenDeleted"]);
    });
    if let Some(old) = cx.old::<PersistentPodState<'_>>() {
        check.that(spec.target_ref()).advising(&"create another PersistentPodState").immutable(old.spec().target_ref());
    }
    check_target(spec.target_ref(), cx, check)
}

fn check_topology(topology: NodeTopology<'_>, check: &mut Check) {
    let keys = topology.node_topology_keys();
    if check.that(keys).present().ok() && keys.is_empty() {
        check.warn(keys, "is empty, so it keeps a pod nowhere");
    }
    check.as_warnings(|check| {
        for key in keys.iter() {
            check.that(key).is(QUALIFIED_NAME);
        }
    });
}

fn check_target(target: TargetRef<'_>, cx: &Context<'_>, check: &mut Check) -> Done {
    let api_version = target.api_version();
    let kind = target.kind();
    let workload = target.workload();
    let is_well_formed = workload.if_well_formed().is_some();
    check.that(target.name()).required();
    let has_kind = check.that(kind).required().ok();
    let has_version =
        check.that(api_version).required().must_be("a version, or a group and a version", |_| is_well_formed).ok();
    if !has_kind || !has_version {
        return Ok(());
    }
    match support_for(workload, cx)? {
        KindSupport::Supported => {}
        KindSupport::Unsupported => {
            check
                .deny(kind, format_args!("Kruise keeps no pod state for {kind} of {api_version}"))
                .remedy(format_args!("target a StatefulSet, or add the kind to {}", PersistentKinds::location(cx)));
        }
        KindSupport::Unknown(fault) => {
            check.deny(kind, format_args!("cannot be checked, since {fault}"));
        }
    }
    Ok(())
}

fn check_conflict(cx: &Context<'_>, check: &mut Check) -> Done {
    let state: PersistentPodState<'_> = cx.object()?;
    let name = state.metadata().name().get();
    let target = state.spec().target_ref();
    let Some(workload) = target.workload().if_well_formed() else { return Ok(()) };
    let rival = cx.cluster.read(|index: &ByName<WatchedPodState>| {
        index.in_namespace(cx.namespace()).find(|other| other.name != name && other.targets(workload)).cloned()
    })?;
    let Some(rival) = rival else {
        cx.cluster.trust_absence("the namespace's PersistentPodStates")?;
        return Ok(());
    };
    check
        .deny(target, format_args!("is already the target of PersistentPodState {}", quoted(&rival.name)))
        .remedy("edit that one, or delete it first");
    Ok(())
}
