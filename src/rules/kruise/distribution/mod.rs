//! ResourceDistribution: one Secret or ConfigMap, copied to many namespaces.
//!
//! `spec.resource` holds that object whole, and [`embedded`] checks it as the API server would. `spec.targets` chooses
//! the namespaces, by name or by their labels.

mod embedded;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use crate::admission::Check;
use crate::admission::meta::{LabelSelector, Object};
use crate::document::{Json, View, views};
use crate::formats::names::DNS_LABEL;
use crate::rules::metadata::check_selector;
use crate::rules::resources::RESOURCE_DISTRIBUTION;
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const RULES: &[&Rule] = &[&RESOURCE, &TARGETS];

const RESOURCE: Rule = Rule {
    summary: "A ResourceDistribution holds a valid Secret or ConfigMap, and keeps its kind and name",
    why: "A resource that Kubernetes refuses would fail in every namespace. Kruise finds out with a dry-run create; \
          wicket has no access to Secrets, so it applies Kubernetes' checks itself: metadata, keys, base64, the limit \
          of 1 MiB, and the keys that each type of Secret needs. No message quotes the data. A new kind or name would \
          strand the copies already made.",
    targets: &[Target::writes(RESOURCE_DISTRIBUTION)],
    action: Action::Validate(check_resource),
    ..rule!("kruise/resourcedistribution-resource")
};

const TARGETS: Rule = Rule {
    summary: "A ResourceDistribution's namespaces are valid, and none is both included and excluded",
    why: "Namespaces are listed by their exact names, with no wildcards, and `namespaceLabelSelector` is a valid \
          selector. Targets that can select no namespace draw a warning.",
    targets: &[Target::writes(RESOURCE_DISTRIBUTION)],
    action: Action::Validate(check_targets),
    ..rule!("kruise/resourcedistribution-targets")
};

views! {
    struct Distribution { spec: Spec }
    /// `resource` has no type here, since a finding on a wrong type would quote it.
    pub struct Spec { resource: Any = always where [AnyObject, WithMetadata], targets: Targets = nullable }
    pub struct Targets {
        all_namespaces: Bool, included_namespaces: TargetNamespaces, excluded_namespaces: TargetNamespaces,
        namespace_label_selector: LabelSelector,
    }
    pub struct TargetNamespaces { list: [TargetNamespace] }
    pub struct TargetNamespace { name: Text }
}

fn check_resource(cx: &Context<'_>, check: &mut Check) -> Done {
    let resource = cx.object::<Distribution<'_>>()?.spec().resource();
    let is_object = resource.node().json() == Json::Map;
    if !check.that(resource).required().holds(is_object, "must be a Secret or a ConfigMap, written as an object").ok() {
        return Ok(());
    }
    let new = resource.cast::<Object<'_>>();
    embedded::check_object(new, check);
    if let Some(old) = cx.old::<Distribution<'_>>().map(|old| old.spec().resource().cast::<Object<'_>>()) {
        let remedy = &"create another ResourceDistribution";
        check.that(new.kind()).advising(remedy).immutable(old.kind());
        check.that(new.metadata().name()).advising(remedy).immutable(old.metadata().name());
    }
    Ok(())
}

fn check_targets(cx: &Context<'_>, check: &mut Check) -> Done {
    let targets = cx.object::<Distribution<'_>>()?.spec().targets();
    let included = targets.included_namespaces().list().iter().map(|namespace| namespace.name());
    let excluded = targets.excluded_namespaces().list().iter().map(|namespace| namespace.name());
    for name in included.clone().chain(excluded.clone()) {
        check.that(name).required().is(DNS_LABEL);
    }
    let included: HashSet<&str> = included.map(|name| name.get()).collect();
    for name in excluded.filter(|name| name.is_set() && included.contains(name.get())) {
        check.deny(name, format_args!("{name} is also in includedNamespaces")).remedy("keep it in one list");
    }
    check_selector(targets.namespace_label_selector(), check);

    let selects =
        targets.all_namespaces().get() || !included.is_empty() || !targets.namespace_label_selector().is_empty();
    if check.that(targets).required().ok() && !selects {
        check
            .warn(targets, "selects no namespace")
            .remedy("set allNamespaces, includedNamespaces.list or namespaceLabelSelector");
    }
    Ok(())
}
