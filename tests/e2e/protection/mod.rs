//! Deletion protection, as kubectl's users meet it.
//!
//! The helpers here make objects in the namespace `shop` and run kubectl on them. A `Shop` is a namespace with a volume
//! that holds a real file, for the tests that run the controllers.

mod conditions;
mod label;
mod memory;
mod policy;
mod routes;
mod shop;

use serde_json::{Value, json};

use crate::harness::{Balancer, Cluster, Wicket, run, wicket};

const LABEL: &str = "policy.kruise.io/delete-protection";
const ALWAYS: Option<&str> = Some("Always");

/// Installs the chart, and starts one replica under its RBAC.
async fn install_chart(cluster: &Cluster, values: Value) -> (Balancer, Wicket) {
    let balancer = Balancer::start(&[]);
    cluster.helm("install", balancer.port, values);
    let wicket = cluster.start_pods(1).await.remove(0);
    balancer.route_to(&[wicket.port]);
    cluster.calls_wicket().await;
    (balancer, wicket)
}

/// The report of a scan under the chart's configuration.
fn scan(cluster: &Cluster, arguments: &str) -> String {
    let mut scan = wicket();
    scan.arg("scan").args(arguments.split(' '));
    scan.arg("--kubeconfig")
        .arg(cluster.path("admin.kubeconfig"))
        .arg("--config")
        .arg(cluster.path("etc/config/config.yaml"));
    run(&mut scan, "").ok()
}

fn labels(label: Option<&str>) -> Option<Value> {
    label.map(|value| json!({LABEL: value}))
}

/// An object in the namespace `shop`, which the API server ignores on a cluster-wide kind.
fn object(api_version: &str, kind: &str, name: &str, label: Option<&str>) -> Value {
    let labels = labels(label);
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop", "labels": labels}})
}

/// Applies `objects`, which must pass, and gives the warnings.
fn create(cluster: &Cluster, objects: &[Value]) -> String {
    let output = cluster.apply(&json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    assert_eq!(output.code, Some(0), "{output:#?}");
    output.stderr
}

/// Runs kubectl, which must pass, and gives the warnings.
#[track_caller]
fn warnings(cluster: &Cluster, arguments: &str) -> String {
    let output = cluster.kubectl(arguments);
    assert_eq!(output.code, Some(0), "{output:#?}");
    output.stderr
}

/// Deletes `what`, which must pass, and gives the warnings. It does not wait, since no controller may be running.
#[track_caller]
fn delete(cluster: &Cluster, what: &str) -> String {
    warnings(cluster, &format!("delete --wait=false {what}"))
}

/// The error of a delete that must fail.
#[track_caller]
fn refusal(cluster: &Cluster, what: &str) -> String {
    cluster.kubectl(&format!("delete --wait=false {what}")).failure()
}
