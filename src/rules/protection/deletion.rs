//! Refuses the deletion of an object for its own label.

use super::hooks::LABELLED;
use super::label::{Level, Subject, how_to_lift};
use super::search::{Crd, Obstacles, live};
use super::{GATES, LABEL};
use crate::admission::Check;
use crate::cluster::resources::{CRD, NAMESPACE, PERSISTENT_VOLUME_CLAIM, POD};
use crate::cluster::{Lookup, Lookups, Query};
use crate::document::{Document, views};
use crate::rules::{Action, Context, Done, Need, Rule, Target, rule};

const TARGETS: &[Target] = &[Target::deletes(Target::ANY_KIND).through(&LABELLED)];

pub const ALWAYS: Rule = Rule {
    summary: "An object labelled Always cannot be deleted",
    why: "The label `policy.kruise.io/delete-protection: Always`, in any letter case, protects an object of any kind \
          from every user and controller. An object with a controller owner only inherited the label and is not \
          protected, unless it is of a kind that Kruise covers: a Namespace, a CRD, a Service, an Ingress or a \
          workload with replicas. Endpoints are never protected.",
    targets: TARGETS,
    gates: GATES,
    action: Action::Validate(check_always),
    ..rule!("protection/always", old)
};

pub const CASCADING: Rule = Rule {
    summary: "An object labelled Cascading cannot be deleted while it is in use",
    why: "The label `policy.kruise.io/delete-protection: Cascading` protects a Namespace while it has active pods or \
          bound claims, a CRD while it has objects, and a Deployment, ReplicaSet, StatefulSet, CloneSet or \
          UnitedDeployment while `spec.replicas` is above 0. Objects that are being deleted do not count.",
    targets: TARGETS,
    gates: GATES,
    needs: &[Need::List(POD), Need::List(PERSISTENT_VOLUME_CLAIM)],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_cascading(cx, check))),
    ..rule!("protection/cascading", old)
};

views! {
    struct Phased { status: Status }
    struct Status { phase: Text }
}

fn check_always(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    if subject.level() == Some(Level::Always) {
        check
            .deny_request(format_args!("{subject} is protected by {LABEL}=Always"))
            .remedy(how_to_lift(&[subject.address()]));
    }
    Ok(())
}

async fn check_cascading(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    if subject.level() != Some(Level::Cascading) {
        return Ok(());
    }
    let (in_the_way, way_out) = if subject.is(NAMESPACE) {
        let users = users_of_namespace(cx.cluster, subject.metadata().name().get()).await?;
        (users.map(|users| format!("still has {}", users.titles())), "delete its active pods and bound claims")
    } else if !subject.is(CRD) {
        let (replicas, plural) = (subject.replicas(), if subject.replicas() == 1 { "" } else { "s" });
        ((replicas > 0).then(|| format!("still has {replicas} replica{plural}")), "scale it to 0")
    } else if let Some(resource) = cx.document()?.view::<Crd<'_>>().resource() {
        let query = Query { metadata_only: true, ..Query::default() };
        let objects = Obstacles::gather(vec![live(cx.cluster, resource, query, |_, _| true)]).await?;
        (objects.map(|objects| format!("still has {}", objects.titles())), "delete its objects")
    } else {
        (Some("serves no version in which to count its objects".into()), "serve one")
    };
    if let Some(in_the_way) = in_the_way {
        check
            .deny_request(format_args!("{subject} is protected by {LABEL}=Cascading and {in_the_way}"))
            .remedy(format_args!("{way_out} first or, {}", how_to_lift(&[subject.address()])));
    }
    Ok(())
}

/// Its active pods and bound claims.
async fn users_of_namespace(cluster: Lookups<'_>, name: &str) -> Lookup<Option<Obstacles>> {
    let all = Query { namespace: Some(name), ..Query::default() };
    // An API server filters by phase, so that wicket need not read the pods. A snapshot hands them over whole.
    let unfinished = Query { fields: Some("status.phase!=Succeeded,status.phase!=Failed"), metadata_only: true, ..all };
    let pods = live(cluster, POD, unfinished, |_, pod| !matches!(phase(pod), "Succeeded" | "Failed"));
    let claims = live(cluster, PERSISTENT_VOLUME_CLAIM, all, |_, claim| phase(claim) == "Bound");
    Obstacles::gather(vec![pods, claims]).await
}

fn phase(object: &Document) -> &str {
    object.view::<Phased<'_>>().status().phase().get()
}
