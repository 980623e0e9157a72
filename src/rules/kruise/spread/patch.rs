//! The patches of a spread's subsets, tried on the template of its target.

use serde_json::{Value, json};

use super::kinds::{BUILT_IN, needs_workloads_and};
use super::{Spread, WRITES};
use crate::admission::meta::Object;
use crate::admission::{Check, Finding, Severity};
use crate::document::{Any, Document, Edits, Json, Mismatch, View, views};
use crate::rules::pod_spec::types::{Pod, PodTemplateSpec};
use crate::rules::pod_spec::{check_patched_pod, strategic_merge};
use crate::rules::resources::{ADVANCED_STATEFUL_SET, STATEFUL_SET};
use crate::rules::{Action, Context, Difference, Done, Gate, Release, Rule, Stop, rule};

/// How many patches are tried. Each costs as much as checking the template does.
const MAX_TRIED_PATCHES: usize = 100;

pub const RULE: Rule = Rule {
    summary: "Each subset's patch turns the target's template into a valid pod",
    why: "A patch that does not merge, or that leaves an invalid pod, stops every pod that is placed in its subset. \
          Patches are tried only if the target exists and is of a built-in kind. A field that pods do not have is \
          ignored, and draws a warning, as do ephemeral containers.",
    targets: WRITES,
    gates: &[Gate::WorkloadSpread],
    needs: needs_workloads_and!(),
    action: Action::ValidateAsync(|cx, check| Box::pin(check_patches(cx, check))),
    ..rule!("kruise/spread-patch")
};

views! {
    struct TargetWorkload { spec: TargetWorkloadSpec }
    struct TargetWorkloadSpec { template: PodTemplateSpec, volume_claim_templates: [Object] }
}

/// `pod` with `patch` merged into it, or why that gives no pod.
pub fn apply(mut pod: Value, patch: Any<'_>) -> Result<Value, String> {
    strategic_merge::merge(&mut pod, &patch.to_value()).map_err(|error| error.to_string())?;
    let document = Document::from_value(&pod).map_err(|error| error.to_string())?;
    let misfits = Check::findings_of(|check| check.types(document.view::<Pod<'_>>()));
    match misfits.first() {
        Some(misfit) => Err(format!("{} {}", misfit.path, misfit.message())),
        None => Ok(pod),
    }
}

async fn check_patches(cx: &Context<'_>, check: &mut Check) -> Done {
    let spread = cx.object::<Spread<'_>>()?;
    let target = spread.target();
    let subsets = spread.spec().subsets();
    let patches: Vec<Any<'_>> = subsets.iter().filter_map(|subset| subset.patch().if_set()).collect();
    for patch in &patches {
        warn_of_unknown_fields(*patch, check);
        warn_of_ephemeral_containers(*patch, check);
    }
    if patches.is_empty() {
        return Ok(());
    }
    let Some(target_kind) = BUILT_IN.into_iter().find(|kind| target.is_a(*kind)) else { return Ok(()) };
    // For a StatefulSet of either group, Kruise reads Kubernetes' own kind. A fault in a patch that Kruise would not
    // have tried is only a warning.
    let is_advanced = target_kind == ADVANCED_STATEFUL_SET;
    let kind = if is_advanced { STATEFUL_SET } else { target_kind };
    if let Some(workload) = cx.cluster.get(kind, cx.namespace(), target.name).await? {
        let is_untried = kind == STATEFUL_SET && !cx.has(Difference::SpreadTriesStatefulSets);
        return check.only_warn_if(is_untried, |check| try_all(&patches, &workload, cx.release(), check));
    }
    let advanced = if is_advanced { target.fetch(cx).await? } else { None };
    check.as_warnings(|check| match advanced {
        Some(workload) => try_all(&patches, &workload, cx.release(), check),
        None => {
            for patch in &patches {
                check.that(*patch).must_be("an object", |patch| patch.node().json() == Json::Map);
            }
            Ok(())
        }
    })
}

fn warn_of_unknown_fields(patch: Any<'_>, check: &mut Check) {
    Pod::SHAPE.mismatches(patch.node(), &mut |mismatch| {
        if let Mismatch::UnknownField { node, name, parent } = mismatch
            && !(name.starts_with('$') || matches!(name, "apiVersion" | "kind"))
            && !parent.all_fields().any(|field| field.name.eq_ignore_ascii_case(name))
        {
            check.warn(Any::at(node), "is ignored, since Kruise knows no such field of a pod");
        }
    });
}

fn warn_of_ephemeral_containers(patch: Any<'_>, check: &mut Check) {
    let containers = patch.cast::<Pod<'_>>().spec().ephemeral_containers();
    if containers.is_set() {
        check
            .warn(containers, "gets the subset's pods refused, as a new pod can have none")
            .remedy("use an EphemeralJob");
    }
}

/// Applies each patch to the template of `workload`, and denies those that give no valid pod.
fn try_all(patches: &[Any<'_>], workload: &Document, release: Release, check: &mut Check) -> Done {
    let template = if release.has(Difference::SpreadCountsClaims) {
        template_with_claims(workload)?
    } else {
        workload.view::<TargetWorkload<'_>>().spec().template().to_value()
    };
    for patch in patches.iter().take(MAX_TRIED_PATCHES) {
        match apply(template.clone(), *patch) {
            Ok(pod) => {
                for fault in faults_of(&Document::from_value(&pod)?, release) {
                    check.deny(*patch, format_args!("gives an invalid pod: {}: {}", fault.path, fault.message()));
                }
            }
            Err(fault) => {
                check.deny(*patch, format_args!("cannot be applied: {fault}"));
            }
        }
    }
    if let Some(untried) = patches.get(MAX_TRIED_PATCHES) {
        check.warn(*untried, format_args!("was not tried: only the first {MAX_TRIED_PATCHES} patches are"));
    }
    Ok(())
}

/// The workload's pod template, with the volume that each claim template gives a pod.
fn template_with_claims(workload: &Document) -> Result<Value, Stop> {
    let spec = workload.view::<TargetWorkload<'_>>().spec();
    let mut edits = Edits::default();
    for name in spec.volume_claim_templates().iter().map(|claim| claim.metadata().name().get()) {
        edits.push(
            spec.template().spec().volumes(),
            json!({"name": name, "persistentVolumeClaim": {"claimName": name}}),
        );
    }
    Ok(workload.with_edits(&edits)?.view::<TargetWorkload<'_>>().spec().template().to_value())
}

fn faults_of(pod: &Document, release: Release) -> impl Iterator<Item = Finding> + use<> {
    let findings = Check::findings_of(|check| check_patched_pod(pod.view(), release, check));
    findings.into_iter().filter(|finding| finding.severity == Severity::Error)
}
