//! The releases of Kruise that wicket stands in for.
//!
//! A [`Release`] is a minor version, and has each [`Difference`] that it or an earlier one brought. [`detect`] tells
//! from a cluster's CRDs which release it runs.

mod detect;
mod differences;
mod fields;
#[cfg(test)]
mod tests;
mod versions;

use std::fmt::{self, Display};
use std::str::FromStr;

pub use detect::{Installed, NEED, detect};
pub use differences::Difference;

use crate::admission::Check;
use crate::document::FieldName;
use crate::formats::text::listed;
use crate::rules::{Context, Family, Gate, Rule};

/// The family whose rules differ between releases.
pub const FAMILY: Family = Family::Kruise;

/// The rules that hold an object to its release. They come before every other rule of the family.
pub const RULES: &[&Rule] = &[&versions::RULE, &fields::RULE];

/// A minor release of Kruise. The default is the newest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    V1_7 = 7,
    V1_8 = 8,
    #[default]
    V1_9 = 9,
}

impl Release {
    /// Every release, oldest first.
    pub const ALL: [Self; 3] = [Self::V1_7, Self::V1_8, Self::V1_9];
    pub const OLDEST: Self = Self::V1_7;
    pub const NEWEST: Self = Self::V1_9;

    pub fn has(self, difference: Difference) -> bool {
        self >= difference.since()
    }

    pub fn has_gate(self, gate: Gate) -> bool {
        self.lacking().all(|difference| !difference.gates().contains(&gate))
    }

    /// The fields that later releases brought.
    pub fn later_fields(self) -> Vec<FieldName> {
        self.lacking().flat_map(Difference::fields).copied().collect()
    }

    /// Runs checks that came with `difference`. An earlier release allows what they deny, so there they warn.
    pub fn checks_since(self, difference: Difference, check: &mut Check, checks: impl FnOnce(&mut Check)) {
        check.only_warn_if(!self.has(difference), checks);
    }

    /// What later releases brought.
    fn lacking(self) -> impl Iterator<Item = Difference> {
        Difference::ALL.iter().copied().filter(move |difference| !self.has(*difference))
    }
}

impl Difference {
    /// The words "before Kruise 1.9", with this difference's release, for a message about what an older release
    /// refuses.
    pub fn before(self) -> impl Display {
        fmt::from_fn(move |f| write!(f, "before Kruise {}", self.since()))
    }
}

impl Context<'_> {
    pub fn release(&self) -> Release {
        self.settings.gates.release()
    }

    pub fn has(&self, difference: Difference) -> bool {
        self.release().has(difference)
    }
}

impl Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", *self as u8)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("wicket knows Kruise {}", listed(Release::ALL, "and"))]
pub struct UnknownRelease;

/// Reads `1.8`, or a full version like `v1.8.4`, as a chart or an image tag gives it.
impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let version = text.strip_prefix('v').unwrap_or(text);
        let minor = match version.match_indices('.').nth(1) {
            Some((at, _)) if version[at + 1..].starts_with(|next: char| next.is_ascii_digit()) => &version[..at],
            _ => version,
        };
        Self::ALL.into_iter().find(|release| release.to_string() == minor).ok_or(UnknownRelease)
    }
}
