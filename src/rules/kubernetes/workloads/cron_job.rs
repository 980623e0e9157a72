//! CronJobs.

use super::job::{JobSpec, check_job_spec};
use crate::admission::Check;
use crate::document::{View, views};
use crate::formats::cron::{self, TIME_ZONE};
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite};
use crate::rules::kubernetes::writes;
use crate::rules::{Action, Rule, resources, rule};

pub const CRON_JOB: Rule = Rule {
    summary: "A CronJob has a valid schedule, time zone and Job",
    why: "The schedule has five fields or is like `@daily`, and the time zone goes in `timeZone`. The name leaves room \
          for the suffix of each Job.",
    targets: &[writes(resources::CRON_JOB)],
    action: Action::Validate(|cx, check| KindChecks::new(CronJob::SHAPE, validate).judge(cx, check)),
    ..rule!("kubernetes/cronjob")
};

/// A Job's name has at most 63 characters, and the controller adds 11 to the CronJob's.
const MAX_NAME_LENGTH: usize = 52;

views! {
    struct CronJob { spec: Spec }
    struct Spec {
        schedule: Text, time_zone: Text = pointer, starting_deadline_seconds: Int64 = pointer, concurrency_policy: Text,
        job_template: JobTemplate, successful_jobs_history_limit: Int32 = pointer,
        failed_jobs_history_limit: Int32 = pointer,
    }
    struct JobTemplate { spec: JobSpec }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let spec = write.object::<CronJob<'_>>().spec();
    let name = write.object.metadata().name();
    write.standard.late_checks(check, |check| _ = check.that(name).no_longer_than(MAX_NAME_LENGTH));
    check_schedule(spec, write.old::<CronJob<'_>>().map(|old| old.spec()), check);
    check.that(spec.concurrency_policy()).one_of(&["Allow", "Forbid", "Replace"]);
    check.that(spec.starting_deadline_seconds()).at_least(0);
    check.that(spec.successful_jobs_history_limit()).at_least(0);
    check.that(spec.failed_jobs_history_limit()).at_least(0);

    let job = spec.job_template().spec();
    check_job_spec(job, write.standard, check);
    check.that(job.selector()).unset("in a CronJob");
    check.that(job.manual_selector()).holds(!job.manual_selector().get(), "cannot be true in a CronJob");
    // A template gets none of a Job's defaults.
    check.that(job.completions()).when(job.completion_mode() == "Indexed").required();
}

fn check_schedule<'a>(spec: Spec<'a>, old: Option<Spec<'a>>, check: &mut Check) {
    let schedule = spec.schedule();
    if check.that(schedule).required().ok()
        && let Err(problem) = cron::parse(schedule.get())
    {
        check.deny(schedule, problem);
    }
    let zone = spec.time_zone();
    // A schedule could once name a zone with `TZ=`, and one that already does may go on doing so.
    let may_name_zone = !zone.is_set() && old.is_some_and(|old| old.schedule().get().contains("TZ"));
    check
        .that(schedule)
        .advising(&"use timeZone")
        .holds(may_name_zone || !schedule.get().contains("TZ"), "cannot name a time zone");
    let is_new_zone = old.is_none_or(|old| !old.time_zone().same(zone));
    if zone.is_set() && is_new_zone && !TIME_ZONE.accepts(zone.get()) {
        let denial = check.deny(zone, format_args!("must be {}, not {zone}", TIME_ZONE.expected));
        if let Some(real) = cron::nearest_zone(zone.get()) {
            denial.remedy(format_args!("did you mean {real}?"));
        }
    }
}
