//! What unit tests share: above all, a way to play a change through the whole engine.

use std::future::ready;
use std::sync::Mutex;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use proptest::prelude::ProptestConfig;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::admission::{Decision, Request, Severity};
use crate::cluster::{
    Cluster, Grants, Index, Lookup, LookupError, Page, Query, Resource, ResourceName, Served, Snapshot, StatusWrite,
    Watch,
};
use crate::config::Config;
use crate::document::Document;
use crate::engine::Policy;
use crate::engine::rehearsal::{Rehearsal, place, snapshot};
use crate::rules::{Gates, Release};

/// The default configuration, and a cluster that holds some objects.
pub struct World {
    pub policy: Policy,
    pub cluster: Snapshot,
}

/// The outcome of one change that was played through the engine.
pub struct Played {
    pub decision: Decision,
    /// What would be stored.
    pub object: Value,
}

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// The configuration of a property test that draws the same `cases` on each run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// `object` as a document, in the namespace `default` unless it names another.
pub fn document(object: &Value) -> Document {
    let mut document = Document::from_value(object).unwrap();
    place(&mut document, "default");
    document
}

impl World {
    pub fn new(gates: &str, state: &[Value]) -> Self {
        Self::in_release(Release::NEWEST, gates, state)
    }

    pub fn in_release(release: Release, gates: &str, state: &[Value]) -> Self {
        let gates = gates.parse::<Gates>().unwrap().in_release(release);
        let policy = Policy::new(Config::default(), gates, Some("wicket-system".into()));
        let cluster = snapshot(&policy, &Vec::from_iter(state.iter().map(document)), true).now_or_never().unwrap();
        Self { policy, cluster }
    }

    /// A world that also has the rules which stand for the API server, as `wicket check` does.
    pub fn for_files(gates: &str, state: &[Value]) -> Self {
        let policy = Policy::new(Config::default(), gates.parse().unwrap(), None).for_files();
        let cluster = snapshot(&policy, &Vec::from_iter(state.iter().map(document)), true).now_or_never().unwrap();
        Self { policy, cluster }
    }

    pub fn create(&self, new: &Value) -> Played {
        self.play(Request::for_change(Some(document(new)), None))
    }

    pub fn update(&self, new: &Value, old: &Value) -> Played {
        self.play(Request::for_change(Some(document(new)), Some(document(old))))
    }

    pub fn delete(&self, old: &Value) -> Played {
        self.play(Request::for_change(None, Some(document(old))))
    }

    pub fn play(&self, mut request: Request) -> Played {
        let decision = Rehearsal::new(&self.policy, &self.cluster).play(&mut request).now_or_never().unwrap();
        Played { decision, object: serde_json::to_value(request.object).unwrap() }
    }
}

impl Played {
    pub fn errors(&self) -> Vec<String> {
        self.decision.with(Severity::Error).map(ToString::to_string).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.decision.with(Severity::Warning).map(ToString::to_string).collect()
    }
}

/// Asserts that the file at `path` in the project holds `text`. With `UPDATE=1` the file is written first.
pub fn assert_generated(path: &str, text: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap_or_default() == text,
        "{path} is out of date: run `UPDATE=1 cargo test`"
    );
}

/// A snapshot behind RBAC that grants no kind beyond those configured. It notes each read, and can make it fail.
pub struct Restricted<'s> {
    objects: &'s Snapshot,
    fault: fn(Resource<'_>) -> Option<LookupError>,
    reads: Mutex<Vec<NotedRead>>,
}

/// One `get`, `list` or `watch` that a rule has asked for.
pub struct NotedRead {
    pub verb: &'static str,
    pub kind: ResourceName,
}

impl<'s> Restricted<'s> {
    /// `fault` gives the error, if any, with which each `get` and `list` of a resource fails.
    pub fn new(objects: &'s Snapshot, fault: fn(Resource<'_>) -> Option<LookupError>) -> Self {
        Self { objects, fault, reads: Mutex::default() }
    }

    pub fn into_reads(self) -> Vec<NotedRead> {
        self.reads.into_inner().unwrap()
    }

    fn note(&self, verb: &'static str, resource: Resource<'_>) {
        self.reads.lock().unwrap().push(NotedRead { verb, kind: ResourceName::of(resource) });
    }
}

impl Cluster for Restricted<'_> {
    fn read_index(&self, watch: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        self.note("watch", watch.resource);
        self.objects.read_index(watch, read)
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn get<'a>(
        &'a self,
        kind: Resource<'a>,
        namespace: &'a str,
        name: &'a str,
    ) -> BoxFuture<'a, Lookup<Option<Document>>> {
        self.note("get", kind);
        match (self.fault)(kind) {
            Some(error) => ready(Err(error)).boxed(),
            None => self.objects.get(kind, namespace, name),
        }
    }

    fn list<'a>(&'a self, kind: Resource<'a>, query: Query<'a>, page: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
        self.note("list", kind);
        match (self.fault)(kind) {
            Some(error) => ready(Err(error)).boxed(),
            None => self.objects.list(kind, query, page),
        }
    }

    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        self.objects.discover(api_version, kind)
    }

    fn grants<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Lookup<Grants>> {
        ready(Ok(Grants::Rules(Vec::new()))).boxed()
    }

    fn update_status<'a>(&'a self, kind: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        self.objects.update_status(kind, object)
    }
}

/// `text` with `TIME` in place of each time, since a denial suggests one that follows the clock.
pub fn without_times(text: &str) -> String {
    regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:]{8}Z").unwrap().replace_all(text, "TIME").into_owned()
}
