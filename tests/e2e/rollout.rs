//! Under steady traffic, no call fails and no answer is wrong while certificates, configuration and replicas change.

use std::cell::Cell;
use std::path::Path;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{
    Balancer, Cluster, NAMESPACE, POD_CONFIGURATION, Setup, Wicket, eventually, protected_config_map, says,
};

const CLIENTS: usize = 3;

/// Runs `changes` beside deletes that must be denied and creates that must pass, all through fail-closed webhooks.
/// `changes` gives back the last replica, which must outlive the traffic.
async fn under_traffic(cluster: &Cluster, changes: impl Future<Output = Wicket>) {
    cluster.apply(&protected_config_map().to_string()).ok();
    let pod = json!({"metadata": {"name": "web"}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    let rounds = Cell::new(0);
    let is_done = Cell::new(false);
    let client = async || {
        while !is_done.get() {
            let refused = cluster.call("DELETE", "/api/v1/namespaces/default/configmaps/ledger", &Value::Null).await;
            says(refused.expect(403)["message"].as_str().unwrap(), "[protection/always]");
            cluster.call("POST", "/api/v1/namespaces/default/pods?dryRun=All", &pod).await.expect(201);
            rounds.set(rounds.get() + 1);
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    let changing = async {
        let last = changes.await;
        is_done.set(true);
        last
    };
    tokio::join!(join_all((0..CLIENTS).map(|_| client())), changing);
    assert!(rounds.get() > 50);
}

async fn has_traffic(replica: &Wicket) {
    let answered = || replica.metric(r#"wicket_request_duration_seconds_count{route="mutate"}"#);
    let before = answered();
    eventually("the replica gets pods", async || answered() > before + 5.0).await;
}

/// Stops a replica as Kubernetes does: the signal comes first, and the Service learns of it a moment later.
async fn replace(mut old: Wicket, staying: &[&Wicket], balancer: &Balancer) {
    old.send_sigterm();
    eventually("the replica is not ready", async || !old.is_ready()).await;
    balancer.route_to(&Vec::from_iter(staying.iter().map(|replica| replica.port)));
    assert_eq!(old.exit_code().await, Some(0));
}

/// Updates a Secret volume as the kubelet does: it fills a new folder, and then renames the link `..data` once.
fn swap_volume(volume: &Path, fill: impl FnOnce(&Path)) {
    let folder = volume.join(format!("..{}", fastrand::u32(..)));
    fill(&folder);
    std::os::unix::fs::symlink(&folder, volume.join("..new")).unwrap();
    std::fs::rename(volume.join("..new"), volume.join("..data")).unwrap();
    for name in ["tls.crt", "tls.key"] {
        _ = std::os::unix::fs::symlink(format!("..data/{name}"), volume.join(name));
    }
}

#[tokio::test]
async fn through_a_certificate_swap_a_reload_and_a_rolling_restart() {
    let cluster = Cluster::start().await;
    let setup = Setup::default();
    let volume = cluster.path("volume");
    swap_volume(&volume, |folder| cluster.authority.issue(folder, 10));
    setup.prepare(&cluster);
    let first = setup.replica_with(&cluster, &volume).await;
    let second = setup.replica_with(&cluster, &volume).await;
    let balancer = Balancer::start(&[first.port, second.port]);
    setup.register(&cluster, balancer.port).await;

    under_traffic(&cluster, async {
        let both = async |what, series, holds: &dyn Fn(f64) -> bool| {
            eventually(what, async || [&first, &second].iter().all(|replica| holds(replica.metric(series)))).await;
        };
        let expiry = first.metric("wicket_certificate_expiry");
        swap_volume(&volume, |folder| {
            cluster.authority.issue(folder, 20);
            std::fs::copy(cluster.path("tls.key"), folder.join("tls.key")).unwrap();
        });
        both("a mismatched pair is reported", "wicket_certificate_error", &|error| error == 1.0).await;
        for replica in [&first, &second] {
            assert_eq!(replica.metric("wicket_certificate_expiry"), expiry, "the last good pair stays");
        }
        swap_volume(&volume, |folder| cluster.authority.issue(folder, 30));
        both("the new pair is served", "wicket_certificate_expiry", &|served| served > expiry).await;
        both("the failure is over", "wicket_certificate_error", &|error| error == 0.0).await;
        assert!(first.log().contains("the key does not fit the certificate"));

        std::fs::write(cluster.path("config.yaml"), "rules:\n  protection/always: never\n").unwrap();
        both("a bad configuration is reported", "wicket_config_error", &|error| error == 1.0).await;
        eventually("with its line", async || first.log().contains("at line 2")).await;
        std::fs::write(cluster.path("config.yaml"), "families:\n  gardener: {enabled: false}\n").unwrap();
        both("a good one is loaded", "wicket_config_reloads_total", &|reloads| reloads == 1.0).await;
        eventually("and differs from the registration", async || {
            first.log().contains("gardener.wicket.internal is no longer needed")
        })
        .await;

        let third = setup.replica_with(&cluster, &volume).await;
        replace(first, &[&second, &third], &balancer).await;
        let fourth = setup.replica_with(&cluster, &volume).await;
        replace(second, &[&third, &fourth], &balancer).await;
        replace(third, &[&fourth], &balancer).await;
        has_traffic(&fourth).await;
        fourth
    })
    .await;
}

#[tokio::test]
async fn through_a_rotation_of_the_ca() {
    let cluster = Cluster::start().await;
    let balancer = Balancer::start(&[]);
    cluster.helm("install", balancer.port, json!({"config": {"families": {"kruise": {"enabled": true}}}}));
    let pods = cluster.start_pods(2).await;
    balancer.route_to(&[pods[0].port, pods[1].port]);
    cluster.calls_wicket().await;
    let get = format!("get mutatingwebhookconfiguration {POD_CONFIGURATION} -o yaml");
    let has_bundle = async || cluster.kubectl(&get).ok().contains("caBundle");
    eventually("the mutating webhooks have the CA too", has_bundle).await;

    under_traffic(&cluster, async {
        let mut pods = pods;
        // The API server shakes hands again when the bundle changes, and when a replica goes.
        let secret = format!("/api/v1/namespaces/{NAMESPACE}/secrets/wicket-tls");
        cluster.call("PATCH", &secret, &json!({"data": {"ca.key": null}})).await.expect(200);
        let has_switched = |pod: &Wicket| pod.log().matches("loaded a certificate").count() == 2;
        eventually("both serve a certificate of the new CA", async || pods.iter().all(has_switched)).await;
        assert_eq!(pods.iter().map(|pod| pod.log().matches(r#""new_ca":true"#).count()).sum::<usize>(), 2);
        let new = cluster.start_pods(1).await.remove(0);
        while let Some(old) = pods.pop() {
            replace(old, &[&new], &balancer).await;
        }
        has_traffic(&new).await;
        new
    })
    .await;
}
