//! The views of NodeImage and ContainerRecreateRequest.

use crate::admission::meta::ObjectMeta;
use crate::document::views;
use crate::rules::kruise::jobs::types::{PullPolicy, SandboxConfig};
use crate::rules::pod_spec::types::{ContainerPort, ExecAction, HTTPGetAction, TCPSocketAction};

views! {
    pub struct NodeImage { spec: NodeImageSpec }
    pub struct NodeImageSpec { images: {ImageToPull} }
    pub struct ImageToPull { pull_secrets: [PullSecret], tags: [Tag] = always, sandbox_config: SandboxConfig = pointer }
    pub struct PullSecret { namespace: Text, name: Text, mode: Text where [OnlyIn("v1beta1")] }
    pub struct Tag {
        tag: Text = always, created_at: Time = pointer, pull_policy: TagPolicy = pointer,
        owner_references: [ObjectReference], version: Int64, image_pull_policy: Text,
    }
    pub struct TagPolicy: PullPolicy {
        ttl_seconds_after_finished: Int32 = pointer, active_deadline_seconds: Int64 = pointer,
    }
    pub struct ObjectReference {
        kind: Text, namespace: Text, name: Text, uid: Text, api_version: Text, resource_version: Text, field_path: Text,
    }
}

views! {
    pub struct RecreateRequest { metadata: ObjectMeta, spec: RecreateSpec }
    pub struct RecreateSpec {
        pod_name: Text = always, containers: [RecreateEntry] = always, strategy: RecreateStrategy = pointer,
        active_deadline_seconds: Int64 = pointer, ttl_seconds_after_finished: Int32 = pointer,
    }
    pub struct RecreateEntry {
        name: Text = always, pre_stop: RecreateHook = pointer, ports: [ContainerPort],
        status_context: ContainerInstance = pointer,
    }
    /// A container's hook, less the `sleep` that the daemon cannot run.
    pub struct RecreateHook {
        exec: ExecAction = pointer, http_get: HTTPGetAction = pointer, tcp_socket: TCPSocketAction = pointer,
    }
    pub struct ContainerInstance { container_id "containerID": Text = always, restart_count: Int32 = always }
    pub struct RecreateStrategy {
        failure_policy: Text, ordered_recreate: Bool, force_recreate: Bool, min_started_seconds: Int32,
        termination_grace_period_seconds: Int64 = pointer, unready_grace_period_seconds: Int64 = pointer,
    }
}
