//! Follows owner references as the garbage collector does.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use futures_util::future::BoxFuture;

use super::subject::Subject;
use crate::admission::meta::OwnerReference;
use crate::cluster::{Lookup, Query, Served};
use crate::document::Document;
use crate::rules::Context;

/// How many owners above an object are followed. References can form a loop.
const MAX_DEPTH: usize = 6;

/// What goes when one owner is deleted: each object whose owners all go, or are gone.
pub struct Cascade<'a> {
    cx: &'a Context<'a>,
    deleted: Subject<'a>,
    /// The fate of each owner that has been looked up, by namespace, kind, name and UID.
    fates: Mutex<HashMap<[String; 4], Fate>>,
}

/// What the delete does to one owner of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// It is the deleted object, or the garbage collector will take it along.
    Goes,
    /// It did not exist before the delete.
    Gone,
    Stays,
}

/// What became of the owner that a reference names.
pub enum OwnerState {
    Found(Served, Document),
    Gone,
    /// Its kind is not served, so the garbage collector leaves its dependents alone.
    Unknown,
}

impl<'a> Cascade<'a> {
    pub fn new(cx: &'a Context<'a>, deleted: Subject<'a>) -> Self {
        Self { cx, deleted, fates: Mutex::default() }
    }

    /// Whether the garbage collector would delete `subject` after the owner.
    pub async fn takes(&self, subject: Subject<'_>) -> Lookup<bool> {
        self.loses_its_owners(subject, MAX_DEPTH).await
    }

    /// Whether the delete takes at least one owner of `subject`, and leaves it none. `depth` is how many more owners
    /// above may be followed.
    async fn loses_its_owners(&self, subject: Subject<'_>, depth: usize) -> Lookup<bool> {
        let mut loses_one = false;
        for reference in subject.metadata().owner_references().iter() {
            match self.fate(reference, subject.namespace(), depth).await? {
                Fate::Stays => return Ok(false),
                Fate::Goes => loses_one = true,
                Fate::Gone => {}
            }
        }
        Ok(loses_one)
    }

    /// The fate of the owner that `reference` names, which is looked up once. The future is boxed, since it is
    /// recursive.
    fn fate<'f>(
        &'f self,
        reference: OwnerReference<'f>,
        namespace: &'f str,
        depth: usize,
    ) -> BoxFuture<'f, Lookup<Fate>> {
        Box::pin(async move {
            if refers_to(reference, self.deleted) {
                return Ok(Fate::Goes);
            }
            let key =
                [namespace, reference.kind().get(), reference.name().get(), reference.uid().get()].map(str::to_owned);
            let fates = || self.fates.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(fate) = fates().get(&key) {
                return Ok(*fate);
            }
            let fate = self.look_up_fate(reference, namespace, depth).await?;
            fates().insert(key, fate);
            Ok(fate)
        })
    }

    async fn look_up_fate(&self, reference: OwnerReference<'_>, namespace: &str, depth: usize) -> Lookup<Fate> {
        match find_owner(reference, namespace, self.cx).await {
            Ok(OwnerState::Found(kind, owner)) if depth > 0 => {
                let goes = self.loses_its_owners(Subject::new(kind.resource(), &owner), depth - 1).await?;
                Ok(if goes { Fate::Goes } else { Fate::Stays })
            }
            Ok(OwnerState::Found(..) | OwnerState::Unknown) => Ok(Fate::Stays),
            Ok(OwnerState::Gone) => Ok(Fate::Gone),
            Err(error) if error.is_transient() => Err(error),
            // An owner that wicket may not list, or that the files lack, is taken to stay.
            Err(_) => Ok(Fate::Stays),
        }
    }
}

/// Whether `reference` names `object`. An object from a file has no UID, and is known by its kind and name.
fn refers_to(reference: OwnerReference<'_>, object: Subject<'_>) -> bool {
    match object.metadata().uid().get() {
        "" => reference.kind() == object.kind && reference.name() == object.name(),
        uid => reference.uid() == uid,
    }
}

/// Looks up the owner that `reference` names. It lists by name, since wicket is granted `list` and not `get`.
pub async fn find_owner(reference: OwnerReference<'_>, namespace: &str, cx: &Context<'_>) -> Lookup<OwnerState> {
    let Some(kind) = cx.cluster.discover(reference.api_version().get(), reference.kind().get()).await? else {
        return Ok(OwnerState::Unknown);
    };
    let resource = kind.resource();
    let by_name = format!("metadata.name={}", escaped_for_field_selector(reference.name().get()));
    let namespace = if namespace.is_empty() { None } else { Some(namespace) };
    let query = Query { namespace, labels: None, fields: Some(&by_name), metadata_only: true };
    let pick = |object: &Document| {
        if refers_to(reference, Subject::new(resource, object)) { Some(object.clone()) } else { None }
    };
    Ok(match cx.cluster.find(resource, query, 1, pick).await?.pop() {
        Some(owner) => OwnerState::Found(kind, owner),
        None => OwnerState::Gone,
    })
}

fn escaped_for_field_selector(value: &str) -> String {
    value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=")
}
