//! The chart against the binary, on seeded values: whatever renders starts, and equals `wicket manifests`.

use std::net::SocketAddr;

use serde_json::{Value, json};

use crate::chart::{find, find_named, lines, template};
use crate::harness::{NAMESPACE, POD_CONFIGURATION, run, wicket};

const SEED: u64 = 1;
/// Each sound value is tried this often, among others that are drawn.
const ROUNDS: usize = 2;

/// A place in the values, what it may hold, and what users put there by mistake.
struct Choice {
    pointer: &'static str,
    sound: Vec<Value>,
    doubtful: Vec<Value>,
}

fn selectors(pointer: &'static str) -> Choice {
    let term = |operator, values: Value| json!({"matchExpressions": [{"key": "team", "operator": operator, "values": values}]});
    Choice {
        pointer,
        sound: vec![
            json!({"matchLabels": {"tier": "prod"}}),
            term("Exists", json!([])),
            term("NotIn", json!(["a", "b"])),
        ],
        doubtful: vec![
            term("in", json!(["a"])),
            term("In", json!([])),
            json!({"matchLabels": {"a b": "c"}}),
            json!(null),
        ],
    }
}

fn policies() -> Choice {
    let env = json!({"matchLabels": {"env": "bank"}});
    let of = |resource: &str| json!([{"name": "a", "resources": [resource]}]);
    let sound = vec![
        json!([{"name": "data", "resources": ["persistentvolumes", "secrets"], "selector": env}]),
        json!([
            {"name": "busy", "resources": ["namespaces", "deployments.apps"], "level": "Cascading"},
            {"name": "ledgers", "resources": ["configmaps", "dbs.example.com"], "secondPerson": true, "namespaceSelector": env},
            {"name": "everywhere", "resources": ["services"], "secondPerson": true},
        ]),
    ];
    let mut doubtful = Vec::from(["pvc", "deployment.apps", "deployments.v1.apps", "endpoints", "*"].map(of));
    doubtful.extend(["codebases.v2.edp.epam.com", "clonesets.v1alpha1.apps.kruise.io"].map(of));
    doubtful.push(json!([{"name": "a", "resources": ["pods"]}, {"name": "a", "resources": ["services"]}]));
    doubtful.push(json!([{"name": "a", "resources": ["pods"], "level": "Cascading", "selector": null}]));
    Choice { pointer: "/config/protect", sound, doubtful }
}

fn choices() -> Vec<Choice> {
    let choice = |pointer, sound: Value, doubtful: Value| Choice {
        pointer,
        sound: sound.as_array().unwrap().clone(),
        doubtful: doubtful.as_array().unwrap().clone(),
    };
    let queue = json!({"apiVersion": "example.com/v1", "kind": "Queue", "resource": "queues"});
    vec![
        choice("/config", json!([]), json!([null])),
        choice(
            "/config/families/kruise",
            json!([{"enabled": true}, {"enabled": true, "mode": "audit"}]),
            json!([null, {"enabled": null}]),
        ),
        choice("/config/families/gardener", json!([{"enabled": true}]), json!([null])),
        choice(
            "/config/families/protection",
            json!([{"failurePolicy": "Ignore"}, {"mode": "warn"}]),
            json!([null, {"mode": false}]),
        ),
        selectors("/config/families/protection/namespaceSelector"),
        choice(
            "/config/rules",
            json!([{"protection/label-removal": "enforce", "protection/crd-contents": "off"}, {"protection/volume": false}]),
            json!([null, {"protection/always": null}]),
        ),
        choice("/config/exemptions", json!([[{"groups": ["a"]}]]), json!([[{"rules": ["protection/always"]}], [null]])),
        choice("/config/kruiseNamespace", json!(["kruise"]), json!(["", null])),
        choice(
            "/config/searchedKinds",
            json!([[], [{"apiVersion": "v1", "kind": "Pod"}, queue]]),
            json!([null, [{"apiVersion": "Apps/V1", "kind": "A", "resource": "as"}], [{"apiVersion": "a.b/v1", "kind": "A"}]]),
        ),
        choice(
            "/config/disposableKinds",
            json!([["runs.example.com", "Step.example.com", queue]]),
            json!([["runs"], ["a'b"]]),
        ),
        choice("/config/maxUnlock", json!(["1h30m"]), json!(["0s", "1.2.3h", 60])),
        policies(),
        choice("/protectedKinds", json!([["dbs.example.com", "serviceaccounts", queue]]), json!([null, ["Db"]])),
        choice(
            "/featureGates",
            json!(["AllAlpha=true, WorkloadSpread=false", "PodWebhook=false,ResourcesDeletionProtection=false"]),
            json!([null, "PodWebhook=a=true", "Pod Webhook=true"]),
        ),
        choice("/webhooks", json!([{"timeoutSeconds": 2, "reinvocationPolicy": "IfNeeded"}]), json!([null])),
        choice("/bindAddress", json!(["[::]"]), json!(["::", "localhost", null])),
        choice("/ports", json!([]), json!([null, {"ops": 8443}, {"webhook": null}])),
        choice("/logLevel", json!(["debug"]), json!([null])),
        choice("/shutdownDelaySeconds", json!([0]), json!([null, 1_000_000])),
        choice("/enabled", json!([true]), json!([])),
    ]
}

