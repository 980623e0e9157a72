//! Every kind whose objects can be listed and deleted, from the API server's aggregated discovery.

use std::sync::Arc;
use std::time::Duration;

use kube::core::discovery::v2::{APIGroupDiscovery, APIResourceDiscovery};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::discovery::resources_of;
use super::{ApiServer, Lookup, LookupError, ResourceName, Served};
use crate::admission::split_api_version;

/// How long a request waits for a newer catalog. It leaves the request the time to search with the last one.
const REFRESH_TIME_LIMIT: Duration = Duration::from_secs(5);

/// The kinds that a cluster serves, and the API versions that are *silent*: discovery could not reach their server.
#[derive(Debug, Default)]
pub struct Catalog {
    /// Each kind once, in the most preferred version that serves it.
    pub kinds: Vec<Served>,
    /// The API versions whose server did not answer discovery. They may have other kinds than `kinds` shows.
    pub silent_versions: Vec<String>,
}

impl Catalog {
    /// Asks the API server. A silent version is no error.
    pub async fn read(api: &ApiServer) -> Lookup<Self> {
        let core = |client: kube::Client| async move { client.list_core_api_versions_aggregated().await };
        let named = |client: kube::Client| async move { client.list_api_groups_aggregated().await };
        let (core, named) = tokio::try_join!(
            api.call("discover", "the core kinds", core),
            api.call("discover", "the API groups", named)
        )?;
        let mut catalog = Self::default();
        for group in core.into_iter().chain(named).flat_map(|list| list.items) {
            catalog.add_group(group);
        }
        Ok(catalog)
    }

    pub fn find(&self, name: &ResourceName) -> Option<&Served> {
        self.kinds.iter().find(|kind| name.is(kind.resource()))
    }

    /// Whether some version of `group` did not answer discovery.
    pub fn is_silent(&self, group: &str) -> bool {
        self.silent_versions.iter().any(|api_version| split_api_version(api_version).0 == group)
    }

    /// One error for each silent version. Aggregated discovery gives no cause, so each is asked once more.
    pub async fn causes_of_silence(&self, api: &ApiServer) -> Vec<LookupError> {
        let mut causes = Vec::new();
        for api_version in &self.silent_versions {
            causes.push(match resources_of(api, api_version).await {
                Err(error) => error,
                Ok(_) => LookupError::Failed(format!("could not discover {api_version}: its list of kinds is stale")),
            });
        }
        causes
    }

    fn add_group(&mut self, group: APIGroupDiscovery) {
        let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        let first_of_group = self.kinds.len();
        // The API server lists a group's versions in order of preference.
        for version in group.versions {
            let number = version.version.unwrap_or_default();
            if version.freshness.as_deref() == Some("Stale") {
                self.silent_versions.push(format!("{name}/{number}"));
            }
            for kind in version.resources.into_iter().filter_map(|resource| deletable(&name, &number, resource)) {
                if self.kinds[first_of_group..].iter().all(|known| known.plural != kind.plural) {
                    self.kinds.push(kind);
                }
            }
        }
    }
}

/// The kind of `resource`, if it can be listed and deleted. That leaves out kinds such as PodMetrics, which only mirror
/// the labels of other objects.
fn deletable(group: &str, version: &str, resource: APIResourceDiscovery) -> Option<Served> {
    if !["list", "delete"].iter().all(|verb| resource.verbs.iter().any(|has| has == verb)) {
        return None;
    }
    Some(Served {
        group: group.into(),
        version: version.into(),
        kind: resource.response_kind?.kind?,
        plural: resource.resource?,
        namespaced: resource.scope.as_deref() == Some("Namespaced"),
    })
}

/// The last catalog that was read. Requests that need a newer one wait for a single read.
#[derive(Default)]
pub struct CatalogCache(Mutex<Option<CachedCatalog>>);

struct CachedCatalog {
    catalog: Arc<Catalog>,
    /// When the last read ended. One that failed counts too, so that the requests behind it do not each repeat it.
    tried_at: Instant,
    /// Whether the last read failed, so that `catalog` is from an earlier one.
    is_outdated: bool,
}

impl CatalogCache {
    /// The catalog, which is read again if the last attempt was more than `max_age` ago.
    ///
    /// While reads fail, the last catalog stands in whatever its age, so that a restarting API server denies no delete.
    pub async fn get(&self, api: &ApiServer, max_age: Duration) -> Lookup<Arc<Catalog>> {
        let asked_at = Instant::now();
        let mut cached = self.0.lock().await;
        let Some(last) = &mut *cached else {
            let catalog = Arc::new(read_if_ready(api).await?);
            *cached =
                Some(CachedCatalog { catalog: Arc::clone(&catalog), tried_at: Instant::now(), is_outdated: false });
            return Ok(catalog);
        };
        if asked_at.saturating_duration_since(last.tried_at) > max_age {
            last.refresh(api).await;
        }
        Ok(Arc::clone(&last.catalog))
    }
}

impl CachedCatalog {
    /// Reads the catalog again. It logs only the first of a run of failures, and the read that ends the run.
    async fn refresh(&mut self, api: &ApiServer) {
        let read = timeout(REFRESH_TIME_LIMIT, read_if_ready(api)).await;
        match read.unwrap_or_else(|_| Err(LookupError::too_late("discover", "the kinds"))) {
            Ok(catalog) => {
                if self.is_outdated {
                    tracing::info!("the catalog of kinds is current again");
                }
                self.catalog = Arc::new(catalog);
                self.is_outdated = false;
            }
            Err(error) => {
                if !self.is_outdated {
                    tracing::warn!(%error, "could not read the catalog of kinds, so the last one stands in");
                }
                self.is_outdated = true;
            }
        }
        self.tried_at = Instant::now();
    }
}

