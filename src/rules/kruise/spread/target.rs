//! The workload that a spread names.

use super::kinds::{BUILT_IN, SpreadableKinds, is_built_in};
use super::{SPREADS, Spread, WRITES, WatchedSpread};
use crate::admission::Check;
use crate::cluster::ByName;
use crate::document::View;
use crate::formats::text::{listed, quoted};
use crate::rules::kruise::configuration::{self, Setting};
use crate::rules::kruise::owners::TargetRef;
use crate::rules::{Action, Context, Done, Gate, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "A WorkloadSpread targets a kind that can be spread, and keeps its target",
    why: "Kruise counts the pods of a CloneSet, Deployment, ReplicaSet, Job or StatefulSet, and of the kinds listed \
          under `WorkloadSpread_Watch_Custom_Workload_WhiteList` in the ConfigMap `kruise-configuration`. Only the \
          version in `targetRef` can change later.",
    targets: WRITES,
    gates: &[Gate::WorkloadSpread],
    needs: &[configuration::NEED],
    action: Action::Validate(check_target),
    ..rule!("kruise/spread-target")
};

pub const OVERLAP: Rule = Rule {
    summary: "No two WorkloadSpreads target the same workload",
    why: "A pod is placed by only one spread, so the other's counts would be wrong. As in Kruise, two \
          spreads clash even if their filters differ.",
    targets: WRITES,
    gates: &[Gate::WorkloadSpread],
    needs: &[SPREADS],
    action: Action::Validate(check_overlap),
    ..rule!("kruise/spread-overlap")
};

fn check_target(cx: &Context<'_>, check: &mut Check) -> Done {
    let target = cx.object::<Spread<'_>>()?.spec().target_ref();
    if !check.that(target).required().ok() {
        return Ok(());
    }
    let is_complete = target.check(check);
    if !is_complete {
        return Ok(());
    }
    if let Some(old) = cx.old::<Spread<'_>>()
        && old.spec().has("targetRef")
    {
        let old = old.target();
        check.that(target).advising(&"create a new WorkloadSpread instead").holds(
            target.workload() == old,
            format_args!("cannot be changed from {old} in the group {}", quoted(old.group())),
        );
    }
    check_kind(cx, target, check)
}

fn check_kind(cx: &Context<'_>, target: TargetRef<'_>, check: &mut Check) -> Done {
    let kind = target.kind();
    let workload = target.workload();
    let mut namesakes = BUILT_IN.iter().filter(|built_in| kind == built_in.kind).peekable();
    if namesakes.peek().is_some() {
        if !is_built_in(workload) {
            let versions = listed(namesakes.map(|namesake| namesake.api_version()), "or");
            let given = target.api_version();
            check.deny(given, format_args!("must be {versions} for the kind {kind}, not {given}"));
        }
        return Ok(());
    }
    let key = SpreadableKinds::KEY;
    let name = configuration::NAME;
    match &*SpreadableKinds::read(cx)? {
        Ok(whitelist) if whitelist.replicas_path(workload).is_some() => {}
        Ok(_) => {
            check.deny(kind, format_args!("{kind} cannot be spread")).remedy(format_args!(
                "use a CloneSet, Deployment, ReplicaSet, Job or StatefulSet, \
                 or list it under {key} in the ConfigMap {name}"
            ));
        }
        Err(fault) => {
            check.deny(kind, format_args!("{kind} needs {key} in the ConfigMap {name}, which is broken: {fault}"));
        }
    }
    Ok(())
}

fn check_overlap(cx: &Context<'_>, check: &mut Check) -> Done {
    let spread = cx.object::<Spread<'_>>()?;
    let Some(target) = spread.spec().target_ref().if_set() else { return Ok(()) };
    Ok(cx.cluster.read(|spreads: &ByName<WatchedSpread>| {
        let mut others = spreads.in_namespace(cx.namespace()).map(|other| other.spread());
        if let Some(other) = others.find(|other| other.name() != spread.name() && other.target() == target.workload()) {
            let problem = format_args!("{} already has the spread {}", target.workload(), other.metadata().name());
            check.deny(target, problem).remedy("edit that one");
        }
    })?)
}
