//! kruise-manager's feature gates, read from the same string.

use std::str::FromStr;

use self::Gate::*;
use super::{Difference, Release};
use crate::formats::boolean;
use crate::formats::text::{nearest, quoted};

/// Declares [`Gate`], the table of its names, and the bits of the gates that are on by default.
macro_rules! gates {
    (on: $($on:ident),*; off: $($off:ident),*;) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "these are Kruise's names")]
        pub enum Gate { $($on,)* $($off,)* }

        pub const NAMES: &[(&str, Gate)] = &[$((stringify!($on), Gate::$on),)* $((stringify!($off), Gate::$off),)*];
        const DEFAULTS: u64 = 0 $(| 1 << Gate::$on as u64)*;
    };
}

// The defaults are Kruise's, except that deletion protection is on.
gates! {
    on: ResourcesDeletionProtection, PodWebhook, KruiseDaemon, DaemonWatchingPod, WorkloadSpread,
        PodUnavailableBudgetDeleteGate, InPlaceUpdateEnvFromMetadata, StatefulSetAutoDeletePVC, PodProbeMarkerGate,
        PodIndexLabel;
    off: CloneSetShortHash, KruisePodReadinessGate, PreDownloadImageForInPlaceUpdate, CloneSetPartitionRollback,
        PodUnavailableBudgetUpdateGate, TemplateNoDefaults, SidecarSetPatchPodMetadataDefaultsAllowed,
        SidecarTerminator, PreDownloadImageForDaemonSetUpdate, CloneSetEventHandlerOptimization,
        PreparingUpdateAsUpdate, ImagePullJobGate, ResourceDistributionGate, DeletionProtectionForCRDCascadingGate,
        EnhancedLivenessProbe, RecreatePodWhenChangeVCTInCloneSetGate, StatefulSetStartOrdinal, EnableExternalCerts,
        StatefulSetAutoResizePVCGate, ForceDeleteTimeoutExpectationGate, InPlaceWorkloadVerticalScaling,
        EnablePodProbeMarkerOnServerless, EnableSortSidecarContainerByName, InPlacePodVerticalScaling;
}

/// The gates that are on by default in every release, and were alpha until [`Difference::BetaGates`].
const ONCE_ALPHA: &[Gate] = &[
    WorkloadSpread, PodUnavailableBudgetDeleteGate, InPlaceUpdateEnvFromMetadata, StatefulSetAutoDeletePVC,
    PodProbeMarkerGate,
];

impl Gate {
    fn bit(self) -> u64 {
        1 << self as u64
    }

    pub fn is_on_by_default(self) -> bool {
        DEFAULTS & self.bit() != 0
    }

    /// Whether `AllBeta` sets it, and not `AllAlpha`.
    pub fn is_beta_in(self, release: Release) -> bool {
        self.is_on_by_default() && (release.has(Difference::BetaGates) || !ONCE_ALPHA.contains(&self))
    }

    /// The remedy for an object that needs it.
    pub fn how_to_turn_on(self) -> String {
        format!("give both wicket and kruise-manager --feature-gates={self:?}=true")
    }
}

/// The gates of one release of kruise-manager. What the user wrote is kept, since it may mean more or less in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gates {
    release: Release,
    written: GatesFlag,
    /// One bit for each gate that is on.
    on: u64,
}

/// What the user wrote in `--feature-gates`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct GatesFlag {
    /// One bit for each gate that is named.
    named: u64,
    /// One bit for each gate that is named as true.
    named_on: u64,
    all_alpha: Option<bool>,
    all_beta: Option<bool>,
}

impl GatesFlag {
    /// Notes that the flag names `gate`. A later mention replaces an earlier one.
    fn name(&mut self, gate: Gate, on: bool) {
        self.named |= gate.bit();
        if on {
            self.named_on |= gate.bit();
        } else {
            self.named_on &= !gate.bit();
        }
    }

    /// The value that the flag gives `gate` by name, if it names it.
    fn value_of(self, gate: Gate) -> Option<bool> {
        if self.named & gate.bit() == 0 { None } else { Some(self.named_on & gate.bit() != 0) }
    }
}

impl Default for Gates {
    fn default() -> Self {
        Self::new(GatesFlag::default(), Release::default())
    }
}

impl Gates {
    fn new(written: GatesFlag, release: Release) -> Self {
        let mut gates = Self { release, written, on: 0 };
        for &(_, gate) in NAMES {
            let of_stage = if gate.is_beta_in(release) { written.all_beta } else { written.all_alpha };
            let is_on = written.value_of(gate).or(of_stage).unwrap_or(gate.is_on_by_default());
            gates.set(&[gate], is_on && release.has_gate(gate));
        }
        gates.apply_overrules();
        gates
    }

    /// The same settings, as `release` reads them.
    pub fn in_release(self, release: Release) -> Self {
        Self::new(self.written, release)
    }

