//! kruise-manager's feature gates, read from the same string.

use std::str::FromStr;

use self::Gate::*;
use crate::formats::boolean;
use crate::formats::text::{nearest, quoted};

macro_rules! gates {
    (on: $($on:ident),*; off: $($off:ident),*;) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "these are Kruise's names")]
        pub enum Gate { $($on,)* $($off,)* }

        pub const NAMES: &[(&str, Gate)] = &[$((stringify!($on), Gate::$on),)* $((stringify!($off), Gate::$off),)*];
        const DEFAULTS: u64 = 0 $(| 1 << Gate::$on as u64)*;
    };
}

// The defaults are Kruise's, but that deletion protection is on.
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

impl Gate {
    /// The remedy for an object that needs it.
    pub fn how_to_turn_on(self) -> String {
        format!("give both wicket and kruise-manager --feature-gates={self:?}=true")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gates(u64);

impl Default for Gates {
    fn default() -> Self {
        Self(DEFAULTS)
    }
}

impl Gates {
    pub fn is_on(self, gate: Gate) -> bool {
        self.0 & 1 << gate as u64 != 0
    }

    pub fn set(&mut self, gates: &[Gate], on: bool) {
        let bits = gates.iter().fold(0, |bits, gate| bits | 1 << *gate as u64);
        self.0 = if on { self.0 | bits } else { self.0 & !bits };
    }

    /// Some gates overrule others, as they do when kruise-manager starts.
    fn settled(mut self) -> Self {
        for (gate, is_on, others) in OVERRULES {
            if self.is_on(*gate) == *is_on {
                self.set(others, *is_on);
            }
        }
        self
    }
}

/// In order: a gate that has this value gives it to the others.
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

/// `Name=true,Other=false`. `AllAlpha` and `AllBeta` set the gates of that stage that are not named; the beta
/// gates are those that are on by default.
impl FromStr for Gates {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut gates, mut named) = (Self::default(), Vec::new());
        for setting in text.split(',').map(str::trim).filter(|setting| !setting.is_empty()) {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            let (name, value) = (name.trim(), value.trim());
            let on = boolean::parse(value)
                .ok_or_else(|| format!("feature gate {} must be followed by =true or =false", quoted(name)))?;
            match (name, NAMES.iter().find(|(known, _)| *known == name)) {
                (_, Some((_, gate))) => named.push((*gate, on)),
                ("AllAlpha" | "AllBeta", _) => {
                    let of_stage = |gate: &Gate| Self::default().is_on(*gate) == (name == "AllBeta");
                    gates.set(&Vec::from_iter(NAMES.iter().map(|(_, gate)| *gate).filter(of_stage)), on);
                }
                _ => {
                    let hint = nearest(name, NAMES.iter().map(|(known, _)| *known))
                        .map(|known| format!("; did you mean {known}?"));
                    return Err(format!(
                        "{} is not a feature gate of Kruise 1.9{}",
                        quoted(name),
                        hint.unwrap_or_default()
                    ));
                }
            }
        }
        named.into_iter().for_each(|(gate, on)| gates.set(&[gate], on));
        Ok(gates.settled())
    }
}

#[cfg(test)]
mod tests {
    use super::{Gate::*, Gates};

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
    fn an_unknown_gate_is_an_error() {
        let error = "PodWebhok=true".parse::<Gates>().unwrap_err();
        assert_eq!(error, r#""PodWebhok" is not a feature gate of Kruise 1.9; did you mean PodWebhook?"#);
        assert!("PodWebhook".parse::<Gates>().unwrap_err().contains("=true or =false"));
    }
}
