//! Owners and volumes.

use super::*;
use crate::engine::Engine;
use crate::rules::Survey;
use crate::testing::Restricted;

fn workload(kind: &str, name: &str) -> Value {
    let api_version = if kind.ends_with("Job") { "batch/v1" } else { "apps/v1" };
    with(object(api_version, kind, name, None), &format!("metadata: {{uid: {name}}}"))
}

fn volume(label: Option<&str>, policy: &str) -> Value {
    let spec =
        format!("{{persistentVolumeReclaimPolicy: {policy}, claimRef: {{namespace: default, name: data, uid: u1}}}}");
    with(object("v1", "PersistentVolume", "disk", label), &format!("{{spec: {spec}, status: {{phase: Bound}}}}"))
}

fn bound(label: Option<&str>) -> Value {
    with(claim("data", label), "{metadata: {uid: u1}, spec: {volumeName: disk}}")
}

#[test]
fn an_owner_is_kept_by_what_the_garbage_collector_would_take() {
    let job = owned_by(workload("Job", "run"), "batch/v1 CronJob nightly");
    let report = owned_by(config_map(Some("Always")), "batch/v1 Job run");
    let cron_job = workload("CronJob", "nightly");
    let errors = world("", &[job.clone(), report.clone()]).delete(&cron_job).errors();
    assert!(errors[0].contains(r#"deleting CronJob "nightly" would take ConfigMap "settings""#), "{errors:?}");

    let mut shared = report.clone();
    let other = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "web"});
    shared["metadata"]["ownerReferences"].as_array_mut().unwrap().push(other);
    let is_allowed = |state: &[Value]| world("", state).delete(&cron_job).decision.is_allowed();
    assert!(is_allowed(&[job.clone(), shared.clone(), workload("Deployment", "web")]));
    assert!(!is_allowed(&[job.clone(), shared]));
    let mut stale = with(report.clone(), "metadata: {name: earlier}");
    stale["metadata"]["ownerReferences"][0]["uid"] = "an-earlier-run".into();
    assert!(!is_allowed(&[job.clone(), stale, report.clone()]));
    assert!(is_allowed(&[job, unlocked_for(report, 5)]));
}

#[test]
fn a_delete_that_orphans_passes() {
    let is_allowed = |owner: Value, options: &str| {
        let reference = format!("{} {} db", owner["apiVersion"].as_str().unwrap(), owner["kind"].as_str().unwrap());
        let mut request = by("dev", None, Some(&owner));
        request.options = serde_json::from_value(yaml(options)).unwrap();
        world("", &[owned_by(claim("data", Some("Always")), &reference)]).play(request).decision.is_allowed()
    };
    let set = || workload("StatefulSet", "db");
    assert!(is_allowed(set(), "{propagationPolicy: Orphan}") && is_allowed(set(), "{orphanDependents: true}"));
    assert!(is_allowed(with(set(), "metadata: {finalizers: [orphan]}"), "{}"));
    assert!(!is_allowed(set(), "{}") && !is_allowed(set(), "{propagationPolicy: Foreground}"));
    assert!(is_allowed(workload("Job", "db"), "{}"));
    assert!(!is_allowed(workload("Job", "db"), "{propagationPolicy: Background}"));
}

#[test]
fn a_search_for_dependents_that_fails_only_warns() {
    let played = delete_in(&Restricted::new(&world("", &[]).cluster, broken), &workload("Deployment", "web"));
    assert!(played.decision.is_allowed());
    assert_eq!(played.warnings(), ["could not be checked: etcd is down [protection/dependents]"]);
}

#[test]
fn a_volume_keeps_its_claim_and_all_that_would_take_the_claim() {
    let always = Some("Always");
    let claim = owned_by(bound(None), "apps/v1 StatefulSet db");
    let takers = [claim.clone(), namespace(None), workload("StatefulSet", "db")];
    let allowed = |config, volume: Value| {
        let world = world(config, &[volume, claim.clone()]);
        takers.each_ref().map(|taker| world.delete(taker).decision.is_allowed())
    };
    assert_eq!(allowed("", volume(always, "Delete")), [false; 3]);
    assert_eq!(allowed("", volume(always, "Recycle")), [false; 3]);
    assert_eq!(allowed("protect: [{name: disks, resources: [persistentvolumes]}]", volume(None, "Delete")), [false; 3]);
    assert_eq!(allowed("", volume(always, "Retain")), [true; 3]);
    assert_eq!(allowed("", unlocked_for(volume(always, "Delete"), 5)), [true; 3]);
    assert_eq!(allowed("", with(volume(always, "Delete"), "spec: {claimRef: {uid: earlier}}")), [true; 3]);
    for mode in ["off", "warn"] {
        let world = world(&format!("rules: {{protection/volume: {mode}}}"), &[volume(always, "Delete"), claim.clone()]);
        assert!(takers.iter().all(|taker| world.delete(taker).decision.is_allowed()));
    }
}

