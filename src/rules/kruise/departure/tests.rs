//! What the requests that compete for a budget or a spread are answered, and what they write.

use std::future::{pending, ready};
use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::admission::{Decision, Review};
use crate::cluster::{
    Cluster, Index, Lookup, LookupError, Page, Query, Resource, Served, Snapshot, StatusWrite, Watch,
};
use crate::config::Config;
use crate::document::Document;
use crate::engine::{Engine, Policy};
use crate::rules::Phase;
use crate::testing::{World, yaml};

const GATES: &str = "PodUnavailableBudgetUpdateGate=true";
const BUDGET: &str = "PodUnavailableBudget";
const SPREAD: &str = "WorkloadSpread";

#[derive(Clone, Debug)]
enum ClusterFault {
    Get(&'static str, LookupError),
    Write(&'static str, LookupError),
    /// Getting this kind never ends.
    Stall(&'static str),
    StallWrite(&'static str),
}

/// A cluster that holds the pod `web-1`, its budget and its spread. It notes the kinds that are fetched and written,
/// and stores nothing.
struct Recorder {
    objects: Snapshot,
    fault: Option<ClusterFault>,
    fetched: Mutex<Vec<String>>,
    written: Mutex<Vec<String>>,
}

impl Cluster for Recorder {
    fn read_index(&self, watch: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        self.objects.read_index(watch, read)
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn get<'a>(&'a self, of: Resource<'a>, within: &'a str, name: &'a str) -> BoxFuture<'a, Lookup<Option<Document>>> {
        self.fetched.lock().unwrap().push(of.kind.into());
        match &self.fault {
            Some(ClusterFault::Get(kind, error)) if *kind == of.kind => ready(Err(error.clone())).boxed(),
            Some(ClusterFault::Stall(kind)) if *kind == of.kind => pending().boxed(),
            _ => self.objects.get(of, within, name),
        }
    }

    fn list<'a>(&'a self, _: Resource<'a>, _: Query<'a>, _: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
        unreachable!()
    }

    fn discover<'a>(&'a self, _: &'a str, _: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        unreachable!()
    }

    fn update_status<'a>(&'a self, of: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        match &self.fault {
            Some(ClusterFault::Write(kind, error)) if *kind == of.kind => return ready(Err(error.clone())).boxed(),
            Some(ClusterFault::StallWrite(kind)) if *kind == of.kind => return pending().boxed(),
            _ => {}
        }
        self.written.lock().unwrap().push(of.kind.into());
        ready(Ok(StatusWrite::Stored(Document::from_value(object).unwrap()))).boxed()
    }
}

fn pod() -> Value {
    yaml(
        r#"
        apiVersion: v1
        kind: Pod
        metadata:
          name: web-1
          annotations: {kruise.io/related-pub: web,
            apps.kruise.io/matched-workloadspread: '{"name":"web","subset":"a"}'}
          ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: "1", controller: true}]
        spec: {containers: [{name: app, image: "web:1"}]}
        status: {phase: Running, conditions: [{type: Ready, status: "True"}]}"#,
    )
}

/// A cluster whose budget has `room` left.
fn cluster(room: u32, fault: Option<ClusterFault>) -> Recorder {
    let budget = json!({
        "apiVersion": "policy.kruise.io/v1alpha1", "kind": BUDGET, "metadata": {"name": "web"},
        "spec": {"selector": {"matchLabels": {"app": "web"}}, "maxUnavailable": 1},
        "status": {"desiredAvailable": 2, "unavailableAllowed": room},
    });
    let spread = json!({
        "apiVersion": "apps.kruise.io/v1alpha1", "kind": SPREAD, "metadata": {"name": "web"},
        "spec": yaml("{
            targetRef: {apiVersion: apps/v1, kind: ReplicaSet, name: web}, subsets: [{name: a, maxReplicas: 3}],
        }"),
    });
    Recorder {
        objects: World::new(GATES, &[pod(), budget, spread]).cluster,
        fault,
        fetched: Mutex::default(),
        written: Mutex::default(),
    }
}

fn request(operation: &str, object: Value, old_object: Value) -> Value {
    json!({
        "uid": "1", "kind": {"version": "v1", "kind": "Pod"}, "resource": {"resource": "pods"},
        "namespace": "default", "name": "web-1", "operation": operation, "object": object, "oldObject": old_object,
    })
}

fn deletion() -> Value {
    request("DELETE", Value::Null, pod())
}

fn eviction() -> Value {
    let mut eviction = request("CREATE", json!({"metadata": {"name": "web-1"}}), Value::Null);
    eviction["kind"] = json!({"group": "policy", "version": "v1", "kind": "Eviction"});
    eviction["subResource"] = "eviction".into();
    eviction
}

