//! ImagePullJob, ImageListPullJob, and the AdvancedCronJobs that make ImageListPullJobs.

use super::types::{
    AdvancedCronJob, DEFAULT_PULL_SECONDS, ImageListPullJob, ImageListPullSpec, ImagePullJob, ImagePullSpec, PullSpec,
};
use crate::admission::Check;
use crate::document::{Edits, IntOrString, Text, View};
use crate::formats::image;
use crate::rules::metadata::check_selector;
use crate::rules::resources::{ADVANCED_CRON_JOB, IMAGE_LIST_PULL_JOB, IMAGE_PULL_JOB};
use crate::rules::{Action, Context, Difference, Done, Rule, Stop, Target, rule};

const FINALIZER: &str = "apps.kruise.io/deletion-protection";
const MAX_IMAGES: usize = 255;
const MAX_SCHEDULED_SECONDS: i64 = 24 * 60 * 60;

const PULLS: &[Target] = &[
    Target::writes(IMAGE_PULL_JOB),
    Target::writes(IMAGE_LIST_PULL_JOB),
    Target::writes(ADVANCED_CRON_JOB).only_version("v1beta1"),
];

pub const DEFAULTS: Rule = Rule {
    summary: "Fills in the policies of an ImagePullJob or an ImageListPullJob",
    why: "A job completes (`completionPolicy.type: Always`), and each pull has 600 seconds and 3 retries. An \
          ImagePullJob also gets `imagePullPolicy: IfNotPresent` and, when it is created as `v1alpha1`, the finalizer \
          `apps.kruise.io/deletion-protection`. An empty `selector.names` beside labels is dropped, since the \
          controller would read it as no node at all. Alone it stays, since `selector: {}` means every node.",
    targets: &[Target::writes(IMAGE_PULL_JOB), Target::writes(IMAGE_LIST_PULL_JOB)],
    action: Action::Mutate(fill_defaults),
    ..rule!("kruise/image-pull-defaults")
};

pub const IMAGES: Rule = Rule {
    summary: "An image pull names valid images",
    why: "A name that does not parse would fail on every node. Names are read as Docker reads them: \
          `[registry/]repository[:tag][@digest]`. A list holds from 1 to 255, with none repeated.",
    targets: PULLS,
    action: Action::Validate(check_images),
    ..rule!("kruise/image-pull-images")
};

pub const NODES: Rule = Rule {
    summary: "An image pull chooses its nodes in one way",
    why: "Nodes are chosen by `selector.names`, by the labels in `selector`, or by the pods that `podSelector` \
          matches. The controller follows only one of these. Names do not repeat, and label selectors are valid.",
    targets: PULLS,
    action: Action::Validate(check_nodes),
    ..rule!("kruise/image-pull-nodes")
};

pub const POLICY: Rule = Rule {
    summary: "An image pull's deadline, timeout and parallelism fit together",
    why: "A job that never completes takes no deadline or time to live. An ImagePullJob's deadline is at least the \
          timeout of one pull, and its `parallelism` is a number and not a percentage; a list whose ImagePullJobs \
          would be refused for that draws a warning. A scheduled pull completes, has a deadline of a day at most and \
          no time to live, and does not overlap the last one.",
    targets: PULLS,
    action: Action::Validate(check_policy),
    ..rule!("kruise/image-pull-policy")
};

pub const SECRETS: Rule = Rule {
    summary: "An ImagePullJob's pullSecrets do not change",
    why: "Kruise copies the Secrets to its daemon's namespace for the life of the job, and keeps the list fixed.",
    targets: &[Target::updates(IMAGE_PULL_JOB)],
    action: Action::Validate(check_secrets),
    ..rule!("kruise/image-pull-secrets", old)
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum PullKind {
    /// An ImagePullJob.
    Single,
    /// An ImageListPullJob.
    List,
    /// The template of an ImageListPullJob in an AdvancedCronJob.
    Scheduled,
}

/// An image pull, and the kind of object that describes it.
struct Pull<'a> {
    kind: PullKind,
    spec: PullSpec<'a>,
}

