//! ReplicaSets, and the ReplicationControllers that came before them.

use std::collections::HashSet;

use super::template::{
    WorkloadSpec, check_around_template, check_pods_keep_running, check_selector_is_kept, check_template,
};
use crate::admission::Check;
use crate::document::{View, views};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite};
use crate::rules::kubernetes::writes;
use crate::rules::pod_spec::Claims;
use crate::rules::pod_spec::types::PodTemplateSpec;
use crate::rules::{Action, Rule, resources, rule};

pub const REPLICA_SET: Rule = Rule {
    summary: "A ReplicaSet is valid, and keeps its selector",
    why: "Its selector must match its template, which must make valid pods that always restart.",
    targets: &[writes(resources::REPLICA_SET)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/replicaset")
};

pub const REPLICATION_CONTROLLER: Rule = Rule {
    summary: "A ReplicationController is valid",
    why: "Its selector must match its template, which must make valid pods that always restart. With no selector, it \
          selects by the template's labels.",
    targets: &[writes(resources::REPLICATION_CONTROLLER)],
    action: Action::Validate(|cx, check| KindChecks::new(Controller::SHAPE, validate_controller).judge(cx, check)),
    ..rule!("kubernetes/replicationcontroller")
};

const CHECKS: KindChecks =
    KindChecks { check_change: check_selector_is_kept, ..KindChecks::new(ReplicaSet::SHAPE, validate) };

views! {
    struct ReplicaSet { spec: Spec }
    struct Spec: WorkloadSpec { replicas: Int32 = pointer }
    struct Controller { spec: ControllerSpec }
    struct ControllerSpec {
        replicas: Int32 = pointer, min_ready_seconds: Int32, selector: {Text}, template: PodTemplateSpec = pointer,
    }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<ReplicaSet<'_>>().spec();
    check_around_template(*spec, write.standard, check);
    check_template(spec.template(), Claims::None, write.standard, check);
    check.that(spec.replicas()).at_least(0);
}

fn validate_controller(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<Controller<'_>>().spec();
    let labels = spec.template().metadata().labels();
    check.that(spec.selector()).when(labels.is_empty()).required();
    let is_selected = spec.selector().pairs().collect::<HashSet<_>>().is_subset(&labels.pairs().collect());
    check.that(labels).when(spec.template().is_present()).holds(is_selected, "must match spec.selector");
    check_template(spec.template(), Claims::None, write.standard, check);
    check_pods_keep_running(spec.template(), check);
    check.that(spec.replicas()).at_least(0);
    check.that(spec.min_ready_seconds()).at_least(0);
}