/// Reads the catalog, unless the API server is starting. It then answers discovery before it knows its CRDs.
async fn read_if_ready(api: &ApiServer) -> Lookup<Catalog> {
    api.readiness().await?;
    Catalog::read(api).await
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use serde_json::{Value, json};

    use super::*;
    use crate::cluster::stub::{Reply, Stub};

    #[test]
    fn a_kind_is_kept_once_in_its_preferred_version_and_only_if_it_can_be_deleted() {
        let resource = |plural, verbs: &[&str]| {
            let kind = json!({"kind": "Any"});
            json!({"resource": plural, "responseKind": kind, "scope": "Namespaced", "verbs": verbs})
        };
        let all = ["list", "delete"];
        let group = json!({"metadata": {"name": "example.com"}, "versions": [
            {"version": "v2", "resources": [resource("widgets", &all), resource("gauges", &["list"])]},
            {"version": "v1", "resources": [resource("widgets", &all), resource("gears", &all)]},
            {"version": "v0", "freshness": "Stale"},
        ]});
        let mut catalog = Catalog::default();
        catalog.add_group(serde_json::from_value(group).unwrap());
        let kinds = Vec::from_iter(catalog.kinds.iter().map(|kind| format!("{}/{}", kind.version, kind.plural)));
        assert_eq!(kinds, ["v2/widgets", "v1/gears"]);
        assert_eq!(catalog.silent_versions, ["example.com/v0"]);
        assert!(catalog.is_silent("example.com") && !catalog.is_silent("example"));
    }

    #[tokio::test]
    async fn each_silent_version_has_an_error_even_if_it_answers_again() {
        let stub = Stub::start(|call, _| match call.target.trim_end_matches('?') {
            "/api" => Reply::Json(json!({"items": []})),
            "/apis" => {
                let versions = ["v2", "v1"].map(|version| json!({"version": version, "freshness": "Stale"}));
                Reply::Json(json!({"items": [{"metadata": {"name": "example.com"}, "versions": versions}]}))
            }
            "/apis/example.com/v1" => Reply::Json(json!({"groupVersion": "example.com/v1", "resources": []})),
            _ => Reply::Status(503, "service unavailable"),
        })
        .await;
        let api = stub.cluster.api();
        let causes = Catalog::read(api).await.unwrap().causes_of_silence(api).await;
        let expected = [
            "could not discover example.com/v2: service unavailable (HTTP 503)",
            "could not discover example.com/v1: its list of kinds is stale",
        ];
        assert_eq!(Vec::from_iter(causes.iter().map(ToString::to_string)), expected);
    }

    #[tokio::test]
    async fn the_last_catalog_stands_in_for_a_read_that_hangs() {
        static HANGS: AtomicBool = AtomicBool::new(false);
        let stub =
            Stub::start(
                |_, _| if HANGS.load(Ordering::SeqCst) { Reply::Never } else { Reply::Json(json!({"items": []})) },
            )
            .await;
        let cache = CatalogCache::default();
        let first = cache.get(stub.cluster.api(), Duration::ZERO).await.unwrap();
        HANGS.store(true, Ordering::SeqCst);
        tokio::time::sleep(Duration::from_millis(1)).await;
        let request_deadline = Duration::from_secs(8);
        let second = timeout(request_deadline, cache.get(stub.cluster.api(), Duration::ZERO)).await;
        assert!(Arc::ptr_eq(&second.unwrap().unwrap(), &first));
    }

    #[tokio::test]
    async fn the_last_catalog_stands_in_while_reads_fail_and_that_is_logged_once() {
        static IS_READY: AtomicBool = AtomicBool::new(false);
        let stub = Stub::start(|_, _| {
            if IS_READY.load(Ordering::SeqCst) {
                Reply::Json(json!({"items": []}))
            } else {
                Reply::Status(403, "starting")
            }
        })
        .await;
        let log = tempfile::NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt().json().with_writer(log.reopen().unwrap()).finish();
        let _logging = tracing::subscriber::set_default(subscriber);
        let cache = CatalogCache::default();
        let get_while_ready = async |is_ready: bool| {
            IS_READY.store(is_ready, Ordering::SeqCst);
            tokio::time::sleep(Duration::from_millis(1)).await;
            cache.get(stub.cluster.api(), Duration::ZERO).await
        };

        assert!(get_while_ready(false).await.is_err());
        let first = get_while_ready(true).await.unwrap();
        for _ in 0..3 {
            assert!(Arc::ptr_eq(&get_while_ready(false).await.unwrap(), &first));
        }
        for _ in 0..2 {
            assert!(!Arc::ptr_eq(&get_while_ready(true).await.unwrap(), &first));
        }

        let log = std::fs::read_to_string(log.path()).unwrap();
        let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let own_lines = lines.filter(|line| line["target"] == "wicket::cluster::catalog");
        let expected = [
            json!({
                "message": "could not read the catalog of kinds, so the last one stands in",
                "error": "the API server is not ready",
            }),
            json!({"message": "the catalog of kinds is current again"}),
        ];
        assert_eq!(Vec::from_iter(own_lines.map(|line| line["fields"].clone())), expected);
    }
}
