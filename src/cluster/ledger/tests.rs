use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use proptest::prelude::*;
use serde_json::{Value, json};
use tokio::task::yield_now;

use super::*;
use crate::cluster::{Index, Page, Query, Resource, Served, Watch};
use crate::document::views;
use crate::testing::seeded;

const STOCK: Resource<'_> = Resource::namespaced("example.com", "v1", "Stock", "stocks");
const OBJECT: ObjectRef<'_> = ObjectRef { resource: STOCK, namespace: "shop", name: "web" };

views! {
    struct Stock { left: Int64, taken_by: {Bool} }
}

/// Takes one from the stock, under a name.
struct Take(String);

impl StatusChange for Take {
    type Output = bool;

    fn watched(_: Lookups<'_>, _: &str, _: &str) -> Option<Arc<Document>> {
        None
    }

    fn decide(&self, object: &Document, edits: &mut Edits) -> serde_json::Result<bool> {
        let stock = object.view::<Stock<'_>>();
        if stock.taken_by().contains_key(&self.0) {
            return Ok(true);
        }
        if stock.left().get() == 0 {
            return Ok(false);
        }
        edits.set(stock.left(), stock.left().get() - 1);
        edits.set(stock.taken_by().entry(&self.0), true);
        Ok(true)
    }
}

#[derive(Clone, Copy, Debug)]
enum WriteFault {
    None,
    Refused,
    /// The write is stored, and its repetition conflicts with it.
    AnswerLost,
    /// The write is stored, and never answered.
    Silence,
}

/// An API server with one object. Each call lets the other requests run.
struct Store {
    object: Mutex<Value>,
    /// The faults of the next writes, last first.
    faults: Mutex<Vec<WriteFault>>,
    writes: AtomicUsize,
    reads: AtomicUsize,
}

impl Store {
    fn new(left: usize, faults: Vec<WriteFault>) -> Self {
        let object = json!({"metadata": {"resourceVersion": "1"}, "left": left, "takenBy": {}});
        Self { object: object.into(), faults: faults.into(), writes: 0.into(), reads: 0.into() }
    }

    fn taken_by(&self) -> Vec<usize> {
        let object = self.object.lock().unwrap();
        let mut takers = Vec::from_iter(object["takenBy"].as_object().unwrap().keys().map(|key| key.parse().unwrap()));
        takers.sort_unstable();
        takers
    }

    fn replace(&self, new: &Value) -> StatusWrite {
        let mut object = self.object.lock().unwrap();
        if object["metadata"] != new["metadata"] {
            return StatusWrite::Conflict;
        }
        let version: u64 = new["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap();
        *object = new.clone();
        object["metadata"]["resourceVersion"] = (version + 1).to_string().into();
        StatusWrite::Stored(Document::from_value(&object).unwrap())
    }

    async fn take(&self, ledger: &Ledger<Take>, taker: usize, deadline: Option<Instant>) -> Lookup<bool> {
        Ok(ledger.settle(self, OBJECT, Take(taker.to_string()), deadline).await?.unwrap().answer)
    }
}

impl Cluster for Store {
    fn get<'a>(&'a self, _: Resource<'a>, _: &'a str, _: &'a str) -> BoxFuture<'a, Lookup<Option<Document>>> {
        self.reads.fetch_add(1, SeqCst);
        let object = Document::from_value(&self.object.lock().unwrap()).ok();
        yield_now().map(|()| Ok(object)).boxed()
    }

    fn update_status<'a>(&'a self, _: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        self.writes.fetch_add(1, SeqCst);
        let fault = self.faults.lock().unwrap().pop().unwrap_or(WriteFault::None);
        Box::pin(async move {
            yield_now().await;
            if matches!(fault, WriteFault::Refused) {
                return Err(LookupError::Failed("etcd is down".into()));
            }
            let written = self.replace(object);
            match fault {
                WriteFault::AnswerLost => Ok(StatusWrite::Conflict),
                WriteFault::Silence => std::future::pending().await,
                _ => Ok(written),
            }
        })
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn read_index(&self, _: &Watch, _: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        unreachable!()
    }

