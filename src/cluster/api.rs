//! Calls to the API server, and what their failures mean.

use std::error::Error;
use std::time::Duration;

use kube::api::ListParams;
use kube::core::{ListMeta, Request};
use serde::Deserialize;

use super::{Lookup, LookupError, Query, Resource};
use crate::document::Document;
use crate::formats::text::shortened;

const PAGE_SIZE: u32 = 200;
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
pub struct Listing {
    pub metadata: ListMeta,
    pub items: Option<Vec<Document>>,
}

pub fn collection(resource: Resource<'_>, namespace: Option<&str>) -> Request {
    let root = if resource.group.is_empty() { "api" } else { "apis" };
    let scope =
        namespace.filter(|_| resource.namespaced).map_or_else(String::new, |name| format!("namespaces/{name}/"));
    Request::new(format!("/{root}/{}/{scope}{}", resource.api_version(), resource.plural))
}

/// `None` if the resource is not served.
pub async fn list_page(
    client: &kube::Client,
    resource: Resource<'_>,
    query: Query<'_>,
    page: Option<&str>,
) -> Lookup<Option<Listing>> {
    let parameters = ListParams {
        label_selector: query.labels.map(ToString::to_string),
        field_selector: query.fields.map(str::to_owned),
        limit: Some(PAGE_SIZE),
        continue_token: page.map(str::to_owned),
        ..ListParams::default()
    };
    let collection = collection(resource, query.namespace);
    let request =
        if query.metadata_only { collection.list_metadata(&parameters) } else { collection.list(&parameters) };
    found(async { client.request(request.map_err(kube::Error::BuildRequest)?).await }.await, "list", &resource)
}

/// Reads a 404 as absence.
pub fn found<T>(result: kube::Result<T>, verb: &'static str, resource: &dyn std::fmt::Display) -> Lookup<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        Err(kube::Error::Api(status)) if status.code == 403 => {
            Err(LookupError::Forbidden { verb, resource: resource.to_string() })
        }
        Err(error) => {
            let cause = match &error {
                kube::Error::Api(status) => status.message.clone(),
                _ => std::iter::successors(Some(&error as &dyn Error), |error| (*error).source())
                    .last()
                    .unwrap_or(&error)
                    .to_string(),
            };
            Err(LookupError::Failed(format!("could not {verb} {resource}: {}", shortened(&cause, 300))))
        }
    }
}

/// One of the server's own calls, bounded in time. `None` if the object is absent, or has changed since it was read.
pub async fn call<T>(
    verb: &'static str,
    resource: &str,
    request: impl Future<Output = kube::Result<T>>,
) -> Result<Option<T>, String> {
    match tokio::time::timeout(CALL_TIMEOUT, request).await {
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => Ok(None),
        Ok(result) => found(result, verb, &resource).map_err(|error| error.to_string()),
        Err(_) => Err(format!("could not {verb} {resource}: the API server did not answer in time")),
    }
}
