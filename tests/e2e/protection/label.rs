//! The label as its users meet it: through kubectl, with wicket under its own RBAC.

use serde_json::{Value, json};

use super::{LABEL, create, delete, object, refusal, warnings};
use crate::harness::{Cluster, NAMESPACE, Setup, eventually, says};

const ONLY_PROTECTION: Setup<'_> =
    Setup { config: "families: {kruise: {enabled: false}, gardener: {enabled: false}}", gates: "" };

fn pod(name: &str, label: Option<&str>) -> Value {
    let mut pod = object("v1", "Pod", name, label);
    pod["spec"] = json!({"containers": [{"name": "main", "image": "nginx:1.27"}]});
    pod
}

fn workload(kind: &str, name: &str, label: &str, replicas: u32) -> Value {
    let mut workload = object("apps/v1", kind, name, Some(label));
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod(name, None)["spec"]});
    workload["spec"] = json!({"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template});
    workload
}

fn controlled(mut object: Value) -> Value {
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "1", "controller": true});
    object["metadata"]["ownerReferences"] = json!([owner]);
    object
}

/// Runs the commands of a refusal that take the label off.
#[track_caller]
fn lift(cluster: &Cluster, refusal: &str) -> String {
    cluster.follow_remedy(refusal.split_once("to lift the protection").unwrap().1)
}

