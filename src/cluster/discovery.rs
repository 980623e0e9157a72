//! Which kinds an API server serves.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource};
use kube::api::GetParams;
use kube::core::Request;

use super::{ApiServer, Lookup, Served};
use crate::admission::split_api_version;
use crate::formats::names::{DNS_LABEL, DNS_SUBDOMAIN};

/// How long a kind that was found is remembered.
const LIFETIME: Duration = Duration::from_secs(60);

/// The kinds that were found, and when, by API version and kind. It holds only kinds that are served, so users cannot
/// make it grow.
#[derive(Default)]
pub struct Discovery(Mutex<HashMap<(String, String), (Instant, Served)>>);

impl Discovery {
    /// The resource of a kind, if this version of it is served.
    pub async fn kind(&self, api: &ApiServer, api_version: &str, kind: &str) -> Lookup<Option<Served>> {
        let key = (api_version.to_owned(), kind.to_owned());
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((found_at, served)) = known().get(&key)
            && found_at.elapsed() < LIFETIME
        {
            return Ok(Some(served.clone()));
        }
        let (group, version) = split_api_version(api_version);
        if !DNS_LABEL.accepts(version) || !(group.is_empty() || DNS_SUBDOMAIN.accepts(group)) {
            return Ok(None);
        }
        let listed = resources_of(api, api_version).await?;
        let Some(found) = listed.into_iter().find(|resource| resource.kind == kind) else { return Ok(None) };
        let served = served_as(api_version, found);
        known().insert(key, (Instant::now(), served.clone()));
        Ok(Some(served))
    }
}

/// Every kind of one group, once for each version that it is served in.
pub async fn served_in_group(api: &ApiServer, group: &str) -> Lookup<Vec<Served>> {
    let describe = |client: kube::Client| async move {
        let request = Request::new("/apis").get(group, &GetParams::default()).map_err(kube::Error::BuildRequest)?;
        client.request::<APIGroup>(request).await
    };
    let versions = api.call("discover", group, describe).await?.unwrap_or_default().versions;
    let mut served = Vec::new();
    for api_version in versions.iter().map(|version| &version.group_version) {
        let resources = resources_of(api, api_version).await?;
        served.extend(resources.into_iter().map(|resource| served_as(api_version, resource)));
    }
    Ok(served)
}

/// The resources of one group and version, without subresources. There are none if it is not served.
pub async fn resources_of(api: &ApiServer, api_version: &str) -> Lookup<Vec<APIResource>> {
    let discover = |client: kube::Client| async move {
        match split_api_version(api_version) {
            ("", version) => client.list_core_api_resources(version).await,
            _ => client.list_api_group_resources(api_version).await,
        }
    };
    let list = api.call("discover", api_version, discover).await?.unwrap_or_default();
    Ok(list.resources.into_iter().filter(|resource| !resource.name.contains('/')).collect())
}

fn served_as(api_version: &str, APIResource { kind, name, namespaced, .. }: APIResource) -> Served {
    let (group, version) = split_api_version(api_version);
    Served { group: group.into(), version: version.into(), kind, plural: name, namespaced }
}
