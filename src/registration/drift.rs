//! Compares registered webhooks with those that a policy asks for, by what they mean.

use std::collections::BTreeSet;

use k8s_openapi::api::admissionregistration::v1::{RuleWithOperations, ValidatingWebhook};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::rules::namespace_labels::NAME_LABEL;

/// AKS adds terms on these labels to every `namespaceSelector`.
const AKS_LABELS: &[&str] = &["control-plane", "kubernetes.azure.com/managedby"];
/// GKE Autopilot adds a term that leaves out its own namespaces, whose names begin like this.
const AUTOPILOT_PREFIXES: &[&str] = &["kube-", "gke-", "gmp-"];

/// One term of a label selector.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SelectorTerm<'v> {
    key: &'v str,
    operator: &'v str,
    values: BTreeSet<&'v str>,
}

impl SelectorTerm<'_> {
    fn is_added_by_platform(&self) -> bool {
        let is_autopilots = |name: &&str| AUTOPILOT_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        AKS_LABELS.contains(&self.key)
            || (self.key == NAME_LABEL && self.operator == "NotIn" && self.values.iter().all(is_autopilots))
    }
}

/// One line for each webhook that differs.
pub fn drift(wanted: &[ValidatingWebhook], registered: &[ValidatingWebhook]) -> Vec<String> {
    let mut lines = Vec::new();
    for webhook in wanted {
        let name = &webhook.name;
        match registered.iter().find(|other| other.name == *name) {
            Some(other) => {
                if let Some(field) = differing_field(webhook, other) {
                    lines.push(format!("{name} differs in {field}"));
                }
            }
            None => lines.push(format!("{name} is not registered")),
        }
    }
    let extra = registered.iter().filter(|webhook| wanted.iter().all(|other| other.name != webhook.name));
    lines.extend(extra.map(|webhook| format!("{} is no longer needed", webhook.name)));
    lines
}

/// The first field whose meaning differs.
fn differing_field(wanted: &ValidatingWebhook, registered: &ValidatingWebhook) -> Option<&'static str> {
    let comparisons = [
        ("failurePolicy", wanted.failure_policy == registered.failure_policy),
        ("matchPolicy", wanted.match_policy == registered.match_policy),
        ("sideEffects", wanted.side_effects == registered.side_effects),
        ("rules", requests(wanted) == requests(registered)),
        ("namespaceSelector", has_namespaces(registered, wanted)),
        ("objectSelector", terms(&wanted.object_selector) == terms(&registered.object_selector)),
        ("matchConditions", expressions(wanted) == expressions(registered)),
    ];
    comparisons.into_iter().find(|(_, is_same)| !is_same).map(|(field, _)| field)
}

/// Whether the registered `namespaceSelector` has every wanted term, and no other but those that a platform adds.
fn has_namespaces(registered: &ValidatingWebhook, wanted: &ValidatingWebhook) -> bool {
    let wanted = terms(&wanted.namespace_selector);
    let registered = terms(&registered.namespace_selector);
    wanted.is_subset(&registered) && registered.difference(&wanted).all(SelectorTerm::is_added_by_platform)
}

fn texts(list: &Option<Vec<String>>) -> impl Iterator<Item = &str> {
    list.iter().flatten().map(String::as_str)
}

/// Each group, version, resource, operation and scope that the webhook is called for.
fn requests(webhook: &ValidatingWebhook) -> BTreeSet<[&str; 5]> {
    let mut requests = BTreeSet::new();
    for rule in webhook.rules.iter().flatten() {
        for group in texts(&rule.api_groups) {
            for version in texts(&rule.api_versions) {
                for resource in texts(&rule.resources) {
                    for operation in texts(&rule.operations) {
                        requests.extend(scopes(rule).map(|scope| [group, version, resource, operation, scope]));
                    }
                }
            }
        }
    }
    requests
}

/// The scopes that `rule` covers. The API server reads an absent one as `*`, which is both.
fn scopes(rule: &RuleWithOperations) -> impl Iterator<Item = &'static str> {
    let given = rule.scope.as_deref().unwrap_or("*");
    ["Cluster", "Namespaced"].into_iter().filter(move |scope| given == "*" || given == *scope)
}

