//! Notices who lifts the protection of a label.

use super::hooks::{UNLOCKS, UPDATES};
use super::kinds::is_workload_controller;
use super::subject::Subject;
use super::{GATES, LABEL, UNLOCK_UNTIL};
use crate::admission::{Check, Severity};
use crate::formats::text::{listed, quoted};
use crate::rules::{Action, Context, Done, Mode, Rule, Target, rule};

pub static LABEL_REMOVAL: Rule = Rule {
    summary: "Lifting a protection is noticed",
    why: "An update that removes the label, weakens its value, or voids it with a controller draws a warning and the \
          audit annotation `protection-lifted`, also through a subresource such as `status`. In `enforce` mode, only \
          exempt users can lift or unlock it. A controller of Kubernetes or Kruise may still adopt the object.",
    targets: &[
        Target::updates(Target::ANY_KIND).with_subresources().through(&UPDATES),
        Target::updates(Target::ANY_KIND).with_subresources().through(&UNLOCKS),
    ],
    gates: GATES,
    mode: Mode::Warn,
    action: Action::Validate(check_removal),
    ..rule!("protection/label-removal", old)
};

fn check_removal(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let options = &cx.settings.protection;
    let Some(old) = Subject::before(cx) else { return Ok(()) };
    let Some(old_value) = old.label_value() else { return Ok(()) };
    let old_level = old.level(options);
    if old_level.is_some() {
        check_unlock(subject, old, cx, check);
    }
    let change = match (old_level, subject.level(options)) {
        (Some(was), Some(level)) if level < was => format!("{subject} goes from {was} protection to {level}"),
        (Some(was), None) => format!("{subject} loses its {was} protection, and can be deleted"),
        (None, _) if subject.label_value().is_none() => {
            format!("{subject} loses the label {LABEL}={}, which protected nothing", quoted(old_value))
        }
        _ => return Ok(()),
    };
    check.annotate("protection-lifted", &change);
    let is_adoption = subject.label_value() == Some(old_value) && is_workload_controller(cx);
    if old_level.is_none() || is_adoption {
        check.warn_request(change);
    } else if is_enforced(cx) {
        check.deny_request(change).remedy(who_may_lift(cx));
    } else {
        check.deny_request(change);
    }
    Ok(())
}

/// Refuses an unlock where only exempt users may lift the label, since it would be a way round that. In any other mode,
/// `protection/unlock` writes the audit line.
fn check_unlock(subject: Subject<'_>, old: Subject<'_>, cx: &Context<'_>, check: &mut Check) {
    let until = subject.metadata().annotation(UNLOCK_UNTIL);
    let is_written = until.is_some() && until != old.metadata().annotation(UNLOCK_UNTIL);
    if is_written && !is_workload_controller(cx) && is_enforced(cx) {
        check.deny_request(format_args!("an unlock would lift the protection of {subject}")).remedy(who_may_lift(cx));
    }
}

/// Whether this rule denies the request, given its mode and the exemptions.
fn is_enforced(cx: &Context<'_>) -> bool {
    cx.severity_under(&LABEL_REMOVAL) == Some(Severity::Error)
}

fn who_may_lift(cx: &Context<'_>) -> String {
    match cx.enforcement.exempt_people(&LABEL_REMOVAL, cx.request).as_slice() {
        [] => format!("nobody may lift it until wicket's configuration exempts them from {}", LABEL_REMOVAL.id),
        exempt => format!("only {} may lift it", listed(exempt, "or")),
    }
}
