//! A Seed's `settings`.

use std::collections::HashSet;

use super::SEEDS_AND_TEMPLATES;
use super::judged::{Form, JudgedSeed, judge};
use super::types::{LoadBalancer, VerticalPodAutoscaler};
use crate::admission::Check;
use crate::document::View;
use crate::formats::Format;
use crate::formats::names::QUALIFIED_NAME;
use crate::rules::gardener::amounts::check_amounts;
use crate::rules::metadata::{check_annotations, check_keys};
use crate::rules::pod_spec::check_tolerations;
use crate::rules::{Action, Rule, rule};

pub const SETTINGS: Rule = Rule {
    summary: "A Seed's settings are valid, and those that go by zone have the zones that they need",
    why: "gardenlet turns these settings into pods, Services and flags, where a fault shows only as a failed \
          reconciliation. The rule covers reserved capacity, load balancers, the vertical pod autoscaler, zone \
          selection and topology-aware routing. A ManagedSeed leaves the autoscaler to its Shoot.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_settings)),
    ..rule!("gardener/seed-settings")
};

const SCALED_RESOURCE: Format = Format { expected: "cpu or memory", accepts: |name| matches!(name, "cpu" | "memory") };
const AUTOSCALER_GATE: Format = Format {
    expected: "CPUStartupBoost, InPlace or PerVPAConfig",
    accepts: |name| matches!(name, "CPUStartupBoost" | "InPlace" | "PerVPAConfig"),
};

fn check_settings(judged: JudgedSeed<'_>, check: &mut Check) {
    let settings = judged.spec().settings();
    let balancers = settings.load_balancer_services();
    if judged.form == Form::V1alpha1 {
        return check_annotations(balancers.annotations(), check);
    }
    for config in settings.excess_capacity_reservation().configs() {
        check.that(config.resources()).required();
        check_amounts(config.resources(), check);
        check_tolerations(config.tolerations(), check);
    }
    check_load_balancer(*balancers, check);
    check.that(balancers.class()).is(QUALIFIED_NAME);
    for zonal in balancers.zones().iter() {
        check_load_balancer(*zonal, check);
    }
    check.unique_by(balancers.zones().iter().map(|zonal| (zonal.name(), zonal.name().get())));
    check_autoscaler(settings.vertical_pod_autoscaler(), check);
    if matches!(judged.form, Form::ManagedSeed | Form::ManagedSeedSet) {
        check_autoscaler_is_off(judged, check);
    }
    let selection = settings.zone_selection();
    check.that(selection.mode()).when(selection.is_set()).required().one_of(&["Prefer", "Enforce"]);
    if !judged.leaves_to_shoot(judged.spec().provider().zones()) {
        check_against_zones(judged, check);
    }
}

fn check_load_balancer(balancer: LoadBalancer<'_>, check: &mut Check) {
    check_annotations(balancer.annotations(), check);
    check.that(balancer.external_traffic_policy()).one_of(&["Cluster", "Local"]);
}

fn check_autoscaler(autoscaler: VerticalPodAutoscaler<'_>, check: &mut Check) {
    check_keys(autoscaler.feature_gates(), AUTOSCALER_GATE, check);
    check_keys(autoscaler.max_allowed(), SCALED_RESOURCE, check);
    check_amounts(autoscaler.max_allowed(), check);
}

fn check_autoscaler_is_off(judged: JudgedSeed<'_>, check: &mut Check) {
    let enabled = judged.spec().settings().vertical_pod_autoscaler().enabled();
    // Gardener accepts such a ManagedSeedSet, and then refuses each ManagedSeed that it makes.
    check.only_warn_if(judged.form == Form::ManagedSeedSet, |check| {
        check.that(enabled).holds(!enabled.get(), "must be false in a ManagedSeed, whose Shoot runs the autoscaler");
    });
}

fn check_against_zones(judged: JudgedSeed<'_>, check: &mut Check) {
    let settings = judged.spec().settings();
    let zones = judged.spec().provider().zones();
    let by_zone = settings.load_balancer_services().zones();
    let routing = settings.topology_aware_routing().enabled();
    check.that(settings.zone_selection()).when(zones.is_empty()).unset("unless provider.zones lists a zone");
    check.that(routing).when(zones.len() < 2).holds(!routing.get(), "needs at least two zones in provider.zones");
    if check.that(by_zone).when(zones.len() < 2).unset("unless provider.zones lists at least two zones").ok() {
        let known: HashSet<&str> = zones.texts().collect();
        for name in by_zone.iter().map(|zonal| zonal.name()) {
            check
                .that(name)
                .holds(known.contains(name.get()), format_args!("must be one of provider.zones, not {name}"));
        }
    }
}
