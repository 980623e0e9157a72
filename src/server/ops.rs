//! The routes of the plain port: probes and metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::State as Shared;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use super::lifecycle::Stage;
use super::state::State;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn router(state: Arc<State>) -> Router {
    let ready = async |Shared(state): Shared<Arc<State>>| match why_not_ready(&state) {
        Some(cause) => (StatusCode::SERVICE_UNAVAILABLE, format!("not ready: {cause}\n")),
        None => (StatusCode::OK, "ok\n".into()),
    };
    let metrics = async |Shared(state): Shared<Arc<State>>| ([(CONTENT_TYPE, OPEN_METRICS)], metrics_of(&state));
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(state)
}

fn metrics_of(state: &State) -> String {
    let in_flight = state.in_flight.requests.load(std::sync::atomic::Ordering::Relaxed);
    state.metrics.encode(&state.rules.load(), in_flight, state.certificate.expiry())
}

/// Why the replica is not ready, if it is not. Losing the API server after the start is no cause, since every replica
/// would leave the Service at once.
fn why_not_ready(state: &State) -> Option<String> {
    if state.lifecycle.stage() != Stage::Serving {
        return Some("shutting down".into());
    }
    if state.certificate.expiry().is_none() {
        return Some("there is no certificate yet".into());
    }
    if let Some(reason) = state.unready_reason.load_full() {
        return Some(reason.to_string());
    }
    state.rules.load().readiness().err().map(|error| error.to_string())
}
