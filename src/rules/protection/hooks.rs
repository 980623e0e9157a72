//! Which requests the API server brings to the rules of the label.
//!
//! While wicket is down, a request that matches a fail-closed hook is refused, so each hook is as narrow as CEL can
//! make it. The hooks that policies add are in `policy_hooks`.

use super::cel::{self, NEW, OLD, ObjectVariable, all, any, changes, is_among, is_one_of, not};
use super::kinds::{ENDPOINTS, HOLDERS, SEARCHED_KINDS, WORKLOADS};
use super::volume::DESTRUCTIVE_POLICIES;
use super::{LABEL, UNLOCK_UNTIL};
use crate::cluster::is_built_in_group;
use crate::rules::resources::PERSISTENT_VOLUME_CLAIM;
use crate::rules::{Condition, Expansion, Hook, Selection, Settings};

const WITH_LABEL: Hook = Hook { labels: &[(LABEL, "Exists", &[])], ..Hook::OBJECTS };

/// The object is not being deleted already. The namespace controller ends a deletion with one more delete, which must
/// not wait for wicket.
pub fn not_terminating() -> Condition {
    ("not-terminating", not(OLD.is_being_deleted()))
}

pub fn not_disposable(object: ObjectVariable, settings: &Settings) -> Condition {
    ("not-disposable", not(object.is_disposable(&settings.protection)))
}

/// The volume's reclaim policy goes from one that keeps the data to one that destroys it.
pub fn becomes_destructive() -> Condition {
    let destroys = |volume: ObjectVariable| {
        is_one_of(&volume.field("spec.persistentVolumeReclaimPolicy", "'Retain'"), DESTRUCTIVE_POLICIES)
    };
    ("becomes-destructive", all([destroys(NEW), not(destroys(OLD))]))
}

/// The conditions for a delete of an object whose label is not inherited, followed by `last`.
fn deletes_own_label(settings: &Settings, last: Condition) -> Vec<Condition> {
    vec![not_terminating(), not_disposable(OLD, settings), ("not-owned", not(OLD.is_owned())), last]
}

/// Whether the new object's label counts: the object is not disposable, and it is either not owned or labelled
/// `Always`.
fn counts_when_written(settings: &Settings) -> String {
    all([not(NEW.is_disposable(&settings.protection)), any([not(NEW.is_owned()), NEW.has_value(&["always"])])])
}

/// Deletes of protected objects, and of namespaces and CRDs whatever the label's value.
pub const LABELLED: Hook = Hook {
    name: "labelled",
    built_conditions: |settings| {
        let has_replicas = format!("({} > 0)", OLD.field("spec.replicas", "1"));
        let is_in_use = all([OLD.has_value(&["cascading"]), is_among(WORKLOADS), has_replicas]);
        let may_be_protected = any([is_among(HOLDERS), OLD.has_value(&["always"]), is_in_use]);
        deletes_own_label(settings, ("may-be-protected", may_be_protected))
    },
    stays_in_an_outage: true,
    ..WITH_LABEL
};

/// Deletes of protected objects that have a controller.
pub const LABELLED_WITH_CONTROLLER: Hook = Hook {
    name: "owned",
    built_conditions: |settings| {
        let is_protected = all([OLD.is_owned(), OLD.has_value(&["always"])]);
        vec![not_terminating(), not_disposable(OLD, settings), ("owned-and-protected", is_protected)]
    },
    stays_in_an_outage: true,
    ..WITH_LABEL
};

/// Deletes of namespaces without the label, which may hold a protected object.
pub const UNLABELLED: Hook = Hook {
    labels: &[(LABEL, "DoesNotExist", &[])],
    built_conditions: |_| vec![not_terminating()],
    ..Hook::named("unlabelled")
};

/// Deletes of CRDs without the label. This hook stays in an outage, since no webhook is asked about the objects that go
/// with a CRD.
pub const UNLABELLED_CRDS: Hook = Hook { name: "unlabelled-crds", stays_in_an_outage: true, ..UNLABELLED };

/// Deletes of bound claims and volumes, labelled or not: a selector on a claim cannot see the label of its volume, nor
/// the other way round.
pub const VOLUMES: Hook = Hook {
    built_conditions: |_| {
        let claim_is_bound = format!("{} != ''", OLD.field("spec.volumeName", "''"));
        let volume_is_bound = format!("{} == 'Bound'", OLD.field("status.phase", "''"));
        let is_bound = format!("{} ? {claim_is_bound} : {volume_is_bound}", is_among(&[PERSISTENT_VOLUME_CLAIM]));
        vec![not_terminating(), ("bound", is_bound)]
    },
    stays_in_an_outage: true,
    ..Hook::named("volumes")
};

