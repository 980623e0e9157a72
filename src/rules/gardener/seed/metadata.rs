//! A Seed's name, labels and annotations.

use super::SEEDS_AND_TEMPLATES;
use super::judged::{Form, JudgedSeed, judge};
use crate::admission::Check;
use crate::document::View;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::rules::gardener::operation::{BeforeUpdate, RECONCILE, RENEW_KUBECONFIG, check_operation};
use crate::rules::metadata::{check_annotations, check_labels, check_object_meta};
use crate::rules::{Action, Rule, rule};

pub const METADATA: Rule = Rule {
    summary: "A Seed has a valid name, labels and annotations, and asks for one known operation at a time",
    why: "The name of a `v1beta1` Seed is a DNS label, with no dots. The annotation `gardener.cloud/operation` names \
          something that gardenlet can do, and is not overwritten before gardenlet has taken it up, except by \
          `reconcile` with the spec unchanged. The template in a Gardenlet, a ManagedSeed or a ManagedSeedSet has no \
          name of its own.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_metadata)),
    ..rule!("gardener/seed-metadata")
};

const OPERATIONS: &[&str] =
    &[RECONCILE, "renew-garden-access-secrets", RENEW_KUBECONFIG, "renew-workload-identity-tokens"];

fn check_metadata(judged: JudgedSeed<'_>, check: &mut Check) {
    let metadata = judged.seed.metadata();
    match judged.form {
        Form::V1alpha1 => check_object_meta(metadata, DNS_SUBDOMAIN, check),
        Form::V1beta1 => {
            check_object_meta(metadata, DNS_LABEL, check);
            let stored = judged
                .old
                .map(|old| BeforeUpdate { metadata: old.metadata(), has_same_spec: judged.spec().same(old.spec()) });
            check_operation(metadata, stored, OPERATIONS, check);
        }
        Form::Configuration | Form::Gardenlet | Form::ManagedSeed | Form::ManagedSeedSet => {
            check_template(judged, check)
        }
    }
}

fn check_template(judged: JudgedSeed<'_>, check: &mut Check) {
    let metadata = judged.seed.metadata();
    check_labels(metadata.labels(), check);
    check_annotations(metadata.annotations(), check);
    let check_name = |check: &mut Check| {
        check.that(judged.name).is(DNS_LABEL);
    };
    if judged.form == Form::Configuration {
        // gardenlet accepts the file, and then fails to register the Seed.
        check.as_warnings(check_name);
    } else {
        // Gardener accepts a set whose name has a dot, and then fails to create its ManagedSeeds.
        check.only_warn_if(judged.form == Form::ManagedSeedSet, check_name);
        check.that(metadata.name()).unset("here: the Seed takes the name of the object that holds its template");
    }
}
