//! The views of the job kinds, which embed one another.

use crate::admission::Check;
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::{Edits, View, views};
use crate::rules::Context;
use crate::rules::pod_spec::types::PodTemplateSpec;

pub const DEFAULT_PULL_SECONDS: i64 = 600;

views! {
    pub struct BroadcastJob { metadata: ObjectMeta, spec: BroadcastSpec }
    pub struct BroadcastSpec {
        parallelism: IntOrString = pointer, template: PodTemplateSpec = always where [Schemaless],
        completion_policy: CompletionPolicy = always where [Optional], paused: Bool,
        failure_policy: BroadcastFailurePolicy,
    }
    pub struct CompletionPolicy {
        type_: Text, active_deadline_seconds: Int64 = pointer, ttl_seconds_after_finished: Int32 = pointer,
    }
    pub struct BroadcastFailurePolicy { type_: Text, restart_limit: Int32 }

    pub struct ImagePullJob { metadata: ObjectMeta, spec: ImagePullSpec }
    pub struct ImagePullSpec: PullSpec { image: Text = always }
    pub struct ImageListPullJob { metadata: ObjectMeta, spec: ImageListPullSpec }
    pub struct ImageListPullSpec: PullSpec { images: [Text] = always }
    /// What the two kinds of pull have in common.
    pub struct PullSpec {
        pull_secrets: [Text], selector: PullNodeSelector = pointer, pod_selector: LabelSelector = pointer,
        parallelism: IntOrString = pointer, pull_policy: PullPolicy = pointer,
        completion_policy: CompletionPolicy = always, sandbox_config: SandboxConfig = pointer, image_pull_policy: Text,
    }
    pub struct PullNodeSelector: LabelSelector {
        /// An empty list means no node, and an empty selector every node.
        names: [Text] where [KeptEmpty],
    }
    pub struct PullPolicy { timeout_seconds: Int32 = pointer, backoff_limit: Int32 = pointer }
    pub struct SandboxConfig { labels: {Text}, annotations: {Text} }

    pub struct AdvancedCronJob { metadata: ObjectMeta, spec: CronSpec }
    pub struct CronSpec {
        schedule: Text = always, time_zone: Text = pointer, starting_deadline_seconds: Int64 = pointer,
        concurrency_policy: Text where [OneOf(&["Allow", "Forbid", "Replace"])], paused: Bool = pointer,
        successful_jobs_history_limit: Int32 = pointer, failed_jobs_history_limit: Int32 = pointer,
        template: CronTemplate = always,
    }
    pub struct CronTemplate {
        job_template: Job = pointer where [Schemaless], broadcast_job_template: BroadcastTemplate = pointer,
        /// Read it through `pull_template`.
        image_list_pull_job_template: PullTemplate = pointer where [OnlyIn("v1beta1")],
    }
    pub struct BroadcastTemplate { metadata: ObjectMeta where [NoFields], spec: BroadcastSpec }
    pub struct PullTemplate { metadata: ObjectMeta where [NoFields], spec: ImageListPullSpec }

    /// A Job, with the fields that it has in Kubernetes 1.32.
    pub struct Job { metadata: ObjectMeta, spec: JobSpec }
    pub struct JobSpec: JobSettings { template: PodTemplateSpec = always }
    pub struct JobSettings {
        parallelism: Int32 = pointer, completions: Int32 = pointer, active_deadline_seconds: Int64 = pointer,
        pod_failure_policy: PodFailurePolicy = pointer, success_policy: SuccessPolicy = pointer,
        backoff_limit: Int32 = pointer, backoff_limit_per_index: Int32 = pointer, max_failed_indexes: Int32 = pointer,
        selector: LabelSelector = pointer, manual_selector: Bool = pointer, ttl_seconds_after_finished: Int32 = pointer,
        completion_mode: Text = pointer, suspend: Bool = pointer, pod_replacement_policy: Text = pointer,
        managed_by: Text = pointer,
    }
    pub struct PodFailurePolicy { rules: [PodFailureRule] = always }
    pub struct PodFailureRule {
        action: Text = always, on_exit_codes: OnExitCodes = pointer, on_pod_conditions: [OnPodCondition],
    }
    pub struct OnExitCodes { container_name: Text = pointer, operator: Text = always, values: [Int32] = always }
    pub struct OnPodCondition { type_: Text = always, status: Text = always }
    pub struct SuccessPolicy { rules: [SuccessRule] = always }
    pub struct SuccessRule { succeeded_indexes: Text = pointer, succeeded_count: Int32 = pointer }
}

impl CompletionPolicy<'_> {
    /// Denies a deadline or a time to live in a job that never completes.
    pub fn check_limits(&self, check: &mut Check) {
        if self.type_() == "Never" {
            let reason = "when type is Never";
            let remedy = &"remove it, or set type to Always";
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
    /// The spec of the `imageListPullJobTemplate`, if there is one. `v1alpha1` has no such template: the API server
    /// drops it.
    pub fn pull_template(&self, cx: &Context<'_>) -> Option<ImageListPullSpec<'a>> {
        if cx.version() == "v1alpha1" {
            return None;
        }
        self.template().image_list_pull_job_template().if_set().map(|template| template.spec())
    }
}
