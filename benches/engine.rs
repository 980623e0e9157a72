//! The engine without its server, from a review's bytes to the answer's; and `wicket check` on many files.

#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

mod support;

use std::process::Command;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use serde_json::json;
use support::{Load, OBJECTS, loads, loads_among_many, merged, now, sidecar_sets};
use wicket::Offline;

fn cluster(sidecar_set_count: usize) -> Offline {
    let wicket = Offline::new("").unwrap();
    for set in sidecar_sets(sidecar_set_count) {
        wicket.store(&set).unwrap();
    }
    wicket
}

fn measure(criterion: &mut Criterion, name: &str, wicket: &Offline, load: &Load) {
    let body = load.body.as_bytes();
    let answer = || {
        let is_mutation = load.path.starts_with("/mutate");
        let answered = if is_mutation { now(wicket.mutate(body)) } else { now(wicket.validate(body)) };
        answered.unwrap()
    };
    assert!(load.is_answered_by(&answer()), "a wrong answer to {name}");
    criterion.bench_function(name, |bencher| bencher.iter(answer));
}

fn reviews(criterion: &mut Criterion) {
    let small = cluster(10);
    let large = cluster(10_000);
    for load in &loads() {
        measure(criterion, load.name, &small, load);
    }
    for load in &loads_among_many() {
        measure(criterion, &format!("{}, among 10,000 SidecarSets", load.name), &large, load);
    }
}

fn check(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("check");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for count in [1_000, 10_000] {
        let folder = tempfile::tempdir().unwrap();
        for number in 0..count {
            let manifest = merged(&OBJECTS["cloneset"], &json!({"metadata": {"name": format!("app-{number}")}}));
            std::fs::write(folder.path().join(format!("{number}.yaml")), serde_saphyr::to_string(&manifest).unwrap())
                .unwrap();
        }
        let run =
            || Command::new(env!("CARGO_BIN_EXE_wicket")).arg("check").arg(folder.path()).output().unwrap().stdout;
        assert!(run().starts_with(format!("{count} objects checked, 0 skipped: 0 denied").as_bytes()));
        group.bench_function(format!("{count} manifests"), |bencher| bencher.iter(run));
    }
}

criterion_group!(benches, reviews, check);
criterion_main!(benches);
