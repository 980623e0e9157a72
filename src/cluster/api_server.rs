//! The way to the API server: one bound on the calls in flight, a time limit for each, and brief retries.

use std::fmt::Display;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use hyper::header::{CONNECTION, HeaderValue, USER_AGENT};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{sleep, timeout};

use super::error::NO_STATUS;
use super::{Lookup, LookupError};

/// How many calls may be in flight. Each holds a socket.
const MAX_CALLS: usize = 64;
/// Lists take no more of [`MAX_CALLS`] than this. Searches are made of lists, and pods need none, so a flood of
/// namespace deletes leaves room for pods.
const MAX_LISTS: usize = 32;
/// How many stalled calls are repeated at a time. It keeps a slow API server from getting every call twice.
const MAX_SECOND_CALLS: usize = 16;

/// A call that has been silent for this long may be on a dead connection.
const STALL: Duration = Duration::from_secs(2);
const CALL_TIME_LIMIT: Duration = Duration::from_secs(10);
/// A list gets longer, since a selector can make the API server read a whole collection for one page.
const LIST_TIME_LIMIT: Duration = Duration::from_secs(30);
/// The mean pause before each retry. Together they leave a request the time to report the cause.
const RETRY_PAUSES: [Duration; 3] = [Duration::from_millis(50), Duration::from_millis(250), Duration::from_millis(900)];

/// A client of the API server. Clones share their connections and their bound.
#[derive(Clone)]
pub struct ApiServer(Arc<Connections>);

struct Connections {
    config: kube::Config,
    /// This client keeps its connections for later calls.
    pooled: ArcSwap<kube::Client>,
    /// This client opens a connection for each call.
    unpooled: kube::Client,
    calls: Semaphore,
    lists: Semaphore,
    second_calls: Semaphore,
}

