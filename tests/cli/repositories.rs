//! Repositories as people keep them: several environments, charts, and changes to files that were already broken.

use serde_json::json;

use crate::{BAD_CLONE_SET, GOOD_CLONE_SET, namespace, protected, wicket, workload};

#[test]
fn each_environment_is_compared_with_itself() {
    let old = [("old/prod.yaml", workload("CloneSet", "prod")), ("old/test.yaml", workload("CloneSet", "test"))];
    let same = [("new/prod.yaml", workload("CloneSet", "prod")), ("new/test.yaml", workload("CloneSet", "test"))];
    assert_eq!(wicket("check new --old old -o json", &[old, same].concat()).findings(), [""; 0]);

    let files = [
        ("old/prod/shop.yaml", protected("shop")),
        ("old/test/shop.yaml", namespace("shop")),
        ("new/test/shop.yaml", namespace("shop")),
    ];
    for paths in ["new --old old", "new/test --old old/prod --old old/test"] {
        let report = wicket(&format!("check {paths} -o json"), &files).json();
        let results = report["results"].as_array().unwrap().iter();
        assert_eq!(
            json!(Vec::from_iter(results.map(|result| [&result["file"], &result["operation"], &result["allowed"]]))),
            json!([["new/test/shop.yaml", "UPDATE", true], ["old/prod/shop.yaml", "DELETE", false]])
        );
    }
    let annotations = wicket("check new --old old -o github", &files).stdout;
    assert!(annotations.starts_with("::error file=new/prod/shop.yaml,title=protection/always::"), "{annotations}");
}

#[test]
fn state_comes_from_the_nearest_folder() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}},
        spec: {containers: [{name: web, image: 'web:1'}]}}";
    let set = |tag: &str| {
        format!(
            "{{apiVersion: apps.kruise.io/v1beta1, kind: SidecarSet, metadata: {{name: logs}},
            spec: {{selector: {{matchLabels: {{app: web}}}}, containers: [{{name: logs, image: 'logs:{tag}'}}]}}}}"
        )
    };
    let files = [
        ("m/a/apps/pod.yaml", pod.into()),
        ("m/a/system/set.yaml", set("a")),
        ("m/b/pod.yaml", pod.into()),
        ("m/c/own.yaml", format!("{pod}\n---\n{}", set("own"))),
        ("m/c/pod/pod.yaml", pod.into()),
        ("m/c/set.yaml", set("c")),
        ("m/d/pod.yaml", pod.into()),
        ("m/set.yaml", set("shared")),
    ];
    let report = wicket("check m --diff -o json", &files).json();
    let pods = report["results"].as_array().unwrap().iter().filter(|result| result["kind"] == "Pod");
    let tags = pods.map(|pod| pod["diff"].as_str().unwrap().split("logs:").nth(1).unwrap().lines().next().unwrap());
    assert_eq!(Vec::from_iter(tags.map(|tag| tag.trim_end_matches('"'))), ["a", "shared", "own", "c", "shared"]);
}

#[test]
fn an_object_or_a_key_twice_draws_a_warning() {
    let twice = [namespace("shop"), namespace("other"), namespace("shop")].join("---\n");
    assert_eq!(wicket("check - -o json", &[("-", twice)]).findings(), ["shop warning files/repeated-object 9"]);
    let yaml = "kind: List\napiVersion: v1\nitems:\n- &a {apiVersion: v1, kind: Namespace, metadata: {name: a}}\n\
        - <<: *a\n  metadata:\n    name: c\n    name: b\n";
    assert_eq!(wicket("check - -o json", &[("-", yaml)]).findings(), ["b warning files/repeated-key 8"]);
    let json =
        "{\"apiVersion\": \"v1\", \"kind\": \"Namespace\",\n\"metadata\": {\"name\": \"a:\\\":\",\n\"name\": \"b\"}}";
    assert_eq!(wicket("check - -o json", &[("-", json)]).findings(), ["b warning files/repeated-key 3"]);
}

