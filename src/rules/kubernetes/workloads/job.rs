//! Jobs.

use super::job_policies::{PodFailurePolicy, SuccessPolicy, check_failure_policy, check_success_policy};
use super::template::{check_pod_affinity_is_kept, check_selects_template, check_template};
use crate::admission::Check;
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::{Document, Edits, View, views};
use crate::formats::names::DNS_LABEL;
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, is_stored};
use crate::rules::kubernetes::names::DOMAIN_AND_PATH;
use crate::rules::kubernetes::writes;
use crate::rules::metadata::check_selector;
use crate::rules::pod_spec::types::PodTemplateSpec;
use crate::rules::pod_spec::{Claims, Standard, fill_api_server_defaults};
use crate::rules::{Action, Rule, resources, rule};

pub const JOB: Rule = Rule {
    summary: "A Job is valid, and keeps its template",
    why: "Its pods must be valid and able to finish, and its indexes and policies must agree. An update cannot change \
          the template, except for the labels, annotations and scheduling of a suspended Job's pods. For a Job that \
          deletes itself with `ttlSecondsAfterFinished`, a change is only a warning.",
    targets: &[writes(resources::JOB)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/job")
};

const CHECKS: KindChecks =
    KindChecks { keep_defaults, fill_defaults, check_change, ..KindChecks::new(Job::SHAPE, validate) };

/// The API server gives a Job's template these labels, with the Job's name and its uid.
const NAME_LABELS: [&str; 2] = ["job-name", "batch.kubernetes.io/job-name"];
const UID_LABELS: [&str; 2] = ["controller-uid", "batch.kubernetes.io/controller-uid"];

/// The most indexes of a Job that may run at once, or fail.
const MAX_INDEXES: i64 = 100_000;
/// The lower limit for a Job that has more than [`MAX_INDEXES`] completions, and a backoff limit for each index.
const MAX_INDEXES_OF_LARGE_JOB: i64 = 10_000;

const MUTABLE_WHILE_SUSPENDED: &[&str] = &[
    "metadata.labels", "metadata.annotations", "spec.nodeSelector", "spec.affinity", "spec.tolerations",
    "spec.schedulingGates",
];

views! {
    struct Job { metadata: ObjectMeta, spec: JobSpec }
    pub struct JobSpec {
        parallelism: Int32 = pointer, completions: Int32 = pointer, active_deadline_seconds: Int64 = pointer,
        pod_failure_policy: PodFailurePolicy = pointer, success_policy: SuccessPolicy = pointer,
        backoff_limit: Int32 = pointer, backoff_limit_per_index: Int32 = pointer, max_failed_indexes: Int32 = pointer,
        selector: LabelSelector = pointer, manual_selector: Bool = pointer, template: PodTemplateSpec,
        ttl_seconds_after_finished: Int32 = pointer, completion_mode: Text = pointer, suspend: Bool = pointer,
        pod_replacement_policy: Text = pointer, managed_by: Text = pointer,
    }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let job: Job<'_> = write.object();
    let spec = job.spec();
    check_job_spec(spec, write.standard, check);
    if spec.manual_selector().get() {
        check.that(spec.selector()).required();
        check_selects_template(spec.selector(), spec.template(), write.standard, check);
    } else if write.is_create() && !is_stored(write.object) {
        check_generated_selector(job, check);
    }
    let name = job.metadata().name();
    let completions = spec.completions().opt().unwrap_or(1);
    if spec.completion_mode() == "Indexed" && completions > 0 && write.is_create() {
        let last = completions - 1;
        check
            .that(name)
            .must_be(format_args!("a DNS label even with -{last} added, as its last pod's hostname"), |name| {
                DNS_LABEL.accepts(&format!("{}-{last}", name.get()))
            });
    }
}

/// Checks that a new Job leaves its selector and the labels for it to the API server.
fn check_generated_selector(job: Job<'_>, check: &mut Check) {
    const REASON: &str = "unless manualSelector is true";
    let name = job.metadata().name();
    let selector = job.spec().selector();
    let labels = job.spec().template().metadata().labels();
    check.that(name).advising(&"shorten it, as it becomes a label of the Job's pods").no_longer_than(63);
    for key in NAME_LABELS {
        check.that(labels.entry(key)).must_be(format_args!("the Job's name {REASON}"), |label| label == name);
    }
    for key in UID_LABELS {
        check.that(labels.entry(key)).unset(REASON);
    }
    check_selector(selector, check);
    let Ok(compiled) = selector.compile() else { return };
    let selects_generated_labels = compiled.requirements.iter().all(|term| {
        let is_name = NAME_LABELS.contains(&term.key.as_str());
        let is_uid = UID_LABELS.contains(&term.key.as_str());
        // No manifest can know the uid, so the name stands in for it, as a value that no term lists.
        let value = if is_name || is_uid { Some(name.get()) } else { None };
        term.operator.admits(value, |value| is_name && term.values.contains(value))
    });
    check.that(selector).when(!selects_generated_labels).unset(REASON);
}

/// Checks what a Job and a CronJob's template of one have in common.
pub fn check_job_spec(spec: JobSpec<'_>, standard: Standard, check: &mut Check) {
    for count in [
        spec.parallelism(),
        spec.completions(),
        spec.backoff_limit(),
        spec.backoff_limit_per_index(),
        spec.max_failed_indexes(),
        spec.ttl_seconds_after_finished(),
    ] {
        check.that(count).at_least(0);
    }
    check.that(spec.active_deadline_seconds()).at_least(0);
    check.that(spec.managed_by()).is(DOMAIN_AND_PATH).no_longer_than(63);
    check.that(spec.completion_mode()).one_of(&["NonIndexed", "Indexed"]);
    if spec.completion_mode() == "Indexed" {
        check_indexes(spec, check);
        check_success_policy(spec, check);
    } else {
        const REASON: &str = "unless completionMode is Indexed";
        check.that(spec.backoff_limit_per_index()).unset(REASON);
        check.that(spec.max_failed_indexes()).unset(REASON);
        check.that(spec.success_policy()).unset(REASON);
    }
    check_failure_policy(spec, check);
    check_template(spec.template(), Claims::None, standard, check);
    check_restarts(spec, check);
}

/// Checks when a container that has failed is restarted, and when a pod is replaced.
fn check_restarts(spec: JobSpec<'_>, check: &mut Check) {
    let has_failure_policy = spec.pod_failure_policy().is_set();
    check
        .that(spec.template().spec().restart_policy())
        .when(spec.template().is_present())
        .holds(spec.template().spec().restart_policy().is_set(), "is required: Never or OnFailure")
        .one_of(&["Never", "OnFailure"])
        .when(has_failure_policy)
        .must_be("Never when there is a podFailurePolicy", |policy| policy == "Never");
    check
        .that(spec.pod_replacement_policy())
        .one_of(&["Failed", "TerminatingOrFailed"])
        .when(has_failure_policy)
        .must_be("Failed when there is a podFailurePolicy", |policy| policy == "Failed");
}

fn check_indexes(spec: JobSpec<'_>, check: &mut Check) {
    let completions = spec.completions().opt().unwrap_or(1);
    let is_large = completions > MAX_INDEXES && spec.backoff_limit_per_index().is_set();
    let most = if is_large { MAX_INDEXES_OF_LARGE_JOB } else { MAX_INDEXES };
    // `completions` defaults to 1 only if `parallelism` is absent too.
    check.that(spec.completions()).when(spec.parallelism().is_set()).required();
    check.that(spec.parallelism()).within(0..=most);
    check.that(spec.max_failed_indexes()).within(0..=most.min(completions)).when(is_large).required();
    check.that(spec.backoff_limit_per_index()).when(spec.max_failed_indexes().is_set()).required();
}

/// A Job that was created with neither count has one completion, and keeps it when it is given a parallelism.
fn keep_defaults(new: &Document, old: &Document, edits: &mut Edits) {
    let completions = new.view::<Job<'_>>().spec().completions();
    let was = old.view::<Job<'_>>().spec();
    let had_no_count = !was.completions().is_set() && !was.parallelism().is_set();
    let may_hold_default = is_stored(old) && was.completions().opt() == Some(1);
    if had_no_count || may_hold_default {
        edits.fill(completions, 1);
    }
}

fn fill_defaults(object: &Document, edits: &mut Edits) {
    let spec = object.view::<Job<'_>>().spec();
    if !spec.parallelism().is_set() {
        edits.fill(spec.completions(), 1);
    }
    edits.fill(spec.parallelism(), 1);
    edits.fill(spec.completion_mode(), "NonIndexed");
    for pattern in spec.pod_failure_policy().rules().iter().flat_map(|rule| rule.on_pod_conditions()) {
        edits.fill(pattern.status(), "True");
    }
    fill_api_server_defaults(spec.template().spec(), edits);
    if !spec.manual_selector().get() {
        for key in NAME_LABELS.into_iter().chain(UID_LABELS) {
            edits.remove(spec.template().metadata().labels().entry(key));
        }
    }
}

fn check_change(new: &Document, old: &Document, check: &mut Check) {
    let new = new.view::<Job<'_>>().spec();
    let old = old.view::<Job<'_>>().spec();
    check.only_warn_if(old.ttl_seconds_after_finished().is_set(), |check| check_spec_change(new, old, check));
}

fn check_spec_change<'a>(new: JobSpec<'a>, old: JobSpec<'a>, check: &mut Check) {
    let remedy = &"give the Job a new name, or delete it first";
    let mutable = if old.suspend().get() { MUTABLE_WHILE_SUSPENDED } else { &[] };
    check.that(new.template()).advising(remedy).immutable_except(old.template(), mutable);
    if old.suspend().get() {
        check_pod_affinity_is_kept(new.template().spec().affinity(), old.template().spec().affinity(), check);
    }
    let is_manual = new.manual_selector().get();
    check.that(new.manual_selector()).when(old.manual_selector().get()).holds(is_manual, "cannot be turned off");
    check.that(new.selector()).when(is_manual).advising(remedy).immutable(old.selector());
    check.that(new.completion_mode()).advising(remedy).immutable(old.completion_mode());
    check.that(new.pod_failure_policy()).advising(remedy).immutable(old.pod_failure_policy());
    check.that(new.success_policy()).advising(remedy).immutable(old.success_policy());
    check.that(new.backoff_limit_per_index()).advising(remedy).immutable(old.backoff_limit_per_index());
    check.that(new.managed_by()).advising(remedy).immutable(old.managed_by());
    // An indexed Job can be scaled, by changing both counts to one number.
    let is_scaled = new.completion_mode() == "Indexed" && new.completions().opt() == new.parallelism().opt();
    check.that(new.completions()).when(!is_scaled).advising(remedy).immutable(old.completions());
}
