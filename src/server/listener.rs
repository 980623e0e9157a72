//! Accepts connections on one port.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures_util::TryFutureExt;
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

use super::connection::{self, Protocol};
use super::limits::{HEADER_TIMEOUT, MAX_CONNECTIONS};
use super::routes;
use super::state::State;

/// How long to wait after a failed accept, which usually means that no file descriptor is left.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// rustls asks for 4 KiB at a time. With this buffer below it, a pod of the usual size takes one system call to read.
const READ_BUFFER_BYTES: usize = 8 << 10;

pub struct Listener {
    /// The address that was bound, with the real port if 0 was asked for.
    pub address: SocketAddr,
    socket: TcpListener,
}

impl Listener {
    pub async fn bind(address: SocketAddr) -> Result<Self, String> {
        let failed = |error: io::Error| format!("cannot listen on {address}: {error}");
        let socket = listen(address).map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        Ok(Self { address, socket })
    }

    /// Serves the webhook's routes, over TLS.
    pub async fn serve_webhook(self, tls: rustls::ServerConfig, state: Arc<State>) {
        let tls = TlsAcceptor::from(Arc::new(tls));
        self.accept(&state, |stream| serve_tls(stream, tls.clone(), Arc::clone(&state))).await;
    }

    /// Serves `router` over plain HTTP.
    pub async fn serve_plain(self, router: Router, state: Arc<State>) {
        self.accept(&state, |stream| serve_router(stream, router.clone(), Arc::clone(&state))).await;
    }

    /// Runs `serve` on each connection, in a task of its own. It ends when the server has closed and the last
    /// connection has too.
    async fn accept<F: Future<Output = ()> + Send + 'static>(self, state: &State, serve: impl Fn(TcpStream) -> F) {
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            let accepted = tokio::select! {
                accepted = self.socket.accept() => accepted,
                () = state.lifecycle.closed() => break,
            };
            let stream = match accepted {
                Ok((stream, _)) => stream,
                Err(error) => {
                    tracing::warn!(%error, "could not accept a connection");
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                }
            };
            let Ok(slot) = Arc::clone(&slots).try_acquire_owned() else {
                state.metrics.turned_away("too_many_connections");
                continue;
            };
            _ = stream.set_nodelay(true);
            let serving = serve(stream);
            tokio::spawn(async move {
                serving.await;
                drop(slot);
            });
        }
        drop(self.socket);
        // Every slot is free once the last connection has ended.
        _ = slots.acquire_many(MAX_CONNECTIONS as u32).await;
    }
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    // The backlog is long because a burst of pods opens a connection for each at once.
    socket.listen(MAX_CONNECTIONS as u32)
}

async fn serve_router(stream: TcpStream, router: Router, state: Arc<State>) {
    let respond = |request| router.clone().oneshot(request).unwrap_or_else(|never| match never {});
    Box::pin(connection::serve(stream, Protocol::Http1, respond, &state)).await;
}

/// Shakes hands, and then serves the connection until it ends.
async fn serve_tls(stream: TcpStream, tls: TlsAcceptor, state: Arc<State>) {
    let stream = BufReader::with_capacity(READ_BUFFER_BYTES, stream);
    match timeout(HEADER_TIMEOUT, Box::pin(tls.accept(stream))).await {
        Ok(Ok(stream)) => {
            let (_, session) = stream.get_ref();
            let protocol = if session.alpn_protocol() == Some(b"h2") { Protocol::Http2 } else { Protocol::Http1 };
            let respond = |request| routes::respond(Arc::clone(&state), request);
            Box::pin(connection::serve(stream, protocol, respond, &state)).await;
        }
        Ok(Err(error)) => {
            tracing::debug!(%error, "a TLS handshake failed");
            state.metrics.turned_away("handshake");
        }
        Err(_) => state.metrics.turned_away("too_slow"),
    }
}
