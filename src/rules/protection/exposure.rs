//! What only a scan can say: which protected objects a controller is waiting to delete, and which data has no guard.

use serde_json::json;

use super::GATES;
use super::address::{ObjectAddress, kubectl};
use super::inquiry::Inquiry;
use super::kinds::HOLDERS;
use super::obstacle::Obstacle;
use super::ownership::{OwnerState, find_owner};
use super::subject::{Subject, without_ordinal};
use super::volume::{self, PersistentVolume};
use crate::admission::{Check, Severity};
use crate::cluster::{Lookup, LookupError, Lookups};
use crate::document::Document;
use crate::formats::quantity::Amount;
use crate::formats::text::{quoted, shell_word};
use crate::formats::time;
use crate::rules::resources::{ADVANCED_STATEFUL_SET, NAMESPACE, PERSISTENT_VOLUME_CLAIM, STATEFUL_SET};
use crate::rules::{Action, Context, Done, Hook, Mode, Rule, Survey, Target, rule};

/// The targets of a rule that only a scan runs. They have no operation, so no request matches them.
const SCAN_ONLY: &[Target] = &[Target::on(Target::ANY_KIND, &[]).through(&Hook::FILES)];

pub const PENDING_DELETE: Rule = Rule {
    summary: "No controller is waiting to delete a protected object",
    why: "The garbage collector and the namespace controller retry for ever. A protected object whose owners are gone, \
          or whose namespace is terminating, is destroyed within seconds of wicket's webhooks being removed. Only \
          `wicket scan` runs this rule.",
    targets: SCAN_ONLY,
    gates: GATES,
    mode: Mode::Warn,
    surveys: &[Survey::Objects(Action::ValidateAsync(|cx, check| Box::pin(survey_pending(cx, check))))],
    ..rule!("protection/pending-delete")
};

pub const AT_RISK: Rule = Rule {
    summary: "No single delete can destroy a volume",
    why: "A claim that nothing protects, bound to a volume with the reclaim policy `Delete`, is one `kubectl delete` \
          from losing its data. Only `wicket scan --at-risk` runs this rule.",
    targets: SCAN_ONLY,
    gates: GATES,
    mode: Mode::Warn,
    surveys: &[Survey::Risks(Action::ValidateAsync(|cx, check| Box::pin(survey_risk(cx, check))))],
    ..rule!("protection/at-risk")
};

/// Whether a delete of `subject` would be refused: for itself or, if it is a claim, for its volume.
async fn is_kept(subject: Subject<'_>, inquiry: &Inquiry<'_>) -> Lookup<bool> {
    let denies = |obstacle: &Obstacle<'_>| obstacle.severity(inquiry.cx) == Some(Severity::Error);
    if inquiry.obstacles(subject).await?.iter().any(denies) {
        return Ok(true);
    }
    Ok(subject.is(PERSISTENT_VOLUME_CLAIM)
        && volume::obstacles_of_bound_volume(subject, inquiry).await?.iter().any(denies))
}

async fn survey_pending(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    if subject.metadata().is_being_deleted() {
        return Ok(());
    }
    if let Some(PendingDelete { cause, remedy, .. }) = refused_delete(subject, &Inquiry::new(cx)).await? {
        check.deny_request(format_args!("{subject} is kept only by wicket: {cause}")).remedy(remedy);
    }
    Ok(())
}

/// Why a controller is waiting to delete an object, and what its user can do about it.
struct PendingDelete {
    cause: String,
    remedy: String,
    /// Whether the garbage collector has tried the delete by now.
    is_due_for_collection: bool,
}

/// The pending delete of `subject`, if wicket refuses it. Of those two questions, the cheaper one is asked first.
async fn refused_delete(subject: Subject<'_>, inquiry: &Inquiry<'_>) -> Lookup<Option<PendingDelete>> {
    let is_holder = subject.is_among(HOLDERS);
    // A claim may be kept by its volume, and a holder by its contents. Any other object can only be kept for itself.
    if !is_holder && !subject.is(PERSISTENT_VOLUME_CLAIM) {
        return if is_kept(subject, inquiry).await? { pending_delete(subject, inquiry.cx).await } else { Ok(None) };
    }
    let Some(pending) = pending_delete(subject, inquiry.cx).await? else { return Ok(None) };
    // The contents are not searched: without them, the garbage collector would have taken such a holder.
    let is_kept_by_contents = is_holder && pending.is_due_for_collection;
    Ok(if is_kept_by_contents || is_kept(subject, inquiry).await? { Some(pending) } else { None })
}

async fn pending_delete(subject: Subject<'_>, cx: &Context<'_>) -> Lookup<Option<PendingDelete>> {
    if is_in_terminating_namespace(subject, cx).await? {
        let remedy = "move its data out before you remove wicket's webhooks, or unlock it to let the namespace go";
        return Ok(Some(PendingDelete {
            cause: "its namespace is terminating".into(),
            remedy: remedy.into(),
            is_due_for_collection: false,
        }));
    }
    let Some(owners) = lost_owners(subject, cx).await? else { return Ok(None) };
    let commands = commands_that_free(subject, cx).await;
    Ok(Some(PendingDelete {
        cause: format!("its owner, {}, {}", owners.title_of_last, owners.fate_of_last),
        remedy: format!("to keep it, run `{commands}`"),
        is_due_for_collection: owners.is_dependent_due_for_collection,
    }))
}

