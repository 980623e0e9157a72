//! Lists the objects of a resource from the API server, a page at a time.

use kube::api::ListParams;
use kube::core::{ListMeta, Request};
use serde::Deserialize;

use super::stored::StoredObject;
use super::{ApiServer, Lookup, LookupError, Query, Resource};

pub const PAGE_SIZE: u32 = 200;

/// One page, as the API server sends it.
#[derive(Deserialize)]
pub struct ListResponse {
    pub metadata: ListMeta,
    pub items: Option<Vec<StoredObject>>,
}

/// The URL of a resource's objects, in `namespace` or in all. A cluster-wide resource ignores `namespace`.
pub fn collection(resource: Resource<'_>, namespace: Option<&str>) -> Request {
    let root = if resource.group.is_empty() { "api" } else { "apis" };
    let api_version = resource.api_version();
    let plural = resource.plural;
    Request::new(match resource.namespace_that_applies(namespace) {
        Some(namespace) => format!("/{root}/{api_version}/namespaces/{namespace}/{plural}"),
        None => format!("/{root}/{api_version}/{plural}"),
    })
}

/// Lists the page that the token `page` names, or the first. The result is `None` if the resource is not served.
pub async fn list_page(
    api: &ApiServer,
    resource: Resource<'_>,
    query: Query<'_>,
    page: Option<&str>,
) -> Lookup<Option<ListResponse>> {
    let listed = request_page(api, resource, query, page).await;
    match (listed, query.labels) {
        // While the API server's cache of a kind is not ready, it refuses a list that has a selector. It passes one
        // that has none to etcd, and that one either succeeds or tells what keeps the cache from filling.
        (Err(LookupError::Refused { status: 429, .. }), Some(selector)) => {
            let mut response = request_page(api, resource, Query { labels: None, ..query }, page).await?;
            if let Some(ListResponse { items: Some(items), .. }) = &mut response {
                items.retain(|StoredObject(object)| selector.matches(&object.metadata().labels()));
            }
            Ok(response)
        }
        (listed, _) => listed,
    }
}

async fn request_page(
    api: &ApiServer,
    resource: Resource<'_>,
    query: Query<'_>,
    page: Option<&str>,
) -> Lookup<Option<ListResponse>> {
    let parameters = &ListParams {
        label_selector: query.labels.map(ToString::to_string),
        field_selector: query.fields.map(str::to_owned),
        limit: Some(PAGE_SIZE),
        continue_token: page.map(str::to_owned),
        ..ListParams::default()
    };
    let collection = &collection(resource, query.namespace);
    let list = |client: kube::Client| async move {
        let request =
            if query.metadata_only { collection.list_metadata(parameters) } else { collection.list(parameters) };
        client.request(request.map_err(kube::Error::BuildRequest)?).await
    };
    api.call("list", resource, list).await
}
