//! What is left to the strict replay, which has a real API server.
//!
//! - A request that the API server refused: its schema said no, not a webhook.
//! - The rest of a case, from a step that needs a conversion or that deletes an object with finalizers.
//! - The rest of a case, from a step on a deleted namespace, which an API server keeps until it has been emptied.
//!   The same goes for a deleted pod that is on a node, which is kept until its kubelet has stopped it.
//! - The eviction of a pod that is gone: Kruise denies it, and wicket leaves the API server to answer 404.
//! - The comparison of a field that the API server fills in: a default of a schema, or of a built-in kind.
//!   That includes the defaults of a pod that a ContainerRecreateRequest copies, or that a saved probe holds.
//!
//! A snapshot pins how much that is, for each file.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::case::{Outcome, Step, Verb};
use crate::player::Skip;

static SCHEMA_DEFAULTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        "/resourcesPolicy/targetContainersNameRegex$|/injectionStrategy/revision/policy$|/ports/[0-9]+/protocol$",
    )
    .unwrap()
});

/// What the stand-in must skip at this step, if anything.
///
/// `written` is the object that the step acts on, if there is one yet, and `is_deleted` says whether it has gone since.
pub fn skips(step: &Step, written: Option<&Value>, is_deleted: bool) -> Option<Skip> {
    if let Some(written) = written
        && step.action.verb != Verb::Create
        && (converts(step, written) || waits_for_finalizers(step, written) || (is_deleted && lingers(written)))
    {
        return Some(Skip::RestOfCase);
    }
    let evicts_nothing = is_deleted && step.action.verb == Verb::Evict && step.expect.outcome == Outcome::Denied;
    if step.expect.outcome == Outcome::Refused || evicts_nothing { Some(Skip::Step) } else { None }
}

fn converts(step: &Step, object: &Value) -> bool {
    step.version.as_ref().is_some_and(|version| !object["apiVersion"].as_str().unwrap().ends_with(version))
}

fn waits_for_finalizers(step: &Step, object: &Value) -> bool {
    let deletes = matches!(step.action.verb, Verb::Delete | Verb::DeleteCollection);
    deletes && object["metadata"]["finalizers"].get(0).is_some()
}

/// Whether an API server still holds `object` after its deletion.
fn lingers(object: &Value) -> bool {
    let is_on_a_node = object["kind"] == "Pod" && object["spec"]["nodeName"].is_string();
    object["kind"] == "Namespace" || is_on_a_node
}

/// Whether the API server could have filled in `pointer`, which wicket left alone.
pub fn is_server_default(object: &Value, pointer: &str) -> bool {
    let is_custom =
        ["kruise.io/", "gardener.cloud/"].iter().any(|group| object["apiVersion"].as_str().unwrap().contains(group));
    if is_custom {
        SCHEMA_DEFAULTS.is_match(pointer)
            || (object["kind"] == "ContainerRecreateRequest" && COPIED_POD_DEFAULTS.is_match(pointer))
    } else {
        object["kind"] != "Pod" || POD_DEFAULTS.is_match(pointer)
    }
}

static POD_DEFAULTS: LazyLock<Regex> = LazyLock::new(|| {
    let fields = "restartPolicy|imagePullPolicy|protocol|hostPort|apiVersion|defaultMode|expirationSeconds|\
                  scheme|path|timeoutSeconds|periodSeconds|successThreshold|failureThreshold|serviceAccount|\
                  volumeMode";
    Regex::new(&format!("(^/spec|/livenessProbe)/(.*/)?({fields})$")).unwrap()
});

static COPIED_POD_DEFAULTS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("/terminationGracePeriodSeconds$|/preStop/httpGet/(path|scheme)$").unwrap());
