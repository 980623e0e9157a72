//! Tests that write the files in `deploy/` that follow from the rule table.
//!
//! `deploy/chart/files/table.yaml` holds all that the Helm chart must know of the rules to work out the webhooks and
//! the RBAC from its values. Its main sections are `rules`, of [`RuleEntry`], and `hooks`, of [`HookEntry`]. Where a
//! text depends on the installation, the table has a placeholder that the chart replaces:
//!
//! | Placeholder | Stands for |
//! | --- | --- |
//! | `INSTALLATION` | the name of the installation |
//! | `OWN_NAMESPACE`, `KRUISE_NAMESPACE` | wicket's namespace, and Kruise's |
//! | `PLACEHOLDER` | the entries of `disposableKinds`, in CEL |
//! | `KEY` | the label keys that the policies with a second person select by, in CEL |

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::rbac::{Permission, permissions_for};
use super::{Configuration, webhook, webhooks};
use crate::cluster::resource_name::DOTTED_BUILT_IN_GROUPS;
use crate::config::Config;
use crate::config::kinds::CORE_RESOURCES;
use crate::engine::Policy;
use crate::formats::selector::{Requirement, Selector};
use crate::rules::gates::{NAMES, OVERRULES};
use crate::rules::{self, Family, Gate, Gates, Hook, Mode, Need, Phase, Rule, Target, protection, resources};
use crate::testing::assert_generated;

const TABLE_HEADER: &str = "\
# wicket's rule table, for the chart's templates. src/registration/chart_table.rs describes it.
# Written by `UPDATE=1 cargo test`.
";

/// A configuration under which every expansion gives one webhook, and whose texts are the placeholders in CEL.
const SAMPLE_CONFIG: &str = "
searchedKinds: []
disposableKinds: [PLACEHOLDER]
protectedKinds: [samples.example.com]
protect: [{name: sample, resources: [persistentvolumes], namespaceSelector: {matchLabels: {KEY: b}}, secondPerson: true}]";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RuleEntry {
    family: Family,
    phase: String,
    /// The mode that the rule has by default.
    mode: Mode,
    /// The feature gates that must all be on.
    gates: Vec<String>,
    writes: bool,
    fails_open: bool,
    /// Whether the rule also needs `list` on the kinds that the configuration names.
    lists_configured_kinds: bool,
    targets: Vec<Value>,
    /// What the rule must be allowed under any configuration.
    permissions: Vec<Value>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct HookEntry {
    /// The terms of its `namespaceSelector` under any configuration.
    namespace_terms: Vec<Value>,
    /// Whether the terms of the family's `namespaceSelector` come after those.
    follows_family_selector: bool,
    /// [`Hook::runs_after`], or the empty string.
    runs_after: &'static str,
    /// The fields that the chart copies into each of its webhooks.
    fields: Map<String, Value>,
    /// The name of its expansion, which the chart computes in the template `wicket.selections.NAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    expansion: Option<&'static str>,
}

/// One webhook that a rule registers when it alone is on, under [`SAMPLE_CONFIG`].
struct SampleWebhook {
    /// `HOOK.FAMILY`, which is the key of its hook in the table.
    hook_key: String,
    /// The rule's first target that has this hook.
    target: &'static Target,
    json: Value,
}

fn sample_policy(rule: &'static Rule) -> Policy {
    let config = Config::parse(SAMPLE_CONFIG.as_bytes()).unwrap();
    Policy::of_rules([rule].into_iter(), config, "AllAlpha=true".parse().unwrap(), Some("any".into()))
}

fn sample_webhooks(rule: &'static Rule) -> Vec<SampleWebhook> {
    let mut samples = Vec::new();
    for json in webhooks(&sample_policy(rule), rule.phase()) {
        let name = json["name"].as_str().unwrap();
        let hook_key = name.trim_end_matches(".wicket.internal").trim_start_matches("sample.").to_owned();
        let (hook_name, _family) = hook_key.split_once('.').unwrap();
        let target = rule.targets.iter().find(|target| target.hook.name == hook_name).unwrap();
        samples.push(SampleWebhook { hook_key, target, json });
    }
    samples
}

