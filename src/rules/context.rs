//! All that a rule is given, and the ways that it can stop short.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Gate, Gates, Rule, protection};
use crate::admission::{Check, Finding, Operation, Request, Severity};
use crate::cluster::{LookupError, Lookups, Resource, Served};
use crate::document::{Document, View};

/// What a rule judges by: the request, the configuration and the cluster.
pub struct Context<'a> {
    pub request: &'a Request,
    pub settings: &'a Settings,
    pub cluster: Lookups<'a>,
    /// The address of the shape that the object was last found to fit, so that each rule need not check again.
    pub checked_shape: &'a AtomicUsize,
    /// Whether an earlier rule has changed the object.
    pub is_patched: bool,
    pub enforcement: &'a dyn Enforcement,
}

/// How the configuration has each rule enforced. A rule asks when it refuses on behalf of another.
pub trait Enforcement: Sync {
    /// What a denial of `request` by `rule` would amount to, given its mode and the exemptions. It is `None` if the
    /// rule is off.
    fn severity(&self, rule: &Rule, request: &Request) -> Option<Severity>;

    /// The users and groups who could make `request` under an exemption, worded for a message.
    fn exempt_people(&self, rule: &Rule, request: &Request) -> Vec<String>;
}

/// The part of the configuration that rules read.
#[derive(Clone, Debug)]
pub struct Settings {
    pub gates: Gates,
    /// Where wicket is installed, if it is in a cluster.
    pub own_namespace: Option<String>,
    pub kruise_namespace: String,
    /// The kinds searched for protected objects when a namespace is deleted.
    pub searched_kinds: Vec<Served>,
    pub protection: protection::ProtectionOptions,
}

impl Settings {
    /// The namespace of the objects that are watched by name. It is Kruise's, since the only such object is Kruise's
    /// ConfigMap. Code that knows no family asks for it here.
    pub fn watch_namespace(&self) -> &str {
        &self.kruise_namespace
    }
}

/// How a rule ends. A rule that denies has still finished: its findings are in the [`Check`].
pub type Done = Result<(), Stop>;

/// Why a rule could not finish. Each cause denies the request, except a lookup that files cannot answer.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("the object has values of the wrong type")]
    Misfit(Vec<Finding>),
    #[error(transparent)]
    Lookup(#[from] LookupError),
    /// A lookup that failed, and a way to go on without it.
    #[error("{0}")]
    Unverified(LookupError, String),
    #[error("the object could not be edited: {0}")]
    Edit(#[from] serde_json::Error),
    #[error("the rule has no entry for this kind, which is a fault in wicket")]
    UnknownKind,
    #[error("the request has no {0}")]
    Missing(&'static str),
}

impl<'a> Context<'a> {
    /// The object being written, or the one being deleted.
    pub fn document(&self) -> Result<&'a Document, Stop> {
        let missing = if self.request.operation == Operation::Delete { "oldObject" } else { "object" };
        self.request.subject().ok_or(Stop::Missing(missing))
    }

    /// The object being written, once each field that `V` declares has the right JSON type. An object being deleted
    /// is read as it is: a fault in it must not keep it alive.
    pub fn object<V: View<'a>>(&self) -> Result<V, Stop> {
        let object = self.document()?.view::<V>();
        let shape = std::ptr::from_ref(V::SHAPE).addr();
        if self.request.operation != Operation::Delete && self.checked_shape.load(Relaxed) != shape {
            let misfits = Check::findings_of(|check| check.types(object));
            if !misfits.is_empty() {
                return Err(Stop::Misfit(misfits));
            }
            self.checked_shape.store(shape, Relaxed);
        }
        Ok(object)
    }

    /// On an update, the object as it is stored.
    pub fn old_document(&self) -> Option<&'a Document> {
        if self.request.operation == Operation::Update { self.request.old_object.as_ref() } else { None }
    }

    /// On an update, a view of the stored object. Its types are not checked.
    pub fn old<V: View<'a>>(&self) -> Option<V> {
        self.old_document().map(Document::view)
    }

    pub fn is_create(&self) -> bool {
        self.request.operation == Operation::Create
    }

    /// The entry of `table` for the kind of the request. A kind that was given a target and no entry is denied, and
    /// never taken for another.
    pub fn by_kind<T: Copy>(&self, table: &[(Resource<'_>, T)]) -> Result<T, Stop> {
        let entry = table.iter().find(|(resource, _)| self.request.is_kind(resource.group, resource.kind));
        entry.map(|(_, value)| *value).ok_or(Stop::UnknownKind)
    }

    pub fn is_delete(&self) -> bool {
        self.request.operation == Operation::Delete
    }

    /// The requester's name, which is empty for a request made from a file.
    pub fn user(&self) -> &'a str {
        &self.request.user_info.username
    }

    /// See [`Enforcement::severity`].
    pub fn severity_under(&self, rule: &Rule) -> Option<Severity> {
        self.enforcement.severity(rule, self.request)
    }

    /// The API version that the object is written in, without its group.
    pub fn version(&self) -> &'a str {
        &self.request.kind.version
    }

    /// The request's namespace, which is empty for a cluster-wide object. An object's own metadata may not have it yet.
    pub fn namespace(&self) -> &'a str {
        &self.request.namespace
    }

    /// Whether `gate` is on.
    pub fn gate(&self, gate: Gate) -> bool {
        self.settings.gates.is_on(gate)
    }
}
