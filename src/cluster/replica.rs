//! What the requests of one replica share.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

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
