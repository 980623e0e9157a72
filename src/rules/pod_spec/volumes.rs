//! Volumes, and the sources that are in common use.

use foldhash::{HashMap, HashMapExt, HashSet};

use super::containers::PULL_POLICIES;
use super::paths::NO_PARENT;
use super::types::{CSIVolumeSource, PersistentVolumeClaim, Volume};
use super::{Standard, claims, legacy_volumes, projections};
use crate::admission::Check;
use crate::document::{Json, List, Shape, View};
use crate::formats::Format;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};
use crate::formats::text::listed;

const HOST_PATH_TYPES: &[&str] =
    &["", "Directory", "DirectoryOrCreate", "File", "FileOrCreate", "Socket", "CharDevice", "BlockDevice"];

pub const CSI_DRIVER: Format =
    Format { expected: "a DNS name, in either case", accepts: |driver| DNS_SUBDOMAIN.accepts(&driver.to_lowercase()) };

/// The volumes that a controller gives each pod, one for each claim template.
#[derive(Clone, Copy)]
pub enum Claims<'a> {
    None,
    /// The claims are added to the volumes, as in a CloneSet, so none may have the name of one.
    Added(List<'a, PersistentVolumeClaim<'a>>),
    /// A claim takes the place of the volume that has its name, as in a StatefulSet.
    Replacing(List<'a, PersistentVolumeClaim<'a>>),
}

impl<'a> Claims<'a> {
    pub fn iter(self) -> impl Iterator<Item = PersistentVolumeClaim<'a>> {
        let claims = match self {
            Self::None => None,
            Self::Added(claims) | Self::Replacing(claims) => Some(claims),
        };
        claims.into_iter().flatten()
    }
}

/// What a mount needs to know of a volume.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backing {
    Claim,
    Image,
    Other,
}

/// A pod's volumes, by name.
pub type Volumes<'a> = HashMap<&'a str, Backing>;

/// The names of the sources that `volume` sets. With none, it is an `emptyDir`.
pub fn sources<'a>(volume: Volume<'a>) -> impl Iterator<Item = &'a str> + Clone {
    let is_field = |name| matches!(Volume::SHAPE, Shape::Struct(all) if all.field(name).is_some());
    let set = volume.node().members().filter(|(_, node)| node.json() != Json::Null).map(|(name, _)| name);
    set.filter(move |name| *name != "name" && is_field(name))
}

/// Checks the volumes, and returns every one of them, faulty or not, so that one fault is not reported again at each
/// mount.
pub fn check_volumes<'a>(
    volumes: List<'a, Volume<'a>>,
    claims: Claims<'a>,
    standard: Standard,
    check: &mut Check,
) -> Volumes<'a> {
    let mut found = Volumes::with_capacity(volumes.len());
    // A volume that a claim replaces is dropped unchecked.
    let replacing = if let Claims::Replacing(_) = claims { claims } else { Claims::None };
    let replaced: HashSet<&str> = replacing.iter().map(|claim| claim.metadata().name().get()).collect();
    let kept = || volumes.iter().filter(|volume| !replaced.contains(volume.name().get()));
    for volume in kept() {
        check.that(volume.name()).required().is(DNS_LABEL);
        let mut set = sources(volume);
        let source = set.next().unwrap_or("emptyDir");
        if set.next().is_some() {
            let problem = format_args!("sets {}, which exclude each other", listed(sources(volume), "and"));
            check.deny(volume, problem).remedy("keep one");
        }
        // The gate that would fill in the policy is off in Kruise.
        check.that(volume.image().pull_policy()).when(source == "image" && standard.is_kruise()).required();
        check_volume_source(volume, source, standard, check);
        let backing = match source {
            "persistentVolumeClaim" | "ephemeral" => Backing::Claim,
            "image" => Backing::Image,
            _ => Backing::Other,
        };
        found.insert(volume.name().get(), backing);
    }
    for name in claims.iter().map(|claim| claim.metadata().name()) {
        check.that(name).required().is(DNS_LABEL);
        found.insert(name.get(), Backing::Claim);
    }
    let added = if let Claims::Added(_) = claims { claims } else { Claims::None };
    let added_names = added.iter().map(|claim| claim.metadata().name());
    check.unique(kept().map(|volume| volume.name()).chain(added_names));
    found
}

/// Checks the source that `volume` has in its field called `source`.
pub fn check_volume_source(volume: Volume<'_>, source: &str, standard: Standard, check: &mut Check) {
    match source {
        "emptyDir" => {
            check.that(volume.empty_dir().size_limit()).not_negative();
        }
        "hostPath" => {
            check.that(volume.host_path().path()).required().is(NO_PARENT);
            check.that(volume.host_path().type_()).one_of(HOST_PATH_TYPES);
        }
        "nfs" => {
            check.that(volume.nfs().server()).required();
            check.that(volume.nfs().path()).required().must_be("an absolute path", |path| path.get().starts_with('/'));
        }
        "persistentVolumeClaim" => _ = check.that(volume.persistent_volume_claim().claim_name()).required(),
        "image" => _ = check.that(volume.image().pull_policy()).one_of(PULL_POLICIES),
        "csi" => check_csi(volume.csi(), check),
        "ephemeral" => claims::check_claim_template(volume.ephemeral().volume_claim_template(), standard, check),
        "secret" => projections::check_secret(volume.secret(), check),
        "configMap" => projections::check_config_map(volume.config_map(), check),
        "downwardAPI" => projections::check_downward_api(volume.downward_api(), check),
        "projected" => projections::check_projected(volume.projected(), standard, check),
        _ => legacy_volumes::check_source(volume, source, check),
    }
}

fn check_csi(csi: CSIVolumeSource<'_>, check: &mut Check) {
    check.that(csi.driver()).required().no_longer_than(63).is(CSI_DRIVER);
    if let Some(secret) = csi.node_publish_secret_ref().if_set() {
        check.that(secret.name()).required().is(DNS_SUBDOMAIN);
    }
}
