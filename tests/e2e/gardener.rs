//! The rules that look into the cluster, with wicket under its own RBAC. CRDs stand in for gardener-apiserver.

use serde_json::{Value, json};

use crate::harness::{Cluster, Setup, eventually, says};

const WITHOUT_KRUISE: Setup<'_> = Setup { config: "families: {kruise: {enabled: false}}", gates: "" };
const CORE: &str = "core.gardener.cloud/v1beta1";
/// An example with the zones `eu-west-1a` and `eu-west-1b`.
const SEED: &str = include_str!("../../examples/gardener/seed-spec/good.yaml");
const SEED_URL: &str = "/apis/core.gardener.cloud/v1beta1/seeds/eu-1";

fn create(cluster: &Cluster, api_version: &str, kind: &str, mut object: Value) {
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    cluster.apply(&object.to_string()).ok();
}

fn create_shoot(cluster: &Cluster, namespace: &str, name: &str, seed: &str) {
    let metadata = json!({"namespace": namespace, "name": name});
    create(cluster, CORE, "Shoot", json!({"metadata": metadata, "spec": {"seedName": seed}}));
}

/// The refusal of a dry run, which is empty if it passed.
async fn refusal(cluster: &Cluster, method: &str, url: &str, body: Value) -> String {
    let reply = cluster.call(method, &format!("{url}?dryRun=All"), &body).await;
    if reply.status == 200 { String::new() } else { reply.body["message"].as_str().unwrap().into() }
}

/// Lets lists of Shoots select by Seed, as gardener-apiserver does.
async fn select_shoots_by_seed(cluster: &Cluster) {
    let placed = json!({"type": "object", "properties": {"seedName": {"type": "string"}}});
    let version = json!({
        "name": "v1beta1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": placed, "status": placed}}},
        "selectableFields": [{"jsonPath": ".spec.seedName"}, {"jsonPath": ".status.seedName"}],
    });
    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/shoots.core.gardener.cloud";
    cluster.call("PATCH", crd, &json!({"spec": {"versions": [version]}})).await.expect(200);
    let selected = format!("/apis/{CORE}/shoots?fieldSelector=spec.seedName%3Deu-1");
    cluster.until_served(&selected).await;
}