#[tokio::test]
async fn a_namespace_is_kept_until_each_remedy_has_been_followed() {
    let cluster = Cluster::start().await;
    let wicket = ONLY_PROTECTION.install(&cluster).await;
    assert_eq!(create(&cluster, &[object("v1", "Namespace", "shop", Some("Always"))]), "");

    let refused = refusal(&cluster, "namespace shop");
    says(&refused, &format!(r#"denied the request: Namespace "shop" is protected by {LABEL}=Always; to unlock, run"#));
    says(&lift(&cluster, &refused), r#"Warning: Namespace "shop" loses its Always protection"#);

    create(&cluster, &[pod("toolbox", None), pod("done", None), object("v1", "Namespace", "shop", Some("Cascading"))]);
    let succeeded = json!({"status": {"phase": "Succeeded"}});
    cluster.call("PATCH", "/api/v1/namespaces/shop/pods/done/status", &succeeded).await.expect(200);
    let refused = refusal(&cluster, "namespace shop");
    says(&refused, r#"Cascading and still has Pod "toolbox";"#);
    lift(&cluster, &refused);

    create(&cluster, &[workload("Deployment", "web", "Cascading", 2), object("v1", "ConfigMap", "a", Some("Always"))]);
    for label in [format!("{LABEL}=true"), format!("{LABEL}-")] {
        warnings(&cluster, &format!("label --overwrite namespace shop {label}"));
        let calls = wicket.metric("wicket_request_duration_seconds_count");
        says(&refusal(&cluster, "namespace shop"), r#"holds Deployment "web" and ConfigMap "a", which are protected"#);
        assert_eq!(wicket.metric("wicket_request_duration_seconds_count"), calls + 1.0, "calls with {label}");
    }
    lift(&cluster, &refusal(&cluster, "namespace shop"));
    assert_eq!(delete(&cluster, "namespace shop"), "");

    let refused = refusal(&cluster, &format!("namespace {NAMESPACE}"));
    says(&refused, "[protection/own-namespace]");
    cluster.follow_remedy(&refused);
    let own = format!("/api/v1/namespaces/{NAMESPACE}");
    eventually("wicket's namespace is free", async || cluster.call("DELETE", &own, &Value::Null).await.status == 200)
        .await;
}

#[tokio::test]
async fn custom_kinds_are_protected_and_their_crds_as_far_as_rbac_allows() {
    let cluster = Cluster::start().await;
    let _wicket = ONLY_PROTECTION.install(&cluster).await;
    for (kind, plural) in [("Widget", "widgets"), ("Gadget", "gadgets")] {
        cluster.install_crd("example.com/v1", kind, plural, "Namespaced").await;
    }
    let widget = |name, label| object("example.com/v1", "Widget", name, label);
    let objects =
        [object("v1", "Namespace", "shop", None), widget("blue", Some("Always")), widget("red", Some("Always"))];
    assert_eq!(create(&cluster, &objects), "");

    let refused = refusal(&cluster, "-n shop widget red");
    says(&refused, r#"Widget "red" is protected"#);
    cluster.follow_remedy(&refused);
    delete(&cluster, "-n shop widget red");

    // A condition that failed on an odd `spec` would refuse the delete without asking wicket.
    for spec in [json!("text"), json!({"replicas": "three"}), json!({"replicas": {"min": 1}})] {
        let mut odd = widget("odd", Some("Cascading"));
        odd["spec"] = spec;
        create(&cluster, &[odd]);
        says(&delete(&cluster, "-n shop widget odd"), "Cascading does not apply to kind Widget");
    }

    // A collection delete names no object, so the name comes from the object itself.
    let refused = cluster.kubectl("delete --raw /apis/example.com/v1/namespaces/shop/widgets").failure();
    says(&refused, "kubectl label -n shop widget.example.com/blue");
    cluster.kubectl("get -n shop widget blue").ok();

    warnings(&cluster, &format!("label crd gadgets.example.com {LABEL}=Cascading"));
    says(&refusal(&cluster, "crd gadgets.example.com"), "wicket is not permitted to list gadgets.example.com");
    warnings(&cluster, &format!("label crd gadgets.example.com {LABEL}-"));
    says(&delete(&cluster, "crd gadgets.example.com"), "was not searched for protected objects");

    cluster.kubectl("create clusterrole widgets --verb=list --resource=widgets.example.com").ok();
    let account = format!("--serviceaccount={NAMESPACE}:wicket");
    cluster.kubectl(&format!("create clusterrolebinding widgets --clusterrole=widgets {account}")).ok();
    let is_found = async || refusal(&cluster, "namespace shop").contains(r#"holds Widget "blue""#);
    eventually("one grant has widgets searched", is_found).await;
    let refused = refusal(&cluster, "crd widgets.example.com");
    says(&refused, r#"holds Widget "blue" in "shop", which is protected"#);
    cluster.follow_remedy(&refused);
    assert_eq!(delete(&cluster, "crd widgets.example.com"), "");
}

#[tokio::test]
async fn an_outage_stops_only_the_deletes_that_wicket_must_judge() {
    let cluster = Cluster::start().await;
    let mut wicket = ONLY_PROTECTION.install(&cluster).await;
    create(&cluster, &["shop", "leaving"].map(|name| object("v1", "Namespace", name, None)));
    delete(&cluster, "namespace leaving");

    // The match conditions let the warnings through, and keep inherited labels away.
    let calls = wicket.metric("wicket_request_duration_seconds_count");
    create(&cluster, &[controlled(pod("web-1", Some("Always"))), object("v1", "Endpoints", "web", Some("Always"))]);
    warnings(&cluster, "label -n shop pod/web-1 endpoints/web tier=web");
    assert_eq!(wicket.metric("wicket_request_duration_seconds_count"), calls);
    create(&cluster, &[pod("toolbox", None), controlled(pod("web-2", None))]);
    says(&warnings(&cluster, &format!("label -n shop pod toolbox {LABEL}=Always")), "PodDisruptionBudget");
    says(&warnings(&cluster, &format!("label -n shop pod web-2 {LABEL}=Always")), r#"inherited from Deployment "web""#);
    says(&create(&cluster, &[object("v1", "ConfigMap", "typo", Some("Allways"))]), "did you mean Always?");
    says(&warnings(&cluster, "label -n shop configmap typo tier=web"), "neither Always nor Cascading");
    says(&delete(&cluster, "-n shop configmap typo --dry-run=server"), "neither Always nor Cascading");

    wicket.kill();
    create(
        &cluster,
        &[
            object("v1", "ConfigMap", "kept", Some("ALWAYS")),
            workload("Deployment", "web", "Cascading", 2),
            controlled(workload("ReplicaSet", "web-new", "Cascading", 2)),
            controlled(workload("ReplicaSet", "web-old", "Cascading", 0)),
            object("v1", "ConfigMap", "plain", None),
            object("v1", "ConfigMap", "cascading", Some("Cascading")),
            pod("plain", None),
        ],
    );
    for kept in ["configmap/kept", "pod/toolbox", "deployment/web", "replicaset/web-new", "namespace/shop"] {
        says(&refusal(&cluster, &format!("-n shop {kept}")), "failed calling webhook");
    }
    delete(&cluster, "-n shop configmap/plain configmap/typo configmap/cascading pod/plain");
    delete(&cluster, "-n shop pod/web-1 pod/web-2 endpoints/web replicaset/web-old");
    delete(&cluster, "namespace leaving");

    // Taking the label off does not need wicket either.
    warnings(&cluster, &format!("label -n shop configmap kept {LABEL}-"));
    delete(&cluster, "-n shop configmap kept");
}
