//! Kruise's small changes to new pods, and the two kinds that ask for some of them.

use crate::rules::Rule;

pub const READINESS_GATE: &[&Rule] = &[];
pub const LAUNCH_PRIORITY: &[&Rule] = &[];
/// PersistentPodState, the liveness probe and PodProbeMarker, in that order.
pub const RULES: &[&Rule] = &[];
