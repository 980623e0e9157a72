//! The rules, and the one table from which dispatch, registration, RBAC and the docs all derive.

mod context;
pub mod gardener;
mod gates;
pub mod kruise;
mod metadata;
pub mod namespace_labels;
mod pod_spec;
pub mod protection;
mod rule;
mod target;

pub use context::{Context, Done, Settings, Stop};
pub use gates::{Gate, Gates};
pub(crate) use rule::rule;
pub use rule::{Action, Examples, Family, Mode, Need, Phase, Rule};
pub use target::{Hook, Namespaces, Target};

/// Every rule, in the order that they run. Protection comes first, so that a deletion that it refuses spends no budget.
pub fn table() -> impl Iterator<Item = &'static Rule> + Clone {
    protection::RULES.iter().chain(kruise::RULES.iter().copied().flatten()).chain(gardener::RULES).copied()
}

pub fn find(id: &str) -> Option<&'static Rule> {
    table().find(|rule| rule.id == id)
}
