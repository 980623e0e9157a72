//! Tells the release of Kruise from its CRDs, which carry no version number.

use std::fmt::{self, Display};

use super::Release;
use super::versions::is_promoted;
use crate::cluster::{Cluster, Live, Lookup, Served, served_in_group};
use crate::document::{Any, Document, View};
use crate::formats::text::listed;
use crate::rules::Need;
use crate::rules::resources::{self, ADVANCED_STATEFUL_SET, CRD, KRUISE, POD_UNAVAILABLE_BUDGET};

/// The one CRD whose schema is read, and only on a cluster where discovery does not show the newest release.
const STATEFUL_SET_CRD: &str = "statefulsets.apps.kruise.io";
/// What [`detect`] needs beyond discovery, which is open to all.
pub const NEED: Need = Need::GetNamed(CRD, STATEFUL_SET_CRD);

/// What a cluster's CRDs say of Kruise. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Installed {
    /// None of Kruise's CRDs is there.
    Nothing,
    Known(Release),
    /// The CRDs are older than [`Release::OLDEST`].
    Older,
    /// The CRDs are newer than [`Release::NEWEST`]. It holds the kinds and versions that wicket does not know.
    Newer(Vec<String>),
}

impl Installed {
    /// The release whose rules apply. There is none without Kruise, or for one that is too old.
    pub fn release(&self) -> Option<Release> {
        match self {
            Self::Nothing | Self::Older => None,
            Self::Known(release) => Some(*release),
            Self::Newer(_) => Some(Release::NEWEST),
        }
    }
}

impl Display for Installed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("Kruise's CRDs are not installed"),
            Self::Known(release) => write!(f, "the CRDs are those of Kruise {release}"),
            Self::Older => write!(
                f,
                "the CRDs are those of a Kruise older than {}, which wicket does not support: upgrade Kruise, or set \
                 families.kruise.enabled to false",
                Release::OLDEST
            ),
            Self::Newer(unknown) => write!(
                f,
                "the CRDs are those of a Kruise newer than {newest}: wicket applies the rules of {newest}, and does \
                 not know {}",
                listed(unknown, "or"),
                newest = Release::NEWEST
            ),
        }
    }
}

/// Reads discovery, and before Kruise 1.9 one CRD. A failure to read is an error, never a guess.
pub async fn detect(cluster: &Live) -> Lookup<Installed> {
    let mut served = served_in_group(cluster.api(), KRUISE).await?;
    served.extend(served_in_group(cluster.api(), POD_UNAVAILABLE_BUDGET.group).await?);
    detect_from(&served, cluster).await
}

/// Tells the release from the kinds that are `served`. Where only some CRDs are installed, the answer is the newest
/// release that they fit.
pub(super) async fn detect_from(served: &[Served], cluster: &dyn Cluster) -> Lookup<Installed> {
    if served.is_empty() {
        return Ok(Installed::Nothing);
    }
    let unknown = served.iter().filter(|served| !is_known(served));
    let unknown: Vec<String> = unknown.map(|served| format!("{} {}", served.kind, served.version)).collect();
    if !unknown.is_empty() {
        return Ok(Installed::Newer(unknown));
    }
    // An upgrade changes the CRDs one at a time, so one kind in `v1beta1` is enough to show the new release.
    let promoted: Vec<&Served> = served.iter().filter(|served| is_promoted(&served.group, &served.kind)).collect();
    if promoted.iter().any(|served| served.version == "v1beta1") {
        return Ok(Installed::Known(Release::V1_9));
    }
    let newest_possible = if promoted.is_empty() { Release::V1_9 } else { Release::V1_8 };
    if served.iter().all(|served| served.kind != ADVANCED_STATEFUL_SET.kind) {
        return Ok(Installed::Known(newest_possible));
    }
    let definition = cluster.get(CRD, "", STATEFUL_SET_CRD).await?;
    Ok(definition.as_ref().and_then(before_1_8).unwrap_or(Installed::Known(newest_possible)))
}

fn is_known(served: &Served) -> bool {
    resources::known(&served.group, &served.kind)
        .is_some_and(|known| known.version == served.version || known.older_version == Some(&served.version))
}

/// The release of the Advanced StatefulSet's CRD, if that is older than 1.8. Kruise 1.7 added the field `ordinals`, and
/// 1.8 added `volumeClaimUpdateStrategy`.
fn before_1_8(definition: &Document) -> Option<Installed> {
    let versions = definition.view::<Any<'_>>().field("spec").field("versions").to_value();
    let Some(beta) = versions.as_array()?.iter().find(|version| version["name"] == "v1beta1") else {
        return Some(Installed::Older);
    };
    let fields = beta.pointer("/schema/openAPIV3Schema/properties/spec/properties")?;
    if fields.get("ordinals").is_none() {
        return Some(Installed::Older);
    }
    if fields.get("volumeClaimUpdateStrategy").is_none() {
        return Some(Installed::Known(Release::V1_7));
    }
    None
}
