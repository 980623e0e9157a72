use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::INJECTION;
use super::matching::explain;
use crate::cluster::Lookups;
use crate::rules::families::Question;
use crate::testing::{Played, World, document, yaml};

fn sidecar_set(name: &str, spec: &str) -> Value {
    let mut spec = yaml(spec);
    let defaults = [
        ("selector", json!({"matchLabels": {"app": "shop"}})),
        ("containers", json!([{"name": name, "image": "sidecar:1"}])),
    ];
    for (key, value) in defaults {
        spec.as_object_mut().unwrap().entry(key).or_insert(value);
    }
    json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": "SidecarSet", "metadata": {"name": name}, "spec": spec})
}

fn pod(containers: &str) -> Value {
    let metadata = json!({"name": "shop-0", "namespace": "default", "labels": {"app": "shop"}});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": yaml(containers)}})
}

fn plain_pod() -> Value {
    pod("[{name: web, image: 'web:1'}]")
}

fn names(played: &Played) -> Vec<&str> {
    let containers = played.object["spec"]["containers"].as_array().unwrap();
    containers.iter().map(|container| container["name"].as_str().unwrap()).collect()
}

fn patch(played: &Played) -> json_patch::Patch {
    serde_json::from_slice(&played.decision.patch.to_json()).unwrap()
}

#[test]
fn an_unknown_field_stays_on_the_container_that_had_it() {
    let world = World::new("", &[sidecar_set("proxy", "{}")]);
    let mut sent = pod("[{name: web, image: 'web:1', future: {of: web}}, {name: api, image: 'api:1', later: [1]}]");
    sent["metadata"]["annotations"] = json!({"apps.kruise.io/container-launch-priority": "Ordered"});
    let patch = patch(&world.create(&sent));
    json_patch::patch(&mut sent, &patch).unwrap();
    let containers = sent["spec"]["containers"].as_array().unwrap().iter();
    let found = Value::from_iter(containers.map(|held| json!([held["name"], held["future"], held["later"]])));
    assert_eq!(found, json!([["proxy", null, null], ["web", {"of": "web"}, null], ["api", null, [1]]]));
}

#[test]
fn a_broken_sidecar_set_denies_only_the_pods_that_it_selects() {
    let state = [
        sidecar_set("good", "{}"),
        sidecar_set("bad-selector", "{selector: {matchExpressions: [{key: app, operator: Is}]}}"),
        sidecar_set("bad-types", "{selector: {matchLabels: {tier: db}}, containers: [{name: a, ports: 80}]}"),
    ];
    let world = World::new("", &state);
    let mut sent = plain_pod();
    let played = world.create(&sent);
    assert_eq!((names(&played), played.errors()), (vec!["good", "web"], vec![]));
    sent["metadata"]["labels"]["tier"] = "db".into();
    assert_eq!(
        world.create(&sent).errors(),
        ["SidecarSet \"bad-types\" cannot be injected: spec.containers[0].ports \
             must be a list, not a number; correct the SidecarSet, \
             or set its injectionStrategy.paused [kruise/sidecar-injection]"]
    );
}

