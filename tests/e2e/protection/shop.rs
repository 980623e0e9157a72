//! One namespace with one volume, which holds a real file.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{create, labels};
use crate::harness::{Cluster, Output, eventually, says};

/// A namespace with one volume. Its name is also that of the namespace, the volume and the storage class.
pub struct Shop<'c> {
    pub name: &'static str,
    cluster: &'c Cluster,
    disk: TempDir,
}

impl<'c> Shop<'c> {
    pub fn open(cluster: &'c Cluster, name: &'static str, volume_label: Option<&str>) -> Self {
        // Kubernetes reclaims a hostPath volume only under /tmp.
        let disk = TempDir::new_in("/tmp").unwrap();
        std::fs::write(disk.path().join("orders"), "one book").unwrap();
        let volume = json!({
            "apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name, "labels": labels(volume_label)},
            "spec": {
                "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": name,
                "persistentVolumeReclaimPolicy": "Delete", "hostPath": {"path": disk.path()},
            },
        });
        create(cluster, &[json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}), volume]);
        Self { name, cluster, disk }
    }

    fn claim_spec(&self) -> Value {
        json!({"accessModes": ["ReadWriteOnce"], "storageClassName": self.name, "resources": {"requests": {"storage": "1Gi"}}})
    }

    /// Creates an object in the shop's namespace, and gives the warnings.
    pub fn make(&self, api_version: &str, kind: &str, mut metadata: Value, spec: Value) -> String {
        metadata["namespace"] = self.name.into();
        create(self.cluster, &[json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})])
    }

    /// Creates the claim `data`. `owner` is the kind and name of its controller, as kubectl takes them.
    pub fn claim(&self, label: Option<&str>, owner: Option<&str>) {
        let reference = owner.map(|owner| {
            let owner: Value = serde_json::from_str(&self.kubectl(&format!("get {owner} -o json")).ok()).unwrap();
            let Value::Object(metadata) = &owner["metadata"] else { panic!("{owner}") };
            json!([{
                "apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"],
                "controller": true,
            }])
        });
        let metadata = json!({"name": "data", "labels": labels(label), "ownerReferences": reference});
        self.make("v1", "PersistentVolumeClaim", metadata, self.claim_spec());
    }

    /// Creates the StatefulSet `db`, which deletes its claim `data-db-0` on `occasion`. Gives the warnings.
    pub fn stateful_set(&self, claim_label: Option<&str>, occasion: &str) -> String {
        let app = json!({"app": "db"});
        let spec = json!({
            "selector": {"matchLabels": app},
            "template": {"metadata": {"labels": app}, "spec": {"containers": [{"name": "db", "image": "db"}]}},
            "persistentVolumeClaimRetentionPolicy": {occasion: "Delete"},
            "volumeClaimTemplates": [{"metadata": {"name": "data", "labels": labels(claim_label)}, "spec": self.claim_spec()}],
        });
        self.make("apps/v1", "StatefulSet", json!({"name": "db"}), spec)
    }

    /// Creates the pod `web`, with the generic ephemeral volume `scratch`.
    pub fn pod_with_scratch(&self, claim_label: Option<&str>) {
        let template = json!({"metadata": {"labels": labels(claim_label)}, "spec": self.claim_spec()});
        let volumes = json!([{"name": "scratch", "ephemeral": {"volumeClaimTemplate": template}}]);
        self.make(
            "v1",
            "Pod",
            json!({"name": "web"}),
            json!({"containers": [{"name": "web", "image": "web"}], "volumes": volumes}),
        );
    }

    pub async fn bound(&self) {
        let phase = || self.kubectl("get pvc -o jsonpath={.items[*].status.phase}").stdout;
        eventually("the claim is bound", async || phase() == "Bound").await;
    }

    pub fn kubectl(&self, arguments: &str) -> Output {
        self.cluster.kubectl(&format!("-n {} {arguments}", self.name))
    }

    /// The message with which wicket denies the command.
    #[track_caller]
    pub fn refused(&self, arguments: &str) -> String {
        let message = self.kubectl(arguments).failure();
        says(&message, "denied the request");
        message
    }

    /// Waits for the Event of a refusal to `controller`, and gives its message.
    pub async fn refusal_of(&self, controller: &str) -> String {
        let events = || self.kubectl("get events --field-selector=reason=DeleteRefused -o jsonpath={..message}").stdout;
        eventually("a controller is refused", async || events().contains(controller)).await;
        events()
    }

    pub fn has_its_file(&self) -> bool {
        self.disk.path().join("orders").exists()
    }

    pub async fn loses_its_file(&self) {
        eventually(&format!("the file of {} is removed", self.name), async || !self.has_its_file()).await;
    }
}
