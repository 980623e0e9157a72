//! Kruise's small changes to new pods, and the two kinds that ask for some of them.
//!
//! A pod gets its readiness gate, its launch order and its moved liveness probes because of its own owner, annotations
//! and variables. A PersistentPodState or a PodProbeMarker is watched into an index, in which each new pod finds those
//! that apply to it.

pub mod launch_priority;
pub mod liveness_probe;
pub mod persistent_state;
pub mod probe_marker;
mod readiness_gate;
#[cfg(test)]
mod tests;

use super::owners::WorkloadRef;
use crate::admission::meta::ObjectMeta;
use crate::rules::Rule;
use crate::rules::resources::KRUISE;

pub const READINESS_GATE: &[&Rule] = &[&readiness_gate::RULE];
pub const LAUNCH_PRIORITY: &[&Rule] = &[&launch_priority::RULE];
/// The rules of PersistentPodState, of the liveness probe and of PodProbeMarker, in the order in which they change a
/// pod.
pub const RULES: &[&Rule] = &[
    &persistent_state::SPEC,
    &persistent_state::CONFLICT,
    &persistent_state::PLACEMENT,
    &liveness_probe::RULE,
    &probe_marker::SPEC,
    &probe_marker::ANNOTATION,
];

/// Whether the pod's controller is of one of Kruise's kinds.
fn belongs_to_kruise(pod: ObjectMeta<'_>) -> bool {
    pod.controller()
        .and_then(|owner| WorkloadRef::from(owner).if_well_formed())
        .is_some_and(|owner| owner.group() == KRUISE)
}
