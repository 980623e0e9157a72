//! Tells whoever writes the label when it does less than they think.

use super::hooks::{CREATES, LABELLED, UPDATES, VOID_DELETES};
use super::kinds::is_workload_controller;
use super::label::{Effect, ProtectionLevel};
use super::search_plan::configured_kinds;
use super::subject::Subject;
use super::volume::{self, PersistentVolume, VOLUME};
use super::{GATES, LABEL};
use crate::admission::Check;
use crate::cluster::is_built_in_group;
use crate::formats::text::{listed, nearest, shell_word};
use crate::rules::resources::{CRD, NAMESPACE, PERSISTENT_VOLUME, POD};
use crate::rules::{Action, Context, Done, Mode, Rule, Survey, Target, rule};

const ON_CREATE: Target = Target::creates(Target::ANY_KIND).through(&CREATES);
const ON_UPDATE: Target = Target::updates(Target::ANY_KIND).with_subresources().through(&UPDATES);

pub const VOID_LABEL: Rule = Rule {
    summary: "A protection label protects something",
    why: "A value other than `Always` or `Cascading` protects nothing, and nor does `Cascading` on a kind with no \
          replicas or contents. Both draw a warning when written and on delete. So does a label that an update adds \
          to a disposable object. `check` and `scan` also warn of a key that is nearly the label's, and of the key as \
          an annotation. In `enforce` mode, a write that sets a void value is denied.",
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
    surveys: &[Survey::Objects(Action::Validate(survey_void))],
    ..rule!("protection/void-label")
};

pub const PARTIAL_LABEL: Rule = Rule {
    summary: "A protection label covers every way of losing its object",
    why: "An eviction is not a deletion, so a labelled pod still goes when its node is drained: that takes a \
          PodDisruptionBudget. With `protection/memory` off, an object of a kind that is not searched does not stop \
          the deletion of its namespace. With `protection/volume` off, a volume goes with its claim. Each draws a \
          warning when the label is added.",
    targets: &[ON_CREATE, ON_UPDATE],
    gates: GATES,
    mode: Mode::Warn,
    action: Action::Validate(check_partial),
    surveys: &[Survey::Objects(Action::Validate(check_partial))],
    ..rule!("protection/partial-label")
};

fn check_void(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let options = &cx.settings.protection;
    let Some(effect) = subject.effect(options) else {
        if !cx.is_delete() {
            warn_of_near_misses(subject, check);
        }
        return Ok(());
    };
    let is_new = !cx.is_delete() && Subject::before(cx).is_none_or(|old| old.label_value() != subject.label_value());
    let is_worth_saying = match effect {
        Effect::UnknownValue => is_new || cx.request.sub_resource.is_empty(),
        Effect::NothingToCount => is_new || cx.is_delete(),
        // Controllers create objects with inherited labels all the time, so only an update draws a warning.
        Effect::Inherited => is_new && !cx.is_create(),
        Effect::NeverAdmitted | Effect::Protects(_) => is_new,
    };
    if !is_worth_saying {
        return Ok(());
    }
    let Some(why) = subject.why_void(options) else { return Ok(()) };
    let finding = if is_new && effect != Effect::Inherited {
        check.deny(subject.label(), why)
    } else {
        check.warn(subject.label(), why)
    };
    if !cx.is_delete()
        && let Some(value) = meant_value(subject, effect)
    {
        finding.remedy(format_args!("did you mean {value}?"));
    }
    Ok(())
}

