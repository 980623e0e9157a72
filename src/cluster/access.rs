//! Asks the API server whether one call is permitted, and whether a 403 means that it is not.

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec, SubjectAccessReview,
    SubjectAccessReviewSpec,
};
use kube::api::{Api, PostParams};

use super::{ApiServer, Lookup, LookupError, Resource};

/// One call, as an authorizer sees it.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub verb: &'static str,
    pub resource: Resource<'a>,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
}

impl Access<'_> {
    pub fn attributes(self) -> ResourceAttributes {
        ResourceAttributes {
            verb: Some(self.verb.into()),
            group: Some(self.resource.group.into()),
            resource: Some(self.resource.plural.into()),
            namespace: self.resource.namespace_that_applies(self.namespace).map(Into::into),
            name: self.name.map(Into::into),
            ..ResourceAttributes::default()
        }
    }
}

impl ApiServer {
    /// Fails unless the API server says that it is ready.
    pub(super) async fn readiness(&self) -> Lookup<()> {
        let ask = |client: kube::Client| async move {
            let request = hyper::Request::get("/readyz").body(Vec::new()).map_err(kube::Error::HttpError)?;
            client.request_text(request).await
        };
        match self.call("get", "/readyz", ask).await {
            Ok(_) => Ok(()),
            Err(error) if error.status().is_some() => Err(LookupError::Failed("the API server is not ready".into())),
            Err(error) => Err(error),
        }
    }

    /// Makes `call`, and passes on a 403 only once an access review of `access` has confirmed it.
    ///
    /// A starting API server answers 403 to everyone until it has read its roles, and a rule may take a 403 for a
    /// permission that was never granted.
    pub(super) async fn confirming<T, F: Future<Output = Lookup<T>>>(
        &self,
        access: Access<'_>,
        call: impl Fn() -> F,
    ) -> Lookup<T> {
        let result = call().await;
        if !matches!(result, Err(LookupError::Forbidden { .. })) {
            return result;
        }
        let Access { verb, resource, .. } = access;
        let unconfirmed = |why: &(dyn std::fmt::Display + Sync)| {
            Err(LookupError::Failed(format!("could not {verb} {resource}: the API server answered 403, but {why}")))
        };
        if let Err(error) = self.readiness().await {
            return unconfirmed(&error);
        }
        match self.permits(access.attributes()).await {
            Ok(false) => result,
            // The roles have been read meanwhile, or an upgrade has just granted the permission.
            Ok(true) => match Box::pin(call()).await {
                Err(LookupError::Forbidden { .. }) => unconfirmed(&"it also says that wicket is permitted"),
                repeated => repeated,
            },
            Err(error) => unconfirmed(&error),
        }
    }

    /// Whether this client's own credentials permit the call that `attributes` describe.
    pub async fn permits(&self, attributes: ResourceAttributes) -> Lookup<bool> {
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
        let review = &SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let ask = |client| async move { Api::all(client).create(&PostParams::default(), review).await };
        let answer = self.call("create", "selfsubjectaccessreviews", ask).await?;
        Ok(answer.and_then(|review| review.status).is_some_and(|status| status.allowed))
    }

    /// Whether a service account may make the call that `attributes` describe.
    pub async fn permits_account(&self, namespace: &str, name: &str, attributes: ResourceAttributes) -> Lookup<bool> {
        let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")];
        let spec = SubjectAccessReviewSpec {
            user: Some(format!("system:serviceaccount:{namespace}:{name}")),
            groups: Some(groups.map(Into::into).into()),
            resource_attributes: Some(attributes),
            ..SubjectAccessReviewSpec::default()
        };
        let review = &SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let ask = |client| async move { Api::all(client).create(&PostParams::default(), review).await };
        let answer = self.call("create", "subjectaccessreviews", ask).await?;
        Ok(answer.and_then(|review| review.status).is_some_and(|status| status.allowed))
    }
}
