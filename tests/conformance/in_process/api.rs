//! A stand-in for the API server: it sends reviews to wicket's engine, and keeps the objects in memory.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wicket::Offline;

use super::agreement::PlayedCreate;
use super::scope;
use crate::case::{DEFAULT_NAMESPACE, NAMESPACES, Outcome, Step, Verb};
use crate::compare;
use crate::player::{Api, Reply, Skip};

const CLUSTER_WIDE: &[&str] = &[
    "Namespace", "Node", "CustomResourceDefinition", "StorageClass", "PersistentVolume", "ClusterRole",
    "PriorityClass", "SidecarSet", "NodeImage", "ResourceDistribution", "Seed", "Project", "BackupBucket",
    "BackupEntry", "Cluster",
];

/// The stand-in for one case.
pub struct InProcessApi {
    case: String,
    gates: String,
    wicket: Offline,
    /// Every object as it was created. `wicket` has the current state of each.
    created: Vec<Value>,
    /// How many writes were asked for. UIDs, resource versions and generated names are made from it.
    writes: usize,
    /// The creates so far, to be given to `wicket check` too.
    pub creates: Vec<PlayedCreate>,
    pub second_pass_faults: Vec<String>,
}

impl Api for InProcessApi {
    async fn read(&mut self, object: &Value) -> Reply {
        match self.stored(object) {
            Some(object) => Reply { object, ..Reply::default() },
            None => Reply::unplayable("the object is gone".into()),
        }
    }

    async fn send(&mut self, step: &Step, object: &Value) -> Reply {
        match step.action.verb {
            Verb::Create => self.create(step, &in_namespace(object)).await,
            Verb::SweepCreate => self.write(step, &in_namespace(object), &Value::Null).await,
            Verb::Update | Verb::Status | Verb::SweepUpdate => {
                // A sweep may change the name, which leaves nothing to update.
                let Some(old) = self.stored(object) else { return self.read(object).await };
                self.write(step, object, &old).await
            }
            Verb::Delete | Verb::Evict => {
                let Some(old) = self.stored(object) else { return self.read(object).await };
                self.delete(step, &old).await
            }
            Verb::DeleteCollection => self.delete_collection(step, object).await,
            Verb::Get => self.read(object).await,
        }
    }

    fn skips(&self, step: &Step, written: Option<&Value>) -> Option<Skip> {
        scope::skips(step, written, written.is_some_and(|object| self.stored(object).is_none()))
    }
}

impl InProcessApi {
    pub fn new(case: String, gates: String, kruise_version: &str) -> Self {
        let wicket = Offline::with_kruise_version(&gates, kruise_version).unwrap();
        let namespace = |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        let created = Vec::from_iter(["default", "kube-system"].into_iter().chain(NAMESPACES).map(namespace));
        for namespace in &created {
            wicket.store(namespace).unwrap();
        }
        Self { case, gates, wicket, created, writes: 0, creates: Vec::new(), second_pass_faults: Vec::new() }
    }

    fn stored(&self, object: &Value) -> Option<Value> {
        self.wicket.get(object).unwrap()
    }

    fn all_stored(&self) -> Vec<Value> {
        self.created.iter().filter_map(|object| self.stored(object)).collect()
    }

    async fn create(&mut self, step: &Step, object: &Value) -> Reply {
        let state = self.all_stored();
        let reply = self.write(step, object, &Value::Null).await;
        let is_allowed = reply.outcome == Outcome::Allowed;
        let create = PlayedCreate {
            case: self.case.clone(),
            gates: self.gates.clone(),
            state,
            object: object.clone(),
            is_allowed,
        };
        self.creates.push(create);
        if is_allowed {
            self.second_pass(step, &reply.object).await;
        }
        reply
    }

    /// Admits and stores `new`. `old` is null for a create.
    async fn write(&mut self, step: &Step, new: &Value, old: &Value) -> Reply {
        self.writes += 1;
        let mut reply = match step.action.verb {
            Verb::Status => Reply { object: new.clone(), ..Reply::default() },
            _ => self.admit(step, new.clone(), old).await,
        };
        if reply.outcome != Outcome::Allowed {
            return reply;
        }
        if old.is_null() {
            reply.object["metadata"]["uid"] = format!("00000000-0000-4000-8000-{:012}", self.writes).into();
        }
        reply.object["metadata"]["resourceVersion"] = self.writes.to_string().into();
        if !step.is_dry_run() {
            self.wicket.store(&reply.object).unwrap();
            // The answer to a write has been through the stored version.
            reply.object = self.stored(&reply.object).unwrap();
            if old.is_null() {
                self.created.push(reply.object.clone());
            }
        }
        reply
    }

    async fn admit(&self, step: &Step, mut object: Value, old: &Value) -> Reply {
        // The API server sets its defaults when it reads the request, and again after a webhook's patch.
        default_requests_to_limits(&mut object);
        let mut mutated = self.mutate(request(step, &object, old)).await;
        if mutated.outcome != Outcome::Allowed {
            return mutated;
        }
        default_requests_to_limits(&mut mutated.object);
        let metadata = &mut mutated.object["metadata"];
        if let (None, Some(prefix)) = (metadata.get("name"), metadata["generateName"].as_str()) {
            // The API server cuts the prefix short, so that the name fits a DNS label.
            metadata["name"] = format!("{prefix:.58}x{:04}", self.writes).into();
        }
        let validated = self.validate(request(step, &mutated.object, old)).await;
        Reply { warns: mutated.warns || validated.warns, ..validated }
    }

