//! What is left to the runner, which has a real API server.
//!
//! - A request that the API server refused: its schema said no, not a webhook.
//! - The rest of a case, from a step that needs a conversion or that deletes an object with finalizers.
//! - The rest of a case, from a step on a deleted namespace, which an API server keeps until it has been emptied.
//!   The same goes for a deleted pod that is on a node, which is kept until its kubelet has stopped it.
//! - The comparison of a field that the API server fills in: a default of a schema, or of a built-in kind.
//!   That includes the defaults of a pod that a ContainerRecreateRequest copies, or that a saved probe holds.
//! - The comparison of a pod's requests for a resource, if the API server would first have filled one from its limit.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::case::Step;

static SCHEMA_DEFAULTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        "/resourcesPolicy/targetContainersNameRegex$|/injectionStrategy/revision/policy$|/ports/[0-9]+/protocol$",
    )
    .unwrap()
});

/// Whether nothing from this step on can be replayed. `stored` is the object that it acts on, if there is one yet.
pub fn ends_replay(step: &Step, stored: Option<&Value>) -> bool {
    let Some(stored) = stored.filter(|_| step.action().0 != "create") else { return false };
    let converts =
        step.version.as_ref().is_some_and(|version| !stored["apiVersion"].as_str().unwrap().ends_with(version));
    converts || step.action().0.starts_with("delete") && stored["metadata"]["finalizers"].get(0).is_some()
}

/// Whether an API server would still hold `deleted` when `step` acts on it.
pub fn lingers(step: &Step, deleted: &Value) -> bool {
    let is_on_a_node = deleted["kind"] == "Pod" && deleted["spec"]["nodeName"].is_string();
    step.action().0 != "create" && (deleted["kind"] == "Namespace" || is_on_a_node)
}

/// Whether the API server could have filled in `pointer`, which wicket left alone.
pub fn is_server_default(object: &Value, pointer: &str) -> bool {
    let is_custom =
        ["kruise.io/", "gardener.cloud/"].iter().any(|group| object["apiVersion"].as_str().unwrap().contains(group));
    if is_custom {
        SCHEMA_DEFAULTS.is_match(pointer)
            || object["kind"] == "ContainerRecreateRequest" && COPIED_POD_DEFAULTS.is_match(pointer)
    } else {
        object["kind"] != "Pod" || POD_DEFAULTS.is_match(pointer)
    }
}

/// Whether `pointer` is a request that could follow from one that the API server would have filled in `sent`.
pub fn follows_from_default(sent: &Value, pointer: &str) -> bool {
    let Some((_, resource)) = pointer.split_once("/resources/requests/") else { return false };
    let mut resources = sent["spec"]["containers"].as_array().into_iter().flatten().map(|held| &held["resources"]);
    sent["kind"] == "Pod"
        && resources.any(|own| !own["limits"][resource].is_null() && own["requests"][resource].is_null())
}

static POD_DEFAULTS: LazyLock<Regex> = LazyLock::new(|| {
    let fields = "restartPolicy|imagePullPolicy|protocol|hostPort|apiVersion|defaultMode|expirationSeconds|\
                  scheme|path|timeoutSeconds|periodSeconds|successThreshold|failureThreshold|serviceAccount|\
                  volumeMode|requests/[^/]+";
    Regex::new(&format!("(^/spec|/livenessProbe)/(.*/)?({fields})$")).unwrap()
});

static COPIED_POD_DEFAULTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("/terminationGracePeriodSeconds$|/preStop/httpGet/(path|scheme)$").unwrap());
