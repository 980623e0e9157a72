//! The server with no cluster: its answers on the wire, its modes and its limits.

use std::io::Write;
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::https::{response, review};
use crate::harness::{Authority, Https, Wicket, eventually, protected_config_map};

async fn start(folder: &TempDir, arguments: &[&str]) -> (Wicket, Https) {
    let wicket = Wicket::start(folder.path(), arguments).ready().await;
    let https = Https::new(wicket.port, &folder.path().join("certs/ca.crt"), None);
    (wicket, https)
}

fn is_serving(https: &Https) -> bool {
    https.review("/validate", "DELETE", &protected_config_map())["allowed"] == false
}

fn ordered_pod() -> Value {
    let metadata = json!({
        "name": "web", "namespace": "shop", "annotations": {"apps.kruise.io/container-launch-priority": "Ordered"},
    });
    let containers = json!([{"name": "a", "image": "a"}, {"name": "b", "image": "b"}]);
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers}})
}

#[tokio::test]
async fn it_makes_a_certificate_reads_state_and_answers_on_every_path() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("state.json"), protected_config_map().to_string()).unwrap();
    let ca = {
        let _first_run = start(&folder, &[]).await;
        std::fs::read(folder.path().join("certs/ca.crt")).unwrap()
    };
    let (wicket, https) = start(&folder, &["--state=state.json"]).await;
    assert!(std::fs::read(folder.path().join("certs/ca.crt")).unwrap() == ca);

    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}});
    for path in ["/validate", "/validate-namespace", "/webhooks/validate-namespace-deletion"] {
        let answer = https.review(path, "DELETE", &namespace);
        assert!(answer["uid"] == "the-uid" && answer["status"]["message"].to_string().contains("ledger"), "{answer}");
    }
    assert!(https.review("/mutate-pod", "CREATE", &ordered_pod())["patch"].is_string());
    assert_eq!(
        https.review("/validate", "CREATE", &json!({"apiVersion": "example.com/v1", "kind": "Unknown"}))["allowed"],
        true
    );
    let misfit = json!({"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "spec": {"replicas": "three"}});
    assert!(
        https.review("/validate", "CREATE", &misfit)["status"]["message"]
            .to_string()
            .contains("spec.replicas: must be a 32-bit integer")
    );
    assert_eq!(https.post("/validate", "[]").0, 400);
    assert_eq!(https.post("/convert", "{}").0, 400);
    assert_eq!(https.post("/other", "{}").0, 404);
    let mut http2 = Https::new(wicket.port, &folder.path().join("certs/ca.crt"), None);
    http2.config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    assert_eq!(http2.connect().unwrap().conn.alpn_protocol(), Some(&b"h2"[..]));

    let mut forged = protected_config_map();
    forged["metadata"]["name"] = "a\n{\"message\":\"forged\"}".into();
    assert!(!https.review("/validate", "DELETE", &forged)["status"]["message"].as_str().unwrap().contains('\n'));
    eventually("the denial is logged", async || wicket.log().contains("forged")).await;
    let log = Vec::from_iter(wicket.log().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let last = log.last().unwrap();
    assert_eq!(
        json!([last["message"], last["user"], last["name"], last["rules"]]),
        json!(["denied", "ci", forged["metadata"]["name"], "protection/always"])
    );
    assert!(wicket.log().contains("running without a cluster") && !wicket.log().contains("s3cret"));
    assert_eq!(wicket.metric(r#"wicket_decisions_total{rule="protection/always",kind="*",outcome="denied"}"#), 1.0);
}

#[tokio::test]
async fn modes_and_exemptions_take_effect_on_reload() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("config.yaml");
    std::fs::write(&file, "").unwrap();
    let (wicket, https) = start(&folder, &["--config=config.yaml"]).await;
    let answers = async |config: &str| {
        let reloads = wicket.metric("wicket_config_reloads_total");
        std::fs::write(&file, config).unwrap();
        eventually("it has reloaded", async || wicket.metric("wicket_config_reloads_total") > reloads).await;
        let (delete, create) = (
            https.review("/validate", "DELETE", &protected_config_map()),
            https.review("/mutate", "CREATE", &ordered_pod()),
        );
        [
            delete["allowed"] == true,
            delete["warnings"].is_array(),
            create["patch"].is_string(),
            create["warnings"].is_array(),
        ]
    };
    assert_eq!(answers("families: {protection: {mode: warn}, kruise: {mode: warn}}").await, [true, true, false, true]);
    assert_eq!(
        answers("families: {protection: {mode: audit}, kruise: {mode: audit}}").await,
        [true, false, false, false]
    );
    assert_eq!(answers("rules: {protection/always: off}").await, [true, false, true, false]);
    assert_eq!(answers("exemptions: [{users: [ci], namespaces: [other]}]").await, [false, false, true, false]);
    assert_eq!(answers("exemptions: [{users: [ci]}]").await, [true, false, true, false]);
    eventually("each use is logged", async || ["audited", "exempted"].iter().all(|word| wicket.log().contains(word)))
        .await;
}

#[tokio::test]
async fn a_client_ca_admits_only_its_clients() {
    let folder = TempDir::new().unwrap();
    let [known, stranger] = ["known", "stranger"].map(|name| folder.path().join(name));
    [&known, &stranger].iter().for_each(|folder| Authority::new().issue(folder, 1));
    let (wicket, _) = start(&folder, &["--client-ca=known/ca.crt"]).await;
    let status = |identity| {
        Https::new(wicket.port, &folder.path().join("certs/ca.crt"), identity)
            .post("/validate", &review("CREATE", &ordered_pod()))
            .0
    };
    assert_eq!([status(Some(&known)), status(Some(&stranger)), status(None)], [200, 0, 0]);
}

#[tokio::test]
async fn bad_bodies_and_idle_connections_leave_it_serving() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let folder = TempDir::new().unwrap();
    let (wicket, https) = start(&folder, &[]).await;
    let idle = Vec::from_iter((0..1000).map(|_| https.connect().unwrap()));
    let mut slow_body = https.begin("/validate", 1000).unwrap();
    slow_body.write_all(b"{").unwrap();
    let mut slow_header = https.connect().unwrap();
    slow_header.write_all(b"POST /validate HTTP/1.1\r\nHo").unwrap();
    let mut no_handshake = TcpStream::connect(("127.0.0.1", wicket.port)).unwrap();
    assert!(is_serving(&https));

    assert_eq!(response(https.begin("/validate", 9 << 20).unwrap()), (413, "the body is larger than 8 MiB\n".into()));
    let mut chunked = https.connect().unwrap();
    let chunks = format!("100000\r\n{}\r\n", " ".repeat(1 << 20)).repeat(8);
    write!(chunked, "POST /mutate HTTP/1.1\r\nHost: wicket\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}1\r\n \r\n")
        .unwrap();
    assert_eq!(response(chunked).0, 413);
    let mut long_header = https.connect().unwrap();
    _ = write!(long_header, "POST /mutate HTTP/1.1\r\nHost: {}", "a".repeat(64 << 10));
    assert!(matches!(response(long_header).0, 0 | 431));

    let whole = review("DELETE", &protected_config_map());
    let (status, cause) = https.post("/validate", &whole[..whole.len() / 2]);
    assert!(status == 400 && cause.contains("EOF while parsing"), "{cause}");
    let cut = https.begin("/validate", 1000).unwrap();
    cut.sock.shutdown(Shutdown::Both).unwrap();
    let (status, cause) = https.post("/validate", &whole.replace(r#""s3cret""#, &"[".repeat(100_000)));
    assert!(status == 400 && cause.contains("nested more than 120 levels"), "{cause}");
    assert_eq!(https.post("/validate", &whole.replace("s3cret", &"a".repeat(7 << 20))).0, 200);

    // Twenty bodies that stop one byte short of 8 MiB: more than it will hold.
    let hoarders = Vec::from_iter((0..20).map(|_| {
        let mut connection = https.begin("/validate", 8 << 20).unwrap();
        _ = connection.write_all(&vec![b' '; (8 << 20) - 1]);
        connection
    }));
    assert!(is_serving(&https) && wicket.metric(r#"wicket_refusals_total{reason="busy"}"#) > 0.0);

    assert_eq!(response(slow_body).0, 408);
    assert_eq!(response(slow_header).0, 0);
    assert_eq!(std::io::Read::read(&mut no_handshake, &mut [0]).unwrap(), 0);
    assert!(is_serving(&https));
    if let Ok(status) = std::fs::read_to_string(format!("/proc/{}/status", wicket.id())) {
        let peak_kib: usize =
            status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap();
        assert!(peak_kib < 200 << 10, "{peak_kib} KiB");
    }
    drop((idle, hoarders));
    eventually("every share is given back", async || wicket.metric("wicket_requests_in_flight") == 0.0).await;
}
