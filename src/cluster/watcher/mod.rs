//! Keeps one index in step with the API server.
//!
//! kube's watcher lists the objects and then reports each change. A list fills a new index, which replaces the old one
//! when it is whole. After a failure the watch resumes where it was, and the last objects seen stay in force meanwhile.
//! A resource is followed in whichever of its two versions is served, and has no objects while neither is.

mod events;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use kube::runtime::watcher::Event;
use tokio::task::AbortHandle;
use tokio::time::sleep;

use super::discovery::resources_of;
use super::{ApiServer, Index, Lookup, LookupError, ObjectKey, Resource, Watch};
use crate::document::Document;

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
/// The longest pause after a failure. It is short enough that a replica is soon current again after an outage.
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// The backoff starts afresh after this long with no failure.
const BACKOFF_RESET: Duration = Duration::from_secs(30);
/// The least time between two watch calls, for a server that ends each at once.
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);
/// How often a resource that is not served is tried again.
const CRD_POLL: Duration = Duration::from_secs(2);
/// How often a watch of the older version asks whether the newer one is served.
const VERSION_POLL: Duration = Duration::from_secs(5);

pub(super) struct Watcher {
    pub watch: Watch,
    api: ApiServer,
    /// Where the one object of [`Watch::only_name`] is.
    namespace: Option<String>,
    /// The listed objects. This is `None` until the first list ends, and an error only until a list succeeds.
    objects: RwLock<Option<Lookup<WatchedObjects>>>,
    health: Mutex<Health>,
}

struct WatchedObjects {
    index: Box<dyn Index>,
    /// The namespace and name of each object that is not in the index in full.
    unreadable: HashSet<(String, String)>,
}

/// How the calls of one watch have gone.
struct Health {
    /// When the API server last confirmed the objects.
    confirmed_at: Instant,
    /// When the last watch call was made, or is due.
    connected_at: Option<Instant>,
    /// The failure that was last logged, while it lasts.
    failure: Option<String>,
    failed_at: Instant,
    /// The longest pause after the next failure.
    backoff: Duration,
}

/// How one watch is doing, for metrics.
pub struct WatchReport {
    pub resource: Resource<'static>,
    /// How long ago the API server last confirmed its objects.
    pub age: Duration,
    pub unreadable_objects: usize,
}

/// A watcher and the task that runs it, which ends when this is dropped.
pub(super) struct WatchTask {
    pub watcher: Arc<Watcher>,
    task: AbortHandle,
}

impl Drop for WatchTask {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl WatchTask {
    /// Starts to watch. `namespace` is where a watch of one named object looks for it.
    pub fn start(api: ApiServer, watch: Watch, namespace: &str) -> Self {
        let now = Instant::now();
        let health =
            Health { confirmed_at: now, connected_at: None, failure: None, failed_at: now, backoff: FIRST_BACKOFF };
        let namespace = if watch.only_name.is_some() { Some(namespace.to_owned()) } else { None };
        let watcher =
            Arc::new(Watcher { watch, api, namespace, objects: RwLock::new(None), health: Mutex::new(health) });
        let task = tokio::spawn(Arc::clone(&watcher).run()).abort_handle();
        Self { watcher, task }
    }
}

/// Why a watch of one version ended.
enum WatchEnd {
    NotServed,
    /// The watch cannot resume where it was, so the objects must be listed again.
    Lost,
}

impl Watcher {
    /// Whether this watcher does what a new one for `watch` and `namespace` would.
    pub fn serves_as(&self, watch: &Watch, namespace: &str) -> bool {
        self.watch.resource == watch.resource && self.namespace.as_deref().is_none_or(|held| held == namespace)
    }

    /// Fails, with the cause, until the objects have been listed once.
    pub fn synced(&self) -> Lookup<()> {
        self.read(&mut |_| {})
    }

    /// Calls `read` with the index, or fails if there is none yet.
    pub fn read(&self, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        match &*self.objects.read().unwrap_or_else(PoisonError::into_inner) {
            Some(Ok(objects)) => read(objects.index.as_ref()),
            Some(Err(error)) => return Err(error.clone()),
            None => return Err(LookupError::Failed(format!("wicket has not yet listed {}", self.watch.resource))),
        }
        Ok(())
    }

    /// Whether the first list has neither ended nor failed.
    pub fn is_starting(&self) -> bool {
        self.objects.read().unwrap_or_else(PoisonError::into_inner).is_none()
    }

    pub fn report(&self) -> WatchReport {
        let unreadable_objects = match &*self.objects.read().unwrap_or_else(PoisonError::into_inner) {
            Some(Ok(objects)) => objects.unreadable.len(),
            _ => 0,
        };
        WatchReport { resource: self.watch.resource, age: self.health().confirmed_at.elapsed(), unreadable_objects }
    }

    /// Follows the newest version of the resource that is served, until the task is aborted.
    async fn run(self: Arc<Self>) {
        let resource = self.watch.resource;
        loop {
            let mut end = self.follow(resource).await;
            if let (WatchEnd::NotServed, Some(version)) = (&end, resource.older_version) {
                end = tokio::select! {
                    end = self.follow(Resource { version, ..resource }) => end,
                    () = self.until_served(resource) => WatchEnd::Lost,
                };
            }
            if let WatchEnd::NotServed = end {
                self.replace(self.empty());
                self.note_success();
                sleep(CRD_POLL).await;
            }
        }
    }

    /// Waits until `resource` is served. An upgrade that brings the newer version leaves the older one served, so the
    /// watch of that one would never end by itself.
    async fn until_served(&self, resource: Resource<'_>) {
        loop {
            sleep(VERSION_POLL).await;
            let served = resources_of(&self.api, &resource.api_version()).await.unwrap_or_default();
            if served.iter().any(|served| served.name == resource.plural) {
                return;
            }
        }
    }

