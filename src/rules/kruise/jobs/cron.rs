//! AdvancedCronJob: a Job, a BroadcastJob or an ImageListPullJob on a schedule.

use super::types::{AdvancedCronJob, Job, JobSettings};
use super::{broadcast, image_pull};
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Edits, View, views};
use crate::formats::cron::{self, Due, TIME_ZONE};
use crate::rules::metadata::{check_annotations, check_labels};
use crate::rules::resources::ADVANCED_CRON_JOB;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const DEFAULTS: Rule = Rule {
    summary: "Fills in an AdvancedCronJob's concurrency and history limits",
    why: "Runs may overlap (`concurrencyPolicy: Allow`), except image pulls (`Replace`). Three successful jobs and \
          one failed job are kept, and `paused` is false. As in Kruise, an `imageListPullJobTemplate` gets an \
          ImagePullJob's defaults only while it has no `completionPolicy.type`.",
    targets: &[Target::writes(ADVANCED_CRON_JOB)],
    action: Action::Mutate(fill_defaults),
    ..rule!("kruise/advancedcronjob-defaults")
};

pub const SCHEDULE: Rule = Rule {
    summary: "An AdvancedCronJob's schedule, time zone and limits are valid",
    why: "A schedule is five cron fields, a shorthand like `@daily`, or `@every` and a duration. Weekdays run from 0 \
          to 6, and there is no `L`, `W` or `#`. The zone is an IANA name in its exact case, given in `timeZone` or \
          after `TZ=` but not both. The deadline and the history limits are not negative. A schedule that never comes \
          due, such as the 30th of February, draws a warning.",
    targets: &[Target::writes(ADVANCED_CRON_JOB)],
    action: Action::Validate(check_schedule),
    ..rule!("kruise/advancedcronjob-schedule")
};

pub const TEMPLATE: Rule = Rule {
    summary: "An AdvancedCronJob has exactly one template",
    why: "The template decides which kind of job each run makes; `imageListPullJobTemplate` needs `v1beta1`. Kruise \
          admits a template whose jobs will be refused when they come due, such as one with `restartPolicy: Always`. \
          wicket warns of the common causes.",
    targets: &[Target::writes(ADVANCED_CRON_JOB)],
    action: Action::Validate(check_template),
    ..rule!("kruise/advancedcronjob-template")
};

pub const IMMUTABLE: Rule = Rule {
    summary: "An AdvancedCronJob's jobTemplate or broadcastJobTemplate does not change",
    why: "Kruise lets only the schedule, the limits and an `imageListPullJobTemplate` be edited. Templates are \
          compared by value, after defaults, and without the fields that Kruise does not know.",
    targets: &[Target::updates(ADVANCED_CRON_JOB)],
    action: Action::Validate(check_immutable),
    ..rule!("kruise/advancedcronjob-immutable", old)
};

views! {
    /// A Job without its pod template, which has rules of its own.
    struct JobOutline { metadata: ObjectMeta, spec: SpecOutline }
    struct SpecOutline: JobSettings { template: Any }
}

fn fill_defaults(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let spec = cx.object::<AdvancedCronJob<'_>>()?.spec();
    let pull = spec.pull_template(cx);
    edits.fill(spec.concurrency_policy(), if pull.is_some() { "Replace" } else { "Allow" });
    edits.fill(spec.paused(), false);
    edits.fill(spec.successful_jobs_history_limit(), 3);
    edits.fill(spec.failed_jobs_history_limit(), 1);
    if let Some(pull) = pull {
        if !pull.completion_policy().type_().is_set() {
            image_pull::fill_policies(*pull, edits);
            edits.fill(pull.image_pull_policy(), "IfNotPresent");
        }
        image_pull::drop_empty_names(*pull, edits);
    }
    Ok(())
}

fn check_schedule(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<AdvancedCronJob<'_>>()?.spec();
    let schedule = spec.schedule();
    let zone = spec.time_zone();
    match cron::parse(schedule.get()) {
        Err(problem) => {
            check.deny(schedule, problem);
        }
        Ok(Due::Never) => {
            check.warn(schedule, format_args!("{schedule} never comes due"));
        }
        Ok(Due::Sometimes) => {}
    }
    if zone.is_set() {
        let is_zoned = schedule.get().contains("TZ");
        check.that(schedule).advising(&"keep one").holds(!is_zoned, "names a time zone, and so does timeZone");
        if !TIME_ZONE.accepts(zone.get()) {
            let denial = check.deny(zone, format_args!("must be {}, not {zone}", TIME_ZONE.expected));
            if let Some(nearest) = cron::nearest_zone(zone.get()) {
                denial.remedy(format_args!("did you mean {nearest}?"));
            }
        }
    }
    check.that(spec.concurrency_policy()).one_of(&["Allow", "Forbid", "Replace"]);
    check.that(spec.starting_deadline_seconds()).at_least(0);
    check.that(spec.successful_jobs_history_limit()).at_least(0);
    check.that(spec.failed_jobs_history_limit()).at_least(0);
    Ok(())
}

fn check_template(cx: &Context<'_>, check: &mut Check) -> Done {
    let template = cx.object::<AdvancedCronJob<'_>>()?.spec().template();
    if cx.version() == "v1alpha1" {
        check.exactly_one(template, &["jobTemplate", "broadcastJobTemplate"]);
        check.as_warnings(|check| {
            check.that(template.image_list_pull_job_template()).unset("before v1beta1");
        });
    } else {
        check.exactly_one(template, &["jobTemplate", "broadcastJobTemplate", "imageListPullJobTemplate"]);
    }
    check.as_warnings(|check| {
        if let Some(job) = template.job_template().if_set() {
            check_job(job, check);
        }
        if let Some(job) = template.broadcast_job_template().if_set() {
            broadcast::check_spec(job.spec(), check);
        }
    });
    Ok(())
}

/// Checks for the common reasons why Kubernetes refuses a Job.
fn check_job(job: Job<'_>, check: &mut Check) {
    let spec = job.spec();
    check.known_fields(job.cast::<JobOutline<'_>>(), "is not a field that Kruise knows, so its jobs will not have it");
    check_labels(job.metadata().labels(), check);
    check_annotations(job.metadata().annotations(), check);
    for count in [spec.parallelism(), spec.completions(), spec.backoff_limit(), spec.ttl_seconds_after_finished()] {
        check.that(count).at_least(0);
    }
    check.that(spec.active_deadline_seconds()).at_least(0);
    check.that(spec.completion_mode()).one_of(&["NonIndexed", "Indexed"]);
    broadcast::check_pods_finish(spec.template(), check);
}

fn check_immutable(cx: &Context<'_>, check: &mut Check) -> Done {
    let new = cx.object::<AdvancedCronJob<'_>>()?.spec().template();
    let Some(old) = cx.old::<AdvancedCronJob<'_>>().map(|old| old.spec().template()) else { return Ok(()) };
    let remedy = &"delete the AdvancedCronJob and create it again";
    check.that(new.job_template()).advising(remedy).immutable(old.job_template());
    check.that(new.broadcast_job_template()).advising(remedy).immutable(old.broadcast_job_template());
    Ok(())
}
