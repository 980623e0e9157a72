use serde_json::json;

use super::*;
use crate::cluster::stub::{Reply, Stub};
use crate::config::Config;
use crate::testing::{Restricted, World};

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

/// The errors of a scan whose every call is answered with `status`, once `step` has run.
async fn errors_after(status: u16, step: impl AsyncFnOnce(&mut Scanner<'_>)) -> Vec<ReportedRemark> {
    let stub = Stub::start(move |_, _| Reply::Status(status, "as the test says")).await;
    let installation = InstalledWicket { namespace: "wicket-system".into(), name: "wicket".into() };
    let mut scanner = Scanner {
        policy: &Policy::new(Config::default(), "".parse().unwrap(), None),
        cluster: &StandIn::new(&stub.cluster, installation),
        progress: ProgressBar::hidden(),
        report: Report::default(),
        seen: HashMap::new(),
        risks: Some(Risks::default()),
    };
    step(&mut scanner).await;
    scanner.report.errors
}

#[tokio::test]
async fn a_namespace_that_does_not_exist_does_not_pass_for_a_clean_one() {
    let errors = errors_after(404, async |scanner| scanner.survey_namespace("typo").await).await;
    assert_eq!(Vec::from_iter(errors.iter().map(|error| &error.message)), [r#"there is no namespace "typo""#]);
}

#[tokio::test]
async fn a_holder_that_cannot_be_read_does_not_pass_for_a_protected_one() {
    let rank = async |scanner: &mut Scanner<'_>| {
        let widgets = Resource::namespaced("example.com", "v1", "Widget", "widgets");
        scanner.risks.as_mut().unwrap().count_object(widgets);
        scanner.rank_risks().await;
    };
    let errors = errors_after(400, rank).await;
    let files = Vec::from_iter(errors.iter().map(|error| &error.file));
    assert_eq!(files, ["customresourcedefinitions.apiextensions.k8s.io/widgets.example.com"]);
    // A kind that an aggregated API serves has no CRD.
    assert!(errors_after(404, rank).await.is_empty());
}

#[tokio::test]
async fn a_crd_that_may_not_be_read_fails_only_a_scan_of_the_whole_cluster() {
    let World { policy, cluster } = World::new("", &[]);
    let forbidden = |resource: Resource<'_>| {
        Some(LookupError::Forbidden { verb: "get", resource: resource.to_string(), message: String::new() })
    };
    for (is_of_one_namespace, failures) in [(true, 0), (false, 1)] {
        let mut risks = Risks::new(is_of_one_namespace);
        risks.count_object(Resource::namespaced("example.com", "v1", "Widget", "widgets"));
        assert_eq!(risks.rank(&policy, &Restricted::new(&cluster, forbidden)).await.failures.len(), failures);
    }
}
