//! Policies, unlocks and the second person, behind the real controllers.

use serde_json::json;

use super::shop::Shop;
use super::{install_chart, scan};
use crate::harness::{Cluster, eventually, says};

const ANA: &str = "--as=ana --as-group=system:masters";
const BEN: &str = "--as=ben --as-group=system:masters";

#[tokio::test]
async fn a_policy_holds_until_it_is_unlocked_and_through_an_outage() {
    let cluster = Cluster::start().await;
    let claims = ["persistentvolumeclaims"];
    let policies = json!([
        {"name": "data", "resources": claims, "namespaceSelector": {"matchLabels": {"env": "prod"}}, "reason": "orders"},
        {"name": "ledgers", "resources": claims, "namespaceSelector": {"matchLabels": {"env": "bank"}}, "secondPerson": true},
        {"name": "keys", "resources": ["secrets"], "namespaceSelector": {"matchLabels": {"env": "safe"}}, "secondPerson": true},
        {"name": "tills", "resources": ["tills.example.com"], "namespaceSelector": {"matchLabels": {"env": "store"}}, "secondPerson": true},
        {"name": "later", "resources": ["databases.example.com"]},
    ]);
    let (_balancer, mut wicket) = install_chart(&cluster, json!({"config": {"protect": policies}})).await;
    let _controllers = cluster.start_controllers().await;
    tokio::join!(
        a_namespace_is_unlocked_to_the_end(&cluster),
        two_people_delete_a_namespace(&cluster),
        two_people_delete_an_owner(&cluster),
        two_people_delete_what_no_search_finds(&cluster),
        two_people_delete_a_namespace_under_the_unlock_of_a_crd(&cluster),
        a_kind_comes_after_wicket(&cluster),
        what_is_at_risk_is_shown(&cluster),
    );
    for change in ["unlocked", "deleted-under-unlock"] {
        assert!(wicket.metric(&format!(r#"wicket_protection_changes_total{{change="{change}"}}"#)) > 0.0);
        says(&wicket.log(), &format!(r#""message":"{change}""#));
    }

    let shop = open(&cluster, "outage", "prod");
    let other = open(&cluster, "outage-preview", "preview");
    let unbound = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    wicket.kill();
    for shop in [&shop, &other] {
        shop.make("v1", "PersistentVolumeClaim", json!({"name": "unbound"}), unbound.clone());
    }
    says(&shop.kubectl("delete pvc unbound").failure(), r#"failed calling webhook "data.policy"#);
    // The namespace `alone` is under a second person's policy. The outage does not stop a label that no policy reads.
    cluster.kubectl("label namespace alone team=payments").ok();
    // Nor does it stop the delete of a claim that no policy selects.
    other.kubectl("delete pvc unbound --wait=false").ok();
}

fn open<'c>(cluster: &'c Cluster, name: &'static str, env: &str) -> Shop<'c> {
    let shop = Shop::open(cluster, name, None);
    shop.kubectl(&format!("label namespace {name} env={env}")).ok();
    shop
}

async fn a_namespace_is_unlocked_to_the_end(cluster: &Cluster) {
    let shop = open(cluster, "prod", "prod");
    shop.claim(None, None);
    shop.bound().await;
    says(&shop.refused("delete pvc --all --wait=false"), r#"by the policy "data" ("orders")"#);
    says(&shop.refusal_of("admin").await, "[protection/policy]");
    says(&shop.refused("annotate pvc data wicket.internal/unlock-until=2999-01-01T00:00:00Z"), "more than 1h ahead");
    let refused = shop.refused("delete namespace prod --wait=false");
    assert!(shop.has_its_file());
    cluster.follow_remedy(&refused);
    shop.kubectl("delete namespace prod --wait=false").ok();
    shop.loses_its_file().await;
}

async fn two_people_delete_a_namespace(cluster: &Cluster) {
    let shop = open(cluster, "bank", "bank");
    shop.claim(None, None);
    shop.bound().await;
    cluster.follow_remedy_with(&shop.refused("delete namespace bank --wait=false"), ANA);
    for attempt in [
        "delete namespace bank --wait=false",
        "delete pvc data --wait=false",
        "label namespace bank env-",
        "annotate namespace bank --overwrite wicket.internal/unlocked-by=ben",
        r#"patch namespace bank --subresource=status -p {"metadata":{"annotations":{"wicket.internal/unlocked-by":"ben"}}}"#,
        r#"patch namespace bank --subresource=status -p {"metadata":{"labels":{"env":null}}}"#,
    ] {
        shop.refused(&format!("{attempt} {ANA}"));
    }
    assert!(shop.has_its_file());
    shop.kubectl(&format!("delete namespace bank --wait=false {BEN}")).ok();
    shop.loses_its_file().await;
}

async fn two_people_delete_an_owner(cluster: &Cluster) {
    let shop = open(cluster, "vault", "bank");
    shop.make("batch/v1", "CronJob", json!({"name": "backup"}), json!({
        "schedule": "@yearly",
        "jobTemplate": {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}},
    }));
    shop.claim(None, Some("cronjob/backup"));
    shop.bound().await;
    cluster.follow_remedy_with(&shop.refused("delete cronjob backup"), ANA);
    shop.refused(&format!("delete cronjob backup {ANA}"));
    let owners = shop.kubectl("get pvc data -o jsonpath={.metadata.ownerReferences}").ok();
    shop.kubectl(&format!("delete cronjob backup {BEN}")).ok();
    shop.loses_its_file().await;

    // That approval covers no other object, even one that names the same owner.
    let owners: serde_json::Value = serde_json::from_str(&owners).unwrap();
    let unbound = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    shop.make("v1", "PersistentVolumeClaim", json!({"name": "other"}), unbound);
    cluster.follow_remedy_with(&shop.refused("delete pvc other --dry-run=server"), ANA);
    shop.kubectl(&format!("patch pvc other {ANA} -p {}", json!({"metadata": {"ownerReferences": owners}}))).ok();
    shop.refusal_of("garbage-collector").await;

    // The garbage collector is no second person for a scale-down that the first one made.
    let alone = open(cluster, "alone", "bank");
    alone.stateful_set(None, "whenScaled");
    alone.bound().await;
    cluster.follow_remedy_with(&alone.refused("delete pvc data-db-0 --dry-run=server"), ANA);
    alone.kubectl(&format!("scale statefulset db --replicas=0 {ANA}")).ok();
    alone.refusal_of("garbage-collector").await;
    assert!(alone.has_its_file());
}

async fn two_people_delete_what_no_search_finds(cluster: &Cluster) {
    let shop = open(cluster, "safe", "safe");
    shop.kubectl("create secret generic key").ok();
    // wicket may not list Secrets, so no refusal offers to unlock the namespace. The command for the Secret is aimed at
    // the namespace instead. A second person's delete of that namespace must then let its controller delete the Secret.
    let command = shop.refused("delete secret key").replace("secret/key", "namespace/safe");
    cluster.follow_remedy_with(&command, ANA);
    shop.kubectl(&format!("delete namespace safe --wait=false {BEN}")).ok();
    eventually("the namespace goes", async || shop.kubectl("get namespace safe").stderr.contains("NotFound")).await;
}

async fn two_people_delete_a_namespace_under_the_unlock_of_a_crd(cluster: &Cluster) {
    cluster.install_crd("example.com/v1", "Till", "tills", "Namespaced").await;
    let shop = open(cluster, "store", "store");
    shop.make("example.com/v1", "Till", json!({"name": "front"}), json!({}));
    let is_found = async || shop.kubectl("delete namespace store --dry-run=server").stderr.contains(r#"Till "front""#);
    eventually("the new kind is searched", is_found).await;
    let until = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(5);
    shop.kubectl(&format!("annotate crd tills.example.com wicket.internal/unlock-until={until:.0} {ANA}")).ok();
    shop.kubectl(&format!("delete namespace store --wait=false {BEN}")).ok();
    eventually("the namespace goes", async || shop.kubectl("get namespace store").stderr.contains("NotFound")).await;
}

async fn a_kind_comes_after_wicket(cluster: &Cluster) {
    says(&scan(cluster, "--namespace=default"), "names databases.example.com, which the cluster does not serve");
    cluster.install_crd("example.com/v7", "Database", "databases", "Namespaced").await;
    let shop = open(cluster, "later", "preview");
    shop.make("example.com/v7", "Database", json!({"name": "db"}), json!({}));
    shop.refused("delete database db");
    shop.refused("delete crd databases.example.com --dry-run=server");
    let is_refused =
        async || shop.kubectl("delete namespace later --dry-run=server").stderr.contains(r#"Database "db""#);
    eventually("the new kind is searched", is_refused).await;
}

async fn what_is_at_risk_is_shown(cluster: &Cluster) {
    let shop = open(cluster, "preview", "preview");
    shop.claim(None, None);
    shop.bound().await;
    let report = scan(cluster, "--at-risk --namespace=preview");
    says(&report, r#"one delete of PersistentVolumeClaim "data" destroys the volume "preview" (1Gi)"#);
    says(&report, r#"one delete of Namespace "preview" destroys 1 volume with 1.0Gi"#);
    assert!(report.trim_end().ends_with(r#"values: ["preview"]}"#), "{report}");
}
