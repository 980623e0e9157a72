//! What `subject` and `label` decide, said in CEL for the API server's `matchConditions`.
//!
//! Each function returns an expression that can be joined to another with no more brackets. An end-to-end test holds
//! these against the Rust through the real API server.

use super::kinds::{
    CONTROLLER_USERS, DISPOSABLE, ENDPOINT_SLICE, ENDPOINTS, HOLDERS, ROUTES, SLICE_MANAGER_LABEL, SLICE_MANAGERS,
    WORKLOADS,
};
use super::{LABEL, ProtectionOptions};
use crate::cluster::Resource;
use crate::rules::resources::PERSISTENT_VOLUME_CLAIM;

/// The CEL variable that holds one of the two objects of a request.
#[derive(Clone, Copy)]
pub struct ObjectVariable(&'static str);

pub const NEW: ObjectVariable = ObjectVariable("object");
pub const OLD: ObjectVariable = ObjectVariable("oldObject");

const KIND: &str = "request.kind.group + '/' + request.kind.kind";
const RESOURCE: &str = "request.resource.group + '/' + request.resource.resource";

pub fn all<const N: usize>(terms: [String; N]) -> String {
    format!("({})", terms.join(" && "))
}

pub fn any<const N: usize>(terms: [String; N]) -> String {
    format!("({})", terms.join(" || "))
}

pub fn not(term: String) -> String {
    format!("!{term}")
}

/// A list of string literals. The texts are names of kinds, keys of labels and constants of this family, so none needs
/// escaping.
pub fn list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let literals = Vec::from_iter(texts.into_iter().map(|text| format!("'{}'", text.as_ref())));
    format!("[{}]", literals.join(", "))
}

pub fn is_one_of(value: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("({value} in {})", list(texts))
}

/// Whether `read` gives another value for the new object than for the old.
pub fn changes(read: impl Fn(ObjectVariable) -> String) -> String {
    format!("({} != {})", read(NEW), read(OLD))
}

fn kind_names<'k>(kinds: &'k [Resource<'_>]) -> impl Iterator<Item = String> + 'k {
    kinds.iter().map(|kind| format!("{}/{}", kind.group, kind.kind))
}

/// Whether the request is for one of `kinds`.
pub fn is_among(kinds: &[Resource<'_>]) -> String {
    is_one_of(KIND, kind_names(kinds))
}

pub fn is_main_resource() -> String {
    "(request.?subResource.orValue('') == '')".into()
}

pub fn is_from_kubernetes_controller() -> String {
    format!("request.userInfo.?username.orValue('').matches('{CONTROLLER_USERS}')")
}

/// Whether the request sets, changes or removes the annotation `key`.
pub fn writes_annotation(key: &str) -> String {
    let on_create = format!("{}.hasValue()", NEW.annotation(key));
    format!("(oldObject == null ? {on_create} : {})", changes(|object| object.annotation(key)))
}

impl ObjectVariable {
    /// The field at `path`, or `default`, which is an expression.
    pub fn field(self, path: &str, default: &str) -> String {
        format!("{}.?{}.orValue({default})", self.0, path.replace('.', ".?"))
    }

    fn annotation(self, key: &str) -> String {
        format!("{}.?metadata.?annotations[?'{key}']", self.0)
    }

    /// The value of the protection label among the labels at `path`, in lower case. Without the label it is `-`, which
    /// no label's value can be.
    pub fn value_in(self, path: &str) -> String {
        format!("{}[?'{LABEL}'].orValue('-').lowerAscii()", self.field(path, "{}"))
    }

    pub fn value(self) -> String {
        self.value_in("metadata.labels")
    }

    pub fn has_value(self, values: &[&str]) -> String {
        is_one_of(&self.value(), values)
    }

    pub fn is_being_deleted(self) -> String {
        format!("has({}.metadata.deletionTimestamp)", self.0)
    }

    pub fn is_controlled(self) -> String {
        self.has_controller("true")
    }

    /// Whether the object has a controller of which `test` holds. `test` is an expression about the owner reference,
    /// which it calls `owner`.
    fn has_controller(self, test: &str) -> String {
        let owners = self.field("metadata.ownerReferences", "[]");
        format!("{owners}.exists(owner, owner.?controller.orValue(false) && {test})")
    }

    pub fn is_owned(self) -> String {
        all([self.is_controlled(), not(is_among(&[HOLDERS, WORKLOADS, ROUTES].concat()))])
    }

    pub fn is_disposable(self, options: &ProtectionOptions) -> String {
        let manager = format!("{}[?'{SLICE_MANAGER_LABEL}'].orValue('')", self.field("metadata.labels", "{}"));
        let names = Vec::from_iter(kind_names(DISPOSABLE).chain(options.disposable_kinds.iter().cloned()));
        let is_disposable_kind = format!("[{KIND}, {RESOURCE}].exists(name, {})", is_one_of("name", names));
        any([
            is_among(&[ENDPOINTS]),
            all([is_among(&[ENDPOINT_SLICE]), is_one_of(&manager, SLICE_MANAGERS)]),
            all([self.is_controlled(), is_disposable_kind]),
            self.is_ephemeral_claim(),
        ])
    }

    fn is_ephemeral_claim(self) -> String {
        let name = self.field("metadata.name", "''");
        let of_stateful_set =
            all([format!("{name}.endsWith('-' + owner.name)"), "owner.name.matches('-[0-9]+$')".into()]);
        let of_pod =
            all(["owner.kind == 'Pod'".into(), format!("{name}.startsWith(owner.name + '-')"), not(of_stateful_set)]);
        all([is_among(&[PERSISTENT_VOLUME_CLAIM]), self.has_controller(&of_pod)])
    }
}