/// The API server's own count of the requests for Shoots that it could not understand.
fn refused_lists(cluster: &Cluster) -> Vec<String> {
    let is_wanted = |line: &&str| line.starts_with(r#"apiserver_request_total{code="400""#) && line.contains("shoots");
    cluster.kubectl("get --raw /metrics").ok().lines().filter(is_wanted).map(String::from).collect()
}

#[tokio::test]
async fn a_seed_is_kept_whole_while_shoots_name_it() {
    let cluster = Cluster::start().await;
    cluster.install_crd(CORE, "Seed", "seeds", "Cluster").await;
    let _wicket = WITHOUT_KRUISE.install(&cluster).await;
    cluster.apply(SEED).ok();
    let patch = async |spec: Value| refusal(&cluster, "PATCH", SEED_URL, json!({"spec": spec})).await;
    let refusals = async || {
        [
            refusal(&cluster, "DELETE", SEED_URL, Value::Null).await,
            patch(json!({"provider": {"zones": ["eu-west-1a"]}})).await,
            patch(json!({"dns": {"internal": {"domain": "new.example.com"}}})).await,
        ]
    };
    assert_eq!(refusals().await, ["", "", ""], "a cluster that serves no Shoots has none");

    cluster.install_crd(CORE, "Shoot", "shoots", "Namespaced").await;
    for (name, seed) in [("arriving", "eu-1"), ("leaving", "us-1"), ("elsewhere", "us-1")] {
        create_shoot(&cluster, "default", name, seed);
    }
    let status = format!("/apis/{CORE}/namespaces/default/shoots/leaving/status");
    cluster.call("PATCH", &status, &json!({"status": {"seedName": "eu-1"}})).await.expect(200);
    let from_a_full_list = refusals().await;
    for text in &from_a_full_list {
        says(text, r#"hosts Shoots: "default/arriving" and "default/leaving";"#);
    }
    says(
        &cluster.kubectl("delete --raw /apis/core.gardener.cloud/v1beta1/seeds").failure(),
        r#"Seed "eu-1" still hosts"#,
    );
    assert_eq!(patch(json!({"provider": {"zones": ["eu-west-1c", "eu-west-1b", "eu-west-1a"]}})).await, "");

    select_shoots_by_seed(&cluster).await;
    let refused_before = refused_lists(&cluster);
    assert_eq!(refusals().await, from_a_full_list);
    assert!(!refused_before.is_empty() && refused_lists(&cluster) == refused_before, "{refused_before:?}");

    cluster.kubectl("delete shoots arriving leaving").ok();
    assert_eq!(refusals().await, ["", "", ""]);
}

#[tokio::test]
async fn a_project_namespace_goes_after_its_project_and_its_shoots() {
    let cluster = Cluster::start().await;
    let _wicket = WITHOUT_KRUISE.install(&cluster).await;
    let labels = json!({"gardener.cloud/role": "project", "project.gardener.cloud/name": "shop"});
    create(&cluster, "v1", "Namespace", json!({"metadata": {"name": "garden-shop", "labels": labels}}));
    let deletion = async || refusal(&cluster, "DELETE", "/api/v1/namespaces/garden-shop", Value::Null).await;
    assert_eq!(deletion().await, "", "a cluster that serves no Projects has none");

    cluster.install_crd(CORE, "Project", "projects", "Cluster").await;
    cluster.install_crd(CORE, "Shoot", "shoots", "Namespaced").await;
    create(&cluster, CORE, "Project", json!({"metadata": {"name": "shop", "finalizers": ["example.com/hold"]}}));
    create_shoot(&cluster, "garden-shop", "web", "eu-1");
    create_shoot(&cluster, "default", "other", "eu-1");
    let refused = deletion().await;
    says(&refused, r#"namespace "garden-shop" belongs to Project "shop""#);

    cluster.follow_remedy_with(&refused, "--wait=false");
    says(&deletion().await, r#"still holds Shoots: "web";"#);
    cluster.kubectl("delete -n garden-shop shoot web").ok();
    assert_eq!(deletion().await, "");

    // What wicket cannot look up, it does not take for absent.
    cluster.revoke("shoots");
    eventually("the lookup is forbidden", async || deletion().await.contains("not permitted to list shoots")).await;
}

#[tokio::test]
async fn the_items_of_a_collection_delete_share_their_lists() {
    const EXTENSIONS: &str = "extensions.gardener.cloud/v1alpha1";
    const ITEMS: usize = 40;
    let cluster = Cluster::start().await;
    cluster.install_crd(EXTENSIONS, "Extension", "extensions", "Namespaced").await;
    let _wicket = WITHOUT_KRUISE.install(&cluster).await;
    let url = format!("/apis/{EXTENSIONS}/namespaces/default/extensions");
    let add = async |name: String, is_confirmed: bool| {
        let annotations = json!({"confirmation.gardener.cloud/deletion": is_confirmed.to_string()});
        let metadata = json!({"name": name, "annotations": annotations});
        let object =
            json!({"apiVersion": EXTENSIONS, "kind": "Extension", "metadata": metadata, "spec": {"type": "dns"}});
        cluster.call("POST", &url, &object).await.expect(201);
    };
    for at in 0..ITEMS {
        add(format!("dns-{at}"), true).await;
    }
    assert_eq!(refusal(&cluster, "DELETE", &url, Value::Null).await, "");
    let metrics = cluster.kubectl("get --raw /metrics").ok();
    let series = ["apiserver_request_total{", r#"resource="extensions""#, r#"scope="namespace""#, r#"verb="LIST""#];
    let line = metrics.lines().find(|line| series.iter().all(|part| line.contains(part))).unwrap();
    assert!(line.rsplit(' ').next().unwrap().parse::<usize>().unwrap() < ITEMS / 2, "{line}");

    add("late".into(), false).await;
    let refused = cluster.call("DELETE", &url, &Value::Null).await;
    says(refused.message(), r#"not confirmed for deletion: "late";"#);
    assert_eq!(cluster.kubectl("get extensions -o name").ok().matches("/dns-").count(), ITEMS);
}
