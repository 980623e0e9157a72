//! Lookups and watches, against an API server that misbehaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::stub::{ReceivedCall, Reply, Stub, eventually};
use super::*;

const WIDGET: Resource<'_> =
    Resource { older_version: Some("v1"), ..Resource::namespaced("example.com", "v2", "Widget", "widgets") };
const NOT_READY: &str = "storage is (re)initializing";

/// The `apiVersion` of a watched widget.
struct WidgetVersion(String);

impl Compiled for WidgetVersion {
    const WATCH: Watch = Watch::all::<ByName<Self>>(WIDGET);

    fn compile(object: &Document) -> Self {
        Self(serde_json::to_value(object).unwrap()["apiVersion"].as_str().unwrap().into())
    }
}

fn widget(name: &str) -> Value {
    json!({"apiVersion": "v2", "metadata": {"namespace": "shop", "name": name, "resourceVersion": "8"}})
}

fn deep_widget(name: &str) -> Value {
    let mut widget = widget(name);
    widget["spec"] = (0..200).fold(json!({}), |inner, _| json!({"a": inner}));
    widget
}

fn event(kind: &str, object: Value) -> Value {
    json!({"type": kind, "object": object})
}

fn watching(stub: &Stub) -> Live {
    stub.cluster.watching(&[WidgetVersion::WATCH], "")
}

fn watched(cluster: &Live, name: &str) -> Option<String> {
    Lookups::read_only(cluster).read(|all: &ByName<WidgetVersion>| Some(all.get("shop", name)?.0.clone())).ok()?
}

fn watches(calls: &[ReceivedCall]) -> usize {
    calls.iter().filter(|call| call.is_watch()).count()
}

async fn names(cluster: &Live, labels: Option<&Selector>) -> Lookup<Vec<String>> {
    let name = |object: &Document| Some(ObjectKey::of(object).name.to_owned());
    Lookups::read_only(cluster).find(WIDGET, Query { labels, ..Query::default() }, 10, name).await
}

#[tokio::test]
async fn a_call_that_stalls_is_made_again_on_a_new_connection() {
    let stub = Stub::start(|call, _| if call.is_unpooled { Reply::Json(widget("a")) } else { Reply::Never }).await;
    assert!(stub.cluster.get(WIDGET, "shop", "a").await.unwrap().is_some());
    assert_eq!(stub.calls().len(), 2);
}

#[tokio::test]
async fn a_slow_call_is_not_given_up_because_new_ones_are_refused() {
    let stub = Stub::start(|call, _| {
        if call.is_unpooled {
            Reply::Status(429, "too many requests")
        } else {
            Reply::Late(Duration::from_secs(5), widget("a"))
        }
    })
    .await;
    assert!(stub.cluster.get(WIDGET, "shop", "a").await.unwrap().is_some());
}

#[tokio::test]
async fn the_second_call_of_a_stalled_one_is_retried() {
    let stub = Stub::start(|_, earlier| match earlier.len() {
        0 => Reply::Never,
        1 => Reply::Status(503, "shutting down"),
        _ => Reply::Json(widget("a")),
    })
    .await;
    assert!(stub.cluster.get(WIDGET, "shop", "a").await.unwrap().is_some());
    assert_eq!(stub.calls().len(), 3);
}

#[tokio::test]
async fn a_brief_failure_is_retried_and_a_lasting_one_keeps_its_cause() {
    let stub = Stub::start(|call, earlier| match earlier.len() {
        0 => Reply::Status(429, "too many requests"),
        1 => Reply::Status(503, "shutting down"),
        _ if call.target.contains("widgets/a") => Reply::Json(widget("a")),
        _ => Reply::Status(500, "conversion webhook failed"),
    })
    .await;
    assert!(stub.cluster.get(WIDGET, "shop", "a").await.unwrap().is_some());
    let error = names(&stub.cluster, None).await.unwrap_err();
    assert_eq!(error.to_string(), "could not list widgets.example.com: conversion webhook failed (HTTP 500)");
}

#[tokio::test]
async fn a_selector_that_a_cold_cache_refuses_is_applied_by_wicket() {
    let stub = Stub::start(|call, _| {
        let mut labelled = widget("b");
        labelled["metadata"]["labels"] = json!({"kept": "yes"});
        if call.target.contains("labelSelector") {
            Reply::Status(429, NOT_READY)
        } else {
            Reply::list([widget("a"), labelled])
        }
    })
    .await;
    assert_eq!(names(&stub.cluster, Some(&Selector::having("kept"))).await.unwrap(), ["b"]);
}

#[tokio::test]
async fn a_flood_of_lists_is_bounded_and_leaves_room_for_other_calls() {
    let stub =
        Stub::start(|call, _| if call.target.contains("widgets/a") { Reply::Json(widget("a")) } else { Reply::Never })
            .await;
    let pooled_lists =
        || stub.calls().iter().filter(|call| !call.is_unpooled && call.target.contains("limit=")).count();
    let get = async {
        eventually(|| pooled_lists() >= 32).await;
        stub.cluster.get(WIDGET, "shop", "a").await
    };
    tokio::select! {
        _ = join_all((0..200).map(|_| names(&stub.cluster, None))) => unreachable!(),
        found = get => assert!(found.unwrap().is_some()),
    }
    assert_eq!(pooled_lists(), 32);
}

