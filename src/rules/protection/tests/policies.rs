//! Policies, unlocks and the second person.

use super::*;
use crate::registration::rbac::permissions;
use crate::registration::webhooks;
use crate::rules::Phase;
use crate::testing::Restricted;

const DATA: &str = "protect:
  - {name: data, resources: [persistentvolumeclaims, widgets.example.com], reason: 'order `history`',
     namespaceSelector: {matchLabels: {env: prod}}}";
const LEDGERS: &str = "protect:
  - {name: ledgers, resources: [configmaps], selector: {matchLabels: {kind: ledger}}, secondPerson: true,
     namespaceSelector: {matchLabels: {env: prod}}}";

fn prod() -> Value {
    with(namespace(None), "metadata: {labels: {env: prod}}")
}

fn ledger() -> Value {
    with(config_map(None), "metadata: {labels: {kind: ledger}}")
}

fn unlocked_by(object: Value, user: &str) -> Value {
    with(unlocked_for(object, 5), &format!("metadata: {{annotations: {{wicket.internal/unlocked-by: '{user}'}}}}"))
}

#[test]
fn a_policy_keeps_an_object_and_what_holds_it() {
    let widget = with(object("example.com/v1", "Widget", "a", None), "metadata: {namespace: default}");
    let state = [prod(), claim("data", None), widget.clone()];
    for doomed in [claim("data", None), widget, prod(), crd(None)] {
        let errors = world(DATA, &state).delete(&doomed).errors();
        assert!(errors[0].contains(r#" by the policy "data" ("order 'history'")"#), "{errors:?}");
    }
    assert!(world(DATA, &[namespace(None)]).delete(&claim("data", None)).decision.is_allowed());
    assert!(world(DATA, &state).delete(&owned_by(claim("web-scratch", None), "v1 Pod web")).decision.is_allowed());
}

#[test]
fn the_mode_of_the_policy_rule_holds_on_every_route() {
    let world = world(&format!("{DATA}\nrules: {{protection/policy: warn}}"), &[prod(), claim("data", None)]);
    for doomed in [claim("data", None), prod()] {
        let played = world.delete(&doomed);
        assert!(played.decision.is_allowed() && played.warnings()[0].contains("by the policy"));
    }
}

#[test]
fn objects_that_only_warn_do_not_hide_one_that_denies() {
    let mut state = Vec::from_iter((0..9).map(|number| claim(&format!("a{number}"), None)));
    state.extend([prod(), claim("z", Some("Always"))]);
    let errors = world(&format!("{DATA}\nrules: {{protection/policy: warn}}"), &state).delete(&prod()).errors();
    assert!(errors[0].contains(r#"holds PersistentVolumeClaim "z", which is"#));
}

#[test]
fn only_a_near_time_unlocks() {
    let world = world("maxUnlock: 30m", &[]);
    let always = || config_map(Some("Always"));
    let is_allowed = |object: Value| world.delete(&object).decision.is_allowed();
    assert_eq!([-1, 29, 31].map(|minutes| is_allowed(unlocked_for(always(), minutes))), [false, true, false]);
    assert!(!is_allowed(with(always(), "metadata: {annotations: {wicket.internal/unlock-until: 'true'}}")));
    assert_eq!(world.delete(&unlocked_for(always(), 5)).decision.annotations[0].0, "deleted-under-unlock");
    assert_eq!(world.update(&unlocked_for(always(), 5), &always()).decision.annotations[0].0, "unlocked");

    let far = unlocked_for(always(), 31);
    assert!(world.update(&far, &always()).errors()[0].contains("is more than 30m ahead"));
    assert!(world.update(&far, &far).decision.is_allowed());
}

#[test]
fn the_unlock_of_a_namespace_covers_policies_to_the_end_and_no_label() {
    let open = unlocked_for(prod(), 5);
    assert!(world(DATA, &[open.clone(), claim("data", None)]).delete(&open).decision.is_allowed());
    assert!(!world(DATA, &[open.clone(), claim("data", Some("Always"))]).delete(&open).decision.is_allowed());

    let finishes = |began_minutes_ago| {
        let began = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(began_minutes_ago);
        let terminating = with(unlocked_for(prod(), -10), &format!("metadata: {{deletionTimestamp: '{began:.0}'}}"));
        world(DATA, &[terminating]).delete(&claim("data", None)).decision.is_allowed()
    };
    assert_eq!([20, 5, 200].map(finishes), [true, false, false]);
}

#[test]
fn whoever_unlocks_cannot_go_ahead_by_any_route() {
    let open = unlocked_by(ledger(), "ana");
    let world = world(LEDGERS, &[prod(), open.clone()]);
    let relabelled = with(open.clone(), "metadata: {labels: {kind: null}}");
    let allowed = |user| {
        let requests =
            [by(user, None, Some(&open)), by(user, None, Some(&prod())), by(user, Some(&relabelled), Some(&open))];
        requests.map(|request| world.play(request).decision.is_allowed())
    };
    assert_eq!(allowed("ana"), [false; 3]);
    assert_eq!(allowed("system:serviceaccount:kube-system:generic-garbage-collector"), [false; 3]);
    assert_eq!(allowed("ben"), [true; 3]);

    let unrecorded = unlocked_for(ledger(), 5);
    assert!(!world.play(by("ben", None, Some(&unrecorded))).decision.is_allowed());
}

#[test]
fn a_denial_asks_for_a_second_person_only_if_the_policy_has_one() {
    let asks = |config, object: Value| {
        let errors = world(config, &[prod()]).play(by("ana", None, Some(&object))).errors();
        errors[0].contains("needs one person to unlock and another to go ahead")
    };
    assert!(asks(LEDGERS, ledger()));
    assert!(asks(LEDGERS, unlocked_by(ledger(), "ana")));
    assert!(!asks(DATA, claim("data", None)));
}

#[test]
fn a_namespace_leaves_a_second_person_policy_only_under_anothers_unlock() {
    let leaves = |user, old: Value| {
        let new = with(old.clone(), "metadata: {labels: {env: null}}");
        world(LEDGERS, &[]).play(by(user, Some(&new), Some(&old))).decision.is_allowed()
    };
    assert!(!leaves("ben", prod()) && !leaves("ana", unlocked_by(prod(), "ana")));
    assert!(leaves("ben", unlocked_by(prod(), "ana")));
}

#[test]
fn a_namespace_that_a_policy_on_namespaces_does_not_select_may_leave_it() {
    let leaves = |old: Value| {
        let new = with(old.clone(), "metadata: {labels: {env: null}}");
        let world = world(&LEDGERS.replace("configmaps", "namespaces"), &[]);
        world.play(by("ana", Some(&new), Some(&old))).decision.is_allowed()
    };
    assert!(leaves(prod()));
    assert!(!leaves(with(prod(), "metadata: {labels: {kind: ledger}}")));
}

#[test]
fn only_a_controller_may_adopt_a_pod_out_of_a_second_person_policy() {
    let world = world("protect: [{name: a, resources: [pods], secondPerson: true}]", &[]);
    let pod = object("v1", "Pod", "db-0", None);
    let adopted = owned_by(pod.clone(), "apps/v1 StatefulSet db");
    let users = [
        "system:serviceaccount:kube-system:statefulset-controller",
        "system:serviceaccount:kruise-system:kruise-manager",
        "ana",
    ];
    let allowed = users.map(|user| world.play(by(user, Some(&adopted), Some(&pod))).decision.is_allowed());
    assert_eq!(allowed, [true, true, false]);
}

#[test]
fn an_owners_delete_notes_the_unlock_that_it_used_though_another_kind_cannot_be_listed() {
    let in_default = |object: Value| with(object, "metadata: {namespace: default}");
    let owner = with(in_default(object("apps/v1", "StatefulSet", "db", None)), "metadata: {uid: db}");
    let dependent = unlocked_by(owned_by(in_default(ledger()), "apps/v1 StatefulSet db"), "ana");
    let world = world(LEDGERS, &[prod(), owner.clone(), dependent]);
    let cluster = Restricted::new(&world.cluster, |kind| if kind.plural == "services" { broken(kind) } else { None });
    let mut request = by("ben", None, Some(&owner));
    let decision = Rehearsal::new(&world.policy, &cluster).play(&mut request).now_or_never().unwrap();
    assert!(decision.is_allowed() && decision.findings[0].problem.contains("etcd is down"));
    assert!(format!("{:?}", decision.annotations).contains("deleted-under-unlock"));
}

#[test]
fn the_record_of_who_unlocked_is_always_true() {
    let world = world(LEDGERS, &[prod()]);
    let record = |new: &Value, old: Option<&Value>| {
        let played = world.play(by("ana", Some(new), old));
        if !played.decision.is_allowed() {
            return None;
        }
        Some(played.object["metadata"]["annotations"]["wicket.internal/unlocked-by"].clone())
    };
    let forged = unlocked_by(ledger(), "ben");
    assert_eq!(record(&forged, None), Some(json!("ana")));
    assert_eq!(record(&forged, Some(&ledger())), Some(json!("ana")));

    let with_record =
        |user| with(forged.clone(), &format!("metadata: {{annotations: {{wicket.internal/unlocked-by: {user}}}}}"));
    assert_eq!(record(&forged, Some(&with_record("ana"))), None);
    assert_eq!(record(&with_record("null"), Some(&forged)), Some(json!("ben")));
    let relocked = with(forged.clone(), "metadata: {annotations: {wicket.internal/unlock-until: null}}");
    assert_eq!(record(&relocked, Some(&forged)), Some(Value::Null));
}

#[test]
fn a_policy_is_one_webhook_and_one_list() {
    let names = |config| {
        Vec::from_iter(webhooks(&policy(config), Phase::Validate).into_iter().map(|hook| hook["name"].clone()))
    };
    let mut added = names(DATA);
    added.retain(|name| !names("").contains(name));
    assert_eq!(added, ["data.policy.protection.wicket.internal"]);

    let may_list_secrets = |more: &str| {
        let policy = policy(&format!("protect: [{{name: keys, resources: [secrets]{more}}}]"));
        permissions(&policy, "wicket").iter().any(|permission| permission.resource == "secrets")
    };
    assert!(!may_list_secrets("") && may_list_secrets(", listSecrets: true"));
}

#[test]
fn a_mistake_in_a_policy_is_refused_with_its_line() {
    for (entry, words) in [
        ("{name: first, resources: [secrets]}", "two policies are named"),
        ("{name: Data, resources: [secrets]}", "the policy name"),
        ("{name: a, resources: []}", "at least one resource"),
        ("{name: a, resources: [pvc]}", "did you mean persistentvolumeclaims?"),
        ("{name: a, resources: [PersistentVolumeClaim]}", "did you mean persistentvolumeclaims?"),
        ("{name: a, resources: [statefulsets]}", "did you mean statefulsets.apps?"),
        ("{name: a, resources: [deployment.apps]}", "did you mean deployments.apps?"),
        ("{name: a, resources: [deployments.v1.apps]}", "not the full name"),
        ("{name: a, resources: ['*']}", "not the full name"),
        ("{name: a, resources: [endpoints]}", "follow their Service"),
        ("{name: a, resources: [secrets], level: Cascading}", "Cascading applies only"),
        ("{name: a, resources: [secrets], level: Often}", "neither Always nor"),
        ("{name: a, resources: [secrets], selector: {env: prod}}", "selector: env"),
        ("{name: a, resources: [secrets], secondperson: true}", "secondperson"),
    ] {
        let text = format!(
            "protect:\n  - {{name: first, resources: [secrets]}}\n  - {entry}\n  - {{name: z, resources: [pods]}}"
        );
        let error = Config::parse(text.as_bytes()).unwrap_err();
        assert!(error.contains(words) && error.contains("line 3"), "{entry}: {error}");
    }
}

/// Deletes `object` as `user`, in a cluster that cannot list pods.
fn is_allowed_unsearched(config: &str, user: &str, object: &Value) -> bool {
    let fault = |kind: Resource<'_>| if kind.plural == "pods" { broken(kind) } else { None };
    let world = world(config, &[]);
    let cluster = Restricted::new(&world.cluster, fault);
    Rehearsal::new(&world.policy, &cluster).play(&mut by(user, None, Some(object))).now_or_never().unwrap().is_allowed()
}

#[test]
fn a_failed_search_for_a_policy_keeps_only_the_namespaces_that_it_selects() {
    let config =
        "protect: [{name: a, resources: [pods], namespaceSelector: {matchLabels: {env: prod}}, secondPerson: true}]";
    assert!(is_allowed_unsearched(config, "ana", &namespace(None)));
    assert!(!is_allowed_unsearched(config, "ana", &prod()));
    let users = ["ana", "system:serviceaccount:kube-system:generic-garbage-collector", "ben"];
    assert_eq!(
        users.map(|user| is_allowed_unsearched(config, user, &unlocked_by(prod(), "ana"))),
        [false, false, true]
    );
}

#[test]
fn a_custom_kind_that_a_policy_names_is_covered_as_an_owner() {
    let widget = with(object("example.com/v1", "Widget", "db", None), "metadata: {namespace: default, uid: db}");
    let world = world(DATA, &[prod(), owned_by(claim("data", None), "example.com/v1 Widget db")]);
    assert!(world.delete(&unlocked_for(widget, 5)).errors()[0].ends_with("[protection/dependents]"));
}
