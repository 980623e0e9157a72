//! A Seed's provider, taints, volumes, extensions and backup.

use super::judged::{JudgedSeed, judge};
use super::types::{SeedVolume, Spec};
use super::v1alpha1::check_secret_reference;
use super::{CONFIG_MAP, CREDENTIALS, SEEDS_AND_TEMPLATES, WORKLOAD_IDENTITY};
use crate::admission::Check;
use crate::document::View;
use crate::formats::names::DNS_LABEL;
use crate::rules::gardener::references::{SECRET, check_local_reference, check_reference};
use crate::rules::{Action, Rule, rule};

pub const SPEC: Rule = Rule {
    summary: "A Seed names its provider, and its zones, taints, volume providers, extensions and resources are \
              complete",
    why: "The scheduler places Shoots by a Seed's provider type, region, zones and taints. No entry of these lists is \
          repeated, and a resource refers to a Secret, a ConfigMap or a WorkloadIdentity. A template may leave out \
          the provider.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_spec)),
    ..rule!("gardener/seed-spec")
};

pub const BACKUP: Rule = Rule {
    summary: "A Seed's backup has a provider and credentials, and a region if it is at another provider",
    why: "The etcd backups of every Shoot on the Seed go to this bucket. Its region defaults to the Seed's, which \
          means nothing to another provider.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_backup)),
    ..rule!("gardener/seed-backup")
};

fn check_spec(judged: JudgedSeed<'_>, check: &mut Check) {
    let spec = judged.spec();
    let provider = spec.provider();
    check.that(provider.type_()).when(!judged.is_template()).required();
    check.that(provider.region()).when(!judged.is_template()).required();
    check.required(spec.taints().iter().map(|taint| taint.key()));
    // Gardener joins key and value with `=`, so the key `a=b` repeats the key `a` with the value `b`.
    check.unique_by(spec.taints().iter().map(|taint| match taint.value().opt() {
        Some(value) => (taint, format!("{}={value}", taint.key().get())),
        None => (taint, taint.key().get().to_owned()),
    }));
    check_volume(spec.volume(), check);
    match judged.v1alpha1() {
        Some(spec) => {
            if let Some(secret) = spec.secret_ref().if_set() {
                check_secret_reference(secret, check);
            }
        }
        None => {
            check.unique_by(provider.zones().iter().map(|zone| (zone, zone.get())));
            check_extensions(spec, check);
        }
    }
}

fn check_volume(volume: SeedVolume<'_>, check: &mut Check) {
    check.that(volume.minimum_size()).not_negative();
    for provider in volume.providers() {
        check.that(provider.purpose()).required();
        check.that(provider.name()).required();
    }
    check.unique(volume.providers().iter().map(|provider| provider.purpose()));
}

fn check_extensions(spec: Spec<'_>, check: &mut Check) {
    for extension in spec.extensions().iter() {
        check.that(extension.type_()).required().is(DNS_LABEL);
    }
    check.unique(spec.extensions().iter().map(|extension| extension.type_()));
    for resource in spec.resources() {
        check.that(resource.name()).required();
        if check.that(resource.resource_ref()).required().ok() {
            check_local_reference(resource.resource_ref(), &[SECRET, CONFIG_MAP, WORKLOAD_IDENTITY], check);
        }
    }
    check.unique(spec.resources().iter().map(|resource| resource.name()));
}

fn check_backup(judged: JudgedSeed<'_>, check: &mut Check) {
    let Some(backup) = judged.spec().backup().if_set() else { return };
    let provider = backup.provider();
    let own_provider = judged.spec().provider().type_();
    check.that(provider).when(!judged.leaves_to_shoot(provider)).required();
    let is_elsewhere = provider.is_set() && provider != own_provider && !judged.leaves_to_shoot(own_provider);
    check.that(backup.region()).when(is_elsewhere).holds(
        !backup.region().is_empty(),
        format_args!("is required, since the Seed's own provider is not {provider}"),
    );
    match judged.v1alpha1() {
        Some(spec) => check_secret_reference(spec.backup().secret_ref(), check),
        None => check_reference(backup.credentials_ref(), CREDENTIALS, check),
    }
}
