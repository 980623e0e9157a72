//! Kubernetes' own checks and defaults for pod templates, which Kruise's CRDs leave schemaless.
//!
//! The checks are those of Kubernetes 1.32 with its default feature gates, as kruise-manager calls them: privileged
//! containers pass, and none of the relaxations that an API server can switch on applies.
//!
//! Kruise checks a defaulted copy. These checks read an absent field as its default instead, so they give the same
//! answer before and after [`fill_defaults`], and need no copy.

mod affinity;
mod annotations;
mod claims;
mod containers;
mod defaults;
mod dns;
mod downward;
mod env;
mod legacy_volumes;
mod mounts;
mod paths;
mod platform;
mod probes;
mod projections;
mod resources;
mod scheduling;
mod security;
mod spec;
pub mod strategic_merge;
#[cfg(test)]
mod tests;
pub mod types;
mod volumes;

use std::ops::RangeInclusive;

pub use affinity::{TermValues, check_node_selector_term, check_preferred_terms};
pub use annotations::check_template_metadata;
pub use containers::check_ephemeral_containers;
pub use defaults::{fill_claim_template, fill_container, fill_defaults, fill_field_ref, fill_volumes};
pub use probes::{check_http_headers, check_port};
pub use scheduling::check_tolerations;
pub use spec::{check_sidecars, check_spec, check_template, check_template_spec};
pub use volumes::Claims;

use crate::admission::Check;
use crate::document::Int32;

/// For a number with no default: absent, it is 0, and out of range like any other.
fn require_within(number: Int32<'_>, range: RangeInclusive<i64>, check: &mut Check) {
    let (least, most) = (range.start(), range.end());
    check
        .that(number)
        .present()
        .holds(range.contains(&number.get()), format_args!("must be from {least} to {most}, not {number}"));
}
