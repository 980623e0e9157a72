//! Bursts of pods under one budget or one spread that has room for all, and the API calls that they cost.

mod api_server;

use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use self::api_server::ApiServer;
use crate::support::{Load, OBJECTS, merged};
use crate::{Connection, Server, read_body, start};

const PODS: usize = 1000;

/// Many pods at once, which all count against one object.
struct Burst {
    name: &'static str,
    plural: &'static str,
    /// The budget or the spread, which is an object of the resource `plural`.
    object: Value,
    /// The JSON pointer at which that object's status has the room that is left.
    room: &'static str,
    /// The review for the pod of this name.
    load: fn(&str) -> Load,
}

pub fn report() {
    rlimit::increase_nofile_limit(4 * PODS as u64).unwrap();
    println!(
        "\n{:30}{:>10}{:>10}{:>10}{:>10}{:>12}",
        format!("{PODS} at once"),
        "admitted",
        "seconds",
        "reads",
        "writes",
        "calls each"
    );
    for burst in [deletions(), creations()] {
        for replicas in [1, 2] {
            burst.report(replicas);
        }
    }
}

fn deletions() -> Burst {
    let budget = json!({
        "metadata": {"name": "web", "namespace": "demo"}, "spec": {"selector": {"matchLabels": {"app": "web"}}},
        "status": {"unavailableAllowed": PODS, "desiredAvailable": 1},
    });
    let load = |name: &str| {
        let running = json!({
            "metadata": {"name": name, "annotations": {"kruise.io/related-pub": "web"}},
            "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
        });
        Load::new("", "/validate-pod", [&Value::Null, &merged(&OBJECTS["pod"], &running)], "")
    };
    Burst {
        name: "deletions",
        plural: "podunavailablebudgets",
        object: budget,
        room: "/status/unavailableAllowed",
        load,
    }
}

fn creations() -> Burst {
    let target = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web"});
    let spread = json!({
        "metadata": {"name": "web", "namespace": "demo"},
        "spec": {"targetRef": target, "subsets": [{"name": "a", "maxReplicas": PODS}]},
    });
    let load = |name: &str| {
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": true});
        let owned = json!({"metadata": {"name": name, "labels": null, "ownerReferences": [owner]}});
        Load::new("", "/mutate-pod", [&merged(&OBJECTS["pod"], &owned), &Value::Null], "")
    };
    let room = "/status/versionedSubsetStatuses/versionIgnored/0/missingReplicas";
    Burst { name: "creations", plural: "workloadspreads", object: spread, room, load }
}

impl Burst {
    fn report(&self, replicas: usize) {
        let api = ApiServer::start(self.plural, self.object.clone());
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("kubeconfig"), api.kubeconfig()).unwrap();
        let servers = Vec::from_iter((0..replicas).map(|_| start(folder.path(), "--kubeconfig=kubeconfig")));
        for started in &servers {
            wait_for_watches(&started.server);
        }
        let mut connections = Vec::new();
        let mut requests = Vec::new();
        for number in 0..PODS {
            let server = &servers[number % replicas].server;
            connections.push(server.connect());
            requests.push(server.request(&(self.load)(&format!("web-{number}"))));
        }

        let began = Instant::now();
        for (connection, request) in connections.iter_mut().zip(&requests) {
            connection.get_mut().write_all(request.as_bytes()).unwrap();
        }
        let mut admitted: usize = 0;
        for mut connection in connections {
            if is_admitted(&mut connection) {
                admitted += 1;
            }
        }
        let seconds = began.elapsed().as_secs_f64();

        let state = api.state();
        assert_eq!(state.object.pointer(self.room), Some(&json!(PODS - admitted)), "the room is miscounted");
        let name = format!("{}, replicas: {replicas}", self.name);
        let each = (state.reads + state.writes) as f64 / admitted as f64;
        println!("{name:30}{admitted:10}{seconds:10.2}{:10}{:10}{each:12.3}", state.reads, state.writes);
    }
}

/// Waits until the server's watches have synced. Until then, it refuses even a pod that no budget or spread counts.
fn wait_for_watches(server: &Server) {
    let plain = merged(&OBJECTS["pod"], &json!({"metadata": {"ownerReferences": null}}));
    let request = server.request(&Load::new("", "/mutate-pod", [&plain, &Value::Null], ""));
    let mut connection = server.connect();
    for _ in 0..200 {
        std::thread::sleep(Duration::from_millis(50));
        connection.get_mut().write_all(request.as_bytes()).unwrap();
        if is_admitted(&mut connection) {
            return;
        }
    }
    panic!("wicket's watches did not sync");
}

/// Reads the next answer, and returns whether it allows the request.
fn is_admitted(connection: &mut Connection) -> bool {
    serde_json::from_slice::<Value>(&read_body(connection)).unwrap_or_default()["response"]["allowed"] == true
}
