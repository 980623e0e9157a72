//! Roles and their bindings.

use k8s_openapi::api::rbac::v1 as api;

use super::kind_checks::{KindChecks, ObjectWrite, RECREATE};
use super::kinds::resource_of;
use super::names::PATH_SEGMENT;
use super::writes;
use crate::admission::Check;
use crate::admission::meta::LabelSelector;
use crate::document::{Document, View, views};
use crate::formats::names::DNS_SUBDOMAIN;
use crate::rules::metadata::check_selector;
use crate::rules::{Action, Rule, rule};

pub const ROLE: Rule = Rule {
    summary: "Each rule of a Role or a ClusterRole has verbs, and resources or URLs",
    why: "A rule about resources names their API groups too, with `\"\"` for the core group. Only a ClusterRole can \
          grant `nonResourceURLs`.",
    targets: &[writes(resource_of::<api::Role>()), writes(resource_of::<api::ClusterRole>())],
    action: Action::Validate(|cx, check| KindChecks::new(Role::SHAPE, validate_role).judge(cx, check)),
    ..rule!("kubernetes/role")
};

pub const BINDING: Rule = Rule {
    summary: "A RoleBinding or a ClusterRoleBinding has valid subjects, and keeps its role",
    why: "A ClusterRoleBinding can refer only to a ClusterRole, and must give the namespace of a ServiceAccount. An \
          update cannot change `roleRef`.",
    targets: &[writes(resource_of::<api::RoleBinding>()), writes(resource_of::<api::ClusterRoleBinding>())],
    action: Action::Validate(|cx, check| BINDING_CHECKS.judge(cx, check)),
    ..rule!("kubernetes/rolebinding")
};

const BINDING_CHECKS: KindChecks =
    KindChecks { check_change: check_role_is_kept, ..KindChecks::new(Binding::SHAPE, validate_binding) };

const GROUP: &str = "rbac.authorization.k8s.io";

views! {
    struct Role { kind: Text, rules: [PolicyRule], aggregation_rule: Aggregation = pointer }
    struct PolicyRule {
        verbs: [Text], api_groups: [Text], resources: [Text], resource_names: [Text],
        non_resource_urls "nonResourceURLs": [Text],
    }
    struct Aggregation { cluster_role_selectors: [LabelSelector] }
    struct Binding { kind: Text, subjects: [BindingSubject], role_ref: RoleRef }
    struct BindingSubject { kind: Text, api_group: Text, name: Text, namespace: Text }
    struct RoleRef { api_group: Text, kind: Text, name: Text }
}

fn validate_role(write: ObjectWrite<'_>, check: &mut Check) {
    let role: Role<'_> = write.object();
    for rule in role.rules() {
        check.that(rule.verbs()).required();
        if rule.non_resource_urls().is_empty() {
            check.that(rule.api_groups()).advising(&r#"write [""] for the core group"#).required();
            check.that(rule.resources()).required();
            continue;
        }
        check.that(rule.non_resource_urls()).when(role.kind() == "Role").unset("except in a ClusterRole");
        for list in [rule.api_groups(), rule.resources(), rule.resource_names()] {
            check.that(list).unset("together with nonResourceURLs");
        }
    }
    if let Some(aggregation) = role.aggregation_rule().if_set() {
        check.that(aggregation.cluster_role_selectors()).required();
        for selector in aggregation.cluster_role_selectors() {
            check_selector(selector, check);
        }
    }
}

fn validate_binding(write: ObjectWrite<'_>, check: &mut Check) {
    let binding: Binding<'_> = write.object();
    let is_cluster_wide = binding.kind() == "ClusterRoleBinding";
    let role = binding.role_ref();
    if check.that(role).present().ok() {
        check.that(role.api_group()).one_of(&[GROUP]);
        let kinds: &[&str] = if is_cluster_wide { &["ClusterRole"] } else { &["Role", "ClusterRole"] };
        check.that(role.kind()).required().one_of(kinds);
        check.that(role.name()).required().is(PATH_SEGMENT);
    }
    for subject in binding.subjects() {
        check.that(subject.kind()).required().one_of(&["ServiceAccount", "User", "Group"]);
        check.that(subject.name()).required();
        if subject.kind() == "ServiceAccount" {
            check.that(subject.name()).is(DNS_SUBDOMAIN);
            check.that(subject.api_group()).unset("for a ServiceAccount");
            check.that(subject.namespace()).when(is_cluster_wide).required();
        } else {
            check.that(subject.api_group()).one_of(&[GROUP]);
        }
    }
}

fn check_role_is_kept(new: &Document, old: &Document, check: &mut Check) {
    let new = new.view::<Binding<'_>>().role_ref();
    let old = old.view::<Binding<'_>>().role_ref();
    check.that(new.kind()).advising(&RECREATE).immutable(old.kind());
    check.that(new.name()).advising(&RECREATE).immutable(old.name());
}
