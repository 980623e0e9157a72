//! The format of a case file.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

const GATES: &str = "ResourcesDeletionProtection=true,DeletionProtectionForCRDCascadingGate=true,ImagePullJobGate=true,\
                     ResourceDistributionGate=true,PodUnavailableBudgetUpdateGate=true";

/// The files are YAML 1.1, in which a float needs both a dot and a sign in its exponent: `129e6` is a string.
/// So is `08`, which is not octal.
static NO_FLOAT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r": ((?:\d+[eE][-+]?|\d+\.\d*[eE])\d+|-?0\d*[89]\d*)([,}\n])").unwrap());

#[derive(Deserialize)]
pub struct File {
    #[serde(default)]
    gates: BTreeMap<String, bool>,
    pub objects: Map<String, Value>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    #[serde(rename = "as")]
    pub name: Option<String>,
    pub with: Option<Value>,
    pub set: Map<String, Value>,
    pub version: Option<String>,
    pub user: Option<String>,
    pub options: Value,
    pub dry_run: bool,
    pub reapply: bool,
    pub expect: Expect,
    pub variants: BTreeMap<Outcome, Vec<String>>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Expect {
    pub outcome: Outcome,
    pub changes: Option<Map<String, Value>>,
    pub has: Map<String, Value>,
    pub warns: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Allowed,
    Denied,
    /// By the API server, before or after the webhooks.
    Refused,
}

impl File {
    pub fn read(path: &Path) -> Self {
        let options = serde_saphyr::options! { budget: None, legacy_octal_numbers: true, strict_booleans: true };
        let text = std::fs::read_to_string(path).unwrap();
        let value: Value =
            serde_saphyr::from_str_with_options(&NO_FLOAT.replace_all(&text, r#": "$1"$2"#), options).unwrap();
        serde_json::from_value(value).unwrap()
    }

    pub fn feature_gates(&self) -> String {
        self.gates.iter().fold(GATES.to_owned(), |all, (name, on)| format!("{all},{name}={on}"))
    }
}

impl Step {
    /// The verb, and the handle of its object.
    pub fn action(&self) -> (&str, &str) {
        let verbs =
            ["create", "update", "status", "delete", "deleteCollection", "evict", "get", "sweepCreate", "sweepUpdate"];
        verbs.into_iter().find_map(|verb| Some((verb, self.rest.get(verb)?.as_str()?))).unwrap()
    }
}
