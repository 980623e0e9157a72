//! The parts of a pod's status that rules read.

use super::container::ResourceRequirements;
use crate::document::views;

views! {
    pub struct PodStatus { phase: Text, conditions: [PodCondition], container_statuses: [ContainerStatus] }
    pub struct PodCondition { type_: Text, status: Text }
    pub struct ContainerStatus {
        name: Text, restart_count: Int32, image: Text, image_id "imageID": Text, container_id "containerID": Text,
        resources: ResourceRequirements = pointer,
    }
}
