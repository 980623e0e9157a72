//! The annotations from which Kruise's controller learns what a pod was given.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::annotations::PodAnnotations;
use crate::admission::Check;
use crate::admission::meta::ObjectMeta;
use crate::document::{Map, Text, View, views};
use crate::formats::time::{in_seconds, now};
use crate::rules::kruise::embedded_json::decode;
use crate::rules::kruise::sidecarset::hash::{HASH, HASH_WITHOUT_IMAGE};
use crate::rules::kruise::sidecarset::recipe::Recipe;

/// The annotation that lists the names of a pod's SidecarSets, joined by commas.
pub const INJECTED_LIST: &str = "kruise.io/sidecarset-injected-list";
/// The annotation that says, for each hot pair, which of its containers is at work.
const WORKING_CONTAINERS: &str = "kruise.io/sidecarset-working-hotupgrade-container";

/// A variable through which a container of a hot pair reads a version from the annotation `PREFIX/CONTAINER`.
pub struct VersionVariable {
    pub name: &'static str,
    pub annotation_prefix: &'static str,
}

const OWN_VERSION: VersionVariable =
    VersionVariable { name: "SIDECARSET_VERSION", annotation_prefix: "version.sidecarset.kruise.io" };
const TWIN_VERSION: VersionVariable =
    VersionVariable { name: "SIDECARSET_VERSION_ALT", annotation_prefix: "versionalt.sidecarset.kruise.io" };
pub const VERSION_VARIABLES: [VersionVariable; 2] = [OWN_VERSION, TWIN_VERSION];

views! {
    /// A [`HashEntry`] as it is read from an annotation.
    struct WrittenHashEntry {
        update_timestamp: Time, hash: Text, sidecar_set_name: Text, sidecar_list: [Text], controller_revision: Text,
    }
}

/// What a hash annotation says of one SidecarSet.
#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct HashEntry {
    update_timestamp: Option<String>,
    hash: String,
    sidecar_set_name: String,
    sidecar_list: Option<Vec<String>>,
    #[serde(skip_serializing_if = "String::is_empty")]
    controller_revision: String,
}

/// The value of a hash annotation: an entry for each SidecarSet, by name.
type HashesBySet = BTreeMap<String, HashEntry>;

/// A pod's two hash annotations.
pub struct PodHashes {
    with_image: HashesBySet,
    without_image: HashesBySet,
}

impl PodHashes {
    /// Reads both annotations. One that is broken is denied, and then counts as empty.
    pub fn read(annotations: &PodAnnotations<'_>, check: &mut Check) -> Self {
        let with_image = read_annotation(HASH, annotations, check);
        let without_image = read_annotation(HASH_WITHOUT_IMAGE, annotations, check);
        Self { with_image, without_image }
    }

    /// Whether the pod says that it has the revision that `recipe` was made from.
    pub fn is_current(&self, recipe: &Recipe) -> bool {
        self.with_image.get(&recipe.name).is_some_and(|entry| entry.hash == recipe.hashes.with_image)
    }
}

fn read_annotation(key: &str, annotations: &PodAnnotations<'_>, check: &mut Check) -> HashesBySet {
    match parse(annotations.get(key).unwrap_or_default()) {
        Ok(hashes) => hashes,
        Err(fault) => {
            check
                .deny(annotations.field(key), format_args!("is not a record of injected sidecars: {fault}"))
                .remedy("remove the annotation");
            HashesBySet::new()
        }
    }
}

/// Writes into the annotations that the pod, which came with `hashes`, has been given `recipes`.
pub fn note_injection(hashes: PodHashes, recipes: &[Arc<Recipe>], annotations: &mut PodAnnotations<'_>) {
    write_hashes(hashes, recipes, annotations);
    write_injected_list(recipes, annotations);
    write_hot_pairs(recipes, annotations);
}

fn write_hashes(mut hashes: PodHashes, recipes: &[Arc<Recipe>], annotations: &mut PodAnnotations<'_>) {
    let now = now();
    for recipe in recipes.iter().filter(|recipe| !recipe.sidecars.is_empty()) {
        set_entry(&mut hashes.with_image, recipe, &recipe.hashes.with_image, &recipe.revision, &now);
        set_entry(&mut hashes.without_image, recipe, &recipe.hashes.without_image, "", &now);
    }
    annotations.set(HASH, serde_json::to_string(&hashes.with_image).unwrap_or_default());
    annotations.set(HASH_WITHOUT_IMAGE, serde_json::to_string(&hashes.without_image).unwrap_or_default());
}

