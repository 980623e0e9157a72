//! Holds `wicket check` against the server on each create, with what the cluster held then as `--state`.

use std::process::Command;

use serde_json::{Value, json};

/// One create of a case, with all that `wicket check` needs to judge it too.
pub struct PlayedCreate {
    pub case: String,
    pub gates: String,
    pub state: Vec<Value>,
    pub object: Value,
    /// Whether the server allowed it.
    pub is_allowed: bool,
}

/// One text for each create on which `wicket check` differs from the server. Each core takes a share of them.
pub fn disagreements(creates: &[PlayedCreate]) -> Vec<String> {
    let share = creates.len().div_ceil(std::thread::available_parallelism().unwrap().get()).max(1);
    std::thread::scope(|scope| {
        let mut workers = Vec::new();
        for creates in creates.chunks(share) {
            workers.push(scope.spawn(move || Vec::from_iter(creates.iter().filter_map(disagreement))));
        }
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

fn disagreement(create: &PlayedCreate) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let state = json!({"apiVersion": "v1", "kind": "List", "items": create.state});
    std::fs::write(folder.path().join("state.json"), state.to_string()).unwrap();
    std::fs::write(folder.path().join("object.json"), create.object.to_string()).unwrap();
    let arguments = ["check", "object.json", "--state", "state.json", "--feature-gates", &create.gates];
    let mut check = Command::new(env!("CARGO_BIN_EXE_wicket"));
    let output = check.current_dir(&folder).args(arguments).args(["-o", "json"]).output().unwrap();
    let expected_code = if create.is_allowed { 0 } else { 1 };
    let agrees = output.status.code() == Some(expected_code);
    if agrees || is_meant_to_differ(create, &serde_json::from_slice(&output.stdout).unwrap_or_default()) {
        return None;
    }
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Some(format!("{}: the server said {}, and check:\n{said}", create.case, create.is_allowed))
}

fn is_meant_to_differ(create: &PlayedCreate, report: &Value) -> bool {
    let findings = report["results"][0]["findings"].as_array().map_or(&[][..], Vec::as_slice);
    if create.is_allowed {
        // The cases were recorded without kubectl's strict validation, which refuses an unknown field.
        let errors = Vec::from_iter(findings.iter().filter(|finding| finding["severity"] == "error"));
        let is_unknown_field = |error: &&Value| error["message"].as_str().unwrap().starts_with("is not a field here");
        !errors.is_empty() && errors.iter().all(is_unknown_field)
    } else {
        // In a file, a value with a variable may yet be replaced, and check says that it has not judged it.
        findings.iter().any(|finding| finding["rule"] == "files/open-value")
    }
}
