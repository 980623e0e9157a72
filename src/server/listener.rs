//! Accepts connections on one port.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::connection::{self, Protocol};
use super::limits::{HEADER_TIMEOUT, MAX_CONNECTIONS};
use super::state::State;

pub struct Listener {
    pub address: SocketAddr,
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
}

impl Listener {
    pub async fn bind(address: SocketAddr, tls: Option<rustls::ServerConfig>, router: Router) -> Result<Self, String> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            // A burst of pods opens a connection for each at once.
            std::io::Result::Ok((socket.local_addr()?, socket.listen(MAX_CONNECTIONS as u32)?))
        };
        let (address, socket) = listen().map_err(|error| format!("cannot listen on {address}: {error}"))?;
        Ok(Self { address, socket, tls: tls.map(|config| Arc::new(config).into()), router })
    }

    /// Ends when the server has closed and the last connection has too.
    pub async fn serve(self, state: Arc<State>) {
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            let accepted = tokio::select! {
                accepted = self.socket.accept() => accepted,
                () = state.lifecycle.closed() => break,
            };
            match (accepted, Arc::clone(&slots).try_acquire_owned()) {
                (Ok((stream, _)), Ok(slot)) => {
                    let serving = open(stream, self.tls.clone(), self.router.clone(), Arc::clone(&state));
                    tokio::spawn(async move { (serving.await, slot) });
                }
                (Ok(_), Err(_)) => state.metrics.refused("too_many_connections"),
                (Err(error), _) => {
                    tracing::warn!(%error, "could not accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop(self.socket);
        _ = slots.acquire_many(MAX_CONNECTIONS as u32).await;
    }
}

async fn open(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router, state: Arc<State>) {
    _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return Box::pin(connection::serve(stream, Protocol::Http1, router, &state)).await };
    match timeout(HEADER_TIMEOUT, Box::pin(tls.accept(stream))).await {
        Ok(Ok(stream)) => {
            let protocol =
                if stream.get_ref().1.alpn_protocol() == Some(b"h2") { Protocol::Http2 } else { Protocol::Http1 };
            Box::pin(connection::serve(stream, protocol, router, &state)).await;
        }
        Ok(Err(error)) => {
            tracing::debug!(%error, "a TLS handshake failed");
            state.metrics.refused("handshake");
        }
        Err(_) => state.metrics.refused("too_slow"),
    }
}
