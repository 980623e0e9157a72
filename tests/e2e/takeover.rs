//! The commands of `docs/takeover.md` that act on Kruise's release.

use serde_json::{Value, json};

use crate::harness::{CHART, CONFIGURATIONS, Cluster, doc_page, run};

/// A webhook configuration as Kruise's chart has it: with an empty annotation, which kruise-manager fills.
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
    let shell = |script: &str| {
        run(cluster.shell(script).current_dir(cluster.path("")).env("KRUISE_CHART", &chart), "").ok();
    };
    let stored = || {
        let list: Value =
            serde_json::from_str(&cluster.kubectl(&format!("get {CONFIGURATIONS} -o json")).ok()).unwrap();
        let state = |item: &Value| json!([item["metadata"]["annotations"]["template"], item["webhooks"].is_array()]);
        Value::from_iter(list["items"].as_array().unwrap().iter().map(state))
    };

    // This is how Helm 3 installs.
    shell("helm install kruise kruise --server-side=false");
    shell(&format!("kubectl annotate {CONFIGURATIONS} --all --overwrite template=saved"));
    shell(&format!("helm plugin install '{CHART}/../takeover'"));
    let guide = doc_page("takeover.md");
    let upgrades = Vec::from_iter(guide.lines().filter(|line| line.starts_with("helm upgrade kruise")));
    let [switch, switch_back] = upgrades[..] else { panic!("{upgrades:?}") };
    for _upgrade in 0..2 {
        shell(switch);
        assert_eq!(stored(), json!([["[]", false], ["[]", false]]));
    }
    shell(switch_back);
    assert_eq!(stored(), json!([["", true], ["", true]]));
}
