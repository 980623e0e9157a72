//! Refuses the deletion of a namespace or a CRD for the protected objects that would go with it.

use super::GATES;
use super::hooks::{LABELLED, UNLABELLED};
use super::label::{Subject, how_to_lift};
use super::search::{Crd, Obstacles, in_served_version, protected};
use crate::admission::Check;
use crate::cluster::resources::{CRD, NAMESPACE};
use crate::cluster::{LookupError, Served};
use crate::rules::{Action, Context, Done, Need, Rule, Target, rule};

pub const NAMESPACE_CONTENTS: Rule = Rule {
    summary: "A namespace that holds a protected object cannot be deleted",
    why: "Kubernetes would destroy everything else in the namespace, and then hang on the protected object. The kinds \
          in `searchedKinds` are searched: by default workloads, Services, Ingresses, ConfigMaps and \
          PersistentVolumeClaims, and not Secrets.",
    targets: &[Target::deletes(NAMESPACE).through(&LABELLED), Target::deletes(NAMESPACE).through(&UNLABELLED)],
    gates: GATES,
    needs: &[Need::ListSearchedKinds],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_namespace(cx, check))),
    ..rule!("protection/namespace-contents", old)
};

pub const CRD_CONTENTS: Rule = Rule {
    summary: "A CRD that has a protected object cannot be deleted",
    why: "Kubernetes removes the objects of a deleted CRD without asking any webhook. Where RBAC does not let wicket \
          list them, a CRD without the label can be deleted, with a warning, and one with the label cannot.",
    targets: &[Target::deletes(CRD).through(&LABELLED), Target::deletes(CRD).through(&UNLABELLED)],
    gates: GATES,
    action: Action::ValidateAsync(|cx, check| Box::pin(check_crd(cx, check))),
    ..rule!("protection/crd-contents", old)
};

async fn check_namespace(cx: &Context<'_>, check: &mut Check) -> Done {
    let namespace = Subject::of(cx)?;
    if namespace.metadata().is_being_deleted() {
        return Ok(());
    }
    let (cluster, name) = (cx.cluster, namespace.metadata().name().get());
    let kinds = cx.settings.searched_kinds.iter().map(Served::resource);
    let searches = Vec::from_iter(
        kinds.map(|kind| async move { protected(cluster, in_served_version(cluster, kind).await?, Some(name)).await }),
    );
    if let Some(held) = Obstacles::gather(searches).await? {
        refuse(namespace, &held, check);
    }
    Ok(())
}

async fn check_crd(cx: &Context<'_>, check: &mut Check) -> Done {
    let crd = Subject::of(cx)?;
    if crd.metadata().is_being_deleted() {
        return Ok(());
    }
    let unsearched = match cx.document()?.view::<Crd<'_>>().resource() {
        None => "it serves no version".into(),
        Some(resource) => match Obstacles::gather(vec![protected(cx.cluster, resource, None)]).await {
            // wicket cannot be granted every group in advance, and must not block the removal of every operator.
            Err(error @ LookupError::Forbidden { .. }) if crd.value().is_none() => error.to_string(),
            held => {
                held?.iter().for_each(|held| refuse(crd, held, check));
                return Ok(());
            }
        },
    };
    check.warn_request(format_args!("{crd} was not searched for protected objects: {unsearched}"));
    Ok(())
}

fn refuse(holder: Subject<'_>, held: &Obstacles, check: &mut Check) {
    let verb = if held.named.len() == 1 { "is" } else { "are" };
    check
        .deny_request(format_args!("{holder} holds {}, which {verb} protected from deletion", held.titles()))
        .remedy(how_to_lift(&held.named));
}
