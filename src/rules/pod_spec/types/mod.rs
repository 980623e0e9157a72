//! The pod types of Kubernetes 1.32, which Kruise 1.9 is built on: names, JSON types, Go's field order and `omitempty`.
//!
//! These views decide which values a template may hold, which fields Kruise's controllers ignore, and what a
//! SidecarSet's hash covers. They may follow a newer Kubernetes only when Kruise does.

mod container;
mod pod;
mod scheduling;
mod status;
#[cfg(test)]
mod tests;
mod volume;

pub use container::*;
pub use pod::*;
pub use scheduling::*;
pub use status::*;
pub use volume::*;
