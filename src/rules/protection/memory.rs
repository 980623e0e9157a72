//! Remembers labelled objects as they are written, for the kinds that wicket may not be able to list.

use std::time::Duration;

use super::hooks::{CREATES, ENDINGS, LABELLED, REWRITES, UPDATES};
use super::label::ProtectionLevel;
use super::remembered::{self, RememberedObject};
use super::subject::Subject;
use super::{GATES, approvals};
use crate::admission::Check;
use crate::cluster::{Entries, Lookup, Records, Resource, ResourceName, is_built_in_group};
use crate::rules::resources::{CRD, NAMESPACE};
use crate::rules::{Action, Context, Done, Need, Rule, Settings, Survey, Target, rule};

/// How old a reading of the memory may be, for a write that leaves the label as it was, and for a scan.
const RECENT: Duration = Duration::from_secs(30);

pub const MEMORY: Rule = Rule {
    summary: "A labelled object that wicket cannot list is remembered",
    why: "wicket may not list Secrets, nor custom kinds that it has not been granted. It records the name of each such \
          object that is labelled `Always` in one ConfigMap of its own namespace, and refuses to delete a namespace \
          or a CRD that holds one. It never refuses a write: if it cannot record a name, it warns. `wicket scan` \
          reports the labelled objects that wicket can neither list nor has seen.",
    targets: &[
        Target::creates(Target::ANY_KIND).through(&CREATES),
        Target::updates(Target::ANY_KIND).with_subresources().through(&UPDATES),
        Target::updates(Target::ANY_KIND).through(&REWRITES),
        Target::deletes(Target::ANY_KIND).through(&LABELLED),
        Target::updates(NAMESPACE).subresource("finalize").through(&ENDINGS),
        Target::updates(CRD).subresource("status").through(&ENDINGS),
    ],
    gates: GATES,
    needs: &[Need::Records],
    fails_open: true,
    action: Action::ValidateAsync(|cx, check| Box::pin(update_memory(cx, check))),
    surveys: &[Survey::Objects(Action::ValidateAsync(|cx, check| Box::pin(survey(cx, check))))],
    ..rule!("protection/memory")
};

/// Whether a namespace or a CRD could take `subject` along without a search that is sure to find it.
pub fn must_remember(subject: Subject<'_>, settings: &Settings) -> bool {
    let is_always_found = is_built_in_group(subject.group)
        && (subject.namespace().is_empty() || settings.searched_kinds.iter().any(|kind| subject.is(kind.resource())));
    !is_always_found && subject.level(&settings.protection) == Some(ProtectionLevel::Always)
}

fn name_of(subject: Subject<'_>) -> RememberedObject {
    RememberedObject {
        kind: subject.resource_name(),
        namespace: subject.namespace().into(),
        name: subject.name().into(),
    }
}

async fn update_memory(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(records) = cx.cluster.records() else { return Ok(()) };
    if !cx.cluster.keeps_writes() {
        return Ok(());
    }
    let subject = Subject::of(cx)?;
    let old_belongs_in_memory = Subject::before(cx).is_some_and(|old| must_remember(old, cx.settings));
    let belongs_in_memory = must_remember(subject, cx.settings);
    if belongs_in_memory && !cx.is_delete() {
        if let Err(error) = remember(records, name_of(subject), old_belongs_in_memory).await {
            check
                .warn(subject.label(), format_args!("may not stop the deletion of its namespace or its CRD: {error}"))
                .remedy(format_args!("write the object again, or add {} to protectedKinds", subject.resource_name()));
        }
    } else if belongs_in_memory || old_belongs_in_memory {
        let name = name_of(subject);
        records.edit(move |entries| remembered::remove(entries, &name)).await?;
    } else if subject.metadata().is_being_deleted() {
        forget_contents(records, subject, &cx.request.sub_resource).await?;
    }
    Ok(())
}

/// Adds `name` to the memory. A recent reading may spare the write only if `is_rewrite`, which says that the object had
/// its label before. For a new label, another replica may just have forgotten the same name.
async fn remember(records: &Records, name: RememberedObject, is_rewrite: bool) -> Lookup<()> {
    if is_rewrite && remembered::covers(&*records.read(RECENT).await?, &name)? {
        return Ok(());
    }
    records.edit(move |entries| remembered::add(entries, &name)).await?;
    Ok(())
}

/// Forgets what was in `holder`, if this write ends its deletion. A namespace is finalized once it is empty, and a
/// CRD's status is written once its objects are being removed.
async fn forget_contents(records: &Records, holder: Subject<'_>, subresource: &str) -> Lookup<()> {
    let name = holder.name().to_owned();
    if holder.is(NAMESPACE) && subresource == "finalize" {
        let uid = holder.metadata().uid().get().to_owned();
        let forget = move |entries: &mut Entries| {
            approvals::forget(entries, &uid)?;
            remembered::remove_namespace(entries, &name)
        };
        records.edit(forget).await?;
    } else if holder.is(CRD) {
        records.edit(move |entries| remembered::remove_kind(entries, &ResourceName::split(&name))).await?;
    }
    Ok(())
}

async fn survey(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    if !must_remember(subject, cx.settings) {
        return Ok(());
    }
    let kind = subject.resource_name();
    let resource = Resource::namespaced(&kind.group, "", subject.kind, &kind.plural);
    if cx.cluster.grants(subject.namespace()).await?.to_list(resource).is_some() {
        return Ok(());
    }
    if let Some(records) = cx.cluster.records()
        && remembered::covers(&*records.read(RECENT).await?, &name_of(subject))?
    {
        return Ok(());
    }
    check
        .warn(
            subject.label(),
            "does not stop the deletion of its namespace or its CRD: wicket may not list this kind, and has not seen \
             the label being written",
        )
        .remedy(format_args!("set the chart value `protectedKinds: [{kind}]`, or write the object again"));
    Ok(())
}
