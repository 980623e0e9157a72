//! The AdmissionReview that the API server sends.

use std::fmt::{self, Display};

use serde::{Deserialize, Deserializer, Serialize};

use super::meta::{Object, ObjectMeta};
use crate::document::{Document, views};
use crate::formats::text::{quoted, shortened};

pub struct Review {
    pub api_version: &'static str,
    pub request: Request,
}

#[derive(Debug, thiserror::Error)]
pub enum BadReview {
    #[error("the body is not UTF-8: {0}")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("the body is not an AdmissionReview: {}", shortened(&.0.to_string(), 300))]
    Json(#[from] serde_json::Error),
    #[error(
        "the body is not an AdmissionReview of admission.k8s.io/v1: its apiVersion is {} and its kind {}",
        quoted(.0), quoted(.1)
    )]
    Kind(String, String),
    #[error("the AdmissionReview has no {0}")]
    Missing(&'static str),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub uid: String,
    pub kind: GroupVersionKind,
    #[serde(default, deserialize_with = "null_as_default")]
    pub resource: GroupResource,
    #[serde(default)]
    pub sub_resource: String,
    /// This is empty in a collection delete, and until a `generateName` is resolved: prefer [`Request::object_name`].
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub namespace: String,
    pub operation: Operation,
    #[serde(default, deserialize_with = "null_as_default")]
    pub user_info: User,
    pub object: Option<Document>,
    pub old_object: Option<Document>,
    /// In a rehearsal, the object before any rule changed it.
    #[serde(skip)]
    pub written: Option<Document>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub dry_run: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub options: RequestOptions,
}

/// What a delete asks for the object's dependents. The API server has not yet filled in the default.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestOptions {
    /// `Orphan`, `Background` or `Foreground`.
    pub propagation_policy: Option<String>,
    /// The older way to say `Orphan`, or `Background`.
    pub orphan_dependents: Option<bool>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Eq)]
pub struct GroupVersionKind {
    #[serde(default)]
    pub group: String,
    pub version: String,
    pub kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GroupResource {
    pub group: String,
    /// The plural name.
    pub resource: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    #[serde(deserialize_with = "null_as_default")]
    pub groups: Vec<String>,
}

views! {
    struct Eviction { delete_options: DeleteOptions }
    struct DeleteOptions { dry_run: [Text] }
}

fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(source: D) -> Result<T, D::Error> {
    Option::deserialize(source).map(Option::unwrap_or_default)
}

/// The group, which is empty for the core kinds, and the version.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl Review {
    pub fn parse(body: &[u8]) -> Result<Self, BadReview> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase", expecting = "a JSON object")]
        struct Wire {
            #[serde(default)]
            api_version: String,
            #[serde(default)]
            kind: String,
            request: Option<Request>,
        }

        let Wire { api_version, kind, request } = serde_json::from_str(str::from_utf8(body)?)?;
        let known = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"].into_iter().find(|known| *known == api_version);
        let Some(known_version) = known else { return Err(BadReview::Kind(api_version, kind)) };
        if kind != "AdmissionReview" {
            return Err(BadReview::Kind(api_version, kind));
        }
        let mut request = request.ok_or(BadReview::Missing("request"))?;
        if request.uid.is_empty() {
            return Err(BadReview::Missing("request.uid"));
        }
        if request.sub_resource == "eviction"
            && let Some(eviction) = &request.object
        {
            request.dry_run |= !eviction.view::<Eviction<'_>>().delete_options().dry_run().is_empty();
        }
        Ok(Self { api_version: known_version, request })
    }
}

impl Request {
    /// The request that would turn `old_object` into `object`.
    pub fn for_change(object: Option<Document>, old_object: Option<Document>) -> Self {
        let operation = match (&object, &old_object) {
            (Some(_), Some(_)) => Operation::Update,
            (None, Some(_)) => Operation::Delete,
            _ => Operation::Create,
        };
        let nothing = Document::default();
        let subject: Object<'_> = object.as_ref().or(old_object.as_ref()).unwrap_or(&nothing).view();
        let (group, version) = split_api_version(subject.api_version().get());
        Self {
            uid: String::new(),
            kind: GroupVersionKind { group: group.into(), version: version.into(), kind: subject.kind().get().into() },
            resource: GroupResource { group: group.into(), resource: String::new() },
            sub_resource: String::new(),
            name: subject.metadata().name().get().into(),
            namespace: subject.metadata().namespace().get().into(),
            operation,
            user_info: User::default(),
            dry_run: false,
            options: RequestOptions::default(),
            object,
            old_object,
            written: None,
        }
    }

    /// The object being written, or the one being deleted.
    pub fn subject(&self) -> Option<&Document> {
        if self.operation == Operation::Delete { self.old_object.as_ref() } else { self.object.as_ref() }
    }

    pub fn metadata(&self) -> Option<ObjectMeta<'_>> {
        self.subject().map(Document::metadata)
    }

    /// The object's name or, until it has one, its `generateName`.
    pub fn object_name(&self) -> &str {
        match self.metadata() {
            Some(metadata) if self.name.is_empty() => metadata.name().or(metadata.generate_name().get()),
            _ => &self.name,
        }
    }

    /// Whether an API server sent it. A request made from a manifest has no `uid`.
    pub fn is_from_api_server(&self) -> bool {
        !self.uid.is_empty()
    }

    pub fn is_kind(&self, group: &str, kind: &str) -> bool {
        if self.kind.kind != kind {
            return false;
        }
        // glibc's memcmp is slow on two empty strings, whose pointers lead nowhere.
        if group.is_empty() { self.kind.group.is_empty() } else { self.kind.group == group }
    }

    /// The namespace that the object is in, or that it is. Other cluster-wide objects have none.
    pub fn namespace_for_selectors(&self) -> Option<&str> {
        let namespace = if self.is_kind("", "Namespace") { self.object_name() } else { &self.namespace };
        Some(namespace).filter(|name| !name.is_empty())
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
