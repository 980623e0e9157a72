//! The routes of the HTTPS port. A path picks only the phase: rules go by the request's kind.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State as Shared};
use axum::http::header::{CONTENT_TYPE, HeaderValue};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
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

pub fn router(state: Arc<State>) -> Router {
    let route = |route: Route| post(move |Shared(state), request| handle(state, route, request));
    Router::new()
        .route("/mutate", route(Route::Mutate))
        .route("/validate", route(Route::Validate))
        .route("/convert", route(Route::Convert))
        // These are the paths that kruise-manager and Gardener register.
        .route("/mutate-{kind}", route(Route::Mutate))
        .route("/validate-{kind}", route(Route::Validate))
        .route("/webhooks/validate-{kind}", route(Route::Validate))
        .fallback(async || (StatusCode::NOT_FOUND, "wicket serves POST /mutate, /validate and /convert\n"))
        .with_state(state)
}

async fn handle(state: Arc<State>, route: Route, request: Request) -> Response {
    let began = Instant::now();
    let deadline = began + time_for_lookups(request.uri());
    match answer(&state, route, request.into_body(), began, deadline).await {
        Ok(answer) => {
            state.metrics.answered(route, began.elapsed());
            let mut response = Response::new(Body::from(answer));
            response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            response
        }
        Err(turned_away) => {
            let (status, reason) = turned_away.classify();
            state.metrics.refused(reason);
            (status, format!("{}\n", one_line(&turned_away.to_string()))).into_response()
        }
    }
}

async fn answer(
    state: &State,
    route: Route,
    body: Body,
    began: Instant,
    deadline: Instant,
) -> Result<Vec<u8>, TurnedAway> {
    let mut share = state.in_flight.enter()?;
    let phase = match route {
        Route::Mutate => Phase::Mutate,
        Route::Validate => Phase::Validate,
        Route::Convert => {
            let body = share.read(body, MAX_CONVERSION_BYTES).await?;
            return convert(state, body, deadline).await;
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

async fn convert(state: &State, body: bytes::Bytes, deadline: Instant) -> Result<Vec<u8>, TurnedAway> {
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
    fn lookups_give_up_before_the_caller_does() {
        let millis = |uri: &str| time_for_lookups(&uri.parse().unwrap()).as_millis();
        assert_eq!(
            ["/v?timeout=30s", "/v?a=b&timeout=1s", "/v", "/v?timeout=-1s"].map(millis),
            [28_500, 500, 8_500, 8_500]
        );
    }
}