    pub fn release(self) -> Release {
        self.release
    }

    pub fn is_on(self, gate: Gate) -> bool {
        self.on & gate.bit() != 0
    }

    pub fn set(&mut self, gates: &[Gate], on: bool) {
        let bits = gates.iter().fold(0, |bits, gate| bits | gate.bit());
        self.on = if on { self.on | bits } else { self.on & !bits };
    }

    /// Lets some gates overrule others, as kruise-manager does when it starts.
    fn apply_overrules(&mut self) {
        for (gate, is_on, others) in OVERRULES {
            if self.is_on(*gate) == *is_on {
                self.set(others, *is_on);
            }
        }
    }
}

/// Each entry is a gate, a value and other gates. If the gate has that value, the others get it too. The entries
/// apply in order.
#[rustfmt::skip]
pub const OVERRULES: &[(Gate, bool, &[Gate])] = &[
    (PodWebhook, false, &[
        KruisePodReadinessGate, PodUnavailableBudgetDeleteGate, PodUnavailableBudgetUpdateGate, WorkloadSpread,
        SidecarSetPatchPodMetadataDefaultsAllowed, EnhancedLivenessProbe, EnablePodProbeMarkerOnServerless,
    ]),
    (KruiseDaemon, false, &[
        PreDownloadImageForInPlaceUpdate, PreDownloadImageForDaemonSetUpdate, ImagePullJobGate, DaemonWatchingPod,
        InPlaceUpdateEnvFromMetadata, PodProbeMarkerGate, SidecarTerminator, EnhancedLivenessProbe,
    ]),
    (PreDownloadImageForInPlaceUpdate, true, &[ImagePullJobGate]),
    (PreDownloadImageForDaemonSetUpdate, true, &[ImagePullJobGate]),
];

/// Reads `Name=true,Other=false`. `AllAlpha` and `AllBeta` set the gates of that stage that are not named.
impl FromStr for Gates {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut written = GatesFlag::default();
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            let name = name.trim();
            let value = value.trim();
            let on = boolean::parse(value)
                .ok_or_else(|| format!("feature gate {} must be followed by =true or =false", quoted(name)))?;
            match name {
                "AllAlpha" => written.all_alpha = Some(on),
                "AllBeta" => written.all_beta = Some(on),
                _ => written.name(find_gate(name)?, on),
            }
        }
        Ok(Self::new(written, Release::default()))
    }
}

/// The gate with this name. The error suggests the nearest real one.
fn find_gate(name: &str) -> Result<Gate, String> {
    if let Some((_, gate)) = NAMES.iter().find(|(known, _)| *known == name) {
        return Ok(*gate);
    }
    let problem = format!("{} is not a feature gate of Kruise {}", quoted(name), Release::NEWEST);
    match nearest(name, NAMES.iter().map(|(known, _)| *known)) {
        Some(known) => Err(format!("{problem}; did you mean {known}?")),
        None => Err(problem),
    }
}

#[cfg(test)]
mod tests {
    use super::{Gate::*, Gates, Release};

    #[test]
    fn gates_overrule_one_another() {
        let gates: Gates =
            " PodWebhook = false,WorkloadSpread=true,PreDownloadImageForInPlaceUpdate=1,".parse().unwrap();
        assert!(
            !gates.is_on(WorkloadSpread) && gates.is_on(ImagePullJobGate) && gates.is_on(ResourcesDeletionProtection)
        );
        let gates: Gates = "TemplateNoDefaults=false,AllAlpha=true".parse().unwrap();
        assert!(!gates.is_on(TemplateNoDefaults) && gates.is_on(ResourceDistributionGate));
    }

    #[test]
    fn each_release_reads_the_same_settings_in_its_own_way() {
        let read = |text: &str, release| text.parse::<Gates>().unwrap().in_release(release);
        assert!(!read("AllAlpha=true", Release::V1_7).is_on(StatefulSetAutoResizePVCGate));
        assert!(read("AllAlpha=true", Release::V1_8).is_on(StatefulSetAutoResizePVCGate));
        assert!(!read("EnableSortSidecarContainerByName=true", Release::V1_8).is_on(EnableSortSidecarContainerByName));
        assert!(read("AllBeta=false,PodWebhook=true", Release::V1_7).is_on(WorkloadSpread));
        assert!(!read("AllAlpha=false", Release::V1_7).is_on(WorkloadSpread));
        assert!(read("AllAlpha=false", Release::V1_7).in_release(Release::V1_8).is_on(WorkloadSpread));
    }

    #[test]
    fn an_unknown_gate_is_an_error() {
        let error = "PodWebhok=true".parse::<Gates>().unwrap_err();
        assert_eq!(error, r#""PodWebhok" is not a feature gate of Kruise 1.9; did you mean PodWebhook?"#);
        assert!("PodWebhook".parse::<Gates>().unwrap_err().contains("=true or =false"));
    }
}
