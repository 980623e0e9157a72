//! Tells whoever writes the label when it does less than they think, and records who takes it off.

use super::hooks::{CREATES, LABELLED, UPDATES, VOID_DELETES};
use super::label::{Effect, Level, Standing, Subject};
use super::{GATES, LABEL};
use crate::admission::{Check, Operation};
use crate::cluster::resources::{CRD, NAMESPACE};
use crate::formats::text::{nearest, quoted};
use crate::rules::{Action, Context, Done, Mode, Rule, Target, rule};

const ON_CREATE: Target = Target::creates(Target::ANY_KIND).through(&CREATES);
const ON_UPDATE: Target = Target::updates(Target::ANY_KIND).through(&UPDATES);
const MISSPELT_LABEL: &str = "policy.kruise.io/deletion-protection";

pub const VOID_LABEL: Rule = Rule {
    summary: "A protection label protects something",
    why: "A value other than `Always` or `Cascading` protects nothing, and nor does `Cascading` on a kind with no \
          replicas or contents. Both draw a warning when written and on delete. So does a label that an update adds \
          to an object whose controller owner voids it. In `enforce` mode, a write that sets a void value is denied.",
    targets: &[
        ON_CREATE,
        ON_UPDATE,
        Target::deletes(Target::ANY_KIND).through(&VOID_DELETES),
        Target::deletes(NAMESPACE).through(&LABELLED),
        Target::deletes(CRD).through(&LABELLED),
    ],
    gates: GATES,
    mode: Mode::Warn,
    action: Action::Validate(check_void),
    ..rule!("protection/void-label")
};

pub const PARTIAL_LABEL: Rule = Rule {
    summary: "A protection label covers every way of losing its object",
    why: "An eviction is not a deletion, so a labelled pod still goes when its node is drained: that takes a \
          PodDisruptionBudget. An object of a kind that is not in `searchedKinds` does not stop the deletion of its \
          namespace, which then destroys the rest and hangs. Each draws a warning when the label is added.",
    targets: &[ON_CREATE, ON_UPDATE],
    gates: GATES,
    mode: Mode::Warn,
    action: Action::Validate(check_partial),
    ..rule!("protection/partial-label")
};

pub const LABEL_REMOVAL: Rule = Rule {
    summary: "Lifting a protection is noticed",
    why: "An update that removes the label, weakens its value, or voids it with a controller owner draws a warning \
          and the audit annotation `protection-lifted`. In `enforce` mode, only exempt users can lift a protection.",
    targets: &[ON_UPDATE],
    gates: GATES,
    mode: Mode::Warn,
    action: Action::Validate(check_removal),
    ..rule!("protection/label-removal", old)
};

fn check_void(cx: &Context<'_>, check: &mut Check) -> Done {
    let (subject, is_delete) = (Subject::of(cx)?, cx.request.operation == Operation::Delete);
    let Some(effect) = subject.effect() else {
        if !is_delete {
            warn_of_near_misses(subject, check);
        }
        return Ok(());
    };
    let is_new = !is_delete && Subject::before(cx).is_none_or(|old| old.value() != subject.value());
    let remedy = match effect {
        Effect::UnknownValue => nearest(subject.label().get(), [Level::Always.name(), Level::Cascading.name()]),
        Effect::NothingToCount if is_new || is_delete => Some(Level::Always.name()),
        // Controllers create objects with inherited labels all day.
        Effect::Inherited if is_new && !cx.is_create() => None,
        Effect::NeverAdmitted | Effect::Protects(_) if is_new => None,
        _ => return Ok(()),
    };
    let added = match subject.standing(cx.settings) {
        Some(Standing::Void(why)) if is_new => check.deny(subject.label(), why),
        Some(Standing::Void(why) | Standing::Inherited(why)) => check.warn(subject.label(), why),
        _ => return Ok(()),
    };
    if let Some(value) = remedy.filter(|_| !is_delete) {
        added.remedy(format_args!("did you mean {value}?"));
    }
    Ok(())
}

/// No selector can bring these to wicket. They show in files, and on kinds that another rule judges.
fn warn_of_near_misses(subject: Subject<'_>, check: &mut Check) {
    let metadata = subject.metadata();
    let (annotation, misspelt) = (metadata.annotations().find(LABEL), metadata.labels().find(MISSPELT_LABEL));
    if let Some(annotation) = annotation.filter(|_| metadata.controller().is_none()) {
        check.warn(annotation, "protects nothing as an annotation").remedy("make it a label");
    }
    if let Some(misspelt) = misspelt.filter(|_| metadata.controller().is_none()) {
        check.warn(misspelt, "protects nothing").remedy(format_args!("did you mean {LABEL}?"));
    }
}

fn check_partial(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let is_added = subject.level().is_some() && Subject::before(cx).is_none_or(|old| old.level().is_none());
    if is_added && let Some(gap) = subject.gap(cx.settings) {
        check.deny(subject.label(), gap);
    }
    Ok(())
}

fn check_removal(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let Some((old, value)) = Subject::before(cx).and_then(|old| Some((old, old.value()?))) else { return Ok(()) };
    let change = match (old.level(), subject.level()) {
        (Some(was), Some(level)) if level < was => format!("{subject} goes from {was} protection to {level}"),
        (Some(was), None) => format!("{subject} loses its {was} protection, and can be deleted"),
        (None, _) if subject.value().is_none() => {
            format!("{subject} loses the label {LABEL}={}, which protected nothing", quoted(value))
        }
        _ => return Ok(()),
    };
    check.annotate("protection-lifted", &change);
    _ = if old.level().is_some() { check.deny_request(change) } else { check.warn_request(change) };
    Ok(())
}
