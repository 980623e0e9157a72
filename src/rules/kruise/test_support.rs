//! What the tests of several folders share.

use serde_json::{Value, json};

use crate::rules::Target;

pub const GATES: &str = "ImagePullJobGate=true,ResourceDistributionGate=true";

pub fn object(kind: &str, spec: Value) -> Value {
    let is_alpha = matches!(kind, "ResourceDistribution" | "ContainerRecreateRequest");
    let api_version = if is_alpha { "apps.kruise.io/v1alpha1" } else { "apps.kruise.io/v1beta1" };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "sample"}, "spec": spec})
}

#[track_caller]
pub fn assert_only(findings: Vec<String>, wanted: &str) {
    assert!(matches!(findings.as_slice(), [finding] if finding.contains(wanted)), "{findings:#?}");
}

/// Asserts that the CEL `condition` of the hook of `target` has `constant` as a string literal.
#[track_caller]
pub fn assert_condition_quotes(target: &Target, condition: &str, constant: &str) {
    let (_, expression) = target.hook.conditions.iter().find(|(name, _)| *name == condition).unwrap();
    assert!(expression.contains(&format!("'{constant}'")), "{expression}");
}