#[test]
fn a_renderer_that_failed_is_no_change() {
    let files = [("m/web.yaml", GOOD_CLONE_SET), ("-", "---\n# Nothing.\n")];
    for arguments in ["- --old m", "m --old -", "- m", "m --old absent"] {
        assert_eq!(wicket(&format!("check {arguments}"), &files).code, 2, "{arguments}");
    }
    assert_eq!(wicket("check /dev/stdin --old m", &files).code, 2);
    assert_eq!(wicket("check m --old /dev/null", &files).code, 0);
    assert_eq!(wicket("check - --old m --skip-non-manifests", &files).code, 0);
}

#[test]
fn a_broken_old_file_does_not_fail_the_change_that_mends_it() {
    let ran = wicket("check new --old old -o json", &[("old/web.yaml", "a: ["), ("new/web.yaml", GOOD_CLONE_SET)]);
    assert_eq!((ran.code, &ran.json()["notes"][0]["file"]), (0, &json!("old/web.yaml")));
}

#[test]
fn only_changed_reports_what_the_change_brought() {
    let (whitelist, sidecar_set) =
        include_str!("../../examples/kruise/metadata-whitelist/good.yaml").split_once("---\n").unwrap();
    let old =
        [("web.yaml", BAD_CLONE_SET), ("broken.yaml", "a: ["), ("set.yaml", sidecar_set), ("list.yaml", whitelist)];
    let check = |name: &str, text: &str| {
        let mut files = Vec::from_iter(
            old.iter().flat_map(|(name, text)| [(format!("old/{name}"), *text), (format!("new/{name}"), *text)]),
        );
        files.extend([(format!("new/{name}"), text), ("state.yaml".into(), "")]);
        let files = Vec::from_iter(files.iter().map(|(name, text)| (name.as_str(), text)));
        wicket("check new --old old --only-changed --state state.yaml -o json", &files)
    };
    let unchanged = check("web.yaml", &format!("# A comment.\n{BAD_CLONE_SET}"));
    assert_eq!((unchanged.code, unchanged.json()), (0, json!({"results": []})));
    let worse = check("web.yaml", &BAD_CLONE_SET.replacen("spec:\n", "spec:\n  replicas: -1\n", 1));
    assert_eq!(worse.findings(), ["web error kruise/cloneset-spec 5"]);
    let elsewhere = check("list.yaml", &whitelist.replace("^log", "^trace")).findings().concat();
    assert!(elsewhere.contains("error kruise/metadata-whitelist"), "{elsewhere}");
    assert_eq!(check("broken.yaml", "b: [").code, 2);
}

#[test]
fn what_is_excluded_is_neither_read_nor_deleted() {
    let files = [
        ("new/web.yaml", GOOD_CLONE_SET.into()),
        ("new/apps/vendor/broken.yaml", "a: [".into()),
        ("old/apps/vendor/shop.yaml", protected("shop")),
    ];
    for glob in ["vendor", "vendor/", "**/vendor/**", "apps/*", "new/apps/vendor", "./new/apps/**/*.yaml"] {
        assert_eq!(wicket(&format!("check new --old old --exclude {glob}"), &files).code, 0, "{glob}");
    }
    for (glob, code) in [("broken.yaml", 1), ("apps/*.yaml", 2), ("[", 2)] {
        assert_eq!(wicket(&format!("check new --old old --exclude {glob}"), &files).code, code, "{glob}");
    }
}

#[test]
fn a_charts_templates_are_passed_over_and_hide_only_their_own_objects() {
    let files = [
        ("new/chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}".into()),
        ("new/chart/templates/a.yaml", protected("{{ .Values.name }}")),
        ("new/chart/templates/more/b.yaml", "{{- if .Values.on }}".into()),
        ("old/chart/templates/a.yaml", protected("kept")),
        ("old/shop.yaml", protected("shop")),
    ];
    let ran = wicket("check new --old old -o json", &files);
    assert_eq!((ran.code, ran.findings()), (1, vec!["shop error protection/always 1".into()]));
    assert_eq!(ran.json()["notes"].as_array().unwrap().len(), 1);
    assert_eq!(wicket("check new/chart/templates/a.yaml", &files).code, 2);
}

