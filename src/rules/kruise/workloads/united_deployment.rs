//! A UnitedDeployment's workload template, and the strategies that depend on it.

use super::types::{NativeStrategy, ReplicatedSpec, SubsetTemplate, UnitedDeployment};
use crate::admission::Check;
use crate::document::View;
use crate::rules::kruise::update_strategy::{check_priority_terms, check_scatter_terms};
use crate::rules::resources::UNITED_DEPLOYMENT;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const SPEC: Rule = Rule {
    summary: "A UnitedDeployment has one workload template, which leaves replicas and partitions to the subsets",
    why: "Kruise makes each subset's workload from the one template, and sets its `replicas` and `partition` itself. \
          Only Deployments and CloneSets can reserve unschedulable pods. The CRD has no schema for the templates of \
          Kubernetes' own kinds, so a value of the wrong type is denied here, and an unknown field gets a warning. \
          So does an update priority or a scatter term for which the subsets would be refused.",
    targets: &[Target::writes(UNITED_DEPLOYMENT)],
    action: Action::Validate(check_spec),
    ..rule!("kruise/uniteddeployment-spec")
};

const UNKNOWN: &str = "is not a field that Kruise knows, and will not reach the subsets";

fn check_spec(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<UnitedDeployment<'_>>()?.spec();
    let templates = spec.template();
    let scheduling = spec.topology().schedule_strategy();
    check.that(spec.replicas()).at_least(0);
    check_templates(templates, check);
    check.that(scheduling.type_()).one_of(&["Fixed", "Adaptive"]);
    check
        .that(scheduling.adaptive().reserve_unschedulable_pods())
        .when(scheduling.type_() == "Adaptive")
        .when(templates.stateful_set_template().is_set() || templates.advanced_stateful_set_template().is_set())
        .unset("for StatefulSets: only Deployments and CloneSets support it");
    check.as_warnings(|check| {
        check.that(spec.revision_history_limit()).at_least(0);
        check.that(spec.update_strategy().type_()).one_of(&["Manual"]);
        check.that(scheduling.adaptive()).must_be("used with type Adaptive", |_| scheduling.type_() == "Adaptive");
    });
    Ok(())
}

fn check_templates(templates: SubsetTemplate<'_>, check: &mut Check) {
    let kinds = ["statefulSetTemplate", "advancedStatefulSetTemplate", "cloneSetTemplate", "deploymentTemplate"];
    check.exactly_one(templates, &kinds);
    if let Some(template) = templates.stateful_set_template().if_set() {
        check_no_replicas(template.spec().cast(), check);
        check_no_partition(template.spec().update_strategy(), check);
        check.as_warnings(|check| check.known_fields(template, UNKNOWN));
    }
    if let Some(template) = templates.advanced_stateful_set_template().if_set() {
        check.that(template.spec().selector()).required();
        check_no_replicas(template.spec().cast(), check);
        check_no_partition(template.spec().update_strategy().cast(), check);
        let unordered = template.spec().update_strategy().rolling_update().unordered_update();
        check.as_warnings(|check| check_priority_terms(unordered.priority_strategy(), check));
    }
    if let Some(template) = templates.clone_set_template().if_set() {
        check.that(template.spec().selector()).required();
        check.as_warnings(|check| {
            check_no_replicas(template.spec().cast(), check);
            check_priority_terms(template.spec().update_strategy().priority_strategy(), check);
            check_scatter_terms(template.spec().update_strategy().scatter_strategy(), check);
        });
    }
    if let Some(template) = templates.deployment_template().if_set() {
        check_no_replicas(template.spec().cast(), check);
        check.as_warnings(|check| check.known_fields(template, UNKNOWN));
    }
}

fn check_no_replicas(spec: ReplicatedSpec<'_>, check: &mut Check) {
    check.that(spec.replicas()).advising(&"use spec.replicas, or the subsets' replicas").unset("in a template");
}

/// Denies a partition in a template. Kruise looks for one only where the strategy's type is spelt out.
fn check_no_partition(strategy: NativeStrategy<'_>, check: &mut Check) {
    check
        .that(strategy.rolling_update().partition())
        .when(strategy.type_() == "RollingUpdate")
        .advising(&"use spec.updateStrategy.manualUpdate.partitions")
        .unset("in a template");
}
