//! Lets only a few requests search at once. A search is a request that makes several lists at the same time.
//!
//! If all the searches of a flood shared the bound on lists, they would advance together and run out of time together.
//! Taking turns, the oldest finish first, and a request that makes one list at a time is not queued behind them all.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};

use super::Replica;

/// How many requests may search at once. This many are enough to keep the bound on lists full.
const MAX_SEARCHES: usize = 16;

/// One permit for each request that may search.
struct SearchTurns(Arc<Semaphore>);

impl Default for SearchTurns {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(MAX_SEARCHES)))
    }
}

/// The lists that one request has in flight.
#[derive(Default)]
pub(super) struct OpenLists {
    count: AtomicUsize,
    /// The request's turn to search. It is taken when two lists first overlap, and kept until the request ends.
    turn: OnceCell<Option<OwnedSemaphorePermit>>,
}

/// One list, which counts as open until this is dropped.
pub(super) struct OpenList<'l>(&'l OpenLists);

impl OpenLists {
    /// Counts one more list. If another is open already, this waits until the request has its turn to search.
    pub async fn open(&self, replica: &Replica) -> OpenList<'_> {
        let others = self.count.fetch_add(1, Relaxed);
        let list = OpenList(self);
        if others > 0 {
            let take_turn = || async { Arc::clone(&replica.get::<SearchTurns>().0).acquire_owned().await.ok() };
            self.turn.get_or_init(take_turn).await;
        }
        list
    }
}

impl Drop for OpenList<'_> {
    fn drop(&mut self) {
        self.0.count.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_search_waits_for_an_earlier_one_to_end_and_a_single_list_does_not() {
        let replica = Replica::default();
        let can_search = |request: &OpenLists| {
            let _first = request.open(&replica).now_or_never().unwrap();
            request.open(&replica).now_or_never().is_some()
        };
        let mut searches = Vec::from_iter((0..MAX_SEARCHES).map(|_| OpenLists::default()));
        assert!(searches.iter().all(can_search));

        let later = OpenLists::default();
        assert!(!can_search(&later));
        assert!(later.open(&replica).now_or_never().is_some());
        searches.pop();
        assert!(can_search(&later));
    }
}
