//! The resources of `extensions.gardener.cloud`, through which gardenlet drives the extensions in a seed cluster.
//!
//! Each resource has a `spec.type`, which names the extension that acts on it. [`KINDS`] has one entry for each kind:
//! the view of its spec, and the fields that are required or immutable. `schema` and `every_kind` judge all kinds by
//! that table, and a kind that needs more has a file of its own.

mod dns_record;
mod every_kind;
mod exposure;
mod network;
mod operating_system;
mod schema;
mod types;
mod worker;

use crate::admission::Operation;
use crate::admission::meta::Object;
use crate::cluster::Resource;
use crate::document::{Shape, View, views};
use crate::rules::resources::*;
use crate::rules::{Context, Rule, Stop, Target};

pub const RULES: &[&Rule] = &[
    &schema::SCHEMA,
    &every_kind::FIELDS,
    &every_kind::UPDATES,
    &dns_record::RECORD,
    &network::RANGES,
    &operating_system::CONFIG,
    &exposure::EXPOSURE,
    &worker::POOLS,
];

views! {
    /// An extension resource of any kind.
    struct AnyExtension: Object { spec: Any }
}

/// What sets one kind apart in the rules that cover them all.
pub struct ExtensionKind {
    pub resource: Resource<'static>,
    spec: &'static Shape,
    /// The text fields of the spec that must not be empty, as dotted paths.
    required: &'static [&'static str],
    /// The text fields of the spec that an update may not change, as dotted paths.
    immutable: &'static [&'static str],
}

impl ExtensionKind {
    /// A kind that stands for something in one region of a cloud account.
    const fn regional(resource: Resource<'static>, spec: &'static Shape) -> Self {
        Self { resource, spec, required: &["type", "region", "secretRef.name"], immutable: &["type", "region"] }
    }

    /// A kind that needs only its `type`.
    const fn plain(resource: Resource<'static>, spec: &'static Shape) -> Self {
        Self { resource, spec, required: &["type"], immutable: &["type"] }
    }

    fn of(cx: &Context<'_>) -> Result<&'static Self, Stop> {
        KINDS.iter().find(|kind| kind.resource.kind == cx.request.kind.kind).ok_or(Stop::UnknownKind)
    }
}

pub const KINDS: &[ExtensionKind] = &[
    ExtensionKind::regional(BACKUP_BUCKET, types::RegionalSpec::SHAPE),
    ExtensionKind {
        required: &["type", "region", "secretRef.name", "bucketName"],
        ..ExtensionKind::plain(BACKUP_ENTRY, types::BackupEntrySpec::SHAPE)
    },
    ExtensionKind { required: &["type", "userData"], ..ExtensionKind::plain(BASTION, types::BastionSpec::SHAPE) },
    ExtensionKind {
        required: &["type", "binaryPath", "workerPool.name"],
        immutable: &["type", "workerPool.name"],
        ..ExtensionKind::plain(CONTAINER_RUNTIME, types::ContainerRuntimeSpec::SHAPE)
    },
    ExtensionKind::regional(CONTROL_PLANE, types::ControlPlaneSpec::SHAPE),
    ExtensionKind {
        required: &["type", "secretRef.name"],
        immutable: &["type", "name", "recordType"],
        ..ExtensionKind::plain(DNS_RECORD, dns_record::Spec::SHAPE)
    },
    ExtensionKind::plain(EXTENSION, types::CommonSpec::SHAPE),
    ExtensionKind::regional(INFRASTRUCTURE, types::InfrastructureSpec::SHAPE),
    ExtensionKind {
        immutable: &["type", "podCIDR", "serviceCIDR"],
        ..ExtensionKind::plain(NETWORK, network::Spec::SHAPE)
    },
    ExtensionKind {
        required: &[],
        immutable: &["type", "purpose"],
        ..ExtensionKind::plain(OPERATING_SYSTEM_CONFIG, operating_system::Spec::SHAPE)
    },
    ExtensionKind::plain(SELF_HOSTED_SHOOT_EXPOSURE, exposure::Spec::SHAPE),
    ExtensionKind::regional(WORKER, worker::Spec::SHAPE),
];

/// A target for `operations` on each of [`KINDS`].
pub const fn targets(operations: &'static [Operation]) -> [Target; KINDS.len()] {
    let mut targets = [Target::on(EXTENSION, operations); KINDS.len()];
    let mut at = 0;
    while at < targets.len() {
        targets[at].resource = KINDS[at].resource;
        at += 1;
    }
    targets
}

/// The view of the `spec` of each of [`KINDS`], and of Cluster, which no webhook judges.
pub const SPECS: &[(Resource<'static>, &Shape)] = &{
    let mut specs = [(CLUSTER, types::ClusterSpec::SHAPE); KINDS.len() + 1];
    let mut at = 0;
    while at < KINDS.len() {
        specs[at] = (KINDS[at].resource, KINDS[at].spec);
        at += 1;
    }
    specs
};
