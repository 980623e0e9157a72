//! The kinds of workload that can be spread, and how many replicas one has.

use std::sync::Arc;

use crate::cluster::{Lookup, Resource};
use crate::document::{Document, Int64, Json, Shape, View, views};
use crate::rules::Context;
use crate::rules::kruise::configuration::{ConfigMap, ListedKind, Setting, setting};
use crate::rules::kruise::embedded_json::decode;
use crate::rules::kruise::owners::{NamedKind, WorkloadRef};
use crate::rules::resources::{ADVANCED_STATEFUL_SET, CLONE_SET, DEPLOYMENT, JOB, REPLICA_SET, STATEFUL_SET};

/// The kinds that Kruise can spread without any configuration.
pub const BUILT_IN: [Resource<'static>; 6] =
    [CLONE_SET, DEPLOYMENT, REPLICA_SET, JOB, STATEFUL_SET, ADVANCED_STATEFUL_SET];

/// A rule's `needs`: a `get` of each built-in kind, and then the needs that are given.
macro_rules! needs_workloads_and {
    ($($need:expr),*) => {{
        use $crate::rules::Need::Get;
        // A constant cannot map over an array. This pattern stops compiling when a kind is added.
        let [first, second, third, fourth, fifth, sixth] = $crate::rules::kruise::spread::kinds::BUILT_IN;
        &[Get(first), Get(second), Get(third), Get(fourth), Get(fifth), Get(sixth), $($need),*]
    }};
}

pub(super) use needs_workloads_and;

views! {
    struct SpreadableKindsJson { workloads: [CustomKind] }
    struct CustomKind: ListedKind { sub_resources: [ListedKind], replicas_path: Text }
}

/// The further kinds that `kruise-configuration` lists.
pub struct SpreadableKinds(Document);

impl Setting for SpreadableKinds {
    const KEY: &'static str = "WorkloadSpread_Watch_Custom_Workload_WhiteList";
    const SHAPE: &'static Shape = SpreadableKindsJson::SHAPE;

    fn compile(json: &Document) -> Result<Self, String> {
        Ok(Self(json.clone()))
    }
}

impl SpreadableKinds {
    /// The kinds that are listed now, or what is wrong with the list. With no list there are none.
    pub fn read(cx: &Context<'_>) -> Lookup<Arc<Result<Self, String>>> {
        Ok(setting(cx)?.unwrap_or_else(|| Arc::new(Ok(Self(Document::default())))))
    }

    fn kinds(&self) -> impl Iterator<Item = CustomKind<'_>> {
        self.0.view::<SpreadableKindsJson<'_>>().workloads().iter()
    }

    /// The path at which `target` has its replicas, or `None` if its kind is not listed.
    pub fn replicas_path(&self, target: WorkloadRef<'_>) -> Option<&str> {
        self.kinds().find(|kind| kind.is_of(target)).map(|kind| kind.replicas_path().get())
    }
}

/// Each kind that the whitelist in `configuration` names. A broken whitelist names none.
pub fn listed_kinds(configuration: ConfigMap<'_>) -> Vec<NamedKind> {
    let json =
        configuration.data().get(SpreadableKinds::KEY).and_then(|text| decode(text, SpreadableKindsJson::SHAPE).ok());
    let whitelist = SpreadableKinds(json.unwrap_or_default());
    let mut listed = Vec::new();
    for custom in whitelist.kinds() {
        for kind in custom.sub_resources().iter().chain([*custom]) {
            let api_version = format!("{}/{}", kind.group().get(), kind.version().get());
            listed.push(NamedKind { api_version, kind: kind.kind().get().to_owned() });
        }
    }
    listed
}

pub fn is_built_in(workload: WorkloadRef<'_>) -> bool {
    BUILT_IN.iter().any(|kind| workload.is_a(*kind))
}

/// Whether `owner` can be a target, or stand between a target and its pods.
pub fn may_lead_to_target(cx: &Context<'_>, owner: WorkloadRef<'_>) -> Lookup<bool> {
    if is_built_in(owner) {
        return Ok(true);
    }
    let whitelist = SpreadableKinds::read(cx)?;
    let Ok(whitelist) = &*whitelist else { return Ok(false) };
    let lists = |kind: CustomKind<'_>| kind.is_of(owner) || kind.sub_resources().iter().any(|part| part.is_of(owner));
    Ok(whitelist.kinds().any(lists))
}

/// The replicas of `object`, which `target` names. A custom kind whose path leads nowhere has none.
pub fn replicas(cx: &Context<'_>, target: WorkloadRef<'_>, object: &Document) -> Lookup<i64> {
    if is_built_in(target) {
        let path = if target.is_a(JOB) { "spec.parallelism" } else { "spec.replicas" };
        return Ok(number_at(object, path).unwrap_or(1));
    }
    let whitelist = SpreadableKinds::read(cx)?;
    let Ok(whitelist) = &*whitelist else { return Ok(0) };
    let path = whitelist.replicas_path(target);
    Ok(path.and_then(|path| number_at(object, path)).unwrap_or(0))
}

/// The integer at a path like `spec.groups.0.replicas`. An empty path gives 0.
pub fn number_at(object: &Document, path: &str) -> Option<i64> {
    if path.is_empty() {
        return Some(0);
    }
    let mut node = object.root();
    for step in path.split('.') {
        node = match node.json() {
            Json::List => node.items().nth(step.parse().ok()?)?,
            _ => node.find(step)?,
        };
    }
    Int64::at(node).opt()
}
