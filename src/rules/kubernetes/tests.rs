//! What a comparison with one API server's dry run cannot show: other clusters, other tools, and wicket's limits.

use serde_json::{Value, json};

use crate::admission::Severity;
use crate::testing::{Played, World, yaml};

const NOTHING: [&str; 0] = [];

fn create(object: &Value) -> Played {
    World::for_files("", &[]).create(object)
}

fn update(new: &Value, old: &Value) -> Played {
    World::for_files("", &[]).update(new, old)
}

fn patched(object: &Value, patch: &str) -> Value {
    let mut object = object.clone();
    json_patch::merge(&mut object, &yaml(patch));
    object
}

fn named(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}})
}

fn job(image: &str) -> Value {
    let pod = format!("{{restartPolicy: Never, containers: [{{name: app, image: '{image}'}}]}}");
    patched(&named("batch/v1", "Job"), &format!("spec: {{template: {{spec: {pod}}}}}"))
}

/// How many errors, warnings and skipped checks there are.
fn counts(played: &Played) -> [usize; 3] {
    [Severity::Error, Severity::Warning, Severity::Skipped].map(|severity| played.decision.with(severity).count())
}

#[test]
fn a_version_is_an_error_only_if_no_cluster_serves_it() {
    for (api_version, kind, expected, remedy) in [
        ("extensions/v1beta1", "Ingress", [1, 0, 0], "use networking.k8s.io/v1"),
        ("v1", "Deployment", [1, 0, 0], "use apps/v1"),
        ("autoscaling/v2beta2", "HorizontalPodAutoscaler", [1, 0, 0], "use autoscaling/v2"),
        ("policy/v1beta1", "PodSecurityPolicy", [1, 0, 0], "Pod Security admission"),
        ("apps.kruise.io/v1alpha1", "ClonSet", [1, 0, 0], "did you mean CloneSet?"),
        ("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", [0, 1, 0], "use flowcontrol.apiserver.k8s.io/v1"),
        ("app/v1", "Deployment", [0, 1, 0], "did you mean apps/v1?"),
        ("app.kruise.io/v1alpha1", "CloneSet", [0, 1, 0], "did you mean apps.kruise.io/v1alpha1?"),
        ("serving.knative.dev/v1", "Service", [0, 0, 0], ""),
        ("v1", "Config", [0, 0, 0], ""),
    ] {
        let played = create(&named(api_version, kind));
        assert_eq!(counts(&played), expected, "{api_version} {kind}");
        assert!([played.errors(), played.warnings()].concat().concat().contains(remedy), "{api_version} {kind}");
    }
}

#[test]
fn a_newer_field_and_any_status_pass() {
    let object = patched(&job("app:1"), "{spec: {template: {spec: {hostnameOverride: web}}}, status: {future: []}}");
    assert_eq!(counts(&create(&object)), [0, 0, 0]);
}

#[test]
fn a_required_field_is_a_warning_in_a_kind_with_no_rule_of_its_own() {
    let played = create(&named("node.k8s.io/v1", "RuntimeClass"));
    assert_eq!(played.errors(), NOTHING);
    assert_eq!(played.warnings(), ["handler: is missing, and the kind's schema requires it [kubernetes/structure]"]);
}

#[test]
fn an_object_that_its_tool_creates_again_may_change() {
    assert_eq!(counts(&update(&job("app:2"), &job("app:1"))), [1, 0, 0]);
    for annotation in [
        "helm.sh/hook: pre-upgrade",
        "argocd.argoproj.io/hook: PreSync",
        "argocd.argoproj.io/sync-options: 'Replace=true,Force=true'",
        "kustomize.toolkit.fluxcd.io/force: Enabled",
    ] {
        let new = patched(&job("app:2"), &format!("metadata: {{annotations: {{{annotation}}}}}"));
        assert_eq!(counts(&update(&new, &job("app:1"))), [0, 0, 0], "{annotation}");
    }
    let new = patched(&job("app:2"), "spec: {ttlSecondsAfterFinished: 60}");
    let old = patched(&job("app:1"), "spec: {ttlSecondsAfterFinished: 60}");
    assert_eq!(counts(&update(&new, &old)), [0, 1, 0]);
}

#[test]
fn the_change_that_mends_a_refused_manifest_is_not_denied() {
    assert_eq!(counts(&update(&job("app:1"), &job(""))), [0, 1, 0]);
}

