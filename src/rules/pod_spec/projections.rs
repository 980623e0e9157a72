//! Volumes whose files the kubelet writes: Secrets, ConfigMaps, the downward API, tokens and trust bundles.

use super::Standard;
use super::downward::{Consumer, check_field_ref, check_resource_ref};
use super::paths::PROJECTED_PATH;
use super::types::{
    ClusterTrustBundleProjection, ConfigMapVolumeSource, DownwardAPIVolumeFile, DownwardAPIVolumeSource, KeyToPath,
    ProjectedVolumeSource, SecretVolumeSource, VolumeProjection,
};
use crate::admission::Check;
use crate::document::{Int32, List, Text, View};
use crate::formats::Format;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::rules::Difference;
use crate::rules::metadata::check_selector;

const SIGNER_NAME: Format = Format {
    expected: "a signer name like example.com/signer",
    accepts: |name| {
        name.split_once('/').is_some_and(|(domain, path)| {
            let is_domain =
                domain.len() <= 253 && domain.contains('.') && domain.split('.').all(|label| DNS_LABEL.accepts(label));
            is_domain && name.len() <= 571 && path.split('.').all(|part| DNS_SUBDOMAIN.accepts(part))
        })
    },
};

const BUNDLE_NAME: Format = Format {
    expected: "a DNS name, alone or after a signer as in example.com:signer:name",
    accepts: |name| match name.rsplit_once(':') {
        Some((signer, name)) => !signer.is_empty() && !signer.contains('/') && DNS_SUBDOMAIN.accepts(name),
        None => DNS_SUBDOMAIN.accepts(name),
    },
};

pub fn check_secret(secret: SecretVolumeSource<'_>, check: &mut Check) {
    check_name_and_items(secret.secret_name(), secret.items(), check);
    check_mode(secret.default_mode(), check);
}

pub fn check_config_map(config_map: ConfigMapVolumeSource<'_>, check: &mut Check) {
    check_name_and_items(config_map.name(), config_map.items(), check);
    check_mode(config_map.default_mode(), check);
}

pub fn check_downward_api(source: DownwardAPIVolumeSource<'_>, check: &mut Check) {
    check_downward_files(source.items(), check);
    check_mode(source.default_mode(), check);
}

pub fn check_projected(projected: ProjectedVolumeSource<'_>, standard: Standard, check: &mut Check) {
    check_mode(projected.default_mode(), check);
    for source in projected.sources() {
        check.at_most_one(source, &["secret", "configMap", "downwardAPI", "serviceAccountToken", "clusterTrustBundle"]);
        if let Some(secret) = source.secret().if_set() {
            check_name_and_items(secret.name(), secret.items(), check);
        }
        if let Some(config_map) = source.config_map().if_set() {
            check_name_and_items(config_map.name(), config_map.items(), check);
        }
        check_downward_files(source.downward_api().items(), check);
        if let Some(token) = source.service_account_token().if_set() {
            check.that(token.expiration_seconds()).within(600..=1 << 32);
            check.that(token.path()).required();
            standard.checks_since(Difference::TemplateChecks, check, |check| {
                check.that(token.path()).is(PROJECTED_PATH);
            });
        }
        if let Some(bundle) = source.cluster_trust_bundle().if_set() {
            check_trust_bundle(bundle, check);
        }
    }
    check.unique(projected.sources().iter().flat_map(exclusive_paths));
}

/// The paths in `source` that no other file may have. A token's is left out, since Kubernetes lets it share one.
fn exclusive_paths(source: VolumeProjection<'_>) -> impl Iterator<Item = Text<'_>> {
    let keys = source.secret().items().iter().chain(source.config_map().items()).map(|item| item.path());
    let fields = source.downward_api().items().iter().map(|file| file.path());
    keys.chain(fields).chain([source.cluster_trust_bundle().path()])
}

fn check_name_and_items<'a>(object_name: Text<'a>, items: List<'a, KeyToPath<'a>>, check: &mut Check) {
    check.that(object_name).required();
    for item in items {
        check.that(item.key()).required();
        check.that(item.path()).required().is(PROJECTED_PATH);
        check_mode(item.mode(), check);
    }
}

fn check_downward_files<'a>(files: List<'a, DownwardAPIVolumeFile<'a>>, check: &mut Check) {
    for file in files {
        check.that(file.path()).required().is(PROJECTED_PATH);
        check.exactly_one(file, &["fieldRef", "resourceFieldRef"]);
        check_field_ref(file.field_ref(), Consumer::File, check);
        check_resource_ref(file.resource_field_ref(), Consumer::File, check);
        check_mode(file.mode(), check);
    }
}

fn check_trust_bundle(bundle: ClusterTrustBundleProjection<'_>, check: &mut Check) {
    check.exactly_one(bundle, &["name", "signerName"]);
    check.that(bundle.name()).is(BUNDLE_NAME);
    check.that(bundle.signer_name()).is(SIGNER_NAME);
    check.that(bundle.label_selector()).when(bundle.name().is_set()).unset("together with name");
    check_selector(bundle.label_selector(), check);
    check.that(bundle.path()).required().is(PROJECTED_PATH);
}

fn check_mode(mode: Int32<'_>, check: &mut Check) {
    check.that(mode).advising(&"the number is decimal, so write 420 for 0644").within(0..=0o777);
}
