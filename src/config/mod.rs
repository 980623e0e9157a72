//! The configuration file. `docs/configuration.md` describes each key.
//!
//! Each value is checked as it is read, by a type of its own, so that an error has its line. A [`Config`] gives the
//! mode of each rule, the exemptions, and the [`Settings`] that rules read.

pub mod kinds;
mod protect;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::kinds::{DisposableKind, ProtectedKind, SearchedKind};
use self::protect::{MaxUnlock, Policies};
use crate::admission::meta::LabelSelector;
use crate::admission::{Check, Request};
use crate::document::Document;
use crate::formats::names::DNS_LABEL;
use crate::formats::selector::Selector;
use crate::formats::text::quoted;
use crate::rules::{self, Family, Gates, Mode, Rule, Settings, protection};

const DEFAULT_KRUISE_NAMESPACE: &str = "kruise-system";

/// The whole file. Every key may be left out.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    pub families: BTreeMap<Family, FamilyConfig>,
    pub rules: BTreeMap<RuleId, Mode>,
    pub exemptions: Vec<Exemption>,
    pub kruise_namespace: Option<NamespaceName>,
    pub searched_kinds: Option<Vec<SearchedKind>>,
    pub protected_kinds: Vec<ProtectedKind>,
    pub disposable_kinds: Vec<DisposableKind>,
    pub protect: Policies,
    pub max_unlock: Option<MaxUnlock>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct FamilyConfig {
    pub enabled: bool,
    /// An upper limit on the mode of each rule in the family. It does not bind a rule that `rules` gives a mode.
    pub mode: Mode,
    pub failure_policy: FailurePolicy,
    pub namespace_selector: NamespaceSelector,
}

impl Default for FamilyConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            mode: Mode::Enforce,
            failure_policy: FailurePolicy::Fail,
            namespace_selector: NamespaceSelector::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub enum FailurePolicy {
    Fail,
    Ignore,
}

/// An entry of `exemptions`. It lifts a denial if it matches the requester, the namespace and the rule. Where it names
/// no requester, no namespace or no rule, any matches.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "ExemptionLists")]
pub struct Exemption(ExemptionLists);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExemptionLists {
    users: Vec<String>,
    groups: Vec<String>,
    namespaces: Vec<String>,
    rules: Vec<RuleId>,
    families: Vec<Family>,
}

/// The id of a rule that exists.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct RuleId(String);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct NamespaceName(pub String);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct NamespaceSelector(pub Selector);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Value")]
pub struct ObjectSelector(pub Selector);

impl Config {
    pub fn read(path: &Path) -> Result<Self, String> {
        let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
        Self::parse(&bytes).map_err(|error| format!("{}: {error}", path.display()))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
        let options = serde_saphyr::options! { with_snippet: false, emit_comments: false };
        let config: Option<Self> =
            serde_saphyr::from_str_with_options(&text, options).map_err(|error| error.to_string())?;
        Ok(config.unwrap_or_default())
    }

    pub fn family(&self, family: Family) -> FamilyConfig {
        self.families.get(&family).cloned().unwrap_or_default()
    }

    pub fn mode_of(&self, rule: &Rule) -> Mode {
        let family = self.family(rule.family);
        if !family.enabled {
            return Mode::Off;
        }
        match self.rules.get(&RuleId(rule.id.into())) {
            Some(mode) => *mode,
            None => rule.mode.min(family.mode),
        }
    }

    /// The part of the configuration that rules read.
    pub fn settings(&self, gates: Gates, own_namespace: Option<String>) -> Settings {
        let kruise_namespace = self.kruise_namespace.as_ref().map_or(DEFAULT_KRUISE_NAMESPACE, |name| &name.0).into();
        let searched_kinds = match &self.searched_kinds {
            Some(kinds) => kinds.iter().map(|kind| kind.0.clone()).collect(),
            None => protection::SEARCHED_KINDS.iter().map(|kind| kind.to_served()).collect(),
        };
        Settings { gates, own_namespace, kruise_namespace, searched_kinds, protection: self.protection() }
    }

