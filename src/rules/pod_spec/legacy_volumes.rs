//! The storage drivers that were built into Kubernetes before CSI.

use super::paths::INNER_PATH;
use super::types::{AzureDiskVolumeSource, FlexVolumeSource, LocalObjectReference, Volume};
use crate::admission::Check;
use crate::document::View;
use crate::formats::names::DNS_LABEL;
use crate::formats::{Format, matches_pattern};

const ISCSI_NAME: Format = Format {
    expected: "an iSCSI name like iqn.2001-04.com.example:disk, or eui. and 16 or naa. and 32 letters and digits",
    accepts: |name| {
        // Kubernetes looks for a qualified name anywhere in a text that starts like one.
        const QUALIFIED: &str = r"(?:iqn(?s:.*))?iqn\.[0-9]{4}-[0-9]{2}\.[[:alnum:].-]+:[^,;*&$|\t\n\f\r ]+";
        matches_pattern!(&format!("^(?:{QUALIFIED}|eui.[[:alnum:]]{{16}}|naa.[[:alnum:]]{{32}})$"), name)
    },
};

const HOSTS_AND_PORTS: Format = Format {
    expected: "one or more host:port, with commas between them",
    accepts: |pairs| {
        pairs.split(',').all(|pair| {
            pair.rsplit_once(':').is_some_and(|(host, port)| {
                let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
                let is_host = bracketed.map_or(!host.contains(['[', ']', ':']), |host| !host.contains(['[', ']']));
                is_host && !port.contains(['[', ']'])
            })
        })
    },
};

pub fn check_source(volume: Volume<'_>, source: &str, check: &mut Check) {
    match source {
        "awsElasticBlockStore" => {
            check.that(volume.aws_elastic_block_store().volume_id()).required();
            check.that(volume.aws_elastic_block_store().partition()).within(0..=255);
        }
        "azureDisk" => check_azure_disk(volume.azure_disk(), check),
        "azureFile" => check.required([volume.azure_file().secret_name(), volume.azure_file().share_name()]),
        "cephfs" => _ = check.that(volume.cephfs().monitors()).required(),
        "cinder" => {
            check.that(volume.cinder().volume_id()).required();
            check_secret_ref(volume.cinder().secret_ref(), check);
        }
        "fc" => {
            let channel = volume.fc();
            check.exactly_one(channel, &["targetWWNs", "wwids"]);
            check.that(channel.lun()).when(channel.target_wwns().is_set()).required().within(0..=255);
        }
        "flexVolume" => check_flex(volume.flex_volume(), check),
        "flocker" => {
            check.exactly_one(volume.flocker(), &["datasetName", "datasetUUID"]);
            check.that(volume.flocker().dataset_name()).must_be("free of '/'", |name| !name.get().contains('/'));
        }
        "gcePersistentDisk" => {
            check.that(volume.gce_persistent_disk().pd_name()).required();
            check.that(volume.gce_persistent_disk().partition()).within(0..=255);
        }
        "gitRepo" => {
            check.that(volume.git_repo().repository()).required();
            check.that(volume.git_repo().directory()).is(INNER_PATH);
        }
        "glusterfs" => check.required([volume.glusterfs().endpoints(), volume.glusterfs().path()]),
        "iscsi" => check_iscsi(volume, check),
        "photonPersistentDisk" => check.required([volume.photon_persistent_disk().pd_id()]),
        "portworxVolume" => check.required([volume.portworx_volume().volume_id()]),
        "quobyte" => {
            check.that(volume.quobyte().registry()).required().is(HOSTS_AND_PORTS);
            check.that(volume.quobyte().tenant()).no_longer_than(64);
            check.that(volume.quobyte().volume()).required();
        }
        "rbd" => {
            check.that(volume.rbd().monitors()).required();
            check.that(volume.rbd().image()).required();
        }
        "scaleIO" => {
            let scale_io = volume.scale_io();
            check.required([scale_io.gateway(), scale_io.system(), scale_io.volume_name()]);
        }
        "storageos" => {
            check.that(volume.storageos().volume_name()).required().is(DNS_LABEL);
            check.that(volume.storageos().volume_namespace()).is(DNS_LABEL);
            check_secret_ref(volume.storageos().secret_ref(), check);
        }
        "vsphereVolume" => check.required([volume.vsphere_volume().volume_path()]),
        _ => debug_assert!(false, "no check for the volume source {source}"),
    }
}

fn check_secret_ref(secret: LocalObjectReference<'_>, check: &mut Check) {
    check.that(secret.name()).when(secret.is_present()).required();
}

fn check_azure_disk(disk: AzureDiskVolumeSource<'_>, check: &mut Check) {
    check.that(disk.disk_name()).required();
    check.that(disk.caching_mode()).one_of(&["None", "ReadOnly", "ReadWrite"]);
    check.that(disk.kind()).one_of(&["Shared", "Dedicated", "Managed"]);
    let start = if disk.kind() == "Managed" { "/subscriptions/" } else { "https://" };
    check
        .that(disk.disk_uri())
        .required()
        .when(disk.kind().is_set())
        .holds(disk.disk_uri().get().starts_with(start), format_args!("must start with {start} for this kind of disk"));
}

fn check_flex(flex: FlexVolumeSource<'_>, check: &mut Check) {
    check.that(flex.driver()).required();
    for (key, value) in flex.options().iter() {
        let domain = key.split_once('/').map_or(key, |(domain, _)| domain).to_lowercase();
        let is_under = |parent| domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let is_reserved = is_under("kubernetes.io") || is_under("k8s.io");
        check.that(value).holds(!is_reserved, "the key is in a domain that Kubernetes keeps for itself");
    }
}

fn check_iscsi(volume: Volume<'_>, check: &mut Check) {
    let iscsi = volume.iscsi();
    check.that(iscsi.target_portal()).required();
    check.that(iscsi.iqn()).required().is(ISCSI_NAME);
    check.that(iscsi.lun()).within(0..=255);
    check
        .that(iscsi.secret_ref())
        .when(iscsi.chap_auth_discovery().get() || iscsi.chap_auth_session().get())
        .required();
    check.that(iscsi.initiator_name()).is(ISCSI_NAME);
    let length = volume.name().get().len() + iscsi.target_portal().get().len();
    check.that(volume.name()).when(iscsi.initiator_name().is_set()).holds(
        length <= 63,
        format_args!("must total at most 63 characters with targetPortal when there is an initiatorName, not {length}"),
    );
}
