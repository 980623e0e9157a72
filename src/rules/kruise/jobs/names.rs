//! The metadata of jobs whose names go into the labels of their pods.

use crate::admission::Check;
use crate::admission::meta::Object;
use crate::formats::names::DNS_LABEL;
use crate::rules::metadata::{check_finalizer_domains, check_object_meta};
use crate::rules::resources::{ADVANCED_CRON_JOB, BROADCAST_JOB};
use crate::rules::{Action, Context, Done, Rule, Target, rule};

/// The longest name of an AdvancedCronJob that leaves room, in a DNS label, for a dash and a Unix time.
const MAX_CRON_NAME: usize = 52;

pub const NAMES: Rule = Rule {
    summary: "A BroadcastJob or an AdvancedCronJob is named with a DNS label",
    why: "The name becomes a label of the job's pods, so it has no dot and at most 63 characters. An AdvancedCronJob \
          adds 11 more to name each run, so one over 52 draws a warning. As in Kruise, its finalizers need a domain \
          on update only.",
    targets: &[Target::writes(BROADCAST_JOB), Target::writes(ADVANCED_CRON_JOB)],
    action: Action::Validate(check_names),
    ..rule!("kruise/job-metadata")
};

fn check_names(cx: &Context<'_>, check: &mut Check) -> Done {
    let metadata = cx.object::<Object<'_>>()?.metadata();
    let is_cron = cx.request.kind.kind == ADVANCED_CRON_JOB.kind;
    if is_cron && !cx.is_create() {
        check_finalizer_domains(metadata, check);
        return Ok(());
    }
    check_object_meta(metadata, DNS_LABEL, check);
    // Unlike Kubernetes, Kruise counts a prefix's last dash.
    check.that(metadata.generate_name()).no_longer_than(63);
    if is_cron && !check.has_denied() && metadata.name().get().len() > MAX_CRON_NAME {
        check
            .warn(metadata.name(), "leaves no room for the time in the names of its jobs")
            .remedy(format_args!("keep it to {MAX_CRON_NAME} characters"));
    }
    Ok(())
}