#[test]
fn a_pending_claim_does_not_hide_the_one_that_is_bound_to_its_volume() {
    let pending = |name| with(claim(name, None), "{metadata: {uid: u2}, spec: {volumeName: disk}}");
    let bound = owned_by(bound(None), "apps/v1 StatefulSet db");
    let world = world("", &[volume(Some("Always"), "Delete"), pending("copy"), bound, pending("restored")]);
    for taker in [namespace(None), workload("StatefulSet", "db")] {
        let errors = world.delete(&taker).errors();
        assert!(errors.iter().any(|error| error.contains(r#"PersistentVolume "disk""#)), "{errors:?}");
    }
}

#[test]
fn a_claim_keeps_its_volume_and_a_volume_its_reclaim_policy() {
    let always = Some("Always");
    assert!(world("", &[bound(always)]).delete(&volume(None, "Retain")).errors()[0].contains("is bound to"));
    assert!(world("", &[bound(None)]).delete(&volume(None, "Retain")).decision.is_allowed());
    let is_allowed = |new, old| world("", &[]).update(&new, &old).decision.is_allowed();
    assert!(!is_allowed(volume(always, "Delete"), volume(always, "Retain")));
    assert!(!is_allowed(volume(None, "Delete"), volume(always, "Retain")));
    assert!(is_allowed(volume(always, "Retain"), volume(always, "Delete")));
    assert!(is_allowed(volume(always, "Delete"), volume(None, "Delete")));

    let released = |label| with(volume(label, "Delete"), "status: {phase: Released}");
    assert!(world("", &[]).update(&released(always), &released(None)).warnings()[0].contains("its claim is gone"));
}

#[test]
fn a_volume_that_cannot_be_read_keeps_its_claim_unless_rbac_hides_it() {
    let objects = &world("", &[]).cluster;
    assert!(!delete_in(&Restricted::new(objects, broken), &bound(None)).decision.is_allowed());
    let hidden = delete_in(&Restricted::new(objects, forbidden), &bound(None));
    assert!(hidden.decision.is_allowed() && hidden.warnings()[0].contains("was not checked for protection"));
}

#[test]
fn a_scale_down_is_warned_of_however_its_claims_are_protected() {
    let set = with(
        workload("StatefulSet", "db"),
        "spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete},
                volumeClaimTemplates: [{metadata: {name: data}}]}",
    );
    let warns = |config, state: &[Value], set: &Value| !world(config, state).create(set).warnings().is_empty();
    assert!(!warns("", &[claim("data-db-other-0", Some("Always"))], &set));
    assert!(warns("", &[claim("data-db-3", Some("Always"))], &set));
    assert!(warns("protect: [{name: data, resources: [persistentvolumeclaims]}]", &[], &set));
    assert!(warns("", &[], &with(set, &format!("spec: {{selector: {{matchLabels: {{{LABEL}: Always}}}}}}"))));
}

#[test]
fn a_label_that_comes_after_the_delete_of_the_claim_draws_a_warning() {
    let going = with(bound(None), "metadata: {deletionTimestamp: '2025-01-01T00:00:00Z'}");
    let label =
        |claim| world("", &[claim]).update(&volume(Some("Always"), "Delete"), &volume(None, "Delete")).warnings();
    assert!(label(going)[0].contains("to Retain at once"));
    assert_eq!(label(bound(None)), [""; 0]);
}

#[test]
fn the_way_past_a_volume_under_a_policy_is_its_own_unlock() {
    let world =
        world("protect: [{name: disks, resources: [persistentvolumes]}]", &[volume(None, "Delete"), bound(None)]);
    assert!(world.delete(&namespace(None)).errors()[0].contains("`kubectl annotate persistentvolume/disk "));
}

#[test]
fn an_unprotected_holder_is_reported_as_pending_only_once_it_is_due_for_collection() {
    let warning = |holder: &Value, owner: &str, state: &[Value]| {
        let World { policy, cluster } = world("", state);
        let engine = Engine { policy: &policy, cluster: &cluster, writes: false, deadline: None };
        let mut request = Request::for_change(Some(document(&owned_by(holder.clone(), owner))), None);
        let mut decision = Decision::default();
        engine.survey(Survey::of_objects, &mut request, &mut decision).now_or_never().unwrap();
        let warnings = Played { decision, object: Value::Null }.warnings();
        warnings.into_iter().find(|warning| warning.contains("is kept only by wicket"))
    };
    let is_reported = |holder: &Value, owner: &str, state: &[Value]| warning(holder, owner, state).is_some();
    let parent = "v1 Namespace parent";
    let unserved = "example.com/v1 Tenant bank";
    let terminating =
        [with(namespace(None), "metadata: {name: parent, uid: parent, deletionTimestamp: '2025-01-01T00:00:00Z'}")];
    let in_foreground = [with(terminating[0].clone(), "metadata: {finalizers: [foregroundDeletion]}")];
    for holder in [namespace, crd] {
        assert!(warning(&holder(None), parent, &[]).unwrap().contains("is gone"));
        assert!(warning(&holder(None), parent, &in_foreground).unwrap().contains("is being deleted"));
        assert!(!is_reported(&holder(None), parent, &terminating));
        assert!(!is_reported(&holder(None), unserved, &[]));
        assert!(is_reported(&holder(Some("Always")), parent, &terminating));
    }
}
