//! Changes to the status of an object that many requests, in several replicas, compete for.
//!
//! A request states what it wants as a [`StatusChange`], and leaves it in the object's [`Ledger`]. One of the waiting requests
//! then leads a round: it decides every change in turn against one copy of the object, and stores the result in one
//! write, whose reply is the copy for the next round. Changes that arrive meanwhile form the next group.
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

use super::replica::{ObjectRef, RECENT};
use super::{Cluster, Freshness, Lookup, LookupError, Lookups, StatusWrite};
use crate::document::{Document, Edits};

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
    type Output: Send;

    /// The object as its watch last saw it.
    fn watched(cluster: Lookups<'_>, namespace: &str, name: &str) -> Option<Arc<Document>>;

    /// Answers the change, and queues what it changes in the status of `object`.
    ///
    /// It is called again after a conflict, and a write that seemed to fail may have been stored. So a change must
    /// recognise its own change, and then ask for no more.
    fn decide(&self, object: &Document, edits: &mut Edits) -> serde_json::Result<Self::Output>;

    /// Whether `answer`, if it changes nothing, may stand on a reading of the last second, brought up to date by the
    /// watch. Otherwise it needs a reading made after the change.
    fn tolerates_lag(&self, _answer: &Self::Output) -> bool {
        false
    }

    /// The change that undoes this one's change, should the request be denied after all.
    fn refund(&self) -> Option<Self> {
        None
    }
}

pub struct Settled<A> {
    pub answer: A,
    /// The object, as the change's group found it.
    pub object: Arc<Document>,
    pub(super) was_charged: bool,
}

/// `None` if the object does not exist.
pub(super) type Outcome<C> = Lookup<Option<Settled<<C as StatusChange>::Output>>>;

/// The changes on one object, within one replica.
pub(super) struct Ledger<C: StatusChange> {
    arrivals: std::sync::Mutex<Vec<Waiter<C>>>,
    /// Its holder leads the round. All that a round needs is in here, so a leader that is dropped loses no change.
    book: Mutex<Book<C>>,
}

struct Book<C: StatusChange> {
    /// In order of arrival.
    waiters: Vec<Waiter<C>>,
    copy: Option<Arc<Document>>,
    /// `copy` holds every change that was made before this time.
    current_at: Option<Instant>,
    has_conflicted: bool,
}

struct Waiter<C: StatusChange> {
    change: C,
    arrived_at: Instant,
    /// After this, a write might end too late for the request to be told.
    last_call: Option<Instant>,
    reply: oneshot::Sender<Outcome<C>>,
}

/// An answer that is not yet final.
struct Proposal<A> {
    answer: A,
    has_edits: bool,
}

impl<C: StatusChange> Default for Ledger<C> {
    fn default() -> Self {
        let book = Book { waiters: Vec::new(), copy: None, current_at: None, has_conflicted: false };
        Self { arrivals: std::sync::Mutex::default(), book: Mutex::new(book) }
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
    ) -> Outcome<C> {
        let (reply, mut outcome) = oneshot::channel();
        let arrived_at = Instant::now();
        let last_call = deadline.map(|deadline| deadline - TIME_TO_WRITE.min((deadline - arrived_at) / 2));
        self.arrivals().push(Waiter { change, arrived_at, last_call, reply });
        loop {
            tokio::select! {
                biased;
                outcome = &mut outcome => {
                    return outcome.unwrap_or_else(|_| Err(LookupError::Failed("wicket lost the request's change".into())));
                }
                mut book = self.book.lock() => Round { ledger: self, book: &mut book, cluster, object }.run().await,
            }
        }
    }

    fn arrivals(&self) -> std::sync::MutexGuard<'_, Vec<Waiter<C>>> {
        self.arrivals.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Round<'r, C: StatusChange> {
    ledger: &'r Ledger<C>,
    book: &'r mut Book<C>,
    cluster: &'r dyn Cluster,
    object: ObjectRef<'r>,
}

