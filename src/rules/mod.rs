//! The rules, and the one table from which dispatch, registration, RBAC and the docs all derive.
//!
//! A [`Rule`] has [`Target`]s, which say what requests it judges and through which [`Hook`] they come, and [`Need`]s,
//! which say what it asks of the cluster. Its function gets a [`Context`] and adds findings, and a mutator queues edits
//! too. Rules know nothing of HTTP or of modes.

mod context;
pub mod families;
pub mod gardener;
pub mod gates;
pub mod kruise;
pub mod kubernetes;
mod metadata;
mod misplaced;
pub mod namespace_labels;
pub mod pod_spec;
pub mod protection;
pub mod resources;
mod rule;
mod schema;
mod target;

pub use context::{Context, Done, Enforcement, Settings, Stop};
pub use families::{Difference, Installed, Release, release};
pub use gates::{Gate, Gates};
pub(crate) use rule::rule;
pub use rule::{Action, Examples, Family, Mode, Need, Phase, Rule, Survey};
pub use target::{Condition, Expansion, Hook, Namespaces, Selection, Target};

use crate::formats::text::{nearest, quoted};

/// Every rule, in the order that they run. Protection comes first, so that a deletion that it refuses spends no budget.
pub fn table() -> impl Iterator<Item = &'static Rule> + Clone {
    protection::RULES
        .iter()
        .chain(kruise::RULES.iter().copied().flatten())
        .chain(gardener::RULES.iter().copied().flatten())
        .chain(kubernetes::RULES.iter().copied().flatten())
        .chain(protection::LAST_RULES)
        .copied()
}

/// The rule with this id. The error suggests the nearest real one.
pub fn find(id: &str) -> Result<&'static Rule, String> {
    table().find(|rule| rule.id == id).ok_or_else(|| match nearest(id, table().map(|rule| rule.id)) {
        Some(real) => format!("there is no rule {}; did you mean {real}?", quoted(id)),
        None => format!("there is no rule {}; `wicket rules` lists them", quoted(id)),
    })
}
