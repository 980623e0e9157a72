//! The names, nodes and patches of a UnitedDeployment's subsets.

use std::collections::{HashMap, HashSet};

use super::types::UnitedDeployment;
use crate::admission::Check;
use crate::document::View;
use crate::formats::names::DNS_LABEL;
use crate::formats::text::quoted;
use crate::rules::pod_spec::types::PodTemplateSpec;
use crate::rules::pod_spec::{TermValues, check_node_selector_term, check_tolerations};
use crate::rules::resources::UNITED_DEPLOYMENT;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const SUBSETS: Rule = Rule {
    summary: "Each subset has a name of its own, and a valid node selector term and tolerations",
    why: "A subset's name goes into the name of its workload, and its term and tolerations into its pods. A partition \
          names an existing subset. Kruise does not check a subset's `patch`: one that has a value of the wrong \
          type, or that takes pods out of the selector, gets a warning.",
    targets: &[Target::writes(UNITED_DEPLOYMENT)],
    action: Action::Validate(check_subsets),
    ..rule!("kruise/uniteddeployment-subsets")
};

fn check_subsets(cx: &Context<'_>, check: &mut Check) -> Done {
    let spec = cx.object::<UnitedDeployment<'_>>()?.spec();
    let subsets = spec.topology().subsets();
    let selected: HashMap<&str, &str> = spec.selector().match_labels().pairs().collect();
    check.unique(subsets.iter().map(|subset| subset.name()));
    for subset in subsets {
        check.that(subset.name()).required().is(DNS_LABEL);
        check_node_selector_term(subset.node_selector_term(), TermValues::Any, check);
        check_tolerations(subset.tolerations(), check);
        check.as_warnings(|check| check_patch(subset.patch().cast(), &selected, check));
    }
    let names: HashSet<&str> = subsets.iter().map(|subset| subset.name().get()).collect();
    for (name, partition) in spec.update_strategy().manual_update().partitions().iter() {
        check.that(partition).holds(names.contains(name), "names no subset in spec.topology.subsets");
        check.as_warnings(|check| {
            check.that(partition).at_least(0);
        });
    }
    Ok(())
}

fn check_patch(patch: PodTemplateSpec<'_>, selected: &HashMap<&str, &str>, check: &mut Check) {
    check.types(patch);
    for (key, value) in patch.metadata().labels().iter() {
        let Some(wanted) = selected.get(key) else { continue };
        check.that(value).must_be(format_args!("{} to match spec.selector", quoted(wanted)), |value| value == *wanted);
    }
}
