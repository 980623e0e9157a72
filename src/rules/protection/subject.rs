//! The object that protection is asked about.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use super::ProtectionOptions;
use super::address::ObjectAddress;
use super::kinds::{DISPOSABLE, ENDPOINT_SLICE, ENDPOINTS, SLICE_MANAGER_LABEL, SLICE_MANAGERS};
use crate::admission::meta::{ObjectMeta, OwnerReference};
use crate::cluster::{Resource, ResourceName};
use crate::document::{Document, views};
use crate::formats::text::{quoted, shell_word};
use crate::rules::resources::{PERSISTENT_VOLUME_CLAIM, UNITED_DEPLOYMENT, likely_plural};
use crate::rules::{Context, Stop};

const USUAL_TITLE_BYTES: usize = 64;

views! {
    struct WithReplicas { spec: SpecWithReplicas }
    struct SpecWithReplicas { replicas: Int32 = pointer }
}

/// An object and its kind, which an item of a list does not state. It is read without a check of its types: a fault
/// in an object must not keep it alive.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    /// The name of the kind's resource. It is empty for an object from a file.
    plural: &'a str,
    pub document: &'a Document,
}

impl<'a> Subject<'a> {
    pub fn new(resource: Resource<'a>, document: &'a Document) -> Self {
        Self { group: resource.group, kind: resource.kind, plural: resource.plural, document }
    }

    /// The object being written or deleted.
    pub fn of(cx: &Context<'a>) -> Result<Self, Stop> {
        Ok(Self::in_request(cx, cx.document()?))
    }

    /// On an update, the object as it is stored.
    pub fn before(cx: &Context<'a>) -> Option<Self> {
        cx.old_document().map(|old| Self::in_request(cx, old))
    }

    fn in_request(cx: &Context<'a>, document: &'a Document) -> Self {
        let request = cx.request;
        Self { group: &request.kind.group, kind: &request.kind.kind, plural: &request.resource.resource, document }
    }

    pub fn is(&self, resource: Resource<'_>) -> bool {
        self.kind == resource.kind && self.group == resource.group
    }

    pub fn is_among(&self, kinds: &[Resource<'_>]) -> bool {
        kinds.iter().any(|kind| self.is(*kind))
    }

    /// Whether `name` names the object's kind.
    pub fn is_named(&self, name: &ResourceName) -> bool {
        self.group == name.group && self.plural() == name.plural
    }

    pub fn resource_name(&self) -> ResourceName {
        ResourceName::new(self.group, &self.plural())
    }

    fn plural(&self) -> Cow<'a, str> {
        if self.plural.is_empty() { likely_plural(self.group, self.kind).into() } else { self.plural.into() }
    }

    pub fn metadata(&self) -> ObjectMeta<'a> {
        self.document.metadata()
    }

    pub fn name(&self) -> &'a str {
        self.metadata().name().get()
    }

    /// The object's namespace, which is empty for a cluster-wide object.
    pub fn namespace(&self) -> &'a str {
        self.metadata().namespace().get()
    }

    /// `spec.replicas`, or its default: 1, except for a UnitedDeployment, which has none and counts as 0.
    pub fn replicas(&self) -> i64 {
        let default = if self.is(UNITED_DEPLOYMENT) { 0 } else { 1 };
        self.document.view::<WithReplicas<'a>>().spec().replicas().opt().unwrap_or(default)
    }

    /// Whether a controller must be free to discard it. Neither the label nor a policy protects such an object.
    pub fn is_disposable(&self, options: &ProtectionOptions) -> bool {
        if self.follows_a_service() {
            return true;
        }
        let Some(owner) = self.metadata().controller() else { return false };
        self.is_among(DISPOSABLE) || self.is_configured_as_disposable(options) || self.is_ephemeral_claim(owner)
    }

    /// Whether it is an Endpoints or one of Kubernetes' own EndpointSlices, which copy the labels of their Service.
    /// They may name no owner: Endpoints never do, and a restore strips it from a slice.
    pub fn follows_a_service(&self) -> bool {
        if self.is(ENDPOINT_SLICE) {
            let manager = self.metadata().label(SLICE_MANAGER_LABEL);
            return manager.is_some_and(|manager| SLICE_MANAGERS.contains(&manager));
        }
        self.is(ENDPOINTS)
    }

    fn is_configured_as_disposable(&self, options: &ProtectionOptions) -> bool {
        !options.disposable_kinds.is_empty()
            && options.adds_as_disposable(Resource::namespaced(self.group, "", self.kind, &self.plural()))
    }

    /// Whether it is the claim of a generic ephemeral volume of the pod `owner`. Such a claim is named `POD-VOLUME`. A
    /// StatefulSet's is named `TEMPLATE-POD`, and its pod controls it during a scale-down. A name that fits both counts
    /// as the StatefulSet's.
    fn is_ephemeral_claim(&self, owner: OwnerReference<'_>) -> bool {
        let pod = owner.name().get();
        let starts_with_pod = self.name().strip_prefix(pod).is_some_and(|rest| rest.starts_with('-'));
        let ends_with_pod = self.name().strip_suffix(pod).is_some_and(|rest| rest.ends_with('-'));
        let is_of_stateful_set = ends_with_pod && without_ordinal(pod).is_some();
        self.is(PERSISTENT_VOLUME_CLAIM) && owner.kind() == "Pod" && starts_with_pod && !is_of_stateful_set
    }

    pub fn address(&self) -> ObjectAddress {
        let mut title = String::with_capacity(USUAL_TITLE_BYTES);
        _ = write!(title, "{self}");
        let dot = if self.group.is_empty() { "" } else { "." };
        let kind = [&self.kind.to_ascii_lowercase(), dot, self.group].concat();
        ObjectAddress::new(title, &kind, self.namespace(), self.name())
    }
}

/// Writes the object's title, such as `Deployment "web"`.
impl Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", shell_word(self.kind), quoted(self.name()))
    }
}

/// `name` without the ordinal that a StatefulSet appends: `db` for `db-0`. It is `None` if `name` has no ordinal.
pub fn without_ordinal(name: &str) -> Option<&str> {
    let (stem, ordinal) = name.rsplit_once('-')?;
    let is_number = !ordinal.is_empty() && ordinal.bytes().all(|byte| byte.is_ascii_digit());
    if is_number { Some(stem) } else { None }
}
