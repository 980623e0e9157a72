//! The one table of what each release changed in Kruise's webhooks.
//!
//! A rule is written once, for the newest release, and asks `cx.has(Difference::…)` where an older one behaves
//! otherwise. Gates and fields need no such question: [`Gates`](crate::rules::Gates) turns off a gate that the release
//! lacks, and `kruise/release-fields` removes a field before other rules read it.

use super::Release;
use crate::document::FieldName;
use crate::rules::Gate;

macro_rules! differences {
    ($($release:ident {$(
        $name:ident: $what:literal $(gates [$($gate:ident),*])? $(fields [$($view:ident.$field:ident),*])?;
    )*})*) => {
        /// Something that a release does and the one before it did not.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Difference {$($(#[doc = $what] $name,)*)*}

        impl Difference {
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];

            /// The release that brought it.
            pub fn since(self) -> Release {
                match self {$($(Self::$name => Release::$release,)*)*}
            }

            /// The feature gates that came with it.
            pub fn gates(self) -> &'static [Gate] {
                match self {$($(Self::$name => &[$($(Gate::$gate),*)?],)*)*}
            }

            /// The fields that came with it.
            pub fn fields(self) -> &'static [FieldName] {
                match self {$($(Self::$name => &[$($((stringify!($view), stringify!($field))),*)?],)*)*}
            }

            /// A sentence for the manual.
            #[cfg(test)]
            pub fn what(self) -> &'static str {
                match self {$($(Self::$name => $what,)*)*}
            }
        }
    };
}

differences! {
    V1_8 {
        Kubernetes1_30: "Templates have the fields of Kubernetes 1.30, not 1.28" fields [
            LifecycleHandler.sleep, VolumeMount.recursiveReadOnly, SecurityContext.appArmorProfile,
            PodSecurityContext.appArmorProfile, VolumeProjection.clusterTrustBundle, PodAffinityTerm.matchLabelKeys,
            PodAffinityTerm.mismatchLabelKeys, PersistentVolumeClaimSpec.volumeAttributesClassName,
            PersistentVolumeClaimStatus.currentVolumeAttributesClassName,
            PersistentVolumeClaimStatus.modifyVolumeStatus, JobSettings.successPolicy, JobSettings.managedBy
        ];
        Gates1_8: "New feature gates" gates [
            StatefulSetAutoResizePVCGate, ForceDeleteTimeoutExpectationGate, InPlaceWorkloadVerticalScaling,
            EnablePodProbeMarkerOnServerless
        ];
        BetaGates: "The gates of workloads, budgets, spreads and markers that are on by default are beta, not alpha";
        Fields1_8: "New fields in Kruise's kinds" fields [
            StatefulSetSpec.volumeClaimUpdateStrategy, Topology.scheduleStrategy, SpreadSpec.targetFilter
        ];
        TemplateChecks: "`procMount: Unmasked` needs `hostUsers: false`, a sysctl may not reach the node, a token's \
                         path stays in its volume, a data source's group is a DNS name, and a pod that never restarts \
                         needs no restart for a resize";
        OrdinalRanges: "`reserveOrdinals` takes ranges and repeats";
        PartialRevisions: "A SidecarSet's pinned revision takes the policy `Partial`";
        PartitionOrSelector: "A SidecarSet's rollout has a partition or a selector, not both";
        PullDeadline: "An ImagePullJob's deadline covers the timeout of one pull";
        RecreateReadsNode: "A ContainerRecreateRequest needs its pod's node, and is labelled if that is virtual";
        ProbeHost: "A PodProbeMarker's `tcpSocket` has no `host`";
        BudgetsForAnyPod: "A budget covers a pod whether or not it has an owner that can be scaled";
        SpreadNeedsOwners: "A pod is denied if an owner on the way to its spread is missing";
        SpreadClearsPriority: "A subset's patch that changes `priorityClassName` clears `priority`";
        SpreadCountsClaims: "Claim templates count as volumes when a subset's patch is tried";
        SpreadReadsLess: "A spread reads its target only for percentages";
    }
    V1_9 {
        Kubernetes1_32: "A resource claim has no `source`, and templates have the fields of Kubernetes 1.32" fields [
            Volume.image, PodSpec.resources, PodSecurityContext.supplementalGroupsPolicy,
            PodSecurityContext.seLinuxChangePolicy, ResourceClaim.request, PodResourceClaim.resourceClaimName,
            PodResourceClaim.resourceClaimTemplateName
        ];
        Gates1_9: "New feature gates" gates [EnableSortSidecarContainerByName, InPlacePodVerticalScaling];
        Fields1_9: "New fields in Kruise's kinds" fields [
            CloneSetSpec.progressDeadlineSeconds, SidecarContainer.resourcesPolicy,
            SidecarContainer.shareVolumeDevicePolicy, Adaptive.reserveUnschedulablePods, Adaptive.unschedulableDuration
        ];
        BetaVersions: "Other kinds than StatefulSet have a `v1beta1`";
        NoLegacyVolumeDefaults: "`iscsi`, `rbd`, `azureDisk` and `scaleIO` volumes get no defaults";
        NoJobRestartDefault: "A BroadcastJob with no template defaults does not get `restartPolicy: OnFailure`";
        JobStatusCleared: "A BroadcastJob or an AdvancedCronJob that has a status is encoded again at each write";
        OptionalHostPorts: "A template with `hostNetwork` may leave out `hostPort`";
        SidecarSleep: "A sidecar may have a `sleep` hook";
        SidecarDevices: "A sidecar's `volumeDevices` bring their volumes, and keep shared mounts off their paths";
        NamespaceAsSelector: "A SidecarSet's `namespace` is read as a `namespaceSelector`, and replaces one";
        FractionalPercentages: "A CloneSet's `maxUnavailable` and `maxSurge` need the `%`, and take fractions";
        DaemonSetPercentPartition: "A DaemonSet's `partition` may be a percentage";
        AdaptiveNeedsRanges: "The subsets of an adaptive UnitedDeployment have no `replicas`";
        PullParallelism: "An ImagePullJob's `parallelism` is a number, 0 or more";
        FixedPullSecrets: "An ImagePullJob's `pullSecrets` do not change";
        HttpProbes: "A PodProbeMarker takes `httpGet`";
        BudgetResize: "A budget tells a resize from an update, and takes the operation `RESIZE`";
        ShortContainerHash: "Kubernetes 1.31's container hash also shows that an update in place has ended";
        SpreadTermValues: "The values in a subset's required term are label values";
        SpreadTriesStatefulSets: "A subset's patch is tried on a StatefulSet's template";
    }
}
