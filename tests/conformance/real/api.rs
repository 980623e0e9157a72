//! Makes the player's requests to a real API server.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::Request;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use crate::case::{DEFAULT_NAMESPACE, Outcome, Step, Verb};
use crate::player::{Api, Reply};

/// How long a new CRD may take to be served.
const DISCOVERY_TIME: Duration = Duration::from_secs(20);

pub struct RealApi {
    client: kube::Client,
    /// By the path of an API version, what discovery listed there.
    resources: HashMap<String, Vec<Value>>,
    /// How long to wait between a write and the next request.
    pub pause: Duration,
    /// Whether something was stored or removed since the last pause.
    pub has_written: bool,
}

impl Api for RealApi {
    async fn read(&mut self, object: &Value) -> Reply {
        self.pause_after_write().await;
        match self.collection(object).await {
            Ok(collection) => self.call("GET", &item(&collection, object), &Value::Null, None).await,
            Err(why) => Reply::unplayable(why),
        }
    }

    async fn send(&mut self, step: &Step, object: &Value) -> Reply {
        self.pause_after_write().await;
        let collection = match self.collection(object).await {
            Ok(collection) => collection,
            Err(why) => return Reply::unplayable(why),
        };
        let item = item(&collection, object);
        let (method, mut path, mut body) = match step.action.verb {
            Verb::Create | Verb::SweepCreate => ("POST", collection, object.clone()),
            Verb::Update | Verb::SweepUpdate => ("PUT", item, object.clone()),
            Verb::Status => ("PUT", format!("{item}/status"), object.clone()),
            Verb::Delete => ("DELETE", item, step.options.clone()),
            Verb::DeleteCollection => ("DELETE", collection, step.options.clone()),
            Verb::Evict => ("POST", format!("{item}/eviction"), eviction(object, &step.options)),
            Verb::Get => ("GET", item, Value::Null),
        };
        if step.is_dry_run() && method == "DELETE" {
            // The API server ignores the query of a DELETE that has a body.
            body["dryRun"] = json!(["All"]);
        } else if step.is_dry_run() {
            path.push_str("?dryRun=All");
        }
        let reply = self.call(method, &path, &body, step.user.as_deref()).await;
        self.has_written = reply.outcome == Outcome::Allowed && !step.is_dry_run();
        if object["kind"] == "CustomResourceDefinition" {
            self.resources.clear();
        }
        reply
    }
}

impl RealApi {
    pub fn new(client: kube::Client) -> Self {
        Self { client, resources: HashMap::new(), pause: Duration::ZERO, has_written: false }
    }

    /// Waits for the pause, if something was written since the last.
    async fn pause_after_write(&mut self) {
        if std::mem::take(&mut self.has_written) {
            tokio::time::sleep(self.pause).await;
        }
    }

    /// Creates an object that the cases need, which must succeed.
    pub async fn create(&mut self, object: &Value) {
        let collection = self.collection(object).await.unwrap();
        let reply = self.call("POST", &collection, object, None).await;
        assert_eq!(reply.outcome, Outcome::Allowed, "{}", reply.message);
    }

    /// The path at which `object` is created.
    async fn collection(&mut self, object: &Value) -> Result<String, String> {
        let api_version = object["apiVersion"].as_str().unwrap_or_default();
        let root = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        let resource = self.discover(&root, &object["kind"]).await?;
        let plural = resource["name"].as_str().unwrap();
        if resource["namespaced"] == false {
            return Ok(format!("{root}/{plural}"));
        }
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(DEFAULT_NAMESPACE);
        Ok(format!("{root}/namespaces/{namespace}/{plural}"))
    }

    async fn discover(&mut self, root: &str, kind: &Value) -> Result<Value, String> {
        let is_wanted = |found: &&Value| found["kind"] == *kind && !found["name"].as_str().unwrap().contains('/');
        let deadline = Instant::now() + DISCOVERY_TIME;
        while Instant::now() < deadline {
            if let Some(known) = self.resources.get(root) {
                if let Some(resource) = known.iter().find(is_wanted) {
                    return Ok(resource.clone());
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            let listed = self.call("GET", root, &Value::Null, None).await.object;
            self.resources.insert(root.into(), listed["resources"].as_array().cloned().unwrap_or_default());
        }
        Err(format!("{root} does not serve {kind}"))
    }

    /// One request as an administrator, under the name of `user` if there is one.
    pub async fn call(&self, method: &str, path: &str, body: &Value, user: Option<&str>) -> Reply {
        let mut request = Request::builder().method(method).uri(path).header("content-type", "application/json");
        if let Some(user) = user {
            request = request.header("impersonate-user", user).header("impersonate-group", "system:masters");
        }
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let response = self.client.send(request.body(body.into()).unwrap()).await.unwrap();
        let is_success = response.status().is_success();
        let warns = response.headers().contains_key("warning");
        let body = response.into_body().collect().await.unwrap().to_bytes();
        let object: Value = serde_json::from_slice(&body).unwrap_or_default();
        if is_success {
            return Reply { warns, object, ..Reply::default() };
        }
        let message = object["message"].as_str().unwrap_or_default().to_owned();
        Reply { outcome: outcome_of_failure(&message), message, warns, object: Value::Null }
    }
}

/// Only the API server's message tells who said no.
fn outcome_of_failure(message: &str) -> Outcome {
    if message.contains("failed calling webhook") || message.contains("conversion webhook for") {
        Outcome::Broken
    } else if message.contains("admission webhook") {
        Outcome::of_denial(message)
    } else {
        Outcome::Refused
    }
}

fn item(collection: &str, object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or_default();
    format!("{collection}/{}", percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC))
}

fn eviction(pod: &Value, options: &Value) -> Value {
    let metadata = json!({"name": pod["metadata"]["name"], "namespace": pod["metadata"]["namespace"]});
    json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options})
}