    /// Checks that mutating what was stored changes nothing, and keeps a field that wicket has never heard of.
    async fn second_pass(&mut self, step: &Step, stored: &Value) {
        let mut marked = stored.clone();
        marked["fieldOfTheFuture"] = json!({"kept": [1, "<&>"]});
        let mut request = request(step, &marked, &Value::Null);
        request["dryRun"] = true.into();
        let again = self.mutate(request).await.object;
        let [before, after] = [marked, again].map(|object| compare::normalize(&object, &[], false));
        let changes = compare::changes(&before, &after, "");
        if !changes.is_empty() {
            self.second_pass_faults.push(format!("{}: a second pass changed {}", self.case, Value::from(changes)));
        }
    }

    async fn delete(&self, step: &Step, object: &Value) -> Reply {
        let is_dry_run = step.is_dry_run() || step.options["dryRun"].is_array();
        let mut request = request(step, &Value::Null, object);
        if step.action.verb == Verb::Evict {
            let metadata = json!({"name": request["name"], "namespace": request["namespace"]});
            let eviction = json!({
                "apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": step.options,
            });
            let differences = json!({
                "operation": "CREATE", "subResource": "eviction", "kind": {"group": "policy", "kind": "Eviction"},
                "object": eviction, "oldObject": null,
            });
            json_patch::merge(&mut request, &differences);
        } else {
            request["dryRun"] = is_dry_run.into();
        }
        if step.action.verb == Verb::DeleteCollection {
            request["name"] = "".into();
        }
        let reply = self.validate(request).await;
        if reply.outcome == Outcome::Allowed && !is_dry_run {
            self.wicket.remove(object).unwrap();
        }
        reply
    }

    /// Deletes each object of the kind and namespace of `member`. The reply has the first denial.
    async fn delete_collection(&self, step: &Step, member: &Value) -> Reply {
        let collection =
            |object: &Value| json!([object["apiVersion"], object["kind"], object["metadata"]["namespace"]]);
        let mut whole = Reply::default();
        for object in self.all_stored().iter().filter(|object| collection(object) == collection(member)) {
            let reply = self.delete(step, object).await;
            let warns = whole.warns || reply.warns;
            if whole.outcome == Outcome::Allowed {
                whole = reply;
            }
            whole.warns = warns;
        }
        whole
    }

    async fn mutate(&self, request: Value) -> Reply {
        let answer = self.wicket.mutate(review(&request).as_bytes()).await.unwrap();
        reply(request, &answer)
    }

    async fn validate(&self, request: Value) -> Reply {
        let answer = self.wicket.validate(review(&request).as_bytes()).await.unwrap();
        reply(request, &answer)
    }
}

fn in_namespace(object: &Value) -> Value {
    let mut object = object.clone();
    if !CLUSTER_WIDE.contains(&object["kind"].as_str().unwrap()) && object["metadata"]["namespace"].is_null() {
        object["metadata"]["namespace"] = DEFAULT_NAMESPACE.into();
    }
    object
}

/// In a pod, a container that has a limit and no request for a resource gets the limit as its request.
fn default_requests_to_limits(object: &mut Value) {
    if object["kind"] != "Pod" {
        return;
    }
    for list in ["/spec/containers", "/spec/initContainers"] {
        for container in object.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            let limits = container["resources"]["limits"].as_object().cloned().unwrap_or_default();
            for (resource, limit) in limits {
                let request = &mut container["resources"]["requests"][resource];
                if request.is_null() {
                    *request = limit;
                }
            }
        }
    }
}

/// The `request` of an AdmissionReview. `new` is null for a delete, and `old` for a create.
fn request(step: &Step, new: &Value, old: &Value) -> Value {
    let (subject, operation) = match (new, old) {
        (Value::Null, _) => (old, "DELETE"),
        (_, Value::Null) => (new, "CREATE"),
        _ => (new, "UPDATE"),
    };
    let text = |pointer: &str| subject.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let kind = text("/kind");
    let (group, version) = text("/apiVersion").split_once('/').unwrap_or(("", text("/apiVersion")));
    let plural = plural_of(kind);
    json!({
        "uid": "1", "operation": operation, "dryRun": step.is_dry_run(), "object": new, "oldObject": old,
        "kind": {"group": group, "version": version, "kind": kind},
        "resource": {"group": group, "version": version, "resource": plural},
        "name": text("/metadata/name"), "namespace": text("/metadata/namespace"),
        "userInfo": {"username": step.user.as_deref().unwrap_or("admin"), "groups": ["system:masters"]},
    })
}

/// The plural of a kind, by as much of English as the cases need.
fn plural_of(kind: &str) -> String {
    let singular = kind.to_lowercase();
    if singular == "endpoints" {
        singular
    } else if singular.ends_with("ss") {
        format!("{singular}es")
    } else if let Some(stem) = singular.strip_suffix('y') {
        format!("{stem}ies")
    } else {
        format!("{singular}s")
    }
}

fn review(request: &Value) -> String {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string()
}

/// The reply that an answer makes. Its object is that of the request, with the answer's patch applied.
fn reply(mut request: Value, answer: &[u8]) -> Reply {
    let response = serde_json::from_slice::<Value>(answer).unwrap()["response"].take();
    let mut object = request["object"].take();
    if let Some(patch) = response["patch"].as_str() {
        let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
    }
    let message = response["status"]["message"].as_str().unwrap_or_default().to_owned();
    let outcome = if response["allowed"] == true { Outcome::Allowed } else { Outcome::of_denial(&message) };
    Reply { outcome, message, warns: response["warnings"].is_array(), object }
}
