//! The fields that the scheduler reads. Affinity has a file of its own.

use std::collections::HashSet;

use super::affinity::{check_affinity, check_label_keys, repeated_keys};
use super::types::{PodSpec, Toleration, TopologySpreadConstraint};
use super::{Standard, require_within};
use crate::admission::Check;
use crate::document::{List, View};
use crate::formats::names::{DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME};
use crate::rules::metadata::{check_labels, check_selector};

pub fn check_scheduling(spec: PodSpec<'_>, standard: Standard, check: &mut Check) {
    check.that(spec.node_name()).is(DNS_SUBDOMAIN);
    check_labels(spec.node_selector(), check);
    if let Some(affinity) = spec.affinity().if_set() {
        check_affinity(affinity, standard, check);
    }
    check_tolerations(spec.tolerations(), check);
    check.that(spec.priority_class_name()).is(DNS_SUBDOMAIN);
    check.that(spec.preemption_policy()).one_of(&["PreemptLowerPriority", "Never"]);
    let gates = spec.scheduling_gates().iter().map(|gate| gate.name());
    for name in gates.clone() {
        check.that(name).required().is(QUALIFIED_NAME);
    }
    check.unique(gates);
    let spreads = spec.topology_spread_constraints();
    for spread in spreads {
        check_spread(spread, standard, check);
    }
    check.unique_by(
        spreads.iter().map(|spread| (spread, (spread.topology_key().get(), spread.when_unsatisfiable().get()))),
    );
}

pub fn check_tolerations<'a>(tolerations: List<'a, Toleration<'a>>, check: &mut Check) {
    for toleration in tolerations {
        let operator = toleration.operator();
        let effect = toleration.effect();
        check.that(toleration.key()).is(QUALIFIED_NAME);
        check
            .that(operator)
            .one_of(&["Equal", "Exists"])
            .holds(toleration.key().is_set() || operator == "Exists", "must be Exists when there is no key");
        check.that(toleration.value()).is(LABEL_VALUE).when(operator == "Exists").unset("with operator Exists");
        check.that(effect).one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]);
        check.that(toleration.toleration_seconds()).when(effect != "NoExecute").unset("unless effect is NoExecute");
    }
}

fn check_spread(spread: TopologySpreadConstraint<'_>, standard: Standard, check: &mut Check) {
    let when_unsatisfiable = spread.when_unsatisfiable();
    let selector = spread.label_selector();
    require_within(spread.max_skew(), 1..=i32::MAX.into(), check);
    check.that(spread.topology_key()).required();
    check.that(when_unsatisfiable).required().one_of(&["DoNotSchedule", "ScheduleAnyway"]);
    check
        .that(spread.min_domains())
        .at_least(1)
        .when(when_unsatisfiable != "DoNotSchedule")
        .unset("unless whenUnsatisfiable is DoNotSchedule");
    for policy in [spread.node_affinity_policy(), spread.node_taints_policy()] {
        check.that(policy).one_of(&["Honor", "Ignore"]);
    }
    standard.late_checks(check, |check| check_selector(selector, check));
    if let Some(keys) = spread.match_label_keys().if_set() {
        check_label_keys(keys, selector, check);
        let in_expressions = selector.match_expressions().iter().map(|term| term.key().get());
        let selected: HashSet<&str> = match standard {
            Standard::Kruise(_) => selector.match_labels().iter().map(|(key, _)| key).chain(in_expressions).collect(),
            Standard::ApiServer | Standard::ApiServerRatcheted => repeated_keys(selector),
        };
        for key in keys.iter() {
            check.that(key).holds(!selected.contains(key.get()), "is in labelSelector too");
        }
    }
}
