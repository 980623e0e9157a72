//! The reviews that both benchmarks send, and what a right answer to each holds.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

pub static OBJECTS: LazyLock<Value> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("../objects.yaml")).unwrap());

/// One review, which a benchmark sends again and again.
#[derive(Clone)]
pub struct Load {
    pub name: &'static str,
    /// The path that kruise-manager registers for it, so that both servers can be loaded.
    pub path: &'static str,
    pub body: String,
    is_allowed: bool,
    /// A text that the patch of a right answer contains.
    patch_has: &'static str,
}

impl Load {
    /// The review of a change. `new` is null for a delete, and `old` is null for a create.
    pub fn new(name: &'static str, path: &'static str, [new, old]: [&Value; 2], patch_has: &'static str) -> Self {
        let (object, operation) = match (new, old) {
            (Value::Null, _) => (old, "DELETE"),
            (_, Value::Null) => (new, "CREATE"),
            _ => (new, "UPDATE"),
        };
        let api_version = object["apiVersion"].as_str().unwrap();
        let kind = object["kind"].as_str().unwrap();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let request = json!({
            "uid": "705ab4f5-6393-11e8-b7cc-42010a800002", "operation": operation, "dryRun": false,
            "kind": {"group": group, "version": version, "kind": kind},
            "resource": {"group": group, "version": version, "resource": format!("{}s", kind.to_lowercase())},
            "name": object["metadata"]["name"].as_str().unwrap_or_default(), "namespace": "demo",
            "userInfo": {"username": "deployer", "groups": ["system:authenticated"]}, "object": new, "oldObject": old,
        });
        let body =
            json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string();
        Self { name, path, body, is_allowed: !new.is_null(), patch_has }
    }

    /// Whether `answer` is right, for a load that is sent again and again: a delete is denied, and any other change is
    /// allowed with the expected patch. A burst does not ask this, since it counts the requests that are admitted.
    pub fn is_answered_by(&self, answer: &[u8]) -> bool {
        let response = serde_json::from_slice::<Value>(answer).unwrap_or_default()["response"].take();
        let patch = BASE64_STANDARD.decode(response["patch"].as_str().unwrap_or_default()).unwrap();
        response["allowed"] == self.is_allowed && String::from_utf8_lossy(&patch).contains(self.patch_has)
    }
}

pub fn merged(object: &Value, patch: &Value) -> Value {
    let mut merged = object.clone();
    json_patch::merge(&mut merged, patch);
    merged
}

/// A pod with `times` as many containers as usual, which gets a sidecar and a launch order.
fn large_pod(name: &'static str, times: usize) -> Load {
    let metadata = json!({
        "labels": {"logging": "enabled"}, "annotations": {"apps.kruise.io/container-launch-priority": "Ordered"},
    });
    let usual = OBJECTS["pod"]["spec"]["containers"].as_array().unwrap();
    let containers = usual
        .iter()
        .cycle()
        .take(usual.len() * times)
        .enumerate()
        .map(|(at, one)| merged(one, &json!({"name": format!("c{at}")})));
    let pod =
        merged(&OBJECTS["pod"], &json!({"metadata": metadata, "spec": {"containers": Value::from_iter(containers)}}));
    Load::new(name, "/mutate-pod", [&pod, &Value::Null], "log-shipper")
}

fn unchanged_pod() -> Load {
    Load::new("pod, unchanged", "/mutate-pod", [&OBJECTS["pod"], &Value::Null], "")
}

fn injected_pod() -> Load {
    let logged = merged(&OBJECTS["pod"], &json!({"metadata": {"labels": {"logging": "enabled"}}}));
    Load::new("pod, sidecar injected", "/mutate-pod", [&logged, &Value::Null], "log-shipper")
}

/// The loads that are measured again in a cluster with many SidecarSets.
pub fn loads_among_many() -> Vec<Load> {
    vec![unchanged_pod(), injected_pod()]
}

pub fn loads() -> Vec<Load> {
    let pod = &OBJECTS["pod"];
    let clone_set = &OBJECTS["cloneset"];
    let none = &Value::Null;
    let ordered =
        merged(pod, &json!({"metadata": {"annotations": {"apps.kruise.io/container-launch-priority": "Ordered"}}}));
    let defaulting =
        Load::new("CloneSet, defaulted", "/mutate-apps-kruise-io-v1alpha1-cloneset", [clone_set, none], "dnsPolicy");
    let stored = merged(&as_stored(clone_set, &defaulting), &json!({"metadata": {"resourceVersion": "1"}}));
    let scaled = merged(&stored, &json!({"spec": {"replicas": 20}}));
    vec![
        unchanged_pod(),
        Load::new("pod, launch priority", "/mutate-pod", [&ordered, none], "KRUISE_CONTAINER_BARRIER"),
        injected_pod(),
        defaulting,
        Load::new("CloneSet, update validated", "/validate-apps-kruise-io-v1alpha1-cloneset", [&scaled, &stored], ""),
        Load::new("namespace, delete denied", "/validate-namespace", [none, &OBJECTS["namespace"]], ""),
        large_pod("pod, 1 times the size", 1),
        large_pod("pod, 10 times the size", 10),
    ]
}

/// `object` with the patch that wicket gives to `creation`, which is the review of its create.
fn as_stored(object: &Value, creation: &Load) -> Value {
    let answer = now(wicket::Offline::new("").unwrap().mutate(creation.body.as_bytes())).unwrap();
    let patch = BASE64_STANDARD
        .decode(serde_json::from_slice::<Value>(&answer).unwrap()["response"]["patch"].as_str().unwrap());
    let mut stored = object.clone();
    json_patch::patch(&mut stored, &serde_json::from_slice::<json_patch::Patch>(&patch.unwrap()).unwrap()).unwrap();
    stored
}

/// `count` SidecarSets. One matches the pods that have the label `logging`, and the others match no pod that is sent.
pub fn sidecar_sets(count: usize) -> Vec<Value> {
    let matching = as_stored(&OBJECTS["sidecarset"], &Load::new("", "", [&OBJECTS["sidecarset"], &Value::Null], ""));
    let others = (1..count).map(|number| {
        let name = format!("other-{number}");
        merged(
            &matching,
            &json!({"metadata": {"name": name}, "spec": {"selector": {"matchLabels": {"logging": null, "app": name}}}}),
        )
    });
    others.chain([matching.clone()]).collect()
}

/// The value of `answer`. With no cluster to wait for, it is ready at once.
pub fn now<T>(answer: impl Future<Output = T>) -> T {
    futures_util::FutureExt::now_or_never(answer).unwrap()
}
