//! Volumes and claims.

use super::container::{LocalObjectReference, ObjectFieldSelector, ResourceFieldSelector};
use crate::admission::meta::{LabelSelector, ObjectMeta};
use crate::document::views;

views! {
    pub struct Volume {
        name: Text = always, host_path: HostPathVolumeSource = pointer, empty_dir: EmptyDirVolumeSource = pointer,
        gce_persistent_disk: GCEPersistentDiskVolumeSource = pointer,
        aws_elastic_block_store: AWSElasticBlockStoreVolumeSource = pointer, git_repo: GitRepoVolumeSource = pointer,
        secret: SecretVolumeSource = pointer, nfs: NFSVolumeSource = pointer, iscsi: ISCSIVolumeSource = pointer,
        glusterfs: GlusterfsVolumeSource = pointer,
        persistent_volume_claim: PersistentVolumeClaimVolumeSource = pointer, rbd: RBDVolumeSource = pointer,
        flex_volume: FlexVolumeSource = pointer, cinder: CinderVolumeSource = pointer,
        cephfs: CephFSVolumeSource = pointer, flocker: FlockerVolumeSource = pointer,
        downward_api "downwardAPI": DownwardAPIVolumeSource = pointer, fc: FCVolumeSource = pointer,
        azure_file: AzureFileVolumeSource = pointer, config_map: ConfigMapVolumeSource = pointer,
        vsphere_volume: VsphereVirtualDiskVolumeSource = pointer, quobyte: QuobyteVolumeSource = pointer,
        azure_disk: AzureDiskVolumeSource = pointer, photon_persistent_disk: PhotonPersistentDiskVolumeSource = pointer,
        projected: ProjectedVolumeSource = pointer, portworx_volume: PortworxVolumeSource = pointer,
        scale_io "scaleIO": ScaleIOVolumeSource = pointer, storageos: StorageOSVolumeSource = pointer,
        csi: CSIVolumeSource = pointer, ephemeral: EphemeralVolumeSource = pointer, image: ImageVolumeSource = pointer,
    }
    pub struct PersistentVolumeClaim {
        kind: Text, api_version: Text, metadata: ObjectMeta, spec: PersistentVolumeClaimSpec,
        status: PersistentVolumeClaimStatus,
    }
    pub struct HostPathVolumeSource { path: Text = always, type_: Text = pointer }
    pub struct EmptyDirVolumeSource { medium: Text, size_limit: Quantity = pointer }
    pub struct GCEPersistentDiskVolumeSource {
        pd_name: Text = always, fs_type: Text, partition: Int32, read_only: Bool,
    }
    pub struct AWSElasticBlockStoreVolumeSource {
        volume_id "volumeID": Text = always, fs_type: Text, partition: Int32, read_only: Bool,
    }
    pub struct GitRepoVolumeSource { repository: Text = always, revision: Text, directory: Text }
    pub struct SecretVolumeSource {
        secret_name: Text, items: [KeyToPath], default_mode: Int32 = pointer, optional: Bool = pointer,
    }
    pub struct NFSVolumeSource { server: Text = always, path: Text = always, read_only: Bool }
    pub struct ISCSIVolumeSource {
        target_portal: Text = always, iqn: Text = always, lun: Int32 = always, iscsi_interface: Text, fs_type: Text,
        read_only: Bool, portals: [Text], chap_auth_discovery: Bool, chap_auth_session: Bool,
        secret_ref: LocalObjectReference = pointer, initiator_name: Text = pointer,
    }
    pub struct GlusterfsVolumeSource { endpoints: Text = always, path: Text = always, read_only: Bool }
    pub struct PersistentVolumeClaimVolumeSource { claim_name: Text = always, read_only: Bool }
    pub struct RBDVolumeSource {
        monitors: [Text] = always, image: Text = always, fs_type: Text, pool: Text, user: Text, keyring: Text,
        secret_ref: LocalObjectReference = pointer, read_only: Bool,
    }
    pub struct FlexVolumeSource {
        driver: Text = always, fs_type: Text, secret_ref: LocalObjectReference = pointer, read_only: Bool,
        options: {Text},
    }
    pub struct CinderVolumeSource {
        volume_id "volumeID": Text = always, fs_type: Text, read_only: Bool, secret_ref: LocalObjectReference = pointer,
    }
    pub struct CephFSVolumeSource {
        monitors: [Text] = always, path: Text, user: Text, secret_file: Text,
        secret_ref: LocalObjectReference = pointer, read_only: Bool,
    }
    pub struct FlockerVolumeSource { dataset_name: Text, dataset_uuid "datasetUUID": Text }
    pub struct DownwardAPIVolumeSource { items: [DownwardAPIVolumeFile], default_mode: Int32 = pointer }
    pub struct FCVolumeSource {
        target_wwns "targetWWNs": [Text], lun: Int32 = pointer, fs_type: Text, read_only: Bool, wwids: [Text],
    }
    pub struct AzureFileVolumeSource { secret_name: Text = always, share_name: Text = always, read_only: Bool }
    pub struct ConfigMapVolumeSource: LocalObjectReference {
        items: [KeyToPath], default_mode: Int32 = pointer, optional: Bool = pointer,
    }
    pub struct VsphereVirtualDiskVolumeSource {
        volume_path: Text = always, fs_type: Text, storage_policy_name: Text, storage_policy_id "storagePolicyID": Text,
    }
    pub struct QuobyteVolumeSource {
        registry: Text = always, volume: Text = always, read_only: Bool, user: Text, group: Text, tenant: Text,
    }
    pub struct AzureDiskVolumeSource {
        disk_name: Text = always, disk_uri "diskURI": Text = always, caching_mode: Text = pointer,
        fs_type: Text = pointer, read_only: Bool = pointer, kind: Text = pointer,
    }
    pub struct PhotonPersistentDiskVolumeSource { pd_id "pdID": Text = always, fs_type: Text }
    pub struct ProjectedVolumeSource { sources: [VolumeProjection] = always, default_mode: Int32 = pointer }
    pub struct PortworxVolumeSource { volume_id "volumeID": Text = always, fs_type: Text, read_only: Bool }
    pub struct ScaleIOVolumeSource {
        gateway: Text = always, system: Text = always, secret_ref: LocalObjectReference = nullable, ssl_enabled: Bool,
        protection_domain: Text, storage_pool: Text, storage_mode: Text, volume_name: Text, fs_type: Text,
        read_only: Bool,
    }
    pub struct StorageOSVolumeSource {
        volume_name: Text, volume_namespace: Text, fs_type: Text, read_only: Bool,
        secret_ref: LocalObjectReference = pointer,
    }
    pub struct CSIVolumeSource {
        driver: Text = always, read_only: Bool = pointer, fs_type: Text = pointer, volume_attributes: {Text},
        node_publish_secret_ref: LocalObjectReference = pointer,
    }
    pub struct EphemeralVolumeSource { volume_claim_template: PersistentVolumeClaimTemplate = pointer }
    pub struct ImageVolumeSource { reference: Text, pull_policy: Text }
    pub struct PersistentVolumeClaimSpec {
        access_modes: [Text], selector: LabelSelector = pointer, resources: VolumeResourceRequirements,
        volume_name: Text, storage_class_name: Text = pointer, volume_mode: Text = pointer,
        data_source: TypedLocalObjectReference = pointer, data_source_ref: TypedObjectReference = pointer,
        volume_attributes_class_name: Text = pointer,
    }
    pub struct PersistentVolumeClaimStatus {
        phase: Text, access_modes: [Text], capacity: {Quantity}, conditions: [PersistentVolumeClaimCondition],
        allocated_resources: {Quantity}, allocated_resource_statuses: {Text},
        current_volume_attributes_class_name: Text = pointer, modify_volume_status: ModifyVolumeStatus = pointer,
    }
    pub struct KeyToPath { key: Text = always, path: Text = always, mode: Int32 = pointer }
    pub struct DownwardAPIVolumeFile {
        path: Text = always, field_ref: ObjectFieldSelector = pointer,
        resource_field_ref: ResourceFieldSelector = pointer, mode: Int32 = pointer,
    }
    pub struct VolumeProjection {
        secret: SecretProjection = pointer, downward_api "downwardAPI": DownwardAPIProjection = pointer,
        config_map: ConfigMapProjection = pointer, service_account_token: ServiceAccountTokenProjection = pointer,
        cluster_trust_bundle: ClusterTrustBundleProjection = pointer,
    }
    pub struct PersistentVolumeClaimTemplate { metadata: ObjectMeta, spec: PersistentVolumeClaimSpec = always }
    pub struct VolumeResourceRequirements { limits: {Quantity}, requests: {Quantity} }
    pub struct TypedLocalObjectReference { api_group: Text = nullable, kind: Text = always, name: Text = always }
    pub struct TypedObjectReference {
        api_group: Text = nullable, kind: Text = always, name: Text = always, namespace: Text = pointer,
    }
    pub struct PersistentVolumeClaimCondition {
        type_: Text = always, status: Text = always, last_probe_time: Time, last_transition_time: Time, reason: Text,
        message: Text,
    }
    pub struct ModifyVolumeStatus { target_volume_attributes_class_name: Text, status: Text = always }
    pub struct SecretProjection: LocalObjectReference { items: [KeyToPath], optional: Bool = pointer }
    pub struct DownwardAPIProjection { items: [DownwardAPIVolumeFile] }
    pub struct ConfigMapProjection: LocalObjectReference { items: [KeyToPath], optional: Bool = pointer }
    pub struct ServiceAccountTokenProjection {
        audience: Text, expiration_seconds: Int64 = pointer, path: Text = always,
    }
    pub struct ClusterTrustBundleProjection {
        name: Text = pointer, signer_name: Text = pointer, label_selector: LabelSelector = pointer,
        optional: Bool = pointer, path: Text = always,
    }
}
