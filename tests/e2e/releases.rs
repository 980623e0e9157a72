//! An older Kruise: the server follows its CRDs, and `scan --takeover` says what a switch would change.

use serde_json::{Value, json};

use crate::harness::{Cluster, NAMESPACE, Setup, Wicket, eventually, says, wicket};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

const SIDECAR_SET: &str = "
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: logs}
spec: {selector: {matchLabels: {app: shop}}, containers: [{name: logs, image: 'logs:1'}]}";

/// Makes `versions` those of a CRD, each with `fields` in its spec.
async fn serve(cluster: &Cluster, plural: &str, versions: &[&str], fields: &[&str]) {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let mut spec = open.clone();
    spec["properties"] = fields.iter().map(|field| (*field, open.clone())).collect();
    let mut root = open;
    root["properties"] = json!({"spec": spec});
    let schema = json!({"openAPIV3Schema": root});
    let version =
        |name: &&str| json!({"name": name, "served": true, "storage": *name == versions[0], "schema": schema});
    let patch = json!({"spec": {"versions": Value::from_iter(versions.iter().map(version))}});
    cluster.call("PATCH", &format!("{CRDS}/{plural}.apps.kruise.io"), &patch).await.expect(200);
}

/// Installs CRDs as they were before Kruise 1.7.
async fn install_crds(cluster: &Cluster) {
    cluster.install_crd("apps.kruise.io/v1alpha1", "SidecarSet", "sidecarsets", "Cluster").await;
    cluster.install_crd("apps.kruise.io/v1beta1", "StatefulSet", "statefulsets", "Namespaced").await;
    serve(cluster, "statefulsets", &["v1beta1"], &["template"]).await;
}

async fn injects(cluster: &Cluster) -> bool {
    let pod = json!({
        "metadata": {"name": "shop", "labels": {"app": "shop"}}, "spec": {"containers": [{"name": "web", "image": "web:1"}]},
    });
    let stored = cluster.call("POST", "/api/v1/namespaces/default/pods?dryRun=All", &pod).await.body;
    stored["spec"]["containers"][0]["name"] == "logs"
}

#[tokio::test]
async fn the_server_waits_for_a_release_that_it_supports_and_follows_upgrades() {
    let cluster = Cluster::start().await;
    install_crds(&cluster).await;
    let setup = Setup::default();
    setup.prepare(&cluster);
    let kubeconfig = format!("--kubeconfig={}", cluster.kubeconfig_of(NAMESPACE, "wicket").display());
    let namespace = format!("--namespace={NAMESPACE}");
    let server = Wicket::start(&cluster.path(""), [&kubeconfig, &namespace, "--tls-cert=tls.crt", "--tls-key=tls.key"]);
    eventually("it refuses", async || server.ops("/readyz").contains("older than 1.7")).await;
    assert_eq!(server.metric("wicket_kruise_unsupported"), 1.0);

    let applies =
        |release: &str| server.metric_or_zero(&format!("wicket_kruise_release{{release=\"{release}\"}}")) == 1.0;
    serve(&cluster, "statefulsets", &["v1beta1"], &["ordinals"]).await;
    eventually("it is ready for 1.7", async || server.is_ready() && applies("1.7")).await;
    setup.register(&cluster, server.port).await;
    cluster.apply(SIDECAR_SET).ok();
    eventually("pods get the sidecar", async || injects(&cluster).await).await;

    serve(&cluster, "sidecarsets", &["v1alpha1", "v1beta1"], &[]).await;
    let has_followed = async || {
        assert!(injects(&cluster).await);
        applies("1.9")
    };
    eventually("it applies 1.9", has_followed).await;
    assert!(injects(&cluster).await);
    assert_eq!(server.metric("wicket_kruise_unsupported"), 0.0);

    cluster.install_crd("apps.kruise.io/v1alpha1", "Novelty", "novelties", "Namespaced").await;
    eventually("it names what is new", async || server.log().contains("Novelty v1alpha1")).await;
    assert_eq!(server.metric("wicket_kruise_unsupported"), 1.0);
    assert!(server.is_ready() && injects(&cluster).await);
}

/// A webhook that fails open, since nothing answers it.
fn configuration(kind: &str, name: &str, group: &str, resource: &str) -> String {
    let skipped = json!([
        {"key": "control-plane", "operator": "NotIn", "values": ["openkruise"]},
        {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "legacy"]},
    ]);
    let webhook = json!({
        "name": "one.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Ignore",
        "clientConfig": {"service": {"namespace": "kruise-system", "name": "absent"}},
        "namespaceSelector": {"matchExpressions": skipped},
        "rules": [{"apiGroups": [group], "apiVersions": ["*"], "resources": [resource], "operations": ["CREATE"]}],
    });
    let kind = format!("{kind}WebhookConfiguration");
    json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "webhooks": [webhook]})
        .to_string()
}

const MANAGER: &str = "
apiVersion: v1
kind: Namespace
metadata: {name: kruise-system, labels: {control-plane: openkruise}}
---
apiVersion: v1
kind: Pod
metadata: {name: kruise-controller-manager-0, namespace: kruise-system}
spec:
  containers: [{name: manager, image: 'kruise-manager:v1.8.4', args: [--feature-gates=TemplateNoDefaults=false]}]";

#[tokio::test]
async fn the_preflight_passes_until_a_switch_would_change_something() {
    let cluster = Cluster::start().await;
    install_crds(&cluster).await;
    serve(&cluster, "statefulsets", &["v1beta1"], &["ordinals", "volumeClaimUpdateStrategy"]).await;
    Setup::default().prepare(&cluster);
    cluster.apply(MANAGER).ok();
    cluster.apply(SIDECAR_SET).ok();
    cluster.apply(&configuration("Mutating", "kruise-mutating-webhook-configuration", "", "pods")).ok();
    cluster.apply(&configuration("Validating", "kruise-validating-webhook-configuration", "", "pods/eviction")).ok();
    cluster.apply(&configuration("Mutating", "vault", "", "pods")).ok();
    let preflight = |user: &str, gates: &str| {
        let kubeconfig = format!("--kubeconfig={}", cluster.path(&format!("{user}.kubeconfig")).display());
        let output = wicket().args(["scan", "--takeover", &kubeconfig, "--feature-gates", gates]).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    let (status, report) = preflight("admin", "");
    assert_eq!(status, Some(0), "{report}");
    says(&report, "Kruise 1.8");

    // wicket's own account may read neither Kruise's pods nor others' webhooks.
    cluster.kubeconfig_of(NAMESPACE, "wicket");
    let (status, report) = preflight("wicket", "");
    assert_ne!(status, Some(0), "{report}");
    says(&report, "list mutatingwebhookconfigurations");

    cluster.apply(&SIDECAR_SET.replace("logs:1", "").replace("{name: logs}", "{name: broken}")).ok();
    cluster.apply(&configuration("Mutating", "kyverno", "*", "*")).ok();
    cluster.kubectl("create namespace legacy").ok();
    cluster.revoke("workloadspreads/status");
    let (status, report) = preflight("admin", "TemplateNoDefaults=true");
    assert_eq!(status, Some(1), "{report}");
    for part in [
        "runs with TemplateNoDefaults=false",
        "after Kruise does, and would do so before wicket",
        "Kruise skips its pods and pods/eviction",
        "may not update workloadspreads/status",
        "sidecarsets.apps.kruise.io/broken",
    ] {
        says(&report, part);
    }
    assert!(!report.contains("vault"), "{report}");
}
