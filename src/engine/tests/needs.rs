//! RBAC derives from each rule's `needs`, so a lookup that they do not declare would be forbidden in a cluster.

use std::sync::Mutex;

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::examples::Example;
use crate::cluster::{
    Cluster, Index, Lookup, Page, Query, Resource, ResourceName, Served, Snapshot, StatusWrite, Watch,
};
use crate::document::Document;
use crate::engine::Policy;
use crate::engine::rehearsal::Rehearsal;
use crate::registration::rbac::permissions;
use crate::rules::{self, resources};

/// Notes the verb and the resource of each lookup.
struct Recorder<'s> {
    objects: &'s Snapshot,
    lookups: Mutex<Vec<(&'static str, ResourceName)>>,
}

impl Recorder<'_> {
    fn note(&self, verb: &'static str, resource: Resource<'_>) -> &Snapshot {
        self.lookups.lock().unwrap().push((verb, ResourceName::of(resource)));
        self.objects
    }
}

impl Cluster for Recorder<'_> {
    fn read_index(&self, watch: &Watch, read: &mut dyn FnMut(&dyn Index)) -> Lookup<()> {
        self.note("watch", watch.resource).read_index(watch, read)
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn get<'a>(
        &'a self,
        kind: Resource<'a>,
        namespace: &'a str,
        name: &'a str,
    ) -> BoxFuture<'a, Lookup<Option<Document>>> {
        self.note("get", kind).get(kind, namespace, name)
    }

    fn list<'a>(&'a self, kind: Resource<'a>, query: Query<'a>, page: Option<&'a str>) -> BoxFuture<'a, Lookup<Page>> {
        self.note("list", kind).list(kind, query, page)
    }

    fn discover<'a>(&'a self, api_version: &'a str, kind: &'a str) -> BoxFuture<'a, Lookup<Option<Served>>> {
        self.objects.discover(api_version, kind)
    }

    fn update_status<'a>(&'a self, kind: Resource<'a>, object: &'a Value) -> BoxFuture<'a, Lookup<StatusWrite>> {
        self.objects.update_status(kind, object)
    }
}

#[tokio::test]
async fn on_its_examples_each_rule_looks_up_only_what_it_declares() {
    let mut undeclared = Vec::new();
    let mut lookups = 0;
    for rule in rules::table().filter(|rule| !rule.family().is_files_only()) {
        for text in [rule.examples.bad, rule.examples.good] {
            let example = Example::read(rule, text).await;
            let settings = &example.policy.settings;
            let alone = Policy::of_rules(
                [rule].into_iter(),
                example.policy.config.clone(),
                settings.gates,
                settings.own_namespace.clone(),
            );
            let recorder = Recorder { objects: &example.cluster, lookups: Mutex::default() };
            example.play(Rehearsal::new(&alone, &recorder)).await;

            let granted = permissions(&alone, "wicket");
            // The user grants the kinds that wicket does not know, such as those of a CRD that is being deleted.
            for (verb, kind) in
                recorder.lookups.into_inner().unwrap().into_iter().filter(|(_, kind)| resources::named(kind).is_some())
            {
                lookups += 1;
                if !granted.iter().any(|it| (it.verb, &it.group, &it.resource) == (verb, &kind.group, &kind.plural)) {
                    undeclared.push(format!("{}: {verb} {kind}", rule.id));
                }
            }
        }
    }
    assert_eq!(undeclared, [""; 0]);
    assert!(lookups > 100, "{lookups}");
}
