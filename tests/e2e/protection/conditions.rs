//! The conditions that the API server evaluates in CEL, against the rules in Rust.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{create, object};
use crate::harness::{Cluster, Setup, eventually};

const CONFIG: &str = "
families: {kruise: {enabled: false}, gardener: {enabled: false}}
rules: {protection/dependents: off}
disposableKinds: [gadgets.example.com]
protect: [{name: data, resources: [persistentvolumeclaims, pods, gadgets.example.com], selector: {matchLabels: {by: policy}}}]";

/// How many specimens of each kind are protected. Each sort comes once with no owner, and three times with one.
const REFUSED: [(&str, usize); 9] = [
    // The label `Always` protects these whoever owns them.
    ("ConfigMap", 4),
    ("Service", 4),
    ("Widget", 4),
    // `Always` protects both sorts, and `Cascading` the sort that has replicas.
    ("ReplicaSet", 2 * 4 + 4),
    // The label and the policy each protect all but the claim of an ephemeral volume.
    ("PersistentVolumeClaim", 2 * 3),
    // These are disposable if they have an owner. The policy names the last two.
    ("EndpointSlice", 1),
    ("Job", 1),
    ("Gadget", 2),
    ("Pod", 2),
];

/// An object whose deletion is tried.
struct Specimen {
    /// The path at which it is created.
    collection: String,
    object: Value,
}

/// Objects of each sort that the tables tell apart, under each label and each owner.
fn specimens() -> Vec<Specimen> {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
    let app = json!({"app": "a"});
    let template = json!({"metadata": {"labels": app}, "spec": {"containers": pod["containers"]}});
    let workload =
        |replicas| json!({"spec": {"replicas": replicas, "selector": {"matchLabels": app}, "template": template}});
    let claim = json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}});
    let managed = json!({"endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io"});
    let sorts = [
        ("v1", "ConfigMap", "configmaps", json!({})),
        ("v1", "Endpoints", "endpoints", json!({})),
        ("v1", "Pod", "pods", json!({"spec": pod})),
        ("v1", "PersistentVolumeClaim", "persistentvolumeclaims", claim),
        ("v1", "Service", "services", json!({"spec": {"clusterIP": "None"}})),
        ("apps/v1", "ReplicaSet", "replicasets", workload(0)),
        ("apps/v1", "ReplicaSet", "replicasets", workload(2)),
        ("batch/v1", "Job", "jobs", json!({"spec": {"template": {"spec": pod}}})),
        ("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", json!({"addressType": "IPv4"})),
        (
            "discovery.k8s.io/v1",
            "EndpointSlice",
            "endpointslices",
            json!({"addressType": "IPv4", "metadata": {"labels": managed}}),
        ),
        ("example.com/v1", "Widget", "widgets", json!({"spec": {"replicas": "three"}})),
        ("example.com/v1", "Gadget", "gadgets", json!({})),
    ];
    // The pod that owns the object, if any, and the object's name. `#` stands for a number of its own.
    let owners =
        [(None, "a#"), (Some("web#"), "web#-scratch"), (Some("db#-0"), "data-db#-0"), (Some("db#-0"), "db#-0-db#-0")];
    let mut specimens = Vec::new();
    for (api_version, kind, plural, rest) in sorts {
        for (label, by) in
            [(Some("ALWAYS"), "label"), (Some("cascading"), "label"), (Some("yes"), "label"), (None, "policy")]
        {
            for (owner, name) in owners {
                let numbered = |text: &str| text.replace('#', &specimens.len().to_string());
                let mut specimen = object(api_version, kind, &numbered(name), label);
                let owners = owner.map(|pod| controlled_by_pod(&numbered(pod)));
                json_patch::merge(&mut specimen, &rest);
                json_patch::merge(
                    &mut specimen,
                    &json!({"metadata": {"labels": {"by": by}, "ownerReferences": owners}}),
                );
                let root = if api_version == "v1" { "api" } else { "apis" };
                let collection = format!("/{root}/{api_version}/namespaces/shop/{plural}");
                specimens.push(Specimen { collection, object: specimen });
            }
        }
    }
    specimens
}

/// The `ownerReferences` of an object whose controller is this pod.
fn controlled_by_pod(name: &str) -> Value {
    json!([{"apiVersion": "v1", "kind": "Pod", "name": name, "uid": "1", "controller": true}])
}

/// The status that a dry run of each delete gets.
async fn statuses(cluster: &Cluster, specimens: &[Specimen]) -> Vec<u16> {
    let mut statuses = Vec::new();
    for Specimen { collection, object } in specimens {
        let path = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
        statuses.push(cluster.call("DELETE", &path, &json!({"dryRun": ["All"]})).await.status);
    }
    statuses
}

#[tokio::test]
async fn an_outage_stops_just_the_deletes_that_the_rules_refuse() {
    let cluster = Cluster::start().await;
    for (kind, plural) in [("Widget", "widgets"), ("Gadget", "gadgets")] {
        cluster.install_crd("example.com/v1", kind, plural, "Namespaced").await;
    }
    create(&cluster, &[object("v1", "Namespace", "shop", None)]);
    let specimens = specimens();
    for Specimen { collection, object } in &specimens {
        cluster.call("POST", collection, object).await.expect(201);
    }
    let mut wicket = Setup { config: CONFIG, gates: "" }.install(&cluster).await;

    // With no condition in the way, every answer is the rules' own.
    let configurations = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
    let mut unfiltered = cluster.get(&format!("{configurations}/wicket")).await.body;
    unfiltered["metadata"] = json!({"name": "unfiltered"});
    let webhooks = unfiltered["webhooks"].as_array_mut().unwrap();
    webhooks.retain(|webhook| webhook["name"] == "labelled.protection.wicket.internal");
    json_patch::merge(&mut webhooks[0], &json!({"matchConditions": null, "objectSelector": null}));
    cluster.call("POST", configurations, &unfiltered).await.expect(201);
    // The conditions keep Endpoints away from wicket, so a delete of one shows whether that webhook is called.
    let endpoints = specimens.iter().find(|specimen| specimen.object["kind"] == "Endpoints").unwrap();
    let plain = std::slice::from_ref(endpoints);
    let calls = || wicket.metric("wicket_request_duration_seconds_count");
    let is_asked = async || {
        let before = calls();
        statuses(&cluster, plain).await;
        calls() > before
    };
    eventually("every delete reaches wicket", is_asked).await;
    let by_rust = statuses(&cluster, &specimens).await;

    wicket.kill();
    cluster.kubectl("delete validatingwebhookconfiguration unfiltered").ok();
    eventually("only the conditions decide", async || statuses(&cluster, plain).await == [200]).await;
    let by_cel = statuses(&cluster, &specimens).await;
    for (Specimen { object, .. }, answers) in specimens.iter().zip(by_rust.iter().zip(&by_cel)) {
        assert!(matches!(answers, (200, 200) | (403, 500)), "{answers:?} for {object}");
    }

    // The two sides would also agree if both allowed everything.
    let mut refused = BTreeMap::new();
    for (Specimen { object, .. }, status) in specimens.iter().zip(by_rust) {
        if status == 403 {
            *refused.entry(object["kind"].as_str().unwrap()).or_insert(0) += 1;
        }
    }
    assert_eq!(refused, BTreeMap::from(REFUSED));
}
