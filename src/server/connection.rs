//! Serves one connection, and closes it when it stalls or the server stops.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::http::header::{CONNECTION, HeaderValue};
use axum::http::{Request, Response};
use futures_util::FutureExt;
use hyper::body::{Body, Incoming};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::lifecycle::Stage;
use super::limits::{HEADER_TIMEOUT, IDLE_TIMEOUT, MAX_HEADER_BYTES};
use super::state::State;

/// Requests only set flags, which the connection looks at this often. That is cheaper than a timer for each request.
const TICK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Http1,
    Http2,
}

/// What the requests and the stream of one connection note, for its timers to read.
#[derive(Default)]
struct Activity {
    open_requests: AtomicUsize,
    /// Whether a request has ended since the last tick.
    has_answered: AtomicBool,
    /// Whether bytes have come since the last answer.
    has_read: AtomicBool,
}

/// One request, which counts as open until this is dropped.
struct OpenRequest(Arc<Activity>);

impl OpenRequest {
    fn new(activity: &Arc<Activity>) -> Self {
        activity.open_requests.fetch_add(1, Relaxed);
        Self(Arc::clone(activity))
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        self.0.has_read.store(false, Relaxed);
        self.0.has_answered.store(true, Relaxed);
        self.0.open_requests.fetch_sub(1, Relaxed);
    }
}

/// How long a connection has gone without progress, counted in ticks.
#[derive(Default)]
struct Timers {
    /// The time since a request was last open.
    idle: Duration,
    /// The time for which the headers of an HTTP/1.1 request have been arriving.
    in_headers: Duration,
}

impl Timers {
    fn tick(&mut self, activity: &Activity, protocol: Protocol) {
        let has_answered = activity.has_answered.swap(false, Relaxed);
        let is_busy = has_answered || activity.open_requests.load(Relaxed) > 0;
        let is_in_headers = !is_busy && protocol == Protocol::Http1 && activity.has_read.load(Relaxed);
        self.idle = if is_busy { Duration::ZERO } else { self.idle + TICK };
        self.in_headers = if is_in_headers { self.in_headers + TICK } else { Duration::ZERO };
    }
}

/// Gives each request on `stream` to `respond`, until the client closes it, it stalls, or the server stops.
pub async fn serve<Answering, Content>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    protocol: Protocol,
    respond: impl Fn(Request<Incoming>) -> Answering,
    state: &Arc<State>,
) where
    Answering: Future<Output = Response<Content>> + Send + 'static,
    Content: Body<Data: Send, Error: std::error::Error + Send + Sync> + Send + 'static,
{
    let activity = Arc::<Activity>::default();
    let service = service_fn(|request| {
        let open = OpenRequest::new(&activity);
        let answering = respond(request);
        let is_last = protocol == Protocol::Http1 && state.lifecycle.stage() != Stage::Serving;
        // An `async` block would hold the large future of the answer twice, and copy it once more.
        answering.map(move |mut response| {
            drop(open);
            if is_last {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, std::convert::Infallible>(response)
        })
    });
    let builder = builder(protocol);
    let stream = TokioIo::new(NotingReads { stream, activity: Arc::clone(&activity) });
    let mut connection = pin!(builder.serve_connection(stream, service));
    let mut ticks = tokio::time::interval(TICK);
    let mut timers = Timers::default();
    loop {
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            _ = ticks.tick() => {}
        }
        timers.tick(&activity, protocol);
        if timers.in_headers > HEADER_TIMEOUT {
            state.metrics.turned_away("too_slow");
            return;
        }
        // A client that has not followed the graceful shutdown below is cut off.
        if timers.idle > IDLE_TIMEOUT + HEADER_TIMEOUT {
            return;
        }
        // Closing an idle HTTP/1.1 connection races with its next request, so while draining that request closes it.
        let last_stage = if protocol == Protocol::Http1 { Stage::Closed } else { Stage::Draining };
        if timers.idle > IDLE_TIMEOUT || state.lifecycle.stage() >= last_stage {
            connection.as_mut().graceful_shutdown();
        }
    }
}

fn builder(protocol: Protocol) -> Builder<TokioExecutor> {
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(MAX_HEADER_BYTES).header_read_timeout(None).auto_date_header(false);
    builder.http2().max_header_list_size(MAX_HEADER_BYTES as u32);
    if protocol == Protocol::Http1 { builder.http1_only() } else { builder.http2_only() }
}

/// A stream that notes when bytes arrive.
struct NotingReads<S> {
    stream: S,
    activity: Arc<Activity>,
}

impl<S: AsyncRead + Unpin> AsyncRead for NotingReads<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if read.is_ready() {
            self.activity.has_read.store(true, Relaxed);
        }
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for NotingReads<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
