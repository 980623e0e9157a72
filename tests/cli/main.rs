//! The command line on files, as its users meet it.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod changes;
mod commands;
mod connect;
mod files;
mod open_fields;
mod reports;
mod repositories;

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

const BAD_CLONE_SET: &str = include_str!("../../examples/kruise/scatter-strategy/bad.yaml");
const GOOD_CLONE_SET: &str = include_str!("../../examples/kruise/scatter-strategy/good.yaml");

fn namespace(name: &str) -> String {
    format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n")
}

fn protected(name: &str) -> String {
    namespace(&format!("{name}, labels: {{policy.kruise.io/delete-protection: Always}}"))
}

/// A CloneSet or a Deployment that selects the label `app`. Its text ends inside its spec.
fn workload(kind: &str, app: &str) -> String {
    let api_version = if kind == "CloneSet" { "apps.kruise.io/v1alpha1" } else { "apps/v1" };
    format!(
        "apiVersion: {api_version}
kind: {kind}
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: {app}}}}}
  template:
    metadata: {{labels: {{app: {app}}}}}
    spec: {{containers: [{{name: app, image: 'app:1'}}]}}
"
    )
}

/// What came of one run of wicket.
struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

/// Runs wicket in a folder that holds `files`. One named `-` is standard input.
fn wicket(arguments: &str, files: &[(&str, impl AsRef<[u8]>)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_wicket"));
    command.current_dir(&folder).args(arguments.split(' ')).env_remove("CLICOLOR_FORCE");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(&std::fs::read(folder.path().join("-")).unwrap_or_default());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), stdout, stderr }
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// One line, `name severity rule line`, for each finding of a JSON report.
    fn findings(&self) -> Vec<String> {
        let line = |result: &Value, found: &Value| {
            format!("{} {} {} {}", result["name"], found["severity"], found["rule"], found["line"]).replace('"', "")
        };
        let report = self.json();
        let results = report["results"].as_array().unwrap().iter();
        results
            .flat_map(|result| result["findings"].as_array().unwrap().iter().map(|found| line(result, found)))
            .collect()
    }
}
