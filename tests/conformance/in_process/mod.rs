//! The quick replay, which needs no cluster: wicket's engine behind a stand-in for the API server.
//!
//! `api` is the stand-in, and `scope` says what it cannot play. Each create is also given to `wicket check`.

mod agreement;
mod api;
mod scope;

use crate::case::{CaseFile, CaseSelection};
use crate::judge::{Score, judge};
use crate::{player, report};
use api::InProcessApi;

pub async fn replay(selection: &CaseSelection) {
    let mut total = Score::default();
    let mut gaps = Vec::new();
    let mut creates = Vec::new();
    for file in &selection.files {
        let mut score = Score::default();
        for case in &file.cases {
            let mut api = InProcessApi::new(format!("{}: {}", file.name(), case.name), file.feature_gates(), "1.9");
            let steps = player::play(&mut api, file, case).await;
            score.add(judge(file.name(), case, &steps, scope::is_server_default));
            score.failures.extend(api.second_pass_faults);
            creates.extend(api.creates);
        }
        if score.skipped + score.forgiven > 0 {
            gaps.push(format!("{:<48}{:>4} skipped{:>5} forgiven", file.name(), score.skipped, score.forgiven));
        }
        total.add(score);
    }
    report(&format!(
        "conformance: {} requests played in process; {} requests and {} values are left to the strict replay",
        total.played, total.skipped, total.forgiven
    ));
    total.assert_passed();
    if selection.is_whole {
        assert!(!creates.is_empty(), "no create was kept for `wicket check`");
        gaps.sort();
        insta::assert_snapshot!("left_to_the_strict_replay", gaps.join("\n"));
    }
    let faults = agreement::disagreements(&creates);
    assert!(faults.is_empty(), "check disagrees on {} creates:\n{}", faults.len(), faults.join("\n"));
}

/// Plays the cases that were recorded from an earlier release of Kruise, under that release's rules.
pub async fn replay_release(version: &str) {
    let mut total = Score::default();
    for file in &CaseFile::of_release(version) {
        for case in &file.cases {
            let mut api = InProcessApi::new(format!("{}: {}", file.name(), case.name), file.feature_gates(), version);
            let steps = player::play(&mut api, file, case).await;
            total.add(judge(file.name(), case, &steps, scope::is_server_default));
            total.failures.extend(api.second_pass_faults);
        }
    }
    report(&format!("conformance with Kruise {version}: {} requests played, {} skipped", total.played, total.skipped));
    assert!(total.played > 0, "there are no cases of Kruise {version}");
    total.assert_passed();
}