    /// Applies the events of one version of the resource.
    async fn follow(self: &Arc<Self>, resource: Resource<'static>) -> WatchEnd {
        let mut events = events::list_and_watch(self, resource);
        let mut listed = None;
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => listed = Some(self.empty()),
                Ok(Event::InitApply(object)) => {
                    if let Some(objects) = &mut listed {
                        objects.upsert(resource, &object);
                    }
                }
                Ok(Event::InitDone) => {
                    if let Some(objects) = listed.take() {
                        self.replace(objects);
                    }
                }
                Ok(Event::Apply(object)) => self.change(|objects| objects.upsert(resource, &object)),
                Ok(Event::Delete(object)) => self.change(|objects| objects.remove(&object)),
                // Only a list's 404 shows that the version is not served. A watch's 404 leads to a new list.
                Err(LookupError::Refused { verb: "list", status: 404, .. }) => return WatchEnd::NotServed,
                Err(error) => {
                    let must_relist = cannot_resume(&error);
                    let pause = self.note_failure(error);
                    sleep(pause).await;
                    if must_relist {
                        break;
                    }
                }
            }
        }
        WatchEnd::Lost
    }

    fn empty(&self) -> WatchedObjects {
        WatchedObjects { index: (self.watch.new_index)(), unreadable: HashSet::new() }
    }

    fn replace(&self, objects: WatchedObjects) {
        // Binding the old index frees it only after the lock is released.
        let _old = self.objects.write().unwrap_or_else(PoisonError::into_inner).replace(Ok(objects));
        self.health().confirmed_at = Instant::now();
    }

    fn change(&self, change: impl FnOnce(&mut WatchedObjects)) {
        if let Some(Ok(objects)) = &mut *self.objects.write().unwrap_or_else(PoisonError::into_inner) {
            change(objects);
        }
        self.health().confirmed_at = Instant::now();
    }

    /// Notes a watch call, and returns how long it must wait to come [`RECONNECT_PAUSE`] after the last.
    fn note_connection(&self) -> Duration {
        let mut health = self.health();
        let pause = health.connected_at.map_or(Duration::ZERO, |at| RECONNECT_PAUSE.saturating_sub(at.elapsed()));
        health.connected_at = Some(Instant::now() + pause);
        pause
    }

    fn note_success(&self) {
        let mut health = self.health();
        health.confirmed_at = Instant::now();
        if health.failure.take().is_some() {
            tracing::info!(resource = %self.watch.resource, "the watch has recovered");
        }
    }

    /// Logs a failure unless it is routine or known, and returns how long to wait before the next attempt.
    fn note_failure(&self, error: LookupError) -> Duration {
        let mut health = self.health();
        let cause = error.to_string();
        // The API server ends a watch with a 404 or a 410 when its resource is removed, or its history is compacted.
        let is_routine = matches!(error.status(), Some(404 | 410));
        if !is_routine && health.failure.as_ref() != Some(&cause) {
            tracing::warn!(resource = %self.watch.resource, error = cause, "the watch failed, and will be retried");
            health.failure = Some(cause);
        }
        let mut objects = self.objects.write().unwrap_or_else(PoisonError::into_inner);
        if !matches!(*objects, Some(Ok(_))) {
            *objects = Some(Err(error));
        }
        health.next_pause()
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Health {
    /// The pause after a failure. It doubles while failures go on, and is random so that replicas retry apart.
    fn next_pause(&mut self) -> Duration {
        let backoff = if self.failed_at.elapsed() > BACKOFF_RESET { FIRST_BACKOFF } else { self.backoff };
        self.backoff = LONGEST_BACKOFF.min(backoff * 2);
        self.failed_at = Instant::now();
        backoff.mul_f64(0.5 + fastrand::f64() / 2.0)
    }
}

/// Whether watching again from the same `resourceVersion` would fail in the same way. It may be gone (404), too old
/// (410), or ahead of an etcd that was restored (504), or the next event may be one that cannot be served or read.
fn cannot_resume(error: &LookupError) -> bool {
    let is_unreadable = matches!(error, LookupError::Failed(_));
    is_unreadable || matches!(error.status(), Some(404 | 410 | 500 | 504))
}

impl WatchedObjects {
    fn upsert(&mut self, resource: Resource<'_>, object: &Document) {
        let key = ObjectKey::of(object);
        let has_crashed = catch_unwind(AssertUnwindSafe(|| self.index.upsert(key, object))).is_err();
        if has_crashed {
            self.note_unreadable(resource, key, "the object could not be indexed");
        } else if object.was_cut() {
            self.note_unreadable(resource, key, "the object is nested too deeply, and only its upper levels are read");
        } else {
            self.note_readable(key);
        }
    }

    fn remove(&mut self, object: &Document) {
        let key = ObjectKey::of(object);
        self.index.remove(key);
        self.note_readable(key);
    }

    /// Counts an object as unreadable, and logs `problem` the first time.
    fn note_unreadable(&mut self, resource: Resource<'_>, key: ObjectKey<'_>, problem: &str) {
        let is_new = self.unreadable.insert((key.namespace.into(), key.name.into()));
        if is_new {
            tracing::error!(%resource, namespace = key.namespace, name = key.name, "{problem}");
        }
    }

    fn note_readable(&mut self, key: ObjectKey<'_>) {
        if !self.unreadable.is_empty() {
            self.unreadable.remove(&(key.namespace.into(), key.name.into()));
        }
    }
}
