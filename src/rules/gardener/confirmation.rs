//! Objects that may be deleted only once they carry Gardener's confirmation.

use std::time::Instant;

use super::blockers::Blockers;
use super::extensions::{KINDS, targets};
use super::passes::Passes;
use crate::admission::Check;
use crate::admission::Operation::Delete;
use crate::admission::meta::ObjectMeta;
use crate::cluster::{Lookup, Lookups, Query, Resource};
use crate::document::Document;
use crate::formats::boolean;
use crate::formats::selector::Selector;
use crate::formats::text::{quoted, shell_word};
use crate::rules::resources::{self, CRD};
use crate::rules::{Action, Context, Done, Hook, Need, Rule, Stop, Target, rule};

pub const RULES: &[&Rule] = &[&EXTENSIONS, &CRDS];

const EXTENSIONS: Rule = Rule {
    summary: "An extension resource is deleted only with the annotation `confirmation.gardener.cloud/deletion`",
    why: "Deleting an extension resource destroys what it stands for: a network, the machines of a cluster, a bucket \
          of backups. gardenlet sets the annotation just before a deletion that it means. One unconfirmed object \
          stops a whole collection delete.",
    targets: &targets(&[Delete]),
    needs: &LIST_EACH_KIND,
    action: Action::ValidateAsync(|cx, check| Box::pin(check_confirmed(cx, check))),
    ..rule!("gardener/deletion-confirmation", old)
};

const CRDS: Rule = Rule {
    summary: "A CRD labelled `gardener.cloud/deletion-protected=true` is deleted only with the confirmation",
    why: "Deleting a CRD removes all its objects, and no webhook is asked about them. Gardener labels the CRDs that \
          it cannot do without, whatever their group, and these need the annotation \
          `confirmation.gardener.cloud/deletion` too.",
    targets: &[Target::deletes(CRD).through(&PROTECTED_CRDS)],
    needs: &[Need::List(CRD)],
    action: EXTENSIONS.action,
    ..rule!("gardener/crd-deletion-confirmation", old)
};

pub const CONFIRMATION: &str = "confirmation.gardener.cloud/deletion";
const PROTECTED: &str = "gardener.cloud/deletion-protected";
const PROTECTED_CRDS: Hook = Hook { labels: &[(PROTECTED, "In", &["true"])], ..Hook::named("protected-crds") };

const LIST_EACH_KIND: [Need; KINDS.len()] = {
    let mut needs = [Need::List(CRD); KINDS.len()];
    let mut at = 0;
    while at < needs.len() {
        needs[at] = Need::List(KINDS[at].resource);
        at += 1;
    }
    needs
};

async fn check_confirmed(cx: &Context<'_>, check: &mut Check) -> Done {
    let object = cx.document()?.metadata();
    let kind = &cx.request.kind;
    let resource = resources::known(&kind.group, &kind.kind).ok_or(Stop::UnknownKind)?;
    if !needs_confirmation(resource, object) {
        return Ok(());
    }
    let namespace = if resource.namespaced { Some(cx.namespace()) } else { None };
    let is_item_of_collection = cx.request.name.is_empty();
    if !is_confirmed(object) {
        let name = cx.request.object_name();
        check
            .deny_request(format_args!("the deletion of {} {} is not confirmed", resource.kind, quoted(name)))
            .remedy(format_args!("to confirm it, run `{}`", command(resource, namespace, name)))
            .remedy_in_files(format_args!(
                "put it back; to delete it, annotate it with {CONFIRMATION}: \"true\" in one change, and remove it \
                 in the next"
            ));
    } else if is_item_of_collection {
        // The API server asks about a collection item by item, and would delete those before the first refusal.
        let others = unconfirmed_beside(object, resource, namespace, cx.cluster).await?;
        if !others.is_empty() {
            check
                .deny_request(format_args!(
                    "these {resource} in the collection are not confirmed for deletion: {others}"
                ))
                .remedy(format_args!("annotate them with {CONFIRMATION}=true, or delete the others by name"));
        }
    }
    Ok(())
}

/// The unconfirmed objects in the collection that `item` is deleted with. The API server sends the items in the order
/// of their names. Only those after `item` get a pass, so that the next collection delete starts with a list.
async fn unconfirmed_beside(
    item: ObjectMeta<'_>,
    resource: Resource<'_>,
    namespace: Option<&str>,
    cluster: Lookups<'_>,
) -> Lookup<Blockers> {
    let passes = cluster.shared::<Passes>();
    if let Some(passes) = &passes {
        let had_pass = passes.redeem(item.uid().get(), Instant::now());
        if had_pass {
            return Ok(Blockers::default());
        }
    }
    let labelled = if resource == CRD { Some(Selector::having(PROTECTED)) } else { None };
    let query = Query { namespace, labels: labelled.as_ref(), metadata_only: true, ..Query::default() };
    let is_unconfirmed =
        |other: &Document| needs_confirmation(resource, other.metadata()) && !is_confirmed(other.metadata());
    let mut to_come = Vec::new();
    let collect_to_come = |other: &Document| {
        let other = other.metadata();
        if other.name().get() > item.name().get() {
            to_come.extend(other.uid().opt().map(str::to_owned));
        }
    };
    let unconfirmed = Blockers::find_and_visit(cluster, resource, query, is_unconfirmed, collect_to_come).await?;
    if let Some(passes) = passes
        && unconfirmed.is_empty()
    {
        passes.issue(to_come, Instant::now());
    }
    Ok(unconfirmed)
}

fn needs_confirmation(resource: Resource<'_>, object: ObjectMeta<'_>) -> bool {
    resource != CRD || object.label(PROTECTED) == Some("true")
}

fn is_confirmed(object: ObjectMeta<'_>) -> bool {
    object.annotation(CONFIRMATION).and_then(boolean::parse) == Some(true)
}

fn command(resource: Resource<'_>, namespace: Option<&str>, name: &str) -> String {
    let scope = namespace.map(|namespace| format!(" -n {}", shell_word(namespace))).unwrap_or_default();
    format!("kubectl annotate --overwrite{scope} {resource} {} {CONFIRMATION}=true", shell_word(name))
}