#[test]
fn what_the_cluster_added_to_the_old_object_is_no_change() {
    let stored = patched(
        &job("app:1"),
        "{metadata: {uid: u}, spec: {completions: 1, parallelism: 1, completionMode: NonIndexed,
          selector: {matchLabels: {controller-uid: u}},
          template: {metadata: {labels: {controller-uid: u, job-name: web}}, spec: {dnsPolicy: ClusterFirst}}}}",
    );
    assert_eq!(counts(&update(&job("app:1"), &stored)), [0, 0, 0]);
    let claim = patched(
        &named("v1", "PersistentVolumeClaim"),
        "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
    );
    let stored = patched(&claim, "{metadata: {uid: u}, spec: {volumeName: disk, storageClassName: standard}}");
    assert_eq!(counts(&update(&claim, &stored)), [0, 0, 0]);
}

#[test]
fn an_update_keeps_a_default_that_followed_from_another_field() {
    let pod =
        |container: &str| patched(&named("v1", "Pod"), &format!("spec: {{containers: [{{name: app, {container}}}]}}"));
    assert_eq!(update(&pod("image: 'web:1'"), &pod("image: web")).errors(), NOTHING);
    assert_eq!(update(&pod("image: 'web:1', imagePullPolicy: IfNotPresent"), &pod("image: web")).errors().len(), 1);

    for mode in ["Indexed", "NonIndexed"] {
        let old = patched(&job("web:1"), &format!("spec: {{completionMode: {mode}}}"));
        let new = patched(&old, "spec: {parallelism: 3}");
        assert_eq!(update(&new, &old).errors(), NOTHING);
        assert!(!update(&new, &patched(&old, "spec: {completions: 5}")).decision.is_allowed());
    }
}

#[test]
fn a_runtime_class_takes_a_finalizer_with_no_domain() {
    let class = patched(&named("node.k8s.io/v1", "RuntimeClass"), "{metadata: {finalizers: [keep]}, handler: runc}");
    assert_eq!(create(&class).errors(), NOTHING);
}

#[test]
fn the_last_day_of_the_year_9999_is_a_time() {
    for (time, errors) in [("9999-12-31T23:59:59Z", 0), ("9999-12-32T00:00:00Z", 1)] {
        let taints = format!("spec: {{taints: [{{key: a, effect: NoExecute, timeAdded: '{time}'}}]}}");
        assert_eq!(create(&patched(&named("v1", "Node"), &taints)).errors().len(), errors, "{time}");
    }
}

#[test]
fn a_pod_is_judged_after_defaults_that_a_template_does_not_get() {
    let errors_in_pod_and_job = |patch: &str| {
        let mut job = job("web:1");
        job["spec"]["template"] = patched(&job["spec"]["template"], patch);
        let pod = patched(&named("v1", "Pod"), &job["spec"]["template"].to_string());
        [pod, job].map(|object| create(&object).errors().len())
    };
    let profile = "{metadata: {annotations: {container.apparmor.security.beta.kubernetes.io/app: unconfined}},
        spec: {securityContext: {appArmorProfile: {type: RuntimeDefault}}}}";
    assert_eq!(errors_in_pod_and_job(profile), [0, 1]);
    let ports = "spec: {hostNetwork: true, containers: [
        {name: a, image: a, ports: [{containerPort: 80}]}, {name: b, image: b, ports: [{containerPort: 80}]}]}";
    assert_eq!(errors_in_pod_and_job(ports), [1, 0]);
    let in_init_container = "spec: {hostNetwork: true,
        initContainers: [{name: a, image: a, ports: [{containerPort: 80}, {containerPort: 80}]}]}";
    assert_eq!(errors_in_pod_and_job(in_init_container), [1, 0]);
}

#[test]
fn a_volume_that_a_claim_template_replaces_is_not_checked() {
    for (volume, errors) in [("data", 0), ("other", 1)] {
        let spec = format!(
            "spec: {{selector: {{matchLabels: {{app: web}}}},
              volumeClaimTemplates: [{{metadata: {{name: data}},
                spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}],
              template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: app, image: web}}],
                volumes: [{{name: {volume}, persistentVolumeClaim: {{claimName: ''}}}}]}}}}}}"
        );
        assert_eq!(create(&patched(&named("apps/v1", "StatefulSet"), &spec)).errors().len(), errors, "{volume}");
    }
}

