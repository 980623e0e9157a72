//! Changes to the status of an object that many requests, in several replicas, compete for.
//!
//! A request states what it wants as a [`StatusChange`], and leaves it in the object's [`Ledger`]. One of the waiting
//! requests then leads a round: it decides a group of changes in turn against one copy of the object, and stores the
//! result in one write, whose reply is the copy for the next round. Changes that arrive meanwhile form the next group.
//!
//! The write names the `resourceVersion` of its copy, so it fails if the copy was out of date. That lets a round start
//! from the watched copy with no read, and keeps two replicas from spending the same room. An answer that no write
//! confirms stands only on a fresh reading.

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use tokio::sync::{Mutex, oneshot};
use tokio::time::{Instant, sleep};

use super::per_object::RECENT;
use super::{Cluster, Freshness, Lookup, LookupError, Lookups, ObjectRef, StatusWrite};
use crate::document::{Document, Edits};

/// How many changes go into one write.
const MAX_GROUP: usize = 500;
/// Once another writer has been met, a group ends after this long. On a replica that is short of CPU, a larger one
/// would lose every race.
const CONTENDED_GROUP_TIME: Duration = Duration::from_millis(40);
/// A change joins no write with less time left than this, or than half of what it came with.
const TIME_TO_WRITE: Duration = Duration::from_secs(1);
const FIRST_BACKOFF: Duration = Duration::from_millis(5);
const LONGEST_BACKOFF: Duration = Duration::from_millis(100);

/// What one request wants of an object's status.
pub trait StatusChange: Send + Sized + 'static {
    /// The answer that the request gets.
    type Output: Send;

    /// The object as its watch last saw it.
    fn watched(cluster: Lookups<'_>, namespace: &str, name: &str) -> Option<Arc<Document>>;

    /// Answers the request, and queues its edits to the status of `object`.
    ///
    /// It is called again after a conflict, and a write that seemed to fail may have been stored. So a change must
    /// recognise its own edits, and then ask for no more.
    fn decide(&self, object: &Document, edits: &mut Edits) -> serde_json::Result<Self::Output>;

    /// Whether `answer`, if it comes with no edits, may stand on a reading of the last second, brought up to date by
    /// the watch. Otherwise it needs a reading made after the change arrived.
    fn tolerates_lag(&self, _answer: &Self::Output) -> bool {
        false
    }

    /// The change that undoes this one, should the request be denied after all.
    fn refund(&self) -> Option<Self> {
        None
    }
}

/// The final answer to a [`StatusChange`].
pub struct Settled<A> {
    pub answer: A,
    /// The object, as the change's group found it.
    pub object: Arc<Document>,
    /// Whether edits of this change were stored.
    pub(super) was_charged: bool,
}

/// What came of a change. It is `None` if the object does not exist.
pub(super) type Settlement<C> = Lookup<Option<Settled<<C as StatusChange>::Output>>>;

/// The changes that wait for one object, within one replica.
pub(super) struct Ledger<C: StatusChange> {
    /// The changes that no round has taken in yet.
    arrivals: std::sync::Mutex<Vec<PendingChange<C>>>,
    /// Whoever holds this leads the round. All that a round needs is in here, so a leader that is dropped loses no
    /// change.
    state: Mutex<LedgerState<C>>,
}

struct LedgerState<C: StatusChange> {
    /// The changes that have no answer yet, in order of arrival.
    waiting: Vec<PendingChange<C>>,
    /// The object as it was last watched, read or written.
    copy: Option<Arc<Document>>,
    /// `copy` holds every write that was made before this time.
    current_at: Option<Instant>,
    /// Whether a write has ever met another writer.
    has_conflicted: bool,
}

struct PendingChange<C: StatusChange> {
    change: C,
    arrived_at: Instant,
    /// After this, a write might end too late for the request to be told.
    too_late_at: Option<Instant>,
    reply: oneshot::Sender<Settlement<C>>,
}

/// An answer that is not yet final.
struct Proposal<A> {
    answer: A,
    has_edits: bool,
}

impl<A> Proposal<A> {
    fn into_settled(self, object: &Arc<Document>) -> Settled<A> {
        Settled { answer: self.answer, object: Arc::clone(object), was_charged: self.has_edits }
    }
}

/// The changes that go into one write.
struct ChangeGroup<'d, A> {
    /// The object with all their edits. It is borrowed if there are none.
    edited: Cow<'d, Document>,
    /// One proposal for each change, in the order in which they wait.
    proposals: Vec<Proposal<A>>,
}

/// A change that could not be decided or applied.
struct FailedChange {
    /// Its place among the waiting changes.
    position: usize,
    error: serde_json::Error,
}

impl<C: StatusChange> Default for Ledger<C> {
    fn default() -> Self {
        let state = LedgerState { waiting: Vec::new(), copy: None, current_at: None, has_conflicted: false };
        Self { arrivals: std::sync::Mutex::default(), state: Mutex::new(state) }
    }
}

