//! An upgrade from 0.1.0 moves the pod webhook and adds webhooks for deletes. No request gets a wrong answer meanwhile.

use std::cell::Cell;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{
    ApiReply, Balancer, CHART, Cluster, NAMESPACE, POD_CONFIGURATION, Setup, Wicket, doc_page, eventually, run, says,
    scripts_in,
};

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/released");
const CLIENTS: usize = 2;
const DELETABLE: &str = "
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: empty}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: ledger, namespace: shop, labels: {policy.kruise.io/delete-protection: Always}}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: cache, namespace: shop}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: disk}";

/// An installation of 0.1.0.
struct OldInstallation {
    cluster: Cluster,
    balancer: Balancer,
    /// This stands in for the old image: it serves the installation's certificate, and writes no CA to any
    /// configuration.
    old_replica: Wicket,
}

impl OldInstallation {
    /// Installs 0.1.0 by calling `install`, which is given the cluster, and the flag that sets the webhooks' port.
    async fn by(install: impl FnOnce(&Cluster, &str)) -> Self {
        let cluster = Cluster::start().await;
        let balancer = Balancer::start(&[]);
        cluster.kubectl(&format!("create namespace {NAMESPACE}")).ok();
        install(&cluster, &format!("--set=service.port={}", balancer.port));
        cluster.route_service_to_loopback();

        let issuer = cluster.start_pods(1).await;
        balancer.route_to(&[issuer[0].port]);
        cluster.calls_wicket().await;
        eventually("new pods are mutated", async || create_pod(&cluster).await.is_ok()).await;
        let config = std::fs::read_to_string(cluster.path("etc/config/config.yaml")).unwrap();
        std::fs::write(cluster.path("config.yaml"), config).unwrap();
        let old_replica = Setup::default().replica_with(&cluster, &copy_certificate(&cluster).await).await;
        balancer.route_to(&[old_replica.port]);
        drop(issuer);
        eventually("the old replica answers", async || create_pod(&cluster).await.is_ok()).await;

        cluster.apply(DELETABLE).ok();
        cluster.install_crd("example.com/v1", "Widget", "widgets", "Namespaced").await;
        eventually("the old replica protects", async || try_deletes(&cluster).await.is_ok()).await;
        eventually("it says what it lacks", async || old_replica.log().contains("get persistentvolumes")).await;
        Self { cluster, balancer, old_replica }
    }

