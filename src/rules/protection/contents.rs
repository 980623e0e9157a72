//! Refuses the deletion of a namespace or a CRD for the protected objects that would go with it.

use super::crd::Crd;
use super::hooks::{LABELLED, UNLABELLED, UNLABELLED_CRDS};
use super::inquiry::Inquiry;
use super::recall::{self, Recalled};
use super::search::{FoundInKind, ObstacleSearch};
use super::search_plan::SearchPlan;
use super::subject::Subject;
use super::unlock::{self, Unlock, is_seconded};
use super::{DELETE_REFUSED, GATES, LIST_CONFIGURED_KINDS, volume_search};
use crate::admission::Check;
use crate::cluster::{Lookup, LookupError};
use crate::rules::resources::{CRD, NAMESPACE};
use crate::rules::{Action, Context, Done, Need, Rule, Stop, Target, rule};

pub const NAMESPACE_CONTENTS: Rule = Rule {
    summary: "A namespace that holds a protected object cannot be deleted",
    why: "Kubernetes would destroy everything else in the namespace, and then hang on the protected object. wicket \
          searches the kinds in `searchedKinds`, in `protectedKinds` and in the policies, and any other kind that it \
          has been granted. For the rest, such as Secrets, it asks its memory. Unlocking the namespace passes over \
          what only a policy protects, what is only remembered, and a search that fails.",
    targets: &[Target::deletes(NAMESPACE).through(&LABELLED), Target::deletes(NAMESPACE).through(&UNLABELLED)],
    gates: GATES,
    needs: &[LIST_CONFIGURED_KINDS, Need::Records, DELETE_REFUSED],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_namespace(cx, check))),
    ..rule!("protection/namespace-contents", old)
};

pub const CRD_CONTENTS: Rule = Rule {
    summary: "A CRD that has a protected object cannot be deleted",
    why: "Kubernetes removes the objects of a deleted CRD without asking any webhook. Where RBAC does not let wicket \
          list them, it asks its memory. If that holds none, a CRD without the label can be deleted, with a warning, \
          and one with the label cannot. Unlocking the CRD passes over what only a policy protects, what is only \
          remembered, and a search that fails.",
    targets: &[Target::deletes(CRD).through(&LABELLED), Target::deletes(CRD).through(&UNLABELLED_CRDS)],
    gates: GATES,
    needs: &[Need::Records, DELETE_REFUSED],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_crd(cx, check))),
    ..rule!("protection/crd-contents", old)
};

async fn check_namespace(cx: &Context<'_>, check: &mut Check) -> Done {
    let namespace = Subject::of(cx)?;
    if namespace.metadata().is_being_deleted() {
        return Ok(());
    }
    let inquiry = Inquiry::new(cx);
    let search = ObstacleSearch { inquiry: &inquiry, namespace: Some(namespace.name()), cascade: None };
    // The memory is read first, so that a search which runs out of time can still fall back on it.
    let memory = recall::read(cx).await;
    let plan = SearchPlan::new(cx, search.namespace).await;
    let found = volume_search::run_with_volumes(search, plan).await;
    found.obstacles.report(format_args!("{namespace} holds"), Some(namespace), inquiry.options, check);
    if found.obstacles.denies() {
        return Ok(());
    }
    if let Some(error) = found.tolerated_failure {
        check.warn_request(format_args!("{namespace} was not searched in full: {error}"));
    }
    let recalled = memory.and_then(|memory| recall::in_namespace(&memory, namespace.name(), &found.listed));
    if let Some(doubt) = find_doubt(namespace, recalled, found.failure, check) {
        refuse_unless_unlocked(namespace, doubt, &inquiry, check)?;
    }
    cx.cluster.trust_absence(format_args!("the contents of {namespace}"))?;
    inquiry.audit_and_record(namespace, check).await
}

async fn check_crd(cx: &Context<'_>, check: &mut Check) -> Done {
    let crd = Subject::of(cx)?;
    if crd.metadata().is_being_deleted() {
        return Ok(());
    }
    let inquiry = Inquiry::new(cx);
    let definition: Crd<'_> = crd.document.view();
    let kind = definition.resource_name();
    let search = ObstacleSearch { inquiry: &inquiry, namespace: None, cascade: None };
    let unsearched = match definition.resource() {
        Some(resource) => {
            let FoundInKind { obstacles, completion } = search.in_kind(resource).await;
            obstacles.report(format_args!("{crd} holds"), Some(crd), inquiry.options, check);
            if obstacles.denies() {
                return Ok(());
            }
            match completion {
                Ok(()) => {
                    inquiry.audit(check);
                    return Ok(cx.cluster.trust_absence(format_args!("the cluster's {kind}"))?);
                }
                Err(error) => Unsearched::Failed(error),
            }
        }
        None => Unsearched::NoVersion,
    };
    let is_under_policy = inquiry.options.policies.iter().any(|policy| policy.resources.contains(&kind));
    let failure = unsearched.warn_or_fail(crd, is_under_policy, check);
    let recalled = recall::read(cx).await.and_then(|memory| recall::of_kind(&memory, &kind));
    if let Some(doubt) = find_doubt(crd, recalled, failure, check) {
        refuse_unless_unlocked(crd, doubt, &inquiry, check)?;
    }
    inquiry.audit(check);
    Ok(())
}

