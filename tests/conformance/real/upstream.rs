//! The CRDs and webhook configurations that the cases need. They are their authors' files, so wicket has no copy.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{run, tool};

/// A checkout of Kruise's repository.
pub struct Checkout(PathBuf);

/// The absolute path that an environment variable names. `what` tells a user who left it out what to put there.
pub fn path_from_environment(variable: &str, what: &str) -> PathBuf {
    let path = std::env::var(variable).unwrap_or_else(|_| panic!("set {variable} to {what}"));
    std::fs::canonicalize(&path).unwrap_or_else(|error| panic!("{variable} is {path:?}: {error}"))
}

impl Checkout {
    pub fn from_environment() -> Self {
        let folder = path_from_environment("KRUISE_CHECKOUT", "a checkout of Kruise");
        assert!(folder.join("config/crd").is_dir(), "KRUISE_CHECKOUT has no config/crd: {}", folder.display());
        Self(folder)
    }

    pub fn crds(&self) -> Vec<Value> {
        self.kustomize("config/crd")
    }

    /// Kruise's webhook configurations, with the names under which kruise-manager looks for them.
    pub fn webhook_configurations(&self) -> Vec<Value> {
        let mut objects = self.kustomize("config/webhook");
        objects.retain(|object| object["webhooks"].is_array());
        for configuration in &mut objects {
            let name = &mut configuration["metadata"]["name"];
            *name = format!("kruise-{}", name.as_str().unwrap()).into();
        }
        objects
    }

    /// Kruise keeps its conversions and its webhooks' selectors in patches, which Kustomize applies.
    fn kustomize(&self, folder: &str) -> Vec<Value> {
        let yaml = run(tool("kubectl").arg("kustomize").arg(self.0.join(folder)), "").ok();
        serde_saphyr::from_multiple_with_options(&yaml, serde_saphyr::options! { budget: None }).unwrap()
    }
}

const EXTENSIONS: &str = "extensions.gardener.cloud";

/// The group, kind, plural and scope of each Gardener resource in the cases.
const GARDENER_RESOURCES: &[[&str; 4]] = &[
    ["core.gardener.cloud", "Seed", "seeds", "Cluster"],
    ["resources.gardener.cloud", "ManagedResource", "managedresources", "Namespaced"],
    [EXTENSIONS, "BackupBucket", "backupbuckets", "Cluster"],
    [EXTENSIONS, "BackupEntry", "backupentries", "Cluster"],
    [EXTENSIONS, "Bastion", "bastions", "Namespaced"],
    [EXTENSIONS, "Cluster", "clusters", "Cluster"],
    [EXTENSIONS, "ContainerRuntime", "containerruntimes", "Namespaced"],
    [EXTENSIONS, "ControlPlane", "controlplanes", "Namespaced"],
    [EXTENSIONS, "DNSRecord", "dnsrecords", "Namespaced"],
    [EXTENSIONS, "Extension", "extensions", "Namespaced"],
    [EXTENSIONS, "Infrastructure", "infrastructures", "Namespaced"],
    [EXTENSIONS, "Network", "networks", "Namespaced"],
    [EXTENSIONS, "OperatingSystemConfig", "operatingsystemconfigs", "Namespaced"],
    [EXTENSIONS, "SelfHostedShootExposure", "selfhostedshootexposures", "Namespaced"],
    [EXTENSIONS, "Worker", "workers", "Namespaced"],
];

/// CRDs with no schema, which store an object as it is sent. Every rejection of one is therefore wicket's own.
pub fn gardener_stand_ins() -> Vec<Value> {
    let version = |name: &str| {
        json!({
            "name": name, "served": true, "storage": name == "v1alpha1", "subresources": {"status": {}},
            "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
        })
    };
    let crd = |&[group, kind, plural, scope]: &[&str; 4]| {
        let mut versions = vec![version("v1alpha1")];
        if kind == "Seed" {
            versions.push(version("v1beta1"));
        }
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions},
        })
    };
    GARDENER_RESOURCES.iter().map(crd).collect()
}
