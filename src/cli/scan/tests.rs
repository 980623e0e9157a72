use serde_json::json;

use super::*;
use crate::cluster::stub::{Reply, Stub};

fn served(group: &str, version: &str, kind: &str, plural: &str) -> Served {
    Resource::namespaced(group, version, kind, plural).to_served()
}

#[test]
fn the_survey_lists_every_kind_but_events_and_those_of_a_silent_version() {
    let catalog = Catalog {
        kinds: vec![
            served("", "v1", "Secret", "secrets"),
            served("", "v1", "Event", "events"),
            served("events.k8s.io", "v1", "Event", "events"),
            served("example.com", "v2", "Widget", "widgets"),
            served("example.com", "v1", "Gear", "gears"),
        ],
        silent_versions: vec!["example.com/v2".into()],
    };
    let lists = lists_to_survey(&catalog, None);
    assert_eq!(Vec::from_iter(lists.iter().map(|list| list.resource.plural)), ["secrets", "gears"]);
}

#[tokio::test]
async fn a_server_without_aggregated_discovery_does_not_pass_for_an_empty_cluster() {
    let stub = Stub::start(|call, _| match call.target.trim_end_matches('?') {
        "/api" => Reply::Json(json!({"kind": "APIVersions", "versions": ["v1"]})),
        _ => Reply::Json(json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": []})),
    })
    .await;
    let error = read_catalog(&stub.cluster).await.unwrap_err();
    assert_eq!(error, "could not discover any kind: wicket needs Kubernetes 1.30 or later");
}
