//! What the recorded cases cannot show: warnings, files, and state that wicket would not have let in.

use serde_json::{Value, json};

use super::{CUSTOM_VERSION_LABEL, whitelist_syntax};
use crate::rules::Release;
use crate::rules::kruise::configuration;
use crate::rules::kruise::test_support::assert_condition_quotes;
use crate::testing::{Played, World, yaml};

fn sidecar_set(name: &str, changes: Value) -> Value {
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "containers": [{"name": name, "image": "agent:1"}]});
    let mut set =
        json!({"apiVersion": "apps.kruise.io/v1beta1", "kind": "SidecarSet", "metadata": {"name": name}, "spec": spec});
    json_patch::merge(&mut set, &changes);
    set
}

fn patching(labels: Value) -> Value {
    let patches = json!([{"annotations": {"log/format": "json"}}]);
    sidecar_set("agent", json!({"metadata": {"labels": labels}, "spec": {"patchPodMetadata": patches}}))
}

fn configuration(rules: Value) -> Value {
    let metadata = json!({"name": "kruise-configuration", "namespace": "kruise-system"});
    let data = json!({"SidecarSet_PatchPodMetadata_WhiteList": json!({"rules": rules}).to_string()});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

#[test]
fn a_stored_bad_pattern_denies_only_those_that_its_rule_selects() {
    let lax = json!({"matchExpressions": [{"key": "team", "operator": "NotIn"}]});
    let stored = configuration(json!([
        {"selector": lax, "allowedAnnotationKeyExprs": ["^log/"]},
        {"selector": {"matchLabels": {"team": "shop"}}, "allowedAnnotationKeyExprs": ["("]},
    ]));
    let world = World::new("", &[stored]);
    assert_eq!(world.create(&patching(json!({}))).errors(), [""; 0]);
    let errors = world.create(&patching(json!({"team": "shop"}))).errors();
    assert!(errors[0].contains(r#"in rules[1].allowedAnnotationKeyExprs[0], "(" has no closing )"#), "{errors:?}");
}

#[test]
fn a_broken_whitelist_is_not_an_absent_one() {
    let world = World::new("SidecarSetPatchPodMetadataDefaultsAllowed=true", &[configuration(json!("all"))]);
    assert!(world.create(&patching(json!({}))).errors()[0].contains("the whitelist is broken: rules must be a list"));
}

#[test]
fn a_whitelist_that_was_broken_already_does_not_block_other_keys() {
    let old = configuration(json!([{"allowedAnnotationKeyExprs": ["*"]}]));
    let mut new = old.clone();
    new["data"]["other"] = "{}".into();
    let played = World::new("", &[]).update(&new, &old);
    assert_eq!((played.errors().len(), played.warnings().len()), (0, 1));
}

#[test]
fn the_condition_on_config_maps_names_the_one_that_is_read() {
    assert_condition_quotes(&whitelist_syntax::RULE.targets[0], "kruise-configuration", configuration::NAME);
}

#[test]
fn a_whitelist_is_bounded_as_a_whole() {
    for (pattern, copies) in [("a", 2001), ("a{1000}", 201)] {
        let written = configuration(json!([{"allowedAnnotationKeyExprs": vec![pattern; copies]}]));
        assert!(World::new("", &[]).create(&written).errors()[0].contains("wicket's limit"));
    }
}

#[test]
fn the_whitelist_does_not_see_the_label_that_conversion_takes_away() {
    let labels = json!({CUSTOM_VERSION_LABEL: "2"});
    let rules = json!([{"selector": {"matchLabels": labels}, "allowedAnnotationKeyExprs": [".*"]}]);
    let state = [configuration(rules)];
    let world = World::new("", &state);
    let mut set = patching(labels);
    assert_eq!(world.create(&set).errors(), [""; 0]);
    set["apiVersion"] = "apps.kruise.io/v1alpha1".into();
    assert_eq!(world.create(&set).errors().len(), 1);
    for without_conversion in [Release::V1_7, Release::V1_8] {
        assert_eq!(World::in_release(without_conversion, "", &state).create(&set).errors(), [""; 0]);
    }
}

#[test]
fn a_name_that_many_others_hold_is_reported_once() {
    let holding = |name: &str, operator: &str| {
        let selector = json!({"matchExpressions": [{"key": "tier", "operator": operator}]});
        sidecar_set(name, json!({"spec": {"selector": selector, "containers": [{"name": "agent", "image": "a:1"}]}}))
    };
    let stored = [holding("broken", "Is"), holding("first", "DoesNotExist"), holding("second", "DoesNotExist")];
    let errors = World::new("", &stored).create(&sidecar_set("agent", json!({}))).errors();
    assert!(matches!(&errors[..], [only] if only.contains(r#"SidecarSet "first""#)), "{errors:?}");
}

#[test]
fn a_second_pass_changes_nothing() {
    let policy = json!({"targetContainersMode": "sum", "resourcesExpr": {"limits": {"cpu": "cpu / 2"}}});
    let mut containers = json!([
        {"name": "a", "image": "a", "resourcesPolicy": policy, "novel": {"kept": true}},
        {"name": "b", "image": "b", "resourcesPolicy": policy},
        {"name": "c", "image": "c", "resources": {"limits": {"cpu": "0.0001"}}},
    ]);
    containers[1]["resourcesPolicy"]["targetContainersNameRegex"] = "".into();
    let world = World::new("", &[]);
    let stored = world.create(&sidecar_set("agent", json!({"spec": {"containers": containers}}))).object;
    assert_eq!(stored["spec"]["containers"][0]["novel"], json!({"kept": true}));
    assert_eq!(stored["spec"]["containers"][0]["resourcesPolicy"]["targetContainersNameRegex"], ".*");
    assert!(world.update(&stored, &stored).decision.patch.is_empty());
}

#[test]
fn what_kruise_accepts_and_then_ignores_draws_a_warning() {
    let container = |more: Value| {
        let mut container = json!({"name": "agent", "image": "agent:1"});
        json_patch::merge(&mut container, &more);
        json!([container])
    };
    let sized = |cpu: &str| {
        json!({
            "resourcesPolicy": {"targetContainersMode": "max", "resourcesExpr": {"limits": {"cpu": cpu}}},
        })
    };
    let world = World::new("SidecarSetPatchPodMetadataDefaultsAllowed=true", &[]);
    for (spec, warning) in [
        (json!({"namespace": "shop"}), "exists only in v1alpha1"),
        (json!({"updateStrategy": {"type": "Rolling"}}), "must be RollingUpdate or NotUpdate"),
        (json!({"updateStrategy": {"type": "NotUpdate", "partition": -1}}), "must be at least 0"),
        (json!({"initContainers": [{"name": "a", "image": "a", "podInjectPolicy": "First"}]}), "BeforeAppContainer"),
        (json!({"containers": container(json!({"workDir": "/"}))}), "is not a field that Kruise knows"),
        (json!({"containers": container(json!({"upgradeStrategy": {"upgradeType": "HotUpgrade"}}))}), "EmptyImage"),
        (json!({"containers": container(json!({"transferEnv": [{"envName": "A"}]}))}), "copies nothing"),
        (json!({"containers": container(sized("cpu * 500m"))}), "multiplies two quantities"),
        (json!({"containers": container(sized("cpu + 1cores"))}), "counts as 0"),
        (json!({"patchPodMetadata": [{"annotations": {"a": "b"}, "patchPolicy": "MergePatchJson"}]}), "is not JSON"),
    ] {
        let played = world.create(&sidecar_set("agent", json!({"spec": spec})));
        assert_eq!(played.errors(), [""; 0]);
        assert!(matches!(&played.warnings()[..], [only] if only.contains(warning)), "{:?}", played.warnings());
    }
}

#[test]
fn the_dash_after_a_generate_name_counts_towards_its_length() {
    for (letters, errors) in [(62, 0), (63, 1), (70, 1)] {
        let metadata = json!({"name": null, "generateName": "a".repeat(letters) + "-"});
        let played = World::new("", &[]).create(&sidecar_set("agent", json!({"metadata": metadata})));
        assert_eq!(played.errors().len(), errors, "{letters}");
    }
}

fn set_with(name: &str, spec: &str) -> Value {
    let mut set = sidecar_set(name, json!({"spec": {"containers": null}}));
    json_patch::merge(&mut set["spec"], &yaml(spec));
    set
}

fn paths_warned_by(rule: &str, played: &Played) -> Vec<String> {
    assert_eq!(played.errors(), [""; 0]);
    let findings = played.decision.findings.iter().filter(|finding| finding.rule == rule);
    findings.map(|finding| finding.path.to_string()).collect()
}

#[test]
fn names_that_meet_only_in_a_pod_draw_a_warning_in_either_order() {
    const HOT: &str =
        "{containers: [{name: a, image: a, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: e}}]}";
    let plain = |list: &str, name: &str| format!("{{{list}: [{{name: {name}, image: a}}]}}");
    for (first, second, collide) in [
        (plain("initContainers", "a"), plain("containers", "a"), true),
        (HOT.into(), plain("containers", "a-2"), true),
        (HOT.into(), plain("initContainers", "a-1"), true),
        (HOT.into(), plain("initContainers", "a"), false),
        (plain("containers", "a"), plain("containers", "a-1"), false),
    ] {
        for (stored, new) in [(&first, &second), (&second, &first)] {
            let played = World::new("", &[set_with("stored", stored)]).create(&set_with("new", new));
            let warned = paths_warned_by("kruise/sidecarset-container-names", &played);
            assert_eq!(warned.len(), usize::from(collide), "{new} beside {stored}");
        }
    }
}

#[test]
fn a_change_draws_a_warning_where_running_pods_will_not_get_it() {
    let world = World::new("", &[]);
    let spec = "{containers: [{name: a, image: 'a:1'}], initContainers: [{name: b, image: 'b:1'}]}";
    let old = world.create(&set_with("logs", spec)).object;
    let warned = |old: &Value, change: &str| {
        let mut new = old.clone();
        json_patch::merge(&mut new["spec"], &yaml(change));
        paths_warned_by("kruise/sidecarset-running-pods", &world.update(&new, old))
    };
    const NEW_ARGUMENT: &str = "{containers: [{name: a, image: 'a:1', args: [v]}]}";
    assert_eq!(warned(&old, "{containers: [{name: a, image: 'a:2'}]}"), [""; 0]);
    assert_eq!(warned(&old, NEW_ARGUMENT), ["spec.containers[0].args"]);
    assert_eq!(warned(&old, "{initContainers: [{name: b, image: 'b:2'}]}"), ["spec.initContainers[0].image"]);
    assert_eq!(warned(&old, "{imagePullSecrets: [{name: pull}]}"), ["spec.imagePullSecrets"]);
    for no_rollout in
        ["{spec: {updateStrategy: {type: NotUpdate}}}", "{status: {observedGeneration: 1, matchedPods: 0}}"]
    {
        let mut old = old.clone();
        json_patch::merge(&mut old, &yaml(no_rollout));
        assert_eq!(warned(&old, NEW_ARGUMENT), [""; 0], "{no_rollout}");
    }
}
