//! The keys `protect` and `maxUnlock`.

use std::fmt;
use std::time::Duration;

use serde::de::{DeserializeSeed, Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::kinds::FullResourceName;
use super::{NamespaceSelector, ObjectSelector};
use crate::cluster::ResourceName;
use crate::formats::duration;
use crate::formats::names::DNS_LABEL;
use crate::formats::text::quoted;
use crate::rules::protection::{ADMISSION_GROUP, ENDPOINTS, HOLDERS, ProtectionLevel, ProtectionPolicy, WORKLOADS};

/// The entries of `protect`. No two have the same name, since a policy's webhook is named after it.
#[derive(Clone, Debug, Default)]
pub struct Policies(pub Vec<ProtectionPolicy>);

/// One entry of `protect`, once it has been checked.
#[derive(Deserialize)]
#[serde(try_from = "PolicyFields")]
struct PolicyEntry(ProtectionPolicy);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a policy, with a name and resources")]
struct PolicyFields {
    name: PolicyName,
    resources: Vec<FullResourceName>,
    namespace_selector: Option<NamespaceSelector>,
    selector: Option<ObjectSelector>,
    level: Option<LevelName>,
    reason: Option<String>,
    #[serde(default)]
    second_person: bool,
    #[serde(default)]
    list_secrets: bool,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct PolicyName(String);

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct LevelName(ProtectionLevel);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct MaxUnlock(pub Duration);

impl<'de> Deserialize<'de> for Policies {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Policies {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of policies")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(policy) = entries.next_element_seed(&self)? {
            self.0.push(policy);
        }
        Ok(self)
    }
}

/// Reads the next policy. A name that is taken is refused here, so that the error has this policy's line.
impl<'de> DeserializeSeed<'de> for &Policies {
    type Value = ProtectionPolicy;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<ProtectionPolicy, D::Error> {
        let PolicyEntry(policy) = PolicyEntry::deserialize(source)?;
        if self.0.iter().any(|earlier| earlier.name == policy.name) {
            return Err(D::Error::custom(format_args!("two policies are named {}", quoted(&policy.name))));
        }
        Ok(policy)
    }
}

impl TryFrom<PolicyFields> for PolicyEntry {
    type Error = String;

    fn try_from(fields: PolicyFields) -> Result<Self, String> {
        let name = fields.name.0;
        let level = fields.level.map_or(ProtectionLevel::Always, |level| level.0);
        let mut resources = Vec::from_iter(fields.resources.into_iter().map(|resource| resource.0));
        resources.sort();
        resources.dedup();
        if resources.is_empty() {
            return Err(format!("the policy {} needs at least one resource", quoted(&name)));
        }
        for resource in &resources {
            if let Some(why) = why_void(resource, level) {
                return Err(format!("the policy {} cannot protect {resource}: {why}", quoted(&name)));
            }
        }
        Ok(Self(ProtectionPolicy {
            name,
            resources,
            namespaces: fields.namespace_selector.unwrap_or_default().0,
            selector: fields.selector.unwrap_or_default().0,
            level,
            reason: fields.reason.filter(|reason| !reason.is_empty()),
            second_person: fields.second_person,
            lists_secrets: fields.list_secrets,
        }))
    }
}

/// Why a policy could not protect `resource` at `level`, if it could not.
fn why_void(resource: &ResourceName, level: ProtectionLevel) -> Option<&'static str> {
    if resource.group == ADMISSION_GROUP {
        Some("the API server asks no webhook about them")
    } else if resource.is(ENDPOINTS) {
        Some("they follow their Service, so protect that")
    } else if level == ProtectionLevel::Cascading && !HOLDERS.iter().chain(WORKLOADS).any(|kind| resource.is(*kind)) {
        Some("Cascading applies only to namespaces, CRDs and workloads with replicas")
    } else {
        None
    }
}

impl TryFrom<String> for PolicyName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if !DNS_LABEL.accepts(&name) {
            return Err(format!("the policy name {} must be {}", quoted(&name), DNS_LABEL.expected));
        }
        Ok(Self(name))
    }
}

impl TryFrom<String> for LevelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        ProtectionLevel::parse(&name)
            .map(Self)
            .ok_or_else(|| format!("the level {} is neither Always nor Cascading", quoted(&name)))
    }
}

impl TryFrom<String> for MaxUnlock {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match duration::parse_wait(&text) {
            Some(limit) if limit >= Duration::from_secs(1) => Ok(Self(limit)),
            _ => Err(format!("maxUnlock: {} is not a duration of at least 1s, such as 30m or 2h", quoted(&text))),
        }
    }
}
