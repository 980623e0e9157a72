//! BroadcastJob: one pod on each node.

use super::types::{BroadcastJob, BroadcastSpec};
use crate::admission::Check;
use crate::document::Edits;
use crate::formats::percent::Spelling;
use crate::rules::pod_spec::types::PodTemplateSpec;
use crate::rules::resources::BROADCAST_JOB;
use crate::rules::{Action, Context, Difference, Done, Rule, Target, rule};

const CONTROLLER_LABELS: [&str; 2] = ["broadcastjob-name", "broadcastjob-controller-uid"];

pub const DEFAULTS: Rule = Rule {
    summary: "Fills in a BroadcastJob's parallelism and policies",
    why: "Unless it says otherwise, a job runs on all nodes at once (`parallelism: 2147483647`), completes when its \
          pods do (`completionPolicy.type: Always`) and stops at a failure (`failurePolicy.type: FailFast`).",
    targets: &[Target::writes(BROADCAST_JOB)],
    action: Action::Mutate(fill_defaults),
    ..rule!("kruise/broadcastjob-defaults")
};

pub const SPEC: Rule = Rule {
    summary: "A BroadcastJob's pods can finish, and its policies agree",
    why: "A pod that always restarts never completes, so `restartPolicy` is `Never` or `OnFailure`. The labels \
          `broadcastjob-name` and `broadcastjob-controller-uid` are the controller's. A job that never completes takes \
          no deadline or time to live. An unknown policy, or a `parallelism` that would start no pod, draws a warning.",
    targets: &[Target::writes(BROADCAST_JOB)],
    action: Action::Validate(check_job),
    ..rule!("kruise/broadcastjob-spec")
};

fn fill_defaults(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let spec = cx.object::<BroadcastJob<'_>>()?.spec();
    edits.fill(spec.parallelism(), i32::MAX);
    edits.fill(spec.completion_policy().type_(), "Always");
    edits.fill(spec.failure_policy().type_(), "FailFast");
    if !cx.has(Difference::NoJobRestartDefault) {
        edits.fill(spec.template().spec().restart_policy(), "OnFailure");
    }
    Ok(())
}

fn check_job(cx: &Context<'_>, check: &mut Check) -> Done {
    check_spec(cx.object::<BroadcastJob<'_>>()?.spec(), check);
    Ok(())
}

pub fn check_spec(spec: BroadcastSpec<'_>, check: &mut Check) {
    check_pods_finish(spec.template(), check);
    for label in CONTROLLER_LABELS.map(|key| spec.template().metadata().labels().entry(key)) {
        check.that(label).advising(&"remove it").holds(label.is_empty(), "is set by Kruise's controller");
    }
    spec.completion_policy().check_limits(check);
    check.as_warnings(|check| {
        check.that(spec.completion_policy().type_()).one_of(&["Always", "Never"]);
        check.that(spec.completion_policy().active_deadline_seconds()).at_least(1);
        check.that(spec.failure_policy().type_()).one_of(&["Continue", "FailFast", "Pause"]);
        check.that(spec.parallelism()).must_be("a number or a percentage above 0 for pods to start", |parallelism| {
            parallelism.count(Spelling::Loose).is_some_and(|count| count.face_value() > 0)
        });
    });
}

pub fn check_pods_finish(template: PodTemplateSpec<'_>, check: &mut Check) {
    let remedy = &"a job's pods must say which, since the default is Always";
    let policy = template.spec().restart_policy();
    check
        .that(policy)
        .advising(remedy)
        .holds(matches!(policy.get(), "Never" | "OnFailure"), "must be Never or OnFailure");
}
