//! The layout that `docs/architecture.md` describes, held against the source.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::path::Path;

use regex::Regex;

/// The folders, from the top down. A folder imports only those after it.
const LAYERS: &[&str] =
    &["cli", "server", "registration", "engine", "config", "rules", "cluster", "admission", "document", "formats"];

/// One file, less its tests and its comments.
struct SourceFile {
    /// Its path from `src/`.
    name: String,
    code: String,
}

/// The files of a folder under `src/`.
fn sources(folder: &str) -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(root.join(folder)) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        if name.ends_with(".rs") && !name.contains("tests") && !name.ends_with("chart_table.rs") {
            let text = std::fs::read_to_string(path).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
            sources.push(SourceFile { name, code });
        }
    }
    assert!(!sources.is_empty(), "{folder}");
    sources
}

/// Each line of `sources` that matches `pattern`.
fn lines_with(pattern: &str, sources: impl IntoIterator<Item = SourceFile>) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut found = Vec::new();
    for SourceFile { name, code } in sources {
        found.extend(code.lines().filter(|line| pattern.is_match(line)).map(|line| format!("{name}: {line}")));
    }
    found
}

#[test]
fn imports_point_down() {
    for (at, layer) in LAYERS.iter().enumerate().skip(1) {
        assert_eq!(lines_with(&format!(r"crate::({})\b", LAYERS[..at].join("|")), sources(layer)), [""; 0]);
    }
}

#[test]
fn generic_code_names_neither_kruise_nor_gardener() {
    // These are the flags and the commands whose subject is Kruise.
    let is_exempt =
        |name: &str| ["cli/mod.rs", "cli/serve.rs"].contains(&name) || name.starts_with("cli/scan/takeover/");
    let generic = ["cli", "engine", "cluster"].into_iter().flat_map(sources).filter(|file| !is_exempt(&file.name));
    assert_eq!(lines_with("(?i)kruise|gardener", generic), [""; 0]);
}

#[test]
fn neighbours_do_not_import_each_other() {
    assert_eq!(lines_with("injection::", sources("rules/kruise/sidecarset")), [""; 0]);
    let held_by_state = ["changes", "lifecycle", "limits", "metrics", "refusals", "rules", "certs/served"];
    let held = sources("server")
        .into_iter()
        .filter(|file| held_by_state.iter().any(|module| file.name == format!("server/{module}.rs")));
    assert_eq!(lines_with("state::", held), [""; 0]);
}
