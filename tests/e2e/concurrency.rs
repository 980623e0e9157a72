//! Bursts of requests that compete for one budget or one spread, through two replicas.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Balancer, Cluster, Setup, Wicket, eventually};

const BURST: usize = 50;
const PODS: &str = "/api/v1/namespaces/default/pods";
const BUDGETS: &str = "/apis/policy.kruise.io/v1alpha1/namespaces/default/podunavailablebudgets";
const SPREADS: &str = "/apis/apps.kruise.io/v1alpha1/namespaces/default/workloadspreads";
/// The label that marks a pod as unavailable.
const OFFLINE: &str = "unavailable-pod.kruise.io/offline";

/// Starts a cluster and two replicas. `object`, a budget or a spread, is posted to `collection` first, so that both
/// replicas know of it once they are ready.
async fn two_replicas(collection: &str, object: &Value) -> (Cluster, [Wicket; 2]) {
    let cluster = Cluster::start().await;
    let setup = Setup { gates: "PodUnavailableBudgetUpdateGate=true", config: "" };
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| object[key].as_str().unwrap());
    cluster.install_crd(api_version, kind, collection.rsplit('/').next().unwrap(), "Namespaced").await;
    cluster.call("POST", collection, object).await.expect(201);
    setup.prepare(&cluster);
    let replicas = [setup.replica(&cluster).await, setup.replica(&cluster).await];
    setup.register(&cluster, Balancer::start(&[replicas[0].port, replicas[1].port]).port).await;
    // The two configurations take effect apart, and registering waits only for the validating one.
    let is_mutating = async || {
        cluster.call("POST", &format!("{PODS}?dryRun=All"), &pod(json!({"name": "probe"}))).await;
        replicas.iter().any(|replica| decisions(replica, "kruise/spread-placement") > 0.0)
    };
    eventually("new pods reach wicket", is_mutating).await;
    (cluster, replicas)
}

/// A pod that is on a node, so once it is deleted it stays, terminating, for kubelet to remove.
fn pod(metadata: Value) -> Value {
    json!({"metadata": metadata, "spec": {"nodeName": "node-1", "containers": [{"name": "app", "image": "shop:1"}]}})
}

fn decisions(replica: &Wicket, rule: &str) -> f64 {
    replica.metric_or_zero(&format!("wicket_decisions_total{{rule=\"{rule}\""))
}

/// Each distinct item in order, with how often it occurs.
fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts.into_iter().collect()
}

#[tokio::test]
async fn a_budget_holds_through_dry_runs_a_burst_and_an_outage() {
    let budget = json!({
        "apiVersion": "policy.kruise.io/v1alpha1", "kind": "PodUnavailableBudget", "metadata": {"name": "shop"},
        "spec": {"selector": {"matchLabels": {"app": "shop"}}, "maxUnavailable": 5},
    });
    let (cluster, replicas) = two_replicas(BUDGETS, &budget).await;
    let status = json!({"status": {"desiredAvailable": BURST - 5, "unavailableAllowed": 5}});
    cluster.call("PATCH", &format!("{BUDGETS}/shop/status"), &status).await.expect(200);
    let names = Vec::from_iter((0..BURST).map(|at| format!("shop-{at}")));
    let ready = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    for name in &names {
        cluster.call("POST", PODS, &pod(json!({"name": name, "labels": {"app": "shop"}}))).await.expect(201);
        cluster.call("PATCH", &format!("{PODS}/{name}/status"), &ready).await.expect(200);
    }

    dry_runs_spend_nothing(&cluster, &replicas, &status["status"]).await;
    let Evictions { evicted, kept } = a_burst_takes_exactly_what_is_allowed(&cluster, &replicas, &names).await;
    let pods = Specimens {
        running: format!("{PODS}/{}", kept[0]),
        exempt: format!("{PODS}/{}", kept[1]),
        finished: format!("{PODS}/{}", kept[2]),
        terminating: format!("{PODS}/{}", evicted[0]),
    };
    a_spent_budget_refuses_each_other_disruption(&cluster, &pods.running).await;
    a_spent_budget_lets_pods_be_exempted_and_finish(&cluster, &pods).await;
    drop(replicas);
    an_outage_stops_only_what_could_spend_the_budget(&cluster, &pods).await;
}

/// The names of the pods of a burst, by what became of each.
#[derive(Default)]
struct Evictions<'a> {
    evicted: Vec<&'a String>,
    kept: Vec<&'a String>,
}

/// The paths of four of the budget's pods, each named for the state that it ends in.
struct Specimens {
    running: String,
    exempt: String,
    finished: String,
    terminating: String,
}

fn eviction(name: &str) -> Value {
    json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}})
}

/// The patch that sets this label to `true`.
fn labelled(key: &str) -> Value {
    json!({"metadata": {"labels": {key: "true"}}})
}

/// How many deletes and evictions each replica has judged.
fn removals(replicas: &[Wicket; 2]) -> [f64; 2] {
    replicas.each_ref().map(|replica| decisions(replica, "kruise/budget-removal"))
}

async fn budget_status(cluster: &Cluster) -> Value {
    cluster.get(&format!("{BUDGETS}/shop")).await.expect(200)["status"].take()
}