fn put(values: &mut Value, pointer: &str, value: &Value) {
    let place = pointer.split('/').skip(1).fold(values, |parent, key| &mut parent[key]);
    *place = value.clone();
}

/// Sound values in about a third of the places, and `value` at `pointer`.
fn draw(random: &mut fastrand::Rng, pointer: &str, value: &Value) -> Value {
    let mut values = json!({});
    for choice in choices() {
        if random.usize(..3) == 0
            && let Some(sound) = random.choice(&choice.sound)
        {
            put(&mut values, choice.pointer, sound);
        }
    }
    put(&mut values, pointer, value);
    values
}

#[test]
fn whatever_renders_starts_and_equals_the_rule_table() {
    let mut random = fastrand::Rng::with_seed(SEED);
    for choice in choices() {
        for value in choice.sound.iter().cycle().take(choice.sound.len() * ROUNDS) {
            let values = draw(&mut random, choice.pointer, value);
            compare(&values, &template(&values).ok());
        }
        for value in &choice.doubtful {
            let values = draw(&mut random, choice.pointer, value);
            let rendered = template(&values);
            if rendered.code == Some(0) {
                compare(&values, &rendered.stdout);
            }
        }
    }
}

#[test]
fn an_empty_key_turns_no_family_on() {
    let defaults = find(&template(&json!({})).ok(), "ValidatingWebhookConfiguration");
    for values in
        [json!({"config": null}), json!({"config": {"families": {"kruise": null, "gardener": {"enabled": null}}}})]
    {
        assert_eq!(find(&template(&values).ok(), "ValidatingWebhookConfiguration"), defaults);
    }
}

#[test]
fn an_empty_key_renders_or_is_named_in_the_error() {
    let defaults: Value = serde_saphyr::from_str(include_str!("../../deploy/chart/values.yaml")).unwrap();
    for key in defaults.as_object().unwrap().keys() {
        let rendered = template(&json!({key: null}));
        assert!(rendered.code == Some(0) || rendered.stderr.contains(&format!("'{key}'")), "{}", rendered.stderr);
    }
}

/// Asserts that wicket accepts the rendered flags and configuration, and derives the same webhooks and role from them.
fn compare(values: &Value, rendered: &str) {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, find(rendered, "ConfigMap")["data"]["config.yaml"].as_str().unwrap()).unwrap();
    let deployment = find(rendered, "Deployment");
    let arguments = deployment["spec"]["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    let arguments = Vec::from_iter(arguments.iter().map(|argument| argument.as_str().unwrap()));
    let flag = |name: &str| arguments.iter().find_map(|argument| argument.strip_prefix(name)).unwrap();

    // The flags are parsed before `--help` is obeyed, and no port is bound.
    assert_eq!(run(wicket().args(&arguments).arg("--help"), "").code, Some(0), "{values}");
    let [webhook, ops] = ["--listen=", "--ops-listen="].map(|name| flag(name).parse::<SocketAddr>().unwrap());
    assert_ne!(webhook, ops, "{values}");

    let manifests = |what: &[&str]| {
        let mut command = wicket();
        command.arg("manifests").args(what).args([
            "--namespace",
            NAMESPACE,
            "--feature-gates",
            flag("--feature-gates="),
        ]);
        let output = run(command.arg("--config").arg(config.path()), "");
        assert_eq!(output.code, Some(0), "{values} renders, and wicket says: {}", output.stderr);
        output.stdout
    };
    let timeout = values["webhooks"]["timeoutSeconds"].as_u64().unwrap_or(10).to_string();
    let reinvocation = values["webhooks"]["reinvocationPolicy"].as_str().unwrap_or("Never");
    let webhooks = manifests(&["webhooks", "--timeout-seconds", &timeout, "--reinvocation-policy", reinvocation]);
    let role = manifests(&["rbac"]);
    for (derived, kind, name, field) in [
        (&webhooks, "MutatingWebhookConfiguration", POD_CONFIGURATION, "webhooks"),
        (&webhooks, "MutatingWebhookConfiguration", "wicket", "webhooks"),
        (&webhooks, "ValidatingWebhookConfiguration", "wicket", "webhooks"),
        (&role, "ClusterRole", "wicket", "rules"),
    ] {
        let [chart, table] = [rendered, derived].map(|yaml| lines(&find_named(yaml, kind, name)[field]));
        let extra = &chart - &table;
        let missing = &table - &chart;
        assert!(chart == table, "{kind} for {values}\nonly in the chart: {extra:#?}\nonly in the table: {missing:#?}");
    }
    assert!(!role.contains('*') && !role.contains("secrets"), "{role}");
}
