//! The pods that a CloneSet is told to delete by name.

use std::collections::HashSet;

use futures_util::future::try_join_all;

use super::types::CloneSet;
use crate::admission::Check;
use crate::admission::meta::{ObjectMeta, OwnerReference};
use crate::document::{Document, Text, View};
use crate::rules::resources::{CLONE_SET, POD};
use crate::rules::{Action, Context, Done, Need, Rule, Target, rule};

pub const OWN_PODS: Rule = Rule {
    summary: "`podsToDelete` names running pods of this CloneSet, once each",
    why: "With a mistyped name, a scale-down would take some other pod than the one that was meant. Each name that \
          is new to the list is looked up: the pod must exist, must not be terminating, and must be controlled by \
          this CloneSet.",
    targets: &[Target::writes(CLONE_SET)],
    needs: &[Need::Get(POD)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_names(cx, check))),
    ..rule!("kruise/cloneset-pods-to-delete")
};

const LOOKUPS_AT_ONCE: usize = 16;

async fn check_names(cx: &Context<'_>, check: &mut Check) -> Done {
    let clone_set = cx.object::<CloneSet<'_>>()?;
    let names = clone_set.spec().scale_strategy().pods_to_delete();
    if names.is_empty() {
        return Ok(());
    }
    check.unique_by(names.iter().map(|name| (name, name.get())));
    let old = cx.old::<CloneSet<'_>>().map(|old| old.spec().scale_strategy().pods_to_delete());
    let listed: HashSet<&str> = old.iter().flat_map(|names| names.texts()).collect();
    let added: Vec<Text<'_>> = names.iter().filter(|name| !listed.contains(name.get())).collect();
    for batch in added.chunks(LOOKUPS_AT_ONCE) {
        // Once the request is denied, the remaining pods are not worth their lookups.
        if check.has_denied() {
            break;
        }
        let lookups = try_join_all(batch.iter().map(|name| cx.cluster.get(POD, cx.namespace(), name.get())));
        let pods = lookups.await?;
        for (name, pod) in batch.iter().zip(&pods) {
            check_pod(*name, pod.as_ref(), clone_set.metadata(), check);
        }
    }
    Ok(())
}

fn check_pod(name: Text<'_>, pod: Option<&Document>, clone_set: ObjectMeta<'_>, check: &mut Check) {
    let problem = match pod.map(Document::metadata) {
        None => "does not exist",
        Some(pod) if pod.is_being_deleted() => "is already terminating",
        Some(pod) if pod.controller().is_some_and(|owner| refers_to(owner, clone_set)) => return,
        Some(_) => "does not belong to this CloneSet",
    };
    check.deny(name, format_args!("pod {name} {problem}")).remedy("take it off the list");
}

/// Whether `owner` is this CloneSet. A manifest has no UID, so it is known by its name.
fn refers_to(owner: OwnerReference<'_>, clone_set: ObjectMeta<'_>) -> bool {
    match clone_set.uid().if_set() {
        Some(uid) => owner.uid() == uid.get(),
        None => owner.kind() == "CloneSet" && owner.name() == clone_set.name().get(),
    }
}