#[test]
fn what_is_never_pruned_is_not_deleted() {
    let removing = |annotation: &str, prune: bool| {
        let flux = format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: apps}},
            spec: {{path: ./apps, prune: {prune}}}}}"
        );
        let shop = protected("shop").replace("labels:", &format!("annotations: {{{annotation}}}, labels:"));
        let files = [("old/apps/shop.yaml", shop), ("old/flux/apps.yaml", flux.clone()), ("new/flux/apps.yaml", flux)];
        wicket("check new --old old -o json", &files).findings().remove(0)
    };
    for (annotation, prune) in [
        ("argocd.argoproj.io/sync-options: 'ServerSideApply=true, Prune=false'", true),
        ("kustomize.toolkit.fluxcd.io/prune: disabled", true),
        ("", false),
    ] {
        assert_eq!(removing(annotation, prune), "shop note files/not-pruned null");
    }
    for annotation in
        ["", "argocd.argoproj.io/sync-options: Delete=false", "kustomize.toolkit.fluxcd.io/prune: enabled"]
    {
        assert_eq!(removing(annotation, true), "shop error protection/always 1");
    }
}

#[test]
fn a_deployers_path_starts_at_the_root_of_the_tree() {
    let removing = |fields: &str| {
        let flux = format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: apps}},
            spec: {{prune: false, {fields}}}}}"
        );
        let files = [
            ("old/apps/shop.yaml", protected("shop")),
            ("old/prod/apps/flux.yaml", flux.clone()),
            ("new/prod/apps/flux.yaml", flux),
        ];
        wicket("check new --old old", &files).code
    };
    let own = "sourceRef: {kind: GitRepository, name: flux-system}";
    assert_eq!(removing("path: ./apps"), 0);
    assert_eq!(removing(own), 0);
    assert_eq!(removing(&format!("path: ./, {own}")), 0);
    assert_eq!(removing("path: ./, sourceRef: {kind: OCIRepository, name: operator}"), 1);
}

#[test]
fn a_deployers_path_is_not_looked_for_outside_its_repository() {
    let flux = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
        spec: {path: ./dev, prune: false}}";
    let files = [
        ("old/gitops/dev/shop.yaml", protected("shop")),
        ("old/gitops/flux/apps.yaml", flux.into()),
        ("new/gitops/flux/apps.yaml", flux.into()),
    ];
    assert_eq!(wicket("check new --old old", &files).code, 0);
    let beside_another = [("old/.git", String::new()), ("dev/notes.txt", String::new())];
    assert_eq!(wicket("check new --old old", &[&files[..], &beside_another].concat()).code, 0);
}

#[test]
fn gardenlets_configuration_is_found_in_its_config_map() {
    let rendered = "\
apiVersion: v1
kind: ConfigMap
metadata: {name: gardenlet-configmap, namespace: garden}
data:
  config.yaml: |
    apiVersion: gardenlet.config.gardener.cloud/v1alpha1
    kind: GardenletConfiguration
    seedConfig:
      metadata: {name: one}
      spec:
        networks:
          pods: 10.0.0.0/33
";
    let findings = wicket("check - -o json", &[("-", rendered)]).findings();
    assert!(findings.contains(&" error gardener/seed-networks 12".into()), "{findings:?}");
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_searched_once() {
    let folder = tempfile::tempdir().unwrap();
    for level in 0..60 {
        let here = folder.path().join(format!("d{level:02}"));
        std::fs::create_dir(&here).unwrap();
        for side in ["a", "b"] {
            std::os::unix::fs::symlink(format!("../d{:02}", (level + 1) % 60), here.join(side)).unwrap();
        }
    }
    let file = folder.path().join("d59/shop.yaml");
    std::fs::write(&file, namespace("shop")).unwrap();
    let report = wicket(&format!("check {} -o json", folder.path().display()), &[("-", "")]).json();
    assert_eq!((report["results"].as_array().unwrap().len(), &report["results"][0]["file"]), (1, &json!(file)));
}

#[test]
fn aliases_are_bounded_for_the_whole_input() {
    let wide = format!("a: &a [{}]\nb: [{}]\n", "x,".repeat(999), "*a,".repeat(900));
    let report = wicket("check - --skip-non-manifests -o json", &[("-", [wide.as_str(); 50].join("---\n"))]).json();
    let errors = report["errors"].as_array().unwrap();
    assert_eq!((errors.len(), &errors[0]["line"]), (48, &json!(8)));
}

#[test]
fn namesakes_that_kustomize_puts_in_different_namespaces_are_different_objects() {
    let moving_to = |namespace: &str| {
        let files = [
            ("old/a/web.yaml", workload("Deployment", "a")),
            ("old/a/kustomization.yaml", "{resources: [web.yaml], namespace: a}".into()),
            ("new/b/web.yaml", workload("Deployment", "b")),
            ("new/b/kustomization.yaml", format!("{{resources: [web.yaml], namespace: {namespace}}}")),
        ];
        wicket("check new --old old", &files).code
    };
    assert_eq!([moving_to("a"), moving_to("b")], [1, 0]);
}

#[test]
fn flux_replaces_what_it_is_told_to_force_unless_that_is_protected() {
    let changing = |force: bool, labels: &str| {
        let web =
            |app: &str| workload("Deployment", app).replace("name: web", &format!("name: web, labels: {{{labels}}}"));
        let flux = format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {{path: apps, force: {force}}}}}"
        );
        wicket(
            "check new --old old",
            &[("old/apps/web.yaml", web("a")), ("new/apps/web.yaml", web("b")), ("new/flux.yaml", flux)],
        )
        .code
    };
    assert_eq!(
        [changing(false, ""), changing(true, ""), changing(true, "policy.kruise.io/delete-protection: Always")],
        [1, 0, 1]
    );
}

