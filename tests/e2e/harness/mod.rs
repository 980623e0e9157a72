//! A control plane, wicket's replicas, and a balancer between them.
//!
//! A [`Cluster`] is etcd and kube-apiserver in a temporary folder. A [`Wicket`] is one replica as a process, started
//! from a [`Setup`] or from the chart. A [`Balancer`] stands for the Service, and [`Https`] calls a replica directly.
//! Every process is killed when its value is dropped.

mod balancer;
mod cluster;
mod controllers;
mod helm;
pub mod https;
mod pki;
pub mod process;
mod wicket;

use std::time::{Duration, Instant};

pub use balancer::Balancer;
pub use cluster::{ApiReply, Cluster};
pub use helm::CHART;
pub use https::Https;
pub use pki::Authority;
pub use process::{Output, free_port, run, tool};
pub use wicket::{NAMESPACE, Ports, Setup, Wicket, wicket};

/// How long a test waits for anything. It is long enough for a busy machine. Nothing that passes waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Both kinds of webhook configuration, as kubectl names them.
pub const CONFIGURATIONS: &str = "mutatingwebhookconfigurations,validatingwebhookconfigurations";

/// The mutating configuration that brings new pods.
pub const POD_CONFIGURATION: &str = "kruise-mutating-webhook-configuration-wicket";

/// Asserts that `text` contains `part`.
#[track_caller]
pub fn says(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}

/// Waits until `holds`. To prove anything, it must not hold before the step that is being tested.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await {
        assert!(Instant::now() < deadline, "still not so after {PATIENCE:?}: {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// The text of a page in `docs/`.
pub fn doc_page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The shell scripts that a page shows.
pub fn scripts_in(page: &str) -> impl Iterator<Item = &str> {
    page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap())
}

pub fn protected_config_map() -> serde_json::Value {
    let metadata = serde_json::json!({
        "name": "ledger", "namespace": "default", "labels": {"policy.kruise.io/delete-protection": "Always"},
    });
    serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"token": "s3cret"}})
}