impl<C: StatusChange> Ledger<C> {
    /// Waits for the outcome of `change`, and leads rounds while no other request does.
    pub async fn settle(
        &self,
        cluster: &dyn Cluster,
        object: ObjectRef<'_>,
        change: C,
        deadline: Option<Instant>,
    ) -> Settlement<C> {
        let (reply, mut outcome) = oneshot::channel();
        let arrived_at = Instant::now();
        let too_late_at = deadline.map(|deadline| deadline - TIME_TO_WRITE.min((deadline - arrived_at) / 2));
        self.arrivals().push(PendingChange { change, arrived_at, too_late_at, reply });
        loop {
            tokio::select! {
                biased;
                outcome = &mut outcome => return outcome.unwrap_or_else(|_| Err(lost())),
                mut state = self.state.lock() => {
                    Round { ledger: self, state: &mut state, cluster, object }.run().await;
                }
            }
        }
    }

    fn arrivals(&self) -> std::sync::MutexGuard<'_, Vec<PendingChange<C>>> {
        self.arrivals.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One request's turn at leading a ledger.
struct Round<'r, C: StatusChange> {
    ledger: &'r Ledger<C>,
    state: &'r mut LedgerState<C>,
    cluster: &'r dyn Cluster,
    object: ObjectRef<'r>,
}

