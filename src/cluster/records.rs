//! The one ConfigMap in which wicket keeps what it must not forget. Replicas share it.
//!
//! Each read and each edit waits for the next round. A round is one `get`, and one `update` if any of its edits changed
//! something, so a burst of requests costs a few calls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ObjectMeta, Patch, PatchParams, PostParams};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::{Access, ApiServer, Lookup, LookupError, Resource};

const CONFIG_MAP: Resource<'static> = Resource::namespaced("", "v1", "ConfigMap", "configmaps");
/// How many times a round may start over because another replica wrote first.
const MAX_CONFLICTS: u32 = 12;
const CONFLICT_PAUSE: Duration = Duration::from_millis(20);

/// The ConfigMap's `data`.
pub type Entries = BTreeMap<String, String>;

/// A change to the entries. It may run more than once, each time on the entries as they are stored. One that fails must
/// change nothing.
type EntriesEdit = Box<dyn Fn(&mut Entries) -> Lookup<()> + Send + Sync>;

/// A handle on the ConfigMap. Clones share their rounds.
#[derive(Clone)]
pub struct Records(Arc<RecordsStore>);

struct RecordsStore {
    api: ApiServer,
    namespace: String,
    name: String,
    rounds: Mutex<Rounds>,
}

#[derive(Default)]
struct Rounds {
    waiting: Vec<PendingEdit>,
    /// Whether a task is running rounds. It ends when no edit is waiting.
    is_running: bool,
    /// What the last round saw, and when it began.
    last: Option<(Instant, Arc<Entries>)>,
}

struct PendingEdit {
    edit: EntriesEdit,
    answer: oneshot::Sender<Lookup<Arc<Entries>>>,
}

impl Records {
    /// The name of the ConfigMap. `installation` is the value of `--name`.
    pub fn name(installation: &str) -> String {
        format!("{installation}-memory")
    }

    pub fn new(api: ApiServer, namespace: &str, installation: &str) -> Self {
        let name = Self::name(installation);
        Self(Arc::new(RecordsStore { api, namespace: namespace.into(), name, rounds: Mutex::default() }))
    }

    /// The entries as they were stored at most `max_age` ago.
    pub async fn read(&self, max_age: Duration) -> Lookup<Arc<Entries>> {
        let last = self.0.rounds().last.clone();
        match last {
            Some((read_at, entries)) if read_at.elapsed() < max_age => Ok(entries),
            _ => self.edit(|_| Ok(())).await,
        }
    }

    /// Returns the entries once `edit` is stored. The edit goes ahead even if its caller stops waiting.
    pub async fn edit(
        &self,
        edit: impl Fn(&mut Entries) -> Lookup<()> + Send + Sync + 'static,
    ) -> Lookup<Arc<Entries>> {
        let (answer, answered) = oneshot::channel();
        self.0.enqueue(PendingEdit { edit: Box::new(edit), answer });
        answered.await.unwrap_or_else(|_| Err(LookupError::Failed("wicket is shutting down".into())))
    }
}

impl RecordsStore {
    fn rounds(&self) -> MutexGuard<'_, Rounds> {
        self.rounds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves an edit for the next round, and starts the task that runs rounds if there is none.
    fn enqueue(self: &Arc<Self>, pending: PendingEdit) {
        let mut rounds = self.rounds();
        rounds.waiting.push(pending);
        if !rounds.is_running {
            rounds.is_running = true;
            tokio::spawn(Arc::clone(self).run_rounds());
        }
    }

    async fn run_rounds(self: Arc<Self>) {
        while let Some(edits) = self.take_waiting() {
            let answers = self.round(&edits).await.unwrap_or_else(|error| vec![Err(error); edits.len()]);
            for (pending, answer) in edits.into_iter().zip(answers) {
                _ = pending.answer.send(answer);
            }
        }
    }

    /// The edits for the next round. If there are none, the calling task counts as ended.
    fn take_waiting(&self) -> Option<Vec<PendingEdit>> {
        let mut rounds = self.rounds();
        if rounds.waiting.is_empty() {
            rounds.is_running = false;
            return None;
        }
        Some(std::mem::take(&mut rounds.waiting))
    }

    /// Applies `edits` to the stored entries, stores the result, and returns one answer for each edit.
    async fn round(&self, edits: &[PendingEdit]) -> Lookup<Vec<Lookup<Arc<Entries>>>> {
        for conflicts in 1..=MAX_CONFLICTS {
            let began = Instant::now();
            let stored = self.get().await?;
            let before = stored.as_ref().and_then(|stored| stored.data.clone()).unwrap_or_default();
            let mut entries = before.clone();
            let mut results = Vec::with_capacity(edits.len());
            for pending in edits {
                results.push((pending.edit)(&mut entries));
            }
            let is_stored = if entries == before { true } else { self.store(stored, &entries).await? };
            if is_stored {
                let entries = Arc::new(entries);
                self.rounds().last = Some((began, Arc::clone(&entries)));
                return Ok(results.into_iter().map(|result| result.map(|()| Arc::clone(&entries))).collect());
            }
            sleep(CONFLICT_PAUSE.mul_f64(fastrand::f64()) * conflicts).await;
        }
        Err(LookupError::Failed(format!("could not update {}: others kept changing it", self.title())))
    }

    async fn get(&self) -> Lookup<Option<ConfigMap>> {
        let get = |client| async move { self.config_maps(client).get(&self.name).await };
        self.api.confirming(self.access("get"), || self.api.call("get", self.title(), get)).await
    }

    /// Writes `entries` over `stored`, and returns whether they were stored. They are not if the ConfigMap has changed
    /// since it was read, or has only now been made, and the round must then start over.
    async fn store(&self, stored: Option<ConfigMap>, entries: &Entries) -> Lookup<bool> {
        let Some(stored) = stored else {
            self.create().await?;
            return Ok(false);
        };
        let edited = &ConfigMap { data: Some(entries.clone()), ..stored };
        let put =
            |client| async move { self.config_maps(client).replace(&self.name, &PostParams::default(), edited).await };
        match self.api.confirming(self.access("update"), || self.api.call("update", self.title(), put)).await {
            Ok(written) => Ok(written.is_some()),
            Err(LookupError::Refused { status: 409, .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Creates the ConfigMap, with no entries.
    ///
    /// RBAC can keep a create to one name only if it is a server-side apply. This one owns no entries, so it spoils
    /// none if another replica came first. It has no label of a release, so neither Helm nor Argo CD tracks it.
    async fn create(&self) -> Lookup<()> {
        let labels = BTreeMap::from([("app.kubernetes.io/managed-by".into(), "wicket".into())]);
        let metadata = ObjectMeta { name: Some(self.name.clone()), labels: Some(labels), ..ObjectMeta::default() };
        let empty = &Patch::Apply(ConfigMap { metadata, ..ConfigMap::default() });
        let apply = |client| async move {
            self.config_maps(client).patch(&self.name, &PatchParams::apply("wicket").force(), empty).await
        };
        match self.api.call("create", self.title(), apply).await? {
            Some(_) => Ok(()),
            None => Err(LookupError::Failed(format!("could not create {}: there is no such namespace", self.title()))),
        }
    }

    fn config_maps(&self, client: kube::Client) -> Api<ConfigMap> {
        Api::namespaced(client, &self.namespace)
    }

    fn access(&self, verb: &'static str) -> Access<'_> {
        Access { verb, resource: CONFIG_MAP, namespace: Some(&self.namespace), name: Some(&self.name) }
    }

    /// How an error names the ConfigMap.
    fn title(&self) -> String {
        format!("the ConfigMap {}/{}", self.namespace, self.name)
    }
}
