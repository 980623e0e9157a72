//! RBAC derives from each rule's `needs`, so a lookup that they do not declare would be forbidden in a cluster.

use super::examples::Example;
use crate::engine::Policy;
use crate::engine::rehearsal::Rehearsal;
use crate::registration::rbac::{Permission, permissions};
use crate::rules::{self, Rule, resources};
use crate::testing::{NotedRead, Restricted};

/// The policy of `example`, with no other rule than `rule`.
fn policy_of_one_rule(rule: &'static Rule, example: &Example) -> Policy {
    let Policy { config, settings, .. } = &example.policy;
    Policy::of_rules([rule].into_iter(), config.clone(), settings.gates, settings.own_namespace.clone())
}

fn covers(permission: &Permission, read: &NotedRead) -> bool {
    permission.verb == read.verb && permission.group == read.kind.group && permission.resource == read.kind.plural
}

#[tokio::test]
async fn on_its_examples_each_rule_looks_up_only_what_it_declares() {
    let mut undeclared = Vec::new();
    let mut reads = 0;
    for rule in rules::table().filter(|rule| !rule.family.is_files_only()) {
        for text in [rule.examples.bad, rule.examples.good] {
            let example = Example::read(rule, text).await;
            let policy = policy_of_one_rule(rule, &example);
            let cluster = Restricted::new(&example.cluster, |_| None);
            example.play(Rehearsal::new(&policy, &cluster)).await;

            let granted = permissions(&policy, "wicket");
            for read in cluster.into_reads() {
                // The user grants the kinds that wicket does not know, such as those of a CRD that is being deleted.
                if resources::named(&read.kind).is_none() {
                    continue;
                }
                reads += 1;
                if !granted.iter().any(|permission| covers(permission, &read)) {
                    undeclared.push(format!("{}: {} {}", rule.id, read.verb, read.kind));
                }
            }
        }
    }
    assert_eq!(undeclared, [""; 0]);
    assert!(reads > 100, "{reads}");
}