async fn dry_runs_spend_nothing(cluster: &Cluster, replicas: &[Wicket; 2], status_before: &Value) {
    // An eviction may carry its dry-run flag only in its body.
    let mut dry_run = eviction("shop-0");
    dry_run["deleteOptions"] = json!({"dryRun": ["All"]});
    cluster.call("POST", &format!("{PODS}/shop-0/eviction"), &dry_run).await.expect(201);
    cluster.call("DELETE", &format!("{PODS}/shop-1?dryRun=All"), &Value::Null).await.expect(200);
    assert_eq!(budget_status(cluster).await, *status_before);
    assert!(removals(replicas).iter().any(|count| *count > 0.0), "the dry runs did not reach wicket");
}

async fn a_burst_takes_exactly_what_is_allowed<'a>(
    cluster: &Cluster,
    replicas: &[Wicket; 2],
    names: &'a [String],
) -> Evictions<'a> {
    let removals_before = removals(replicas);
    let evict =
        async |name: &String| cluster.call("POST", &format!("{PODS}/{name}/eviction"), &eviction(name)).await.status;
    let answers = join_all(names.iter().map(evict)).await;
    assert_eq!(tally(answers.iter().copied()), [(201, 5), (429, BURST - 5)]);
    assert!(
        removals(replicas).iter().zip(removals_before).all(|(now, before)| *now > before),
        "one replica took the whole burst"
    );

    let mut evictions = Evictions::default();
    for (name, answer) in names.iter().zip(answers) {
        if answer == 201 {
            evictions.evicted.push(name);
        } else {
            evictions.kept.push(name);
        }
    }
    let status = budget_status(cluster).await;
    assert_eq!(tally(status["disruptedPods"].as_object().unwrap().keys()), tally(evictions.evicted.iter().copied()));
    assert_eq!(status["unavailableAllowed"], 0);
    evictions
}

/// The hooks' conditions must bring each of these requests to wicket.
async fn a_spent_budget_refuses_each_other_disruption(cluster: &Cluster, pod: &str) {
    cluster.call("DELETE", pod, &Value::Null).await.expect(403);
    cluster.call("PATCH", pod, &json!({"spec": {"activeDeadlineSeconds": 60}})).await.expect(403);
    cluster.call("PATCH", pod, &labelled(OFFLINE)).await.expect(403);
}

async fn a_spent_budget_lets_pods_be_exempted_and_finish(cluster: &Cluster, pods: &Specimens) {
    let exemption = json!({"metadata": {"annotations": {"pub.kruise.io/no-protect": "true"}}});
    cluster.call("PATCH", &pods.exempt, &exemption).await.expect(200);
    cluster.call("PATCH", &pods.exempt, &labelled(OFFLINE)).await.expect(200);
    let failed = json!({"status": {"phase": "Failed"}});
    cluster.call("PATCH", &format!("{}/status", pods.finished), &failed).await.expect(200);
}

async fn an_outage_stops_only_what_could_spend_the_budget(cluster: &Cluster, pods: &Specimens) {
    let at_once = json!({"gracePeriodSeconds": 0});
    cluster.call("DELETE", &pods.running, &at_once).await.expect(500);
    for pod in [&pods.running, &pods.exempt] {
        cluster.call("PATCH", pod, &labelled("canary")).await.expect(200);
    }
    for pod in [&pods.terminating, &pods.finished] {
        cluster.call("DELETE", pod, &at_once).await.expect(200);
        cluster.get(pod).await.expect(404);
    }
}

#[tokio::test]
async fn a_burst_of_new_pods_fills_each_subset_to_its_limit() {
    let target = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "shop"});
    let subsets = json!([{"name": "east", "maxReplicas": 10}, {"name": "north", "maxReplicas": 15}, {"name": "west"}]);
    let spread = json!({
        "apiVersion": "apps.kruise.io/v1alpha1", "kind": "WorkloadSpread", "metadata": {"name": "shop"},
        "spec": {"targetRef": target, "subsets": subsets},
    });
    let (cluster, replicas) = two_replicas(SPREADS, &spread).await;
    let mut owner = target;
    owner["uid"] = "1".into();
    owner["controller"] = true.into();
    let pod = pod(json!({"generateName": "shop-", "ownerReferences": [owner]}));

    let created = join_all((0..BURST).map(|_| cluster.call("POST", PODS, &pod))).await;
    let subsets = created.into_iter().map(|answer| {
        let placement = answer.expect(201)["metadata"]["annotations"]["apps.kruise.io/matched-workloadspread"].take();
        serde_json::from_str::<Value>(placement.as_str().unwrap()).unwrap()["subset"].as_str().unwrap().to_owned()
    });
    assert_eq!(tally(subsets), [("east".into(), 10), ("north".into(), 15), ("west".into(), BURST - 25)]);
    assert!(replicas.iter().all(|replica| decisions(replica, "kruise/spread-placement") > 1.0));

    let spread = cluster.get(&format!("{SPREADS}/shop")).await.expect(200);
    let statuses = spread["status"]["versionedSubsetStatuses"]["versionIgnored"].as_array().unwrap().iter();
    let counts = statuses.map(|subset| {
        (subset["missingReplicas"].as_i64().unwrap(), subset["creatingPods"].as_object().map(|pods| pods.len()))
    });
    assert_eq!(Vec::from_iter(counts), [(0, Some(10)), (0, Some(15)), (-1, None)]);
}
