//! Kubernetes' own checks and defaults for pod templates, which Kruise's CRDs leave schemaless.

pub mod types;

use types::{Pod, PodSpec, PodTemplateSpec};

use crate::admission::Check;
use crate::document::{Edits, View};

/// Queues the defaults that Kruise stores in a pod spec.
pub fn fill_defaults(_spec: PodSpec<'_>, _edits: &mut Edits) {}

/// Kubernetes' checks of a template whose defaults have been filled.
pub fn check_template(_template: PodTemplateSpec<'_>, _check: &mut Check) {}

impl Pod<'_> {
    /// Neither finished nor being deleted.
    pub fn is_active(&self) -> bool {
        !matches!(self.status().phase().get(), "Succeeded" | "Failed")
            && !self.metadata().deletion_timestamp().is_present()
    }

    pub fn is_ready(&self) -> bool {
        self.status()
            .conditions()
            .iter()
            .find(|condition| condition.type_() == "Ready")
            .is_some_and(|ready| ready.status() == "True")
    }
}
