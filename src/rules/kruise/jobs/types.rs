//! The job kinds, which embed one another. Both API versions have these fields, except where noted.

use crate::admission::Check;
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::{Edits, View, views};
use crate::rules::Context;
use crate::rules::pod_spec::types::PodTemplateSpec;

pub const DEFAULT_PULL_SECONDS: i64 = 600;

views! {
    /// Also the `broadcastJobTemplate` of an AdvancedCronJob.
    pub struct BroadcastJob { metadata: ObjectMeta, spec: BroadcastSpec }
    pub struct BroadcastSpec {
        parallelism: IntOrString = pointer, template: PodTemplateSpec, completion_policy: CompletionPolicy,
        paused: Bool, failure_policy: FailurePolicy,
    }
    pub struct CompletionPolicy {
        type_: Text, active_deadline_seconds: Int64 = pointer, ttl_seconds_after_finished: Int32 = pointer,
    }
    pub struct FailurePolicy { type_: Text, restart_limit: Int32 }

    /// An ImagePullJob, which has an `image`, or an ImageListPullJob or its template, which have `images`.
    pub struct PullJob { metadata: ObjectMeta, spec: PullSpec }
    pub struct PullSpec {
        image: Text, images: [Text], pull_secrets: [Text], selector: NodeSelector = pointer,
        pod_selector: LabelSelector = pointer, parallelism: IntOrString = pointer, pull_policy: PullPolicy = pointer,
        completion_policy: CompletionPolicy, image_pull_policy: Text,
    }
    pub struct NodeSelector: LabelSelector { names: [Text] }
    pub struct PullPolicy { timeout_seconds: Int32 = pointer, backoff_limit: Int32 = pointer }

    pub struct CronJob { metadata: ObjectMeta, spec: CronSpec }
    pub struct CronSpec {
        schedule: Text, time_zone: Text = pointer, starting_deadline_seconds: Int64 = pointer, concurrency_policy: Text,
        paused: Bool = pointer, successful_jobs_history_limit: Int32 = pointer,
        failed_jobs_history_limit: Int32 = pointer, template: CronTemplate,
    }
    pub struct CronTemplate {
        job_template: Job = pointer, broadcast_job_template: BroadcastJob = pointer,
        /// Read it through `pull_template`.
        image_list_pull_job_template: PullJob = pointer,
    }

    /// As in Kubernetes 1.32. The CRD has no schema for it.
    pub struct Job { metadata: ObjectMeta, spec: JobSpec }
    pub struct JobSpec: JobSettings { template: PodTemplateSpec }
    pub struct JobSettings {
        parallelism: Int32 = pointer, completions: Int32 = pointer, active_deadline_seconds: Int64 = pointer,
        pod_failure_policy: PodFailurePolicy = pointer, success_policy: SuccessPolicy = pointer,
        backoff_limit: Int32 = pointer, backoff_limit_per_index: Int32 = pointer, max_failed_indexes: Int32 = pointer,
        selector: LabelSelector = pointer, manual_selector: Bool = pointer, ttl_seconds_after_finished: Int32 = pointer,
        completion_mode: Text = pointer, suspend: Bool = pointer, pod_replacement_policy: Text = pointer,
        managed_by: Text = pointer,
    }
    pub struct PodFailurePolicy { rules: [PodFailureRule] }
    pub struct PodFailureRule {
        action: Text, on_exit_codes: OnExitCodes = pointer, on_pod_conditions: [OnPodCondition],
    }
    pub struct OnExitCodes { container_name: Text = pointer, operator: Text, values: [Int32] }
    pub struct OnPodCondition { type_: Text, status: Text }
    pub struct SuccessPolicy { rules: [SuccessRule] }
    pub struct SuccessRule { succeeded_indexes: Text = pointer, succeeded_count: Int32 = pointer }
}

impl CompletionPolicy<'_> {
    /// A job that never completes has no end to time.
    pub fn check_limits(&self, check: &mut Check) {
        if self.type_() == "Never" {
            let (reason, remedy) = ("when type is Never", &"remove it, or set type to Always");
            check.that(self.active_deadline_seconds()).advising(remedy).unset(reason);
            check.that(self.ttl_seconds_after_finished()).advising(remedy).unset(reason);
        }
    }
}

impl PullPolicy<'_> {
    pub fn fill_defaults(&self, edits: &mut Edits) {
        edits.fill(self.timeout_seconds(), DEFAULT_PULL_SECONDS);
        edits.fill(self.backoff_limit(), 3);
    }
}

impl<'a> CronSpec<'a> {
    /// `v1alpha1` has no such template: the API server drops it.
    pub fn pull_template(&self, cx: &Context<'_>) -> Option<PullSpec<'a>> {
        let template = self.template().image_list_pull_job_template().if_set();
        template.filter(|_| cx.version() != "v1alpha1").map(|template| template.spec())
    }
}
