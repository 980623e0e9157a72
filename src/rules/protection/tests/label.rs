use super::*;
use crate::admission::Severity;
use crate::engine::rehearsal::snapshot;
use crate::registration::webhooks;
use crate::rules::Phase;
use crate::testing::{Restricted, without_times};

#[test]
fn only_what_controllers_discard_inherits_the_label() {
    let always = Some("Always");
    let managed = "metadata: {labels: {endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}";
    let slice = || object("discovery.k8s.io/v1", "EndpointSlice", "a", always);
    let workflow = || controlled(object("argoproj.io/v1alpha1", "Workflow", "a", always));
    let is_allowed = |config, object: Value| world(config, &[]).delete(&object).decision.is_allowed();
    for disposable in [
        controlled(object("v1", "Pod", "a", always)),
        controlled(object("cert-manager.io/v1", "CertificateRequest", "a", always)),
        object("v1", "Endpoints", "a", always),
        with(slice(), managed),
        owned_by(claim("web-scratch", always), "v1 Pod web"),
        owned_by(claim("web-0-scratch", always), "v1 Pod web-0"),
        owned_by(claim("web-web", always), "v1 Pod web"),
    ] {
        assert!(is_allowed("", disposable.clone()), "{disposable}");
    }
    for owned in [
        controlled(config_map(always)),
        workflow(),
        owned_by(claim("data-db-0", always), "v1 Pod db-0"),
        owned_by(claim("db-0-data-db-0", always), "v1 Pod db-0"),
        owned_by(claim("db-data", always), "apps/v1 StatefulSet db"),
    ] {
        assert!(!is_allowed("", owned.clone()), "{owned}");
        assert!(is_allowed("rules: {protection/owned: off}", owned.clone()), "{owned}");
    }
    assert!(!is_allowed("", slice()));
    for kinds in ["[workflows.argoproj.io]", "[Workflow.argoproj.io]", "[{apiVersion: argoproj.io/v1, kind: Workflow}]"]
    {
        assert!(world(&format!("disposableKinds: {kinds}"), &[]).delete(&workflow()).decision.is_allowed());
    }
}

#[test]
fn a_key_that_is_nearly_the_labels_draws_a_warning() {
    let warns = |key: &str| {
        let object = with(config_map(None), &format!("metadata: {{labels: {{{key}: Always}}}}"));
        !world("", &[]).create(&object).warnings().is_empty()
    };
    for near in ["policy.kruise.io/deletion-protection", "policy.kruise.io/delete_protection", "delete-protection"] {
        assert!(warns(near), "{near}");
    }
    assert!(warns("apps.kruise.io/delete-protection") && warns("policy.kriuse.io/delete-protection"));
    assert!(!warns("example.com/delete-protection") && !warns("policy.kruise.io/other"));
}

