//! Each route by which a disk can be lost, behind the real controllers: once with the label, and once without.

use serde_json::json;

use super::shop::Shop;
use super::{ALWAYS, LABEL, install_chart, scan};
use crate::harness::{Cluster, doc_page, eventually, run, says, scripts_in};

#[tokio::test]
async fn a_labelled_disk_survives_each_route_that_destroys_an_unlabelled_one() {
    let cluster = Cluster::start().await;
    cluster.install_crd("example.com/v1", "Database", "databases", "Namespaced").await;
    let (_balancer, mut wicket) = install_chart(&cluster, json!({})).await;
    let _controllers = cluster.start_controllers().await;
    tokio::join!(
        by_its_claim(&cluster),
        by_its_namespace(&cluster),
        by_its_owner(&cluster),
        by_a_scale_down(&cluster),
        by_an_operators_object(&cluster),
        an_ephemeral_claim_goes(&cluster),
    );

    let kept = Shop::open(&cluster, "glass", None);
    let lost = Shop::open(&cluster, "glass-control", None);
    kept.claim(ALWAYS, None);
    lost.claim(None, None);
    tokio::join!(kept.bound(), lost.bound());
    wicket.kill();
    break_the_glass(&cluster, &kept).await;
    assert!(kept.has_its_file());
    says(&scan(&cluster, "--namespace=glass"), "its namespace is terminating");
    lost.kubectl("delete namespace glass-control --wait=false").ok();
    cluster.kubectl("delete validatingwebhookconfiguration wicket").ok();
    lost.loses_its_file().await;
}

/// A shop that is to be kept, and its control, which has no label and is to be lost.
fn pair<'c>(cluster: &'c Cluster, names: [&'static str; 2], volume_label: Option<&str>) -> [Shop<'c>; 2] {
    [Shop::open(cluster, names[0], volume_label), Shop::open(cluster, names[1], None)]
}

async fn by_its_claim(cluster: &Cluster) {
    let [kept, lost] = pair(cluster, ["claim", "claim-control"], ALWAYS);
    for shop in [&kept, &lost] {
        shop.claim(None, None);
        shop.bound().await;
    }
    says(&kept.refused("delete pvc data --wait=false"), r#"would destroy PersistentVolume "claim""#);
    lost.kubectl("delete pvc data --wait=false").ok();
    lost.loses_its_file().await;
    assert!(kept.has_its_file());

    let switch = |policy| format!(r#"patch pv claim -p {{"spec":{{"persistentVolumeReclaimPolicy":"{policy}"}}}}"#);
    kept.kubectl(&switch("Retain")).ok();
    kept.kubectl("delete pvc data").ok();
    kept.refused(&switch("Delete"));
    assert!(kept.has_its_file());
}

async fn by_its_namespace(cluster: &Cluster) {
    let [kept, lost] = pair(cluster, ["namespace", "namespace-control"], ALWAYS);
    for shop in [&kept, &lost] {
        shop.claim(None, None);
        shop.bound().await;
    }
    says(&kept.refused("delete namespace namespace --wait=false"), r#"holds PersistentVolume "namespace""#);
    lost.kubectl("delete namespace namespace-control --wait=false").ok();
    lost.loses_its_file().await;
    assert!(kept.has_its_file());
}

async fn by_its_owner(cluster: &Cluster) {
    let [kept, lost] = pair(cluster, ["owner", "owner-control"], None);
    kept.stateful_set(ALWAYS, "whenDeleted");
    lost.stateful_set(None, "whenDeleted");
    for shop in [&kept, &lost] {
        shop.bound().await;
        let owner = || shop.kubectl("get pvc data-db-0 -o jsonpath={..ownerReferences[0].kind}").stdout;
        eventually("the StatefulSet owns its claim", async || owner() == "StatefulSet").await;
    }
    says(&kept.refused("delete statefulset db"), r#"PersistentVolumeClaim "data-db-0""#);
    says(&kept.refused("delete pv owner --wait=false"), "is bound to");
    kept.kubectl("delete statefulset db --cascade=orphan --wait=false").ok();
    lost.kubectl("delete statefulset db --wait=false").ok();
    lost.loses_its_file().await;
    assert!(kept.has_its_file());
}

async fn by_a_scale_down(cluster: &Cluster) {
    let [kept, lost] = pair(cluster, ["scale", "scale-control"], None);
    says(&kept.stateful_set(ALWAYS, "whenScaled"), "will not scale back up");
    assert_eq!(lost.stateful_set(None, "whenScaled"), "");
    for shop in [&kept, &lost] {
        shop.bound().await;
        shop.kubectl("scale statefulset db --replicas=0").ok();
    }
    lost.loses_its_file().await;
    kept.refusal_of("garbage-collector").await;
    assert!(kept.has_its_file());

    kept.kubectl("scale statefulset db --replicas=1").ok();
    let report = scan(cluster, "--namespace=scale");
    says(&kept.kubectl("get pod db-0").failure(), "NotFound");
    cluster.follow_remedy(report.split_once("protection/pending-delete").unwrap().1);
    eventually("the StatefulSet scales back up", async || kept.kubectl("get pod db-0").code == Some(0)).await;
    assert!(kept.has_its_file());
}

async fn by_an_operators_object(cluster: &Cluster) {
    let [kept, lost] = pair(cluster, ["operator", "operator-control"], None);
    for (shop, label) in [(&kept, ALWAYS), (&lost, None)] {
        shop.make("example.com/v1", "Database", json!({"name": "db"}), json!({}));
        shop.claim(label, Some("database/db"));
        shop.bound().await;
        shop.kubectl("delete database db").ok();
    }
    lost.loses_its_file().await;
    says(&kept.refusal_of("garbage-collector").await, &format!("{LABEL}=Always [protection/owned]"));
    assert!(kept.has_its_file());
    says(&scan(cluster, "--namespace=operator"), r#"its owner, Database "db", is gone"#);
}

async fn an_ephemeral_claim_goes(cluster: &Cluster) {
    let shop = Shop::open(cluster, "ephemeral", None);
    shop.pod_with_scratch(ALWAYS);
    shop.bound().await;
    shop.kubectl("delete pod web --wait=false").ok();
    shop.loses_its_file().await;
}

/// Follows the runbook's first step, deletes the shop's namespace, and waits until its controller has been refused.
async fn break_the_glass(cluster: &Cluster, shop: &Shop<'_>) {
    let runbook = doc_page("runbook.md");
    let first_step = scripts_in(&runbook).find(|script| script.contains("PATCH")).unwrap();
    run(&mut cluster.shell(first_step), "").ok();
    let delete = format!("delete namespace {} --wait=false", shop.name);
    eventually("namespaces can be deleted", async || cluster.kubectl(&delete).code == Some(0)).await;
    let conditions = || cluster.kubectl(&format!("get namespace {} -o jsonpath={{..message}}", shop.name)).stdout;
    eventually("the namespace controller is refused", async || conditions().contains("failed calling webhook")).await;
}
