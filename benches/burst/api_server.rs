//! An API server that holds one object, and takes a fixed time to read it and to write its status.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::http::{Method, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::time::sleep;

const READ_TIME: Duration = Duration::from_millis(5);
const WRITE_TIME: Duration = Duration::from_millis(20);

pub struct ApiServer {
    address: SocketAddr,
    state: Arc<Mutex<ObjectAndCalls>>,
    _runtime: Runtime,
}

pub struct ObjectAndCalls {
    pub object: Value,
    pub reads: usize,
    /// How many writes were asked for, with those that conflicted.
    pub writes: usize,
}

impl ApiServer {
    pub fn start(plural: &'static str, mut object: Value) -> Self {
        object["metadata"]["resourceVersion"] = "0".into();
        let state = Arc::new(Mutex::new(ObjectAndCalls { object, reads: 0, writes: 0 }));
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::clone(&state);
        let handle = move |method: Method, uri: Uri, body: Bytes| async move {
            let (status, answer) = answer(&shared, plural, method, uri, body).await;
            (status, answer.to_string())
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        Self { address, state, _runtime: runtime }
    }

    pub fn kubeconfig(&self) -> String {
        let clusters = json!([{"name": "bench", "cluster": {"server": format!("http://{}", self.address)}}]);
        let contexts = json!([{"name": "bench", "context": {"cluster": "bench"}}]);
        json!({"current-context": "bench", "contexts": contexts, "clusters": clusters}).to_string()
    }

    pub fn state(&self) -> MutexGuard<'_, ObjectAndCalls> {
        self.state.lock().unwrap()
    }
}

/// Answers one call. Watches report nothing, so a replica learns of another's write only by a conflict.
async fn answer(
    state: &Mutex<ObjectAndCalls>,
    plural: &str,
    method: Method,
    uri: Uri,
    body: Bytes,
) -> (StatusCode, Value) {
    let failure =
        |status: StatusCode| (status, json!({"kind": "Status", "status": "Failure", "code": status.as_u16()}));
    if !uri.path().contains(plural) {
        return failure(StatusCode::NOT_FOUND);
    }
    if uri.query().is_some_and(|query| query.contains("watch=true")) {
        return std::future::pending().await;
    }
    if uri.path().ends_with(plural) {
        return (
            StatusCode::OK,
            json!({"metadata": {"resourceVersion": "1"}, "items": [state.lock().unwrap().object]}),
        );
    }
    sleep(if method == Method::PUT { WRITE_TIME } else { READ_TIME }).await;
    let mut state = state.lock().unwrap();
    if method != Method::PUT {
        state.reads += 1;
        return (StatusCode::OK, state.object.clone());
    }
    state.writes += 1;
    let written: Value = serde_json::from_slice(&body).unwrap();
    if written["metadata"]["resourceVersion"] != state.object["metadata"]["resourceVersion"] {
        return failure(StatusCode::CONFLICT);
    }
    state.object = written;
    state.object["metadata"]["resourceVersion"] = state.writes.to_string().into();
    (StatusCode::OK, state.object.clone())
}
