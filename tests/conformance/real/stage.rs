//! The cluster that every case starts from.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::api::RealApi;
use super::etcd::Etcd;
use super::upstream::{Checkout, gardener_stand_ins};
use crate::case::{Case, CaseFile, DEFAULT_NAMESPACE, NAMESPACES, Outcome};
use crate::harness::{Cluster, eventually, free_port};
use crate::player::{self, Played};

/// These plugins are off because they would add to pods and nodes what no webhook asked for.
const API_SERVER_FLAGS: &[&str] =
    &["--allow-privileged", "--disable-admission-plugins=DefaultTolerationSeconds,Priority,TaintNodesByCondition"];

pub struct Stage {
    pub cluster: Cluster,
    pub api: RealApi,
    etcd: Etcd,
    /// Every webhook server listens here, since the CRDs name this port for conversions.
    pub webhook_port: u16,
    /// etcd's revision once the namespaces and CRDs were there.
    before_webhooks: u64,
    /// etcd's revision once the current webhooks were there too.
    before_cases: u64,
}

impl Stage {
    pub async fn start(checkout: &Checkout) -> Self {
        let crds = [checkout.crds(), gardener_stand_ins()].concat();
        let cluster = Cluster::start_with(API_SERVER_FLAGS).await;
        let api = RealApi::new(cluster.client().clone());
        let etcd = Etcd::new(&cluster.etcd_url());
        let mut stage = Self { cluster, api, etcd, webhook_port: free_port(), before_webhooks: 0, before_cases: 0 };
        for name in NAMESPACES {
            stage.api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await;
        }
        for mut crd in crds.clone() {
            if let Some(client_config) = crd.pointer_mut("/spec/conversion/webhook/clientConfig") {
                stage.point_at_webhook_port(client_config);
            }
            stage.api.create(&crd).await;
        }
        for crd in &crds {
            stage.await_served(&crd["spec"]).await;
        }
        stage.before_webhooks = stage.etcd.revision().await;
        stage
    }

    /// Waits until each version of a CRD is served. The first list also fills the API server's cache of the kind, for
    /// which a case would otherwise wait.
    async fn await_served(&self, crd_spec: &Value) {
        let group = crd_spec["group"].as_str().unwrap();
        let plural = crd_spec["names"]["plural"].as_str().unwrap();
        for version in crd_spec["versions"].as_array().unwrap().iter().filter(|version| version["served"] == true) {
            let path = format!("/apis/{group}/{}/{plural}", version["name"].as_str().unwrap());
            self.cluster.until_served(&path).await;
        }
    }

    pub fn webhook_url(&self) -> String {
        format!("https://127.0.0.1:{}", self.webhook_port)
    }

    /// Replaces the Service in a webhook's `clientConfig`, and keeps its path.
    pub fn point_at_webhook_port(&self, client_config: &mut Value) {
        let url = format!("{}{}", self.webhook_url(), client_config["service"]["path"].as_str().unwrap());
        let authority = std::fs::read(self.cluster.path("ca.crt")).unwrap();
        *client_config = json!({"url": url, "caBundle": BASE64_STANDARD.encode(authority)});
    }

    /// Waits until the API server calls the webhooks that were just registered. What exists then outlives each case.
    pub async fn await_webhooks(&mut self) {
        eventually("the webhook denies a bad CloneSet", async || self.probe().await == Outcome::Denied).await;
        self.before_cases = self.etcd.revision().await;
    }

    /// Removes the webhooks, and all that came with them or after them.
    pub async fn unregister(&self) {
        self.etcd.remove_created_after(self.before_webhooks).await;
        eventually("no webhook is called", async || self.probe().await == Outcome::Allowed).await;
    }

    /// A dry run of a CloneSet that its schema accepts and a webhook does not.
    async fn probe(&self) -> Outcome {
        let clone_set = json!({
            "apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet", "metadata": {"name": "probe"},
            "spec": {"selector": {}, "template": {}},
        });
        let path = format!("/apis/apps.kruise.io/v1alpha1/namespaces/{DEFAULT_NAMESPACE}/clonesets?dryRun=All");
        self.api.call("POST", &path, &clone_set, None).await.outcome
    }

    /// Removes what the last case left, and plays this one with `pause` after each write.
    pub async fn play(&mut self, file: &CaseFile, case: &Case, pause: Duration) -> Vec<Option<Played>> {
        self.api.pause = pause;
        self.api.has_written = self.etcd.remove_created_after(self.before_cases).await;
        player::play(&mut self.api, file, case).await
    }
}
