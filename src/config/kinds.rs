//! The ways in which the configuration names a kind.

use serde::Deserialize;
use serde_json::Value;

use crate::admission::split_api_version;
use crate::cluster::{Resource, ResourceName, Served, is_built_in_group};
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::formats::text::{nearest, quoted};
use crate::rules::protection::ConfiguredKind;
use crate::rules::resources;

/// kubectl's short names for the kinds that people protect. RBAC and webhooks know none of them.
const SHORT_NAMES: &[(&str, &str)] = &[
    ("cj", "cronjobs.batch"),
    ("cm", "configmaps"),
    ("crd", "customresourcedefinitions.apiextensions.k8s.io"),
    ("crds", "customresourcedefinitions.apiextensions.k8s.io"),
    ("deploy", "deployments.apps"),
    ("ds", "daemonsets.apps"),
    ("ing", "ingresses.networking.k8s.io"),
    ("ns", "namespaces"),
    ("pv", "persistentvolumes"),
    ("pvc", "persistentvolumeclaims"),
    ("pvcs", "persistentvolumeclaims"),
    ("pvs", "persistentvolumes"),
    ("sa", "serviceaccounts"),
    ("sc", "storageclasses.storage.k8s.io"),
    ("sts", "statefulsets.apps"),
    ("svc", "services"),
];

/// The resources that can be deleted, of the groups that have no dot. No CRD can add one, so any other is a mistake.
pub const CORE_RESOURCES: &[&str] = &[
    "configmaps", "endpoints", "events", "limitranges", "namespaces", "nodes", "persistentvolumeclaims",
    "persistentvolumes", "pods", "podtemplates", "replicationcontrollers", "resourcequotas", "secrets",
    "serviceaccounts", "services", "controllerrevisions.apps", "daemonsets.apps", "deployments.apps",
    "replicasets.apps", "statefulsets.apps", "horizontalpodautoscalers.autoscaling", "cronjobs.batch", "jobs.batch",
    "poddisruptionbudgets.policy",
];

/// A kind that is written as the full name of its resource, such as `persistentvolumeclaims` or
/// `clusters.postgresql.cnpg.io`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct FullResourceName(pub ResourceName);

/// An entry of `searchedKinds`, which is written as `{apiVersion, kind, resource}`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "KindFields")]
pub struct SearchedKind(pub Served);

/// An entry of `protectedKinds`, which is written as a [`FullResourceName`] or as a [`SearchedKind`].
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct ProtectedKind(pub ConfiguredKind);

/// An entry of `disposableKinds`, held as `group/Kind` or `group/plural`. It is written as a [`ProtectedKind`] is, or
/// as `Kind.group`, and needs no `resource`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct DisposableKind(pub String);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a resource's name, or its apiVersion and kind")]
struct KindFields {
    api_version: String,
    kind: String,
    resource: Option<String>,
}

fn is_well_formed(group: &str, name: &str) -> bool {
    DNS_LABEL.accepts(name) && (group.is_empty() || DNS_SUBDOMAIN.accepts(group))
}

impl TryFrom<String> for FullResourceName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = ResourceName::split(&text);
        let may_be_custom =
            name.group.contains('.') && is_well_formed(&name.group, &name.plural) && !is_version_and_group(&name.group);
        if may_be_custom || CORE_RESOURCES.contains(&text.as_str()) {
            return Ok(Self(name));
        }
        let hint = match meant_resource(&name.plural) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "`kubectl api-resources -o name` shows them".into(),
        };
        Err(format!("{} is not the full name of a resource; {hint}", quoted(&text)))
    }
}

/// Whether `text` is a version and then a group, as in `deployments.v1.apps`. kubectl takes such a name, and RBAC does
/// not. Only a group that wicket knows counts, since a CRD's own group may look the same: `v2.edp.epam.com` is one.
fn is_version_and_group(text: &str) -> bool {
    let Some((version, group)) = text.split_once('.') else { return false };
    let is_dotted_built_in = group.contains('.') && is_built_in_group(group);
    is_version(version) && (is_dotted_built_in || known_resources().any(|known| known.group == group))
}

