//! Keeps one person from getting round `secondPerson`, by forging the record of who unlocked or by changing labels.

use super::inquiry::Inquiry;
use super::kinds::{is_kubernetes_controller, is_workload_controller};
use super::obstacle::Obstacle;
use super::policy_hooks::{NAMESPACE_RELABELS, RELABELS, UNLOCK_RECORDS, UNLOCKERS};
use super::subject::Subject;
use super::unlock::is_seconded;
use super::way_out::WayOut;
use super::{GATES, ProtectionPolicy, UNLOCK_UNTIL, UNLOCKED_BY};
use crate::admission::Check;
use crate::cluster::{Compiled, Lookup};
use crate::document::Edits;
use crate::rules::namespace_labels::NamespaceLabels;
use crate::rules::resources::{CRD, NAMESPACE};
use crate::rules::{Action, Context, Done, Need, Rule, Target, rule};

pub const UNLOCKED_BY_RULE: Rule = Rule {
    summary: "An unlock records who wrote it",
    why: "While a policy has `secondPerson: true`, whoever sets or changes `wicket.internal/unlock-until` on any \
          object is recorded in `wicket.internal/unlocked-by`. The record goes when the unlock does. A manifest that \
          leaves the record out, and a controller that copies annotations, get the true one back.",
    targets: &[Target::writes(Target::ANY_KIND).with_subresources().through(&UNLOCKERS)],
    gates: GATES,
    action: Action::Mutate(record_unlocker),
    ..rule!("protection/unlocked-by")
};

pub const SECOND_PERSON: Rule = Rule {
    summary: "One person alone cannot get round a policy with `secondPerson`",
    why: "A write that forges `wicket.internal/unlocked-by` is refused, on any object and through any subresource. A \
          change of labels that takes an object or its namespace out of a policy with `secondPerson: true` needs what \
          a delete needs: an unlock that someone else wrote. So does a change that makes the object disposable.",
    targets: &[
        Target::writes(Target::ANY_KIND).with_subresources().through(&UNLOCK_RECORDS),
        Target::updates(Target::ANY_KIND).with_subresources().through(&RELABELS),
        Target::updates(Target::ANY_KIND).with_subresources().through(&NAMESPACE_RELABELS),
    ],
    gates: GATES,
    needs: &[Need::Get(NAMESPACE), Need::Get(CRD)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_second_person(cx, check))),
    ..rule!("protection/second-person", old)
};

/// The user whom the annotation [`UNLOCKED_BY`] must name after this write, or `None` if it must be absent.
fn rightful_unlocker<'a>(subject: Subject<'a>, cx: &Context<'a>) -> Option<&'a str> {
    let until = subject.metadata().annotation(UNLOCK_UNTIL)?;
    match Subject::before(cx).map(|old| old.metadata()) {
        Some(old) if old.annotation(UNLOCK_UNTIL) == Some(until) => old.annotation(UNLOCKED_BY),
        _ => Some(cx.user()),
    }
}

/// Whether the request sets, changes or removes either annotation of an unlock.
fn writes_an_unlock(subject: Subject<'_>, cx: &Context<'_>) -> bool {
    let before = |key| Subject::before(cx).and_then(|old| old.metadata().annotation(key));
    [UNLOCK_UNTIL, UNLOCKED_BY].into_iter().any(|key| subject.metadata().annotation(key) != before(key))
}

fn record_unlocker(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let metadata = subject.metadata();
    let stated = metadata.annotation(UNLOCKED_BY);
    let rightful = rightful_unlocker(subject, cx);
    if stated == rightful || !writes_an_unlock(subject, cx) {
        return Ok(());
    }
    // A person who changes the record alone means to forge it. That is left as it is, to be refused.
    let keeps_time = Subject::before(cx)
        .is_some_and(|old| old.metadata().annotation(UNLOCK_UNTIL) == metadata.annotation(UNLOCK_UNTIL));
    let is_copied = is_kubernetes_controller(cx.user()) || metadata.controller().is_some();
    if keeps_time && stated.is_some() && !is_copied {
        return Ok(());
    }
    match rightful {
        Some(user) => edits.set(metadata.annotations().entry(UNLOCKED_BY), user),
        None => edits.remove(metadata.annotations().entry(UNLOCKED_BY)),
    }
    Ok(())
}

async fn check_second_person(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    if writes_an_unlock(subject, cx) && subject.metadata().annotation(UNLOCKED_BY) != rightful_unlocker(subject, cx) {
        check
            .deny_request(format_args!("only wicket writes the annotation {UNLOCKED_BY} of {subject}"))
            .remedy(format_args!("set {UNLOCK_UNTIL} alone"));
    }
    let Some(old) = Subject::before(cx) else { return Ok(()) };
    let inquiry = Inquiry::new(cx);
    for policy in inquiry.options.second_person_policies() {
        if let Some(obstacle) = obstacle_to_leaving(policy, old, subject, &inquiry).await? {
            let details = obstacle.guard.details();
            let denial = check.deny_request(format_args!("this change would end the protection of {subject}{details}"));
            WayOut::of(&obstacle, inquiry.options).add_to(denial);
        }
    }
    Ok(())
}

/// The obstacle to an update that takes an object or a namespace out of `policy`, which has a second person. It is
/// `None` if the update does not do that, or if someone else's unlock allows it.
async fn obstacle_to_leaving<'a>(
    policy: &'a ProtectionPolicy,
    old: Subject<'_>,
    new: Subject<'_>,
    inquiry: &Inquiry<'a>,
) -> Lookup<Option<Obstacle<'a>>> {
    let is_in = |namespace: Subject<'_>| policy.namespaces.matches(&NamespaceLabels::compile(namespace.document));
    if old.is(NAMESPACE) && is_in(old) && !is_in(new) {
        let covers_contents = policy.resources.iter().any(|kind| !kind.is(NAMESPACE));
        if !covers_contents && !inquiry.selects(policy, old).await? {
            return Ok(None);
        }
        let may_leave = !old.metadata().is_being_deleted() && is_seconded(old.metadata(), inquiry.cx);
        return Ok(if may_leave { None } else { Some(Obstacle::under_policy(old, policy)) });
    }
    // A controller that adopts a pod makes it disposable, and would be stuck on a refusal.
    let becomes_disposable = new.is_disposable(inquiry.options) && !is_workload_controller(inquiry.cx);
    let leaves = becomes_disposable || !policy.selector.matches(&new.metadata().labels());
    if !leaves || !inquiry.selects(policy, old).await? {
        return Ok(None);
    }
    inquiry.policy_obstacle(policy, old).await
}
