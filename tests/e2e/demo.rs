//! What `scripts/demo` shows.

use crate::harness::{Cluster, Output, Setup};

#[tokio::test]
async fn a_protected_namespace_cannot_be_deleted() {
    println!("Starting etcd, kube-apiserver and wicket on loopback\n");
    let cluster = Cluster::start().await;
    let _wicket = Setup::default().install(&cluster).await;
    let kubectl = |arguments: &str| -> Output {
        let output = cluster.kubectl(arguments);
        println!("$ kubectl {arguments}\n{}{}", output.stderr, output.stdout);
        output
    };
    kubectl("create namespace shop").ok();
    kubectl("label namespace shop policy.kruise.io/delete-protection=Always").ok();
    assert!(kubectl("delete namespace shop").failure().contains("[protection/always]"));
    kubectl("label namespace shop policy.kruise.io/delete-protection-").ok();
    kubectl("delete namespace shop --wait=false").ok();
}
