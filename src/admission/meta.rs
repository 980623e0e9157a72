//! Views of what every object has.

use super::split_api_version;
use crate::document::{Document, View, views};
use crate::formats::selector::{BadSelector, Requirement, Selector};

views! {
    /// An object of any kind.
    pub struct Object { api_version: Text, kind: Text, metadata: ObjectMeta }
    pub struct ObjectMeta {
        name: Text, generate_name: Text, namespace: Text, self_link: Text, uid: Text, resource_version: Text,
        generation: Int64, creation_timestamp: Time, deletion_timestamp: Time = pointer,
        deletion_grace_period_seconds: Int64 = pointer, labels: {Text}, annotations: {Text},
        owner_references: [OwnerReference], finalizers: [Text], managed_fields: [ManagedFieldsEntry],
    }
    /// These are seen only in embedded metadata, since a document leaves out its own.
    pub struct ManagedFieldsEntry {
        manager: Text, operation: Text, api_version: Text, time: Time = pointer, fields_type: Text,
        fields_v1: Any = pointer, subresource: Text,
    }
    pub struct OwnerReference {
        api_version: Text = always, kind: Text = always, name: Text = always, uid: Text = always,
        controller: Bool = pointer, block_owner_deletion: Bool = pointer,
    }
    pub struct LabelSelector { match_labels: {Text}, match_expressions: [LabelSelectorRequirement] }
    pub struct LabelSelectorRequirement { key: Text = always, operator: Text = always, values: [Text] }
}

impl Document {
    /// The object's API group, which is empty for the core kinds, and its kind.
    pub fn group_and_kind(&self) -> (&str, &str) {
        let object: Object<'_> = self.view();
        (split_api_version(object.api_version().get()).0, object.kind().get())
    }

    #[inline]
    pub fn metadata(&self) -> ObjectMeta<'_> {
        self.view::<Object<'_>>().metadata()
    }
}

impl<'a> ObjectMeta<'a> {
    pub fn label(&self, key: &str) -> Option<&'a str> {
        self.labels().get(key)
    }

    pub fn annotation(&self, key: &str) -> Option<&'a str> {
        self.annotations().get(key)
    }

    pub fn controller(&self) -> Option<OwnerReference<'a>> {
        self.owner_references().iter().find(|owner| owner.controller().get())
    }

    pub fn is_being_deleted(&self) -> bool {
        self.deletion_timestamp().is_present()
    }
}

impl LabelSelector<'_> {
    /// Whether it has no terms, which includes being absent.
    pub fn is_empty(&self) -> bool {
        self.match_labels().is_empty() && self.match_expressions().is_empty()
    }

    /// The selector, or `None` if it is absent, empty or broken. By such a selector Kruise selects no pod.
    pub fn compile_if_selective(&self) -> Option<Selector> {
        self.compile().ok().filter(|selector| !selector.is_empty())
    }

    /// An absent selector compiles like an empty one, which matches everything. To Kubernetes an absent one
    /// matches nothing, so ask `is_present` first where it can be absent.
    pub fn compile(&self) -> Result<Selector, BadSelector> {
        let labels = self.match_labels().pairs().map(|(key, value)| Requirement::new(key, "In", [value]));
        let expressions = self.match_expressions().iter();
        let expressions =
            expressions.map(|term| Requirement::new(term.key().get(), term.operator().get(), term.values().texts()));
        Ok(Selector { requirements: labels.chain(expressions).collect::<Result<_, _>>()? })
    }
}