#[test]
fn no_finding_quotes_a_secret() {
    let secret = patched(
        &named("v1", "Secret"),
        "{type: kubernetes.io/dockerconfigjson, data: {a: hunter2!, b: 7654321}, stringData: {.dockerconfigjson: hunter2}}",
    );
    let errors = create(&secret).errors();
    assert_eq!(errors.len(), 3, "{errors:?}");
    assert!(!errors.concat().contains("hunter2") && !errors.concat().contains("7654321"), "{errors:?}");
}

/// A cluster with the kind Queue, whose `spec` has `schema`.
fn with_queues(schema: &str) -> World {
    with_root_schema(&format!("{{type: object, properties: {{spec: {schema}}}}}"))
}

fn with_root_schema(schema: &str) -> World {
    let crd = yaml(&format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: queues.example.com}},
           spec: {{group: example.com, scope: Namespaced, names: {{kind: Queue, plural: queues}}, versions: [{{
             name: v1, served: true, storage: true,
             schema: {{openAPIV3Schema: {schema}}}}}]}}}}"
    ));
    World::for_files("", &[crd])
}

fn queue(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Queue", "metadata": {"name": "web"}, "spec": spec})
}

fn with_rule(rule: &str) -> World {
    with_queues(&format!("{{type: array, items: {{type: integer}}, x-kubernetes-validations: [{{rule: \"{rule}\"}}]}}"))
}

#[test]
fn a_crd_decides_which_versions_are_served() {
    let object = patched(&queue(json!({})), "apiVersion: example.com/v2");
    let errors = with_queues("{type: object}").create(&object).errors();
    assert_eq!(errors, ["apiVersion: is not a version that the kind's CRD serves; use v1 [kubernetes/api-version]"]);
}

#[test]
fn a_rule_that_cannot_be_evaluated_is_skipped() {
    let numbers = queue((0..200).collect());
    let nested = format!("{}1{} == 2", "(".repeat(2000), ")".repeat(2000));
    let chained = format!("{}1 == 0", "1+".repeat(2000));
    let costly = "self.all(a, self.all(b, self.all(c, a + b + c < 0)))";
    for rule in ["unheardOf(self)", "self.size( >", "self.size()", "1 / 0 == 1", costly, &nested, &chained] {
        assert_eq!(counts(&with_rule(rule).create(&numbers)), [0, 0, 1], "{rule:.60}");
    }
    assert_eq!(counts(&with_rule("self.all(a, a < 199)").create(&numbers)), [1, 0, 0]);
}

/// The counts for a queue whose `spec` is `value`, under `rule`. The schema takes a value of any type.
fn counts_under(rule: &str, value: Value) -> [usize; 3] {
    let schema = json!({"x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-validations": [{"rule": rule}]});
    counts(&with_queues(&schema.to_string()).create(&queue(value)))
}

#[test]
fn an_optional_field_is_absent_at_any_level() {
    for rule in [
        "self.?tls.?mode.hasValue()",
        "self.?tls.mode.orValue('') == 'strict'",
        "has(self.?tls.mode)",
        "self.?tls.?mode == optional.of('strict')",
        "optional.none() != self.?tls.mode",
        "[?self.?tls['mode']].size() == 1",
    ] {
        assert_eq!(counts_under(rule, json!({"tls": {"mode": "strict"}})), [0, 0, 0], "{rule}");
        assert_eq!(counts_under(rule, json!({"tls": {}})), [1, 0, 0], "{rule}");
        assert_eq!(counts_under(rule, json!({})), [1, 0, 0], "{rule}");
    }
}

#[test]
fn an_optional_field_can_be_immutable() {
    for rule in [
        json!({"rule": "self.?size == oldSelf.?size"}),
        json!({"rule": "(has(self.a) ? self.?a : self.?size) == (has(oldSelf.a) ? oldSelf.?a : oldSelf.?size)"}),
        json!({"rule": "[?self.?size].first() == [?oldSelf.?size].last()"}),
        json!({"rule": "!oldSelf.hasValue() || oldSelf.size == self.?size", "optionalOldSelf": true}),
    ] {
        let schema = json!({"x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-validations": [rule]});
        let world = with_queues(&schema.to_string());
        let specs = [json!({}), json!({"size": 1}), json!({"size": 2})];
        for new in &specs {
            for old in &specs {
                let errors = usize::from(new != old);
                assert_eq!(counts(&world.update(&queue(new.clone()), &queue(old.clone()))), [errors, 0, 0], "{rule}");
            }
        }
    }
}

