//! etcd and kube-apiserver, with no nodes. Controllers run only where a test starts them.

use std::path::{Path, PathBuf};
use std::process::Command;

use axum::http::Request;
use http_body_util::BodyExt;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::process::Daemon;
use super::{Authority, Output, eventually, free_port, run, tool};

const ADMIN_TOKEN: &str = "admin-token";

pub struct Cluster {
    api_server: Daemon,
    _etcd: Daemon,
    folder: TempDir,
    /// The port of the API server.
    port: u16,
    etcd_port: u16,
    extra_flags: &'static [&'static str],
    client: kube::Client,
    /// It signed the `tls.crt` in the cluster's folder, which the API server and wicket both serve.
    pub authority: Authority,
}

/// What the API server answered.
#[derive(Debug, Default)]
pub struct ApiReply {
    /// The HTTP status, or 0 if there was no answer.
    pub status: u16,
    pub body: Value,
}

impl ApiReply {
    /// The body of a reply that must have this status.
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    /// Why the request failed. It is empty if the request passed.
    pub fn message(&self) -> &str {
        self.body["message"].as_str().unwrap_or_default()
    }
}

impl Cluster {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// Starts a control plane. `extra_flags` go to the API server.
    pub async fn start_with(extra_flags: &'static [&'static str]) -> Self {
        let folder = TempDir::new().unwrap();
        let authority = Authority::new();
        let port = free_port();
        let etcd_port = free_port();
        let path = folder.path();
        authority.issue(path, 2);
        std::fs::write(path.join("tokens.csv"), format!("{ADMIN_TOKEN},admin,admin,system:masters\n")).unwrap();
        let mut etcd = tool("etcd");
        etcd.current_dir(path).args([
            format!("--listen-client-urls=http://127.0.0.1:{etcd_port}"),
            format!("--advertise-client-urls=http://127.0.0.1:{etcd_port}"),
            format!("--listen-peer-urls=http://127.0.0.1:{}", free_port()),
        ]);
        let kubeconfig = Kubeconfig::read_from(write_kubeconfig(path, "admin", port, ADMIN_TOKEN)).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.default_retry = false;
        let cluster = Self {
            _etcd: Daemon::start(&mut etcd, &path.join("etcd.log")),
            api_server: start_api_server(path, port, etcd_port, extra_flags),
            client: config.try_into().unwrap(),
            port,
            etcd_port,
            extra_flags,
            folder,
            authority,
        };
        cluster.ready().await;
        cluster
    }

    async fn ready(&self) {
        eventually("the API server is ready", async || self.get("/readyz").await.status == 200).await;
    }

    pub fn stop_api_server(&mut self) {
        self.api_server.kill();
    }

    /// Suspends the API server, which then keeps its connections and answers nothing.
    pub fn freeze_api_server(&self) {
        self.api_server.signal("STOP");
    }

    pub async fn restart_api_server(&mut self) {
        self.api_server.kill();
        self.api_server = start_api_server(self.folder.path(), self.port, self.etcd_port, self.extra_flags);
        self.ready().await;
    }

    /// A file in the cluster's own folder, such as `ca.crt` or `admin.kubeconfig`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The administrator's client, for a request that `call` cannot make.
    #[allow(dead_code, reason = "only the conformance tests use it")]
    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    #[allow(dead_code, reason = "only the conformance tests use it")]
    pub fn etcd_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.etcd_port)
    }

    /// The command kubectl or helm, set up to act as an administrator.
    pub fn command(&self, name: &str) -> Command {
        let mut command = tool(name);
        command.env("KUBECONFIG", self.path("admin.kubeconfig")).env("HOME", self.folder.path());
        command
    }

    /// Runs kubectl as an administrator. The arguments are split at spaces.
    pub fn kubectl(&self, arguments: &str) -> Output {
        run(self.command("kubectl").args(arguments.split(' ')), "")
    }

    /// Runs in a shell the first command that `message` shows between backticks. It must pass. Returns its warnings.
    #[track_caller]
    pub fn follow_remedy(&self, message: &str) -> String {
        self.follow_remedy_with(message, "")
    }

    /// As [`Self::follow_remedy`], with more flags for the command's last kubectl.
    #[track_caller]
    pub fn follow_remedy_with(&self, message: &str, flags: &str) -> String {
        let command = message.split('`').nth(1).unwrap();
        let output = run(&mut self.shell(&format!("{command} {flags}")), "");
        assert_eq!(output.code, Some(0), "{command}: {output:#?}");
        output.stderr
    }

    pub fn apply(&self, yaml: &str) -> Output {
        run(self.command("kubectl").args(["apply", "--validate=false", "-f", "-"]), yaml)
    }

    /// Makes one request as an administrator. A PATCH is a merge patch.
    pub async fn call(&self, method: &str, path: &str, body: &Value) -> ApiReply {
        let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        let request =
            Request::builder().method(method).uri(path).header("content-type", content_type).body(body.into());
        let Ok(response) = self.client.send(request.unwrap()).await else { return ApiReply::default() };
        let status = response.status().as_u16();
        let bytes = response.into_body().collect().await.map(|body| body.to_bytes()).unwrap_or_default();
        ApiReply { status, body: serde_json::from_slice(&bytes).unwrap_or_default() }
    }

    pub async fn get(&self, path: &str) -> ApiReply {
        self.call("GET", path, &Value::Null).await
    }

    /// Waits until a GET of `path` succeeds.
    pub async fn until_served(&self, path: &str) {
        eventually(&format!("{path} is served"), async || self.get(path).await.status == 200).await;
    }

    /// Installs a CRD that has a status subresource and no schema. `scope` is `Namespaced` or `Cluster`.
    pub async fn install_crd(&self, api_version: &str, kind: &str, plural: &str, scope: &str) {
        let (group, version) = api_version.split_once('/').unwrap();
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let versions = json!([{
            "name": version, "served": true, "storage": true, "schema": schema, "subresources": {"status": {}},
        }]);
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": versions},
        });
        self.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).await.expect(201);
        self.until_served(&format!("/apis/{api_version}/{plural}")).await;
    }

    /// A kubeconfig with a token of this service account.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let token = self.kubectl(&format!("create token -n {namespace} {account}")).ok();
        write_kubeconfig(self.folder.path(), account, self.port, token.trim())
    }
}

fn start_api_server(folder: &Path, port: u16, etcd_port: u16, extra_flags: &[&str]) -> Daemon {
    let flags = format!(
        "--etcd-servers=http://127.0.0.1:{etcd_port} --bind-address=127.0.0.1 \
         --advertise-address=127.0.0.1 --secure-port={port} --endpoint-reconciler-type=none \
         --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv \
         --authorization-mode=RBAC --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key \
         --service-account-issuer=https://localhost --service-cluster-ip-range=10.96.0.0/16 \
         --disable-admission-plugins=ServiceAccount"
    );
    let mut command = tool("kube-apiserver");
    command.current_dir(folder).args(flags.split(' ')).args(extra_flags);
    Daemon::start(&mut command, &folder.join("kube-apiserver.log"))
}

fn write_kubeconfig(folder: &Path, user: &str, port: u16, token: &str) -> PathBuf {
    let server = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority": folder.join("ca.crt")});
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    });
    let path = folder.join(format!("{user}.kubeconfig"));
    std::fs::write(&path, kubeconfig.to_string()).unwrap();
    path
}
