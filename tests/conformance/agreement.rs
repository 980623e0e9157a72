//! Holds `wicket check` against the server on each create, with what the cluster held then as `--state`.

use std::process::Command;

use serde_json::{Value, json};

pub struct Create {
    pub case: String,
    pub gates: String,
    pub state: Vec<Value>,
    pub object: Value,
    /// What the server said.
    pub is_allowed: bool,
}

pub fn disagreements(creates: &[Create]) -> Vec<String> {
    let share = creates.len().div_ceil(std::thread::available_parallelism().unwrap().get()).max(1);
    std::thread::scope(|scope| {
        let workers = Vec::from_iter(
            creates
                .chunks(share)
                .map(|creates| scope.spawn(|| Vec::from_iter(creates.iter().filter_map(disagreement)))),
        );
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

fn disagreement(create: &Create) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let state = json!({"apiVersion": "v1", "kind": "List", "items": create.state});
    std::fs::write(folder.path().join("state.json"), state.to_string()).unwrap();
    std::fs::write(folder.path().join("object.json"), create.object.to_string()).unwrap();
    let arguments = ["check", "object.json", "--state", "state.json", "--feature-gates", &create.gates];
    let output = Command::new(env!("CARGO_BIN_EXE_wicket")).current_dir(&folder).args(arguments).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code() != Some(i32::from(!create.is_allowed)))
        .then(|| format!("{}: the server said {}, and check:\n{said}", create.case, create.is_allowed))
}