#[test]
fn a_name_that_would_be_in_the_pod_twice_is_blamed_on_its_sources() {
    let twins = ["a", "b"].map(|name| sidecar_set(name, "{containers: [{name: proxy, image: 'proxy:1'}]}"));
    let errors = World::new("", &twins).create(&plain_pod()).errors();
    assert!(errors[0].starts_with(r#"SidecarSets "a" and "b" both inject a container "proxy""#), "{errors:?}");
    let init = sidecar_set("a", "{initContainers: [{name: web, image: 'setup:1'}]}");
    let errors = World::new("", &[init]).create(&plain_pod()).errors();
    assert!(errors[0].starts_with(r#"spec.containers[0].name: "web" is also the name of a sidecar"#), "{errors:?}");
}

#[test]
fn the_later_of_two_sidecars_replaces_a_container_on_each_pass_and_draws_a_warning() {
    let twins = ["a", "b"].map(|name| {
        let spec = json!({"containers": [{"name": "proxy", "image": format!("{name}:1")}]});
        sidecar_set(name, &spec.to_string())
    });
    let world = World::new("", &twins);
    let first = world.create(&pod("[{name: web, image: 'web:1'}, {name: proxy, image: 'own:1'}]"));
    let second = world.create(&first.object);
    for played in [first, second] {
        assert_eq!(played.errors(), [""; 0]);
        assert_eq!(names(&played), ["web", "proxy"]);
        assert_eq!(played.object["spec"]["containers"][1]["image"], "b:1");
        let warnings = played.warnings();
        assert!(warnings.iter().any(|warning| warning.contains(r#"only that of "b" is kept"#)), "{warnings:?}");
    }
}

#[test]
fn a_copy_of_a_pod_follows_edits_to_its_own_containers_and_loses_those_to_its_sidecar() {
    let spec = "{containers: [{name: proxy, image: 'proxy:1', shareVolumePolicy: {type: enabled}}]}";
    let world = World::new("", &[sidecar_set("proxy", spec)]);
    let mut sent = pod("[{name: web, image: 'web:1', volumeMounts: [{name: data, mountPath: /old}]}]");
    sent["spec"]["volumes"] = yaml("[{name: data, emptyDir: {}}]");
    let mut copy = world.create(&sent).object;
    let mut expected = copy["spec"]["containers"][0].clone();
    expected["volumeMounts"][0]["mountPath"] = "/new".into();
    copy["spec"]["containers"][1]["volumeMounts"][0]["mountPath"] = "/new".into();
    copy["spec"]["containers"][0]["image"] = "mine:1".into();
    copy["spec"]["containers"][0]["env"].as_array_mut().unwrap().push(json!({"name": "MINE"}));
    let played = world.create(&copy);
    assert_eq!((&played.object["spec"]["containers"][0], played.warnings()), (&expected, vec![]));
}

fn stored_with_limited_proxy() -> (World, Value) {
    let spec = "{containers: [{name: proxy, image: 'proxy:1', args: [a], env: [{name: MODE, value: strict}],
                 ports: [{containerPort: 81}], resources: {limits: {cpu: 0.5}}, securityContext: {privileged: false}}]}";
    let world = World::new("", &[sidecar_set("proxy", spec)]);
    let stored = world.create(&plain_pod()).object;
    (world, stored)
}

#[test]
fn a_second_pass_keeps_what_the_api_server_and_other_webhooks_gave_a_sidecar() {
    let (world, mut stored) = stored_with_limited_proxy();
    let proxy = &mut stored["spec"]["containers"][0];
    proxy["resources"] = yaml("{limits: {cpu: 500m}, requests: {cpu: 500m}}");
    proxy["ports"][0]["hostPort"] = 81.into();
    proxy["env"].as_array_mut().unwrap().insert(0, json!({"name": "ROLE", "value": "reader"}));
    assert_eq!(patch(&world.create(&stored)).0, []);
}

#[test]
fn a_sidecar_that_lost_a_value_is_replaced_though_its_hash_is_current() {
    let (world, stored) = stored_with_limited_proxy();
    for forgery in [
        "{image: 'mine:1'}",
        "{args: [a, b]}",
        "{ports: null}",
        "{resources: {limits: {cpu: 2}}}",
        "{securityContext: {privileged: true}}",
        "{env: [{name: MODE, value: strict}, {name: IS_INJECTED, value: 'true'}, {name: MODE, value: lax}]}",
    ] {
        let mut forged = stored.clone();
        json_patch::merge(&mut forged["spec"]["containers"][0], &yaml(forgery));
        assert_eq!(world.create(&forged).object, stored, "{forgery}");
    }
}

#[test]
fn a_second_pass_keeps_the_order_of_mounts_that_came_from_a_replaced_container() {
    let spec = "{containers: [{name: proxy, image: 'proxy:1', shareVolumePolicy: {type: enabled}}]}";
    let world = World::new("", &[sidecar_set("proxy", spec)]);
    let mut sent = pod("[{name: proxy, volumeMounts: [{name: token, mountPath: /token}]},
        {name: web, volumeMounts: [{name: data, mountPath: /data}, {name: token, mountPath: /token}]}]");
    sent["spec"]["volumes"] = yaml("[{name: data, emptyDir: {}}, {name: token, emptyDir: {}}]");
    let stored = world.create(&sent).object;
    assert_eq!(stored["spec"]["containers"][0]["volumeMounts"][1]["name"], "data");
    assert_eq!(patch(&world.create(&stored)).0, []);
}

#[test]
fn a_second_pass_keeps_the_null_of_a_merge_patch_that_was_copied() {
    let merging = |name, json: &str| {
        let patches = json!([{"patchPolicy": "MergePatchJson", "annotations": {"config": json}}]);
        sidecar_set(name, &json!({"patchPodMetadata": patches}).to_string())
    };
    let world = World::new("", &[merging("a", r#"{"a": null}"#), merging("b", r#"{"b": 2}"#)]);
    let stored = world.create(&plain_pod()).object;
    assert_eq!(stored["metadata"]["annotations"]["config"], r#"{"a":null,"b":2}"#);
    assert_eq!(patch(&world.create(&stored)).0, []);
}

#[test]
fn a_second_pass_puts_a_moved_liveness_probe_back_only_if_kruise_no_longer_runs_it() {
    let state = [sidecar_set("proxy", "{containers: [{name: proxy, image: 'p:1', livenessProbe: {grpc: {port: 1}}}]}")];
    let world = World::new("EnhancedLivenessProbe=true", &state);
    let mut sent = plain_pod();
    sent["metadata"]["ownerReferences"] = yaml("[{apiVersion: apps.kruise.io/v1alpha1, controller: true}]");
    sent["metadata"]["annotations"] = json!({"apps.kruise.io/using-enhanced-liveness": "true"});
    let has_probe = |pod: &Value| pod["spec"]["containers"][0].get("livenessProbe").is_some();
    let stored = world.create(&sent).object;
    assert!(!has_probe(&stored));
    assert_eq!(patch(&world.create(&stored)).0, []);
    assert!(has_probe(&World::new("", &state).create(&stored).object));
}

#[test]
fn spec_namespace_confines_only_the_version_that_has_it() {
    let mut set = sidecar_set("proxy", "{namespace: other}");
    assert_eq!(names(&World::new("", &[set.clone()]).create(&plain_pod())), ["proxy", "web"]);
    set["apiVersion"] = "apps.kruise.io/v1alpha1".into();
    assert_eq!(names(&World::new("", &[set]).create(&plain_pod())), ["web"]);
}

#[test]
fn a_partition_draws_lots_once_for_each_pod() {
    let spec =
        "{injectionStrategy: {revision: {revisionName: old, policy: Partial}}, updateStrategy: {partition: 75%}}";
    let revision = yaml(
        "{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: old, namespace: kruise-system},
          data: {spec: {$patch: replace, containers: [{name: proxy, image: 'sidecar:0'}]}}}",
    );
    let world = World::new("", &[sidecar_set("proxy", spec), revision]);
    fastrand::seed(7);
    let pods = Vec::from_iter((0..100).map(|_| world.create(&plain_pod()).object));
    let pinned = pods.iter().filter(|pod| pod["spec"]["containers"][1]["image"] == "sidecar:0").count();
    assert!((60..90).contains(&pinned), "{pinned}");
    assert!(pods.iter().all(|pod| world.create(pod).decision.patch.is_empty()));
}

#[test]
fn explanations_agree_with_injection() {
    let state = [
        yaml("{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {team: sales}}}"),
        sidecar_set("a", "{}"),
        sidecar_set("b", "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}}"),
        sidecar_set("c", "{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: other}}}"),
        sidecar_set("d", "{namespaceSelector: {matchLabels: {team: ops}}}"),
        sidecar_set("e", "{selector: {matchLabels: {tier: db}}}"),
        sidecar_set("f", "{selector: {}}"),
        sidecar_set("g", "{injectionStrategy: {paused: true}}"),
    ];
    let world = World::new("", &state);
    let sent = document(&plain_pod());
    let explained = |namespace| {
        let cluster = Lookups::read_only(&world.cluster);
        explain(&Question {
            pod: sent.metadata(),
            namespace,
            rule_namespaces: world.policy.namespaces_of(&INJECTION),
            cluster,
        })
    };
    assert_eq!(names(&world.create(&plain_pod())), ["b", "a", "web"]);
    assert_eq!(
        explained("default"),
        [
            "SidecarSet a matches: the pod matches app=shop",
            "SidecarSet b matches: the pod matches app=shop, and its namespace kubernetes.io/metadata.name=default",
            r#"SidecarSet c does not match: its namespaceSelector wants kubernetes.io/metadata.name=other, and the pod is in "default""#,
            r#"SidecarSet d does not match: its namespaceSelector wants team=ops, and namespace "default" has team="sales""#,
            "SidecarSet e does not match: its selector wants tier=db, and the pod has no label tier",
            "SidecarSet f does not match: its selector is empty, and so selects no pod",
            "SidecarSet g does not match: its injectionStrategy.paused is true",
        ]
    );
    assert_eq!(
        explained("new")[3],
        r#"SidecarSet d does not match: it depends on the labels of namespace "new", which are not known"#
    );
    assert_eq!(
        explained("kube-system")[0],
        r#"SidecarSet a does not match: wicket changes no pod in namespace "kube-system""#
    );
    assert!(World::new("PodWebhook=false", &[]).policy.namespaces_of(&INJECTION).is_none());
}

/// An object with any of the members of `fields`, which is YAML.
fn some_of(fields: &str) -> impl Strategy<Value = Value> + use<> {
    let fields = Vec::from_iter(yaml(fields).as_object().unwrap().clone());
    subsequence(fields.clone(), 0..=fields.len()).prop_map(Value::from_iter)
}

/// A container with some of `fields`, in which `NAME` stands for its name and `RANK` for a launch priority.
fn named(name: &'static str, fields: &str) -> impl Strategy<Value = Value> + use<> {
    (some_of(&fields.replace("NAME", name)), select(vec!["0", "5", "-1"])).prop_map(move |(fields, priority)| {
        let mut container: Value = serde_json::from_str(&fields.to_string().replace("RANK", priority)).unwrap();
        json_patch::merge(&mut container, &json!({"name": name, "image": "image:1", "future": {"of": name}}));
        container
    })
}

fn any_sidecar_set(name: &'static str, [first, second, init]: [&'static str; 3]) -> impl Strategy<Value = Value> {
    const FIELDS: &str = "{
        podInjectPolicy: AfterAppContainer, shareVolumePolicy: {type: enabled},
        shareVolumeDevicePolicy: {type: enabled},
        env: [{name: KRUISE_CONTAINER_PRIORITY, value: RANK}], volumeMounts: [{name: buffer, mountPath: /buffer}],
        upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: 'idle:1'}, restartPolicy: Always,
        transferEnv: [{sourceContainerName: web, envNames: [OF_web]}, {sourceContainerName: proxy, envName: OF_proxy}],
        resourcesPolicy: {targetContainersMode: sum, resourcesExpr: {limits: {cpu: cpu / 2}, requests: {cpu: cpu}}}}";
    let rest = some_of(
        r#"{volumes: [{name: buffer, emptyDir: {}}], imagePullSecrets: [{name: pull}, {name: other}],
            patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {config: '{"b": 2}'}}]}"#,
    );
    ([first, second, init].map(|name| named(name, FIELDS)), rest).prop_map(move |([first, second, init], mut spec)| {
        json_patch::merge(&mut spec, &json!({"containers": [first, second], "initContainers": [init]}));
        sidecar_set(name, &spec.to_string())
    })
}

/// A pod with up to three containers. The container `proxy`, if there is one, has the name of a sidecar.
fn any_pod() -> impl Strategy<Value = Value> {
    const FIELDS: &str = "{
        env: [{name: OF_NAME, value: a}, {name: KRUISE_CONTAINER_PRIORITY, value: RANK}, {name: DIR_NAME, future: 1}],
        volumeMounts: [{name: data, mountPath: /NAME, subPathExpr: $(DIR_NAME), future: 1}],
        volumeDevices: [{name: data, devicePath: /dev/NAME}], resources: {limits: {cpu: 1}, requests: {cpu: 250m}}}";
    let containers = ["web", "proxy", "api"].map(|name| named(name, FIELDS));
    let annotations = some_of(r#"{apps.kruise.io/container-launch-priority: Ordered, config: '{"a": 1}'}"#);
    let rest = some_of("{initContainers: [{name: own, future: 1}], imagePullSecrets: [{name: pull}], future: [1]}");
    (containers, 1..=3_usize, annotations, rest, any::<bool>()).prop_map(|(all, count, annotations, spec, is_named)| {
        let mut pod = pod(&json!(all[..count]).to_string());
        let name = if is_named { Some("shop-0") } else { None };
        let metadata = json!({"name": name, "generateName": "shop-", "annotations": annotations});
        json_patch::merge(&mut pod, &json!({"metadata": metadata, "spec": spec}));
        pod["spec"]["volumes"] = json!([{"name": "data", "future": 1}]);
        pod
    })
}

/// Whether `after` has all that `before` has. A list may have gained items anywhere.
/// It skips the annotation `config`, which is merged, and the container `proxy`, which a sidecar replaces.
fn keeps(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(members), _) => members.iter().all(|(key, value)| key == "config" || keeps(value, &after[key])),
        (Value::Array(old), Value::Array(new)) => {
            let mut rest = new.iter();
            old.iter().filter(|item| item["name"] != "proxy").all(|item| rest.any(|other| keeps(item, other)))
        }
        _ => before == after,
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(96))]

    #[test]
    fn the_patch_applies_keeps_what_the_pod_had_and_is_idempotent(
        sent in any_pod(),
        mesh in any_sidecar_set("mesh", ["proxy", "agent", "setup"]),
        logging in any_sidecar_set("logging", ["shipper", "rotator", "fetch"]),
        is_sorted: bool,
    ) {
        let world = World::new(&format!("EnableSortSidecarContainerByName={is_sorted}"), &[mesh, logging]);
        let played = world.create(&sent);
        let mut patched = sent.clone();
        prop_assert_eq!(played.errors(), Vec::<String>::new());
        json_patch::patch(&mut patched, &patch(&played)).unwrap();
        prop_assert_eq!(&patched, &played.object);
        prop_assert!(names(&played).len() >= 5 && keeps(&sent, &patched), "{patched:#}");
        let again = world.create(&patched);
        prop_assert_eq!(patch(&again).0, []);
        prop_assert!(again.warnings().iter().all(|warning| !warning.contains("replaces")));
    }
}
