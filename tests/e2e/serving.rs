//! What a replica does when its cluster is away, or is not all that it needs.

use serde_json::{Value, json};

use crate::harness::{Cluster, Https, NAMESPACE, Setup, Wicket, eventually, protected_config_map, run, wicket};

const SIDECAR_SETS: &str = "/apis/apps.kruise.io/v1beta1/sidecarsets";

fn sidecar_set(name: &str) -> Value {
    let spec =
        json!({"selector": {"matchLabels": {"app": name}}, "containers": [{"name": "proxy", "image": "proxy:1"}]});
    json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": "SidecarSet", "metadata": {"name": name}, "spec": spec})
}

fn pod(app: &str) -> Value {
    let metadata = json!({"name": "web", "namespace": "default", "labels": {"app": app}});
    json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": metadata,
        "spec": {"containers": [{"name": "web", "image": "web"}]},
    })
}

#[tokio::test]
async fn it_outlives_the_api_server_and_its_watches_catch_up() {
    let mut cluster = Cluster::start().await;
    let wicket = Setup::default().install(&cluster).await;
    let https = Https::new(wicket.port, &cluster.path("ca.crt"), None);
    let is_injected = |app: &str| https.review("/mutate", "CREATE", &pod(app))["patch"].is_string();
    cluster.install_crd("apps.kruise.io/v1beta1", "SidecarSet", "sidecarsets", "Cluster").await;
    cluster.call("POST", SIDECAR_SETS, &sidecar_set("before")).await.expect(201);
    eventually("a CRD installed after the start is picked up", async || is_injected("before")).await;

    cluster.stop_api_server();
    let tells_of_failure = |line: &str| line.contains("the watch failed") && line.contains("sidecarsets");
    eventually("the watch has failed", async || wicket.log().lines().any(tells_of_failure)).await;
    let age = || wicket.metric(r#"wicket_watch_age_seconds{resource="sidecarsets"#);
    eventually("the watch ages", async || age() >= 3.0).await;
    assert!(wicket.is_ready() && is_injected("before"));
    assert_eq!(https.review("/validate", "DELETE", &protected_config_map())["allowed"], false);
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let message = https.review("/validate?timeout=2s", "DELETE", &namespace)["status"]["message"].to_string();
    assert!(message.contains("could not"), "{message}");

    cluster.restart_api_server().await;
    eventually("a SidecarSet can be created", async || {
        cluster.call("POST", SIDECAR_SETS, &sidecar_set("after")).await.status == 201
    })
    .await;
    eventually("the watch has caught up", async || is_injected("after")).await;
    assert_eq!(https.review("/validate", "DELETE", &namespace)["allowed"], true);
}

#[tokio::test]
async fn a_lookup_that_hangs_is_denied_inside_the_callers_timeout() {
    let cluster = Cluster::start().await;
    let setup = Setup::default();
    setup.prepare(&cluster);
    let wicket = setup.replica(&cluster).await;
    cluster.freeze_api_server();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let answer =
        Https::new(wicket.port, &cluster.path("ca.crt"), None).review("/validate?timeout=2s", "DELETE", &namespace);
    assert!(answer["status"]["message"].to_string().contains("did not answer in time"), "{answer}");
}

#[tokio::test]
async fn it_reports_missing_permissions_and_kruises_webhooks_and_speaks_http2() {
    let cluster = Cluster::start().await;
    let setup = Setup::default();
    setup.prepare(&cluster);
    cluster.revoke("persistentvolumeclaims");
    let kruise = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": "kruise-mutating-webhook-configuration"},
        "webhooks": [{
            "name": "mpod.kb.io", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": "https://127.0.0.1:1"},
        }],
    });
    cluster.apply(&kruise.to_string()).ok();
    let replica = setup.replica(&cluster).await;
    eventually("the permission is named", async || replica.log().contains("list persistentvolumeclaims")).await;
    eventually("Kruise's webhooks are noticed", async || replica.log().contains("still registered beside")).await;
    assert_eq!(replica.metric("wicket_missing_permissions"), 2.0);
    assert_eq!(replica.metric("wicket_kruise_mutating_webhooks"), 1.0);

    // The API server speaks HTTP/2 only to a URL on loopback.
    let address = [format!("--url=https://127.0.0.1:{}", replica.port), format!("--namespace={NAMESPACE}")];
    let webhooks =
        run(wicket().args(["manifests", "webhooks", "--ca-file"]).arg(cluster.path("ca.crt")).args(address), "");
    cluster.apply(&webhooks.ok()).ok();
    cluster.calls_wicket().await;
}

#[tokio::test]
async fn it_says_why_it_has_no_certificate() {
    let cluster = Cluster::start().await;
    let arguments = ["--kubeconfig=admin.kubeconfig", "--namespace=late", "--cert-secret=tls"];
    let replica = Wicket::start(&cluster.path(""), arguments);
    eventually("the cause is logged", async || replica.log().contains("does its namespace exist?")).await;
    assert!(replica.ops("/readyz").contains("no certificate yet"));
    cluster.kubectl("create namespace late").ok();
    replica.ready().await;
}

#[tokio::test]
async fn scan_reports_what_the_cluster_holds() {
    let cluster = Cluster::start().await;
    cluster.install_crd("apps.kruise.io/v1alpha1", "CloneSet", "clonesets", "Namespaced").await;
    cluster.apply(include_str!("../../examples/kruise/scatter-strategy/bad.yaml")).ok();
    let mut good: Value =
        serde_saphyr::from_str(include_str!("../../examples/kruise/scatter-strategy/good.yaml")).unwrap();
    // These take more than one page of a list.
    for number in 0..250 {
        good["metadata"]["name"] = format!("good-{number}").into();
        cluster.call("POST", "/apis/apps.kruise.io/v1alpha1/namespaces/default/clonesets", &good).await.expect(201);
    }
    cluster.apply(&protected_config_map().to_string()).ok();
    cluster.kubectl("label namespace default policy.kruise.io/delete-protection=true").ok();
    let stored = || cluster.kubectl("get clonesets,configmaps -o yaml").ok();
    let before = stored();

    let scan = |more: &[&str]| {
        run(wicket().args(["scan", "--kubeconfig"]).arg(cluster.path("admin.kubeconfig")).args(more), "")
    };
    let output = scan(&["--output=json"]);
    assert_eq!((output.code, output.stderr.as_str()), (Some(1), ""));
    let results = serde_json::from_str::<Value>(&output.stdout).unwrap()["results"].take();
    let said = results.as_array().unwrap().iter().filter(|result| result["findings"] != json!([]));
    let said = said.map(|result| {
        json!([result["file"], result["allowed"], result["findings"][0]["rule"], result["findings"][0]["severity"]])
    });
    let expected = json!([
        ["clonesets.apps.kruise.io/default/web", false, "kruise/scatter-strategy", "error"],
        ["configmaps/default/ledger", true, "protection/always", "note"],
        ["namespaces/default", true, "protection/void-label", "warning"],
    ]);
    assert_eq!(Value::from_iter(said), expected);
    assert_eq!(results.as_array().unwrap().len(), 253);
    assert_eq!(scan(&["--namespace=kube-system"]).ok(), "0 objects checked, 0 skipped: 0 denied, 0 warnings\n");
    assert!(stored() == before);
}
