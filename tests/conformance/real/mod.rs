//! The strict replay: the `wicket` binary behind a real API server. It skips nothing and forgives nothing.
//!
//! A `Stage` is a control plane with the CRDs of `upstream`, on which one webhook server at a time is registered.
//! Its `api` makes the player's requests, and its `etcd` removes what a case left behind.

mod api;
mod etcd;
mod stage;
pub mod upstream;

use std::time::Duration;

use serde_json::json;

use crate::case::{Case, CaseFile, CaseSelection};
use crate::harness::{NAMESPACE, Ports, Wicket, free_port, run, wicket};
use crate::judge::{FORGIVE_NOTHING, Score, judge};
use crate::report;
pub use stage::Stage;
use upstream::Checkout;

/// Nothing tells when a webhook's watch has seen a write, so the player pauses after each. A case that fails is played
/// again with the next pause, in case a watch was behind.
const PAUSES: [Duration; 3] = [Duration::from_millis(20), Duration::from_millis(400), Duration::from_secs(2)];

pub async fn replay(selection: &CaseSelection) {
    let mut stage = Stage::start(&Checkout::from_environment()).await;
    let mut total = Score::default();
    for files in selection.files.chunk_by(|one, other| one.feature_gates() == other.feature_gates()) {
        let _wicket = start_wicket(&mut stage, &files[0].feature_gates()).await;
        for file in files {
            let mut score = Score::default();
            for case in &file.cases {
                score.add(replay_case(&mut stage, file, case).await);
            }
            report(&format!("{}: {} requests, {} cases failed", file.name(), score.played, score.failures.len()));
            for failure in &score.failures {
                report(failure);
            }
            total.add(score);
        }
        stage.unregister().await;
    }
    report(&format!("conformance: {} requests played through the API server", total.played));
    total.assert_passed();
}

async fn replay_case(stage: &mut Stage, file: &CaseFile, case: &Case) -> Score {
    let mut score = Score::default();
    for pause in PAUSES {
        if !score.failures.is_empty() {
            report(&format!("{}: {}: playing again, with pauses of {pause:?}", file.name(), case.name));
        }
        score = judge(file.name(), case, &stage.play(file, case, pause).await, FORGIVE_NOTHING);
        if score.failures.is_empty() {
            break;
        }
    }
    score
}

async fn start_wicket(stage: &mut Stage, gates: &str) -> Wicket {
    // wicket keeps its memory of labelled objects in its own namespace.
    stage.api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})).await;
    let folder = stage.cluster.path("");
    let policy = [format!("--feature-gates={gates}"), format!("--namespace={NAMESPACE}")];
    let ports = Ports { webhook: stage.webhook_port, ops: free_port() };
    let mut serve = wicket();
    serve.args(["serve", "--tls-cert=tls.crt", "--tls-key=tls.key", "--kubeconfig=admin.kubeconfig"]).args(&policy);
    serve.args(ports.flags());
    let server = Wicket::from_command(&folder, &mut serve, ports).ready().await;

    let mut manifests = wicket();
    manifests.current_dir(&folder).args(["manifests", "webhooks", "--ca-file=ca.crt"]).args(&policy);
    manifests.arg(format!("--url={}", stage.webhook_url()));
    stage.cluster.apply(&run(&mut manifests, "").ok()).ok();
    stage.await_webhooks().await;
    server
}
