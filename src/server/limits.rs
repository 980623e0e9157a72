//! What one client can take of the server. `docs/configuration.md` lists these for users.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use axum::http::StatusCode;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Body;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

use crate::admission::Review;
use crate::document::Document;

/// The largest body of an AdmissionReview. An update carries two objects of up to 3 MiB.
pub const MAX_REVIEW_BYTES: usize = 8 << 20;
/// The largest body of a ConversionReview, which carries a whole list.
pub const MAX_CONVERSION_BYTES: usize = 32 << 20;
pub const MAX_HEADER_BYTES: usize = 64 << 10;
pub const MAX_CONNECTIONS: usize = 4096;
const MAX_REQUESTS: usize = 4096;
/// The bytes in flight: all bodies, and the objects parsed from those up to `SMALL_BODY`.
const MAX_BYTES: usize = 96 << 20;
/// Bodies above `SMALL_BODY` stop at this, so that they cannot crowd out ordinary reviews.
const MAX_BYTES_OF_LARGE_BODIES: usize = 48 << 20;
const SMALL_BODY: usize = 64 << 10;
/// The bytes of the objects parsed from larger bodies, which can be 17 times those of the body. The largest review
/// fits.
const MAX_BYTES_OF_LARGE_OBJECTS: usize = 80 << 20;

/// The time for the TLS handshake, and then from the first byte of a request to the end of its headers.
pub const HEADER_TIMEOUT: Duration = Duration::from_secs(5);
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an idle connection is kept. It is longer than the API server's own 90 seconds, since the API server does
/// not retry a call on a connection that was just closed.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Why a request was turned away before any rule ran.
#[derive(Debug, thiserror::Error)]
pub enum TurnedAway {
    #[error("the body is larger than {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the body did not arrive within {} seconds", BODY_TIMEOUT.as_secs())]
    TooSlow,
    #[error("wicket is at its limit of {0} in flight")]
    Busy(&'static str),
    #[error("{0}")]
    Malformed(String),
}

impl TurnedAway {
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

/// What the requests that are being answered hold, all together.
pub struct InFlight {
    pub requests: AtomicUsize,
    bytes: AtomicUsize,
    /// One permit for each byte of [`MAX_BYTES_OF_LARGE_OBJECTS`].
    large_objects: Semaphore,
    /// The one permit to run a long conversion.
    long_conversion: Arc<Semaphore>,
}

/// One request's share of what is [in flight](InFlight). It is given back when it is dropped.
pub struct Share<'f> {
    of: &'f InFlight,
    bytes: usize,
    large_objects: Option<SemaphorePermit<'f>>,
}

impl Default for InFlight {
    fn default() -> Self {
        Self {
            requests: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            large_objects: Semaphore::new(MAX_BYTES_OF_LARGE_OBJECTS),
            long_conversion: Arc::new(Semaphore::new(1)),
        }
    }
}

impl InFlight {
    /// Counts one more request, unless there are too many.
    pub fn enter(&self) -> Result<Share<'_>, TurnedAway> {
        let others = self.requests.fetch_add(1, Relaxed);
        let share = Share { of: self, bytes: 0, large_objects: None };
        if others < MAX_REQUESTS { Ok(share) } else { Err(TurnedAway::Busy("requests")) }
    }

    /// Waits until no other long conversion runs. Each builds a tree that may be far larger than its body.
    pub async fn turn_to_convert(&self, deadline: Instant) -> Result<OwnedSemaphorePermit, TurnedAway> {
        let turn = timeout_at(deadline, Arc::clone(&self.long_conversion).acquire_owned()).await;
        turn.ok().and_then(Result::ok).ok_or(TurnedAway::Busy("long conversions"))
    }
}

