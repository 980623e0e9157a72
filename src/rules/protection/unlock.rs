//! The annotation that lets a protected object be deleted for a while.

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::time::Duration;

use jiff::Timestamp;

use super::address::{ObjectAddress, kubectl};
use super::kinds::is_kubernetes_controller;
use super::subject::Subject;
use super::{GATES, ProtectionOptions, UNLOCK_UNTIL, UNLOCKED_BY, hooks, policy_hooks};
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::formats::text::quoted;
use crate::formats::time;
use crate::rules::{Action, Context, Done, Rule, Survey, Target, rule};

/// How long the command in a denial unlocks for, unless `maxUnlock` is shorter.
const SUGGESTED: Duration = Duration::from_secs(15 * 60);

pub const UNLOCK: Rule = Rule {
    summary: "An unlock ends at a valid time, at most `maxUnlock` ahead",
    why: "The annotation `wicket.internal/unlock-until` lets a protected object be deleted until an RFC 3339 time. A \
          time more than `maxUnlock` ahead is refused when it is set or changed. It would unlock nothing today, and \
          then come due when nobody expects it. A value that is not a time draws a warning.",
    targets: &[
        Target::writes(Target::ANY_KIND).with_subresources().through(&hooks::UNLOCKS),
        Target::writes(Target::ANY_KIND).through(&policy_hooks::UNLOCKS),
    ],
    gates: GATES,
    fails_open: true,
    action: Action::Validate(check_unlock),
    surveys: &[Survey::Objects(Action::Validate(survey))],
    ..rule!("protection/unlock")
};

/// What the annotation amounts to at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlock {
    Absent,
    NotATime,
    Expired,
    Open(Timestamp),
    TooFarAhead,
}

impl Unlock {
    pub fn at(moment: Timestamp, metadata: ObjectMeta<'_>, options: &ProtectionOptions) -> Self {
        let Some(text) = metadata.annotation(UNLOCK_UNTIL) else { return Self::Absent };
        let Some(until) = time::parse(text) else { return Self::NotATime };
        match Duration::try_from(until.duration_since(moment)) {
            Ok(left) if left > options.max_unlock => Self::TooFarAhead,
            Ok(left) if !left.is_zero() => Self::Open(until),
            _ => Self::Expired,
        }
    }

    pub fn now(metadata: ObjectMeta<'_>, options: &ProtectionOptions) -> Self {
        // Most objects have no unlock, and need not read the clock.
        if metadata.annotation(UNLOCK_UNTIL).is_none() {
            return Self::Absent;
        }
        Self::at(Timestamp::now(), metadata, options)
    }

    /// Whether it lets the object be deleted.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open(_))
    }
}

/// Whether the deletion of `deleted` began while the unlock on `unlocked` was open. The two may be one object.
pub fn deletion_began_under_unlock(
    deleted: ObjectMeta<'_>,
    unlocked: ObjectMeta<'_>,
    options: &ProtectionOptions,
) -> bool {
    deleted.deletion_timestamp().opt().is_some_and(|began| Unlock::at(began, unlocked, options).is_open())
}

/// The person who wrote the object's unlock, if it is open now. Kubernetes' controllers only copy annotations, so an
/// unlock that one of them wrote has no such person.
pub fn unlocker<'a>(metadata: ObjectMeta<'a>, options: &ProtectionOptions) -> Option<&'a str> {
    let user = metadata.annotation(UNLOCKED_BY)?;
    if Unlock::now(metadata, options).is_open() && !is_kubernetes_controller(user) { Some(user) } else { None }
}

/// Whether someone else has unlocked the object, and the user of this request is a person.
pub fn is_seconded(metadata: ObjectMeta<'_>, cx: &Context<'_>) -> bool {
    !is_kubernetes_controller(cx.user())
        && unlocker(metadata, &cx.settings.protection).is_some_and(|person| person != cx.user())
}

/// The command that unlocks `objects`, with its time filled in.
pub fn command(objects: &[impl Borrow<ObjectAddress>], options: &ProtectionOptions) -> impl Display {
    let until = Timestamp::now().saturating_add(SUGGESTED.min(options.max_unlock)).unwrap_or_default();
    fmt::from_fn(move |f| kubectl("annotate", objects, format_args!("--overwrite {UNLOCK_UNTIL}={until:.0}")).fmt(f))
}

/// Records in the audit log that the request goes ahead under the unlock of `unlocked`.
pub fn note_use(unlocked: impl Display, cx: &Context<'_>, check: &mut Check) {
    if cx.is_delete() {
        check.annotate("deleted-under-unlock", format_args!("{unlocked} is unlocked"));
    }
}

fn check_unlock(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let Some(until) = subject.metadata().annotation(UNLOCK_UNTIL) else { return Ok(()) };
    if Subject::before(cx).is_some_and(|old| old.metadata().annotation(UNLOCK_UNTIL) == Some(until)) {
        return Ok(());
    }
    if let Unlock::Open(end) = Unlock::now(subject.metadata(), &cx.settings.protection) {
        check.annotate("unlocked", format_args!("{subject} is unlocked until {}", time::in_seconds(end)));
    }
    // A Deployment's controller copies annotations to its ReplicaSets, and would be stuck on a refusal.
    let is_copied = is_kubernetes_controller(cx.user());
    check.only_warn_if(is_copied, |check| check_time(subject, &cx.settings.protection, check));
    Ok(())
}

fn survey(cx: &Context<'_>, check: &mut Check) -> Done {
    check_time(Subject::of(cx)?, &cx.settings.protection, check);
    Ok(())
}

/// Reports an unlock that is not a time, or is too far ahead.
fn check_time(subject: Subject<'_>, options: &ProtectionOptions, check: &mut Check) {
    let until = subject.metadata().annotations().entry(UNLOCK_UNTIL);
    let added = match Unlock::now(subject.metadata(), options) {
        Unlock::NotATime => {
            check.warn(until, format_args!("unlocks nothing: {} is not an RFC 3339 time", quoted(until.get())))
        }
        Unlock::TooFarAhead => {
            let limit = jiff::SignedDuration::try_from(options.max_unlock).unwrap_or_default();
            check.deny_request(format_args!(
                "the {UNLOCK_UNTIL} of {subject} is more than {limit:#} ahead, so it unlocks nothing now and will come \
                 due later"
            ))
        }
        Unlock::Absent | Unlock::Expired | Unlock::Open(_) => return,
    };
    added
        .remedy(format_args!("remove it, or run `{}`", command(&[subject.address()], options)))
        .remedy_in_files("remove it");
}
