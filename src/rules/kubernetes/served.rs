//! Whether a cluster serves an object's `apiVersion` and `kind`.

use super::EVERY_KIND;
use super::definitions::{DEFINITIONS, Definition};
use super::kinds::{self, KindVersion, Maturity};
use crate::admission::meta::Object;
use crate::admission::{Check, GroupVersionKind};
use crate::formats::text::{listed, nearest};
use crate::rules::{Action, Context, Done, Rule, rule};

pub const SERVED: Rule = Rule {
    summary: "The cluster serves an object's apiVersion and kind",
    why: "In Kubernetes' own groups, Kruise's and Gardener's, a kind or a version that does not exist is an error, \
          which names the nearest real one or the version that replaced it. One that only some clusters serve draws a \
          warning, as does a group that looks like a slip for one of these. A CRD among the files decides for its own \
          kind.",
    targets: EVERY_KIND,
    needs: &[DEFINITIONS],
    action: Action::Validate(validate),
    ..rule!("kubernetes/api-version")
};

/// Every kind of this group has moved to another, or is gone.
const RETIRED_GROUP: &str = "extensions";
/// Gardener's group before it had several.
const FORMER_GARDENER_GROUP: &str = "garden.sapcloud.io";

fn validate(cx: &Context<'_>, check: &mut Check) -> Done {
    let object: Object<'_> = cx.document()?.view();
    let GroupVersionKind { group, version, kind } = &cx.request.kind;
    if let Some(definition) = Definition::of_request(cx)? {
        check_defined(object, version, &definition, check);
    } else if let Some(known) = kinds::find(group, version, kind) {
        if known.maturity == Maturity::Optional {
            check.warn(object.api_version(), format_args!("only some clusters serve {kind} in this version"));
        }
    } else if group == RETIRED_GROUP || !kinds::in_group(group).is_empty() {
        report_unknown(object, &cx.request.kind, check);
    } else if let Some(meant) = probably_meant(group, kind) {
        check
            .warn(object.api_version(), "is in no group that wicket knows")
            .remedy(format_args!("did you mean {}?", meant.api_version()));
    }
    Ok(())
}

fn check_defined(object: Object<'_>, version: &str, definition: &Definition, check: &mut Check) {
    check.recognize_kind();
    if definition.served_versions().all(|served| served != version) {
        let denial = check.deny(object.api_version(), "is not a version that the kind's CRD serves");
        if definition.served_versions().next().is_some() {
            denial.remedy(format_args!("use {}", listed(definition.served_versions().map(str::escape_debug), "or")));
        }
    }
}

/// Reports a kind or a version that does not exist, in a group that wicket knows.
fn report_unknown(object: Object<'_>, asked: &GroupVersionKind, check: &mut Check) {
    // A kubeconfig is written like an object, and is never sent to a cluster.
    if object.api_version() == "v1" && object.kind() == "Config" {
        return;
    }
    check.recognize_kind();
    let siblings = kinds::in_group(&asked.group);
    let same_name = |known: &&KindVersion| known.name == asked.kind;
    if let Some(real) = siblings.iter().find(same_name).or_else(|| kinds::all().find(same_name)) {
        report_wrong_version(object, asked, real, check);
        return;
    }
    let denial = check.deny(object.kind(), format_args!("{} is not a kind in {}", object.kind(), object.api_version()));
    if asked.kind == "PodSecurityPolicy" {
        denial.remedy("Kubernetes 1.25 removed it: label namespaces for Pod Security admission instead");
    } else if let Some(meant) = nearest(&asked.kind, siblings.iter().map(|known| known.name)) {
        denial.remedy(format_args!("did you mean {meant}?"));
    }
}

/// Reports an object whose kind exists as `real`, in another version or group.
fn report_wrong_version(object: Object<'_>, asked: &GroupVersionKind, real: &KindVersion, check: &mut Check) {
    let is_prerelease = asked.version.contains("alpha") || asked.version.contains("beta");
    let may_be_served = real.group == asked.group && real.maturity != Maturity::Settled && is_prerelease;
    let finding = if may_be_served {
        check.warn(object.api_version(), format_args!("only some clusters serve {} in this version", real.name))
    } else {
        check.deny(object.api_version(), format_args!("{} has no {}", object.api_version(), real.name))
    };
    finding.remedy(format_args!("use {}", real.api_version()));
}

/// The known kind called `kind`, if `group` looks like a slip for its group. Failing that, `group` may be a slip for a
/// neighbour of its group, as `app.kruise.io` is for a kind of `policy.kruise.io`.
fn probably_meant(group: &str, kind: &str) -> Option<&'static KindVersion> {
    let namesakes = || kinds::all().filter(|known| known.name == kind);
    let domain = |known: &KindVersion| known.group.split_once('.').map(|(_, domain)| domain);
    let has_such_a_neighbour = |known: &&KindVersion| {
        !known.is_built_in() && kinds::all().any(|other| domain(other) == domain(known) && is_slip_for(group, other))
    };
    namesakes().find(|known| is_slip_for(group, known)).or_else(|| namesakes().find(has_such_a_neighbour))
}

/// Whether `group` is the group of `known` misspelt, cut short, or under its former name.
fn is_slip_for(group: &str, known: &KindVersion) -> bool {
    // Kubernetes' own projects have groups under x-k8s.io that mirror those under k8s.io.
    if known.maturity == Maturity::Optional || group.ends_with(".x-k8s.io") {
        return false;
    }
    // Every CRD's group has a dot, so a group with none can only be meant as a built-in one.
    let is_bare = !group.contains('.') && known.is_built_in();
    let is_cut_short = known.group.strip_suffix(group).is_some_and(|rest| rest.ends_with('.'));
    let has_domain_added = known.is_built_in() && group.strip_suffix(".k8s.io") == Some(known.group);
    let is_former = group == FORMER_GARDENER_GROUP && known.group.ends_with(".gardener.cloud");
    is_bare || is_cut_short || has_domain_added || is_former || nearest(group, [known.group]).is_some()
}
