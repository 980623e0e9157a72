//! A Seed's name, labels and annotations.

use super::SEEDS_AND_TEMPLATES;
use super::subject::{Form, Subject, judge};
use crate::admission::Check;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::rules::metadata::{check_annotations, check_labels, check_object_meta};
use crate::rules::{Action, Rule, rule};

pub const METADATA: Rule = Rule {
    summary: "A Seed has a valid name, labels and annotations, and asks for one known operation at a time",
    why: "The name of a `v1beta1` Seed is a DNS label, with no dots. The annotation `gardener.cloud/operation` names \
          something that gardenlet can do, and is not overwritten before gardenlet has taken it up. The template in a \
          Gardenlet or a ManagedSeed has no name of its own.",
    targets: SEEDS_AND_TEMPLATES,
    action: Action::Validate(|cx, check| judge(cx, check, check_metadata)),
    ..rule!("gardener/seed-metadata")
};

const OPERATION: &str = "gardener.cloud/operation";
const OPERATIONS: &[&str] =
    &["reconcile", "renew-garden-access-secrets", "renew-kubeconfig", "renew-workload-identity-tokens"];

fn check_metadata(subject: Subject<'_>, check: &mut Check) {
    let metadata = subject.seed.metadata();
    match subject.form {
        Form::V1alpha1 => check_object_meta(metadata, DNS_SUBDOMAIN, check),
        Form::V1beta1 => {
            check_object_meta(metadata, DNS_LABEL, check);
            check_operation(subject, check);
        }
        Form::Configuration | Form::Gardenlet | Form::ManagedSeed => check_template(subject, check),
    }
}

fn check_template(subject: Subject<'_>, check: &mut Check) {
    let metadata = subject.seed.metadata();
    check_labels(metadata.labels(), check);
    check_annotations(metadata.annotations(), check);
    if subject.form == Form::Configuration {
        // gardenlet accepts the file, and then fails to register the Seed.
        check.as_warnings(|check| _ = check.that(subject.name).is(DNS_LABEL));
    } else {
        check.that(subject.name).is(DNS_LABEL);
        check.that(metadata.name()).unset("here: the Seed takes the name of the object that holds its template");
    }
}

fn check_operation(subject: Subject<'_>, check: &mut Check) {
    let operation = subject.seed.metadata().annotations().entry(OPERATION);
    check.that(operation).when(!operation.is_empty()).one_of(OPERATIONS);
    if let Some(pending) = subject.old.map(|old| old.metadata().annotations().entry(OPERATION)) {
        (check.that(operation).when(!operation.is_empty() && !pending.is_empty()))
            .advising(&"wait until gardenlet has removed it")
            .immutable(pending);
    }
}