async fn is_in_terminating_namespace(subject: Subject<'_>, cx: &Context<'_>) -> Lookup<bool> {
    if subject.namespace().is_empty() {
        return Ok(false);
    }
    match cx.cluster.get(NAMESPACE, "", subject.namespace()).await {
        // Whoever may read only what is in a namespace can still scan that.
        Err(LookupError::Forbidden { .. }) => Ok(false),
        namespace => Ok(namespace?.is_some_and(|namespace| namespace.metadata().is_being_deleted())),
    }
}

/// The owners of an object, each of which is gone, is being deleted, or is of a kind that is not served.
struct LostOwners {
    title_of_last: String,
    /// What became of the last owner, as the end of a sentence.
    fate_of_last: &'static str,
    /// Whether each is gone or is being deleted in the foreground, so that the garbage collector takes the object.
    is_dependent_due_for_collection: bool,
}

/// The owners of `subject`, if it has some and all of them are lost.
async fn lost_owners(subject: Subject<'_>, cx: &Context<'_>) -> Lookup<Option<LostOwners>> {
    let mut last = None;
    let mut is_dependent_due_for_collection = true;
    for reference in subject.metadata().owner_references().iter() {
        let state = find_owner(reference, subject.namespace(), cx).await?;
        match &state {
            OwnerState::Found(_, owner) if !owner.metadata().is_being_deleted() => return Ok(None),
            // The garbage collector already deletes the dependents of an owner that is deleted in the foreground.
            OwnerState::Found(_, owner) if owner.metadata().finalizers().contains("foregroundDeletion") => {}
            // An owner whose kind is not served is collected as soon as its CRD comes back.
            OwnerState::Found(..) | OwnerState::Unknown => is_dependent_due_for_collection = false,
            OwnerState::Gone => {}
        }
        let fate = if matches!(state, OwnerState::Found(..)) { "is being deleted" } else { "is gone" };
        last = Some((reference, fate));
    }
    let Some((last, fate_of_last)) = last else { return Ok(None) };
    let title_of_last = format!("{} {}", shell_word(last.kind().get()), quoted(last.name().get()));
    Ok(Some(LostOwners { title_of_last, fate_of_last, is_dependent_due_for_collection }))
}

/// The commands that take `subject` away from its lost owners. A StatefulSet does not watch claims, so after one of its
/// claims is freed, an annotation makes it look again.
async fn commands_that_free(subject: Subject<'_>, cx: &Context<'_>) -> String {
    let patch = json!({"metadata": {"ownerReferences": null}}).to_string();
    let disown = kubectl("patch", &[subject.address()], format!("--type=merge -p {}", shell_word(&patch))).to_string();
    let pod = subject.metadata().owner_references().iter().find(|owner| owner.kind() == "Pod");
    let Some(set_name) = pod.and_then(|pod| without_ordinal(pod.name().get())) else { return disown };
    if !subject.is(PERSISTENT_VOLUME_CLAIM) {
        return disown;
    }
    let kind = match cx.cluster.get(ADVANCED_STATEFUL_SET, subject.namespace(), set_name).await {
        Ok(Some(_)) => ADVANCED_STATEFUL_SET,
        Ok(None) | Err(_) => STATEFUL_SET,
    };
    let set = ObjectAddress::new(String::new(), &kind.to_string(), subject.namespace(), set_name);
    let touch = format!("--overwrite wicket.internal/claim-freed={}", time::now());
    format!("{disown} && {}", kubectl("annotate", &[set], touch))
}

async fn survey_risk(cx: &Context<'_>, check: &mut Check) -> Done {
    let claim = Subject::of(cx)?;
    let inquiry = Inquiry::new(cx);
    if !claim.is(PERSISTENT_VOLUME_CLAIM) || claim.metadata().is_being_deleted() || claim.is_disposable(inquiry.options)
    {
        return Ok(());
    }
    if let Some(volume) = volume::destroyed_with(claim, cx.cluster).await?
        && !is_kept(claim, &inquiry).await?
    {
        let size = capacity(&volume).unwrap_or("?");
        let name = quoted(volume.metadata().name().get());
        check.deny_request(format_args!("one delete of {claim} destroys the volume {name} ({})", shell_word(size)));
    }
    Ok(())
}

/// The capacity of the volume that would go with `claim`, or 0 if that is not known.
pub async fn bytes_destroyed_with(claim: &Document, cluster: Lookups<'_>) -> i128 {
    let claim = Subject::new(PERSISTENT_VOLUME_CLAIM, claim);
    let Ok(Some(volume)) = volume::destroyed_with(claim, cluster).await else { return 0 };
    let size = capacity(&volume).and_then(Amount::parse);
    size.and_then(|size| size.in_units(0)).unwrap_or(0)
}

fn capacity(volume: &Document) -> Option<&str> {
    volume.view::<PersistentVolume<'_>>().spec().capacity().get("storage")
}
