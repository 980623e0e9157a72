//! The format of a case file, and the choice of the files to play. README.md describes each key.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The namespaces that exist when a case starts, besides Kubernetes' own.
pub const NAMESPACES: [&str; 3] = [DEFAULT_NAMESPACE, "kruise-system", "garden"];
pub const DEFAULT_NAMESPACE: &str = "demo";

/// These gates are on unless a file turns them off.
const GATES: [&str; 5] = [
    "DeletionProtectionForCRDCascadingGate", "ImagePullJobGate", "PodUnavailableBudgetUpdateGate",
    "ResourceDistributionGate", "ResourcesDeletionProtection",
];

/// The files are YAML 1.1, in which a float needs both a dot and a sign in its exponent: `129e6` is a string.
/// So is `08`, which is not octal.
static NO_FLOAT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r": ((?:\d+[eE][-+]?|\d+\.\d*[eE])\d+|-?0\d*[89]\d*)([,}\n])").unwrap());

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseFile {
    #[serde(skip)]
    pub path: PathBuf,
    /// What the results came from, if not from kruise-manager.
    pub reference: Option<String>,
    #[serde(default)]
    gates: BTreeMap<String, bool>,
    pub objects: Map<String, Value>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub why: String,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    #[serde(rename = "as")]
    pub name: Option<String>,
    pub with: Option<Value>,
    #[serde(default)]
    pub set: Map<String, Value>,
    pub version: Option<String>,
    pub user: Option<String>,
    #[serde(default)]
    pub options: Value,
    #[serde(default)]
    dry_run: bool,
    #[serde(default)]
    pub reapply: bool,
    #[serde(default)]
    pub compare: bool,
    pub under: Option<Vec<String>>,
    #[serde(default)]
    pub except: Vec<String>,
    #[serde(default)]
    pub expect: Expect,
    #[serde(default)]
    pub variants: BTreeMap<Outcome, Vec<String>>,
    pub differs: Option<String>,
    #[serde(rename = "reference")]
    _reference: Option<Outcome>,
    /// The action takes every key that is left, so a misspelt key is an error.
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<Verb, String>")]
pub struct Action {
    pub verb: Verb,
    /// The name by which the case knows the object.
    pub handle: String,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "camelCase")]
pub enum Verb {
    Create,
    Update,
    Status,
    Delete,
    DeleteCollection,
    Evict,
    Get,
    SweepCreate,
    SweepUpdate,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    pub outcome: Outcome,
    #[serde(rename = "fields")]
    _fields: Vec<String>,
    pub changes: Option<Map<String, Value>>,
    pub has: Map<String, Value>,
    pub warns: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Allowed,
    /// A webhook said no.
    Denied,
    /// The API server said no, before or after the webhooks.
    Refused,
    /// A webhook gave no verdict.
    Broken,
    /// No request could be made, as when an earlier step left nothing to act on.
    Unplayable,
}

impl Outcome {
    /// The outcome of a denial. A webhook that crashes denies the request, but that is no verdict.
    /// The texts are wicket's and Kruise's.
    pub fn of_denial(message: &str) -> Self {
        let is_crash = ["the rule crashed", "denied the request: panic"].iter().any(|text| message.contains(text));
        if is_crash { Self::Broken } else { Self::Denied }
    }
}

impl TryFrom<BTreeMap<Verb, String>> for Action {
    type Error = &'static str;

    fn try_from(mut verbs: BTreeMap<Verb, String>) -> Result<Self, Self::Error> {
        match verbs.pop_first() {
            Some((verb, handle)) if verbs.is_empty() => Ok(Self { verb, handle }),
            _ => Err("a step needs exactly one verb"),
        }
    }
}

impl Step {
    pub fn is_dry_run(&self) -> bool {
        self.dry_run || matches!(self.action.verb, Verb::SweepCreate | Verb::SweepUpdate)
    }

    /// How many requests the step makes: its own, and one for each variant that it lists.
    pub fn requests(&self) -> usize {
        1 + self.variants.values().map(Vec::len).sum::<usize>()
    }
}

pub fn parse_yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! { budget: None, legacy_octal_numbers: true, strict_booleans: true };
    serde_saphyr::from_str_with_options(&NO_FLOAT.replace_all(text, r#": "$1"$2"#), options)
}

impl CaseFile {
    fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap();
        let value = parse_yaml(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let file = Self::deserialize(value).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Self { path: path.into(), ..file }
    }

    /// The files of an earlier release of Kruise.
    /// Each folder in `releases/` is named after the releases that share its files.
    pub fn of_release(version: &str) -> Vec<Self> {
        let root = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/releases");
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(root).min_depth(2).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            let folder = path.parent().unwrap().file_name().unwrap().to_string_lossy();
            if folder.split('+').any(|release| release == version) {
                files.push(Self::read(&path));
            }
        }
        files
    }

    pub fn name(&self) -> &str {
        self.path.file_name().unwrap().to_str().unwrap()
    }

    /// The value of `--feature-gates`.
    pub fn feature_gates(&self) -> String {
        let mut gates = BTreeMap::from(GATES.map(|name| (name.to_owned(), true)));
        gates.extend(self.gates.clone());
        Vec::from_iter(gates.iter().map(|(name, is_on)| format!("{name}={is_on}"))).join(",")
    }
}

/// The cases that `CASES_FOLDER`, `CASES` and `CASE` ask for.
pub struct CaseSelection {
    /// Files with the same gates are next to each other, so that a webhook server restarts seldom.
    pub files: Vec<CaseFile>,
    /// Whether these are the project's own cases, all of them.
    pub is_whole: bool,
}

impl CaseSelection {
    pub fn from_environment() -> Self {
        let own_folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/cases");
        let folder = env::var("CASES_FOLDER").unwrap_or(own_folder.into());
        let file_prefixes = env::var("CASES").unwrap_or_default();
        let case_prefix = env::var("CASE").unwrap_or_default();

        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(&folder).sort_by_file_name() {
            let entry = entry.unwrap();
            let name = entry.file_name().to_string_lossy();
            if name.ends_with(".yaml") && file_prefixes.split(',').any(|prefix| name.starts_with(prefix)) {
                files.push(CaseFile::read(entry.path()));
            }
        }
        for prefix in file_prefixes.split(',') {
            assert!(files.iter().any(|file| file.name().starts_with(prefix)), "no case file starts with {prefix:?}");
        }
        for file in &mut files {
            file.cases.retain(|case| case.name.starts_with(&case_prefix));
        }
        files.retain(|file| !file.cases.is_empty());
        assert!(!files.is_empty(), "no case's name starts with {case_prefix:?}");
        files.sort_by_cached_key(CaseFile::feature_gates);
        Self { files, is_whole: folder == own_folder && file_prefixes.is_empty() && case_prefix.is_empty() }
    }
}

#[test]
fn a_step_with_a_misspelt_key_or_two_verbs_is_an_error() {
    let error = |step: &str| Step::deserialize(parse_yaml(step).unwrap()).err().unwrap().to_string();
    assert!(error("{create: web, expcet: {outcome: denied}}").contains("expcet"));
    assert!(error("{create: web, expect: {outcom: denied}}").contains("outcom"));
    assert!(error("{create: web, delete: web}").contains("exactly one verb"));
}