#[tokio::test]
async fn a_burst_shares_its_reads_but_none_that_began_before_it() {
    let stub = Stub::start(|_, _| Reply::Json(widget("a"))).await;
    let read =
        || stub.cluster.get_shared(ObjectRef { resource: WIDGET, namespace: "shop", name: "a" }, Freshness::Current);
    assert!(join_all((0..100).map(|_| read())).await.into_iter().all(|found| found.unwrap().is_some()));
    assert_eq!(stub.calls().len(), 2);
    read().await.unwrap();
    assert_eq!(stub.calls().len(), 3);
}

#[tokio::test]
async fn an_object_that_is_too_deep_spoils_no_list_and_no_watch() {
    let stub = Stub::start(|call, _| {
        if !call.is_watch() {
            return Reply::list([deep_widget("listed"), deep_widget("mended"), widget("plain")]);
        }
        let events = [("ADDED", deep_widget("added")), ("MODIFIED", widget("mended")), ("ADDED", widget("last"))];
        Reply::Events(events.map(|(kind, object)| event(kind, object)).into())
    })
    .await;
    assert_eq!(names(&stub.cluster, None).await.unwrap(), ["listed", "mended", "plain"]);
    let cluster = watching(&stub);
    eventually(|| watched(&cluster, "last").is_some()).await;
    assert!(["listed", "plain", "added"].iter().all(|name| watched(&cluster, name).is_some()));
    assert_eq!(cluster.watch_reports().next().unwrap().unreadable_objects, 2);
}

#[tokio::test]
async fn a_watch_that_is_forbidden_or_goes_silent_resumes_without_a_list() {
    let stub = Stub::start(|call, earlier| match (call.is_watch(), watches(earlier)) {
        (false, _) => Reply::list([widget("a")]),
        (true, 0 | 1) => Reply::Status(403, "no role"),
        (true, 2) => Reply::Events(vec![event("DELETED", widget("a"))]),
        (true, _) => Reply::Events(vec![event("ADDED", widget("b"))]),
    })
    .await;
    let cluster = watching(&stub);
    eventually(|| watched(&cluster, "b").is_some()).await;
    assert_eq!(watched(&cluster, "a"), None);
    let calls = stub.calls();
    assert_eq!(calls.len() - watches(&calls), 1);
    assert!(calls[4].is_unpooled && calls[4].target.contains("resourceVersion=8"), "{calls:?}");
}

#[tokio::test]
async fn a_watch_whose_history_is_gone_lists_again() {
    let stub = Stub::start(|call, earlier| match (call.is_watch(), watches(earlier)) {
        (false, 0) => Reply::list([widget("a")]),
        (false, _) => Reply::list([widget("b")]),
        (true, 0) => {
            Reply::Events(vec![event("ERROR", json!({"status": "Failure", "code": 410, "message": "too old"}))])
        }
        (true, _) => Reply::Events(Vec::new()),
    })
    .await;
    let cluster = watching(&stub);
    eventually(|| watched(&cluster, "b").is_some()).await;
    assert_eq!(watched(&cluster, "a"), None);
}

#[tokio::test]
async fn a_watch_follows_the_newest_version_that_is_served() {
    let is_upgraded = Arc::new(AtomicBool::new(false));
    let has_v2 = Arc::clone(&is_upgraded);
    let stub = Stub::start(move |call, _| {
        let mut widget = widget("a");
        if call.target.contains("/v1/") {
            widget["apiVersion"] = "v1".into();
        } else if !has_v2.load(SeqCst) {
            return Reply::Status(404, "not found");
        } else if call.target.ends_with("/v2") {
            let served =
                json!({"name": "widgets", "singularName": "", "kind": "Widget", "namespaced": true, "verbs": []});
            return Reply::Json(json!({"groupVersion": "example.com/v2", "resources": [served]}));
        }
        if call.is_watch() { Reply::Events(Vec::new()) } else { Reply::list([widget]) }
    })
    .await;
    let cluster = watching(&stub);
    cluster.first_attempts().await;
    assert_eq!(watched(&cluster, "a").unwrap(), "v1");
    is_upgraded.store(true, SeqCst);
    eventually(|| watched(&cluster, "a").unwrap() == "v2").await;
}

#[tokio::test]
async fn an_error_of_a_gateway_is_retried_and_then_named() {
    let stub = Stub::start(|_, _| Reply::GatewayError).await;
    let error = stub.cluster.get(WIDGET, "shop", "a").await.unwrap_err();
    assert!(error.to_string().ends_with("a proxy answered with an error of its own"), "{error}");
    assert_eq!(stub.calls().len(), 4);
}
