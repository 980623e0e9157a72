//! Kubernetes' own checks and defaults for pods and their templates.
//!
//! Two programs run these checks, and a [`Standard`] says which is meant: kruise-manager, whose CRDs leave templates
//! schemaless, or the API server. Privileged containers pass under both.
//!
//! Both check a defaulted copy. These checks read an absent field as its default instead, so they give the same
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
mod standard;
pub mod strategic_merge;
#[cfg(test)]
mod tests;
pub mod types;
mod volumes;

use std::ops::RangeInclusive;

pub use affinity::{TermValues, check_node_selector_term, check_preferred_terms, check_required_nodes};
pub use annotations::check_template_metadata;
pub use claims::{check_access_modes, check_claim_request, check_data_sources, check_generated_claims};
pub use containers::{PORTS, PROTOCOLS, check_ephemeral_containers, check_image};
pub use defaults::{
    default_pull_policy, fill_api_server_defaults, fill_claim_template, fill_container, fill_defaults,
    fill_driver_defaults, fill_field_ref, fill_volumes,
};
pub use downward::MetadataEntry;
pub use paths::NO_PARENT;
pub use probes::{check_http_headers, check_port};
pub use resources::CONTAINER_RESOURCE;
pub use scheduling::check_tolerations;
pub use spec::{check_patched_pod, check_pod, check_sidecars, check_template, check_template_spec};
pub use standard::{SpecOwner, Standard};
pub use volumes::{CSI_DRIVER, Claims, check_volume_source};

use crate::admission::Check;
use crate::document::Int32;

/// Checks a number that has no default. An absent one is denied, since Go would read it as 0.
pub fn require_within(number: Int32<'_>, range: RangeInclusive<i64>, check: &mut Check) {
    let least = range.start();
    let most = range.end();
    check
        .that(number)
        .present()
        .holds(range.contains(&number.get()), format_args!("must be from {least} to {most}, not {number}"));
}
