//! Request in, decision out. `serve`, `check`, `scan` and the tests all come through [`Engine::decide`].
//!
//! A [`Policy`] is the rules that are on, each with its mode. The [`Engine`] runs those that match a request, and
//! `conclusion` adds what each found to one decision. A *rehearsal* plays a change through both phases as the API server
//! would, and writes nothing.

mod conclusion;
mod conversion;
mod decide;
mod namespaces;
pub mod pairing;
mod policy;
pub mod rehearsal;
#[cfg(test)]
mod tests;
mod withheld;

pub use conversion::answer_conversion;
pub use decide::Engine;
pub use policy::{Active, Policy, ScopedTarget};
