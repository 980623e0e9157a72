//! What the label does on one object.

use std::fmt::{self, Display};

use super::LABEL;
use crate::admission::meta::ObjectMeta;
use crate::cluster::Resource;
use crate::cluster::resources::{
    ADVANCED_STATEFUL_SET, CLONE_SET, CRD, DEPLOYMENT, INGRESS, NAMESPACE, POD, REPLICA_SET, SERVICE, STATEFUL_SET,
    UNITED_DEPLOYMENT,
};
use crate::document::{Document, Text, views};
use crate::formats::text::{quoted, shell_word};
use crate::rules::{Context, Settings, Stop};

/// The kinds whose deletion takes other objects with it.
pub const HOLDERS: &[Resource<'static>] = &[NAMESPACE, CRD];
/// The kinds whose replicas `Cascading` counts.
pub const WORKLOADS: &[Resource<'static>] =
    &[DEPLOYMENT, REPLICA_SET, STATEFUL_SET, CLONE_SET, ADVANCED_STATEFUL_SET, UNITED_DEPLOYMENT];
/// With those two, the kinds that Kruise protects. It does so whoever controls them.
pub const ROUTES: &[Resource<'static>] = &[SERVICE, INGRESS];

/// The API server shows every kind of this group to no webhook, so that a broken one can always be removed.
const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";

views! {
    struct Labelled { metadata: ObjectMeta, spec: Spec }
    struct Spec { replicas: Int32 = pointer }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Cascading,
    Always,
}

/// What a label amounts to. Each reason is a clause that reads on from the label's path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Protected(Level),
    /// Protected from a delete, but not from every way of losing the object.
    Partial(Level, String),
    /// The label was copied from an owner, and is not meant for this object.
    Inherited(String),
    /// The label protects nothing.
    Void(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Protects(Level),
    Inherited,
    UnknownValue,
    /// `Cascading`, on a kind with neither replicas nor contents.
    NothingToCount,
    NeverAdmitted,
}

/// An object and its kind, which an item of a list does not state. It is read without a check of its types: a fault
/// in an object must not keep it alive.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    document: &'a Document,
}

impl Level {
    fn parse(value: &str) -> Option<Self> {
        [Self::Always, Self::Cascading].into_iter().find(|level| value.eq_ignore_ascii_case(level.name()))
    }

    pub fn name(self) -> &'static str {
        if self == Self::Always { "Always" } else { "Cascading" }
    }
}

impl Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl<'a> Subject<'a> {
    pub fn new(group: &'a str, kind: &'a str, document: &'a Document) -> Self {
        Self { group, kind, document }
    }

    /// The object being written or deleted.
    pub fn of(cx: &Context<'a>) -> Result<Self, Stop> {
        Ok(Self::new(&cx.request.kind.group, &cx.request.kind.kind, cx.document()?))
    }

    /// On an update, the object as it is stored.
    pub fn before(cx: &Context<'a>) -> Option<Self> {
        cx.old_document().map(|old| Self::new(&cx.request.kind.group, &cx.request.kind.kind, old))
    }

    pub fn is(&self, resource: Resource<'_>) -> bool {
        self.kind == resource.kind && self.group == resource.group
    }

    pub fn is_among(&self, kinds: &[Resource<'_>]) -> bool {
        kinds.iter().any(|kind| self.is(*kind))
    }

    pub fn metadata(&self) -> ObjectMeta<'a> {
        self.document.view::<Labelled<'a>>().metadata()
    }

    pub fn value(&self) -> Option<&'a str> {
        self.metadata().label(LABEL)
    }

    pub fn label(&self) -> Text<'a> {
        self.metadata().labels().entry(LABEL)
    }

    /// Endpoints copy the labels of their Service, though they name no owner.
    pub fn inherits_labels(&self) -> bool {
        let is_covered_by_kruise = || [HOLDERS, WORKLOADS, ROUTES].iter().any(|kinds| self.is_among(kinds));
        (self.group, self.kind) == ("", "Endpoints")
            || self.metadata().controller().is_some() && !is_covered_by_kruise()
    }

    /// `None` without the label.
    pub fn effect(&self) -> Option<Effect> {
        Some(match Level::parse(self.value()?) {
            _ if self.inherits_labels() => Effect::Inherited,
            _ if self.group == ADMISSION_GROUP => Effect::NeverAdmitted,
            Some(Level::Cascading) if !self.is_among(HOLDERS) && !self.is_among(WORKLOADS) => Effect::NothingToCount,
            Some(level) => Effect::Protects(level),
            None => Effect::UnknownValue,
        })
    }

    /// The protection in force. A deletion that has begun cannot be undone, so it is left to finish.
    pub fn level(&self) -> Option<Level> {
        match self.effect()? {
            Effect::Protects(level) if !self.metadata().is_being_deleted() => Some(level),
            _ => None,
        }
    }

    /// A manifest may leave them out. Every workload then gets one, but a UnitedDeployment, which stays without.
    pub fn replicas(&self) -> i64 {
        let default = i64::from(!self.is(UNITED_DEPLOYMENT));
        self.document.view::<Labelled<'a>>().spec().replicas().opt().unwrap_or(default)
    }

    /// Whether a delete of this object, which is not a holder, would be refused.
    pub fn is_protected(&self) -> bool {
        self.level().is_some_and(|level| level == Level::Always || self.replicas() > 0)
    }

    pub fn standing(&self, settings: &Settings) -> Option<Standing> {
        let void = |why: &dyn Display| Standing::Void(format!("protects nothing: {why}"));
        Some(match self.effect()? {
            Effect::Inherited => Standing::Inherited(match self.metadata().controller() {
                Some(owner) => format!(
                    "protects nothing: it counts as inherited from {} {}, which controls this object",
                    shell_word(owner.kind().get()),
                    owner.name()
                ),
                None => "protects nothing: Endpoints inherit it from their Service".into(),
            }),
            Effect::UnknownValue => void(&format_args!("{} is neither Always nor Cascading", self.label())),
            Effect::NothingToCount => void(&format_args!("Cascading does not apply to {}", self.kind_name())),
            Effect::NeverAdmitted => void(&format_args!("no webhook is asked about {}", self.kind_name())),
            Effect::Protects(_) if self.level().is_none() => void(&"the object is already being deleted"),
            Effect::Protects(level) => match self.gap(settings) {
                Some(gap) => Standing::Partial(level, gap),
                None => Standing::Protected(level),
            },
        })
    }

    /// The ways of losing a protected object that its label does not stop.
    pub fn gap(&self, settings: &Settings) -> Option<String> {
        let is_searched = settings.searched_kinds.iter().any(|kind| self.is(kind.resource()));
        let is_hidden = !is_searched && !self.is_among(HOLDERS) && !self.metadata().namespace().is_empty();
        let eviction = "does not stop an eviction, which takes a PodDisruptionBudget";
        let namespace = || format!("the namespace's deletion, as {} is not in searchedKinds", self.kind_name());
        match (self.is(POD), is_hidden) {
            (true, true) => Some(format!("{eviction}, nor {}", namespace())),
            (true, false) => Some(eviction.into()),
            (false, true) => Some(format!("does not stop {}", namespace())),
            (false, false) => None,
        }
    }

    fn kind_name(&self) -> impl Display {
        fmt::from_fn(|f| write!(f, "kind {}", shell_word(self.kind)))
    }

    pub fn address(&self) -> Address {
        let (metadata, dot) = (self.metadata(), if self.group.is_empty() { "" } else { "." });
        Address {
            title: self.to_string(),
            namespace: metadata.namespace().get().into(),
            argument: format!("{}{dot}{}/{}", self.kind.to_lowercase(), self.group, metadata.name().get()),
        }
    }
}

/// `Deployment "web"`.
impl Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", shell_word(self.kind), quoted(self.metadata().name().get()))
    }
}

/// How a message and kubectl name an object.
pub struct Address {
    pub title: String,
    namespace: String,
    argument: String,
}

/// The remedy that takes the label off `objects`: one command for each run of them that shares a namespace.
pub fn how_to_lift(objects: &[Address]) -> String {
    let commands = objects.chunk_by(|one, next| one.namespace == next.namespace).map(|run| {
        let namespace = run.iter().take(1).filter(|first| !first.namespace.is_empty());
        let words = (namespace.flat_map(|first| ["-n", &first.namespace]))
            .chain(run.iter().map(|object| object.argument.as_str()));
        format!("kubectl label {} {LABEL}-", Vec::from_iter(words.map(shell_word)).join(" "))
    });
    format!("to lift the protection, run `{}`", Vec::from_iter(commands).join(" && "))
}
