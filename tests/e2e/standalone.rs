//! The server with no cluster: its answers on the wire, its modes and its limits.

use std::io::Write;
use std::net::{Shutdown, TcpStream};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::https::{response, review};
use crate::harness::{Authority, Https, Wicket, eventually, protected_config_map, says};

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
    let message = https.review("/validate", "CREATE", &misfit)["status"]["message"].to_string();
    says(&message, "spec.replicas: must be a 32-bit integer");
    assert_eq!(https.post("/validate", "[]").status, 400);
    assert_eq!(https.post("/convert", "{}").status, 400);
    assert_eq!(https.post("/other", "{}").status, 404);
    let mut get = https.connect().unwrap();
    get.write_all(b"GET /validate HTTP/1.1\r\nHost: wicket\r\nConnection: close\r\n\r\n").unwrap();
    assert_eq!(response(get).status, 405);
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
    let effects_under = async |config: &str| {
        let reloads = wicket.metric("wicket_config_reloads_total");
        std::fs::write(&file, config).unwrap();
        eventually("it has reloaded", async || wicket.metric("wicket_config_reloads_total") > reloads).await;
        let delete = https.review("/validate", "DELETE", &protected_config_map());
        let create = https.review("/mutate", "CREATE", &ordered_pod());
        let effects = [
            ("delete denied", delete["allowed"] != true),
            ("delete warned of", delete["warnings"].is_array()),
            ("pod patched", create["patch"].is_string()),
            ("pod warned of", create["warnings"].is_array()),
        ];
        Vec::from_iter(effects.into_iter().filter(|(_, is_seen)| *is_seen).map(|(effect, _)| effect))
    };
    for (config, expected) in [
        ("families: {protection: {mode: warn}, kruise: {mode: warn}}", &["delete warned of", "pod warned of"][..]),
        ("families: {protection: {mode: audit}, kruise: {mode: audit}}", &[]),
        ("rules: {protection/always: off}", &["pod patched"]),
        ("exemptions: [{users: [ci], namespaces: [other]}]", &["delete denied", "pod patched"]),
        ("exemptions: [{users: [ci]}]", &["pod patched"]),
    ] {
        assert_eq!(effects_under(config).await, expected, "{config}");
    }
    eventually("each use is logged", async || ["audited", "exempted"].iter().all(|word| wicket.log().contains(word)))
        .await;
}

#[tokio::test]
async fn a_client_ca_admits_only_its_clients() {
    let folder = TempDir::new().unwrap();
    let [known, stranger] = ["known", "stranger"].map(|name| folder.path().join(name));
    for folder in [&known, &stranger] {
        Authority::new().issue(folder, 1);
    }
    let (wicket, _) = start(&folder, &["--client-ca=known/ca.crt"]).await;
    let status = |identity| {
        let https = Https::new(wicket.port, &folder.path().join("certs/ca.crt"), identity);
        https.post("/validate", &review("CREATE", &ordered_pod())).status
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
    eventually("the slow body holds a share", async || wicket.metric("wicket_requests_in_flight") > 0.0).await;
    let mut slow_header = https.connect().unwrap();
    slow_header.write_all(b"POST /validate HTTP/1.1\r\nHo").unwrap();
    let mut no_handshake = TcpStream::connect(("127.0.0.1", wicket.port)).unwrap();
    assert!(is_serving(&https));

    send_too_much(&https);
    send_broken_bodies(&https);

    // Twenty bodies that stop one byte short of 8 MiB are more than it will hold.
    let hoarders = Vec::from_iter((0..20).map(|_| {
        let mut connection = https.begin("/validate", 8 << 20).unwrap();
        _ = connection.write_all(&vec![b' '; (8 << 20) - 1]);
        connection
    }));
    assert!(is_serving(&https) && wicket.metric(r#"wicket_refusals_total{reason="busy"}"#) > 0.0);

    assert_eq!(response(slow_body).status, 408);
    assert_eq!(response(slow_header).status, 0);
    assert_eq!(std::io::Read::read(&mut no_handshake, &mut [0]).unwrap(), 0);
    assert!(is_serving(&https));
    if let Some(peak_kib) = peak_memory_kib(&wicket) {
        assert!(peak_kib < 200 << 10, "{peak_kib} KiB");
    }
    drop((idle, hoarders));
    eventually("every share is given back", async || wicket.metric("wicket_requests_in_flight") == 0.0).await;
}

/// A body or a header past its limit is refused.
fn send_too_much(https: &Https) {
    let declared = response(https.begin("/validate", 9 << 20).unwrap());
    assert_eq!((declared.status, declared.body.as_str()), (413, "the body is larger than 8 MiB\n"));

    let mut chunked = https.connect().unwrap();
    let chunks = format!("100000\r\n{}\r\n", " ".repeat(1 << 20)).repeat(8);
    write!(chunked, "POST /mutate HTTP/1.1\r\nHost: wicket\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}1\r\n \r\n")
        .unwrap();
    assert_eq!(response(chunked).status, 413);

    let mut long_header = https.connect().unwrap();
    _ = write!(long_header, "POST /mutate HTTP/1.1\r\nHost: {}", "a".repeat(64 << 10));
    assert!(matches!(response(long_header).status, 0 | 431));
}

/// A body that is cut short or nested too deeply is refused with its cause, and one that is only large is not.
fn send_broken_bodies(https: &Https) {
    let whole = review("DELETE", &protected_config_map());
    let halved = https.post("/validate", &whole[..whole.len() / 2]);
    assert!(halved.status == 400 && halved.body.contains("EOF while parsing"), "{halved:?}");

    let abandoned = https.begin("/validate", 1000).unwrap();
    abandoned.sock.shutdown(Shutdown::Both).unwrap();

    let deep = https.post("/validate", &whole.replace(r#""s3cret""#, &"[".repeat(100_000)));
    assert!(deep.status == 400 && deep.body.contains("nested more than 120 levels"), "{deep:?}");
    assert_eq!(https.post("/validate", &whole.replace("s3cret", &"a".repeat(7 << 20))).status, 200);
}

/// The most memory that the replica has held, on a system that has `/proc`.
fn peak_memory_kib(wicket: &Wicket) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", wicket.id())).ok()?;
    Some(status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap())
}
