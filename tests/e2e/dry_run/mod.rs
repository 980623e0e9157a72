//! `wicket check` against the API server's dry run: each object of `objects.yaml` is changed in one place at a time,
//! and both judge the result, as a create and as an update.
//!
//! A seeded sample of the changes is tried. `CHANGES=all` tries every one, and prints what `check` missed.

mod changes;

use std::collections::HashMap;
use std::path::Path;

use changes::{Change, merge_patch};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{ApiReply, Cluster, run, wicket};

/// How many changes are tried for each object and operation.
const SAMPLE: usize = 60;
/// The share of the API server's refusals that `check` must catch. The rest depends on the cluster: its ranges of
/// addresses, and the classes that it holds.
const LEAST_SHARE_CAUGHT: f64 = 0.97;
const DRY_RUN: &str = "?dryRun=All&fieldValidation=Strict";

/// One changed object, and the API server's reason if it refused it.
struct Trial<'o> {
    original: &'o Value,
    change: Change,
    refusal: Option<String>,
}

#[tokio::test]
async fn check_agrees_with_the_dry_run_on_creates_and_updates() {
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(include_str!("objects.yaml")).unwrap();
    let crd: Value = serde_saphyr::from_str(include_str!("crd.yaml")).unwrap();
    for object in &mut objects {
        object["metadata"]["labels"] = json!({"team": "shop"});
    }
    let cluster = Cluster::start().await;
    cluster.call("POST", &collection_of(&cluster, &crd).await, &crd).await.expect(201);
    cluster.until_served("/apis/example.com/v1/queues").await;

    let mut random = fastrand::Rng::with_seed(17);
    let mut creates = Vec::new();
    let mut updates = Vec::new();
    for original in &objects {
        let collection = collection_of(&cluster, original).await;
        for change in sample(original, &mut random) {
            let refusal = refusal_of(cluster.call("POST", &format!("{collection}{DRY_RUN}"), &change.object).await);
            creates.push(Trial { original, change, refusal });
        }
        let path = store(&cluster, &collection, original).await;
        for change in sample(original, &mut random) {
            if change.object["metadata"]["name"] == original["metadata"]["name"] {
                let patch = merge_patch(original, &change.object);
                let refusal = refusal_of(cluster.call("PATCH", &format!("{path}{DRY_RUN}"), &patch).await);
                updates.push(Trial { original, change, refusal });
            }
        }
    }
    let faults = [compare(&creates, &crd, false), compare(&updates, &crd, true)].concat();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn sample(object: &Value, random: &mut fastrand::Rng) -> Vec<Change> {
    let mut changes = changes::all(object);
    if std::env::var("CHANGES").as_deref() != Ok("all") {
        random.shuffle(&mut changes);
        changes.truncate(SAMPLE);
    }
    changes.push(Change { description: "nothing".into(), object: object.clone() });
    changes
}

async fn collection_of(cluster: &Cluster, object: &Value) -> String {
    let api_version = object["apiVersion"].as_str().unwrap();
    let root = if api_version == "v1" { "/api/v1".into() } else { format!("/apis/{api_version}") };
    let served = cluster.get(&root).await.body;
    let resource = served["resources"].as_array().unwrap().iter().find(|each| each["kind"] == object["kind"]).unwrap();
    let namespace = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
    format!("{root}{namespace}/{}", resource["name"].as_str().unwrap())
}

/// Creates the object, and gives its path. A claim is bound, as `check` takes it to be.
async fn store(cluster: &Cluster, collection: &str, object: &Value) -> String {
    cluster.call("POST", collection, object).await.expect(201);
    let path = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
    if object["kind"] == "PersistentVolumeClaim" {
        let bound = json!({"status": {"phase": "Bound", "capacity": object["spec"]["resources"]["requests"]}});
        cluster.call("PATCH", &format!("{path}/status"), &bound).await.expect(200);
    }
    path
}

/// The API server's reason, if it refused. No answer is a refusal too: the handler crashes on a Job that has a
/// successPolicy and no completions.
fn refusal_of(ApiReply { status, body }: ApiReply) -> Option<String> {
    // A name that is taken has passed every check.
    if matches!(status, 200 | 201 | 409) { None } else { Some(body["message"].to_string()) }
}

/// The faults of `check`: each false refusal, and each miss if there are too many.
fn compare(trials: &[Trial<'_>], crd: &Value, is_update: bool) -> Vec<String> {
    let operation = if is_update { "update" } else { "create" };
    let findings = check(trials, crd, is_update);
    let mut faults = Vec::new();
    let mut misses = Vec::new();
    for (number, trial) in trials.iter().enumerate() {
        let said = &findings[&format!("{number}.json")];
        let has = |severity: &str| said.iter().any(|finding| finding["severity"] == severity);
        let name = &trial.original["metadata"]["name"];
        let what = format!("{operation} of {} {name}, {}", trial.original["kind"], trial.change.description);
        match &trial.refusal {
            None if has("error") => faults.push(format!("only check refuses the {what}: {}", json!(said))),
            None if trial.change.object == *trial.original && !said.is_empty() => {
                faults.push(format!("check remarks on the {what}: {}", json!(said)));
            }
            Some(reason) if !has("error") && !has("warning") => {
                misses.push(format!("missed the {what}: {reason:.300}"))
            }
            _ => {}
        }
    }
    let refused = trials.iter().filter(|trial| trial.refusal.is_some()).count();
    let caught = refused - misses.len();
    println!("{}\n{operation}: {} tried, {refused} refused, {caught} caught", misses.join("\n"), trials.len());
    assert!(refused > trials.len() / 3, "too few of the changes are mistakes");
    if (caught as f64) < LEAST_SHARE_CAUGHT * refused as f64 {
        faults.extend(misses);
    }
    faults
}

/// The findings of one run of `wicket check` on all of `trials`, by the name of each one's file.
fn check(trials: &[Trial<'_>], crd: &Value, is_update: bool) -> HashMap<String, Vec<Value>> {
    let folder = TempDir::new().unwrap();
    let write = |side: &str, number: usize, object: &Value| {
        let mut object = object.clone();
        if is_update {
            object["metadata"]["name"] = format!("object-{number}").into();
        }
        std::fs::create_dir_all(folder.path().join(side)).unwrap();
        std::fs::write(folder.path().join(format!("{side}/{number}.json")), object.to_string()).unwrap();
    };
    for (number, trial) in trials.iter().enumerate() {
        write("new", number, &trial.change.object);
        write("old", number, trial.original);
    }
    std::fs::write(folder.path().join("crd.json"), crd.to_string()).unwrap();
    let mut command = wicket();
    command.current_dir(folder.path()).args(["check", "new", "--state", "crd.json", "--output", "json"]);
    if is_update {
        command.args(["--old", "old"]);
    }
    let report: Value = serde_json::from_str(&run(&mut command, "").stdout).unwrap();
    let file_of = |entry: &Value| Path::new(entry["file"].as_str().unwrap()).file_name().unwrap().display().to_string();
    let results = report["results"].as_array().unwrap().iter();
    let judged = results.map(|result| (file_of(result), result["findings"].as_array().unwrap().clone()));
    let unreadable = report["errors"].as_array().into_iter().flatten();
    judged.chain(unreadable.map(|error| (file_of(error), vec![json!({"severity": "error", "error": error})]))).collect()
}
