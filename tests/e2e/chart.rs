//! The Helm chart: that it names a slip in its values, and that it installs and uninstalls.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{
    Balancer, CHART, CONFIGURATIONS, Cluster, NAMESPACE, Output, Wicket, doc_page, eventually, run, tool,
};

/// Renders the chart with `values`.
pub fn template(values: &Value) -> Output {
    run(
        tool("helm")
            .args(["template", "wicket", CHART, "--namespace", NAMESPACE, "--kube-version=1.34.0", "--values=-"]),
        &values.to_string(),
    )
}

/// The object of this kind that is named `wicket`.
pub fn find(yaml: &str, kind: &str) -> Value {
    find_named(yaml, kind, "wicket")
}

pub fn find_named(yaml: &str, kind: &str, name: &str) -> Value {
    let objects: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    objects.into_iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
}

/// One line for each item of a list. No list in a webhook or a role has an order that matters.
pub fn lines(list: &Value) -> BTreeSet<String> {
    list.as_array().into_iter().flatten().map(sorted_text).collect()
}

/// `value` as a text that is the same whatever the order of its lists and keys.
fn sorted_text(value: &Value) -> String {
    let parts: BTreeSet<String> = match value {
        Value::Array(items) => items.iter().map(sorted_text).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| format!("{key}: {}", sorted_text(value))).collect(),
        scalar => return scalar.to_string().replace(['"', '\\'], ""),
    };
    format!("{parts:?}").replace(['"', '\\'], "")
}

#[test]
fn the_plain_manifests_are_the_chart_with_its_defaults() {
    let rendered = template(&json!({})).ok();
    let body: String = rendered
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# Source:"))
        .map(|line| format!("{line}\n"))
        .collect();
    let header = "# The chart with its default values. Written by `UPDATE=1 cargo test`.";
    let text = format!("{header}\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: {NAMESPACE}\n{body}");
    let file = format!("{CHART}/../wicket.yaml");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, &text).unwrap();
    }
    let objects = |yaml: &str| lines(&Value::from(serde_saphyr::from_multiple::<Value>(yaml).unwrap()));
    assert!(
        objects(&std::fs::read_to_string(file).unwrap()) == objects(&text),
        "deploy/wicket.yaml is out of date: run `UPDATE=1 cargo test`"
    );
}

