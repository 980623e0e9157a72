//! The earlier revision of a SidecarSet that new pods are pinned to.

use super::types::{SidecarSet, SidecarSetInjectRevision};
use super::{CUSTOM_VERSION_LABEL, WRITES};
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::cluster::{Lookup, Query};
use crate::document::{Document, View, views};
use crate::formats::names::DNS_SUBDOMAIN;
use crate::formats::selector::{Requirement, Selector};
use crate::rules::resources::CONTROLLER_REVISION;
use crate::rules::{Action, Context, Difference, Done, Need, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "The revision that a SidecarSet pins exists",
    why: "With `injectionStrategy.revision`, new pods get their sidecars from a ControllerRevision in Kruise's \
          namespace: the one named by `revisionName` or, without that, this SidecarSet's latest with the \
          `customVersion`. If there is none, every pod that the SidecarSet matches is denied.",
    targets: WRITES,
    needs: &[Need::Get(CONTROLLER_REVISION), Need::List(CONTROLLER_REVISION)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_pin(cx, check))),
    ..rule!("kruise/sidecarset-revision")
};

const OWNER_LABEL: &str = "kruise.io/sidecarset-name";

views! {
    pub struct ControllerRevision { metadata: ObjectMeta, data: SidecarSet, revision: Int64 }
}

async fn check_pin(cx: &Context<'_>, check: &mut Check) -> Done {
    let set: SidecarSet<'_> = cx.object()?;
    let Some(pin) = set.spec().injection_strategy().revision().if_set() else { return Ok(()) };
    check
        .that(pin.policy())
        .one_of(&["Always", "Partial"])
        .when(!cx.has(Difference::PartialRevisions))
        .must_be(format_args!("Always {}", Difference::PartialRevisions.before()), |policy| policy == "Always");
    let Some(wanted) = pin.revision_name().if_set().or(pin.custom_version().if_set()) else {
        check.deny(pin, "needs revisionName or customVersion");
        return Ok(());
    };
    let found = find(cx, set.metadata().name().get(), pin).await?;
    let namespace = &cx.settings.kruise_namespace;
    let is_readable = |found: &Document| {
        Check::findings_of(|check| check.types(found.view::<ControllerRevision<'_>>().data())).is_empty()
    };
    check
        .that(wanted)
        .holds(found.iter().all(is_readable), "leads to a ControllerRevision whose data is not a SidecarSet's")
        .advising(&"pin a revision that Kruise has recorded")
        .holds(found.is_some(), format_args!("{wanted} matches no ControllerRevision in {namespace}"));
    Ok(())
}

/// The ControllerRevision that `pin` leads to: the one that it names, or else the last revision of the SidecarSet
/// `owner` that has its custom version.
pub async fn find(cx: &Context<'_>, owner: &str, pin: SidecarSetInjectRevision<'_>) -> Lookup<Option<Document>> {
    let namespace = cx.settings.kruise_namespace.as_str();
    if let Some(name) = pin.revision_name().opt() {
        if !DNS_SUBDOMAIN.accepts(name) {
            return Ok(None);
        }
        return cx.cluster.get(CONTROLLER_REVISION, namespace, name).await;
    }
    let labels = [(OWNER_LABEL, owner), (CUSTOM_VERSION_LABEL, pin.custom_version().get())];
    let Ok(requirements) = labels.iter().map(|(key, value)| Requirement::new(key, "In", [*value])).collect() else {
        return Ok(None);
    };
    let query = Query { namespace: Some(namespace), labels: Some(&Selector { requirements }), ..Query::default() };
    let found = cx.cluster.find(CONTROLLER_REVISION, query, usize::MAX, |found| Some(found.clone())).await?;
    Ok(found.into_iter().max_by_key(|found| {
        let found: ControllerRevision<'_> = found.view();
        (found.revision().get(), found.metadata().creation_timestamp().opt(), found.metadata().name().get().to_owned())
    }))
}
