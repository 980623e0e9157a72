//! The defaults that Kruise and the API server store. Kruise's controllers hash the template, so one default more or
//! less restarts every pod.

use super::containers::DEFAULT_GRACE_SECONDS;
use super::types::{
    Container, DownwardAPIVolumeFile, HTTPGetAction, ObjectFieldSelector, PersistentVolumeClaim, PodSpec, Probe, Volume,
};
use super::volumes::sources;
use crate::document::{Edits, Int32, List, Map, Quantity, View};
use crate::formats::image::means_latest;

const FILE_MODE: i64 = 0o644;

/// Queues the defaults that Kruise stores in a pod spec.
pub fn fill_defaults(spec: PodSpec<'_>, edits: &mut Edits) {
    fill_pod_settings(spec, edits);
    for container in spec.init_containers() {
        fill_container(container, edits);
        fill_probe(container.startup_probe(), edits);
    }
    for container in spec.containers() {
        // The policy does not go by the tag, since an update in place can change the tag and cannot change the policy.
        edits.fill(container.image_pull_policy(), "Always");
        fill_termination_message(container, edits);
        fill_parts(container, edits);
        fill_probe(container.startup_probe(), edits);
    }
    for container in spec.ephemeral_containers() {
        fill_parts(*container, edits);
        fill_probe(container.startup_probe(), edits);
    }
    round_amounts(spec.overhead(), edits);
}

/// Queues the defaults that the API server stores in a template's pod spec.
pub fn fill_api_server_defaults(spec: PodSpec<'_>, edits: &mut Edits) {
    fill_pod_settings(spec, edits);
    if let Some(account) = spec.service_account_name().if_set().or(spec.service_account().if_set()) {
        edits.set(spec.service_account_name(), account.get());
        edits.set(spec.service_account(), account.get());
    }
    for volume in spec.volumes() {
        fill_driver_defaults(volume, edits);
        if let Some(template) = volume.ephemeral().volume_claim_template().if_set() {
            edits.fill(template.spec().volume_mode(), "Filesystem");
        }
    }
    for container in spec.all_containers() {
        fill_container(container, edits);
        fill_probe(container.startup_probe(), edits);
        for probe in [container.liveness_probe(), container.readiness_probe(), container.startup_probe()] {
            if let Some(grpc) = probe.grpc().if_set() {
                edits.fill(grpc.service(), "");
            }
        }
    }
}

/// Queues the API server's defaults for the built-in storage drivers. Of Kruise's releases, only the older ones store
/// them.
pub fn fill_driver_defaults(volume: Volume<'_>, edits: &mut Edits) {
    if let Some(iscsi) = volume.iscsi().if_set() {
        edits.fill(iscsi.iscsi_interface(), "default");
    }
    if let Some(rbd) = volume.rbd().if_set() {
        edits.fill(rbd.pool(), "rbd");
        edits.fill(rbd.user(), "admin");
        edits.fill(rbd.keyring(), "/etc/ceph/keyring");
    }
    if let Some(disk) = volume.azure_disk().if_set() {
        edits.fill(disk.caching_mode(), "ReadWrite");
        edits.fill(disk.fs_type(), "ext4");
        edits.fill(disk.read_only(), false);
        edits.fill(disk.kind(), "Shared");
    }
    if let Some(scale_io) = volume.scale_io().if_set() {
        edits.fill(scale_io.storage_mode(), "ThinProvisioned");
        edits.fill(scale_io.fs_type(), "xfs");
    }
}

fn fill_pod_settings(spec: PodSpec<'_>, edits: &mut Edits) {
    edits.fill(spec.dns_policy(), "ClusterFirst");
    edits.fill(spec.restart_policy(), "Always");
    edits.fill(spec.security_context(), serde_json::Map::new());
    edits.fill(spec.termination_grace_period_seconds(), DEFAULT_GRACE_SECONDS);
    edits.fill(spec.scheduler_name(), "default-scheduler");
    fill_volumes(spec.volumes(), edits);
}

pub fn default_pull_policy(image: &str) -> &'static str {
    if means_latest(image) { "Always" } else { "IfNotPresent" }
}

