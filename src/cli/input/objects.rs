//! Finds the objects in a parsed document: itself, the items of a List, or a configuration inside a ConfigMap.

use serde_json::Value;

use super::{Input, Manifest, OddKey, Origin, Remark, documents};
use crate::admission::{BadReview, Review, split_api_version};
use crate::cluster::Resource;
use crate::document::{Document, Step};
use crate::engine::rehearsal;
use crate::rules::resources::{self, GARDENLET, GARDENLET_CONFIGURATION};

/// The kinds that gardenlet's chart renders into the data of its ConfigMaps.
const EMBEDDED_KINDS: [Resource<'static>; 2] = [GARDENLET_CONFIGURATION, GARDENLET];
/// Marks an object that Kustomize and kpt read, and never apply.
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

/// Adds the objects of one document to `input`.
pub struct Unpacker<'u> {
    /// The namespace of objects that name none.
    pub namespace: &'u str,
    /// Whether a value that is not a Kubernetes object is only counted, rather than reported as an error.
    pub skips_others: bool,
    /// The document's odd keys that no object has taken yet.
    pub odd_keys: Vec<OddKey>,
    pub input: &'u mut Input,
}

/// Why a parsed value is no object that can be judged.
#[derive(Debug, thiserror::Error)]
enum UnpackError {
    #[error("{}", documents::UNRENDERED)]
    Unrendered,
    #[error("there is no kind {written}; did you mean {meant}?")]
    MiscasedKind { written: String, meant: &'static str },
    #[error("the object has no apiVersion")]
    NoApiVersion,
    #[error("the object has no kind")]
    NoKind,
    #[error("this is not a Kubernetes object: it has no apiVersion and kind")]
    NotAnObject,
    #[error(transparent)]
    Review(#[from] BadReview),
    #[error(transparent)]
    Document(#[from] serde_json::Error),
}

impl Unpacker<'_> {
    pub fn add(&mut self, value: Value, origin: Origin) {
        if let Err(problem) = self.unpack(value, &origin) {
            let message = documents::with_no_break_space(&origin.source, problem.to_string());
            self.input.errors.push(Remark::new(&origin.source.file, origin.line(), message));
        }
    }

    fn unpack(&mut self, value: Value, origin: &Origin) -> Result<(), UnpackError> {
        let text = |field: &str| value[field].as_str().filter(|text| !text.is_empty());
        match (text("apiVersion"), text("kind")) {
            _ if value.is_null() => {}
            (_, Some(kind)) if kind.starts_with("ENC[") => {
                self.input.pass_over(&origin.source.file, origin.line(), "SOPS has encrypted even its kind");
            }
            (Some(_), Some("AdmissionReview")) => {
                let review = Review::parse(value.to_string().as_bytes())?;
                self.input.reviews.push((origin.below([key("request")]), review));
            }
            (_, Some(kind))
                if let Some(kind) = kind.strip_suffix("List")
                    && value.get("items").is_some_and(|items| items.is_array() || items.is_null()) =>
            {
                let kind = kind.to_owned();
                self.add_items(value, &kind, origin);
            }
            _ if value["metadata"]["name"].as_str().is_some_and(|name| name.contains("{{")) => {
                return Err(UnpackError::Unrendered);
            }
            (Some(api_version), Some(kind)) if let Some(meant) = miscased(api_version, kind) => {
                return Err(UnpackError::MiscasedKind { written: kind.into(), meant });
            }
            (Some(_), Some(_)) if self.skips_others && value["metadata"]["annotations"][LOCAL_CONFIG] == "true" => {
                self.input.non_manifests += 1;
            }
            (Some(_), Some(_)) => self.add_object(value, origin)?,
            (None, Some(_)) if value.get("metadata").is_some() => return Err(UnpackError::NoApiVersion),
            (Some(_), None) if value.get("metadata").is_some() => return Err(UnpackError::NoKind),
            _ if self.skips_others => self.input.non_manifests += 1,
            _ => return Err(UnpackError::NotAnObject),
        }
        Ok(())
    }

    /// Adds the items of a list. One with no `kind` gets the list's, because the API server leaves the type out of the
    /// items of a list of built-in objects.
    fn add_items(&mut self, mut list: Value, kind: &str, origin: &Origin) {
        let types = [("apiVersion", list["apiVersion"].clone()), ("kind", kind.into())];
        for (at, item) in list["items"].as_array_mut().into_iter().flatten().enumerate() {
            if let Some(fields) = item.as_object_mut().filter(|fields| !fields.contains_key("kind")) {
                fields.extend(types.clone().map(|(field, value)| (field.to_owned(), value)));
            }
            self.add(item.take(), origin.below([key("items"), Step::Index(at)]));
        }
    }

    fn add_object(&mut self, mut value: Value, origin: &Origin) -> Result<(), UnpackError> {
        // SOPS takes its own block away when it decrypts the file.
        if let Some(fields) = value.as_object_mut().filter(|fields| fields.get("sops").is_some_and(Value::is_object)) {
            fields.shift_remove("sops");
        }
        let mut object = Document::from_value(&value)?;
        rehearsal::place(&mut object, self.namespace);
        let own_keys = self.odd_keys.extract_if(.., |odd| odd.path.starts_with(&origin.within));
        let odd_keys = own_keys.map(|odd| OddKey { path: odd.path[origin.within.len()..].into(), ..odd }).collect();
        self.input.objects.push(Manifest { origin: origin.clone(), object, odd_keys });
        if value["apiVersion"] == "v1" && value["kind"] == "ConfigMap" {
            for (name, text) in value["data"].as_object().into_iter().flatten() {
                if let Some(embedded) = text.as_str().and_then(embedded_object) {
                    self.add_object(embedded, &origin.below([key("data"), key(name)]))?;
                }
            }
        }
        Ok(())
    }
}

/// The object of one of the [`EMBEDDED_KINDS`] that `text` holds. The cluster takes any text in a ConfigMap, so text
/// that does not parse is no error.
fn embedded_object(text: &str) -> Option<Value> {
    let mentioned = Vec::from_iter(EMBEDDED_KINDS.iter().filter(|kind| text.contains(kind.group)));
    if mentioned.is_empty() {
        return None;
    }
    let value = documents::parse(text, &mut 0).ok()?.value;
    let is_embedded =
        mentioned.iter().any(|kind| value["kind"] == kind.kind && value["apiVersion"] == kind.api_version());
    if is_embedded { Some(value) } else { None }
}

/// The known kind that `kind` spells in the wrong case. No rule would match such an object, so it would pass unseen.
fn miscased(api_version: &str, kind: &str) -> Option<&'static str> {
    let group = split_api_version(api_version).0;
    let known = resources::KNOWN.iter().find(|known| known.group == group && known.kind.eq_ignore_ascii_case(kind));
    known.map(|known| known.kind).filter(|known| *known != kind)
}

fn key(name: &str) -> Step {
    Step::Key(name.into())
}
