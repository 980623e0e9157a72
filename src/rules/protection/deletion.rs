//! Refuses the deletion of an object for its own label.

use super::hooks::{LABELLED, LABELLED_WITH_CONTROLLER};
use super::label::ProtectionLevel;
use super::obstacle::Obstacle;
use super::subject::Subject;
use super::unlock::{self, Unlock};
use super::way_out::WayOut;
use super::{DELETE_REFUSED, GATES, LABEL, usage};
use crate::admission::Check;
use crate::rules::resources::{PERSISTENT_VOLUME_CLAIM, POD};
use crate::rules::{Action, Context, Done, Need, Rule, Stop, Survey, Target, rule};

const TARGETS: &[Target] = &[Target::deletes(Target::ANY_KIND).through(&LABELLED)];

pub const ALWAYS: Rule = Rule {
    summary: "An object labelled Always cannot be deleted",
    why: "The label `policy.kruise.io/delete-protection: Always`, in any letter case, protects an object of any kind \
          from every user and controller, until it is unlocked. An object that has a controller is a matter for \
          `protection/owned`, unless it is of a kind that Kruise covers: a Namespace, a CRD, a Service, an Ingress or \
          a workload with replicas. Endpoints, and the EndpointSlices that Kubernetes manages, are never protected.",
    targets: TARGETS,
    gates: GATES,
    needs: &[DELETE_REFUSED],
    action: Action::Validate(|cx, check| check_always(cx, Ownership::Unowned, check)),
    surveys: &[Survey::Objects(Action::Validate(|cx, check| {
        survey(cx, ProtectionLevel::Always, Ownership::Unowned, check)
    }))],
    ..rule!("protection/always", old)
};

pub static OWNED: Rule = Rule {
    summary: "An object labelled Always cannot be deleted, even if it has a controller",
    why: "A StatefulSet's claims and an operator's Secrets have an owner, and hold data all the same. The label counts \
          as inherited, and protects nothing, only on what controllers discard as a matter of course: Pods, \
          ControllerRevisions, Jobs, EndpointSlices, Kruise's job kinds, cert-manager's requests, the claims of \
          ephemeral volumes, and the kinds in `disposableKinds`. With this rule `off`, any controller voids the label.",
    targets: &[Target::deletes(Target::ANY_KIND).through(&LABELLED_WITH_CONTROLLER)],
    gates: GATES,
    needs: &[DELETE_REFUSED],
    action: Action::Validate(|cx, check| check_always(cx, Ownership::Owned, check)),
    surveys: &[Survey::Objects(Action::Validate(|cx, check| {
        survey(cx, ProtectionLevel::Always, Ownership::Owned, check)
    }))],
    ..rule!("protection/owned", old)
};

pub const CASCADING: Rule = Rule {
    summary: "An object labelled Cascading cannot be deleted while it is in use",
    why: "The label `policy.kruise.io/delete-protection: Cascading` protects a Namespace while it has active pods or \
          bound claims, a CRD while it has objects, and a Deployment, ReplicaSet, StatefulSet, CloneSet or \
          UnitedDeployment while `spec.replicas` is above 0. Objects that are being deleted do not count.",
    targets: TARGETS,
    gates: GATES,
    needs: &[Need::List(POD), Need::List(PERSISTENT_VOLUME_CLAIM), DELETE_REFUSED],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_cascading(cx, check))),
    surveys: &[Survey::Objects(Action::Validate(|cx, check| {
        survey(cx, ProtectionLevel::Cascading, Ownership::Unowned, check)
    }))],
    ..rule!("protection/cascading", old)
};

/// Which rule judges a label: `protection/owned`, or the other two. See [`Subject::is_owned`].
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ownership {
    Owned,
    Unowned,
}

impl Ownership {
    fn of(subject: Subject<'_>) -> Self {
        if subject.is_owned() { Self::Owned } else { Self::Unowned }
    }
}

/// The object of the request, if its label protects it at `level` and it is a matter for the rule of `ownership`.
fn labelled<'a>(cx: &Context<'a>, level: ProtectionLevel, ownership: Ownership) -> Result<Option<Subject<'a>>, Stop> {
    let subject = Subject::of(cx)?;
    let is_for_this_rule = Ownership::of(subject) == ownership;
    Ok(if is_for_this_rule && subject.level(&cx.settings.protection) == Some(level) { Some(subject) } else { None })
}

fn check_always(cx: &Context<'_>, ownership: Ownership, check: &mut Check) -> Done {
    let options = &cx.settings.protection;
    let Some(subject) = labelled(cx, ProtectionLevel::Always, ownership)? else { return Ok(()) };
    if Unlock::now(subject.metadata(), options).is_open() {
        unlock::note_use(subject, cx, check);
        return Ok(());
    }
    let obstacle = Obstacle::labelled(subject);
    let details = obstacle.guard.details();
    let title = &obstacle.address.title;
    let denial = check.deny_request(format_args!("{title} is protected by {LABEL}=Always{details}"));
    WayOut::of(&obstacle, options).add_to(denial);
    Ok(())
}

async fn check_cascading(cx: &Context<'_>, check: &mut Check) -> Done {
    let options = &cx.settings.protection;
    let Some(subject) = labelled(cx, ProtectionLevel::Cascading, Ownership::Unowned)? else { return Ok(()) };
    if Unlock::now(subject.metadata(), options).is_open() {
        unlock::note_use(subject, cx, check);
        return Ok(());
    }
    let Some(usage) = usage::of(subject, cx.cluster).await? else { return Ok(()) };
    let obstacle = Obstacle::labelled(subject);
    let details = obstacle.guard.details();
    let problem = format_args!("{subject} is protected by {LABEL}=Cascading{details} and {}", usage.evidence);
    let denial = check.deny_request(problem);
    WayOut::of(&obstacle, options).or_first(usage.how_to_end).add_to(denial);
    Ok(())
}

fn survey(cx: &Context<'_>, level: ProtectionLevel, ownership: Ownership, check: &mut Check) -> Done {
    if labelled(cx, level, ownership)?.is_some() {
        check.note_request(format_args!("is protected from deletion: {level}"));
    }
    Ok(())
}
