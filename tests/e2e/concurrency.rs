//! Bursts of requests that compete for one budget or one spread, through two replicas.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{Balancer, Cluster, Setup, Wicket, eventually};

const BURST: usize = 50;
const PODS: &str = "/api/v1/namespaces/default/pods";
const BUDGETS: &str = "/apis/policy.kruise.io/v1alpha1/namespaces/default/podunavailablebudgets";
const SPREADS: &str = "/apis/apps.kruise.io/v1alpha1/namespaces/default/workloadspreads";

/// `policy` is posted to `collection` first, so that both replicas know of it once they are ready.
async fn two_replicas(collection: &str, policy: &Value) -> (Cluster, [Wicket; 2]) {
    let (cluster, setup) = (Cluster::start().await, Setup { gates: "PodUnavailableBudgetUpdateGate=true", config: "" });
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| policy[key].as_str().unwrap());
    cluster.install_crd(api_version, kind, collection.rsplit('/').next().unwrap(), "Namespaced").await;
    expect(201, cluster.call("POST", collection, policy).await);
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

#[track_caller]
fn expect(status: u16, answer: (u16, Value)) -> Value {
    assert_eq!(answer.0, status, "{}", answer.1);
    answer.1
}

/// It is on a node, so once it is deleted it stays, terminating, for kubelet to remove.
fn pod(metadata: Value) -> Value {
    json!({"metadata": metadata, "spec": {"nodeName": "node-1", "containers": [{"name": "app", "image": "shop:1"}]}})
}

fn decisions(replica: &Wicket, rule: &str) -> f64 {
    replica.metric(&format!("wicket_decisions_total{{rule=\"{rule}\""))
}

fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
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
    expect(200, cluster.call("PATCH", &format!("{BUDGETS}/shop/status"), &status).await);
    let names = Vec::from_iter((0..BURST).map(|at| format!("shop-{at}")));
    let ready = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    for name in &names {
        expect(201, cluster.call("POST", PODS, &pod(json!({"name": name, "labels": {"app": "shop"}}))).await);
        expect(200, cluster.call("PATCH", &format!("{PODS}/{name}/status"), &ready).await);
    }

    let eviction = |name: &str| json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
    let evict = async |name: &String| cluster.call("POST", &format!("{PODS}/{name}/eviction"), &eviction(name)).await.0;
    // An eviction may carry its dry-run flag only in its body.
    let mut rehearsed = eviction("shop-0");
    rehearsed["deleteOptions"] = json!({"dryRun": ["All"]});
    expect(201, cluster.call("POST", &format!("{PODS}/shop-0/eviction"), &rehearsed).await);
    expect(200, cluster.call("DELETE", &format!("{PODS}/shop-1?dryRun=All"), &Value::Null).await);
    let untouched = expect(200, cluster.call("GET", &format!("{BUDGETS}/shop"), &Value::Null).await);
    assert_eq!(untouched["status"], status["status"]);

    let answers = join_all(names.iter().map(evict)).await;
    assert_eq!(tally(answers.iter().copied()), [(201, 5), (429, BURST - 5)]);
    assert!(replicas.iter().all(|replica| decisions(replica, "kruise/budget-removal") > 0.0));

    let status = expect(200, cluster.call("GET", &format!("{BUDGETS}/shop"), &Value::Null).await)["status"].take();
    let (evicted, kept): (Vec<_>, Vec<_>) = names.iter().zip(answers).partition(|(_, answer)| *answer == 201);
    assert_eq!(
        tally(status["disruptedPods"].as_object().unwrap().keys()),
        tally(evicted.iter().map(|(name, _)| *name))
    );
    assert_eq!(status["unavailableAllowed"], 0);

    // The hooks' conditions let through each other way to disrupt a pod, and keep a harmless update from wicket.
    let survivor = format!("{PODS}/{}", kept[0].0);
    let labelled = |key: &str| json!({"metadata": {"labels": {key: "true"}}});
    expect(403, cluster.call("DELETE", &survivor, &Value::Null).await);
    expect(403, cluster.call("PATCH", &survivor, &json!({"spec": {"activeDeadlineSeconds": 60}})).await);
    expect(403, cluster.call("PATCH", &survivor, &labelled("unavailable-pod.kruise.io/offline")).await);
    let [offline, finished] = [1, 2].map(|at| format!("{PODS}/{}", kept[at].0));
    let exempt = json!({"metadata": {"annotations": {"pub.kruise.io/no-protect": "true"}}});
    expect(200, cluster.call("PATCH", &offline, &exempt).await);
    expect(200, cluster.call("PATCH", &offline, &labelled("unavailable-pod.kruise.io/offline")).await);
    expect(200, cluster.call("PATCH", &format!("{finished}/status"), &json!({"status": {"phase": "Failed"}})).await);

    // An outage stops nothing that could not spend the budget.
    drop(replicas);
    let (terminating, at_once) = (format!("{PODS}/{}", evicted[0].0), json!({"gracePeriodSeconds": 0}));
    expect(500, cluster.call("DELETE", &survivor, &at_once).await);
    for pod in [&survivor, &offline] {
        expect(200, cluster.call("PATCH", pod, &labelled("canary")).await);
    }
    for pod in [&terminating, &finished] {
        expect(200, cluster.call("DELETE", pod, &at_once).await);
        expect(404, cluster.call("GET", pod, &Value::Null).await);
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
    (owner["uid"], owner["controller"]) = ("1".into(), true.into());
    let pod = pod(json!({"generateName": "shop-", "ownerReferences": [owner]}));

    let created = join_all((0..BURST).map(|_| cluster.call("POST", PODS, &pod))).await;
    let subsets = created.into_iter().map(|answer| {
        let placement = expect(201, answer)["metadata"]["annotations"]["apps.kruise.io/matched-workloadspread"].take();
        serde_json::from_str::<Value>(placement.as_str().unwrap()).unwrap()["subset"].as_str().unwrap().to_owned()
    });
    assert_eq!(tally(subsets), [("east".into(), 10), ("north".into(), 15), ("west".into(), BURST - 25)]);
    assert!(replicas.iter().all(|replica| decisions(replica, "kruise/spread-placement") > 1.0));

    let spread = expect(200, cluster.call("GET", &format!("{SPREADS}/shop"), &Value::Null).await);
    let statuses = spread["status"]["versionedSubsetStatuses"]["versionIgnored"].as_array().unwrap().iter();
    let counts = statuses
        .map(|it| (it["missingReplicas"].as_i64().unwrap(), it["creatingPods"].as_object().map(|pods| pods.len())));
    assert_eq!(Vec::from_iter(counts), [(0, Some(10)), (0, Some(15)), (-1, None)]);
}
