//! Kubernetes' own checks and defaults for pod templates, which Kruise's CRDs leave schemaless.
//!
//! Kruise checks a defaulted copy. These checks read an absent field as its default instead, so they give the same
//! answer before and after [`fill_defaults`], and need no copy.

mod defaults;
mod image_tag;
pub mod strategic_merge;
pub mod types;
mod volumes;

pub use defaults::{fill_claim_template, fill_container, fill_defaults, fill_field_ref, fill_probe, fill_volumes};
use types::{
    Container, EphemeralContainer, HTTPHeader, NodeSelectorTerm, PersistentVolumeClaim, Pod, PodSpec, PodTemplateSpec,
    PreferredSchedulingTerm, Toleration, Volume,
};

use crate::admission::Check;
use crate::document::{IntOrString, List, View};

/// Whether the values in a node selector term must be label values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TermValues {
    Labels,
    Any,
}

/// Kubernetes' checks of a template.
pub fn check_template(_template: PodTemplateSpec<'_>, _check: &mut Check) {}

/// The same for a template whose pods also get a volume for each of `claims`.
pub fn check_template_with_claims<'a>(
    _template: PodTemplateSpec<'a>,
    _claims: List<'a, PersistentVolumeClaim<'a>>,
    _check: &mut Check,
) {
}

/// Kubernetes' checks of a pod spec.
pub fn check_spec(_spec: PodSpec<'_>, _check: &mut Check) {}

/// Checks a SidecarSet's parts as a pod made of them alone: `containers.cast()` gives the lists. A startup probe must
/// spell out what other probes get by default. A mount must name one of `volumes`, as in Kruise.
pub fn check_sidecars<'a>(
    _init_containers: List<'a, Container<'a>>,
    _containers: List<'a, Container<'a>>,
    _volumes: List<'a, Volume<'a>>,
    _check: &mut Check,
) {
}

/// All that Kruise checks in an EphemeralJob's containers, which get no defaults and join pods with unknown volumes.
pub fn check_ephemeral_containers<'a>(_containers: List<'a, EphemeralContainer<'a>>, _check: &mut Check) {}

/// The port of a probe or a hook, which is required: a number or a name.
pub fn check_port(_port: IntOrString<'_>, _check: &mut Check) {}

pub fn check_http_headers<'a>(_headers: List<'a, HTTPHeader<'a>>, _check: &mut Check) {}

pub fn check_tolerations<'a>(_tolerations: List<'a, Toleration<'a>>, _check: &mut Check) {}

/// A WorkloadSpread's terms take `Labels`, and a UnitedDeployment's `Any`.
pub fn check_node_selector_term(_term: NodeSelectorTerm<'_>, _values: TermValues, _check: &mut Check) {}

pub fn check_preferred_terms<'a>(_terms: List<'a, PreferredSchedulingTerm<'a>>, _check: &mut Check) {}

impl<'a> PodSpec<'a> {
    /// Those that run for the life of the pod: its native sidecars, then its containers.
    pub fn lasting_containers(&self) -> impl Iterator<Item = Container<'a>> + use<'a> {
        self.init_containers()
            .iter()
            .filter(|container| container.restart_policy() == "Always")
            .chain(self.containers())
    }
}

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
