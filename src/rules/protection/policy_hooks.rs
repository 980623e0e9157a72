//! Which requests the API server brings for the policies of `protect`.
//!
//! The chart builds the same selections in `templates/_protection.tpl`.

use std::collections::BTreeSet;

use super::cel::{self, OLD, any, changes};
use super::hooks::{becomes_destructive, not_disposable, not_terminating};
use super::kinds::HOLDERS;
use super::{ProtectionPolicy, UNLOCK_UNTIL, UNLOCKED_BY};
use crate::cluster::ResourceName;
use crate::rules::resources::{NAMESPACE, PERSISTENT_VOLUME};
use crate::rules::{Condition, Expansion, Hook, Namespaces, Selection, Settings};

/// What the hooks of policies share. They ignore the family's `namespaceSelector`, whose terms each policy's selector
/// already has, and they stay in force through the first step of breaking the glass.
const OF_POLICY: Hook = Hook { namespaces: Namespaces::Anywhere, stays_in_an_outage: true, ..Hook::OBJECTS };

fn selection(policy: &ProtectionPolicy) -> Selection {
    Selection {
        prefix: Some(policy.name.clone()),
        kinds: policy.resources.clone(),
        namespaces: policy.namespaces.clone(),
        labels: policy.selector.clone(),
    }
}

/// Whether the request changes a label that a selector of a policy with a second person reads.
fn changes_labels(settings: &Settings) -> String {
    let selectors =
        settings.protection.second_person_policies().flat_map(|policy| [&policy.selector, &policy.namespaces]);
    let keys = BTreeSet::from_iter(selectors.flat_map(|selector| &selector.requirements).map(|term| &term.key));
    let is_changed = changes(|object| format!("{}[?key]", object.field("metadata.labels", "{}")));
    format!("{}.exists(key, {is_changed})", cel::list(keys))
}

/// Deletes of what each policy selects.
pub const DELETES: Hook = Hook {
    name: "policy",
    expansion: Some(Expansion {
        name: "policies",
        selections: |settings| settings.protection.policies.iter().map(selection).collect(),
    }),
    built_conditions: |settings| vec![not_terminating(), not_disposable(OLD, settings)],
    ..OF_POLICY
};

/// Updates after which a volume that a policy selects would be destroyed with its claim.
pub const RECLAIM_CHANGES: Hook = Hook {
    name: "policy-reclaim-changes",
    expansion: Some(Expansion {
        name: "volumePolicies",
        selections: |settings| {
            let volumes = ResourceName::of(PERSISTENT_VOLUME);
            let policies = settings.protection.policies.iter().filter(|policy| policy.resources.contains(&volumes));
            policies.map(|policy| Selection { kinds: vec![volumes.clone()], ..selection(policy) }).collect()
        },
    }),
    built_conditions: |_| vec![becomes_destructive()],
    ..OF_POLICY
};

/// Writes that unlock a namespace, a CRD, or an object of a kind that a policy names.
pub const UNLOCKS: Hook = Hook {
    expansion: Some(Expansion {
        name: "unlockableKinds",
        selections: |settings| {
            let of_policies = settings.protection.policies.iter().flat_map(|policy| policy.resources.clone());
            Selection::of_kinds(HOLDERS.iter().copied().map(ResourceName::of).chain(of_policies))
        },
    }),
    built_conditions: |_| vec![("writes-unlock", cel::writes_annotation(UNLOCK_UNTIL))],
    ..Hook::named("unlocks")
};

/// Any write, to any object, of the two annotations of an unlock. It is registered only while a policy has a second
/// person.
const UNLOCK_ANNOTATIONS: Hook = Hook {
    expansion: Some(Expansion {
        name: "anyKindForSecondPerson",
        selections: |settings| {
            let is_needed = settings.protection.second_person_policies().next().is_some();
            if is_needed { Selection::of_kinds([ResourceName::new("*", "*")]) } else { Vec::new() }
        },
    }),
    built_conditions: |_| {
        vec![("writes-unlock", any([cel::writes_annotation(UNLOCK_UNTIL), cel::writes_annotation(UNLOCKED_BY)]))]
    },
    ..OF_POLICY
};

/// The mutating hook for those writes, through which wicket records who unlocked.
pub const UNLOCKERS: Hook = Hook { name: "unlockers", ..UNLOCK_ANNOTATIONS };
/// The validating hook for those writes, through which wicket refuses a forged record.
pub const UNLOCK_RECORDS: Hook = Hook { name: "unlock-records", ..UNLOCK_ANNOTATIONS };

/// Updates that could take an object out of a policy with a second person.
pub const RELABELS: Hook = Hook {
    name: "relabels",
    expansion: Some(Expansion {
        name: "secondPersonPolicies",
        selections: |settings| settings.protection.second_person_policies().map(selection).collect(),
    }),
    built_conditions: relabel_conditions,
    ..OF_POLICY
};

fn relabel_conditions(settings: &Settings) -> Vec<Condition> {
    let may_leave = any([changes_labels(settings), cel::NEW.is_disposable(&settings.protection)]);
    vec![not_terminating(), not_disposable(OLD, settings), ("may-leave", may_leave)]
}

/// Updates that could take a namespace out of a policy with a second person. The policy's namespace terms become an
/// `objectSelector` here: the API server tests that against the old labels too, and a `namespaceSelector` only against
/// the new ones.
pub const NAMESPACE_RELABELS: Hook = Hook {
    name: "namespace-relabels",
    expansion: Some(Expansion {
        name: "secondPersonNamespaces",
        selections: |settings| {
            let policies = settings.protection.second_person_policies().filter(|policy| !policy.namespaces.is_empty());
            let namespaces = |policy: &ProtectionPolicy| Selection {
                prefix: Some(policy.name.clone()),
                kinds: vec![ResourceName::of(NAMESPACE)],
                labels: policy.namespaces.clone(),
                ..Selection::default()
            };
            policies.map(namespaces).collect()
        },
    }),
    built_conditions: |settings| vec![("changes-labels", changes_labels(settings))],
    ..OF_POLICY
};
