//! Installs the chart, and stands in for the kubelet.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{Cluster, NAMESPACE, Ports, Wicket, run, tool, wicket};

pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/chart");

impl Cluster {
    /// Runs `helm install` or `helm upgrade`, with a Service port that leads to `port` on loopback.
    pub fn helm(&self, verb: &str, port: u16, mut values: Value) {
        json_patch::merge(
            &mut values,
            &json!({"bindAddress": "127.0.0.1", "service": {"port": port}, "shutdownDelaySeconds": 2}),
        );
        let arguments = [verb, "wicket", CHART, "--namespace", NAMESPACE, "--create-namespace", "--values=-"];
        self.kubectl(&format!("delete service -n {NAMESPACE} wicket --ignore-not-found")).ok();
        run(self.command("helm").args(arguments), &values.to_string()).ok();
        self.route_service_to_loopback();
    }

    /// A shell script that has kubectl and helm, as an administrator. It stops at the first command that fails.
    pub fn shell(&self, script: &str) -> Command {
        let tools = Path::new(tool("kubectl").get_program()).parent().unwrap().display().to_string();
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).env("PATH", format!("{tools}:{}", std::env::var("PATH").unwrap()));
        shell.env("KUBECONFIG", self.path("admin.kubeconfig")).env("HOME", self.path(""));
        shell
    }

    /// Writes the chart's ConfigMap where its pods read it.
    pub fn mount_config(&self) {
        let config =
            self.kubectl(&format!(r"get configmap -n {NAMESPACE} wicket -o jsonpath={{.data.config\.yaml}}")).ok();
        std::fs::create_dir_all(self.path("etc/config")).unwrap();
        std::fs::write(self.path("etc/config/config.yaml"), config).unwrap();
    }

    /// Starts `count` pods of the chart's Deployment at once, with its arguments and service account but ports of their
    /// own, and waits until they are ready.
    pub async fn start_pods(&self, count: usize) -> Vec<Wicket> {
        let deployment =
            self.get(&format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments/wicket")).await.expect(200);
        let pod = &deployment["spec"]["template"]["spec"];
        let kubeconfig = self.kubeconfig_of(NAMESPACE, pod["serviceAccountName"].as_str().unwrap());
        self.mount_config();
        let mut started = Vec::new();
        for _ in 0..count {
            started.push(self.start_container(&pod["containers"][0], &kubeconfig));
        }
        futures_util::future::join_all(started.into_iter().map(Wicket::ready)).await
    }

    fn start_container(&self, container: &Value, kubeconfig: &Path) -> Wicket {
        let ports = Ports::free();
        let arguments = container["args"].as_array().unwrap().iter().map(|argument| {
            let argument = argument.as_str().unwrap().replace("/etc/wicket", "etc");
            argument.replace(":8443", &format!(":{}", ports.webhook)).replace(":8080", &format!(":{}", ports.ops))
        });
        Wicket::from_command(&self.path(""), wicket().args(arguments).arg("--kubeconfig").arg(kubeconfig), ports)
    }
}
