//! Fields that something else will write: variables, SOPS and Kustomize.

use crate::{wicket, workload};

/// The path of each error and warning.
fn faults(arguments: &str, files: &[(&str, String)]) -> Vec<String> {
    let report = wicket(&format!("check {arguments} -o json"), files).json();
    assert!(report["errors"].is_null(), "{report}");
    let findings =
        report["results"].as_array().unwrap().iter().flat_map(|result| result["findings"].as_array().unwrap());
    let faults = findings.filter(|finding| finding["severity"] == "error" || finding["severity"] == "warning");
    faults.map(|finding| finding["path"].as_str().unwrap().to_owned()).collect()
}

const NONE: [&str; 0] = [];

#[test]
fn a_variable_is_unknown_and_hides_no_other_fault() {
    for kind in ["CloneSet", "Deployment"] {
        for variable in ["${COUNT:=2}", "$COUNT", "'{{ count }}'", "ENC[AES256_GCM,data:aGk=,type:int]"] {
            let file = format!("{}  replicas: {variable}\n", workload(kind, "web"));
            assert_eq!(faults("-", &[("-", file.clone())]), NONE);
            assert_eq!(faults("-", &[("-", file + "  minReadySeconds: -1\n")]), ["spec.minReadySeconds"]);
        }
        let misspelt = workload(kind, "web").replace("image:", "imagePullPolcy: '${POLICY}', image:");
        assert_eq!(faults("-", &[("-", misspelt)]), ["spec.template.spec.containers[0].imagePullPolcy"]);
        assert_eq!(faults("-", &[("-", workload(kind, "'${APP}'").replace("name: web", "name: '${APP}'"))]), NONE);
        assert_eq!(faults("-", &[("-", workload(kind, "web").replacen("app: web", "app: '${APP}'", 1))]), NONE);
    }
}

#[test]
fn a_variable_may_stand_for_the_value_that_it_replaces() {
    for kind in ["CloneSet", "Deployment"] {
        let files = [("plain.yaml", workload(kind, "web")), ("open.yaml", workload(kind, "'${APP}'"))];
        assert_eq!(faults("plain.yaml --old open.yaml", &files), NONE);
        assert_eq!(faults("open.yaml --old plain.yaml", &files), NONE);
    }
}

#[test]
fn what_sops_has_encrypted_is_unknown() {
    let secret = |cipher: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: keys}}\nimmutable: true\n\
            type: kubernetes.io/dockerconfigjson\ndata:\n  .dockerconfigjson: ENC[AES256_GCM,data:{cipher},type:str]\n\
            sops: {{version: 3.9.0}}\n"
        )
    };
    let files = [
        ("old/keys.yaml", secret("YQ==")),
        ("new/keys.yaml", secret("Yg==")),
        ("new/whole.yaml", secret("Yg==").replace("Secret", "ENC[AES256_GCM,data:Yw==,type:str]")),
    ];
    assert_eq!(faults("new --old old", &files), NONE);
}

#[test]
fn a_patch_is_passed_over_and_its_base_may_lack_what_it_brings() {
    let patch = "{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: web}, spec: {replicas: 5,
        template: {spec: {containers: [{name: app, image: 'app:2'}], volumes: [{name: data, emptyDir: {}}]}}}}";
    let base = workload("CloneSet", "web").replace("image: 'app:1'", "volumeMounts: [{name: data, mountPath: /data}]");
    let tree = |overlay: &str, more: &str| {
        let files = [
            ("m/base/web.yaml", format!("{base}  replicas: SET_ME\n{more}")),
            ("m/base/kustomization.yaml", "resources: [web.yaml]".into()),
            ("m/part/patch.yaml", patch.into()),
            ("m/part/kustomization.yaml", "{kind: Component, patches: [{path: patch.yaml}]}".into()),
            ("m/prod/kustomization.yml", overlay.into()),
        ];
        faults("m", &files)
    };
    let inline = serde_json::json!(patch);
    for overlay in [
        "{resources: [../base], components: [../part]}".into(),
        "{bases: [../base/], patchesStrategicMerge: [../part/patch.yaml]}".into(),
        format!("{{resources: [../base], patches: [{{patch: {inline}, target: {{kind: CloneSet, name: 'w.*'}}}}]}}"),
        "{resources: [../base], replicas: [{name: web, count: 5}], patches: [{target: {kind: CloneSet},
            patch: '[{op: add, path: /spec/template/spec/volumes, value: []}]'}]}"
            .into(),
    ] {
        assert_eq!(tree(&overlay, ""), NONE, "{overlay}");
        assert_eq!(tree(&overlay, "  minReadySeconds: -1\n"), ["spec.minReadySeconds"], "{overlay}");
    }
    assert_eq!(tree("resources: [../base]", ""), ["spec.replicas"]);
    let overlay = [("m/patch.yaml", patch.into()), ("m/kustomization.yaml", "patches: [{path: patch.yaml}]".into())];
    assert_eq!(faults("m", &overlay), NONE);
}

#[test]
fn a_selector_may_come_from_the_kustomization() {
    let bare = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
        spec: {template: {spec: {containers: [{name: app, image: 'app:1'}]}}}}";
    let files = [
        ("old/web.yaml", bare.into()),
        ("old/kustomization.yaml", "{resources: [web.yaml], commonLabels: {app: web}}".into()),
        ("new/web.yaml", workload("Deployment", "web")),
        ("new/kustomization.yaml", "resources: [web.yaml]".into()),
    ];
    for arguments in [
        "old",
        "new --old old",
        "old/web.yaml --skip-non-manifests",
        "old/web.yaml old/kustomization.yaml --skip-non-manifests",
    ] {
        assert_eq!(faults(arguments, &files), NONE, "{arguments}");
    }
    assert!(faults("old/web.yaml", &files).contains(&"spec.selector".into()));
}

#[test]
fn a_patch_that_is_switched_off_need_not_be_whole() {
    let patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}";
    let at = |path: &str| faults("m", &[("m/kustomization.yaml", "resources: []".into()), (path, patch.into())]);
    for path in ["m/more.yaml", "m/patches/more.yaml", "m/web/more_patch.yaml"] {
        assert_eq!(at(path), NONE, "{path}");
    }
    assert!(at("m/dispatcher/more.yaml").contains(&"spec.selector".into()));
}

#[test]
fn a_binding_may_get_its_namespace_later() {
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: web},
        roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: ServiceAccount, name: web}]}";
    let with = |setting: &str, deployer: &str| {
        let kustomization = format!("resources: [binding.yaml]\n{setting}");
        let files =
            [("m/web/binding.yaml", binding), ("m/web/kustomization.yaml", &kustomization), ("m/a.yaml", deployer)];
        faults("m", &files.map(|(name, text)| (name, text.to_owned())))
    };
    let flux =
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {path: web, targetNamespace: a}}";
    let argo = "{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {path: m/web, kustomize: {namespace: a}}}}";
    for (setting, deployer) in [("namespace: shop", ""), ("kind: Component", ""), ("", flux), ("", argo)] {
        assert_eq!(with(setting, deployer), NONE, "{setting}{deployer}");
    }
    assert_eq!(with("", ""), ["subjects[0].namespace"]);
}
