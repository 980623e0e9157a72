//! Lets the items of one collection delete share a list.
//!
//! The API server asks about such a delete item by item, and does not say which requests belong together. A rule that
//! has listed the collection, and found nothing against it, leaves a pass for each item still to come.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a pass is good. The API server gives a request a minute by default, so one collection delete costs about a
/// dozen lists at most.
const LIFETIME: Duration = Duration::from_secs(5);

/// When the pass of each object runs out, by UID.
#[derive(Default)]
pub struct Passes(Mutex<HashMap<String, Instant>>);

impl Passes {
    pub fn issue(&self, uids: Vec<String>, now: Instant) {
        let mut passes = self.lock();
        passes.retain(|_, until| now < *until);
        passes.extend(uids.into_iter().map(|uid| (uid, now + LIFETIME)));
    }

    /// Whether the object had a pass. It is good for one request.
    pub fn redeem(&self, uid: &str, now: Instant) -> bool {
        self.lock().remove(uid).is_some_and(|until| now < until)
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_good_once_and_not_for_long() {
        let passes = Passes::default();
        let now = Instant::now();
        passes.issue(["used", "late", "forgotten"].map(String::from).into(), now);
        assert_eq!(["used", "used", "other"].map(|uid| passes.redeem(uid, now)), [true, false, false]);
        assert!(!passes.redeem("late", now + LIFETIME));
        passes.issue(Vec::new(), now + LIFETIME);
        assert!(passes.lock().is_empty());
    }
}