/// Queues the defaults of a container whose pull policy goes by its tag, in a template or in a SidecarSet. Its startup
/// probe is left to the caller, since a sidecar's gets no defaults.
pub fn fill_container(container: Container<'_>, edits: &mut Edits) {
    if !container.image_pull_policy().is_set() {
        edits.set(container.image_pull_policy(), default_pull_policy(container.image().get()));
    }
    fill_termination_message(container, edits);
    fill_parts(container, edits);
}

fn fill_termination_message(container: Container<'_>, edits: &mut Edits) {
    edits.fill(container.termination_message_path(), "/dev/termination-log");
    edits.fill(container.termination_message_policy(), "File");
}

/// Queues the defaults of a container's ports, variables, resources, hooks, and liveness and readiness probes.
fn fill_parts(container: Container<'_>, edits: &mut Edits) {
    for port in container.ports().iter() {
        edits.fill(port.protocol(), "TCP");
    }
    for variable in container.env().iter() {
        fill_field_ref(variable.value_from().field_ref(), edits);
    }
    round_amounts(container.resources().limits(), edits);
    round_amounts(container.resources().requests(), edits);
    fill_probe(container.liveness_probe(), edits);
    fill_probe(container.readiness_probe(), edits);
    fill_http_get(container.lifecycle().post_start().http_get(), edits);
    fill_http_get(container.lifecycle().pre_stop().http_get(), edits);
}

/// An absent probe stays absent.
fn fill_probe(probe: Probe<'_>, edits: &mut Edits) {
    if probe.is_present() {
        edits.fill(probe.timeout_seconds(), 1);
        edits.fill(probe.period_seconds(), 10);
        edits.fill(probe.success_threshold(), 1);
        edits.fill(probe.failure_threshold(), 3);
        fill_http_get(probe.http_get(), edits);
    }
}

fn fill_http_get(action: HTTPGetAction<'_>, edits: &mut Edits) {
    if action.is_present() {
        edits.fill(action.path(), "/");
        edits.fill(action.scheme(), "HTTP");
    }
}

/// An absent reference stays absent.
pub fn fill_field_ref(reference: ObjectFieldSelector<'_>, edits: &mut Edits) {
    if reference.is_present() {
        edits.fill(reference.api_version(), "v1");
    }
}

pub fn fill_volumes<'a>(volumes: List<'a, Volume<'a>>, edits: &mut Edits) {
    for volume in volumes {
        if sources(volume).next().is_none() {
            edits.set(volume.empty_dir(), serde_json::Map::new());
        }
        for source in sources(volume) {
            match source {
                "hostPath" => edits.fill(volume.host_path().type_(), ""),
                "secret" => fill_mode(volume.secret().default_mode(), edits),
                "configMap" => fill_mode(volume.config_map().default_mode(), edits),
                "downwardAPI" => {
                    fill_mode(volume.downward_api().default_mode(), edits);
                    fill_files(volume.downward_api().items(), edits);
                }
                "projected" => {
                    fill_mode(volume.projected().default_mode(), edits);
                    for projection in volume.projected().sources() {
                        fill_files(projection.downward_api().items(), edits);
                        if let Some(token) = projection.service_account_token().if_set() {
                            edits.fill(token.expiration_seconds(), 3600);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn fill_mode(mode: Int32<'_>, edits: &mut Edits) {
    edits.fill(mode, FILE_MODE);
}

fn fill_files<'a>(files: List<'a, DownwardAPIVolumeFile<'a>>, edits: &mut Edits) {
    for file in files.iter() {
        fill_field_ref(file.field_ref(), edits);
    }
}

/// Queues the defaults of one item of a workload's `volumeClaimTemplates`.
pub fn fill_claim_template(claim: PersistentVolumeClaim<'_>, edits: &mut Edits) {
    edits.fill(claim.status().phase(), "Pending");
    round_amounts(claim.spec().resources().limits(), edits);
    round_amounts(claim.spec().resources().requests(), edits);
    round_amounts(claim.status().capacity(), edits);
}

/// Rounds up what is finer than a thousandth. Every other amount keeps its spelling.
fn round_amounts<'a>(amounts: Map<'a, Quantity<'a>>, edits: &mut Edits) {
    for (_, quantity) in amounts.iter() {
        let amount = quantity.get();
        let rounded = amount.rounded_up_to_millis();
        if rounded != amount {
            edits.set(quantity, rounded.to_string());
        }
    }
}
