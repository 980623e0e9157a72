//! Which kinds RBAC lets wicket list.

use k8s_openapi::api::authorization::v1::{ResourceRule, SelfSubjectRulesReview, SelfSubjectRulesReviewSpec};
use kube::api::{Api, PostParams};

use super::{ApiServer, Lookup, Resource};

/// The kinds that wicket may list in one namespace.
pub enum Grants {
    /// Every kind may be listed, as when the objects come from files.
    Everything,
    Rules(Vec<ResourceRule>),
}

/// How a kind came to be listable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grant {
    /// A rule covers it with `*`.
    Wildcard,
    /// A rule names it.
    Named,
}

impl Grants {
    pub(super) async fn read(api: &ApiServer, namespace: &str) -> Lookup<Self> {
        let spec = SelfSubjectRulesReviewSpec { namespace: Some(namespace.into()) };
        let review = &SelfSubjectRulesReview { spec, ..SelfSubjectRulesReview::default() };
        let ask = |client| async move { Api::all(client).create(&PostParams::default(), review).await };
        let answer = api.call("create", "selfsubjectrulesreviews", ask).await?;
        Ok(Self::Rules(answer.and_then(|review| review.status).unwrap_or_default().resource_rules))
    }

    /// How wicket is permitted to list `resource`, or `None` if it is not.
    pub fn to_list(&self, resource: Resource<'_>) -> Option<Grant> {
        match self {
            Self::Everything => Some(Grant::Named),
            Self::Rules(rules) => rules.iter().filter_map(|rule| grant_to_list(rule, resource)).max(),
        }
    }
}

/// How one RBAC rule permits a list of all the objects of `resource`, or `None` if it does not.
fn grant_to_list(rule: &ResourceRule, resource: Resource<'_>) -> Option<Grant> {
    let covers = |names: &[String], name: &str| names.iter().any(|listed| listed == name || listed == "*");
    let resources = rule.resources.as_deref().unwrap_or_default();
    let applies = covers(&rule.verbs, "list")
        && covers(rule.api_groups.as_deref().unwrap_or_default(), resource.group)
        && covers(resources, resource.plural)
        && rule.resource_names.as_ref().is_none_or(Vec::is_empty);
    if !applies {
        return None;
    }
    let is_named = resources.iter().any(|listed| listed == resource.plural);
    Some(if is_named { Grant::Named } else { Grant::Wildcard })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::rules::resources::{CONFIG_MAP, DEPLOYMENT, POD, SECRET, SERVICE};

    #[test]
    fn only_a_list_of_a_whole_kind_is_a_grant() {
        let rules = json!([
            {"verbs": ["list"], "apiGroups": [""], "resources": ["pods"]},
            {"verbs": ["get"], "apiGroups": [""], "resources": ["services"]},
            {"verbs": ["list"], "apiGroups": [""], "resources": ["secrets"], "resourceNames": ["tls"]},
            {"verbs": ["*"], "apiGroups": ["apps"], "resources": ["*"]},
        ]);
        let grants = Grants::Rules(serde_json::from_value(rules).unwrap());
        assert_eq!(
            [POD, SERVICE, SECRET, CONFIG_MAP, DEPLOYMENT].map(|kind| grants.to_list(kind)),
            [Some(Grant::Named), None, None, None, Some(Grant::Wildcard)]
        );
    }
}