#[test]
fn an_enforced_removal_names_who_may_lift_and_lets_a_controller_adopt() {
    let config = "rules: {protection/label-removal: enforce, protection/owned: off}
exemptions: [{groups: [platform], rules: [protection/label-removal]}]";
    let world = world(config, &[]);
    let always = claim("data-db-0", Some("Always"));
    let mut through_status = by("dev", Some(&claim("data-db-0", None)), Some(&always));
    through_status.sub_resource = "status".into();
    let refused = world.play(through_status);
    assert!(refused.errors()[0].contains(r#"only the group "platform" may lift it"#));
    assert!(refused.decision.annotations.is_empty());

    assert!(
        world.play(by("dev", Some(&unlocked_for(always.clone(), 5)), Some(&always))).errors()[0]
            .contains("only the group")
    );

    let adopted = owned_by(always.clone(), "apps/v1 StatefulSet db");
    let adopt = |user| world.play(by(user, Some(&adopted), Some(&always))).decision.is_allowed();
    assert!(adopt("system:serviceaccount:kube-system:statefulset-controller") && !adopt("dev"));
}

#[test]
fn a_controller_may_release_a_pod_whose_label_is_then_partial() {
    let world = world("rules: {protection/partial-label: enforce}", &[]);
    let orphan = object("v1", "Pod", "db-0", Some("Always"));
    let owned = owned_by(orphan.clone(), "apps/v1 StatefulSet db");
    let release = |user| world.play(by(user, Some(&orphan), Some(&owned))).decision.is_allowed();
    assert!(release("system:serviceaccount:kube-system:generic-garbage-collector") && !release("dev"));
}

#[test]
fn a_kind_of_the_same_name_in_another_group_is_an_ordinary_kind() {
    let world = world("", &[]);
    let is_allowed = |object: Value| world.delete(&object).decision.is_allowed();
    assert!(!is_allowed(controlled(object("example.com/v1", "Job", "a", Some("Always")))));
    assert!(is_allowed(object("example.com/v1", "Deployment", "a", Some("Cascading"))));
    assert!(!is_allowed(object("example.com/v1", "Endpoints", "a", Some("Always"))));
}

#[test]
fn absent_replicas_are_what_the_cluster_would_store() {
    let world = world("", &[]);
    let errors = |api_version, kind| world.delete(&object(api_version, kind, "a", Some("Cascading"))).errors();
    assert!(errors("apps/v1", "Deployment")[0].contains("still has 1 replica;"));
    assert_eq!(errors("apps.kruise.io/v1alpha1", "UnitedDeployment"), [""; 0]);
}

#[test]
fn files_alone_deny_what_the_label_decides_and_skip_the_rest() {
    let nothing = snapshot(&policy(""), [], false).now_or_never().unwrap();
    for always in [namespace(Some("Always")), crd(Some("Always")), config_map(Some("Always"))] {
        assert!(delete_in(&nothing, &always).errors()[0].ends_with("[protection/always]"));
    }
    let decision = delete_in(&nothing, &namespace(Some("Cascading"))).decision;
    assert!(decision.is_allowed() && decision.with(Severity::Skipped).count() == 2);

    let one = snapshot(&policy(""), [&document(&config_map(Some("Always")))], false).now_or_never().unwrap();
    assert!(delete_in(&one, &namespace(None)).errors()[0].contains(r#"holds ConfigMap "settings", which is"#));
}

#[test]
fn a_failed_lookup_denies_but_for_an_unlabelled_crd_that_rbac_hides() {
    let objects = &world("", &[]).cluster;
    let forbidden = Restricted::new(objects, forbidden);
    let broken = Restricted::new(objects, broken);
    let hidden = delete_in(&forbidden, &crd(None));
    assert!(hidden.decision.is_allowed());
    assert!(hidden.warnings()[0].contains("not searched for protected objects: wicket is not permitted to list"));
    for denied in [
        delete_in(&forbidden, &crd(Some("Cascading"))),
        delete_in(&forbidden, &namespace(None)),
        delete_in(&broken, &crd(None)),
        delete_in(&broken, &namespace(None)),
    ] {
        assert!(denied.errors()[0].starts_with("could not be checked"));
    }
    assert!(delete_in(&broken, &crd(None)).errors()[0].contains("destroys every object that wicket could not see"));
    for holder in [crd(None), namespace(None)] {
        let unlocked = delete_in(&broken, &unlocked_for(holder, 5));
        assert!(unlocked.decision.is_allowed() && unlocked.warnings()[0].contains("goes although etcd is down"));
    }
}

#[test]
fn a_holder_that_is_being_deleted_needs_no_lookup() {
    for holder in [namespace(None), namespace(Some("Cascading")), crd(None), crd(Some("Always"))] {
        let terminating = with(holder, "metadata: {deletionTimestamp: '2025-01-01T00:00:00Z'}");
        let objects = world("", &[]).cluster;
        let cluster = Restricted::new(&objects, broken);
        assert!(delete_in(&cluster, &terminating).decision.findings.is_empty());
    }
}

#[test]
fn a_crd_that_serves_no_version_cannot_be_searched() {
    let unserved = |label| world("", &[]).delete(&with(crd(label), "spec: {versions: [{name: v1, storage: true}]}"));
    assert!(unserved(None).decision.is_allowed() && unserved(None).warnings()[0].contains("serves no version"));
    assert!(unserved(Some("Cascading")).errors()[0].contains("serve one first"));
}

#[test]
fn a_denial_names_three_objects_and_the_command_for_them() {
    let widgets = [("a", "east"), ("b$", "east"), ("c", "west"), ("d", "west")].map(|(name, namespace)| {
        with(object("example.com/v1", "Widget", name, Some("Always")), &format!("metadata: {{namespace: {namespace}}}"))
    });
    insta::assert_snapshot!(without_times(&world("", &widgets).delete(&crd(None)).errors().join("\n")), @r#"CustomResourceDefinition "widgets.example.com" holds Widget "a" in "east", Widget "b$" in "east", Widget "c" in "west" and more, which are protected from deletion; to unlock, run `kubectl annotate -n east widget.example.com/a 'widget.example.com/b$' --overwrite wicket.internal/unlock-until=TIME && kubectl annotate -n west widget.example.com/c --overwrite wicket.internal/unlock-until=TIME`, or to lift the protection, run `kubectl label -n east widget.example.com/a 'widget.example.com/b$' policy.kruise.io/delete-protection- && kubectl label -n west widget.example.com/c policy.kruise.io/delete-protection-` [protection/crd-contents]"#);
}

#[test]
fn the_configuration_chooses_the_kinds_that_are_searched() {
    let secret = object("v1", "Secret", "a", Some("Always"));
    let secrets = "searchedKinds: [{apiVersion: v1, kind: Secret}]\nrules: {protection/memory: off}";
    let world = world(secrets, &[secret.clone(), config_map(Some("Always"))]);
    let cluster = Restricted::new(&world.cluster, |_| None);
    let mut request = Request::for_change(None, Some(document(&namespace(None))));
    let decision = Rehearsal::new(&world.policy, &cluster).play(&mut request).now_or_never().unwrap();
    assert!(decision.findings[0].problem.contains(r#"holds Secret "a", which is"#));
    assert_eq!(world.create(&secret).warnings(), [""; 0]);
    assert!(world.create(&config_map(Some("Always"))).warnings()[0].contains("not in searchedKinds"));
}

#[test]
fn advice_comes_when_the_label_is_written_and_not_with_every_write() {
    let world = world("", &[]);
    let pod = |label| object("v1", "Pod", "a", label);
    let owned = |label| controlled(pod(label));
    assert!(world.update(&pod(Some("Always")), &pod(None)).warnings()[0].contains("PodDisruptionBudget"));
    assert!(world.update(&owned(Some("Always")), &owned(None)).warnings()[0].contains("inherited from Job"));
    assert!(world.update(&pod(Some("yes")), &pod(Some("yes"))).warnings()[0].contains("neither Always nor"));
    assert!(world.delete(&config_map(Some("Cascading"))).warnings()[0].contains("does not apply"));
    for quiet in [
        world.create(&owned(Some("Always"))),
        world.create(&config_map(Some("Always"))),
        world.update(&pod(Some("always")), &pod(Some("Always"))),
        world.update(&owned(Some("Always")), &owned(Some("Always"))),
        world.update(&namespace(Some("Always")), &namespace(Some("Cascading"))),
        world.delete(&owned(Some("Always"))),
    ] {
        assert_eq!(quiet.warnings(), [""; 0]);
    }
}

#[test]
fn every_way_of_lifting_a_protection_is_audited() {
    let world = world("", &[]);
    let always = config_map(Some("Always"));
    for (new, old) in [
        (config_map(None), always.clone()),
        (config_map(Some("false")), always.clone()),
        (owned_by(claim("web-a", Some("Always")), "v1 Pod web"), claim("web-a", Some("Always"))),
        (namespace(Some("Cascading")), namespace(Some("Always"))),
        (config_map(None), config_map(Some("true"))),
    ] {
        let played = world.update(&new, &old);
        let [("protection-lifted", change)] = played.decision.annotations.as_slice() else { panic!("{new}") };
        assert!(played.decision.is_allowed());
        assert!(played.warnings().contains(&format!("{change} [protection/label-removal]")));
    }
}

#[test]
fn enforced_advice_leaves_a_way_out_of_a_void_label() {
    let world = world("rules: {protection/void-label: enforce, protection/label-removal: enforce}", &[]);
    let void = config_map(Some("true"));
    let none = config_map(None);
    assert!(!world.create(&void).decision.is_allowed());
    assert!(!world.update(&none, &config_map(Some("Always"))).decision.is_allowed());
    for played in [world.update(&void, &void), world.update(&none, &void), world.delete(&void)] {
        assert!(played.decision.is_allowed());
    }
}

#[test]
fn only_what_destroys_registers_fail_closed() {
    let closed = |config| {
        let all = webhooks(&policy(config), Phase::Validate).into_iter();
        let closed = Vec::from_iter(all.filter(|webhook| webhook["failurePolicy"] == "Fail"));
        let mut rules = closed.iter().flat_map(|webhook| webhook["rules"].as_array().unwrap());
        assert!(
            rules.all(
                |rule| rule["operations"] == json!(["DELETE"]) || rule["resources"] == json!(["persistentvolumes"])
            )
        );
        Vec::from_iter(
            closed.iter().map(|webhook| webhook["name"].as_str().unwrap().replace(".protection.wicket.internal", "")),
        )
    };
    let all = ["labelled", "own-namespace", "owned", "reclaim-changes", "unlabelled", "unlabelled-crds", "volumes"];
    assert_eq!(closed(""), all);
    let labels_only = "rules: {protection/namespace-contents: warn, protection/crd-contents: warn, \
                       protection/owned: off, protection/volume: off}";
    assert_eq!(closed(labels_only), ["labelled", "own-namespace"]);
}

#[test]
fn the_gate_does_not_free_wickets_own_namespace() {
    let world = World::new("ResourcesDeletionProtection=false", &[]);
    assert!(!world.delete(&object("v1", "Namespace", "wicket-system", None)).decision.is_allowed());
    assert!(world.delete(&namespace(Some("Always"))).decision.is_allowed());
}