impl SampleWebhook {
    /// The requests that it matches. The target of an expansion names no resources, since its selections do.
    fn target_entries(&self) -> Vec<Value> {
        if self.target.hook.expansion.is_some() {
            return vec![json!({
                "hook": self.hook_key,
                "apiVersions": Vec::from_iter(self.target.versions()),
                "subresource": self.target.subresource,
                "operations": self.target.operations,
            })];
        }
        let entry = |matched: &Value| {
            json!({
                "hook": self.hook_key,
                "apiGroup": matched["apiGroups"][0],
                "apiVersions": matched["apiVersions"],
                "resources": matched["resources"],
                "operations": matched["operations"],
            })
        };
        self.json["rules"].as_array().unwrap().iter().map(entry).collect()
    }

    fn hook_entry(&self) -> HookEntry {
        let hook = self.target.hook;
        let mut fields = self.json.as_object().unwrap().clone();
        fields.retain(|key, _| ["matchPolicy", "objectSelector", "matchConditions"].contains(&key.as_str()));
        if hook.expansion.is_some() {
            // This selector is the sample's own. The chart takes it from each selection.
            fields["objectSelector"] = json!({});
        }
        let own_terms = namespace_terms(hook, &Selector::default());
        HookEntry {
            follows_family_selector: namespace_terms(hook, &Selector::having("any")) != own_terms,
            namespace_terms: own_terms,
            runs_after: hook.runs_after.unwrap_or_default(),
            fields,
            expansion: hook.expansion.map(|expansion| expansion.name),
        }
    }
}

/// The terms of the `namespaceSelector` of `hook`, in a family whose own selector is `of_family`.
fn namespace_terms(hook: &Hook, of_family: &Selector) -> Vec<Value> {
    let mut settings = Config::default().settings(Gates::default(), Some("OWN_NAMESPACE".into()));
    settings.kruise_namespace = "KRUISE_NAMESPACE".into();
    let entry = |term: &Requirement| {
        let operator = format!("{:?}", term.operator);
        json!({"key": term.key, "operator": operator, "values": term.values})
    };
    hook.namespaces.selector(of_family, &settings).requirements.iter().map(entry).collect()
}

fn depends_on_config(need: &Need) -> bool {
    matches!(need, Need::ListConfigured(_))
}

fn permission_entries(rule: &'static Rule) -> Vec<Value> {
    if rule.family.is_files_only() {
        return Vec::new();
    }
    let policy = sample_policy(rule);
    let needs = policy.needs().filter(|need| !depends_on_config(need));
    let permissions =
        BTreeSet::from_iter(needs.flat_map(|need| permissions_for(need, &policy.settings, "INSTALLATION")));
    let entry = |permission: Permission| {
        let name = permission.object.map(|object| object.name).unwrap_or_default();
        json!({"apiGroup": permission.group, "resource": permission.resource, "name": name, "verb": permission.verb})
    };
    permissions.into_iter().map(entry).collect()
}

fn gate_names(gates: &[Gate]) -> Vec<String> {
    gates.iter().map(|gate| format!("{gate:?}")).collect()
}

fn rule_entry(rule: &'static Rule) -> RuleEntry {
    RuleEntry {
        family: rule.family,
        phase: format!("{:?}", rule.phase()),
        mode: rule.mode,
        gates: gate_names(rule.gates),
        writes: rule.writes(),
        fails_open: rule.fails_open,
        lists_configured_kinds: rule.needs.iter().any(depends_on_config),
        targets: sample_webhooks(rule).iter().flat_map(SampleWebhook::target_entries).collect(),
        permissions: permission_entries(rule),
    }
}