/// Why the objects of a CRD could not be searched.
enum Unsearched {
    NoVersion,
    Failed(LookupError),
}

impl Unsearched {
    /// The failure that stops the delete, or `None` where a warning is enough. wicket cannot be granted every group in
    /// advance, and must not block the removal of every operator.
    fn warn_or_fail(self, crd: Subject<'_>, is_under_policy: bool, check: &mut Check) -> Option<LookupError> {
        match self {
            Self::Failed(error @ LookupError::Forbidden { .. }) if crd.label_value().is_none() && !is_under_policy => {
                check.warn_request(format_args!("{crd} was not searched for protected objects: {error}"));
                None
            }
            Self::NoVersion if !is_under_policy => {
                check.warn_request(format_args!("{crd} was not searched for protected objects: it serves no version"));
                None
            }
            Self::NoVersion => Some(LookupError::Lasting(format!("{crd} serves no version to search"))),
            Self::Failed(error) => Some(error),
        }
    }
}

/// Why a holder cannot be taken to be free of protected objects, although the search found none that denies.
enum ContentsDoubt {
    /// The memory has protected objects in it. The text is that of [`Recalled::phrase`].
    Remembered(String),
    /// The search failed, or the memory could not be read.
    Unverified(LookupError),
}

/// What leaves the contents of `holder` in doubt, if anything. Remembered objects take precedence over a
/// failure, and a failure of the search over one of the memory. A memory that wicket may not read draws a warning.
fn find_doubt(
    holder: Subject<'_>,
    recalled: Lookup<Recalled>,
    search_failure: Option<LookupError>,
    check: &mut Check,
) -> Option<ContentsDoubt> {
    match recalled {
        Ok(recalled) => match recalled.phrase() {
            Some(phrase) => Some(ContentsDoubt::Remembered(phrase)),
            None => search_failure.map(ContentsDoubt::Unverified),
        },
        // The roles of an older release lack this permission, and so nothing was ever remembered.
        Err(error @ LookupError::Forbidden { .. }) => {
            check.warn_request(format_args!("{holder} was not checked against wicket's memory: {error}"));
            search_failure.map(ContentsDoubt::Unverified)
        }
        Err(memory_failure) => Some(ContentsDoubt::Unverified(search_failure.unwrap_or(memory_failure))),
    }
}

/// Refuses the deletion of `holder` for `doubt`. If it is unlocked, the delete goes ahead with a warning.
fn refuse_unless_unlocked(holder: Subject<'_>, doubt: ContentsDoubt, inquiry: &Inquiry<'_>, check: &mut Check) -> Done {
    if is_unlocked_for_user(holder, inquiry) {
        let risk = match doubt {
            ContentsDoubt::Remembered(phrase) => format!("it holds {phrase}"),
            ContentsDoubt::Unverified(error) => error.to_string(),
        };
        inquiry.note_unlock(holder.to_string());
        check.warn_request(format_args!("{holder} is unlocked, and goes although {risk}"));
        return Ok(());
    }
    let unlock = unlock::command(&[holder.address()], inquiry.options).to_string();
    let consequence = if holder.is(CRD) { ", which destroys every object that wicket could not see" } else { "" };
    match doubt {
        ContentsDoubt::Remembered(phrase) => {
            check.deny_request(format_args!("{holder} holds {phrase}")).remedy(format_args!(
                "wicket cannot list the kind and goes by its memory: delete the object or lift its label or, if it is \
                 gone already, run `{unlock}`{consequence}"
            ));
            Ok(())
        }
        ContentsDoubt::Unverified(error) => {
            Err(Stop::Unverified(error, format!("to go ahead unchecked, run `{unlock}`{consequence}")))
        }
    }
}

/// Whether this user may delete `holder` without a full search. It must be unlocked. If it could hold an object under a
/// policy with a second person, someone else must have unlocked it.
fn is_unlocked_for_user(holder: Subject<'_>, inquiry: &Inquiry<'_>) -> bool {
    if inquiry.may_need_second_person(holder) {
        return is_seconded(holder.metadata(), inquiry.cx);
    }
    Unlock::now(holder.metadata(), inquiry.options).is_open()
}
