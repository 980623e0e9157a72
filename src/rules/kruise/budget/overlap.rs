//! Budgets that cover the same pods.

use std::collections::HashMap;

use super::{BUDGETS, PodUnavailableBudget, WRITES, WatchedBudget};
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::cluster::ByName;
use crate::document::View;
use crate::formats::selector::Operator::{DoesNotExist, Exists, In, NotIn};
use crate::formats::selector::Requirement;
use crate::formats::text::quoted;
use crate::rules::{Action, Context, Done, Rule, rule};

pub const RULE: Rule = Rule {
    summary: "No two PodUnavailableBudgets in a namespace cover the same pods",
    why: "A pod spends only one budget, so the other would count it without protecting it. Two budgets clash when they \
          have the same target, or when their selectors use the same keys and can agree on each. A selector that only \
          adds keys to another draws a warning.",
    targets: WRITES,
    needs: &[BUDGETS],
    action: Action::Validate(check_overlap),
    ..rule!("kruise/budget-overlap")
};

/// One term for each key of a selector, as Kruise picks it: the one in `matchLabels`, or else the last expression.
pub struct TermsByKey(HashMap<String, Requirement>);

impl TermsByKey {
    pub fn of(selector: LabelSelector<'_>) -> Self {
        let mut terms = selector.compile().unwrap_or_default().requirements;
        let labels = selector.match_labels().len().min(terms.len());
        // The terms of `matchLabels` are compiled first. They move to the end, since the last term of a key wins.
        terms.rotate_left(labels);
        Self(terms.into_iter().map(|term| (term.key.clone(), term)).collect())
    }

    /// Whether `other` has a term for each of these keys, and one pod can satisfy both terms.
    fn all_met_by(&self, other: &Self) -> bool {
        let is_met = |term: &Requirement| other.0.get(&term.key).is_some_and(|other| can_agree(term, other));
        !self.0.is_empty() && self.0.values().all(is_met)
    }
}

/// Whether one pod can satisfy both of two terms that have the same key.
fn can_agree(one: &Requirement, other: &Requirement) -> bool {
    match (one.operator, other.operator) {
        (In, In) => !one.values.is_disjoint(&other.values),
        (In, NotIn) => !one.values.is_subset(&other.values),
        (NotIn, In) => can_agree(other, one),
        (In | Exists, DoesNotExist) | (DoesNotExist, In | Exists) => false,
        _ => true,
    }
}

fn check_overlap(cx: &Context<'_>, check: &mut Check) -> Done {
    let budget = cx.object::<PodUnavailableBudget<'_>>()?;
    let selector = budget.spec().selector();
    let target_ref = budget.spec().target_ref();
    let terms = TermsByKey::of(selector);
    let target = target_ref.if_set().map(|target| target.workload());
    Ok(cx.cluster.read(|budgets: &ByName<WatchedBudget>| {
        for other in budgets.in_namespace(cx.namespace()).filter(|other| other.name != budget.metadata().name().get()) {
            let name = quoted(&other.name);
            if let Some(target) = target.filter(|target| other.target() == Some(*target)) {
                check.deny(target_ref, format_args!("{target} already has the budget {name}")).remedy("edit that one");
            }
            let fits_other = terms.all_met_by(&other.terms);
            let other_fits = other.terms.all_met_by(&terms);
            if fits_other && other_fits {
                check
                    .deny(selector, format_args!("selects the same pods as the budget {name}"))
                    .remedy("edit that one, or select on a value that it does not");
            } else if fits_other || other_fits {
                check.warn(selector, format_args!("shares pods with the budget {name}, and each pod spends only one"));
            }
        }
    })?)
}
