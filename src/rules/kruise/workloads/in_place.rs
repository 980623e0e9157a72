//! What may change in a pod template when pods are never recreated.

use std::collections::HashMap;

use super::kinds::WorkloadKind;
use super::types::{CloneSet, StatefulSet, Workload};
use crate::admission::Check;
use crate::document::{Edits, Node, Path, Presence, Quantity, Shape, View};
use crate::rules::pod_spec::fill_defaults;
use crate::rules::pod_spec::types::{Container, PodSpec};
use crate::rules::resources::{ADVANCED_STATEFUL_SET, CLONE_SET};
use crate::rules::{Action, Context, Done, Rule, Target, rule};

pub const ONLY: Rule = Rule {
    summary: "Under `InPlaceOnly`, an update changes nothing in the pod spec but images",
    why: "A CloneSet or an Advanced StatefulSet that may not recreate pods would never finish rolling out any other \
          change. The images of init containers count as other changes, and so does a quantity in another notation \
          (`1Gi` as `1073741824`). Kruise lets a StatefulSet change `imagePullPolicy` too, which gets a warning.",
    targets: &[Target::updates(CLONE_SET), Target::updates(ADVANCED_STATEFUL_SET)],
    action: Action::Validate(check_in_place),
    ..rule!("kruise/in-place-only", old)
};

const PROBLEM: &str = "cannot be changed under InPlaceOnly, which can only replace containers' images";
const REMEDY: &str = "use InPlaceIfPossible, which recreates pods when it must";

fn check_in_place(cx: &Context<'_>, check: &mut Check) -> Done {
    let is_stateful = WorkloadKind::of_request(cx)? == WorkloadKind::StatefulSet;
    let policy = if is_stateful {
        cx.object::<StatefulSet<'_>>()?.spec().update_strategy().rolling_update().pod_update_policy()
    } else {
        cx.object::<CloneSet<'_>>()?.spec().update_strategy().type_()
    };
    if policy != "InPlaceOnly" {
        return Ok(());
    }
    let Some(old) = cx.old().map(template_spec) else { return Ok(()) };
    let new = template_spec(cx.document()?.view());
    let mut changed = first_change(new, old, is_stateful);
    // Kruise compares a StatefulSet's new template as if it had its defaults, even under TemplateNoDefaults.
    if is_stateful && changed.is_some() {
        let mut defaults = Edits::default();
        fill_defaults(new, &mut defaults);
        let defaulted = cx.document()?.with_edits(&defaults)?;
        if first_change(template_spec(defaulted.view()), old, true).is_none() {
            changed = None;
        }
    }
    match changed {
        Some(path) => {
            check.deny_at(path, PROBLEM).remedy(REMEDY);
        }
        None => warn_of_pull_policies(new, old, check),
    }
    Ok(())
}

fn template_spec(workload: Workload<'_>) -> PodSpec<'_> {
    workload.spec().pod_template().spec()
}

fn warn_of_pull_policies<'a>(new: PodSpec<'a>, old: PodSpec<'a>, check: &mut Check) {
    for (new, old) in new.containers().iter().zip(old.containers()) {
        let policy = new.image_pull_policy();
        let was = old.image_pull_policy();
        if policy.is_set() && policy != was {
            check.warn(policy, "has changed, which InPlaceOnly cannot roll out").remedy(REMEDY);
        }
    }
}

/// The first difference that Go would encode, other than a replaced image or, if allowed, a replaced pull policy.
fn first_change<'a>(new: PodSpec<'a>, old: PodSpec<'a>, allows_pull_policy: bool) -> Option<Path> {
    let replaceable: &[&str] =
        if allows_pull_policy { &["containers.image", "containers.imagePullPolicy"] } else { &["containers.image"] };
    new.first_difference(old, replaceable)
        .or_else(|| new.containers().iter().zip(old.containers()).find_map(|(new, old)| added_or_removed(new, old)))
        .or_else(|| first_respelt(PodSpec::SHAPE, new.node(), old.node()))
}

/// The image or the pull policy, if only one of the two containers has it. These may be replaced, but not come or go.
fn added_or_removed(new: Container<'_>, old: Container<'_>) -> Option<Path> {
    if new.image().is_set() != old.image().is_set() {
        return Some(new.image().path());
    }
    if new.image_pull_policy().is_set() != old.image_pull_policy().is_set() {
        return Some(new.image_pull_policy().path());
    }
    None
}

/// In two values that are the same, the first quantity that Go would still print differently.
fn first_respelt(shape: &Shape, new: &Node<'_>, old: &Node<'_>) -> Option<Path> {
    match shape {
        Shape::Quantity if new.json() != old.json() && Quantity::at(*new).printed() != Quantity::at(*old).printed() => {
            Some(new.location())
        }
        Shape::List(item) => new.items().zip(old.items()).find_map(|(new, old)| first_respelt(item, &new, &old)),
        Shape::Map(item @ Shape::Quantity) => {
            let old: HashMap<&str, Node<'_>> = old.members().collect();
            new.members().find_map(|(key, new)| first_respelt(item, &new, old.get(key)?))
        }
        Shape::Struct(parent) => new.members().find_map(|(name, new)| {
            let field = parent.field(name)?;
            first_respelt(field.shape, &new, &old.field(field.name, Presence::NotNull))
        }),
        _ => None,
    }
}