impl<C: StatusChange> Round<'_, C> {
    /// Goes on until some change has its outcome, which need not be the leader's, or until none waits.
    async fn run(mut self) {
        self.catch_up_with_watch();
        let mut backoff = FIRST_BACKOFF;
        loop {
            self.gather();
            let waiting_before = self.state.waiting.len();
            if waiting_before == 0 {
                return;
            }
            match self.state.copy.clone() {
                None => self.read().await,
                Some(copy) => {
                    let progress = self.decide_group(&copy).await;
                    if progress == Progress::Conflict {
                        self.state.has_conflicted = true;
                        // Without a pause of its own, one replica could lose every race to another.
                        sleep(backoff.mul_f64(fastrand::f64())).await;
                        backoff = LONGEST_BACKOFF.min(backoff * 2);
                    }
                }
            }
            if self.state.waiting.len() < waiting_before {
                return;
            }
        }
    }

    /// Takes the watched copy unless the one that the ledger holds is newer.
    fn catch_up_with_watch(&mut self) {
        let watched = C::watched(Lookups::read_only(self.cluster), self.object.namespace, self.object.name);
        match (version_of(self.state.copy.as_deref()), version_of(watched.as_deref())) {
            (Some(held), Some(seen)) if held > seen => {}
            (Some(_), Some(_)) => self.state.copy = watched,
            _ => {
                self.state.copy = watched;
                self.state.current_at = None;
            }
        }
    }

    /// Takes in the new changes, and drops those that are out of time.
    fn gather(&mut self) {
        self.state.waiting.append(&mut self.ledger.arrivals());
        let now = Instant::now();
        let is_late = |pending: &mut PendingChange<C>| {
            pending.reply.is_closed() || pending.too_late_at.is_some_and(|at| at < now)
        };
        for pending in self.state.waiting.extract_if(.., is_late) {
            let status = format_args!("the status of {}", self.object.resource);
            _ = pending.reply.send(Err(LookupError::too_late("update", status)));
        }
    }

    /// Reads a fresh copy. If the object is absent or the read fails, that is the outcome of every waiting change.
    async fn read(&mut self) {
        let ObjectRef { resource, namespace, name } = self.object;
        let asked_at = Instant::now();
        let failure = match self.cluster.get(resource, namespace, name).await {
            Ok(Some(object)) => {
                self.keep(object, asked_at);
                return;
            }
            Ok(None) => None,
            Err(error) => Some(error),
        };
        for pending in self.state.waiting.drain(..) {
            let outcome = match &failure {
                Some(error) => Err(error.clone()),
                None => Ok(None),
            };
            _ = pending.reply.send(outcome);
        }
    }

    /// Decides a group of changes against `copy`, writes what they edit, and gives out the answers that stand.
    async fn decide_group(&mut self, copy: &Arc<Document>) -> Progress {
        match self.propose(copy) {
            Ok(ChangeGroup { edited: Cow::Owned(edited), proposals }) => {
                return self.write_and_answer(copy, &edited, proposals).await;
            }
            Ok(ChangeGroup { edited: Cow::Borrowed(_), proposals }) => self.answer_without_write(copy, proposals),
            Err(FailedChange { position, error }) => {
                let failed = self.state.waiting.remove(position);
                _ = failed.reply.send(Err(uneditable(&error)));
            }
        }
        Progress::Decided
    }

    /// Decides the first changes in turn, each against `copy` as the earlier ones have edited it.
    fn propose<'d>(&self, copy: &'d Document) -> Result<ChangeGroup<'d, C::Output>, FailedChange> {
        let mut edited = Cow::Borrowed(copy);
        let mut proposals = Vec::new();
        let began = Instant::now();
        for (position, pending) in self.state.waiting.iter().take(MAX_GROUP).enumerate() {
            let failed = |error| FailedChange { position, error };
            let mut edits = Edits::default();
            let answer = pending.change.decide(&edited, &mut edits).map_err(failed)?;
            if !edits.is_empty() {
                edited.to_mut().apply(&edits, None).map_err(failed)?;
            }
            proposals.push(Proposal { answer, has_edits: !edits.is_empty() });
            if self.state.has_conflicted && began.elapsed() > CONTENDED_GROUP_TIME {
                break;
            }
        }
        Ok(ChangeGroup { edited, proposals })
    }

    /// Answers a group that made no edits. No write confirms these answers, so each stands only if `copy` is fresh
    /// enough for it. If none stands, the copy is dropped, to be read again.
    fn answer_without_write(&mut self, copy: &Arc<Document>, proposals: Vec<Proposal<C::Output>>) {
        let current_at = self.state.current_at;
        let stands = |pending: &PendingChange<C>, proposal: &Proposal<C::Output>| {
            let lag = if pending.change.tolerates_lag(&proposal.answer) { RECENT } else { Duration::ZERO };
            current_at.is_some_and(|current_at| current_at + lag >= pending.arrived_at)
        };
        let answered = self.answer(proposals, stands, |proposal| Ok(Some(proposal.into_settled(copy))));
        if answered == 0 {
            self.forget();
        }
    }

    /// Stores `edited`, and answers the group unless the write met a conflict.
    async fn write_and_answer(
        &mut self,
        copy: &Arc<Document>,
        edited: &Document,
        proposals: Vec<Proposal<C::Output>>,
    ) -> Progress {
        // If this request is dropped during the write, the next leader cannot know what is stored.
        self.forget();
        let asked_at = Instant::now();
        match self.write(edited).await {
            Ok(StatusWrite::Stored(stored)) => {
                self.keep(stored, asked_at);
                self.answer(proposals, |_, _| true, |proposal| Ok(Some(proposal.into_settled(copy))));
            }
            Ok(StatusWrite::Gone) => {
                self.answer(proposals, |_, _| true, |_| Ok(None));
            }
            Ok(StatusWrite::Conflict) => return Progress::Conflict,
            Err(error) => {
                // The answers with no edits rested on edits that were not stored, so those are decided again.
                self.answer(proposals, |_, proposal| proposal.has_edits, |_| Err(error.clone()));
            }
        }
        Progress::Decided
    }

    async fn write(&mut self, edited: &Document) -> Lookup<StatusWrite> {
        let object = serde_json::to_value(edited).map_err(|error| uneditable(&error))?;
        self.cluster.update_status(self.object.resource, &object).await
    }

    /// Ends the wait of each change whose proposal `is_final`, and counts them. The others keep their places.
    fn answer(
        &mut self,
        proposals: Vec<Proposal<C::Output>>,
        is_final: impl Fn(&PendingChange<C>, &Proposal<C::Output>) -> bool,
        outcome: impl Fn(Proposal<C::Output>) -> Settlement<C>,
    ) -> usize {
        let mut proposals = proposals.into_iter();
        let mut answered = 0;
        for pending in std::mem::take(&mut self.state.waiting) {
            match proposals.next() {
                Some(proposal) if is_final(&pending, &proposal) => {
                    _ = pending.reply.send(outcome(proposal));
                    answered += 1;
                }
                _ => self.state.waiting.push(pending),
            }
        }
        answered
    }

    /// Makes `object` the ledger's copy. `asked_at` is when the call that returned it began.
    fn keep(&mut self, object: Document, asked_at: Instant) {
        self.state.copy = Some(Arc::new(object));
        self.state.current_at = Some(asked_at);
    }

    /// Drops the ledger's copy. This round then reads the object again, and a later one starts from the watched copy.
    fn forget(&mut self) {
        self.state.copy = None;
        self.state.current_at = None;
    }
}

/// How the attempt at one group ended.
#[derive(PartialEq, Eq)]
enum Progress {
    Decided,
    Conflict,
}

/// Decides `change` against a fresh reading, and writes nothing.
pub(super) async fn decide_without_writing<C: StatusChange>(
    cluster: &dyn Cluster,
    object: ObjectRef<'_>,
    change: C,
) -> Settlement<C> {
    let Some(object) = cluster.get_shared(object, Freshness::Current).await? else { return Ok(None) };
    let answer = change.decide(&object, &mut Edits::default()).map_err(|error| uneditable(&error))?;
    Ok(Some(Settled { answer, object, was_charged: false }))
}

/// The `resourceVersion` as a number. The versions of one object are rising integers, wherever etcd stores it.
fn version_of(object: Option<&Document>) -> Option<u64> {
    object?.metadata().resource_version().get().parse().ok()
}

fn lost() -> LookupError {
    LookupError::Failed("wicket lost the request's change".into())
}

fn uneditable(error: &serde_json::Error) -> LookupError {
    LookupError::Lasting(format!("could not edit the status: {error}"))
}
