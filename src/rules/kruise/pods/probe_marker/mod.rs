//! PodProbeMarker: probes that Kruise runs, and whose results it writes to a pod's labels and conditions.
//!
//! A marker selects pods by their labels, and gives each probe a container to run in. On most nodes Kruise's daemon
//! runs the probes. A serverless node reads them from an annotation, which a pod gets when it is created.

mod annotation;
mod spec;

pub use annotation::ANNOTATION;
pub use spec::SPEC;

use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::views;
use crate::rules::pod_spec::types::Probe;

views! {
    struct PodProbeMarker { metadata: ObjectMeta, spec: Spec }
    pub struct Spec { selector: LabelSelector = nullable, probes: [ContainerProbe] = always }
    pub struct ContainerProbe {
        name: Text = always, container_name: Text = always, probe: Probe = always, marker_policy: [MarkerPolicy],
        pod_condition_type: Text,
    }
    pub struct MarkerPolicy { state: Text = always, labels: {Text}, annotations: {Text} }

    /// A NodePodProbe, in which Kruise's controller hands the probes of one node's pods to its daemon.
    pub struct NodeProbesSpec { pod_probes: [PodProbes] }
    pub struct PodProbes {
        name: Text = always, namespace: Text = always, uid: Text = always, ip "IP": Text = always, probes: [NodeProbe],
    }
    pub struct NodeProbe { name: Text = always, container_name: Text = always, probe: Probe = always }
}