/// The value that whoever wrote a void label most likely meant.
fn meant_value(subject: Subject<'_>, effect: Effect) -> Option<&'static str> {
    match effect {
        Effect::UnknownValue => nearest(subject.label().get(), ProtectionLevel::ALL.map(ProtectionLevel::name)),
        Effect::NothingToCount => Some(ProtectionLevel::Always.name()),
        Effect::Inherited | Effect::NeverAdmitted | Effect::Protects(_) => None,
    }
}

fn survey_void(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let options = &cx.settings.protection;
    let Some(effect) = subject.effect(options) else {
        warn_of_near_misses(subject, check);
        return Ok(());
    };
    let Some(why) = subject.why_void(options) else { return Ok(()) };
    if effect == Effect::Inherited {
        check.note(subject.label(), why);
    } else {
        check.warn(subject.label(), why);
    }
    Ok(())
}

/// Warns of a key that is nearly the label's, and of the label's key as an annotation. No selector can bring such an
/// object to wicket, so these show only in files, in a scan, and on kinds that another rule judges.
fn warn_of_near_misses(subject: Subject<'_>, check: &mut Check) {
    let metadata = subject.metadata();
    if metadata.controller().is_some() || subject.follows_a_service() {
        return;
    }
    if let Some(annotation) = metadata.annotations().find(LABEL) {
        check.warn(annotation, "protects nothing as an annotation").remedy("make it a label");
    }
    for (key, _) in metadata.labels().pairs().filter(|(key, _)| is_near_miss(key)) {
        check.warn(metadata.labels().entry(key), "protects nothing").remedy(format_args!("did you mean {LABEL}?"));
    }
}

/// Whether `key` is a typo of the label's key, or is its name under another of Kruise's prefixes or under none.
fn is_near_miss(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("", key));
    let is_meant_for_kruise = prefix.is_empty() || prefix.contains("kruise");
    // `nearest` is costly, so the cheap tests that most keys fail come before it.
    if is_meant_for_kruise
        && name.starts_with(['d', 'D'])
        && nearest(name, ["delete-protection", "deletion-protection"]).is_some()
    {
        return true;
    }
    key.len().abs_diff(LABEL.len()) <= 3 && key.starts_with(['p', 'P']) && nearest(key, [LABEL]).is_some()
}

fn check_partial(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let options = &cx.settings.protection;
    let is_added =
        subject.level(options).is_some() && Subject::before(cx).is_none_or(|old| old.level(options).is_none());
    if !is_added {
        return Ok(());
    }
    let gaps = gaps(subject, cx);
    if !gaps.is_empty() {
        // A controller that releases a pod brings its label into force, and would be stuck on a refusal.
        let is_controllers_update = Subject::before(cx).is_some() && is_workload_controller(cx);
        let problem = format!("does not stop {}", listed(gaps, "or"));
        check.only_warn_if(is_controllers_update, |check| _ = check.deny(subject.label(), problem));
    }
    Ok(())
}

/// The ways of losing a protected object that its label does not stop.
fn gaps(subject: Subject<'_>, cx: &Context<'_>) -> Vec<String> {
    let mut gaps = Vec::new();
    if subject.is(POD) {
        gaps.push("an eviction, which takes a PodDisruptionBudget".to_owned());
    }
    let goes_with_claim =
        subject.is(PERSISTENT_VOLUME) && subject.document.view::<PersistentVolume<'_>>().goes_with_its_claim();
    if volume::is_being_reclaimed(subject) {
        gaps.push("the reclaiming of its data, as its claim is gone".to_owned());
    } else if goes_with_claim && cx.severity_under(&VOLUME).is_none() {
        gaps.push("the deletion of its claim, as protection/volume is off".to_owned());
    }
    gaps.extend(gap_in_search(subject, cx));
    gaps
}

/// The deletion of the namespace or the CRD of `subject`, if wicket would neither find nor remember the object then.
fn gap_in_search(subject: Subject<'_>, cx: &Context<'_>) -> Option<String> {
    // Files stand for a cluster in which wicket has its memory.
    let has_memory = cx.cluster.records().is_some() || !cx.request.is_from_api_server();
    let is_remembered = cx.settings.protection.remembers && has_memory;
    let holder = match subject.namespace() {
        "" if is_built_in_group(subject.group) => return None,
        "" => "CRD",
        _ => "namespace",
    };
    if is_remembered || configured_kinds(cx.settings).iter().any(|kind| subject.is_named(&kind.name)) {
        return None;
    }
    Some(format!("the {holder}'s deletion, as kind {} is not in searchedKinds", shell_word(subject.kind)))
}
