//! How the rule for one built-in kind runs: on the object alone, and then on what an update changes.
//!
//! The old side of an update is usually a manifest and not the stored object. So both sides get their defaults before
//! they are compared, and what the API server assigns by itself, such as a Service's address, is unknown.

use std::borrow::Cow;

use super::argo_cd;
use crate::admission::meta::ObjectMeta;
use crate::admission::{Check, Severity};
use crate::document::{Document, Edits, Shape, View};
use crate::rules::pod_spec::Standard;
use crate::rules::{Context, Done};

/// The remedy for a change that no update can make.
pub const RECREATE: &str = "undo the change, or delete the object and create it again";

/// What the API server checks in one kind, beyond its metadata and structure.
pub struct KindChecks {
    /// The JSON types that the checks rely on.
    pub shape: &'static Shape,
    /// Queues the values that `kubectl apply` keeps from the old object, where the new one alone would get another
    /// default. It takes the new object and then the old one, both as they are written.
    pub keep_defaults: fn(&Document, &Document, &mut Edits),
    /// Checks the new object. It reads an absent field as its default.
    pub check_object: fn(ObjectWrite<'_>, &mut Check),
    /// Queues the defaults of the fields that `check_change` compares.
    pub fill_defaults: fn(&Document, &mut Edits),
    /// Checks what an update changes. It takes the new object and then the old one, both with their defaults.
    pub check_change: fn(&Document, &Document, &mut Check),
}

/// A create or an update.
#[derive(Clone, Copy)]
pub struct ObjectWrite<'a> {
    pub object: &'a Document,
    pub old: Option<&'a Document>,
    pub standard: Standard,
}

impl<'a> ObjectWrite<'a> {
    pub fn object<V: View<'a>>(self) -> V {
        self.object.view()
    }

    pub fn old<V: View<'a>>(self) -> Option<V> {
        self.old.map(Document::view)
    }

    pub fn is_create(self) -> bool {
        self.old.is_none()
    }
}

impl KindChecks {
    /// The checks of a kind in which an update may change anything.
    pub const fn new(shape: &'static Shape, check_object: fn(ObjectWrite<'_>, &mut Check)) -> Self {
        Self { shape, keep_defaults: |_, _, _| {}, check_object, fill_defaults: |_, _| {}, check_change: |_, _, _| {} }
    }

    /// Runs the checks on the request's object.
    pub fn judge(&self, cx: &Context<'_>, check: &mut Check) -> Done {
        let object = cx.document()?;
        if !check.types_of(self.shape, &object.root()) {
            return Ok(());
        }
        let old = updated_object(cx);
        let applied = self.applied(object, old)?;
        let object = applied.as_ref();
        let was_faulty = old.is_some_and(|old| self.refuses_to_create(old));
        // The API server spares an object some of its newer checks if the old one already failed them.
        let standard = if was_faulty { Standard::ApiServerRatcheted } else { Standard::ApiServer };
        (self.check_object)(ObjectWrite { object, old, standard }, check);

        let Some(old) = old else { return Ok(()) };
        // A faulty manifest may never have been applied, and then the change that mends it is a create.
        let may_not_exist = was_faulty && !is_stored(old);
        let new = self.defaulted(object)?;
        let old = self.defaulted(old)?;
        check.only_warn_if(may_not_exist, |check| (self.check_change)(&new, &old, check));
        Ok(())
    }

    fn refuses_to_create(&self, object: &Document) -> bool {
        let findings = Check::findings_of(|check| {
            if check.types_of(self.shape, &object.root()) {
                (self.check_object)(ObjectWrite { object, old: None, standard: Standard::ApiServer }, check);
            }
        });
        findings.iter().any(|finding| finding.severity == Severity::Error)
    }

    fn applied<'d>(&self, object: &'d Document, old: Option<&Document>) -> serde_json::Result<Cow<'d, Document>> {
        let mut edits = Edits::default();
        if let Some(old) = old {
            (self.keep_defaults)(object, old, &mut edits);
        }
        object.with_edits(&edits)
    }

    fn defaulted<'d>(&self, object: &'d Document) -> serde_json::Result<Cow<'d, Document>> {
        let mut edits = Edits::default();
        (self.fill_defaults)(object, &mut edits);
        object.with_edits(&edits)
    }
}

/// Whether `object` was read from a cluster, and so holds what the API server and its controllers added.
pub fn is_stored(object: &Document) -> bool {
    object.metadata().uid().is_set()
}

/// The old object of an update. A change that deletes the object and creates it again has none.
pub fn updated_object<'a>(cx: &Context<'a>) -> Option<&'a Document> {
    let old = cx.old_document()?;
    if is_recreated(cx.request.metadata()?) { None } else { Some(old) }
}

/// Whether Helm, Argo CD or Flux is told to delete the object and create it again, rather than update it.
fn is_recreated(metadata: ObjectMeta<'_>) -> bool {
    let is_hook = ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|key| metadata.annotation(key).is_some());
    let sync_options = metadata.annotation(argo_cd::SYNC_OPTIONS).unwrap_or_default();
    let is_forced_by_argo = argo_cd::has_option(sync_options, "Force=true");
    let flux_force = "kustomize.toolkit.fluxcd.io/force";
    let is_forced_by_flux = [metadata.annotation(flux_force), metadata.label(flux_force)]
        .into_iter()
        .flatten()
        .any(|value| value.eq_ignore_ascii_case("enabled"));
    is_hook || is_forced_by_argo || is_forced_by_flux
}