/// The exit status for a Deployment `web` with -1 replicas, under a kustomization that also has `fields`.
fn check_bad_replicas_under(fields: &str) -> i32 {
    let files = [
        ("app/web.yaml", workload("Deployment", "web") + "  replicas: -1\n"),
        ("app/kustomization.yaml", format!("{{resources: [web.yaml], {fields}}}")),
        ("outside.yaml", "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}".into()),
    ];
    wicket("check app", &files).code
}

#[test]
fn a_patch_that_does_not_exist_hides_no_error() {
    for (path, code) in [("typo.yaml", 1), ("../outside.yaml", 0), ("https://example.com/a.yaml", 0), ("${A}.yaml", 0)]
    {
        assert_eq!(check_bad_replicas_under(&format!("patchesStrategicMerge: ['{path}']")), code, "{path}");
        assert_eq!(check_bad_replicas_under(&format!("patches: [{{path: '{path}'}}]")), code, "{path}");
    }
}

#[test]
fn a_longer_name_means_an_object_only_if_it_may_be_renamed() {
    for (more, code) in [("namespace: shop", 1), ("nameSuffix: hook", 0), ("transformers: [suffix.yaml]", 0)] {
        let fields = format!("replicas: [{{name: webhook, count: 1}}], {more}");
        assert_eq!(check_bad_replicas_under(&fields), code, "{more}");
    }
    assert_eq!(check_bad_replicas_under("replicas: [{name: web, count: 1}]"), 0);
    let deletion = "patches: [{patch: '{$patch: delete, kind: Deployment, metadata: {name: webhook}}'}]";
    assert_eq!(check_bad_replicas_under(deletion), 1);
    for (kind, code) in [("Service", 1), ("Deployment", 0)] {
        let unread = format!("{{path: 'https://example.com/a.yaml', target: {{kind: {kind}, name: db}}}}");
        let fields = format!("replicas: [{{name: webhook, count: 1}}], patches: [{unread}]");
        assert_eq!(check_bad_replicas_under(&fields), code, "{kind}");
    }
}

#[test]
fn a_json_patch_opens_only_the_fields_that_it_changes() {
    for (step, code) in [
        ("{op: test, path: /spec/replicas, value: -1}", 1),
        ("{op: copy, from: /spec/replicas, path: /metadata/generation}", 1),
        ("{op: move, from: /spec/replicas, path: /metadata/generation}", 0),
        ("{op: replace, path: /spec/replicas, value: 1}", 0),
    ] {
        let fields = format!("patches: [{{patch: '[{step}]', target: {{kind: Deployment}}}}]");
        assert_eq!(check_bad_replicas_under(&fields), code, "{step}");
    }
}