#[test]
fn a_slip_in_the_values_is_named() {
    for (values, complaint) in [
        (json!({"replica": 3}), "replica"),
        (json!({"webhooks": {"timeoutSeconds": 31}}), "timeoutSeconds"),
        (json!({"config": {"rules": {"protection/alwyas": "warn"}}}), r#"there is no rule "protection/alwyas""#),
        (json!({"featureGates": "PodWebhok=true"}), r#""PodWebhok" is not a feature gate"#),
        (json!({"config": {"families": {"kruise": {"mode": "loud"}}}}), "mode"),
        (json!({"config": {"exemptions": [{"users": []}]}}), "exemptions"),
        (json!({"config": {"protect": [{"name": "a", "resources": ["pvc"]}]}}), "not the full name"),
        (json!({"config": {"protect": [{"name": "a", "resources": ["deployment.apps"]}]}}), "not the full name"),
        (
            json!({"config": {"protect": [{"name": "a", "resources": ["pods"], "level": "Cascading"}]}}),
            "cannot protect",
        ),
        (json!({"certificates": {"existingSecret": "mine"}}), "needs certificates.caBundle"),
    ] {
        let error = template(&values).failure();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_runbook_explains_every_alert() {
    let rules =
        find(&template(&json!({"alerts": {"enabled": true}})).ok(), "PrometheusRule")["spec"]["groups"][0]["rules"]
            .take();
    let runbook = doc_page("runbook.md");
    let alerts = Vec::from_iter(rules.as_array().unwrap().iter().map(|rule| rule["alert"].as_str().unwrap()));
    assert!(!alerts.is_empty() && alerts.iter().all(|alert| runbook.contains(&format!("`{alert}`"))), "{alerts:?}");
}

#[tokio::test]
async fn it_installs_agrees_on_one_ca_restores_it_and_uninstalls() {
    let cluster = Cluster::start().await;
    let balancer = Balancer::start(&[]);
    let values = json!({
        "config": {"families": {"kruise": {"enabled": true}, "gardener": {"enabled": true}}},
        "networkPolicy": {"enabled": true},
    });
    cluster.helm("install", balancer.port, values.clone());
    let registered = || cluster.kubectl(&format!("get {CONFIGURATIONS} -o jsonpath={{.items[*].webhooks}}")).ok();
    let before = registered();

    let pods = cluster.start_pods(2).await;
    let secret =
        || cluster.kubectl(&format!(r"get secret -n {NAMESPACE} wicket-tls -o jsonpath={{.data.ca\.crt}}")).stdout;
    let ca = secret();
    let is_injected = async || {
        registered().replace(&format!(r#""caBundle":"{ca}","#), "") == before
            && registered().matches("caBundle").count() == before.matches("clientConfig").count()
    };
    eventually("each webhook has the CA, and nothing else has changed", is_injected).await;
    for pod in &pods {
        balancer.route_to(&[pod.port]);
        balancer.drop_connections();
        cluster.calls_wicket().await;
    }
    the_registration_shows_no_drift(&cluster, &pods).await;
    assert_eq!(pods.iter().map(|pod| pod.log().matches(r#""new_ca":true"#).count()).sum::<usize>(), 1);

    let removal = r#"[{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}]"#;
    cluster.kubectl(&format!("patch validatingwebhookconfiguration wicket --type=json -p {removal}")).ok();
    eventually("a wiped bundle is restored", is_injected).await;
    cluster.kubectl(&format!("delete secret -n {NAMESPACE} wicket-tls")).ok();
    eventually("a deleted Secret is restored, with the same CA", async || secret() == ca).await;
    cluster.helm("upgrade", balancer.port, values);
    assert!(is_injected().await && secret() == ca, "an upgrade leaves the certificates alone");

    let restricted =
        cluster.kubectl(&format!("label namespace {NAMESPACE} pod-security.kubernetes.io/warn=restricted"));
    let restarted = cluster.kubectl(&format!("rollout restart deployment -n {NAMESPACE} wicket"));
    assert_eq!((restricted.stderr.as_str(), restarted.stderr.as_str()), ("", ""));

    drop(pods);
    the_role_grants_all_that_a_replica_needs(&cluster).await;
    run(cluster.command("helm").args(["uninstall", "wicket", "--namespace", NAMESPACE]), "").ok();
    assert_eq!(cluster.kubectl(&format!("get {CONFIGURATIONS} -o name")).ok(), "");
    cluster.kubectl(&format!("delete namespace {NAMESPACE} --wait=false")).ok();
}

/// The gauge is 0 from the start. Only after it has shown a drift does a 0 mean that a replica has looked.
async fn the_registration_shows_no_drift(cluster: &Cluster, pods: &[Wicket]) {
    for (policy, drift) in [("Ignore", 1.0), ("Fail", 0.0)] {
        let patch = json!({"webhooks": [{"name": "labelled.protection.wicket.internal", "failurePolicy": policy}]});
        cluster.kubectl(&format!("patch validatingwebhookconfiguration wicket -p {patch} --field-manager=helm")).ok();
        let all_see_it = async || pods.iter().all(|pod| pod.metric("wicket_registration_drift") == drift);
        eventually("each replica has looked at its registration", all_see_it).await;
    }
}

/// The gauge is 0 from the start, so the replica begins without two permissions. Only after it has shown them does a 0
/// mean that it has asked about every one.
async fn the_role_grants_all_that_a_replica_needs(cluster: &Cluster) {
    let role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/wicket";
    let rules = cluster.get(role).await.expect(200)["rules"].take();
    cluster.revoke("persistentvolumeclaims");
    let pod = cluster.start_pods(1).await.remove(0);
    let missing = || pod.metric("wicket_missing_permissions");
    eventually("the replica misses what was revoked", async || missing() > 0.0).await;
    cluster.call("PATCH", role, &json!({"rules": rules})).await.expect(200);
    eventually("the replica misses nothing under the chart's role", async || missing() == 0.0).await;
}

#[tokio::test]
async fn the_api_server_accepts_the_plain_manifests_and_every_option() {
    let cluster = Cluster::start().await;
    cluster.kubectl(&format!("apply -f {CHART}/../wicket.yaml")).ok();
    for (api_version, kind) in [
        ("cert-manager.io/v1", "Certificate"),
        ("cert-manager.io/v1", "Issuer"),
        ("monitoring.coreos.com/v1", "ServiceMonitor"),
        ("monitoring.coreos.com/v1", "PrometheusRule"),
    ] {
        cluster.install_crd(api_version, kind, &format!("{}s", kind.to_lowercase()), "Namespaced").await;
    }
    let on = json!({"enabled": true});
    let rendered = template(&json!({
        "certificates": {"certManager": on, "clientCA": "-----BEGIN CERTIFICATE-----\nb"}, "serviceMonitor": on,
        "alerts": {"enabled": true, "labels": {"team": "a"}},
        "image": {
            "registry": "registry.example", "digest": format!("sha256:{}", "0".repeat(64)), "pullSecrets": ["pull"],
        },
        "tolerations": [{"operator": "Exists"}], "podAnnotations": {"a": "b"}, "hostNetwork": true,
        "bindAddress": "[::]",
        "rbac": {"extraRules": [{"apiGroups": ["example.com"], "resources": ["dbs"], "verbs": ["list"]}]},
    }))
    .ok();
    run(cluster.command("kubectl").args(["apply", "--dry-run=server", "-f", "-"]), &rendered).ok();
    assert!(
        rendered.contains("image: registry.example/wicket@sha256:0")
            && rendered.contains("inject-ca-from: wicket-system/wicket")
    );
    assert!(!rendered.contains("secrets") && !rendered.contains("--cert-secret"));
}