fn hook_entries() -> BTreeMap<String, HookEntry> {
    let mut entries = BTreeMap::new();
    for sample in rules::table().flat_map(sample_webhooks) {
        let key = &sample.hook_key;
        if let Some(earlier) = entries.insert(key.clone(), sample.hook_entry()) {
            assert_eq!(earlier, entries[key], "two hooks are named {key}");
        }
    }
    entries
}

fn configuration_entry(configuration: Configuration) -> Value {
    json!({
        "phase": format!("{:?}", configuration.phase),
        "kind": configuration.phase.configuration_kind(),
        "runsAfter": configuration.runs_after.unwrap_or_default(),
        "prefix": configuration.name(""),
    })
}

/// A section of the table that is a map, with one line for each key, in the order of the keys.
fn map_section(name: &str, entries: impl IntoIterator<Item = (String, impl Serialize)>) -> String {
    let mut text = format!("{name}:\n");
    for (key, value) in BTreeMap::from_iter(entries) {
        text += &format!("  {key}: {}\n", json!(value));
    }
    text
}

/// A section of the table that is a list, on one line.
fn list_section(name: &str, items: impl IntoIterator<Item = impl Serialize>) -> String {
    format!("{name}: {}\n", json!(Vec::from_iter(items)))
}

#[test]
fn the_chart_holds_the_rule_table() {
    let rules = rules::table().map(|rule| (rule.id.to_owned(), rule_entry(rule)));
    let gate_defaults = NAMES.iter().map(|(name, gate)| ((*name).to_owned(), Gates::default().is_on(*gate)));
    let plurals = resources::KNOWN.iter().map(|known| (format!("{}/{}", known.group, known.kind), known.plural));
    let overrules = OVERRULES.iter().map(
        |(gate, value, others)| json!({"gate": format!("{gate:?}"), "value": value, "others": gate_names(others)}),
    );
    let searched_kinds =
        protection::SEARCHED_KINDS.iter().map(|kind| json!({"apiVersion": kind.api_version(), "kind": kind.kind}));
    let cascading_resources = protection::HOLDERS.iter().chain(protection::WORKLOADS).map(ToString::to_string);
    let built_in_groups = DOTTED_BUILT_IN_GROUPS.iter().map(|group| format!("{group}.k8s.io"));

    let sections = [
        map_section("rules", rules),
        map_section("hooks", hook_entries()),
        map_section("gates", gate_defaults),
        map_section("plurals", plurals),
        list_section("overrules", overrules),
        list_section("searchedKinds", searched_kinds),
        list_section("coreResources", CORE_RESOURCES),
        list_section("cascadingResources", cascading_resources),
        list_section("builtInGroups", built_in_groups),
        list_section("configurations", Configuration::all().into_iter().map(configuration_entry)),
    ];
    assert_generated("deploy/chart/files/table.yaml", &format!("{TABLE_HEADER}{}", sections.concat()));
}

/// The names of the validating webhooks that the first step of breaking the glass removes.
fn webhooks_that_leave_in_an_outage() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for rule in rules::table().filter(|rule| rule.phase() == Phase::Validate && !rule.family.is_files_only()) {
        for Target { hook, .. } in rule.targets {
            if hook.in_cluster && !hook.stays_in_an_outage {
                names.insert(webhook::name(hook.name, rule.family));
            }
        }
    }
    names
}

#[test]
fn the_patch_that_breaks_the_glass_follows_the_table() {
    let mut patch = String::from("webhooks:\n");
    for name in webhooks_that_leave_in_an_outage() {
        patch += &format!("- {{name: {name}, $patch: delete}}\n");
    }
    let header = "# The first step of breaking the glass: see docs/runbook.md. Written by `UPDATE=1 cargo test`.\n";
    assert_generated("deploy/break-glass.yaml", &format!("{header}{patch}"));

    let runbook = include_str!("../../docs/runbook.md");
    let (before, rest) = runbook.split_once("<<'PATCH'\n").unwrap();
    let (_, after) = rest.split_once("PATCH\n").unwrap();
    assert_generated("docs/runbook.md", &format!("{before}<<'PATCH'\n{patch}PATCH\n{after}"));
}