#[test]
fn a_rule_that_holds_only_in_the_api_servers_interpreter_is_skipped() {
    for (rule, text) in [
        ("url(self).getPort() == '443'", "https://a.b:443"),
        (r"!self.matches('^\\w+$')", "é"),
        (r#"self.contains('\"')"#, "a\""),
        ("self.split('').size() == 2", "ab"),
        ("self.replace('a', 'b', -1) == 'bb'", "aa"),
        ("string(duration(self)) == '3600s'", "1h"),
        ("timestamp(self).getHours() == 8", "2024-03-05T10:00:00+02:00"),
        ("!format.uri().validate(self).hasValue()", "/a"),
        ("!format.dns1123Subdomain().validate(self).hasValue()", &"a".repeat(70)),
        ("semver(self).compareTo(semver('1.2.3')) == 0", "1.2.3+x"),
    ] {
        assert_eq!(counts_under(rule, text.into()), [0, 0, 1], "{rule}");
    }
    assert_eq!(counts_under(r"!self.matches('^\\w+$')", "e".into()), [1, 0, 0]);
}

#[test]
fn a_rule_that_reads_the_status_is_skipped_on_an_update() {
    let rule = "self.spec == oldSelf.spec || has(oldSelf.status)";
    let world = with_root_schema(&format!(
        "{{type: object, properties: {{spec: {{type: integer}}}}, x-kubernetes-validations: [{{rule: '{rule}'}}]}}"
    ));
    assert_eq!(counts(&world.update(&queue(2.into()), &queue(1.into()))), [0, 0, 1]);
}

#[test]
fn an_object_that_has_repeats_already_may_gain_more() {
    let world = with_queues("{type: array, items: {type: array, items: {type: integer}, x-kubernetes-list-type: set}}");
    let new = queue(json!([[1, 1], [2, 2]]));
    assert_eq!(counts(&world.update(&new, &queue(json!([[1, 1]])))), [0, 2, 0]);
    assert_eq!(counts(&world.update(&new, &queue(json!([[1]])))), [2, 0, 0]);
}

#[test]
fn an_update_is_excused_the_faults_that_it_leaves_alone() {
    let world = with_queues(
        "{type: object, properties: {size: {type: integer, maximum: 5}, note: {type: string},
          name: {type: string, x-kubernetes-validations: [{rule: self != 'old'}]}}}",
    );
    let old = queue(json!({"size": 9, "name": "old"}));
    assert_eq!(counts(&world.update(&patched(&old, "spec: {note: new}"), &old)), [0, 2, 0]);
    assert_eq!(counts(&world.update(&patched(&old, "spec: {size: 8}"), &old)), [1, 0, 1]);
}

#[test]
fn a_pattern_that_wicket_cannot_apply_is_skipped() {
    let world = with_queues(r"{type: string, pattern: '^\pL+$'}");
    assert_eq!(counts(&world.create(&queue(json!("Größe")))), [0, 0, 1]);
    assert_eq!(counts(&world.create(&queue(json!("a1")))), [1, 0, 0]);
    assert_eq!(counts(&with_queues("{type: string, pattern: '(?=a)'}").create(&queue(json!("b")))), [0, 0, 1]);
}

#[test]
fn a_missing_key_is_named_only_if_the_rule_spells_it_out() {
    let warnings_of = |rule: &str| {
        let world = with_queues(&format!(
            "{{type: object, x-kubernetes-validations: [{{rule: '{rule}'}}],
              properties: {{token: {{type: string}}, users: {{type: object, additionalProperties: {{type: integer}}}}}}}}"
        ));
        world.create(&queue(json!({"token": "hunter2", "users": {"guest": 1}}))).warnings().concat()
    };
    let computed = warnings_of("self.users[self.token] > 0");
    assert!(computed.contains("lacks a key") && !computed.contains("hunter2"), "{computed}");
    let spelled_out = warnings_of("self.users.admin > 0");
    assert!(spelled_out.contains(r#"has no "admin""#), "{spelled_out}");
}
