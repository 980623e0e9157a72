//! The HTTPS server.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, Uri};
use axum::routing::{get, post};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::net::TcpListener;

use crate::admission::{Decision, Review};
use crate::cluster::Live;
use crate::engine::{Engine, Policy, answer_conversion};
use crate::rules::Phase;

pub async fn serve(
    policy: Policy,
    cluster: Live,
    listen: SocketAddr,
    ops: SocketAddr,
    cert: &Path,
    key: &Path,
) -> Result<(), Box<dyn std::error::Error>> {
    let state = Arc::new((policy, cluster));
    let chain = CertificateDer::pem_file_iter(cert)?.collect::<Result<_, _>>()?;
    let tls = rustls::ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    let (tls, probed) = (tokio_rustls::TlsAcceptor::from(Arc::new(tls)), Arc::clone(&state));
    let admit = async move |uri: Uri, body: bytes::Bytes| {
        if uri.path() == "/convert" {
            return answer_conversion(&body).map_err(|error| (StatusCode::BAD_REQUEST, error));
        }
        let phase = if uri.path().starts_with("/mutate") { Phase::Mutate } else { Phase::Validate };
        let (mut review, mut decision) =
            (Review::parse(&body).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?, Decision::default());
        Engine { policy: &state.0, cluster: &state.1, writes: true, deadline: None }
            .decide(phase, &mut review.request, &mut decision)
            .await;
        Ok(review.answer(&decision))
    };
    let router = Router::new().fallback(post(async move |uri: Uri, body: bytes::Bytes| {
        admit(uri, body).await.map(|body| ([("content-type", "application/json")], body))
    }));
    let ready = async move || probed.1.synced().map_err(|error| (StatusCode::SERVICE_UNAVAILABLE, error.to_string()));
    let (listener, ops) = (TcpListener::bind(listen).await?, TcpListener::bind(ops).await?);
    tokio::spawn(axum::serve(ops, Router::new().route("/readyz", get(ready))).into_future());
    loop {
        let (stream, tls, service) =
            (listener.accept().await?.0, tls.clone(), hyper_util::service::TowerToHyperService::new(router.clone()));
        stream.set_nodelay(true)?;
        tokio::spawn(async move {
            let stream = TokioIo::new(tls.accept(stream).await.ok()?);
            hyper_util::server::conn::auto::Builder::new(TokioExecutor::new())
                .serve_connection(stream, service)
                .await
                .ok()
        });
    }
}