    fn list<'a>(&'a self, _: Resource<'a>, _: Query<'a>, _: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
        unreachable!()
    }

    fn discover<'a>(&'a self, _: &'a str, _: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        unreachable!()
    }
}

#[tokio::test]
async fn a_burst_is_decided_against_one_reading_and_written_in_groups() {
    let store = Store::new(1_000, Vec::new());
    let ledger = Ledger::default();
    let answers = join_all((0..1_000).map(|taker| store.take(&ledger, taker, None))).await;
    assert!(answers.into_iter().all(Result::unwrap));
    assert_eq!(store.taken_by().len(), 1_000);
    assert!(store.reads.load(SeqCst) <= 4 && store.writes.load(SeqCst) <= 10);
}

#[tokio::test]
async fn a_change_that_is_out_of_time_is_not_charged() {
    let store = Store::new(5, Vec::new());
    let ledger = Ledger::default();
    let passed = Instant::now() - Duration::from_millis(1);
    let (timely, late) = tokio::join!(store.take(&ledger, 0, None), store.take(&ledger, 1, Some(passed)));
    assert!(timely.unwrap() && late.unwrap_err().to_string().contains("did not answer in time"));
    assert_eq!(store.taken_by(), [0]);
}

#[tokio::test]
async fn a_leader_that_is_dropped_during_its_write_leaves_the_group_to_the_next() {
    let store = Store::new(5, vec![WriteFault::Silence]);
    let ledger = Ledger::default();
    let is_stored = async {
        while store.taken_by().is_empty() {
            yield_now().await;
        }
    };
    let leader = async {
        tokio::select! {
            biased;
            _ = store.take(&ledger, 0, None) => unreachable!(),
            () = is_stored => {}
        }
    };
    let ((), second, third) = tokio::join!(biased; leader, store.take(&ledger, 1, None), store.take(&ledger, 2, None));
    assert!(second.unwrap() && third.unwrap());
    assert_eq!((store.taken_by(), &store.object.lock().unwrap()["left"]), (vec![0, 1, 2], &json!(2)));
}

#[tokio::test]
async fn a_refusal_does_not_stand_on_an_earlier_reading() {
    let store = Store::new(1, Vec::new());
    let ledger = Ledger::default();
    assert!(store.take(&ledger, 0, None).await.unwrap());
    assert!(!store.take(&ledger, 1, None).await.unwrap());
    store.object.lock().unwrap()["left"] = 1.into();
    assert!(store.take(&ledger, 1, None).await.unwrap());
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_number_of_replicas_charge_exactly_those_that_they_admit(
        stock in 0..40_usize,
        replicas in 1..5_usize,
        delays in prop::collection::vec(0..12_usize, 1..40),
        faults in prop::collection::vec(prop::sample::select(&[WriteFault::None, WriteFault::Refused, WriteFault::AnswerLost]), 0..4),
    ) {
        let store = Store::new(stock, faults);
        let ledgers = Vec::from_iter((0..replicas).map(|_| Ledger::default()));
        let take = async |(taker, delay): (usize, &usize)| {
            for _ in 0..*delay {
                yield_now().await;
            }
            store.take(&ledgers[taker % replicas], taker, None).await
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let answers = runtime.block_on(join_all(delays.iter().enumerate().map(take)));

        let admitted = Vec::from_iter((0..answers.len()).filter(|taker| matches!(answers[*taker], Ok(true))));
        prop_assert_eq!(&admitted, &store.taken_by());
        prop_assert_eq!(&store.object.lock().unwrap()["left"], &json!(stock - admitted.len()));
        let was_refused = answers.iter().any(|answer| matches!(answer, Ok(false)));
        prop_assert!(!was_refused || admitted.len() == stock);
    }
}
