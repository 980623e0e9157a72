//! wicket as a process, under its own service account.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::process::Daemon;
use super::{Cluster, eventually, free_port, run};

pub const NAMESPACE: &str = "wicket-system";

pub fn wicket() -> Command {
    Command::new(env!("CARGO_BIN_EXE_wicket"))
}

/// What an installation is given. The configuration is written to `config.yaml` in the cluster's folder.
#[derive(Clone, Copy, Default)]
pub struct Setup<'s> {
    pub config: &'s str,
    pub gates: &'s str,
}

/// One running replica.
pub struct Wicket {
    pub port: u16,
    ops_port: u16,
    daemon: Daemon,
}

/// The two ports of one replica.
#[derive(Clone, Copy)]
pub struct Ports {
    pub webhook: u16,
    pub ops: u16,
}

impl Ports {
    pub fn free() -> Self {
        Self { webhook: free_port(), ops: free_port() }
    }

    /// The flags that make wicket listen on them, on loopback.
    pub fn flags(self) -> [String; 2] {
        [format!("--listen=127.0.0.1:{}", self.webhook), format!("--ops-listen=127.0.0.1:{}", self.ops)]
    }
}

impl Setup<'_> {
    fn arguments(&self, cluster: &Cluster) -> [String; 3] {
        let config = cluster.path("config.yaml");
        [
            format!("--config={}", config.display()),
            format!("--feature-gates={}", self.gates),
            format!("--namespace={NAMESPACE}"),
        ]
    }

    /// Creates wicket's namespace and service account, with the permissions that its rules declare and no others.
    pub fn prepare(&self, cluster: &Cluster) {
        std::fs::write(cluster.path("config.yaml"), self.config).unwrap();
        let rbac = run(wicket().args(["manifests", "rbac"]).args(self.arguments(cluster)), "").ok();
        cluster.apply(&rbac).ok();
        cluster.kubectl(&format!("create namespace {NAMESPACE}")).ok();
        cluster.kubectl(&format!("create serviceaccount -n {NAMESPACE} wicket")).ok();
        let account = format!("--serviceaccount={NAMESPACE}:wicket");
        cluster.kubectl(&format!("create clusterrolebinding wicket --clusterrole=wicket {account}")).ok();
    }

    /// Starts one more replica, which serves the `tls.crt` in `folder`.
    pub async fn replica_with(&self, cluster: &Cluster, folder: &Path) -> Wicket {
        let mut arguments = Vec::from(self.arguments(cluster));
        arguments.extend([
            format!("--tls-cert={}", folder.join("tls.crt").display()),
            format!("--tls-key={}", folder.join("tls.key").display()),
            format!("--kubeconfig={}", cluster.kubeconfig_of(NAMESPACE, "wicket").display()),
            "--shutdown-delay=2s".into(),
        ]);
        Wicket::start(&cluster.path(""), arguments).ready().await
    }

    pub async fn replica(&self, cluster: &Cluster) -> Wicket {
        self.replica_with(cluster, &cluster.path("")).await
    }

    /// Registers the webhooks at a Service that leads to `port`, and waits until the API server calls them.
    pub async fn register(&self, cluster: &Cluster, port: u16) {
        cluster.route_service_to_loopback();
        let address =
            [format!("--service={NAMESPACE}/wicket:{port}"), format!("--ca-file={}", cluster.path("ca.crt").display())];
        let webhooks =
            run(wicket().args(["manifests", "webhooks"]).args(address).args(self.arguments(cluster)), "").ok();
        cluster.apply(&webhooks).ok();
        cluster.calls_wicket().await;
    }

    /// Prepares, starts one replica and registers it.
    pub async fn install(&self, cluster: &Cluster) -> Wicket {
        self.prepare(cluster);
        let wicket = self.replica(cluster).await;
        self.register(cluster, wicket.port).await;
        wicket
    }
}

