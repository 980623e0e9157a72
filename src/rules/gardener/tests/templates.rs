use serde_json::json;

use super::*;

const BARE: &str = "spec: {provider: null, networks: null, ingress: null, dns: {provider: null}}";

/// A template with only what none may leave out.
fn template(patch: &str) -> Value {
    patched(&json!({"spec": seed(BARE)["spec"]}), patch)
}

fn configuration(patch: &str) -> Value {
    json!({
        "apiVersion": "gardenlet.config.gardener.cloud/v1alpha1", "kind": "GardenletConfiguration",
        "logLevel": "info", "seedConfig": template(patch),
    })
}

fn managed(kind: &str, spec: Value) -> Value {
    json!({
        "apiVersion": "seedmanagement.gardener.cloud/v1alpha1", "kind": kind, "metadata": {"name": "eu-1"},
        "spec": spec,
    })
}

fn gardenlet(patch: &str) -> Value {
    let deployment = json!({"helm": {"ociRepository": {"ref": "registry.example.com/gardenlet:v1"}}});
    managed("Gardenlet", json!({"deployment": deployment, "config": configuration(patch)}))
}

fn managed_seed(patch: &str) -> Value {
    managed("ManagedSeed", json!({"shoot": {"name": "eu-1"}, "gardenlet": {"config": configuration(patch)}}))
}

type MakeObject = fn(&str) -> Value;
const KINDS_WITH_A_TEMPLATE: [(MakeObject, &str); 3] = [
    (configuration, "seedConfig"),
    (gardenlet, "spec.config.seedConfig"),
    (managed_seed, "spec.gardenlet.config.seedConfig"),
];

#[test]
fn a_template_may_leave_out_its_provider_ranges_and_ingress() {
    for (with_template, _) in KINDS_WITH_A_TEMPLATE {
        let played = empty_cluster().create(&with_template("{apiVersion: core.gardener.cloud/v1beta1, kind: Seed}"));
        assert!(played.decision.findings.is_empty() && played.decision.patch.is_empty(), "{:?}", played.errors());
    }
    let without_template = patched(&configuration("{}"), "seedConfig: null");
    assert!(empty_cluster().create(&without_template).decision.findings.is_empty());
}

#[test]
fn findings_have_the_paths_that_the_user_wrote() {
    let faults =
        "spec: {networks: {pods: 10.0.0.0/8, nodes: 10.1.0.0/16}, dns: {internal: null}, secretRef: {name: a}}";
    for (with_template, at) in KINDS_WITH_A_TEMPLATE {
        let played = empty_cluster().create(&with_template(faults));
        assert_eq!(blamed(&played, Severity::Warning), [format!("{at}.spec.secretRef")]);
        assert_eq!(denied(played), [format!("{at}.spec.networks.nodes"), format!("{at}.spec.dns.internal")]);
        assert_eq!(denied(empty_cluster().create(&with_template("spec: {taints: 1}"))), [format!("{at}.spec.taints")]);
    }
}

#[test]
fn only_a_configuration_file_names_its_seed() {
    let world = empty_cluster();
    let long = format!("metadata: {{name: {}}}", "a".repeat(59));
    assert_eq!(denied(world.create(&configuration(&long))), NOTHING);
    assert_eq!(denied(world.create(&gardenlet(&long))), ["spec.config.seedConfig.metadata.name"]);
    assert_eq!(blamed(&world.create(&configuration(&long)), Severity::Warning), ["seedConfig.metadata.name"]);
    assert_eq!(blamed(&world.create(&patched(&managed_seed("{}"), &long)), Severity::Warning), ["metadata.name"]);
}

#[test]
fn a_managed_seed_may_leave_more_to_its_shoot() {
    let gaps = "spec:
      backup: {credentialsRef: {apiVersion: v1, kind: Secret, name: backup, namespace: garden}}
      ingress: {controller: {kind: nginx}}
      settings: {topologyAwareRouting: {enabled: true}}";
    assert_eq!(denied(empty_cluster().create(&managed_seed(gaps))), NOTHING);
    assert_eq!(
        denied(empty_cluster().create(&configuration(gaps))),
        ["backup.provider", "ingress.domain", "dns.provider", "settings.topologyAwareRouting.enabled"]
            .map(|field| format!("seedConfig.spec.{field}"))
    );
}

#[test]
fn a_template_keeps_what_a_seed_keeps() {
    let world = empty_cluster();
    let first = "spec: {networks: {pods: 10.1.0.0/16}}";
    let second = "spec: {networks: {pods: 10.2.0.0/16}}";
    for (with_template, at) in &KINDS_WITH_A_TEMPLATE[1..] {
        assert_eq!(
            denied(world.update(&with_template(second), &with_template(first))),
            [format!("{at}.spec.networks.pods")]
        );
    }
    assert_eq!(
        denied(world.update(&gardenlet("{}"), &gardenlet(first))),
        ["spec.config.seedConfig.spec.networks.pods"]
    );
    // A ManagedSeed as it is stored has the Shoot's range, which its manifest need not repeat.
    assert_eq!(denied(world.update(&managed_seed("{}"), &managed_seed(first))), NOTHING);
    assert_eq!(denied(world.update(&gardenlet(first), &managed("Gardenlet", json!({})))), NOTHING);
}

#[test]
fn the_name_that_a_seed_will_take_is_a_dns_label() {
    let world = empty_cluster();
    let dotted = "metadata: {name: eu.1}";
    for with_template in [gardenlet("{}"), managed_seed("{}")] {
        assert_eq!(denied(world.create(&patched(&with_template, dotted))), ["metadata.name"]);
    }
    let played = world.create(&configuration(dotted));
    assert_eq!(blamed(&played, Severity::Warning), ["seedConfig.metadata.name"]);
    assert_eq!(denied(played), NOTHING);
}

#[test]
fn a_managed_seed_runs_no_autoscaler_of_its_own() {
    let world = empty_cluster();
    let scaling = "spec: {settings: {verticalPodAutoscaler: {enabled: true}}}";
    assert_eq!(denied(world.create(&gardenlet(scaling))), NOTHING);
    assert_eq!(
        denied(world.create(&managed_seed(scaling))),
        ["spec.gardenlet.config.seedConfig.spec.settings.verticalPodAutoscaler.enabled"]
    );
}

#[test]
fn a_managed_seed_in_use_keeps_its_zones_and_its_internal_domain() {
    let world = World::new("", &[shoot("garden-a", "web", "spec: {seedName: eu-1}")]);
    let stored = managed_seed("spec: {provider: {zones: [a, b]}}");
    let changed = managed_seed("spec: {provider: {zones: [a]}, dns: {internal: {domain: new.example.com}}}");
    assert_eq!(
        denied(world.update(&changed, &stored)),
        ["provider.zones", "dns.internal.domain"].map(|field| format!("spec.gardenlet.config.seedConfig.spec.{field}"))
    );
    assert_eq!(denied(empty_cluster().update(&changed, &stored)), NOTHING);
    assert_eq!(denied(world.update(&managed_seed("{}"), &stored)), NOTHING, "the zones are left to its Shoot");
}