/// Updates after which a labelled volume would be destroyed with its claim.
pub const RECLAIM_CHANGES: Hook = Hook {
    name: "reclaim-changes",
    built_conditions: |_| vec![becomes_destructive()],
    stays_in_an_outage: true,
    ..WITH_LABEL
};

/// Deletes of workloads. Kubernetes' controllers delete them only to finish what someone else began.
pub const DELETES_OF_OWNERS: Hook = Hook {
    built_conditions: |_| vec![not_terminating(), ("not-a-controller", not(cel::is_from_kubernetes_controller()))],
    ..Hook::named("owners")
};

/// Deletes of the custom kinds in `protectedKinds`, on the conditions of [`DELETES_OF_OWNERS`].
pub const DELETES_OF_CUSTOM_OWNERS: Hook = Hook {
    name: "custom-owners",
    expansion: Some(Expansion {
        name: "customKinds",
        selections: |settings| {
            let kinds = settings.protection.protected_kinds.iter().map(|kind| kind.name.clone());
            Selection::of_kinds(kinds.filter(|name| !is_built_in_group(&name.group)))
        },
    }),
    ..DELETES_OF_OWNERS
};

/// Deletes that a label was meant to stop, and does not.
pub const VOID_DELETES: Hook = Hook {
    name: "void-deletes",
    built_conditions: |settings| {
        let counts_replicas = all([OLD.has_value(&["cascading"]), is_among(WORKLOADS)]);
        let applies = any([is_among(HOLDERS), OLD.has_value(&["always"]), counts_replicas]);
        deletes_own_label(settings, ("void", not(applies)))
    },
    ..WITH_LABEL
};

/// Creates of objects whose label counts.
pub const CREATES: Hook = Hook {
    name: "label-creates",
    built_conditions: |settings| vec![("counts", counts_when_written(settings))],
    ..WITH_LABEL
};

/// Updates that change what the label does, or that keep a value which means nothing.
pub const UPDATES: Hook = Hook {
    name: "label-updates",
    built_conditions: |settings| {
        let keeps_unknown_value =
            all([cel::is_main_resource(), not(NEW.has_value(&["always", "cascading"])), counts_when_written(settings)]);
        let is_changed = any([
            changes(ObjectVariable::value),
            changes(ObjectVariable::is_controlled),
            changes(|object| object.is_disposable(&settings.protection)),
        ]);
        let is_endpoints = is_among(&[ENDPOINTS]);
        vec![("not-endpoints", not(is_endpoints)), ("changed-or-unknown", any([is_changed, keeps_unknown_value]))]
    },
    ..WITH_LABEL
};

/// Updates that leave the label `Always` on an object that may have to be remembered. Through these, the memory learns
/// of an object whose labelling it missed.
pub const REWRITES: Hook = Hook {
    name: "label-rewrites",
    built_conditions: |settings| {
        vec![
            ("still-always", all([NEW.has_value(&["always"]), OLD.has_value(&["always"])])),
            ("not-searched", not(is_among(SEARCHED_KINDS))),
            not_disposable(NEW, settings),
        ]
    },
    ..WITH_LABEL
};

/// The last writes to a namespace or a CRD that is being deleted.
pub const ENDINGS: Hook =
    Hook { built_conditions: |_| vec![("terminating", OLD.is_being_deleted())], ..Hook::named("endings") };

/// Writes that unlock a labelled object.
pub const UNLOCKS: Hook = Hook {
    name: "labelled-unlocks",
    built_conditions: |_| vec![("writes-unlock", cel::writes_annotation(UNLOCK_UNTIL))],
    ..WITH_LABEL
};

/// Deployments that hand the label on to their ReplicaSets.
pub const TEMPLATE_LABELS: Hook = Hook {
    built_conditions: |_| vec![("always", is_one_of(&NEW.value_in("spec.template.metadata.labels"), ["always"]))],
    ..Hook::named("template-labels")
};

/// StatefulSets that delete claims when they are scaled down.
pub const SCALE_DOWNS: Hook = Hook {
    built_conditions: |_| {
        let when_scaled = NEW.field("spec.persistentVolumeClaimRetentionPolicy.whenScaled", "'Retain'");
        vec![("deletes-claims", is_one_of(&when_scaled, ["Delete"]))]
    },
    ..Hook::named("scale-downs")
};