fn write_injected_list(recipes: &[Arc<Recipe>], annotations: &mut PodAnnotations<'_>) {
    let mut names: BTreeSet<&str> = BTreeSet::new();
    if let Some(listed) = annotations.get(INJECTED_LIST)
        && !listed.is_empty()
    {
        names.extend(listed.split(','));
    }
    names.extend(recipes.iter().map(|recipe| recipe.name.as_str()));
    let joined = Vec::from_iter(names).join(",");
    annotations.set(INJECTED_LIST, joined);
}

/// The ControllerRevision of `sidecar_set` that the pod says it has.
pub fn revision_of(sidecar_set: &str, pod: ObjectMeta<'_>) -> Option<String> {
    parse(pod.annotation(HASH)?).ok()?.remove(sidecar_set).map(|entry| entry.controller_revision)
}

/// Reads the value of a hash annotation, in either of the forms that Kruise has written.
fn parse(text: &str) -> Result<HashesBySet, String> {
    if text.is_empty() {
        return Ok(HashesBySet::new());
    }
    match decode(text, Map::<WrittenHashEntry<'_>>::SHAPE) {
        Ok(json) => {
            let entries = json.view::<Map<'_, WrittenHashEntry<'_>>>().iter();
            Ok(entries.map(|(name, entry)| (name.into(), entry.into())).collect())
        }
        Err(fault) => parse_bare_hashes(text).ok_or(fault),
    }
}

/// Reads the form of early releases of Kruise, which wrote only each SidecarSet's hash.
fn parse_bare_hashes(text: &str) -> Option<HashesBySet> {
    let json = decode(text, Map::<Text<'_>>::SHAPE).ok()?;
    let entry =
        |name: &str, hash: &str| HashEntry { hash: hash.into(), sidecar_set_name: name.into(), ..HashEntry::default() };
    Some(json.view::<Map<'_, Text<'_>>>().pairs().map(|(name, hash)| (name.into(), entry(name, hash))).collect())
}

impl From<WrittenHashEntry<'_>> for HashEntry {
    fn from(written: WrittenHashEntry<'_>) -> Self {
        let sidecars = written.sidecar_list();
        Self {
            update_timestamp: written.update_timestamp().opt().map(in_seconds),
            hash: written.hash().get().into(),
            sidecar_set_name: written.sidecar_set_name().get().into(),
            sidecar_list: if sidecars.is_present() {
                Some(sidecars.texts().map(str::to_owned).collect())
            } else {
                None
            },
            controller_revision: written.controller_revision().get().into(),
        }
    }
}

/// Sets the entry of the recipe's SidecarSet. An entry that would change in nothing but its time stays as it is.
fn set_entry(entries: &mut HashesBySet, recipe: &Recipe, hash: &str, revision: &str, now: &str) {
    let lasting = recipe.sidecars.iter().filter(|sidecar| sidecar.lasts).map(|sidecar| sidecar.name.clone());
    let held = entries.entry(recipe.name.clone()).or_default();
    let entry = HashEntry {
        update_timestamp: held.update_timestamp.clone(),
        hash: hash.into(),
        sidecar_set_name: recipe.name.clone(),
        sidecar_list: Some(Vec::from_iter(BTreeSet::from_iter(lasting))),
        controller_revision: revision.into(),
    };
    if *held != entry || held.update_timestamp.is_none() {
        *held = HashEntry { update_timestamp: Some(now.into()), ..entry };
    }
}

/// Notes that the first container of each hot pair is at work with version 1, and the second idles with version 0.
fn write_hot_pairs(recipes: &[Arc<Recipe>], annotations: &mut PodAnnotations<'_>) {
    let sidecars = || recipes.iter().flat_map(|recipe| &recipe.sidecars);
    if sidecars().all(|sidecar| sidecar.hot_pair.is_none()) {
        return;
    }
    let held: BTreeMap<String, Value> =
        annotations.get(WORKING_CONTAINERS).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    let mut at_work: BTreeMap<&String, &str> =
        held.iter().map(|(key, name)| (key, name.as_str().unwrap_or_default())).collect();
    let own_prefix = OWN_VERSION.annotation_prefix;
    let twin_prefix = TWIN_VERSION.annotation_prefix;
    for sidecar in sidecars() {
        let Some(pair) = &sidecar.hot_pair else { continue };
        let [working, idle] = &pair.names;
        at_work.insert(&sidecar.name, working);
        annotations.set(format!("{own_prefix}/{working}"), "1");
        annotations.set(format!("{twin_prefix}/{working}"), "0");
        annotations.set(format!("{own_prefix}/{idle}"), "0");
        annotations.set(format!("{twin_prefix}/{idle}"), "1");
    }
    annotations.set(WORKING_CONTAINERS, serde_json::to_string(&at_work).unwrap_or_default());
}