fn expressions(webhook: &ValidatingWebhook) -> BTreeSet<&String> {
    webhook.match_conditions.iter().flatten().map(|condition| &condition.expression).collect()
}

fn terms(selector: &Option<LabelSelector>) -> BTreeSet<SelectorTerm<'_>> {
    let Some(selector) = selector else { return BTreeSet::new() };
    let labels = selector.match_labels.iter().flatten();
    let labels = labels.map(|(key, value)| SelectorTerm { key, operator: "In", values: [value.as_str()].into() });
    let expressions = selector.match_expressions.iter().flatten();
    let expressions = expressions.map(|term| SelectorTerm {
        key: &term.key,
        operator: &term.operator,
        values: texts(&term.values).collect(),
    });
    labels.chain(expressions).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn drift(wanted: &[Value], registered: &[Value]) -> Vec<String> {
        let typed = |webhooks: &[Value]| serde_json::from_value::<Vec<_>>(json!(webhooks)).unwrap();
        super::drift(&typed(wanted), &typed(registered))
    }

    #[test]
    fn only_a_change_of_meaning_is_drift() {
        let rule = |resources| {
            json!({
                "apiGroups": [""], "apiVersions": ["v1"], "operations": ["DELETE"], "resources": resources,
            })
        };
        let wanted = [json!({"name": "a", "failurePolicy": "Fail", "rules": [rule(json!(["pods", "services"]))]})];
        let mut registered = json!({
            "name": "a", "failurePolicy": "Fail", "rules": [rule(json!(["services"])), rule(json!(["pods"]))],
            "namespaceSelector": {
                "matchExpressions": [{"key": "control-plane", "operator": "NotIn", "values": ["true"]}],
            },
        });
        assert_eq!(drift(&wanted, &[registered.clone()]), [""; 0]);
        registered["failurePolicy"] = "Ignore".into();
        assert_eq!(
            drift(&wanted, &[registered, json!({"name": "b"})]),
            ["a differs in failurePolicy", "b is no longer needed"]
        );
        assert_eq!(drift(&wanted, &[]), ["a is not registered"]);
    }

    #[test]
    fn a_narrower_scope_is_drift_and_an_absent_one_is_not() {
        let webhook = |scopes: &[Option<&str>]| {
            let rules = scopes.iter().map(|scope| {
                json!({
                    "apiGroups": ["*"], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["*"],
                    "scope": scope,
                })
            });
            [json!({"name": "a", "rules": Value::from_iter(rules)})]
        };
        let wanted = webhook(&[Some("*")]);
        assert_eq!(drift(&wanted, &webhook(&[Some("*")])), [""; 0]);
        assert_eq!(drift(&wanted, &webhook(&[None])), [""; 0]);
        assert_eq!(drift(&wanted, &webhook(&[Some("Cluster"), Some("Namespaced")])), [""; 0]);
        assert_eq!(drift(&wanted, &webhook(&[Some("Namespaced")])), ["a differs in rules"]);
        assert_eq!(drift(&wanted, &webhook(&[Some("Cluster")])), ["a differs in rules"]);
    }

    #[test]
    fn autopilot_may_leave_out_its_own_namespaces_and_no_others() {
        let without = |names: &[&str]| {
            let term = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": names});
            drift(&[json!({"name": "a"})], &[json!({"name": "a", "namespaceSelector": {"matchExpressions": [term]}})])
        };
        assert_eq!(without(&["kube-system", "gke-gmp-system", "gke-managed-cim"]), [""; 0]);
        assert_eq!(without(&["kube-system", "shop"]), ["a differs in namespaceSelector"]);
    }

    #[test]
    fn a_missing_term_is_drift_even_on_a_label_that_platforms_use() {
        let webhook = |term| [json!({"name": "a", "namespaceSelector": {"matchExpressions": [term]}})];
        let wanted = webhook(json!({"key": "control-plane", "operator": "NotIn", "values": ["openkruise"]}));
        let registered = webhook(json!({"key": "control-plane", "operator": "DoesNotExist"}));
        assert_eq!(drift(&wanted, &registered), ["a differs in namespaceSelector"]);
    }
}