impl<C: StatusChange> Round<'_, C> {
    /// Goes on until the longest waiting change has its outcome.
    async fn run(mut self) {
        self.catch_up_with_watch();
        let mut backoff = FIRST_BACKOFF;
        while self.gather() {
            let waiting = self.book.waiters.len();
            match self.book.copy.clone() {
                None => self.read().await,
                Some(copy) => {
                    if self.decide_group(&copy).await == Progress::Conflict {
                        self.book.has_conflicted = true;
                        // Without a pause of its own, one replica could lose every race to another.
                        sleep(backoff.mul_f64(fastrand::f64())).await;
                        backoff = LONGEST_BACKOFF.min(backoff * 2);
                    }
                }
            }
            if self.book.waiters.len() < waiting {
                return;
            }
        }
    }

    /// Takes the watched copy unless the one in the book is newer.
    fn catch_up_with_watch(&mut self) {
        let watched = C::watched(Lookups::new(self.cluster, false), self.object.namespace, self.object.name);
        match (version_of(self.book.copy.as_deref()), version_of(watched.as_deref())) {
            (Some(held), Some(seen)) if held > seen => {}
            (Some(_), Some(_)) => self.book.copy = watched,
            _ => {
                self.book.copy = watched;
                self.book.current_at = None;
            }
        }
    }

    /// Takes in the new changes, and drops those that are out of time. False if none is left.
    fn gather(&mut self) -> bool {
        self.book.waiters.append(&mut self.ledger.arrivals());
        let now = Instant::now();
        let is_late = |waiter: &mut Waiter<C>| waiter.reply.is_closed() || waiter.last_call.is_some_and(|at| at < now);
        for waiter in self.book.waiters.extract_if(.., is_late) {
            let status = format_args!("the status of {}", self.object.resource);
            _ = waiter.reply.send(Err(LookupError::too_late("update", status)));
        }
        !self.book.waiters.is_empty()
    }

    /// Fills the book with a fresh copy. If there is none, that is the outcome of every change in the book.
    async fn read(&mut self) {
        let ObjectRef { resource, namespace, name } = self.object;
        let asked_at = Instant::now();
        let failure = match self.cluster.get(resource, namespace, name).await {
            Ok(Some(object)) => return self.keep(object, asked_at),
            Ok(None) => None,
            Err(error) => Some(error),
        };
        for waiter in self.book.waiters.drain(..) {
            _ = waiter.reply.send(failure.clone().map_or(Ok(None), Err));
        }
    }

    /// Decides a group of changes against `copy`, writes what they change, and gives out the answers that stand.
    async fn decide_group(&mut self, copy: &Arc<Document>) -> Progress {
        let (edited, proposals) = match self.propose(copy) {
            Ok(proposed) => proposed,
            Err((position, error)) => {
                _ = self.book.waiters.remove(position).reply.send(Err(uneditable(&error)));
                return Progress::Decided;
            }
        };
        let settled = |Proposal { answer, has_edits }| {
            Ok(Some(Settled { answer, object: Arc::clone(copy), was_charged: has_edits }))
        };
        let Cow::Owned(edited) = edited else {
            let current_at = self.book.current_at;
            let stands = |waiter: &Waiter<C>, proposal: &Proposal<C::Output>| {
                let lag = if waiter.change.tolerates_lag(&proposal.answer) { RECENT } else { Duration::ZERO };
                current_at.is_some_and(|current_at| current_at + lag >= waiter.arrived_at)
            };
            if self.answer(proposals, stands, settled) == 0 {
                self.forget();
            }
            return Progress::Decided;
        };
        // If this request is dropped during the write, the next leader cannot know what is stored.
        self.forget();
        let asked_at = Instant::now();
        match self.write(&edited).await {
            Ok(StatusWrite::Stored(stored)) => {
                self.keep(stored, asked_at);
                self.answer(proposals, |_, _| true, settled);
            }
            Ok(StatusWrite::Gone) => _ = self.answer(proposals, |_, _| true, |_| Ok(None)),
            Ok(StatusWrite::Conflict) => return Progress::Conflict,
            // The other answers rested on changes that were not stored, so those changes are decided again.
            Err(error) => _ = self.answer(proposals, |_, proposal| proposal.has_edits, |_| Err(error.clone())),
        }
        Progress::Decided
    }

    /// `copy` with the changes of the first changes, and their answers. An error comes with the position of its change.
    fn propose<'d>(&self, copy: &'d Document) -> Result<Proposed<'d, C::Output>, (usize, serde_json::Error)> {
        let mut edited = Cow::Borrowed(copy);
        let mut proposals = Vec::new();
        let began = Instant::now();
        for (position, waiter) in self.book.waiters.iter().take(MAX_GROUP).enumerate() {
            let mut edits = Edits::default();
            let answer = waiter.change.decide(&edited, &mut edits).map_err(|error| (position, error))?;
            if !edits.is_empty() {
                edited.to_mut().apply(&edits, None).map_err(|error| (position, error))?;
            }
            proposals.push(Proposal { answer, has_edits: !edits.is_empty() });
            if self.book.has_conflicted && began.elapsed() > CONTENDED_GROUP_TIME {
                break;
            }
        }
        Ok((edited, proposals))
    }

    async fn write(&mut self, edited: &Document) -> Lookup<StatusWrite> {
        let object = serde_json::to_value(edited).map_err(|error| uneditable(&error))?;
        self.cluster.update_status(self.object.resource, &object).await
    }

    /// Ends the wait of each change whose proposal `is_final`, and counts them. The others keep their places.
    fn answer(
        &mut self,
        proposals: Vec<Proposal<C::Output>>,
        is_final: impl Fn(&Waiter<C>, &Proposal<C::Output>) -> bool,
        outcome: impl Fn(Proposal<C::Output>) -> Outcome<C>,
    ) -> usize {
        let mut proposals = proposals.into_iter();
        let mut answered = 0;
        for waiter in std::mem::take(&mut self.book.waiters) {
            match proposals.next() {
                Some(proposal) if is_final(&waiter, &proposal) => {
                    _ = waiter.reply.send(outcome(proposal));
                    answered += 1;
                }
                _ => self.book.waiters.push(waiter),
            }
        }
        answered
    }

    fn keep(&mut self, object: Document, asked_at: Instant) {
        self.book.copy = Some(Arc::new(object));
        self.book.current_at = Some(asked_at);
    }

    fn forget(&mut self) {
        self.book.copy = None;
        self.book.current_at = None;
    }
}

type Proposed<'d, A> = (Cow<'d, Document>, Vec<Proposal<A>>);

#[derive(PartialEq, Eq)]
enum Progress {
    Decided,
    Conflict,
}

/// Decides `change` against a fresh reading, and writes nothing.
pub(super) async fn rehearse<C: StatusChange>(cluster: &dyn Cluster, object: ObjectRef<'_>, change: C) -> Outcome<C> {
    let Some(object) = cluster.get_shared(object, Freshness::Current).await? else { return Ok(None) };
    let answer = change.decide(&object, &mut Edits::default()).map_err(|error| uneditable(&error))?;
    Ok(Some(Settled { answer, object, was_charged: false }))
}

/// The versions of one object are rising integers, wherever etcd stores it.
fn version_of(object: Option<&Document>) -> Option<u64> {
    object?.metadata().resource_version().get().parse().ok()
}

fn uneditable(error: &serde_json::Error) -> LookupError {
    LookupError::Failed(format!("could not edit the status: {error}"))
}
