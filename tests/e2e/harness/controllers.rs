//! kube-controller-manager: the garbage collector, the namespace controller, and the reclaiming of volumes.

use super::process::Daemon;
use super::{Cluster, eventually, tool};

/// The running controllers, which stop when this is dropped.
pub struct Controllers {
    _manager: Daemon,
}

impl Cluster {
    /// Starts the controllers. Each runs under its own service account, as in a real cluster.
    pub async fn start_controllers(&self) -> Controllers {
        let flags = "--kubeconfig=admin.kubeconfig --secure-port=0 --leader-elect=false --root-ca-file=ca.crt \
                     --use-service-account-credentials --service-account-private-key-file=tls.key \
                     --flex-volume-plugin-dir=flex --controllers=*,-node-lifecycle-controller,-node-ipam-controller";
        let mut command = tool("kube-controller-manager");
        command.current_dir(self.path("")).args(flags.split(' '));
        let manager = Daemon::start(&mut command, &self.path("kube-controller-manager.log"));
        eventually("the controllers run", async || self.kubectl("get serviceaccount default").code == Some(0)).await;
        Controllers { _manager: manager }
    }
}