    /// Runs a shell script beside a stream of pod creates and deletes, which goes on until a new replica has taken
    /// over.
    async fn upgrade_under_traffic(self, script: &str) {
        let Self { cluster, balancer, mut old_replica } = self;
        let created = Cell::new(0);
        let is_done = Cell::new(false);
        let client = async || {
            while !is_done.get() {
                create_pod(&cluster).await.unwrap();
                try_deletes(&cluster).await.unwrap();
                created.set(created.get() + 1);
            }
        };
        let more_pods = async || {
            let before = created.get();
            eventually("more pods are created", async || created.get() > before + 20).await;
        };
        let upgrade = async {
            let mut shell = cluster.shell(script);
            tokio::task::spawn_blocking(move || run(&mut shell, "").ok()).await.unwrap();
            more_pods().await;

            let new_replica = cluster.start_pods(1).await.remove(0);
            balancer.route_to(&[new_replica.port]);
            old_replica.send_sigterm();
            assert_eq!(old_replica.exit_code().await, Some(0));
            more_pods().await;
            is_done.set(true);
            new_replica
        };
        let (_, new_replica) = tokio::join!(join_all((0..CLIENTS).map(|_| client())), upgrade);

        let names =
            |name| cluster.kubectl(&format!("get mutatingwebhookconfiguration {name} -o jsonpath={{..name}}")).ok();
        says(&names(POD_CONFIGURATION), "pods.kruise.wicket.internal");
        assert!(!names("wicket").contains("pods.kruise.wicket.internal"));
        assert!(!new_replica.log().contains(r#""level":"WARN""#), "{}", new_replica.log());
    }
}

/// Creates a pod in a dry run. The API server's answer is the error if the pod was refused, or if wicket did not see
/// it.
async fn create_pod(cluster: &Cluster) -> Result<(), Value> {
    let pod = json!({
        "metadata": {"name": "web", "annotations": {"apps.kruise.io/container-launch-priority": "Ordered"}},
        "spec": {"containers": [{"name": "proxy", "image": "proxy"}, {"name": "web", "image": "web"}]},
    });
    let ApiReply { status, body } = cluster.call("POST", "/api/v1/namespaces/default/pods?dryRun=All", &pod).await;
    let is_mutated = body["spec"]["containers"][0]["env"][0]["name"] == "KRUISE_CONTAINER_BARRIER";
    if status == 201 && is_mutated { Ok(()) } else { Err(body) }
}

/// Makes dry runs of deletes that have the same answer in both releases. A wrong answer is the error.
async fn try_deletes(cluster: &Cluster) -> Result<(), Value> {
    for (path, expected) in [
        ("/api/v1/namespaces/shop/configmaps/ledger", 403),
        ("/api/v1/namespaces/shop", 403),
        ("/api/v1/namespaces/shop/persistentvolumeclaims/cache", 200),
        ("/api/v1/namespaces/empty", 200),
        ("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com", 200),
    ] {
        let ApiReply { status, body } = cluster.call("DELETE", path, &json!({"dryRun": ["All"]})).await;
        if status != expected || (status == 403 && !body.to_string().contains("protected")) {
            return Err(body);
        }
    }
    Ok(())
}

/// A folder with the certificate and key of wicket's Secret.
async fn copy_certificate(cluster: &Cluster) -> PathBuf {
    let path = format!("/api/v1/namespaces/{NAMESPACE}/secrets/wicket-tls");
    let secret = cluster.get(&path).await.expect(200);
    let folder = cluster.path("issued");
    std::fs::create_dir(&folder).unwrap();
    for name in ["tls.crt", "tls.key"] {
        let pem = BASE64_STANDARD.decode(secret["data"][name].as_str().unwrap()).unwrap();
        std::fs::write(folder.join(name), pem).unwrap();
    }
    folder
}

/// Today's chart, less its Services: they would replace the route to loopback.
fn chart_without_services(cluster: &Cluster) -> String {
    let copy = cluster.path("chart").display().to_string();
    run(&mut cluster.shell(&format!("cp -R '{CHART}' '{copy}' && rm '{copy}/templates/services.yaml'")), "").ok();
    copy
}

/// The commands that the docs give for registering the new webhooks ahead of the upgrade.
fn documented_first_step() -> String {
    let step: String = scripts_in(&doc_page("upgrading.md")).filter(|script| script.contains("caBundle")).collect();
    assert!(!step.is_empty(), "docs/upgrading.md shows no such commands");
    step
}

#[tokio::test]
async fn by_helm() {
    let installed = OldInstallation::by(|cluster, port| {
        run(cluster.command("helm").args(["install", "wicket", RELEASED, "--namespace", NAMESPACE, port]), "").ok();
    })
    .await;
    let chart = chart_without_services(&installed.cluster);
    // The second upgrade must not take away the CA that the first one wrote.
    let upgrade = format!("helm upgrade wicket '{chart}' --namespace {NAMESPACE} --reuse-values\n");
    installed.upgrade_under_traffic(&upgrade.repeat(2)).await;
}

#[tokio::test]
async fn by_kubectl_apply() {
    let apply = |chart: &str, port: &str| {
        let values = format!("--values '{RELEASED}/values.yaml' {port}");
        format!("helm template wicket '{chart}' -n {NAMESPACE} --kube-version=1.34.0 {values} | kubectl apply -f -")
    };
    let installed = OldInstallation::by(|cluster, port| {
        run(&mut cluster.shell(&apply(RELEASED, port)), "").ok();
    })
    .await;
    let chart = chart_without_services(&installed.cluster);
    let port = format!("--set=service.port={}", installed.balancer.port);
    installed.upgrade_under_traffic(&format!("{}{}", documented_first_step(), apply(&chart, &port))).await;
}
