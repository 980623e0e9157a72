//! Refuses the deletion of an owner for the protected objects that the garbage collector would then try to delete.

use super::hooks::{DELETES_OF_CUSTOM_OWNERS, DELETES_OF_OWNERS};
use super::inquiry::Inquiry;
use super::kinds::{ORPHANING_BY_DEFAULT, OWNERS, is_kubernetes_controller};
use super::ownership::Cascade;
use super::search::ObstacleSearch;
use super::search_plan::SearchPlan;
use super::subject::Subject;
use super::{DELETE_REFUSED, GATES, LIST_CONFIGURED_KINDS, ProtectionOptions, policy_hooks, volume_search};
use crate::admission::{Check, RequestOptions};
use crate::cluster::{LookupError, is_built_in_group};
use crate::rules::resources::POD;
use crate::rules::{Action, Context, Done, Need, Rule, Target, rule};

pub const DEPENDENTS: Rule = Rule {
    summary: "An owner cannot be deleted if that would take a protected object along",
    why: "The object would survive, but the garbage collector would try for ever to delete it, and succeed on the day \
          that wicket is removed. The rule covers workloads and the custom kinds in `protectedKinds` or a policy, and \
          follows owners of owners. A delete that orphans its dependents passes. The rule fails open, as each \
          dependent is still protected by itself.",
    targets: &TARGETS,
    gates: GATES,
    needs: &[LIST_CONFIGURED_KINDS, Need::Records, DELETE_REFUSED],
    fails_open: true,
    action: Action::ValidateAsync(|cx, check| Box::pin(check_dependents(cx, check))),
    ..rule!("protection/dependents", old)
};

/// One target for each kind of [`OWNERS`], then one for the kinds of policies, and one for `protectedKinds`.
const TARGETS: [Target; OWNERS.len() + 2] = {
    let mut targets = [Target::deletes(Target::ANY_KIND).through(&DELETES_OF_CUSTOM_OWNERS); OWNERS.len() + 2];
    targets[OWNERS.len()] = Target::deletes(Target::ANY_KIND).through(&policy_hooks::DELETES);
    let mut at = 0;
    while at < OWNERS.len() {
        targets[at] = Target::deletes(OWNERS[at]).through(&DELETES_OF_OWNERS);
        at += 1;
    }
    targets
};

async fn check_dependents(cx: &Context<'_>, check: &mut Check) -> Done {
    let owner = Subject::of(cx)?;
    let options = &cx.settings.protection;
    if !is_covered(owner, options)
        || owner.metadata().is_being_deleted()
        || orphans_dependents(owner, &cx.request.options)
        || is_kubernetes_controller(cx.user())
    {
        return Ok(());
    }
    let inquiry = Inquiry::new(cx);
    let cascade = Cascade::new(cx, owner);
    let namespace = if owner.namespace().is_empty() { None } else { Some(owner.namespace()) };
    let search = ObstacleSearch { inquiry: &inquiry, namespace, cascade: Some(&cascade) };
    let mut plan = SearchPlan::new(cx, namespace).await;
    // A workload's pods are disposable and may be many, so they are listed only if the configuration asks for it.
    plan.kinds.retain(|planned| planned.is_required || planned.kind.resource() != POD);
    let found = volume_search::run_with_volumes(search, plan).await;

    let lead = format!("without --cascade=orphan, deleting {owner} would take");
    found.obstacles.report(lead, None, options, check);
    // The rule fails open, so the approvals for what was found must be recorded even if the search failed.
    inquiry.audit_and_record(owner, check).await?;
    // Files cannot show every dependent, so a search that needs a cluster is no failure.
    if let Some(error) = found.failure.or(found.tolerated_failure)
        && !found.obstacles.denies()
        && !matches!(error, LookupError::Offline(_))
    {
        return Err(error.into());
    }
    Ok(())
}

/// Whether the rule judges `owner`: it is a workload, or of a custom kind that the configuration names.
fn is_covered(owner: Subject<'_>, options: &ProtectionOptions) -> bool {
    if owner.is_among(OWNERS) {
        return true;
    }
    if is_built_in_group(owner.group) {
        return false;
    }
    options.protected_kinds.iter().any(|kind| owner.is_named(&kind.name))
        || options.policies.iter().any(|policy| policy.names(owner))
}

/// Whether the delete leaves the dependents of `owner` in place. The API server goes first by the delete's options,
/// then by the object's finalizers, and then by the default of its kind.
fn orphans_dependents(owner: Subject<'_>, delete: &RequestOptions) -> bool {
    let has_finalizer = |name: &str| owner.metadata().finalizers().texts().any(|finalizer| finalizer == name);
    match (delete.orphan_dependents, delete.propagation_policy.as_deref()) {
        (Some(orphans), _) => orphans,
        (None, Some(policy)) => policy == "Orphan",
        (None, None) if has_finalizer("orphan") => true,
        (None, None) => owner.is_among(ORPHANING_BY_DEFAULT) && !has_finalizer("foregroundDeletion"),
    }
}
