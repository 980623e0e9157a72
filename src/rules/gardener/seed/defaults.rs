//! What gardener-apiserver fills into a Seed.

use serde_json::json;

use super::SEEDS;
use super::judged::JudgedSeed;
use crate::admission::Check;
use crate::document::Edits;
use crate::rules::gardener::ranges::IPV4;
use crate::rules::resources::SEED;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const DEFAULTS: Rule = Rule {
    summary: "A Seed gets its default settings and IP family",
    why: "A setting gets its default only if its whole block is absent: a Seed without `settings.scheduling` is \
          visible to the scheduler, and one with `scheduling: {}` is not. The other Seed rules judge a Seed as if it \
          had its defaults, even with this rule off.",
    targets: &[Target::writes(SEED).through(&SEEDS)],
    action: Action::Mutate(fill_defaults),
    ..rule!("gardener/seed-defaults")
};

fn fill_defaults(cx: &Context<'_>, edits: &mut Edits, _: &mut Check) -> Done {
    let judged = JudgedSeed::of(cx)?;
    let settings = judged.spec().settings();
    let enabled = |is_on: bool| json!({"enabled": is_on});
    edits.fill(settings.scheduling(), json!({"visible": true}));
    edits.fill(settings.vertical_pod_autoscaler(), enabled(true));
    let reservation = settings.excess_capacity_reservation();
    if let Some(spec) = judged.v1alpha1() {
        edits.fill(reservation, enabled(true));
        edits.fill(spec.settings().shoot_dns(), enabled(true));
        return Ok(());
    }
    if reservation.enabled().opt() != Some(false) {
        edits.fill(reservation.configs(), json!([{"resources": {"cpu": "2", "memory": "6Gi"}}]));
    }
    edits.fill(settings.load_balancer_services().zonal_ingress(), enabled(true));
    edits.fill(settings.persistent_volume_claim_autoscaler(), enabled(false));
    edits.fill(settings.dependency_watchdog().weeder(), enabled(true));
    edits.fill(settings.dependency_watchdog().prober(), enabled(true));
    edits.fill(settings.topology_aware_routing(), enabled(false));
    edits.fill(judged.spec().networks().ip_families(), json!([IPV4]));
    Ok(())
}