    fn protection(&self) -> protection::ProtectionOptions {
        let of_family = self.family(Family::Protection).namespace_selector.0.requirements;
        let mut policies = self.protect.0.clone();
        for policy in &mut policies {
            // The terms of the family's selector go in front of the policy's own.
            policy.namespaces.requirements.splice(..0, of_family.clone());
        }
        protection::ProtectionOptions {
            protected_kinds: self.protected_kinds.iter().map(|kind| kind.0.clone()).collect(),
            disposable_kinds: self.disposable_kinds.iter().map(|kind| kind.0.clone()).collect(),
            policies,
            max_unlock: self.max_unlock.map_or(protection::DEFAULT_MAX_UNLOCK, |limit| limit.0),
            protects_owned: self.mode_of(&protection::OWNED) != Mode::Off,
            remembers: self.mode_of(&protection::MEMORY) == Mode::Enforce,
        }
    }
}

impl Exemption {
    /// Whether it lifts the denials that `rule` makes of `request`.
    pub fn covers(&self, rule: &Rule, request: &Request) -> bool {
        let ExemptionLists { users, groups, .. } = &self.0;
        let user = &request.user_info;
        let is_named = users.contains(&user.username) || user.groups.iter().any(|group| groups.contains(group));
        let is_for_everyone = users.is_empty() && groups.is_empty();
        (is_named || is_for_everyone) && self.applies_to(rule, request)
    }

    /// Whether it would cover `request` if one of its users had made it.
    pub fn applies_to(&self, rule: &Rule, request: &Request) -> bool {
        let ExemptionLists { namespaces, rules, families, .. } = &self.0;
        let is_chosen = rules.iter().any(|id| id.0 == rule.id) || families.contains(&rule.family);
        let is_for_every_rule = rules.is_empty() && families.is_empty();
        if !is_chosen && !is_for_every_rule {
            return false;
        }
        namespaces.is_empty() || namespaces.iter().any(|name| request.namespace_for_selectors() == Some(name))
    }

    /// Its users and groups, as a message names them.
    pub fn people(&self) -> impl Iterator<Item = String> {
        let users = self.0.users.iter().map(|user| format!("the user {}", quoted(user)));
        users.chain(self.0.groups.iter().map(|group| format!("the group {}", quoted(group))))
    }
}

impl TryFrom<ExemptionLists> for Exemption {
    type Error = &'static str;

    fn try_from(lists: ExemptionLists) -> Result<Self, Self::Error> {
        if lists.users.is_empty() && lists.groups.is_empty() && lists.namespaces.is_empty() {
            return Err("an exemption needs users, groups or namespaces, or it would exempt everyone");
        }
        Ok(Self(lists))
    }
}

impl TryFrom<String> for RuleId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        rules::find(&id)?;
        Ok(Self(id))
    }
}

impl TryFrom<String> for NamespaceName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if DNS_LABEL.accepts(&name) {
            Ok(Self(name))
        } else {
            Err(format!("{} is not the name of a namespace", quoted(&name)))
        }
    }
}

impl TryFrom<Value> for NamespaceSelector {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        compile_selector(&value).map(Self).map_err(|error| format!("namespaceSelector: {error}"))
    }
}

impl TryFrom<Value> for ObjectSelector {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        compile_selector(&value).map(Self).map_err(|error| format!("selector: {error}"))
    }
}

fn compile_selector(value: &Value) -> Result<Selector, String> {
    let document = Document::from_value(value).map_err(|error| error.to_string())?;
    let selector = document.view::<LabelSelector<'_>>();
    let faults = Check::findings_of(|check| {
        check.types(selector);
        check.known_fields(selector, "is not a field of a label selector");
    });
    if let Some(fault) = faults.first() {
        return Err(format!("{} {}", fault.path, fault.message()));
    }
    selector.compile().map_err(|error| error.to_string())
}
