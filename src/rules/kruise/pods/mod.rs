//! Kruise's small changes to new pods, and the two kinds that ask for some of them.

pub mod launch_priority;
pub mod liveness_probe;
mod persistent_state;
mod probe_marker;
mod readiness_gate;
#[cfg(test)]
mod tests;

use crate::admission::meta::ObjectMeta;
use crate::admission::split_api_version;
use crate::cluster::resources::KRUISE;
use crate::rules::Rule;

pub const READINESS_GATE: &[&Rule] = &[&readiness_gate::RULE];
pub const LAUNCH_PRIORITY: &[&Rule] = &[&launch_priority::RULE];
/// PersistentPodState, the liveness probe and PodProbeMarker, in that order.
pub const RULES: &[&Rule] = &[
    &persistent_state::SPEC,
    &persistent_state::CONFLICT,
    &persistent_state::PLACEMENT,
    &liveness_probe::RULE,
    &probe_marker::SPEC,
    &probe_marker::ANNOTATION,
];

/// `None` for an `apiVersion` with more than one slash.
fn group_of(api_version: &str) -> Option<&str> {
    let (group, version) = split_api_version(api_version);
    (!version.contains('/')).then_some(group)
}

fn belongs_to_kruise(pod: ObjectMeta<'_>) -> bool {
    pod.controller().is_some_and(|owner| group_of(owner.api_version().get()) == Some(KRUISE))
}
