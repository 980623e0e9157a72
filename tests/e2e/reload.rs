//! A reload that wicket's permissions have not kept up with.

use serde_json::{Value, json};

use crate::harness::{Cluster, Https, Setup, eventually, protected_config_map, run, says, wicket};

#[tokio::test]
async fn a_family_that_could_not_be_loaded_refuses_its_calls_until_it_is() {
    let cluster = Cluster::start().await;
    let setup = Setup { config: "families: {kruise: {enabled: false}}", gates: "" };
    setup.prepare(&cluster);
    let replica = setup.replica(&cluster).await;
    let https = Https::new(replica.port, &cluster.path("ca.crt"), None);
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "default"},
        "spec": {"containers": [{"name": "app", "image": "web:1"}]},
    });
    let create = || https.review("/mutate", "CREATE", &pod);
    let message = |answer: Value| answer["status"]["message"].to_string();
    assert_eq!(create()["allowed"], true);

    std::fs::write(cluster.path("config.yaml"), "{}").unwrap();
    eventually("the failure is reported", async || replica.metric("wicket_config_error") == 1.0).await;
    says(&message(create()), "wicket is not permitted to list");
    says(&message(https.review("/validate", "DELETE", &protected_config_map())), "delete-protection");
    assert!(replica.is_ready());
    assert_eq!(replica.metric("wicket_config_reloads_total"), 0.0);

    let rbac = run(wicket().args(["manifests", "rbac", "--namespace=wicket-system"]), "").ok();
    cluster.apply(&rbac).ok();
    eventually("it has loaded", async || replica.metric("wicket_config_reloads_total") == 1.0).await;
    assert_eq!(create()["allowed"], true);
    eventually("the failure is over", async || replica.metric("wicket_config_error") == 0.0).await;
}