impl Share<'_> {
    /// Parses a review and counts its objects, which the request holds while it waits for lookups. A large body waits
    /// for room before it is parsed.
    pub async fn parse(&mut self, body: Bytes, deadline: Instant) -> Result<Review, TurnedAway> {
        let is_large = body.len() > SMALL_BODY;
        if is_large {
            // A review has at most two objects, the new and the old.
            let most = Document::most_bytes_held(&body, 2).min(MAX_BYTES_OF_LARGE_OBJECTS);
            let room = Box::pin(timeout_at(deadline, self.of.large_objects.acquire_many(most as u32))).await;
            self.large_objects = Some(room.ok().and_then(Result::ok).ok_or(TurnedAway::Busy("large objects"))?);
        }
        let review = Review::parse(&body).map_err(|error| TurnedAway::Malformed(error.to_string()))?;
        let held: usize =
            review.request.object.iter().chain(&review.request.old_object).map(Document::bytes_held).sum();
        match &mut self.large_objects {
            Some(room) => {
                // Dropping these permits gives back the room that the objects turned out not to need.
                let unused = room.split(room.num_permits().saturating_sub(held));
                drop(unused);
            }
            // The objects take the place of the body.
            None => self.add(held.saturating_sub(body.len()), MAX_BYTES)?,
        }
        Ok(review)
    }

    /// Reads a body of up to `limit` bytes. They count as they arrive, so that a length that is only declared holds
    /// nobody up.
    pub async fn read(
        &mut self,
        mut body: impl Body<Data = Bytes, Error: Display> + Unpin,
        limit: usize,
    ) -> Result<Bytes, TurnedAway> {
        if body.size_hint().lower() > limit as u64 {
            return Err(TurnedAway::TooLarge(limit));
        }
        let reading = async {
            let mut joined = Vec::new();
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|error| TurnedAway::Malformed(format!("the body was cut short: {error}")))?;
                let chunk = frame.into_data().unwrap_or_default();
                self.grow(chunk.len(), limit)?;
                // A body that comes in one piece is not copied.
                if joined.is_empty() && body.is_end_stream() {
                    return Ok(chunk);
                }
                joined.extend_from_slice(&chunk);
            }
            Ok(joined.into())
        };
        tokio::time::timeout(BODY_TIMEOUT, reading).await.unwrap_or(Err(TurnedAway::TooSlow))
    }

    /// Counts `bytes` more of a body that may have up to `limit`.
    fn grow(&mut self, bytes: usize, limit: usize) -> Result<(), TurnedAway> {
        let length = self.bytes + bytes;
        if length > limit {
            return Err(TurnedAway::TooLarge(limit));
        }
        self.add(bytes, if length > SMALL_BODY { MAX_BYTES_OF_LARGE_BODIES } else { MAX_BYTES })
    }

    /// Counts `bytes` more, and fails if all the requests together then hold more than `room`.
    fn add(&mut self, bytes: usize, room: usize) -> Result<(), TurnedAway> {
        self.bytes += bytes;
        let total = self.of.bytes.fetch_add(bytes, Relaxed) + bytes;
        if total > room { Err(TurnedAway::Busy("bytes")) } else { Ok(()) }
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

    /// A review whose object is a list of zeros. Each is two bytes of text, and 32 once it is parsed.
    fn review_of_zeros(count: usize) -> Bytes {
        let request = r#""uid":"u","kind":{"version":"v1","kind":"Pod"},"operation":"CREATE""#;
        let request = format!(r#"{{{request},"object":[{}0]}}"#, "0,".repeat(count));
        format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{request}}}"#).into()
    }

    #[tokio::test]
    async fn a_large_review_waits_until_its_objects_have_room() {
        let in_flight = InFlight::default();
        let body = review_of_zeros(1_000_000);
        let mut shares = Vec::from_iter((0..3).map(|_| in_flight.enter().unwrap()));
        for share in &mut shares[..2] {
            assert!(share.parse(body.clone(), Instant::now()).await.is_ok());
        }
        assert!(matches!(shares[2].parse(body.clone(), Instant::now()).await, Err(TurnedAway::Busy("large objects"))));
        assert!(in_flight.enter().unwrap().parse(review_of_zeros(100), Instant::now()).await.is_ok());

        let mut waiting = shares.pop().unwrap();
        let deadline = Instant::now() + Duration::from_secs(60);
        let (parsed, ()) = tokio::join!(biased; waiting.parse(body, deadline), async { shares.clear() });
        assert!(parsed.is_ok());
    }

    #[tokio::test]
    async fn a_small_review_counts_as_what_it_holds() {
        let in_flight = InFlight::default();
        let mut share = in_flight.enter().unwrap();
        let body = share.read(http_body_util::Full::new(review_of_zeros(30_000)), MAX_REVIEW_BYTES).await.unwrap();
        assert!(share.parse(body, Instant::now()).await.is_ok());
        assert_eq!(in_flight.bytes.load(Relaxed), 30_002 * 32);
    }

    #[test]
    fn a_request_past_the_limit_is_refused_until_another_ends() {
        let in_flight = InFlight::default();
        let mut shares: Vec<Share<'_>> = (0..MAX_REQUESTS).map(|_| in_flight.enter().unwrap()).collect();
        assert!(matches!(in_flight.enter(), Err(TurnedAway::Busy("requests"))));
        shares.pop();
        assert!(in_flight.enter().is_ok());
    }
}
