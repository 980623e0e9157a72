//! What workloads have in common: a pod template, and a selector of its pods.

use std::collections::BTreeMap;

use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{Document, IntOrString, View, views};
use crate::formats::percent::Spelling;
use crate::rules::kubernetes::kind_checks::RECREATE;
use crate::rules::metadata::{check_annotations, check_labels, check_selector};
use crate::rules::pod_spec::types::{Affinity, PodTemplateSpec};
use crate::rules::pod_spec::{Claims, SpecOwner, Standard, check_pod};

views! {
    struct WithPodTemplate { spec: WorkloadSpec }
    pub struct WorkloadSpec { selector: LabelSelector = pointer, template: PodTemplateSpec, min_ready_seconds: Int32 }
    pub struct Strategy { type_: Text, rolling_update: RollingUpdate = pointer }
    pub struct RollingUpdate { max_unavailable: IntOrString = pointer, max_surge: IntOrString = pointer }
}

pub fn check_template<'a>(template: PodTemplateSpec<'a>, claims: Claims<'a>, standard: Standard, check: &mut Check) {
    if !check.that(template).present().ok() {
        return;
    }
    check_labels(template.metadata().labels(), check);
    check_annotations(template.metadata().annotations(), check);
    check_pod(template, SpecOwner::Template, claims, standard, check);
    check.that(template.spec().ephemeral_containers()).unset("in a template");
}

/// Checks that the pods of `template` run until they are deleted.
pub fn check_pods_keep_running(template: PodTemplateSpec<'_>, check: &mut Check) {
    let spec = template.spec();
    check.that(spec.restart_policy()).when(spec.restart_policy().is_set()).one_of(&["Always"]);
    check.that(spec.active_deadline_seconds()).unset("except in a Job or a Pod");
}

/// Checks all that a Deployment, a ReplicaSet, a DaemonSet and a StatefulSet share, except the template itself.
pub fn check_around_template(spec: WorkloadSpec<'_>, standard: Standard, check: &mut Check) {
    if check.that(spec.selector()).required().has_terms().ok() {
        check_selects_template(spec.selector(), spec.template(), standard, check);
    }
    check.that(spec.min_ready_seconds()).at_least(0);
    check_pods_keep_running(spec.template(), check);
}

pub fn check_selects_template(
    selector: LabelSelector<'_>,
    template: PodTemplateSpec<'_>,
    standard: Standard,
    check: &mut Check,
) {
    standard.late_checks(check, |check| check_selector(selector, check));
    let labels = template.metadata().labels();
    let by_key: BTreeMap<String, String> = labels.to_owned_map();
    if template.is_present() && selector.compile().is_ok_and(|selector| !selector.matches(&by_key)) {
        check.deny(labels, format_args!("must match {}", selector.path()));
    }
}

pub fn check_selector_is_kept(new: &Document, old: &Document, check: &mut Check) {
    let new = new.view::<WithPodTemplate<'_>>().spec().selector();
    let old = old.view::<WithPodTemplate<'_>>().spec().selector();
    check.that(new).advising(&RECREATE).immutable(old);
}

/// Until pods are scheduled, their affinity to nodes may change, and their affinity to other pods may not.
pub fn check_pod_affinity_is_kept<'a>(new: Affinity<'a>, old: Affinity<'a>, check: &mut Check) {
    check.that(new.pod_affinity()).advising(&RECREATE).immutable(old.pod_affinity());
    check.that(new.pod_anti_affinity()).advising(&RECREATE).immutable(old.pod_anti_affinity());
}

/// Whether `count` is written as `0` or `0%`.
pub fn is_zero(count: IntOrString<'_>) -> bool {
    count.count(Spelling::Plain).is_some_and(|count| count.face_value() == 0)
}