/// The pull that the object describes, if it describes one.
fn pull<'a>(cx: &Context<'a>) -> Result<Option<Pull<'a>>, Stop> {
    let kind = cx.by_kind(&[
        (IMAGE_PULL_JOB, PullKind::Single),
        (IMAGE_LIST_PULL_JOB, PullKind::List),
        (ADVANCED_CRON_JOB, PullKind::Scheduled),
    ])?;
    let spec = match kind {
        PullKind::Single => Some(*cx.object::<ImagePullJob<'a>>()?.spec()),
        PullKind::List => Some(*cx.object::<ImageListPullJob<'a>>()?.spec()),
        PullKind::Scheduled => cx.object::<AdvancedCronJob<'a>>()?.spec().pull_template(cx).map(|spec| *spec),
    };
    Ok(spec.map(|spec| Pull { kind, spec }))
}

fn fill_defaults(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let Some(Pull { kind, spec }) = pull(cx)? else { return Ok(()) };
    let finalizers = cx.document()?.metadata().finalizers();
    fill_policies(spec, edits);
    if kind == PullKind::Single {
        edits.fill(spec.image_pull_policy(), "IfNotPresent");
        if cx.is_create() && cx.version() == "v1alpha1" && !finalizers.contains(FINALIZER) {
            edits.push(finalizers, FINALIZER);
        }
    }
    drop_empty_names(spec, edits);
    Ok(())
}

pub fn fill_policies(spec: PullSpec<'_>, edits: &mut Edits) {
    edits.fill(spec.completion_policy().type_(), "Always");
    spec.pull_policy().fill_defaults(edits);
}

/// Removes an empty `selector.names` that stands beside labels, as Kruise does. Its controller would read it as no
/// node, whatever the labels say.
pub fn drop_empty_names(spec: PullSpec<'_>, edits: &mut Edits) {
    let selector = spec.selector();
    if selector.names().is_empty() && !selector.is_empty() {
        edits.remove(selector.names());
    }
}

fn check_images(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(Pull { kind, spec }) = pull(cx)? else { return Ok(()) };
    if kind == PullKind::Single {
        check_image(spec.cast::<ImagePullSpec<'_>>().image(), check);
        return Ok(());
    }
    let images = spec.cast::<ImageListPullSpec<'_>>().images();
    let count = images.len();
    let too_many = format_args!("must hold at most {MAX_IMAGES} images, not {count}");
    check.that(images).required().holds(count <= MAX_IMAGES, too_many);
    check.unique(images);
    for image in images {
        check_image(image, check);
    }
    Ok(())
}

fn check_image(name: Text<'_>, check: &mut Check) {
    if check.that(name).required().ok()
        && let Err(fault) = image::check(name.get())
    {
        check.deny(name, format_args!("{name} is not an image reference: {fault}"));
    }
}

fn check_nodes(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(Pull { spec, .. }) = pull(cx)? else { return Ok(()) };
    let selector = spec.selector();
    check.at_most_one(spec, &["selector", "podSelector"]);
    check.that(selector.names()).when(!selector.is_empty()).unset("beside matchLabels or matchExpressions");
    check.unique_by(selector.names().iter().map(|name| (name, name.get())));
    check_selector(*selector, check);
    check_selector(spec.pod_selector(), check);
    Ok(())
}

fn check_policy(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(Pull { kind, spec }) = pull(cx)? else { return Ok(()) };
    let completion = spec.completion_policy();
    if kind == PullKind::Scheduled {
        let concurrency = cx.object::<AdvancedCronJob<'_>>()?.spec().concurrency_policy();
        check.that(concurrency).holds(concurrency != "Allow", "must be Forbid or Replace for an image pull");
        check.that(completion.type_()).one_of(&["Always"]);
        check.that(completion.ttl_seconds_after_finished()).unset("on a schedule, whose history limits delete jobs");
        check
            .that(completion.active_deadline_seconds())
            .must_be(format_args!("at most {MAX_SCHEDULED_SECONDS}"), |seconds| seconds.get() <= MAX_SCHEDULED_SECONDS);
    } else {
        check.that(completion.type_()).one_of(&["Always", "Never"]);
        completion.check_limits(check);
    }

    // What Kruise lets pass in a list or a schedule, it refuses in the ImagePullJobs that come of it, so that draws a
    // warning. It compares a schedule's deadline only with a timeout that is written out, and not with the default.
    let has_timeout = spec.pull_policy().timeout_seconds().is_set();
    let is_lenient = kind == PullKind::List || (kind == PullKind::Scheduled && !has_timeout);
    check.only_warn_if(is_lenient || !cx.has(Difference::PullDeadline), |check| check_deadline(spec, check));
    check.only_warn_if(kind != PullKind::Single || !cx.has(Difference::PullParallelism), |check| {
        check_parallelism(spec.parallelism(), check);
    });
    check.as_warnings(|check| {
        check.that(spec.image_pull_policy()).one_of(&["Always", "IfNotPresent"]);
        check.that(spec.pull_policy().timeout_seconds()).at_least(0);
        check.that(spec.pull_policy().backoff_limit()).at_least(0);
    });
    Ok(())
}

fn check_deadline(spec: PullSpec<'_>, check: &mut Check) {
    let timeout = spec.pull_policy().timeout_seconds().opt().unwrap_or(DEFAULT_PULL_SECONDS);
    check
        .that(spec.completion_policy().active_deadline_seconds())
        .when(spec.completion_policy().type_() != "Never")
        .advising(&"raise it, or lower pullPolicy.timeoutSeconds")
        .must_be(format_args!("at least the timeout of one pull, {timeout}"), |deadline| deadline.get() >= timeout);
}

fn check_parallelism(parallelism: IntOrString<'_>, check: &mut Check) {
    let written_as_text = || parallelism.text()?.parse::<i32>().ok().map(i64::from);
    let count = parallelism.int().or_else(written_as_text);
    check.that(parallelism).must_be("a number of nodes, 0 or more", |_| count.is_some_and(|count| count >= 0));
}

fn check_secrets(cx: &Context<'_>, check: &mut Check) -> Done {
    let secrets = cx.object::<ImagePullJob<'_>>()?.spec().pull_secrets();
    if let Some(old) = cx.old::<ImagePullJob<'_>>() {
        cx.release().checks_since(Difference::FixedPullSecrets, check, |check| {
            check.that(secrets).advising(&"create another ImagePullJob").immutable(old.spec().pull_secrets());
        });
    }
    Ok(())
}
