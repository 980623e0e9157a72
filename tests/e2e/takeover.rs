//! The commands of `docs/takeover.md` that act on Kruise's release.

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{CHART, CONFIGURATIONS, Cluster, run, tool};

/// As Kruise's chart has it: with an empty annotation, which kruise-manager fills.
fn configuration(kind: &str) -> String {
    let client = json!({"service": {"namespace": "kruise-system", "name": "kruise-webhook-service"}});
    let webhook =
        json!({"name": "pod.kb.io", "admissionReviewVersions": ["v1"], "sideEffects": "None", "clientConfig": client});
    let name = format!("kruise-{}-webhook-configuration", kind.to_lowercase());
    let configuration = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": format!("{kind}WebhookConfiguration"),
        "metadata": {"name": name, "annotations": {"template": ""}}, "webhooks": [webhook],
    });
    serde_saphyr::to_string(&configuration).unwrap()
}

#[tokio::test]
async fn the_post_renderer_empties_kruises_webhooks_until_it_is_left_out() {
    let cluster = Cluster::start().await;
    let chart = cluster.path("kruise");
    std::fs::create_dir_all(chart.join("templates")).unwrap();
    std::fs::write(chart.join("Chart.yaml"), "{apiVersion: v2, name: kruise, version: 1.9.0}").unwrap();
    std::fs::write(chart.join("templates/webhooks.yaml"), ["Mutating", "Validating"].map(configuration).join("---\n"))
        .unwrap();
    let tools = Path::new(tool("kubectl").get_program()).parent().unwrap().display().to_string();
    let path = format!("{tools}:{}", std::env::var("PATH").unwrap());
    let helm = |arguments: &[&str]| {
        run(cluster.command("helm").current_dir(&chart).env("PATH", &path).args(arguments), "").ok()
    };
    let stored = || {
        let list: Value =
            serde_json::from_str(&cluster.kubectl(&format!("get {CONFIGURATIONS} -o json")).ok()).unwrap();
        let state = |item: &Value| json!([item["metadata"]["annotations"]["template"], item["webhooks"].is_array()]);
        Value::from_iter(list["items"].as_array().unwrap().iter().map(state))
    };

    helm(&["install", "kruise", "."]);
    cluster.kubectl(&format!("annotate {CONFIGURATIONS} --all --overwrite template=saved")).ok();
    helm(&["plugin", "install", &format!("{CHART}/../takeover")]);
    for _upgrade in 0..2 {
        helm(&["upgrade", "kruise", ".", "--reuse-values", "--post-renderer", "wicket-takeover", "--force-conflicts"]);
        assert_eq!(stored(), json!([["[]", false], ["[]", false]]));
    }
    helm(&["upgrade", "kruise", ".", "--reuse-values", "--force-conflicts"]);
    assert_eq!(stored(), json!([["", true], ["", true]]));
}
