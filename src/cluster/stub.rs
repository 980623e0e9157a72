//! An API server for tests, with the faults that a real one cannot be made to show.

use std::convert::Infallible;
use std::future::{pending, ready};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use super::{ApiServer, Live};

#[derive(Clone, Debug)]
pub struct ReceivedCall {
    /// The path and the query.
    pub target: String,
    /// Whether it came on a connection that was opened for it alone.
    pub is_unpooled: bool,
}

pub enum Reply {
    Json(Value),
    /// A sound answer that comes only after a pause.
    Late(Duration, Value),
    Status(u16, &'static str),
    /// A 503 whose body is JSON but no `Status`.
    GatewayError,
    /// The events of a watch, which then stays open and silent.
    Events(Vec<Value>),
    /// The call gets no answer.
    Never,
}

pub struct Stub {
    /// The cluster behind the stub, with no watches yet.
    pub cluster: Live,
    calls: Arc<Mutex<Vec<ReceivedCall>>>,
}

impl ReceivedCall {
    pub fn is_watch(&self) -> bool {
        self.target.contains("watch=true")
    }
}

impl Reply {
    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::Json(json!({"metadata": {"resourceVersion": "7"}, "items": Value::from_iter(items)}))
    }

    async fn into_response(self) -> Response {
        let (status, body) = match self {
            Self::Json(body) => (200, body.to_string().into()),
            Self::Late(pause, body) => {
                sleep(pause).await;
                (200, body.to_string().into())
            }
            Self::Status(code, message) => (
                code,
                json!({"kind": "Status", "status": "Failure", "code": code, "message": message}).to_string().into(),
            ),
            Self::GatewayError => (503, json!({"error": "no upstream"}).to_string().into()),
            Self::Events(events) => {
                let lines = String::from_iter(events.iter().map(|event| format!("{event}\n")));
                (200, Body::from_stream(stream::once(ready(Ok::<_, Infallible>(lines))).chain(stream::pending())))
            }
            Self::Never => pending().await,
        };
        Response::builder().status(status).body(body).unwrap()
    }
}

impl Stub {
    /// Starts the server on loopback. `answer` is given each call, and the calls before it.
    pub async fn start(
        answer: impl Fn(&ReceivedCall, &[ReceivedCall]) -> Reply + Clone + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = kube::Config::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
        let stub = Self { cluster: Live::new(ApiServer::new(config).unwrap()), calls: Arc::default() };
        let calls = Arc::clone(&stub.calls);
        let handle = move |request: Request| {
            let call = ReceivedCall {
                target: request.uri().to_string(),
                is_unpooled: request.headers().contains_key("connection"),
            };
            let mut calls = calls.lock().unwrap();
            let reply = answer(&call, &calls);
            calls.push(call);
            reply.into_response()
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        stub
    }

    pub fn calls(&self) -> Vec<ReceivedCall> {
        self.calls.lock().unwrap().clone()
    }
}

pub async fn eventually(holds: impl Fn() -> bool) {
    let waiting = async {
        while !holds() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(60), waiting).await.unwrap();
}
