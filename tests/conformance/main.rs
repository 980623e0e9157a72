//! Plays the cases in `cases/`. README.md, beside this file, has their format and the commands.
//!
//! A `case::CaseFile` holds cases, and a case is a list of steps. The `player` turns each step into requests to an
//! `Api`, and notes what came of it. The `judge` holds those notes against what the case expects, and `record` writes
//! them into the case. There are two `Api`s: one `in_process`, and a `real` API server.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod case;
mod compare;
mod edits;
#[path = "../e2e/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the end-to-end tests use the rest")]
mod harness;
mod in_process;
mod judge;
mod player;
mod real;
mod record;

use std::io::Write;

/// Prints a line past the test harness, which hides what a passing test prints.
fn report(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

#[tokio::test]
async fn replay_in_process() {
    in_process::replay(&case::CaseSelection::from_environment()).await;
}

#[tokio::test]
async fn replay_kruise_1_8() {
    in_process::replay_release("1.8").await;
}

#[tokio::test]
async fn replay_kruise_1_7() {
    in_process::replay_release("1.7").await;
}

#[tokio::test]
#[ignore = "needs KRUISE_CHECKOUT"]
async fn replay_strictly() {
    real::replay(&case::CaseSelection::from_environment()).await;
}

#[tokio::test]
#[ignore = "needs KRUISE_CHECKOUT and KRUISE_MANAGER, and rewrites the cases"]
async fn record_from_kruise() {
    record::record(&case::CaseSelection::from_environment()).await;
}
