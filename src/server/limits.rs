//! What one client can take of the server. `docs/configuration.md` lists these for users.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::Bytes;
use http_body_util::BodyExt;

/// An update carries two objects of up to 3 MiB.
pub const MAX_REVIEW_BYTES: usize = 8 << 20;
/// A conversion carries a whole list.
pub const MAX_CONVERSION_BYTES: usize = 32 << 20;
pub const MAX_HEADER_BYTES: usize = 64 << 10;
pub const MAX_CONNECTIONS: usize = 4096;
const MAX_REQUESTS: usize = 4096;
const MAX_BYTES: usize = 64 << 20;
/// Bodies above `SMALL_BODY` stop at this, so that they cannot crowd out ordinary reviews.
const MAX_BYTES_OF_LARGE_BODIES: usize = 48 << 20;
const SMALL_BODY: usize = 64 << 10;

/// For the TLS handshake, and then from the first byte of a request to the end of its headers.
pub const HEADER_TIMEOUT: Duration = Duration::from_secs(5);
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the API server's own 90 seconds: it does not retry a call on a connection that was just closed.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the body is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the body did not arrive within {} seconds", BODY_TIMEOUT.as_secs())]
    TooSlow,
    #[error("wicket is at its limit of {0} in flight")]
    Busy(&'static str),
    #[error("{0}")]
    Malformed(String),
}

impl Refusal {
    /// The HTTP status, and the label of the metric.
    pub fn classify(&self) -> (StatusCode, &'static str) {
        match self {
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::TooSlow => (StatusCode::REQUEST_TIMEOUT, "too_slow"),
            Self::Busy(_) => (StatusCode::SERVICE_UNAVAILABLE, "busy"),
            Self::Malformed(_) => (StatusCode::BAD_REQUEST, "malformed"),
        }
    }
}

#[derive(Default)]
pub struct InFlight {
    pub requests: AtomicUsize,
    bytes: AtomicUsize,
}

/// One request's share, given back when it is dropped.
pub struct Share<'f> {
    of: &'f InFlight,
    bytes: usize,
}

impl InFlight {
    pub fn enter(&self) -> Result<Share<'_>, Refusal> {
        let (others, share) = (self.requests.fetch_add(1, Relaxed), Share { of: self, bytes: 0 });
        if others < MAX_REQUESTS { Ok(share) } else { Err(Refusal::Busy("requests")) }
    }
}

impl Share<'_> {
    /// Bytes count as they arrive, so that a length that is only declared holds nobody up.
    pub async fn read(&mut self, mut body: Body, limit: usize) -> Result<Bytes, Refusal> {
        if body.size_hint().lower() > limit as u64 {
            return Err(Refusal::TooLarge(limit));
        }
        let reading = async {
            let mut joined = Vec::new();
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|error| Refusal::Malformed(format!("the body was cut short: {error}")))?;
                let chunk = frame.into_data().unwrap_or_default();
                self.grow(chunk.len(), limit)?;
                if joined.is_empty() && body.is_end_stream() {
                    return Ok(chunk);
                }
                joined.extend_from_slice(&chunk);
            }
            Ok(joined.into())
        };
        tokio::time::timeout(BODY_TIMEOUT, reading).await.unwrap_or(Err(Refusal::TooSlow))
    }

    fn grow(&mut self, bytes: usize, limit: usize) -> Result<(), Refusal> {
        self.bytes += bytes;
        let total = self.of.bytes.fetch_add(bytes, Relaxed) + bytes;
        if self.bytes > limit {
            return Err(Refusal::TooLarge(limit));
        }
        let room = if self.bytes > SMALL_BODY { MAX_BYTES_OF_LARGE_BODIES } else { MAX_BYTES };
        if total > room { Err(Refusal::Busy("bytes")) } else { Ok(()) }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.of.requests.fetch_sub(1, Relaxed);
        self.of.bytes.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_bodies_leave_room_for_ordinary_ones() {
        let in_flight = InFlight::default();
        let mut large: Vec<Share<'_>> = (0..7).map(|_| in_flight.enter().unwrap()).collect();
        let fitted = large.iter_mut().filter_map(|share| share.grow(MAX_REVIEW_BYTES, MAX_REVIEW_BYTES).ok()).count();
        assert_eq!(fitted, 6);
        assert!(in_flight.enter().unwrap().grow(5_000, MAX_REVIEW_BYTES).is_ok());
        drop(large);
        assert_eq!((in_flight.requests.load(Relaxed), in_flight.bytes.load(Relaxed)), (0, 0));
    }

    #[test]
    fn a_request_past_the_limit_is_refused_until_another_ends() {
        let in_flight = InFlight::default();
        let mut shares: Vec<Share<'_>> = (0..MAX_REQUESTS).map(|_| in_flight.enter().unwrap()).collect();
        assert!(matches!(in_flight.enter(), Err(Refusal::Busy("requests"))));
        shares.pop();
        assert!(in_flight.enter().is_ok());
    }
}
