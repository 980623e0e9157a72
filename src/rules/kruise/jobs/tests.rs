//! What the recorded cases cannot show: warnings, messages, exact stored values and repeated calls.

use serde_json::{Value, json};

use crate::rules::kruise::test_support::{GATES, assert_only, object};
use crate::testing::{World, yaml};

#[test]
fn an_empty_list_of_nodes_is_stored_only_where_kruise_stores_it() {
    let stored = |selector: Value, is_defaulted: bool| {
        let mut spec = json!({"images": ["shop"], "selector": selector, "completionPolicy": {"type": "Always"}});
        if is_defaulted {
            spec["pullPolicy"] = json!({"timeoutSeconds": 60, "backoffLimit": 1});
        }
        World::new(GATES, &[]).create(&object("ImageListPullJob", spec)).object["spec"]["selector"].take()
    };
    assert_eq!(stored(json!({"names": []}), false), json!({"names": []}));
    assert_eq!(stored(json!({"names": []}), true), json!({"names": []}));
    assert_eq!(stored(json!({"names": [], "matchLabels": {"a": "b"}}), true), json!({"matchLabels": {"a": "b"}}));
}

#[test]
fn a_list_warns_of_what_its_pulls_will_be_denied() {
    let world = World::new(GATES, &[]);
    for (fault, path) in
        [("parallelism: 10%", "parallelism"), ("completionPolicy: {activeDeadlineSeconds: 599}", "activeDeadline")]
    {
        let list = world.create(&object("ImageListPullJob", yaml(&format!("{{images: [shop], {fault}}}"))));
        assert_eq!(list.errors(), [""; 0]);
        assert_only(list.warnings(), path);
        assert_only(world.create(&object("ImagePullJob", yaml(&format!("{{image: shop, {fault}}}")))).errors(), path);
    }
}

#[test]
fn a_cron_job_that_can_never_run_is_admitted_with_a_warning() {
    let pods = yaml("spec: {restartPolicy: Never, containers: [{name: tidy, image: tidy}]}");
    let job = json!({"schedule": "@daily", "template": {"jobTemplate": {"spec": {"template": pods}}}});
    let world = World::new("", &[]);
    let job = object("AdvancedCronJob", job);
    assert_eq!(world.create(&job).warnings(), [""; 0]);
    for (pointer, value, warning) in [
        ("/spec/schedule", "0 0 30 2 *", "never comes due"),
        ("/metadata/name", &"n".repeat(53), "keep it to 52 characters"),
        ("/spec/template/jobTemplate/spec/template/spec/restartPolicy", "Always", "must be Never or OnFailure"),
    ] {
        let mut job = job.clone();
        *job.pointer_mut(pointer).unwrap() = value.into();
        let played = world.create(&job);
        assert_eq!(played.errors(), [""; 0]);
        assert_only(played.warnings(), warning);
    }
}

#[test]
fn the_dash_after_a_job_s_generate_name_counts_towards_its_length() {
    let errors = |letters: usize| {
        let pods = yaml("spec: {restartPolicy: Never, containers: [{name: tidy, image: tidy}]}");
        let mut job = object("BroadcastJob", json!({"template": pods}));
        job["metadata"] = json!({"generateName": format!("{}-", "a".repeat(letters))});
        World::new("", &[]).create(&job).errors()
    };
    assert_eq!(errors(62), [""; 0]);
    assert_only(errors(63), "at most 63 characters");
}
