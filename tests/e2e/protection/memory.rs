//! What wicket remembers of the kinds that it may not list, with two replicas.

use serde_json::{Value, json};

use super::{ALWAYS, LABEL, create, delete, install_chart, object, refusal, scan, warnings};
use crate::harness::{Cluster, NAMESPACE, eventually, says};

/// A webhook that fails every write of a Secret that has the label `fail`, though wicket admits it.
const SABOTEUR: &str = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: saboteur}
webhooks:
  - name: saboteur.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: default, name: absent}}
    objectSelector: {matchExpressions: [{key: fail, operator: Exists}]}
    rules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]";

/// The data of the ConfigMap that holds the memory, or null if there is none.
fn memory(cluster: &Cluster) -> Value {
    let data = cluster.kubectl(&format!("get configmap -n {NAMESPACE} wicket-memory -o jsonpath={{.data}}")).stdout;
    serde_json::from_str(&data).unwrap_or_default()
}

#[tokio::test]
async fn a_label_that_was_seen_keeps_its_namespace_and_its_crd() {
    let cluster = Cluster::start().await;
    cluster.install_crd("example.com/v1", "Widget", "widgets", "Namespaced").await;
    let (balancer, first) = install_chart(&cluster, json!({})).await;
    let widget = |name: &str, label| object("example.com/v1", "Widget", name, label);
    create(&cluster, &[object("v1", "Namespace", "shop", None)]);
    let dry_run =
        cluster.call("POST", "/apis/example.com/v1/namespaces/shop/widgets?dryRun=All", &widget("a", ALWAYS)).await;
    dry_run.expect(201);
    assert_eq!(memory(&cluster), Value::Null);

    assert_eq!(create(&cluster, &[widget("blue", ALWAYS), object("v1", "Secret", "key", ALWAYS)]), "");
    let names = r#"{"secrets":{"names":["key"]},"widgets.example.com":{"names":["blue"]}}"#;
    assert_eq!(memory(&cluster), json!({"_version": "1", "shop": names}));

    // Neither an upgrade nor a new replica loses it.
    cluster.helm("upgrade", balancer.port, json!({}));
    let second = cluster.start_pods(1).await.remove(0);
    balancer.route_to(&[second.port]);
    drop(first);
    cluster.calls_wicket().await;
    says(&refusal(&cluster, "namespace shop"), r#"holds secrets "key" and widgets.example.com "blue""#);
    says(&refusal(&cluster, "crd widgets.example.com"), "destroys every object that wicket could not see");

    warnings(&cluster, &format!("label -n shop widget/blue {LABEL}-"));
    cluster.follow_remedy(&refusal(&cluster, "-n shop secret key"));
    delete(&cluster, "-n shop secret key");
    assert_eq!(memory(&cluster), json!({"_version": "1"}));
    delete(&cluster, "namespace shop --dry-run=server");

    // Many writes at once through two replicas lose no name. They are fewer than the 50 that a namespace gets.
    let third = cluster.start_pods(1).await.remove(0);
    balancer.route_to(&[second.port, third.port]);
    let written = Vec::from_iter((0..40).map(|number| format!("w{number:02}")));
    let write = async |name: &String| {
        let widget = object("example.com/v1", "Widget", name, ALWAYS);
        cluster.call("POST", "/apis/example.com/v1/namespaces/shop/widgets", &widget).await.expect(201);
    };
    futures_util::future::join_all(written.iter().map(write)).await;
    let entry: Value = serde_json::from_str(memory(&cluster)["shop"].as_str().unwrap()).unwrap();
    assert_eq!(entry, json!({"widgets.example.com": {"names": written}}));

    // Deleting a CRD removes the entries of its kind.
    cluster.follow_remedy(&refusal(&cluster, "crd widgets.example.com"));
    delete(&cluster, "crd widgets.example.com");
    eventually("the kind is forgotten", async || memory(&cluster) == json!({"_version": "1"})).await;
}

#[tokio::test]
async fn a_write_that_fails_after_admission_leaves_a_way_on() {
    let cluster = Cluster::start().await;
    let (_balancer, _wicket) = install_chart(&cluster, json!({})).await;
    create(&cluster, &[object("v1", "Namespace", "shop", None), object("v1", "Secret", "key", ALWAYS)]);
    cluster.apply(SABOTEUR).ok();
    let fails = async || {
        cluster.kubectl("label -n shop secret key fail=yes --dry-run=server").stderr.contains("saboteur.example.com")
    };
    eventually("the other webhook refuses", fails).await;

    // wicket forgets the name when it admits the label's removal, even if that write then fails. The scan shows it, and
    // the next write mends it.
    cluster.kubectl(&format!("label -n shop secret key fail=yes {LABEL}-")).failure();
    assert_eq!(memory(&cluster), json!({"_version": "1"}));
    let report = scan(&cluster, "--namespace=shop");
    says(&report, "protection/memory");
    says(&report, "protectedKinds: [secrets]");
    cluster.kubectl(&format!("label -n shop secret key --overwrite {LABEL}=Always")).ok();
    says(&refusal(&cluster, "namespace shop"), r#"secrets "key""#);
    assert!(!scan(&cluster, "--namespace=shop").contains("protection/memory"));
    warnings(&cluster, &format!("label -n shop secret key {LABEL}-"));

    // A create that then fails leaves a stale entry. A list overrules it, and so does an unlock.
    let mut ghost = object("v1", "Secret", "ghost", ALWAYS);
    ghost["metadata"]["labels"]["fail"] = "yes".into();
    cluster.apply(&ghost.to_string()).failure();
    let refused = refusal(&cluster, "namespace shop");
    says(&refused, r#"secrets "ghost""#);
    cluster.kubectl("create clusterrole secrets --verb=list --resource=secrets").ok();
    cluster
        .kubectl(&format!(
            "create rolebinding -n shop secrets --clusterrole=secrets --serviceaccount={NAMESPACE}:wicket"
        ))
        .ok();
    let is_allowed = async || cluster.kubectl("delete namespace shop --dry-run=server").code == Some(0);
    eventually("a list overrules the memory", is_allowed).await;
    cluster.kubectl("delete rolebinding -n shop secrets").ok();
    eventually("the memory counts again", async || !is_allowed().await).await;
    cluster.follow_remedy(&refused);
    says(&delete(&cluster, "namespace shop"), "is unlocked, and goes although");

    let _controllers = cluster.start_controllers().await;
    eventually("the namespace is forgotten", async || memory(&cluster) == json!({"_version": "1"})).await;
}
