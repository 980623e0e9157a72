//! The API versions that a release serves.

use super::{Difference, Release};
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::cluster::Resource;
use crate::rules::resources::{
    self, ADVANCED_CRON_JOB, ADVANCED_DAEMON_SET, BROADCAST_JOB, IMAGE_LIST_PULL_JOB, IMAGE_PULL_JOB, KRUISE,
    NODE_IMAGE, SIDECAR_SET,
};
use crate::rules::{Action, Context, Done, Hook, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A manifest is in an API version that the release of Kruise serves",
    why: "Before Kruise 1.9, only StatefulSet has a `v1beta1`, and kubectl finds no match for any other kind in that \
          version. This rule checks files against `--kruise-version`. In a cluster, the API server itself refuses a \
          version that it does not serve.",
    targets: PROMOTED,
    action: Action::Validate(check_version),
    ..rule!("kruise/release-versions")
};

/// The kinds that gained a `v1beta1` with [`Difference::BetaVersions`].
const PROMOTED: &[Target] = &[
    in_files(ADVANCED_DAEMON_SET),
    in_files(SIDECAR_SET),
    in_files(BROADCAST_JOB),
    in_files(ADVANCED_CRON_JOB),
    in_files(IMAGE_PULL_JOB),
    in_files(IMAGE_LIST_PULL_JOB),
    in_files(NODE_IMAGE),
];

const fn in_files(resource: Resource<'static>) -> Target {
    Target::writes(resource).through(&Hook::FILES)
}

/// Whether the kind is one of [`PROMOTED`].
pub(super) fn is_promoted(group: &str, kind: &str) -> bool {
    PROMOTED.iter().any(|target| target.resource.kind == kind && target.resource.group == group)
}

impl Release {
    /// `resource` in the newest version that this release has of it.
    pub fn serving(self, resource: Resource<'static>) -> Resource<'static> {
        match resource.older_version {
            Some(version) if !self.has(Difference::BetaVersions) && is_promoted(resource.group, resource.kind) => {
                Resource { version, older_version: None, ..resource }
            }
            _ => resource,
        }
    }
}

/// Whether the request is in a version that came after the release.
pub(super) fn is_in_later_version(cx: &Context<'_>) -> bool {
    let Some(resource) = resources::known(&cx.request.kind.group, &cx.request.kind.kind) else { return false };
    cx.version() == resource.version && cx.release().serving(resource).version != resource.version
}

fn check_version(cx: &Context<'_>, check: &mut Check) -> Done {
    // An API server that sends such a request serves the version: Kruise has just been upgraded.
    if is_in_later_version(cx) && !cx.request.is_from_api_server() {
        let api_version = cx.document()?.view::<Object<'_>>().api_version();
        let problem = format_args!("a {} has no {} in Kruise {}", cx.request.kind.kind, cx.version(), cx.release());
        check.deny(api_version, problem).remedy(format_args!("use {KRUISE}/v1alpha1"));
    }
    Ok(())
}
