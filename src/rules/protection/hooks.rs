//! Which requests the API server brings to this family.
//!
//! While wicket is down, a delete that matches a fail-closed hook is refused, so the conditions here repeat in CEL
//! what `label` decides. The hooks for deletes do not overlap, or a namespace would be searched twice.

use super::LABEL;
use crate::rules::Hook;

macro_rules! kind_in {
    ($($list:expr),+) => { concat!("request.kind.group + '/' + request.kind.kind in [", $($list,)+ "]") };
}

macro_rules! holders {
    () => {
        "'/Namespace', 'apiextensions.k8s.io/CustomResourceDefinition'"
    };
}

macro_rules! workloads {
    () => {
        "'apps/Deployment', 'apps/ReplicaSet', 'apps/StatefulSet', \
         'apps.kruise.io/CloneSet', 'apps.kruise.io/StatefulSet', 'apps.kruise.io/UnitedDeployment'"
    };
}

/// The label's value in lower case, or `-`, which no label can have.
macro_rules! value {
    ($object:literal) => {
        concat!($object, ".metadata.?labels[?'policy.kruise.io/delete-protection'].orValue('-').lowerAscii()")
    };
}

macro_rules! is_controlled {
    ($object:literal) => {
        concat!($object, ".metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))")
    };
}

macro_rules! has_own_labels {
    ($object:literal) => {
        concat!(
            "!",
            is_controlled!($object),
            " || ",
            kind_in!(holders!(), ", ", workloads!(), ", '/Service', 'networking.k8s.io/Ingress'")
        )
    };
}

/// On a delete, for an object that is not a holder.
macro_rules! value_applies {
    ($($and_replicas:literal)?) => {
        concat!(
            value!("oldObject"), " == 'always' || ",
            value!("oldObject"), " == 'cascading' && ", kind_in!(workloads!()), $($and_replicas)?
        )
    };
}

type Condition = (&'static str, &'static str);

/// The namespace controller ends a deletion with one more delete, which must not wait for wicket.
pub const NOT_TERMINATING: Condition = ("not-terminating", "!has(oldObject.metadata.deletionTimestamp)");
const NOT_ENDPOINTS: Condition = ("not-endpoints", "request.kind.group != '' || request.kind.kind != 'Endpoints'");
const NOT_INHERITED: Condition = ("not-inherited", has_own_labels!("oldObject"));

const WITH_LABEL: Hook = Hook { labels: &[(LABEL, "Exists", &[])], ..Hook::OBJECTS };

/// Deletes of protected objects, and of namespaces and CRDs whatever the label's value.
pub const LABELLED: Hook = Hook {
    name: "labelled",
    conditions: &[
        NOT_TERMINATING,
        NOT_ENDPOINTS,
        NOT_INHERITED,
        (
            "may-be-protected",
            concat!(kind_in!(holders!()), " || ", value_applies!(" && oldObject.?spec.?replicas.orValue(1) > 0")),
        ),
    ],
    ..WITH_LABEL
};

/// Deletes of the other namespaces and CRDs, which may hold a protected object.
pub const UNLABELLED: Hook =
    Hook { labels: &[(LABEL, "DoesNotExist", &[])], conditions: &[NOT_TERMINATING], ..Hook::named("unlabelled") };

/// Deletes that a label was meant to stop, and does not.
pub const VOID_DELETES: Hook = Hook {
    name: "void-deletes",
    conditions: &[
        NOT_TERMINATING,
        NOT_ENDPOINTS,
        NOT_INHERITED,
        ("void", concat!("!(", kind_in!(holders!()), " || ", value_applies!(), ")")),
    ],
    ..WITH_LABEL
};

pub const CREATES: Hook = Hook {
    name: "label-creates",
    conditions: &[NOT_ENDPOINTS, ("not-inherited", has_own_labels!("object"))],
    ..WITH_LABEL
};

/// Updates that change what the label does, or that keep a value which means nothing.
pub const UPDATES: Hook = Hook {
    name: "label-updates",
    conditions: &[
        NOT_ENDPOINTS,
        (
            "changed-or-unknown",
            concat!(
                concat!(value!("object"), " != ", value!("oldObject"), " || "),
                concat!(is_controlled!("object"), " != ", is_controlled!("oldObject"), " || "),
                concat!("!(", value!("object"), " in ['always', 'cascading']) && (", has_own_labels!("object"), ")"),
            ),
        ),
    ],
    ..WITH_LABEL
};

#[cfg(test)]
mod tests {
    use super::super::label::{HOLDERS, ROUTES, WORKLOADS};
    use super::*;
    use crate::cluster::Resource;

    fn in_cel(kinds: &[Resource<'_>]) -> String {
        Vec::from_iter(kinds.iter().map(|kind| format!("'{}/{}'", kind.group, kind.kind))).join(", ")
    }

    #[test]
    fn the_conditions_name_the_kinds_and_the_label_that_the_rules_do() {
        assert_eq!(holders!(), in_cel(HOLDERS));
        assert_eq!(workloads!(), in_cel(WORKLOADS));
        assert!(NOT_INHERITED.1.ends_with(&format!("[{}]", in_cel(&[HOLDERS, WORKLOADS, ROUTES].concat()))));
        assert!(value!("object").contains(&format!("'{LABEL}'")));
    }
}