/// Whether `text` starts as `v1`, `v1alpha1` and `v2beta3` do.
fn is_version(text: &str) -> bool {
    let digits = text.strip_prefix('v').and_then(|rest| rest.split(['a', 'b']).next());
    digits.is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The core resources, and those that rules name.
fn known_resources() -> impl Iterator<Item = ResourceName> {
    let of_rules = resources::KNOWN.iter().copied().map(ResourceName::of);
    CORE_RESOURCES.iter().copied().map(ResourceName::split).chain(of_rules)
}

/// The resource that `typed` is a short name, a singular or a typo of.
fn meant_resource(typed: &str) -> Option<String> {
    if let Some((_, full)) = SHORT_NAMES.iter().find(|(short, _)| typed.eq_ignore_ascii_case(short)) {
        return Some((*full).into());
    }
    let all = Vec::from_iter(known_resources());
    let plural = nearest(typed, all.iter().map(|real| real.plural.as_str()))?;
    all.iter().find(|real| real.plural == plural).map(ToString::to_string)
}

impl TryFrom<KindFields> for SearchedKind {
    type Error = String;

    fn try_from(KindFields { api_version, kind, resource }: KindFields) -> Result<Self, String> {
        let (group, version) = split_api_version(&api_version);
        let plural = resource.as_deref().or(resources::known(group, &kind).map(|known| known.plural));
        let Some(plural) = plural else {
            let kind = quoted(&kind);
            return Err(format!("kind {kind} needs its resource: the plural name that `kubectl api-resources` shows"));
        };
        if !(DNS_LABEL.accepts(version) && is_well_formed(group, plural)) {
            return Err(format!("{} of {} is not a resource", quoted(plural), quoted(&api_version)));
        }
        Ok(Self(Resource::namespaced(group, version, &kind, plural).to_served()))
    }
}

impl TryFrom<Value> for ProtectedKind {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        if let Value::String(name) = value {
            return Ok(Self(ConfiguredKind { name: FullResourceName::try_from(name)?.0, stated: None }));
        }
        let SearchedKind(stated) = serde_json::from_value(value).map_err(|error| error.to_string())?;
        Ok(Self(ConfiguredKind { name: ResourceName::of(stated.resource()), stated: Some(stated) }))
    }
}

impl TryFrom<Value> for DisposableKind {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let (group, name) = match value {
            Value::String(text) if text.starts_with(char::is_uppercase) => {
                let ResourceName { group, plural: kind } = ResourceName::split(&text);
                (group, kind)
            }
            Value::String(text) => {
                let ResourceName { group, plural } = FullResourceName::try_from(text)?.0;
                (group, plural)
            }
            fields => {
                let fields: KindFields = serde_json::from_value(fields).map_err(|error| error.to_string())?;
                (split_api_version(&fields.api_version).0.to_owned(), fields.kind)
            }
        };
        // The name goes into CEL unescaped, so it must be well formed.
        if !is_well_formed(&group, &name.to_ascii_lowercase()) {
            return Err(format!("{} of the group {} is not a kind", quoted(&name), quoted(&group)));
        }
        Ok(Self(format!("{group}/{name}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_refused_only_before_a_known_group() {
        let is_accepted = |name: &str| FullResourceName::try_from(name.to_owned()).is_ok();
        for name in ["codebases.v2.edp.epam.com", "widgets.v1alpha1.example.com", "widgets.v8.dev"] {
            assert!(is_accepted(name), "{name}");
        }
        for name in [
            "deployments.v1.apps",
            "horizontalpodautoscalers.v2.autoscaling",
            "roles.v1.rbac.authorization.k8s.io",
            "clonesets.v1alpha1.apps.kruise.io",
        ] {
            assert!(!is_accepted(name), "{name}");
        }
    }
}
