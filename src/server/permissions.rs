//! Reports what the rules need and RBAC does not grant, before a request finds out.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::api::{Api, PostParams};

use super::logs::Trouble;
use super::state::State;
use crate::cluster::call;
use crate::engine::registration::{Permission, permissions};

const POLL: Duration = Duration::from_secs(10);

/// Asks once about each permission that is granted, and again and again about the rest.
pub async fn report(client: kube::Client, state: Arc<State>) {
    let (mut granted, mut trouble) = (BTreeSet::new(), Trouble::default());
    loop {
        let (rules, mut missing) = (state.rules.load_full(), Vec::new());
        for permission in &permissions(&rules.policy) - &granted {
            match is_granted(&client, &permission, &rules.policy.settings.kruise_namespace).await {
                Ok(true) => _ = granted.insert(permission),
                Ok(false) => missing.push(permission.to_string()),
                // The watches report an API server that is away.
                Err(_) => break,
            }
        }
        drop(rules);
        state.metrics.missing_permissions.set(missing.len() as i64);
        trouble.note(
            "RBAC does not grant all that the rules need",
            if missing.is_empty() { Ok(()) } else { Err(missing.join(", ")) },
        );
        tokio::time::sleep(POLL).await;
    }
}

async fn is_granted(client: &kube::Client, permission: &Permission, kruise_namespace: &str) -> Result<bool, String> {
    let (resource, subresource) = permission.resource.split_once('/').unwrap_or((&permission.resource, ""));
    let attributes = ResourceAttributes {
        verb: Some(permission.verb.into()),
        group: Some(permission.group.clone()),
        resource: Some(resource.into()),
        subresource: Some(subresource.into()),
        name: permission.kruise_object.map(Into::into),
        namespace: permission.kruise_object.map(|_| kruise_namespace.into()),
        ..ResourceAttributes::default()
    };
    let spec =
        SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..SelfSubjectAccessReviewSpec::default() };
    let review = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
    let answer =
        call("create", "selfsubjectaccessreviews", Api::all(client.clone()).create(&PostParams::default(), &review))
            .await?;
    Ok(answer.and_then(|review| review.status).is_some_and(|status| status.allowed))
}
