//! Whether an unlock lets the user of one request delete an object that a policy selects.
//!
//! The unlock may be on the object itself, or on one of its holders: its namespace or its CRD.

use std::iter;

use super::kinds::is_kubernetes_controller;
use super::subject::Subject;
use super::unlock::{Unlock, deletion_began_under_unlock, unlocker};
use super::{ProtectionOptions, approvals};
use crate::cluster::Lookup;
use crate::rules::Context;
use crate::rules::resources::NAMESPACE;

/// The answer for one object. A `title` names the object that is unlocked, which may be a holder.
pub enum Clearance {
    /// No unlock lets this user delete it.
    Refused,
    /// The delete may go ahead.
    Unlocked { title: String },
    /// The delete may go ahead, because one person unlocked and another deletes.
    Seconded { title: String },
}

/// An unlock that is open now, and the person who wrote it.
struct PersonalUnlock<'a> {
    object: Subject<'a>,
    written_by: &'a str,
}

/// The clearance under a policy without a second person. An unlock counts while it is open, and to the end of a
/// deletion that began while it was open.
pub fn by_any_unlock<'a>(subject: Subject<'a>, holders: &[Subject<'a>], options: &ProtectionOptions) -> Clearance {
    for object in iter::once(&subject).chain(holders) {
        let metadata = object.metadata();
        if Unlock::now(metadata, options).is_open() || deletion_began_under_unlock(metadata, metadata, options) {
            return Clearance::Unlocked { title: object.to_string() };
        }
    }
    Clearance::Refused
}

/// The clearance under a policy with a second person: whoever deletes must not be the one who unlocked.
pub async fn with_second_person<'a>(
    subject: Subject<'a>,
    holders: &[Subject<'a>],
    cx: &Context<'_>,
) -> Lookup<Clearance> {
    let unlocks = personal_unlocks(subject, holders, &cx.settings.protection);
    if let Some(namespace) = holders.iter().find(|holder| holder.is(NAMESPACE))
        && goes_with_approved_namespace(subject, holders, *namespace, cx).await?
    {
        return Ok(Clearance::Unlocked { title: namespace.to_string() });
    }
    if unlocks.is_empty() {
        return Ok(Clearance::Refused);
    }
    let Some(deleter) = person_who_deletes(subject, cx).await? else { return Ok(Clearance::Refused) };
    match unlocks.iter().find(|unlock| unlock.written_by != deleter) {
        Some(unlock) => Ok(Clearance::Seconded { title: unlock.object.to_string() }),
        None => Ok(Clearance::Refused),
    }
}

/// The open unlocks that people wrote on `subject` and on its holders, in that order.
fn personal_unlocks<'a>(
    subject: Subject<'a>,
    holders: &[Subject<'a>],
    options: &ProtectionOptions,
) -> Vec<PersonalUnlock<'a>> {
    let mut unlocks = Vec::new();
    for &object in iter::once(&subject).chain(holders) {
        // Whoever began the deletion of a holder could otherwise unlock it afterwards, and have a controller finish.
        if object.metadata().is_being_deleted() {
            continue;
        }
        if let Some(written_by) = unlocker(object.metadata(), options) {
            unlocks.push(PersonalUnlock { object, written_by });
        }
    }
    unlocks
}

/// Whether `namespace` is being deleted, and a second person began that while `subject` or one of its `holders` was
/// unlocked.
async fn goes_with_approved_namespace<'a>(
    subject: Subject<'a>,
    holders: &[Subject<'a>],
    namespace: Subject<'_>,
    cx: &Context<'_>,
) -> Lookup<bool> {
    let options = &cx.settings.protection;
    let deleted = namespace.metadata();
    if !deleted.is_being_deleted() {
        return Ok(false);
    }
    let was_unlocked = iter::once(&subject)
        .chain(holders)
        .any(|object| deletion_began_under_unlock(deleted, object.metadata(), options));
    Ok(was_unlocked && approvals::covers_deletion_of(namespace, cx).await?)
}

/// The person behind the delete of `subject`. That is the user of the request, unless it is one of Kubernetes'
/// controllers. A controller acts for whoever lately deleted an owner of `subject`, or for nobody.
async fn person_who_deletes(subject: Subject<'_>, cx: &Context<'_>) -> Lookup<Option<String>> {
    if is_kubernetes_controller(cx.user()) {
        return approvals::approver_of(subject, cx).await;
    }
    Ok(Some(cx.user().to_owned()))
}
