//! Containers.

use crate::document::views;

views! {
    pub struct Container {
        name: Text = always, image: Text, command: [Text], args: [Text], working_dir: Text, ports: [ContainerPort],
        env_from: [EnvFromSource], env: [EnvVar], resources: ResourceRequirements,
        resize_policy: [ContainerResizePolicy], restart_policy: Text = pointer, volume_mounts: [VolumeMount],
        volume_devices: [VolumeDevice], liveness_probe: Probe = pointer, readiness_probe: Probe = pointer,
        startup_probe: Probe = pointer, lifecycle: Lifecycle = pointer, termination_message_path: Text,
        termination_message_policy: Text, image_pull_policy: Text, security_context: SecurityContext = pointer,
        stdin: Bool, stdin_once: Bool, tty: Bool,
    }
    pub struct ContainerPort {
        name: Text, host_port: Int32, container_port: Int32 = always, protocol: Text, host_ip "hostIP": Text,
    }
    pub struct EnvFromSource {
        prefix: Text, config_map_ref: ConfigMapEnvSource = pointer, secret_ref: SecretEnvSource = pointer,
    }
    pub struct EnvVar { name: Text = always, value: Text, value_from: EnvVarSource = pointer }
    pub struct ResourceRequirements { limits: {Quantity}, requests: {Quantity}, claims: [ResourceClaim] }
    pub struct ContainerResizePolicy { resource_name: Text = always, restart_policy: Text = always }
    pub struct VolumeMount {
        name: Text = always, read_only: Bool, recursive_read_only: Text = pointer, mount_path: Text = always,
        sub_path: Text, mount_propagation: Text = pointer, sub_path_expr: Text,
    }
    pub struct VolumeDevice { name: Text = always, device_path: Text = always }
    pub struct Probe: ProbeHandler {
        initial_delay_seconds: Int32, timeout_seconds: Int32, period_seconds: Int32, success_threshold: Int32,
        failure_threshold: Int32, termination_grace_period_seconds: Int64 = pointer,
    }
    pub struct Lifecycle { post_start: LifecycleHandler = pointer, pre_stop: LifecycleHandler = pointer }
    pub struct SecurityContext {
        capabilities: Capabilities = pointer, privileged: Bool = pointer, se_linux_options: SELinuxOptions = pointer,
        windows_options: WindowsSecurityContextOptions = pointer, run_as_user: Int64 = pointer,
        run_as_group: Int64 = pointer, run_as_non_root: Bool = pointer, read_only_root_filesystem: Bool = pointer,
        allow_privilege_escalation: Bool = pointer, proc_mount: Text = pointer,
        seccomp_profile: SeccompProfile = pointer, app_armor_profile: AppArmorProfile = pointer,
    }
    pub struct ConfigMapEnvSource: LocalObjectReference { optional: Bool = pointer }
    pub struct SecretEnvSource: LocalObjectReference { optional: Bool = pointer }
    pub struct EnvVarSource {
        field_ref: ObjectFieldSelector = pointer, resource_field_ref: ResourceFieldSelector = pointer,
        config_map_key_ref: ConfigMapKeySelector = pointer, secret_key_ref: SecretKeySelector = pointer,
    }
    pub struct ResourceClaim { name: Text = always, request: Text }
    pub struct ProbeHandler {
        exec: ExecAction = pointer, http_get: HTTPGetAction = pointer, tcp_socket: TCPSocketAction = pointer,
        grpc: GRPCAction = pointer,
    }
    pub struct LifecycleHandler {
        exec: ExecAction = pointer, http_get: HTTPGetAction = pointer, tcp_socket: TCPSocketAction = pointer,
        sleep: SleepAction = pointer,
    }
    pub struct Capabilities { add: [Text], drop: [Text] }
    pub struct SELinuxOptions { user: Text, role: Text, type_: Text, level: Text }
    pub struct WindowsSecurityContextOptions {
        gmsa_credential_spec_name: Text = pointer, gmsa_credential_spec: Text = pointer,
        run_as_user_name: Text = pointer, host_process: Bool = pointer,
    }
    pub struct SeccompProfile { type_: Text = always, localhost_profile: Text = pointer }
    pub struct AppArmorProfile { type_: Text = always, localhost_profile: Text = pointer }
    pub struct LocalObjectReference { name: Text }
    pub struct ObjectFieldSelector { api_version: Text, field_path: Text = always }
    pub struct ResourceFieldSelector { container_name: Text, resource: Text = always, divisor: Quantity }
    pub struct ConfigMapKeySelector: LocalObjectReference { key: Text = always, optional: Bool = pointer }
    pub struct SecretKeySelector: LocalObjectReference { key: Text = always, optional: Bool = pointer }
    pub struct ExecAction { command: [Text] }
    pub struct HTTPGetAction {
        path: Text, port: IntOrString = always, host: Text, scheme: Text, http_headers: [HTTPHeader],
    }
    pub struct TCPSocketAction { port: IntOrString = always, host: Text }
    pub struct GRPCAction { port: Int32 = always, service: Text = nullable where [Optional] }
    pub struct SleepAction { seconds: Int64 = always }
    pub struct HTTPHeader { name: Text = always, value: Text = always }
}

impl Container<'_> {
    /// Whether this init container keeps running beside the pod's containers.
    pub fn is_native_sidecar(&self) -> bool {
        self.restart_policy() == "Always"
    }
}
