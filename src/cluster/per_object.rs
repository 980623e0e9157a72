//! State that the requests for one object share, for as long as they keep coming.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::ObjectRef;

/// The oldest reading of an object that any request accepts, and so how long one is kept.
pub const RECENT: Duration = Duration::from_secs(1);

/// A `T` for each object that requests are using, or have used within [`RECENT`].
pub(super) struct PerObject<T>(Mutex<UsedValues<T>>);

struct UsedValues<T> {
    /// The value of each object, and when it was last asked for.
    by_object: HashMap<String, (Arc<T>, Instant)>,
    /// When the values that were no longer in use were last dropped.
    swept_at: Instant,
}

impl<T> Default for PerObject<T> {
    fn default() -> Self {
        Self(Mutex::new(UsedValues { by_object: HashMap::new(), swept_at: Instant::now() }))
    }
}

impl<T: Default> PerObject<T> {
    /// The value of one object, which is made if there is none.
    pub fn of(&self, ObjectRef { resource, namespace, name }: ObjectRef<'_>) -> Arc<T> {
        let key = format!("{resource}/{}/{namespace}/{name}", resource.version);
        let now = Instant::now();
        let mut used = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if now > used.swept_at + RECENT {
            used.by_object.retain(|_, (value, used_at)| Arc::strong_count(value) > 1 || now < *used_at + RECENT);
            used.swept_at = now;
        }
        let (value, used_at) = used.by_object.entry(key).or_insert_with(|| (Arc::default(), now));
        *used_at = now;
        Arc::clone(value)
    }
}
