//! Whose reading of Kubernetes' pod checks applies.

use crate::admission::Check;
use crate::rules::{Difference, Release};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    /// Kubernetes 1.32 with its default feature gates, and none of the relaxations that an API server switches on.
    /// An earlier release of Kruise lacks some of its checks.
    Kruise(Release),
    /// The API server of Kubernetes 1.34.
    ApiServer,
    /// That API server, on an update of an object that was faulty already. Its [late checks](Self::late_checks) warn.
    ApiServerRatcheted,
}

/// Whether a spec is a Pod's or a template's. The API server gives a Pod more defaults before it checks it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SpecOwner {
    Pod,
    Template,
}

impl Standard {
    pub fn is_kruise(self) -> bool {
        matches!(self, Self::Kruise(_))
    }

    /// Whether `difference` applies. It always does for the API server, which is newer than every release of Kruise.
    pub fn has(self, difference: Difference) -> bool {
        match self {
            Self::Kruise(release) => release.has(difference),
            Self::ApiServer | Self::ApiServerRatcheted => true,
        }
    }

    /// Runs checks that came with `difference`. In an earlier release of Kruise they warn.
    pub fn checks_since(self, difference: Difference, check: &mut Check, checks: impl FnOnce(&mut Check)) {
        check.only_warn_if(!self.has(difference), checks);
    }

    /// Runs checks of a field that the API server silently drops while its feature gate is off. That gets a warning.
    pub fn gated_checks(self, check: &mut Check, checks: impl FnOnce(&mut Check)) {
        check.only_warn_if(!self.is_kruise(), checks);
    }

    /// Runs checks that Kubernetes added after objects that fail them had been stored. The API server excuses such an
    /// object. Kruise excuses every template, though the API server then refuses the pods. Both get a warning.
    pub fn late_checks(self, check: &mut Check, checks: impl FnOnce(&mut Check)) {
        check.only_warn_if(self != Self::ApiServer, checks);
    }
}
