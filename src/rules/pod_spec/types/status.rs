//! The parts of a pod's status that rules read.

use super::container::ResourceRequirements;
use crate::document::views;

views! {
    pub struct PodStatus {
        phase: Text, conditions: [PodCondition], container_statuses: [ContainerStatus], qos_class: Text,
    }
    pub struct PodCondition { type_: Text, status: Text, last_transition_time: Time, reason: Text, message: Text }
    pub struct ContainerStatus {
        name: Text, ready: Bool, restart_count: Int32, image: Text, image_id "imageID": Text,
        container_id "containerID": Text, state: ContainerState, resources: ResourceRequirements = pointer,
    }
    pub struct ContainerState { waiting: Any = pointer, running: Any = pointer, terminated: Any = pointer }
}
