//! What all four kinds ask of their names, and of the pods that they keep running.

use super::WRITES;
use super::kinds::WorkloadKind;
use super::types::{SubsetTemplate, UnitedDeployment, Workload};
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::View;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::rules::kruise::labels::check_selected;
use crate::rules::metadata::{check_finalizer_domains, check_object_meta, check_selector};
use crate::rules::pod_spec::types::PodSpec;
use crate::rules::{Action, Context, Done, Rule, rule};

pub const METADATA: Rule = Rule {
    summary: "A workload's name, labels, annotations and finalizers are well formed",
    why: "Kruise holds its workloads to the rules of Kubernetes' own. A StatefulSet's name becomes its pods' host \
          names, so it takes no dot and at most 63 characters. A finalizer has a domain. A new DaemonSet only gets a \
          warning for one that has none, and can then not be updated until it is replaced.",
    targets: WRITES,
    action: Action::Validate(check_metadata),
    ..rule!("kruise/workload-metadata")
};

pub const SELECTOR: Rule = Rule {
    summary: "A workload's selector is valid, is not empty, and matches its template's labels",
    why: "A workload with an empty selector adopts every pod in its namespace, and one that does not select its own \
          pods creates them without end. A UnitedDeployment's selector also matches the labels of its workload \
          template. Kruise does not check this for a `cloneSetTemplate`, where it is a warning.",
    targets: WRITES,
    action: Action::Validate(check_workload_selector),
    ..rule!("kruise/workload-selector")
};

pub const RESTART_POLICY: Rule = Rule {
    summary: "A workload's pods always restart, and have no deadline",
    why: "These kinds keep pods running, so `restartPolicy` is `Always` and `activeDeadlineSeconds` is not set. In a \
          UnitedDeployment, Kruise checks only a `deploymentTemplate`. The other templates get a warning, since the \
          workloads made from them will be refused.",
    targets: WRITES,
    action: Action::Validate(check_restart_policy),
    ..rule!("kruise/workload-restart-policy")
};

fn check_metadata(cx: &Context<'_>, check: &mut Check) -> Done {
    let metadata = cx.object::<Workload<'_>>()?.metadata();
    let kind = WorkloadKind::of_request(cx)?;
    let name_format = if kind == WorkloadKind::StatefulSet { DNS_LABEL } else { DNS_SUBDOMAIN };
    let is_new_daemon_set = kind == WorkloadKind::DaemonSet && cx.is_create();
    check_object_meta(metadata, name_format, check);
    check.only_warn_if(is_new_daemon_set, |check| check_finalizer_domains(metadata, check));
    Ok(())
}

fn check_workload_selector(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<Workload<'_>>()?.spec();
    let selector = spec.selector();
    check.that(selector).required().has_terms();
    check_selector(selector, check);
    if WorkloadKind::of_request(cx)? == WorkloadKind::UnitedDeployment {
        check_subsets_selected(cx.object::<UnitedDeployment<'_>>()?.spec().template(), selector, check);
    } else {
        check_selected(spec.pod_template().metadata().labels(), selector, check);
    }
    Ok(())
}

fn check_subsets_selected<'a>(templates: SubsetTemplate<'a>, selector: LabelSelector<'a>, check: &mut Check) {
    let checked: [Workload<'a>; 3] = [
        templates.stateful_set_template().cast(),
        templates.advanced_stateful_set_template().cast(),
        templates.deployment_template().cast(),
    ];
    for template in checked.into_iter().filter(View::is_set) {
        check_selected(template.metadata().labels(), selector, check);
        check_selected(template.spec().pod_template().metadata().labels(), selector, check);
    }
    if let Some(template) = templates.clone_set_template().if_set() {
        check.as_warnings(|check| check_selected(template.spec().pod_template().metadata().labels(), selector, check));
    }
    if !selector.is_empty() && selector.match_labels().is_empty() {
        check
            .warn(selector, "has no matchLabels, without which Kruise's controller cannot make subsets")
            .remedy("add one");
    }
}

fn check_restart_policy(cx: &Context<'_>, check: &mut Check) -> Done {
    if WorkloadKind::of_request(cx)? != WorkloadKind::UnitedDeployment {
        check_keeps_running(cx.object::<Workload<'_>>()?.spec().pod_template().spec(), check);
        return Ok(());
    }
    let templates = cx.object::<UnitedDeployment<'_>>()?.spec().template();
    check_keeps_running(templates.deployment_template().spec().pod_template().spec(), check);
    check.as_warnings(|check| {
        check_keeps_running(templates.stateful_set_template().spec().pod_template().spec(), check);
        check_keeps_running(templates.advanced_stateful_set_template().spec().pod_template().spec(), check);
        check_keeps_running(templates.clone_set_template().spec().pod_template().spec(), check);
    });
    Ok(())
}

fn check_keeps_running(pod: PodSpec<'_>, check: &mut Check) {
    check.that(pod.restart_policy()).advising(&"for pods that finish, use a job").one_of(&["Always"]);
    check.that(pod.active_deadline_seconds()).unset("in a workload that keeps its pods running");
}
