//! StorageClasses.

use std::collections::{BTreeMap, BTreeSet};

use crate::admission::Check;
use crate::document::{Document, Edits, List, View, views};
use crate::formats::names::QUALIFIED_NAME;
use crate::rules::kubernetes::kind_checks::{KindChecks, ObjectWrite, RECREATE};
use crate::rules::kubernetes::writes;
use crate::rules::{Action, Rule, resources, rule};

pub const STORAGE_CLASS: Rule = Rule {
    summary: "A StorageClass is valid, and keeps its provisioner, parameters and policies",
    why: "An update cannot change `provisioner`, `parameters`, `reclaimPolicy` or `volumeBindingMode`.",
    targets: &[writes(resources::STORAGE_CLASS)],
    action: Action::Validate(|cx, check| CHECKS.judge(cx, check)),
    ..rule!("kubernetes/storageclass")
};

const CHECKS: KindChecks = KindChecks { fill_defaults, check_change, ..KindChecks::new(StorageClass::SHAPE, validate) };

const MAX_PARAMETERS: usize = 512;
const MAX_PARAMETER_BYTES: usize = 256 << 10;

views! {
    struct StorageClass {
        provisioner: Text, parameters: {Text}, reclaim_policy: Text = pointer, volume_binding_mode: Text = pointer,
        allowed_topologies: [TopologyTerm],
    }
    struct TopologyTerm { match_label_expressions: [TopologyRequirement] }
    struct TopologyRequirement { key: Text, values: [Text] }
}

fn validate(write: ObjectWrite<'_>, check: &mut Check) {
    let class: StorageClass<'_> = write.object();
    check
        .that(class.provisioner())
        .required()
        .must_be(QUALIFIED_NAME.expected, |name| QUALIFIED_NAME.accepts(&name.get().to_lowercase()));
    let parameters = class.parameters();
    let size: usize = parameters.pairs().map(|(key, value)| key.len() + value.len()).sum();
    check
        .that(parameters)
        .holds(parameters.len() <= MAX_PARAMETERS, format_args!("can hold at most {MAX_PARAMETERS} keys"))
        .holds(size <= MAX_PARAMETER_BYTES, format_args!("must total at most 256 KiB, not {size} bytes"))
        .holds(!parameters.contains_key(""), "cannot have an empty key");
    check.that(class.reclaim_policy()).when(!class.reclaim_policy().is_empty()).one_of(&["Delete", "Retain"]);
    check.that(class.volume_binding_mode()).one_of(&["Immediate", "WaitForFirstConsumer"]);
    check_topologies(class.allowed_topologies(), check);
}

fn check_topologies<'a>(topologies: List<'a, TopologyTerm<'a>>, check: &mut Check) {
    for topology in topologies {
        check.that(topology.match_label_expressions()).required();
        for expression in topology.match_label_expressions() {
            check.that(expression.key()).required().is(QUALIFIED_NAME);
            check.that(expression.values()).required();
            check.unique(expression.values());
        }
        check.unique(topology.match_label_expressions().iter().map(|expression| expression.key()));
    }
    check.unique_by(topologies.iter().map(|topology| (topology, sorted_values(topology))));
}

/// A topology's values by key, so that two that differ only in order are equal.
fn sorted_values(topology: TopologyTerm<'_>) -> BTreeMap<&str, BTreeSet<&str>> {
    let expressions = topology.match_label_expressions().iter();
    expressions.map(|expression| (expression.key().get(), expression.values().texts().collect())).collect()
}

fn fill_defaults(object: &Document, edits: &mut Edits) {
    let class: StorageClass<'_> = object.view();
    edits.fill(class.reclaim_policy(), "Delete");
    edits.fill(class.volume_binding_mode(), "Immediate");
}

fn check_change(new: &Document, old: &Document, check: &mut Check) {
    let new: StorageClass<'_> = new.view();
    let old: StorageClass<'_> = old.view();
    check.that(new.provisioner()).advising(&RECREATE).immutable(old.provisioner());
    check.that(new.parameters()).advising(&RECREATE).immutable(old.parameters());
    check.that(new.reclaim_policy()).advising(&RECREATE).immutable(old.reclaim_policy());
    check.that(new.volume_binding_mode()).advising(&RECREATE).immutable(old.volume_binding_mode());
}
