//! The routes of the HTTPS port. A path picks only the phase: rules go by the request's kind.

use std::sync::Arc;
use std::time::Duration;

use axum::http::header::{ALLOW, CONTENT_TYPE, HeaderValue};
use axum::http::{Method, Request, Response, StatusCode, Uri};
use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use tokio::time::Instant;

use super::audit;
use super::limits::{MAX_CONVERSION_BYTES, MAX_REVIEW_BYTES, TurnedAway};
use super::metrics::Route;
use super::state::State;
use crate::admission::Decision;
use crate::engine::{Engine, answer_conversion};
use crate::formats::duration;
use crate::formats::text::one_line;
use crate::rules::Phase;

/// How long a caller that gives no `?timeout=` is taken to wait.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long before the caller's timeout lookups give up. The API server rounds its `?timeout=` up to a second, and must
/// still hear the denial.
const TIME_TO_ANSWER: Duration = Duration::from_millis(1_500);
/// A conversion of more than this runs on a thread of its own, so that it holds up no review.
const LONG_CONVERSION_BYTES: usize = 256 << 10;
const JSON: HeaderValue = HeaderValue::from_static("application/json");
const PLAIN_TEXT: HeaderValue = HeaderValue::from_static("text/plain; charset=utf-8");

/// Answers one request on the HTTPS port.
pub async fn respond(state: Arc<State>, request: Request<Incoming>) -> Response<Full<Bytes>> {
    let Some(route) = route_of(request.uri().path()) else {
        return response(StatusCode::NOT_FOUND, PLAIN_TEXT, "wicket serves POST /mutate, /validate and /convert\n");
    };
    if request.method() != Method::POST {
        let mut response = response(StatusCode::METHOD_NOT_ALLOWED, PLAIN_TEXT, "");
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        return response;
    }
    let began = Instant::now();
    let deadline = began + time_for_lookups(request.uri());
    match answer(&state, route, request.into_body(), began, deadline).await {
        Ok(answer) => {
            state.metrics.answered(route, began.elapsed());
            response(StatusCode::OK, JSON, answer)
        }
        Err(turned_away) => {
            let (status, reason) = turned_away.classify();
            state.metrics.turned_away(reason);
            response(status, PLAIN_TEXT, format!("{}\n", one_line(&turned_away.to_string())))
        }
    }
}

/// The router. axum's own, which the plain port uses, would add about a tenth to the CPU time of a small review.
fn route_of(path: &str) -> Option<Route> {
    // kruise-manager and Gardener register a path for each kind.
    let names_a_kind_after =
        |prefix| path.strip_prefix(prefix).is_some_and(|kind| !kind.is_empty() && !kind.contains('/'));
    match path {
        "/mutate" => Some(Route::Mutate),
        "/validate" => Some(Route::Validate),
        "/convert" => Some(Route::Convert),
        _ if names_a_kind_after("/mutate-") => Some(Route::Mutate),
        _ if names_a_kind_after("/validate-") || names_a_kind_after("/webhooks/validate-") => Some(Route::Validate),
        _ => None,
    }
}

fn response(status: StatusCode, content_type: HeaderValue, body: impl Into<Bytes>) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, content_type);
    response
}

async fn answer(
    state: &State,
    route: Route,
    body: Incoming,
    began: Instant,
    deadline: Instant,
) -> Result<Vec<u8>, TurnedAway> {
    let mut share = state.in_flight.enter()?;
    let phase = match route {
        Route::Mutate => Phase::Mutate,
        Route::Validate => Phase::Validate,
        Route::Convert => {
            let body = share.read(body, MAX_CONVERSION_BYTES).await?;
            // A conversion is rare, and boxing it keeps the future of every review small.
            return Box::pin(convert(state, body, deadline)).await;
        }
    };
    let body = share.read(body, MAX_REVIEW_BYTES).await?;
    let mut review = share.parse(body, deadline).await?;
    let rules = state.rules.load_full();
    let mut decision = Decision::default();
    let engine =
        Engine { policy: &rules.policy, cluster: rules.cluster.as_cluster(), writes: true, deadline: Some(deadline) };
    engine.decide(phase, &mut review.request, &mut decision).await;
    state.metrics.decided(&decision);
    audit::log(&review.request, &decision);
    state.changes.report(&review.request, &decision, &state.metrics);
    state.refusals.count(&review.request, &decision, began);
    Ok(review.answer(&decision))
}

async fn convert(state: &State, body: Bytes, deadline: Instant) -> Result<Vec<u8>, TurnedAway> {
    if body.len() < LONG_CONVERSION_BYTES {
        return answer_conversion(&body).map_err(TurnedAway::Malformed);
    }
    let turn = state.in_flight.turn_to_convert(deadline).await?;
    let converting = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        answer_conversion(&body)
    });
    converting.await.unwrap_or_else(|error| Err(error.to_string())).map_err(TurnedAway::Malformed)
}

/// How long lookups may take. They get at least half of the caller's timeout, however short it is.
fn time_for_lookups(uri: &Uri) -> Duration {
    let given = uri.query().and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("timeout=")));
    let timeout = given.and_then(duration::parse_wait).unwrap_or(DEFAULT_TIMEOUT);
    timeout.saturating_sub(TIME_TO_ANSWER).max(timeout / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_name_a_kind() {
        for path in ["/mutate", "/mutate-pod", "/mutate-apps-kruise-io-v1alpha1-cloneset"] {
            assert!(matches!(route_of(path), Some(Route::Mutate)), "{path}");
        }
        for path in ["/validate", "/validate-pod", "/webhooks/validate-seed"] {
            assert!(matches!(route_of(path), Some(Route::Validate)), "{path}");
        }
        assert!(matches!(route_of("/convert"), Some(Route::Convert)));
        for path in
            ["/", "/mutate/", "/mutate-", "/mutate-pod/status", "/mutated", "/webhooks/validate", "/convert-pod"]
        {
            assert!(route_of(path).is_none(), "{path}");
        }
    }

    #[test]
    fn lookups_give_up_before_the_caller_does() {
        let millis = |uri: &str| time_for_lookups(&uri.parse().unwrap()).as_millis();
        assert_eq!(
            ["/v?timeout=30s", "/v?a=b&timeout=1s", "/v", "/v?timeout=-1s"].map(millis),
            [28_500, 500, 8_500, 8_500]
        );
    }
}
