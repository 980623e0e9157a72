//! The cluster as the installed webhook sees it, read with the credentials of whoever scans.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::authorization::v1::ResourceRule;
use kube::api::{Api, ListParams};
use serde_json::Value;

use crate::cluster::{
    Access, ApiServer, Catalog, Cluster, Grants, Index, Live, Lookup, Page, Query, Records, Resource, Served,
    StatusWrite, Watch,
};
use crate::document::Document;

/// Where wicket is installed. Its service account has its name, as in the chart.
pub struct InstalledWicket {
    pub namespace: String,
    pub name: String,
}

impl InstalledWicket {
    /// Reads the place from the registered webhooks. The chart's defaults stand in for what they do not tell.
    pub async fn find(api: &ApiServer) -> Self {
        let ours = &ListParams::default().labels("app.kubernetes.io/name=wicket");
        let list = |client| async move { Api::<ValidatingWebhookConfiguration>::all(client).list(ours).await };
        let listed = api.call("list", "validatingwebhookconfigurations", list).await.ok().flatten();
        let registered = listed.and_then(|list| list.items.into_iter().next()).unwrap_or_default();
        let service = registered.webhooks.into_iter().flatten().find_map(|webhook| webhook.client_config.service);
        Self {
            namespace: service.map_or_else(|| "wicket-system".into(), |service| service.namespace),
            name: registered.metadata.name.unwrap_or_else(|| "wicket".into()),
        }
    }
}

/// A live cluster that answers with the webhook's grants in place of the caller's, and gets each object only once.
pub struct StandIn<'c> {
    cluster: &'c Live,
    installation: InstalledWicket,
    /// One rule for each kind that the webhook was found to be permitted to list.
    grants: Mutex<Vec<ResourceRule>>,
    /// The result of each `get` so far, by resource, namespace and name.
    objects: Mutex<HashMap<String, Lookup<Option<Document>>>>,
}

impl<'c> StandIn<'c> {
    pub fn new(cluster: &'c Live, installation: InstalledWicket) -> Self {
        Self { cluster, installation, grants: Mutex::default(), objects: Mutex::default() }
    }

    /// Asks whether the webhook may list `resource`, for [`Cluster::grants`] to tell. If the API server will not say,
    /// the answer is no.
    pub async fn learn_grant(&self, resource: Resource<'_>, namespace: Option<&str>) {
        let InstalledWicket { namespace: own, name } = &self.installation;
        let attributes = Access { verb: "list", resource, namespace, name: None }.attributes();
        if self.cluster.api().permits_account(own, name, attributes).await.unwrap_or(false) {
            self.grants.lock().unwrap_or_else(PoisonError::into_inner).push(ResourceRule {
                verbs: vec!["list".into()],
                api_groups: Some(vec![resource.group.into()]),
                resources: Some(vec![resource.plural.into()]),
                resource_names: None,
            });
        }
    }
}

impl Cluster for StandIn<'_> {
    fn read_index(&self, watch: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        self.cluster.read_index(watch, read)
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn get<'a>(
        &'a self,
        resource: Resource<'a>,
        namespace: &'a str,
        name: &'a str,
    ) -> BoxFuture<'a, Lookup<Option<Document>>> {
        async move {
            let key = format!("{resource}/{namespace}/{name}");
            let objects = || self.objects.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(known) = objects().get(&key) {
                return known.clone();
            }
            let found = self.cluster.get(resource, namespace, name).await;
            objects().insert(key, found.clone());
            found
        }
        .boxed()
    }

    fn list<'a>(
        &'a self,
        resource: Resource<'a>,
        query: Query<'a>,
        page: Option<&'a str>,
    ) -> BoxFuture<'a, Lookup<Page>> {
        self.cluster.list(resource, query, page)
    }

    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        self.cluster.discover(api_version, kind)
    }

    fn catalog(&self, max_age: Duration) -> BoxFuture<'_, Lookup<Arc<Catalog>>> {
        self.cluster.catalog(max_age)
    }

    fn grants<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Lookup<Grants>> {
        let rules = self.grants.lock().unwrap_or_else(PoisonError::into_inner).clone();
        std::future::ready(Ok(Grants::Rules(rules))).boxed()
    }

    fn records(&self) -> Option<&Records> {
        self.cluster.records()
    }

    fn update_status<'a>(&'a self, resource: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        self.cluster.update_status(resource, object)
    }
}