/// The status code that the client gets.
async fn send(request: &Value, config: &str, cluster: &Recorder) -> u64 {
    let policy = Policy::new(Config::parse(config.as_bytes()).unwrap(), GATES.parse().unwrap(), None);
    let stalls = matches!(cluster.fault, Some(ClusterFault::Stall(_) | ClusterFault::StallWrite(_)));
    let deadline = if stalls { Some(Instant::now() + Duration::from_millis(600)) } else { None };
    let engine = Engine { policy: &policy, cluster, writes: true, deadline };
    let body = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let mut review = Review::parse(body.to_string().as_bytes()).unwrap();
    let mut decision = Decision::default();
    for phase in [Phase::Mutate, Phase::Validate] {
        engine.decide(phase, &mut review.request, &mut decision).await;
    }
    let answer: Value = serde_json::from_slice(&review.answer(&decision)).unwrap();
    answer["response"]["status"]["code"].as_u64().unwrap_or(200)
}

/// The kinds that `request`, which must be admitted, writes.
async fn writes(request: &Value, config: &str) -> Vec<String> {
    let cluster = cluster(1, None);
    assert_eq!(send(request, config, &cluster).await, 200, "{request}");
    cluster.written.into_inner().unwrap()
}

#[tokio::test]
async fn a_refusal_frees_no_room_and_only_an_eviction_is_told_to_retry() {
    let spent = cluster(0, None);
    assert_eq!([send(&eviction(), "{}", &spent).await, send(&deletion(), "{}", &spent).await], [429, 403]);
    assert_eq!(spent.written.into_inner().unwrap(), [""; 0]);
}

#[tokio::test]
async fn an_eviction_whose_lookup_fails_answers_429() {
    let down = || LookupError::Failed("etcd is down".into());
    for fault in [
        ClusterFault::Get("Pod", down()),
        ClusterFault::Stall("Pod"),
        ClusterFault::Write(BUDGET, down()),
        ClusterFault::StallWrite(BUDGET),
    ] {
        assert_eq!(send(&eviction(), "{}", &cluster(1, Some(fault.clone()))).await, 429, "{fault:?}");
    }
    assert_eq!(send(&deletion(), "{}", &cluster(0, Some(ClusterFault::Get(BUDGET, down())))).await, 403);
}

#[tokio::test]
async fn a_spread_that_cannot_be_written_does_not_waste_the_budget() {
    for fault in
        [ClusterFault::Write(SPREAD, LookupError::Failed("etcd is down".into())), ClusterFault::StallWrite(SPREAD)]
    {
        let cluster = cluster(1, Some(fault.clone()));
        assert_eq!(send(&eviction(), "{}", &cluster).await, 200, "{fault:?}");
        assert_eq!(cluster.written.into_inner().unwrap(), [BUDGET]);
    }
}

#[tokio::test]
async fn an_eviction_fetches_its_pod_once() {
    let cluster = cluster(1, None);
    assert_eq!(send(&eviction(), "{}", &cluster).await, 200);
    assert_eq!(cluster.fetched.into_inner().unwrap(), ["Pod"]);
}

#[tokio::test]
async fn a_drain_does_not_wait_for_a_missing_permission() {
    let forbidden = ClusterFault::Get(
        "Pod",
        LookupError::Forbidden { verb: "get", resource: "pods".into(), message: "no role".into() },
    );
    assert_eq!(send(&eviction(), "{}", &cluster(1, Some(forbidden))).await, 403);
}

#[tokio::test]
async fn evicting_a_pod_that_is_gone_is_left_to_the_api_server() {
    let mut eviction = eviction();
    eviction["name"] = "gone".into();
    assert_eq!(writes(&eviction, "{}").await, [""; 0]);
}

#[tokio::test]
async fn only_an_enforced_request_that_is_no_dry_run_writes() {
    let mut updated = pod();
    updated["spec"]["containers"][0]["image"] = "web:2".into();
    for (mut request, expected) in [
        (deletion(), &[BUDGET, SPREAD][..]),
        (eviction(), &[BUDGET, SPREAD]),
        (request("UPDATE", updated, pod()), &[BUDGET]),
        (request("CREATE", pod(), Value::Null), &[SPREAD]),
    ] {
        assert_eq!(writes(&request, "{}").await, expected, "{request}");
        for config in ["families: {kruise: {mode: warn}}", "families: {kruise: {mode: audit}}"] {
            assert_eq!(writes(&request, config).await, [""; 0], "{config}: {request}");
        }
        request["dryRun"] = true.into();
        assert_eq!(writes(&request, "{}").await, [""; 0], "{request}");
    }
    let mut flagged_inside = eviction();
    flagged_inside["object"]["deleteOptions"] = json!({"dryRun": ["All"]});
    assert_eq!(writes(&flagged_inside, "{}").await, [""; 0]);
    assert_eq!(writes(&deletion(), "rules: {kruise/budget-removal: warn}").await, [SPREAD]);
}

/// The hooks' conditions keep these requests away, so the rules must have nothing to say on them.
#[tokio::test]
async fn a_pod_that_is_on_its_way_out_is_not_counted() {
    for change in ["metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", "status: {phase: Failed}"] {
        let mut old = pod();
        json_patch::merge(&mut old, &yaml(change));
        let mut new = old.clone();
        new["spec"]["activeDeadlineSeconds"] = 1.into();
        for request in [request("UPDATE", new, old.clone()), request("DELETE", Value::Null, old)] {
            assert_eq!(writes(&request, "{}").await, [""; 0], "{request}");
        }
    }
}