impl ApiServer {
    /// Sets up the clients, and makes no call yet.
    pub fn new(mut config: kube::Config) -> kube::Result<Self> {
        // kube's own retry goes on for minutes, so the request would run out of time without learning the cause.
        config.default_retry = false;
        config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("wicket/", env!("CARGO_PKG_VERSION")))));
        let mut closing = config.clone();
        closing.headers.push((CONNECTION, HeaderValue::from_static("close")));
        Ok(Self(Arc::new(Connections {
            pooled: ArcSwap::from_pointee(kube::Client::try_from(config.clone())?),
            unpooled: kube::Client::try_from(closing)?,
            config,
            calls: Semaphore::new(MAX_CALLS),
            lists: Semaphore::new(MAX_LISTS),
            second_calls: Semaphore::new(MAX_SECOND_CALLS),
        })))
    }

    /// Makes a request that is safe to repeat: a read, an access review, or a write that names a `resourceVersion`.
    /// A 404 gives `None`. `verb` and `resource` are for errors, and the verb `list` also picks the bound of lists.
    ///
    /// It is made again, on a new connection, if it stalls, loses its connection, or gets a 429 or a 5xx.
    ///
    /// ```text
    /// api.call("get", "secrets", |client| async move { Api::<Secret>::namespaced(client, "shop").get("tls").await })
    /// ```
    pub async fn call<T, F: Future<Output = kube::Result<T>>>(
        &self,
        verb: &'static str,
        resource: impl Display,
        request: impl Fn(kube::Client) -> F,
    ) -> Lookup<Option<T>> {
        let mut result = self.attempt(verb, self.repeat_if_stalled(&request)).await;
        for pause in RETRY_PAUSES {
            if !matches!(&result, Attempt::Ended(Err(error)) if is_worth_a_retry(error)) {
                break;
            }
            sleep(with_jitter(pause)).await;
            result = self.attempt(verb, request(self.unpooled())).await;
        }
        result.into_lookup(verb, resource)
    }

    /// As [`call`](Self::call), for a request that must not be repeated. It gets a new connection, which cannot have
    /// died unnoticed.
    pub async fn call_once<T, F: Future<Output = kube::Result<T>>>(
        &self,
        verb: &'static str,
        resource: impl Display,
        request: impl FnOnce(kube::Client) -> F,
    ) -> Lookup<Option<T>> {
        let result = self.attempt(verb, request(self.unpooled())).await;
        result.into_lookup(verb, resource)
    }

    /// A client that opens a connection for each call.
    fn unpooled(&self) -> kube::Client {
        self.0.unpooled.clone()
    }

    /// A client whose calls do not count against [`MAX_CALLS`], with no time limit and no retry.
    pub fn client(&self) -> kube::Client {
        kube::Client::clone(&self.0.pooled.load())
    }

    /// Waits for room within the bound, and then runs `call` within its time limit.
    async fn attempt<T>(&self, verb: &str, call: impl Future<Output = kube::Result<T>>) -> Attempt<T> {
        let is_list = verb == "list";
        let _list_slot = if is_list { slot_of(&self.0.lists).await } else { None };
        let _slot = slot_of(&self.0.calls).await;
        let limit = if is_list { LIST_TIME_LIMIT } else { CALL_TIME_LIMIT };
        timeout(limit, call).await.map_or(Attempt::TimedOut, Attempt::Ended)
    }

    /// Calls on a pooled connection, and after [`STALL`] on a new one too. The first call goes on meanwhile, since it
    /// may only be slow.
    async fn repeat_if_stalled<T, F: Future<Output = kube::Result<T>>>(
        &self,
        request: &impl Fn(kube::Client) -> F,
    ) -> kube::Result<T> {
        let pool = self.0.pooled.load_full();
        let mut first = pin!(request(kube::Client::clone(&pool)));
        tokio::select! {
            biased;
            result = &mut first => result,
            Some(result) = self.second_call(request) => {
                self.replace_pool(&pool);
                result
            }
        }
    }

    /// Waits for [`STALL`], and then calls on a new connection. It gives `None` if each try fails in a way that may
    /// pass: a busy API server refuses new calls while the first is still in its queue.
    async fn second_call<T, F: Future<Output = kube::Result<T>>>(
        &self,
        request: &impl Fn(kube::Client) -> F,
    ) -> Option<kube::Result<T>> {
        sleep(STALL).await;
        let _slot = slot_of(&self.0.second_calls).await;
        for pause in [Duration::ZERO].into_iter().chain(RETRY_PAUSES) {
            sleep(with_jitter(pause)).await;
            let result = Box::pin(request(self.unpooled())).await;
            if !result.as_ref().is_err_and(is_worth_a_retry) {
                return Some(result);
            }
        }
        None
    }

    /// Replaces the pool `suspect`, unless another call already has. Connections die together, with a node or a load
    /// balancer, so one that is dead casts doubt on them all.
    fn replace_pool(&self, suspect: &Arc<kube::Client>) {
        if !Arc::ptr_eq(suspect, &self.0.pooled.load()) {
            return;
        }
        match kube::Client::try_from(self.0.config.clone()) {
            Ok(client) => self.0.pooled.store(Arc::new(client)),
            Err(error) => tracing::warn!(%error, "could not replace the connections to the API server"),
        }
    }
}

/// What came of making a call once.
enum Attempt<T> {
    Ended(kube::Result<T>),
    TimedOut,
}

impl<T> Attempt<T> {
    fn into_lookup(self, verb: &'static str, resource: impl Display) -> Lookup<Option<T>> {
        match self {
            Self::Ended(Ok(value)) => Ok(Some(value)),
            Self::Ended(Err(kube::Error::Api(status))) if status.code == 404 => Ok(None),
            Self::Ended(Err(error)) => Err(LookupError::of_call(verb, resource, &error)),
            Self::TimedOut => Err(LookupError::too_late(verb, resource)),
        }
    }
}

/// Waits for a permit, in order of arrival. The result is never `None`, since no semaphore here is closed.
async fn slot_of(semaphore: &Semaphore) -> Option<SemaphorePermit<'_>> {
    semaphore.acquire().await.ok()
}

/// A random pause whose mean is `pause`, so that calls which failed together retry apart.
fn with_jitter(pause: Duration) -> Duration {
    pause.mul_f64(0.5 + fastrand::f64())
}

fn is_worth_a_retry(error: &kube::Error) -> bool {
    match error {
        // A cache that is not ready stays so for longer than the retries last.
        kube::Error::Api(status) if status.code == 429 => !status.message.contains("storage is (re)initializing"),
        kube::Error::Api(status) => status.code >= 500 || status.code == NO_STATUS,
        kube::Error::HyperError(_) | kube::Error::Service(_) => true,
        _ => false,
    }
}
