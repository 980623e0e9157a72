//! Holds wicket's settings against those that kruise-manager runs with.

use std::collections::HashSet;

use super::{Preflight, RELEASE, error};
use crate::admission::Finding;
use crate::cluster::{Lookup, ObjectRef};
use crate::document::views;
use crate::formats::boolean;
use crate::formats::text::{listed, quoted};
use crate::rules::gates::NAMES;
use crate::rules::pod_spec::types::{Container, Pod, PodSpec, PodTemplateSpec};
use crate::rules::resources::{DEPLOYMENT, NAMESPACE, POD};
use crate::rules::{Gates, Release};

const GATES: &str = "takeover/gates";
const FLAGS: &str = "takeover/flags";

views! {
    struct Deployment { spec: DeploymentSpec }
    struct DeploymentSpec { template: PodTemplateSpec }
}

/// Compares each Deployment of kruise-manager. It reads the pods too, since they run other settings than their
/// Deployment's until a rollout has ended.
pub async fn check(preflight: &mut Preflight<'_>) -> Lookup<()> {
    let namespace = preflight.policy.settings.kruise_namespace.as_str();
    let deployments = preflight.list(DEPLOYMENT, Some(namespace)).await?;
    let pods = preflight.list(POD, Some(namespace)).await?;
    let mut workloads = Vec::new();
    for deployment in &deployments {
        let subject = ObjectRef { resource: DEPLOYMENT, namespace, name: deployment.metadata().name().get() };
        workloads.push((subject, deployment.view::<Deployment<'_>>().spec().template().spec()));
    }
    for pod in pods.iter().filter(|pod| pod.view::<Pod<'_>>().is_active()) {
        let subject = ObjectRef { resource: POD, namespace, name: pod.metadata().name().get() };
        workloads.push((subject, pod.view::<Pod<'_>>().spec()));
    }
    let mut is_found = false;
    let mut reported = HashSet::new();
    for (subject, spec) in workloads {
        let Some(manager) = manager_in(spec) else { continue };
        is_found = true;
        for finding in differences(manager, preflight.policy.settings.gates) {
            let is_new = reported.insert(finding.problem.clone());
            if is_new {
                preflight.add(subject, finding);
            }
        }
    }
    if !is_found {
        let problem = "has no Deployment or pod of kruise-manager, so its feature gates are not known";
        let finding = error(GATES, problem, "set kruiseNamespace in the configuration");
        preflight.add(ObjectRef { resource: NAMESPACE, namespace: "", name: namespace }, finding);
    }
    Ok(())
}

/// kruise-manager's container. It is told by its name or its command, since kruise-daemon has the same image.
fn manager_in(spec: PodSpec<'_>) -> Option<Container<'_>> {
    let runs_manager = |container: &Container<'_>| {
        container.command().texts().next().is_some_and(|program| program.ends_with("manager"))
    };
    spec.containers().iter().find(|container| container.name() == "manager" || runs_manager(container))
}

/// An error for each setting of kruise-manager's container that wicket, with `gates`, would not follow.
fn differences(manager: Container<'_>, gates: Gates) -> Vec<Finding> {
    let words: Vec<&str> = manager.command().texts().chain(manager.args().texts()).collect();
    let mut findings = Vec::from_iter(other_release(manager.image().get(), gates.release()));
    findings.extend(other_gates(&values_of("feature-gates", &words).join(","), gates));
    if values_of("allow-privileged", &words).last().and_then(|value| boolean::parse(value)) == Some(false) {
        let problem = "kruise-manager runs with --allow-privileged=false, and wicket allows privileged containers";
        findings.push(error(FLAGS, problem, "forbid them with Pod Security, and remove the flag"));
    }
    if let Some(kinds) = values_of("ws-enabled-versioned-status", &words).last()
        && !matches!(kinds.to_lowercase().as_str(), "deployment" | "deployment,replicaset" | "replicaset,deployment")
    {
        let problem =
            format_args!("kruise-manager counts spreads by version for {}, and wicket for Deployments", quoted(kinds));
        findings.push(error(FLAGS, problem, "remove its flag --ws-enabled-versioned-status"));
    }
    findings
}

/// The values that a Go program reads for a flag: after one dash or two, and after `=` or as the next word.
fn values_of<'w>(flag: &str, words: &[&'w str]) -> Vec<&'w str> {
    let value_at = |position: usize| {
        let rest = words[position].strip_prefix('-')?.trim_start_matches('-').strip_prefix(flag)?;
        if rest.is_empty() { words.get(position + 1).copied() } else { rest.strip_prefix('=') }
    };
    (0..words.len()).filter_map(value_at).collect()
}

/// The error if the image's tag names another release than `applied`. A tag that is no version says nothing.
fn other_release(image: &str, applied: Release) -> Option<Finding> {
    let (_, tag) = image.split('@').next()?.rsplit_once(':')?;
    let is_version = tag.strip_prefix("v1.")?.starts_with(|next: char| next.is_ascii_digit());
    if !is_version || tag.parse::<Release>().is_ok_and(|release| release == applied) {
        return None;
    }
    let problem = format_args!("kruise-manager is {}, and wicket would apply the rules of {applied}", quoted(tag));
    Some(error(RELEASE, problem, "bring Kruise's image and its CRDs to one release that wicket knows"))
}

/// The error if the gates that are `written` in kruise-manager's flags have another effect than `ours`.
fn other_gates(written: &str, ours: Gates) -> Option<Finding> {
    let theirs = match written.parse::<Gates>() {
        Ok(theirs) => theirs.in_release(ours.release()),
        Err(fault) => {
            let problem = format_args!("kruise-manager's feature gates cannot be read: {fault}");
            return Some(error(GATES, problem, "spell them out in its arguments, or upgrade wicket"));
        }
    };
    let differing: Vec<String> = NAMES
        .iter()
        .filter(|(_, gate)| theirs.is_on(*gate) != ours.is_on(*gate))
        .map(|(name, gate)| format!("{name}={}", theirs.is_on(*gate)))
        .collect();
    if differing.is_empty() {
        return None;
    }
    let problem = format_args!("unlike wicket, kruise-manager runs with {}", listed(&differing, "and"));
    // A string that parses holds only gates' names, booleans and white space.
    let settings: String = written.split_whitespace().collect();
    Some(error(GATES, problem, format_args!("give wicket --feature-gates={settings}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{document, yaml};

    fn problems(container: &str, gates: &str) -> Vec<String> {
        let findings = differences(document(&yaml(container)).view(), gates.parse().unwrap());
        findings.into_iter().map(|finding| finding.problem).collect()
    }

    #[test]
    fn gates_are_compared_by_effect_however_the_flag_is_spelt() {
        let manager =
            "{command: [/manager, -feature-gates, ImagePullJobGate=true], args: [--feature-gates=PodWebhook=true]}";
        assert_eq!(problems(manager, "ImagePullJobGate=1"), [""; 0]);
        assert_eq!(problems(manager, ""), ["unlike wicket, kruise-manager runs with ImagePullJobGate=true"]);
        assert!(problems("{args: ['--feature-gates=$(GATES)']}", "")[0].contains("cannot be read"));
    }

    #[test]
    fn a_tag_of_another_release_and_a_flag_that_wicket_lacks_are_differences() {
        for same in
            ["{image: 'kruise-manager:v1.9.2@sha256:0'}", "{image: 'host:5000/manager', args: [--allow-privileged]}"]
        {
            assert_eq!(problems(same, ""), [""; 0]);
        }
        for other in [
            "{image: 'kruise-manager:v1.10.0'}",
            "{args: [--allow-privileged=false]}",
            "{args: [--ws-enabled-versioned-status=CloneSet]}",
        ] {
            assert_eq!(problems(other, "").len(), 1, "{other}");
        }
    }
}
