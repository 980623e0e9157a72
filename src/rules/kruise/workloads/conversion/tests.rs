use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::PROGRESSIVE;
use crate::rules::kruise::convert;

const ALPHA: &str = "apps.kruise.io/v1alpha1";
const BETA: &str = "apps.kruise.io/v1beta1";

fn converted(object: &Value, versions: &[&str]) -> Value {
    let mut object = object.clone();
    for version in versions {
        convert(&mut object, version).unwrap();
    }
    object
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[ -~]{0,8}".prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map("[a-z]{1,4}", inner, 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// An object with all of `required`, some of `optional`, and some fields that neither version has.
fn fields(required: &'static str, optional: &'static str) -> impl Strategy<Value = Value> {
    let required: Vec<_> =
        required.split_whitespace().map(|name| (Just(name), (0..99).prop_map(Value::from))).collect();
    let optional: Vec<_> = optional.split_whitespace().map(|name| option::of((Just(name), any_json()))).collect();
    (required, optional, btree_map("future[A-Z]", any_json(), 0..3)).prop_map(|(required, optional, unknown)| {
        let known = required.into_iter().chain(optional.into_iter().flatten());
        known.map(|(name, value)| (name.to_owned(), value)).chain(unknown).collect()
    })
}

prop_compose! {
    /// A StatefulSet with only the fields that both versions hold.
    fn stateful_set()(
        metadata in fields("", "name labels annotations finalizers"),
        spec in fields("", "replicas selector template volumeClaimTemplates serviceName podManagementPolicy \
                            updateStrategy revisionHistoryLimit"),
        status in fields("replicas readyReplicas availableReplicas currentReplicas updatedReplicas",
                         "observedGeneration currentRevision updateRevision collisionCount conditions labelSelector"),
    ) -> Value {
        json!({"kind": "StatefulSet", "metadata": metadata, "spec": spec, "status": status})
    }
}

prop_compose! {
    /// One DaemonSet, in `v1alpha1` and in `v1beta1`.
    fn daemon_set()(
        annotations in fields("", ""),
        mut spec in fields("", "selector template minReadySeconds burstReplicas revisionHistoryLimit lifecycle"),
        mut rolling in fields("", "maxUnavailable maxSurge selector partition paused"),
        rolling_type in "Standard|InPlaceIfPossible",
        status in fields("currentNumberScheduled numberMisscheduled desiredNumberScheduled numberReady \
                          updatedNumberScheduled", "observedGeneration numberAvailable collisionCount conditions"),
        revision in option::of("[a-f0-9]{6}"),
        progressive in option::of("true|false|True"),
    ) -> (Value, Value) {
        rolling["rollingUpdateType"] = rolling_type.into();
        spec["updateStrategy"] = json!({"rollingUpdate": rolling});
        let mut alpha = json!({
            "kind": "DaemonSet", "metadata": {"annotations": annotations}, "spec": spec, "status": status,
        });
        if let Some(value) = &progressive { alpha["metadata"]["annotations"][PROGRESSIVE] = json!(value); }
        let mut beta = alpha.clone();
        alpha["apiVersion"] = ALPHA.into();
        beta["apiVersion"] = BETA.into();
        if let Some(revision) = revision {
            alpha["status"]["daemonSetHash"] = json!(revision);
            beta["status"]["updateRevision"] = json!(revision);
        }
        if progressive.as_deref() == Some("true") {
            beta["spec"]["scaleStrategy"] = json!({"partitionedScaling": true});
        }
        (alpha, beta)
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn a_stateful_set_survives_a_round_trip(mut object in stateful_set()) {
        for (from, to) in [(ALPHA, BETA), (BETA, ALPHA)] {
            object["apiVersion"] = from.into();
            prop_assert_eq!(&converted(&object, &[to, from]), &object);
        }
    }

    #[test]
    fn a_stateful_set_loses_only_what_v1alpha1_cannot_hold(mut object in stateful_set(), newer in any_json()) {
        object["apiVersion"] = BETA.into();
        let mut rich = object.clone();
        for name in "reserveOrdinals ordinals scaleStrategy lifecycle persistentVolumeClaimRetentionPolicy \
                     volumeClaimUpdateStrategy".split_whitespace() {
            rich["spec"][name] = newer.clone();
        }
        for name in ["updatedReadyReplicas", "updatedAvailableReplicas", "volumeClaims"] {
            rich["status"][name] = newer.clone();
        }
        prop_assert_eq!(converted(&rich, &[ALPHA, BETA]), object);
    }

    #[test]
    fn a_daemon_set_survives_a_round_trip((alpha, beta) in daemon_set()) {
        prop_assert_eq!(&converted(&alpha, &[BETA]), &beta);
        prop_assert_eq!(&converted(&beta, &[ALPHA]), &alpha);
    }

    #[test]
    fn no_object_makes_it_panic(mut object in fields("", "metadata spec status"), kind in "StatefulSet|DaemonSet") {
        for (from, to) in [(ALPHA, BETA), (BETA, ALPHA)] {
            object["kind"] = json!(kind);
            object["apiVersion"] = json!(from);
            let mut result = object.clone();
            match convert(&mut result, to) {
                Ok(()) => prop_assert_eq!(&result["apiVersion"], to),
                Err(problem) => prop_assert!(problem.ends_with("must be an object")),
            }
        }
    }
}

#[test]
fn partitioned_scaling_goes_down_as_an_annotation_and_comes_back() {
    let beta =
        json!({"apiVersion": BETA, "kind": "DaemonSet", "spec": {"scaleStrategy": {"partitionedScaling": true}}});
    let alpha = converted(&beta, &[ALPHA]);
    assert_eq!((&alpha["metadata"], &alpha["spec"]), (&json!({"annotations": {PROGRESSIVE: "true"}}), &json!({})));
    assert_eq!(alpha["status"]["numberReady"], 0);
    assert_eq!(converted(&alpha, &[BETA])["spec"], beta["spec"]);
}

#[test]
fn surging_goes_up_as_standard() {
    let strategy = json!({"type": "OnDelete", "rollingUpdate": {"rollingUpdateType": "Surging"}});
    let alpha = json!({"apiVersion": ALPHA, "kind": "DaemonSet", "spec": {"updateStrategy": strategy}});
    let rolling = &converted(&alpha, &[BETA])["spec"]["updateStrategy"]["rollingUpdate"];
    assert_eq!(rolling, &json!({"rollingUpdateType": "Standard"}));
}
