//! Bursts of requests that compete for one budget or one spread, through two replicas.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Balancer, Cluster, Setup, Wicket, eventually};

const BURST: usize = 50;
const PODS: &str = "/api/v1/namespaces/default/pods";
const BUDGETS: &str = "/apis/policy.kruise.io/v1alpha1/namespaces/default/podunavailablebudgets";
const SPREADS: &str = "/apis/apps.kruise.io/v1alpha1/namespaces/default/workloadspreads";

/// Starts a cluster and two replicas. `policy` is posted to `collection` first, so that both replicas know of
/// it once they are ready.
async fn two_replicas(collection: &str, policy: &Value) -> (Cluster, [Wicket; 2]) {
    let cluster = Cluster::start().await;
    let setup = Setup { gates: "PodUnavailableBudgetUpdateGate=true", config: "" };
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| policy[key].as_str().unwrap());
    cluster.install_crd(api_version, kind, collection.rsplit('/').next().unwrap(), "Namespaced").await;
    cluster.call("POST", collection, policy).await.expect(201);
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
async fn a_burst_of_evictions_takes_exactly_what_the_budget_allows() {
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

    let eviction = |name: &str| json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
    let evict =
        async |name: &String| cluster.call("POST", &format!("{PODS}/{name}/eviction"), &eviction(name)).await.status;
    // An eviction may carry its dry-run flag only in its body.
    let mut rehearsed = eviction("shop-0");
    rehearsed["deleteOptions"] = json!({"dryRun": ["All"]});
    cluster.call("POST", &format!("{PODS}/shop-0/eviction"), &rehearsed).await.expect(201);
    cluster.call("DELETE", &format!("{PODS}/shop-1?dryRun=All"), &Value::Null).await.expect(200);
    let untouched = cluster.get(&format!("{BUDGETS}/shop")).await.expect(200);
    assert_eq!(untouched["status"], status["status"]);
    let removals = || replicas.each_ref().map(|replica| decisions(replica, "kruise/budget-removal"));
    let after_dry_runs = removals();
    assert!(after_dry_runs.iter().any(|count| *count > 0.0), "the dry runs did not reach wicket");

    let answers = join_all(names.iter().map(evict)).await;
    assert_eq!(tally(answers.iter().copied()), [(201, 5), (429, BURST - 5)]);
    assert!(
        removals().iter().zip(after_dry_runs).all(|(now, before)| *now > before),
        "one replica took the whole burst"
    );

    let status = cluster.get(&format!("{BUDGETS}/shop")).await.expect(200)["status"].take();
    let (evicted, kept): (Vec<_>, Vec<_>) = names.iter().zip(answers).partition(|(_, answer)| *answer == 201);
    assert_eq!(
        tally(status["disruptedPods"].as_object().unwrap().keys()),
        tally(evicted.iter().map(|(name, _)| *name))
    );
    assert_eq!(status["unavailableAllowed"], 0);

    // The hooks' conditions let through each other way to disrupt a pod, and keep a harmless update from wicket.
    let survivor = format!("{PODS}/{}", kept[0].0);
    let labelled = |key: &str| json!({"metadata": {"labels": {key: "true"}}});
    cluster.call("DELETE", &survivor, &Value::Null).await.expect(403);
    cluster.call("PATCH", &survivor, &json!({"spec": {"activeDeadlineSeconds": 60}})).await.expect(403);
    cluster.call("PATCH", &survivor, &labelled("unavailable-pod.kruise.io/offline")).await.expect(403);
    let [offline, finished] = [1, 2].map(|at| format!("{PODS}/{}", kept[at].0));
    let exempt = json!({"metadata": {"annotations": {"pub.kruise.io/no-protect": "true"}}});
    cluster.call("PATCH", &offline, &exempt).await.expect(200);
    cluster.call("PATCH", &offline, &labelled("unavailable-pod.kruise.io/offline")).await.expect(200);
    cluster.call("PATCH", &format!("{finished}/status"), &json!({"status": {"phase": "Failed"}})).await.expect(200);

    // An outage stops nothing that could not spend the budget.
    drop(replicas);
    let terminating = format!("{PODS}/{}", evicted[0].0);
    let at_once = json!({"gracePeriodSeconds": 0});
    cluster.call("DELETE", &survivor, &at_once).await.expect(500);
    for pod in [&survivor, &offline] {
        cluster.call("PATCH", pod, &labelled("canary")).await.expect(200);
    }
    for pod in [&terminating, &finished] {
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