impl Cluster {
    /// Makes wicket's Service lead to loopback, since there is no kube-proxy. Through a Service, the API server speaks
    /// HTTP/1.1, as it does in a real cluster.
    pub fn route_service_to_loopback(&self) {
        self.kubectl(&format!("delete service -n {NAMESPACE} wicket --ignore-not-found")).ok();
        self.kubectl(&format!("create service externalname -n {NAMESPACE} wicket --external-name=127.0.0.1")).ok();
    }

    /// Takes one resource out of wicket's ClusterRole.
    pub fn revoke(&self, resource: &str) {
        let role =
            self.kubectl("get clusterrole wicket -o json").ok().replace(&format!("{resource:?}"), r#""nothing""#);
        run(self.command("kubectl").args(["replace", "-f", "-"]), &role).ok();
    }

    /// Waits until the API server calls wicket's validating webhooks, and gets an answer.
    pub async fn calls_wicket(&self) {
        let path = format!("/api/v1/namespaces/{NAMESPACE}");
        let dry_run = json!({"dryRun": ["All"]});
        let is_denied = async || self.call("DELETE", &path, &dry_run).await.message().contains("denied the request");
        eventually("wicket guards its namespace", is_denied).await;
    }
}

impl Wicket {
    /// Starts `wicket serve` in `folder`, on free ports.
    pub fn start(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let ports = Ports::free();
        Self::from_command(folder, wicket().arg("serve").args(ports.flags()).args(arguments), ports)
    }

    /// Starts `command`, which must listen on `ports`. No cluster but the test's own is within its reach.
    pub fn from_command(folder: &Path, command: &mut Command, ports: Ports) -> Self {
        command.current_dir(folder).env("HOME", folder).env_remove("KUBECONFIG").env_remove("KUBERNETES_SERVICE_HOST");
        let daemon = Daemon::start(command, &folder.join(format!("wicket-{}.log", ports.webhook)));
        Self { port: ports.webhook, ops_port: ports.ops, daemon }
    }

    pub async fn ready(mut self) -> Self {
        let is_ready = async || {
            assert_eq!(self.daemon.exit_status(), None, "wicket has exited");
            self.is_ready()
        };
        eventually("wicket is ready", is_ready).await;
        self
    }

    pub fn is_ready(&self) -> bool {
        self.ops("/readyz").starts_with("HTTP/1.1 200")
    }

    /// The whole response of the ops port, which is empty if there is none.
    pub fn ops(&self, path: &str) -> String {
        let mut response = String::new();
        if let Ok(mut stream) = TcpStream::connect(("127.0.0.1", self.ops_port)) {
            _ = write!(stream, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
            _ = stream.read_to_string(&mut response);
        }
        response
    }

    /// The sum of the series that start with `prefix`. There must be one, so that a wrong name does not read as 0.
    #[track_caller]
    pub fn metric(&self, prefix: &str) -> f64 {
        let values = self.series(prefix);
        assert!(!values.is_empty(), "no series starts with {prefix}");
        values.iter().sum()
    }

    /// As [`metric`](Self::metric), for a series that does not exist until it is first set or counted.
    #[track_caller]
    pub fn metric_or_zero(&self, prefix: &str) -> f64 {
        self.series(prefix).iter().sum()
    }

    #[track_caller]
    fn series(&self, prefix: &str) -> Vec<f64> {
        let metrics = self.ops("/metrics");
        assert!(metrics.starts_with("HTTP/1.1 200"), "the replica gave no metrics");
        let lines = metrics.lines().filter(|line| line.starts_with(prefix));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect()
    }

    pub fn log(&self) -> String {
        self.daemon.log()
    }

    pub fn id(&self) -> u32 {
        self.daemon.id()
    }

    pub fn kill(&mut self) {
        self.daemon.kill();
    }

    pub fn send_sigterm(&self) {
        self.daemon.signal("TERM");
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        eventually("wicket exits", async || self.daemon.exit_status().is_some()).await;
        self.daemon.exit_status().unwrap().code()
    }
}
