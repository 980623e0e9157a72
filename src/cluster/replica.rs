//! What the requests of one replica share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::Resource;

/// The oldest reading of an object that any request accepts, and so how long one is kept.
pub const RECENT: Duration = Duration::from_secs(1);

/// One value of each type, made when it is first asked for. So a rule can keep state that the cluster knows nothing of.
#[derive(Default)]
pub struct Replica(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

impl Replica {
    pub fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let value = values.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        Arc::clone(value).downcast().unwrap_or_default()
    }
}

/// One object in the cluster.
#[derive(Clone, Copy)]
pub struct ObjectRef<'o> {
    pub resource: Resource<'o>,
    /// The namespace, which a cluster-wide resource ignores.
    pub namespace: &'o str,
    pub name: &'o str,
}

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
