//! The vocabulary of admission: the request, the checks that a rule makes, its findings, and the answer.
//!
//! A [`Review`] holds one [`Request`]. A rule states what must hold on a [`Check`], which collects [`Finding`]s. The
//! findings of all rules make a [`Decision`], which is rendered as the answer.

mod answer;
mod check;
mod finding;
pub mod meta;
mod request;
mod that;

pub use answer::{Decision, EventCause, Outcome, Verdict};
pub use check::{Added, Check, Collected};
pub use finding::{Finding, Severity};
pub use request::{BadReview, GroupVersionKind, Operation, Request, RequestOptions, Review, split_api_version};
