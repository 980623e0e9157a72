//! Refuses the deletion of an object that a policy of `protect` selects.

use std::time::Duration;

use super::inquiry::Inquiry;
use super::label::ProtectionLevel;
use super::subject::Subject;
use super::way_out::WayOut;
use super::{DELETE_REFUSED, GATES, LIST_CONFIGURED_KINDS, ProtectionPolicy, policy_hooks, usage};
use crate::admission::Check;
use crate::cluster::{Catalog, Lookup, Query, Resource, ResourceName};
use crate::formats::text::{nearest, quoted};
use crate::rules::resources::{CRD, NAMESPACE, PERSISTENT_VOLUME_CLAIM, POD};
use crate::rules::{Action, Context, Done, Need, Rule, Survey, Target, rule};

pub static POLICY: Rule = Rule {
    summary: "An object that a policy selects cannot be deleted",
    why: "Each entry of `protect` in the configuration protects the objects that it selects as the label would, on \
          every route. Nobody has to remember a label, and no `helm upgrade` can drop it. Unlocking the object, its \
          namespace or its CRD lets it go. `wicket scan` reports a policy that selects nothing.",
    targets: &[Target::deletes(Target::ANY_KIND).through(&policy_hooks::DELETES)],
    gates: GATES,
    needs: &[
        LIST_CONFIGURED_KINDS,
        Need::Get(NAMESPACE),
        Need::Get(CRD),
        Need::List(POD),
        Need::List(PERSISTENT_VOLUME_CLAIM),
        Need::Records,
        DELETE_REFUSED,
    ],
    action: Action::ValidateAsync(|cx, check| Box::pin(check_policies(cx, check))),
    surveys: &[Survey::Configuration(Action::ValidateAsync(|cx, check| Box::pin(survey(cx, check))))],
    ..rule!("protection/policy", old)
};

async fn check_policies(cx: &Context<'_>, check: &mut Check) -> Done {
    let subject = Subject::of(cx)?;
    let inquiry = Inquiry::new(cx);
    for policy in &inquiry.options.policies {
        if !inquiry.selects(policy, subject).await? {
            continue;
        }
        let Some(obstacle) = inquiry.policy_obstacle(policy, subject).await? else { continue };
        let details = obstacle.guard.details();
        let way_out = WayOut::of(&obstacle, inquiry.options);
        if policy.level == ProtectionLevel::Always {
            let denial = check.deny_request(format_args!("{subject} is protected{details}"));
            way_out.add_to(denial);
        } else if let Some(usage) = usage::of(subject, cx.cluster).await? {
            let denial = check.deny_request(format_args!("{subject} {}, and is protected{details}", usage.evidence));
            way_out.or_first(usage.how_to_end).add_to(denial);
        }
    }
    inquiry.audit(check);
    Ok(())
}

async fn survey(cx: &Context<'_>, check: &mut Check) -> Done {
    let inquiry = Inquiry::new(cx);
    let catalog = cx.cluster.catalog(Duration::MAX).await?;
    for policy in &inquiry.options.policies {
        survey_policy(policy, &catalog, &inquiry, check).await?;
    }
    Ok(())
}

/// Warns of a policy that names a kind which is not served, that selects nothing, or that cannot see its Secrets.
async fn survey_policy(policy: &ProtectionPolicy, catalog: &Catalog, inquiry: &Inquiry<'_>, check: &mut Check) -> Done {
    let title = format!("the policy {}", quoted(&policy.name));
    let mut selects_any = false;
    for name in &policy.resources {
        match catalog.find(name) {
            // One selected object is enough, so the remaining kinds are not listed.
            Some(_) if selects_any => {}
            Some(kind) => selects_any = selects_one(policy, kind.resource(), inquiry).await?,
            None => warn_of_unserved_kind(&title, name, catalog, check),
        }
    }
    if !selects_any {
        check.warn_request(format_args!("{title} selects nothing"));
    }
    if policy.leaves_secrets_unlisted() {
        check
            .warn_request(format_args!(
                "{title} does not stop the deletion of a namespace that holds its Secrets, which then destroys the \
                 rest and hangs"
            ))
            .remedy("set `listSecrets: true`, or protect the namespaces too");
    }
    Ok(())
}

fn warn_of_unserved_kind(policy_title: &str, name: &ResourceName, catalog: &Catalog, check: &mut Check) {
    let served = Vec::from_iter(catalog.kinds.iter().map(|kind| kind.resource().to_string()));
    let warning = check.warn_request(format_args!("{policy_title} names {name}, which the cluster does not serve"));
    if let Some(meant) = nearest(&name.to_string(), served.iter().map(String::as_str)) {
        warning.remedy(format_args!("did you mean {meant}?"));
    }
}

/// Whether `policy` selects at least one object of this kind.
async fn selects_one(policy: &ProtectionPolicy, resource: Resource<'_>, inquiry: &Inquiry<'_>) -> Lookup<bool> {
    let query = Query { labels: Some(&policy.selector), metadata_only: true, ..Query::default() };
    let mut pages = inquiry.cx.cluster.pages(resource, query);
    while let Some(objects) = pages.next().await? {
        for object in &objects {
            if inquiry.selects(policy, Subject::new(resource, object)).await? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
