//! Removes objects straight from etcd, where no webhook or finalizer can keep them. Watches still see them go.

use axum::http::Request;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// The API server keeps its own records under these prefixes of `/registry/`, and adds to them as it runs.
const API_SERVERS_OWN: [&str; 6] =
    ["apiregistration", "flowschemas", "leases", "masterleases", "prioritylevelconfigurations", "ranges"];

/// A client of etcd's JSON gateway, which spells keys in base64 and revisions as strings.
pub struct Etcd(kube::Client);

impl Etcd {
    pub fn new(url: &str) -> Self {
        Self(kube::Config::new(url.parse().unwrap()).try_into().unwrap())
    }

    /// The number of the latest write.
    pub async fn revision(&self) -> u64 {
        let answer = self.call("range", json!({"key": BASE64_STANDARD.encode("/")})).await;
        answer["header"]["revision"].as_str().unwrap().parse().unwrap()
    }

    /// Removes every object that was created after `revision`, and says whether there was any.
    pub async fn remove_created_after(&self, revision: u64) -> bool {
        let range = json!({
            "key": BASE64_STANDARD.encode("/registry/"), "range_end": BASE64_STANDARD.encode("/registry0"),
            "min_create_revision": revision + 1, "keys_only": true,
        });
        let answer = self.call("range", range).await;
        let mut has_removed = false;
        for entry in answer["kvs"].as_array().into_iter().flatten() {
            let key = String::from_utf8(BASE64_STANDARD.decode(entry["key"].as_str().unwrap()).unwrap()).unwrap();
            if !API_SERVERS_OWN.iter().any(|prefix| key.starts_with(&format!("/registry/{prefix}"))) {
                self.call("deleterange", json!({"key": entry["key"]})).await;
                has_removed = true;
            }
        }
        has_removed
    }

    async fn call(&self, method: &str, body: Value) -> Value {
        let request = Request::post(format!("/v3/kv/{method}")).body(body.to_string().into_bytes());
        self.0.request(request.unwrap()).await.unwrap()
    }
}
