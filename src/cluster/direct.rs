//! Calls of the tasks that keep the certificate and report drift, which must not queue behind the lookups of requests.

use std::time::Duration;

use super::{Lookup, LookupError};

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Makes `request` once, with a time limit, and outside the bound of [`ApiServer::call`](super::ApiServer::call).
///
/// The result is `None` if the object is absent, or has changed since it was read. `verb` and `resource` are for
/// errors.
pub async fn call_directly<T>(
    verb: &'static str,
    resource: &str,
    request: impl Future<Output = kube::Result<T>>,
) -> Lookup<Option<T>> {
    match tokio::time::timeout(TIME_LIMIT, request).await {
        Ok(Ok(value)) => Ok(Some(value)),
        Ok(Err(kube::Error::Api(status))) if matches!(status.code, 404 | 409) => Ok(None),
        Ok(Err(error)) => Err(LookupError::of_call(verb, resource, &error)),
        Err(_) => Err(LookupError::too_late(verb, resource)),
    }
}
