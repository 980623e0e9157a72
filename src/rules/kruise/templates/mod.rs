//! The checks and defaults that the six kinds with a pod template share.
//!
//! `places` finds each [`Template`] of an object, and says how Kruise treats it. The rules here hand those templates to
//! Kubernetes' own checks and defaults, which are in `pod_spec`.

mod legacy_volumes;
mod places;
#[cfg(test)]
mod tests;

pub use legacy_volumes::fill_legacy_volumes;
use places::{Checked, Template, each_template, is_unchanged};

use crate::admission::Check;
use crate::document::Edits;
use crate::rules::resources::{
    ADVANCED_CRON_JOB, ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, BROADCAST_JOB, CLONE_SET, UNITED_DEPLOYMENT,
};
use crate::rules::{Action, Context, Done, Gate, Mode, Rule, Stop, Target, pod_spec, rule};

pub const RULES: &[&Rule] = &[&DEFAULTS, &TYPES, &POD_TEMPLATE, &UNCHECKED, &UNKNOWN_FIELDS];

const ALL_KINDS: &[Target] = &[
    Target::writes(CLONE_SET),
    Target::writes(ADVANCED_STATEFUL_SET),
    Target::writes(ADVANCED_DAEMON_SET),
    Target::writes(UNITED_DEPLOYMENT),
    Target::writes(BROADCAST_JOB),
    Target::writes(ADVANCED_CRON_JOB),
];

const DEFAULTS: Rule = Rule {
    summary: "Pod and claim templates get the defaults that Kruise stores",
    why: "Kruise's controllers hash a template to tell whether its pods are current, so a template that lacked one of \
          these defaults would restart every pod. They are Kubernetes' own, except that a container pulls `Always` \
          whatever its tag. An update that leaves `spec.template` alone gets none, nor does anything with the gate \
          `TemplateNoDefaults`. A DaemonSet is stored as written, as is every template of a UnitedDeployment but \
          `statefulSetTemplate`.",
    targets: &[
        Target::writes(CLONE_SET),
        Target::writes(ADVANCED_STATEFUL_SET),
        Target::writes(UNITED_DEPLOYMENT),
        Target::writes(BROADCAST_JOB),
        Target::writes(ADVANCED_CRON_JOB),
    ],
    action: Action::Mutate(fill_defaults),
    ..rule!("kruise/template-defaults")
};

const TYPES: Rule = Rule {
    summary: "Each value in a pod or claim template has the right JSON type",
    why: "Kruise's CRDs have no schema for templates, so the API server stores a number where a string belongs. \
          Kruise's controllers then cannot decode the list that holds the object, and stop for that kind in the whole \
          cluster.",
    targets: ALL_KINDS,
    action: Action::Validate(check_types),
    ..rule!("kruise/template-types")
};

const POD_TEMPLATE: Rule = Rule {
    summary: "A pod template passes Kubernetes' own checks",
    why: "Without this, a faulty template is stored and its pods never appear. The checks are those of Kubernetes \
          1.32: containers, ports, environment, resources, probes, volumes and mounts, scheduling, security contexts \
          and DNS. A default counts as set whether or not it is stored, and a claim template counts as a volume. As in \
          Kruise, a StatefulSet's template has only its labels and annotations checked, and a UnitedDeployment's \
          `cloneSetTemplate` nothing: `kruise/unchecked-pod-template` covers the rest.",
    targets: ALL_KINDS,
    action: Action::Validate(check_as_kruise_does),
    ..rule!("kruise/pod-template")
};

const UNCHECKED: Rule = Rule {
    summary: "The templates that Kruise does not check pass Kubernetes' checks too",
    why: "Kruise accepts any pod spec in a StatefulSet, and in a UnitedDeployment's `statefulSetTemplate`, \
          `advancedStatefulSetTemplate` and `cloneSetTemplate`. The fault shows only later, when the pods are refused. \
          This runs the checks of `kruise/pod-template` on them.",
    targets: &[Target::writes(ADVANCED_STATEFUL_SET), Target::writes(UNITED_DEPLOYMENT)],
    mode: Mode::Warn,
    action: Action::Validate(check_what_kruise_skips),
    ..rule!("kruise/unchecked-pod-template")
};

const UNKNOWN_FIELDS: Rule = Rule {
    summary: "A pod or claim template has only fields that Kruise knows",
    why: "Kruise reads templates with the types of Kubernetes 1.32 at most. A field that is misspelt, misplaced or newer \
          never reaches a pod. kruise-manager drops it without a word; wicket keeps it, and names the field that was \
          probably meant.",
    targets: ALL_KINDS,
    mode: Mode::Warn,
    action: Action::Validate(check_fields_are_known),
    ..rule!("kruise/template-unknown-fields")
};

/// Like [`each_template`], but it passes over an object with a value of the wrong type, which another rule denies.
fn each_well_typed<'a>(cx: &Context<'a>, visit: impl FnMut(Template<'a>)) -> Done {
    match each_template(cx, visit) {
        Err(Stop::Misfit(_)) => Ok(()),
        done => done,
    }
}

fn fill_defaults(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let new = cx.document()?;
    if cx.gate(Gate::TemplateNoDefaults) {
        return Ok(());
    }
    if let Some(old) = cx.old_document()
        && is_unchanged(cx, new, old)?
    {
        return Ok(());
    }
    each_well_typed(cx, |template| {
        if template.stores_defaults {
            pod_spec::fill_defaults(template.pod.spec(), edits);
            fill_legacy_volumes(template.pod.spec().volumes(), cx.release(), edits);
            for claim in template.claims.iter() {
                pod_spec::fill_claim_template(claim, edits);
            }
        }
    })
}

/// [`each_template`] denies a value of the wrong type before it visits any template, so the visit has nothing to do.
fn check_types(cx: &Context<'_>, _: &mut Check) -> Done {
    each_template(cx, |_| {})
}

fn check_as_kruise_does(cx: &Context<'_>, check: &mut Check) -> Done {
    each_template(cx, |Template { pod, claims, checked, .. }| match checked {
        Checked::Whole => pod_spec::check_template(pod, claims, cx.release(), check),
        Checked::Metadata => pod_spec::check_template_metadata(pod, cx.release(), check),
        Checked::Nothing => {}
    })
}

fn check_what_kruise_skips(cx: &Context<'_>, check: &mut Check) -> Done {
    each_well_typed(cx, |Template { pod, claims, checked, .. }| match checked {
        Checked::Whole => {}
        Checked::Metadata => pod_spec::check_template_spec(pod, claims, cx.release(), check),
        Checked::Nothing => pod_spec::check_template(pod, claims, cx.release(), check),
    })
}

fn check_fields_are_known(cx: &Context<'_>, check: &mut Check) -> Done {
    const PROBLEM: &str = "Kruise does not know this field, and will ignore it";
    each_well_typed(cx, |template| {
        check.known_fields(template.pod, PROBLEM);
        for claim in template.claims.iter() {
            check.known_fields(claim, PROBLEM);
        }
    })
}
