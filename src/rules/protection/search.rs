//! Lists kinds, and finds the protected objects among them.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};

use super::LABEL;
use super::inquiry::Inquiry;
use super::kinds::reads_spec_of;
use super::obstacle::Obstacles;
use super::ownership::Cascade;
use super::search_plan::SearchPlan;
use super::subject::Subject;
use crate::cluster::{Lookup, LookupError, Query, Resource, ResourceName};
use crate::formats::selector::Selector;

/// How many lists one request has open at a time.
const CONCURRENT_LISTS: usize = 8;

/// A search for obstacles among the objects that one delete would take along.
#[derive(Clone, Copy)]
pub struct ObstacleSearch<'s, 'a> {
    pub inquiry: &'s Inquiry<'a>,
    /// The namespace to search, or `None` to search all of them.
    pub namespace: Option<&'s str>,
    /// Which objects go with the owner that is deleted. It is `None` in the delete of a holder, which takes all of its
    /// objects.
    pub cascade: Option<&'s Cascade<'a>>,
}

/// What the search of all the kinds of a plan found.
#[derive(Default)]
pub struct Found<'a> {
    pub obstacles: Obstacles<'a>,
    /// The kinds that were listed. For these, what is remembered does not count.
    pub listed: HashSet<ResourceName>,
    /// The first failure that leaves the answer unknown.
    pub failure: Option<LookupError>,
    /// The first failure that is only a warning: to discover kinds, to find or list one that is not required, or to be
    /// allowed the lists that find volumes.
    pub tolerated_failure: Option<LookupError>,
}

/// What the search of one kind found. The obstacles are kept even if it then failed: an unlock passes over a failure,
/// but not over what was found before it.
pub struct FoundInKind<'a> {
    pub obstacles: Obstacles<'a>,
    /// The failure that cut the search short, if there was one.
    pub completion: Lookup<()>,
}

impl<'a> ObstacleSearch<'_, 'a> {
    /// Searches the kinds of `plan`, several at a time, until it has more obstacles than a denial names.
    pub async fn run(self, plan: SearchPlan) -> Found<'a> {
        let mut found = Found { failure: plan.failure, tolerated_failure: plan.tolerated_failure, ..Found::default() };
        let searches = Vec::from_iter(plan.kinds.iter().map(|planned| self.in_kind(planned.kind.resource())));
        // `buffered` gives the results in the order of the plan.
        let mut results = stream::iter(searches).buffered(CONCURRENT_LISTS);
        for planned in &plan.kinds {
            if found.obstacles.is_full() {
                break;
            }
            let Some(FoundInKind { obstacles, completion }) = results.next().await else { break };
            found.obstacles.merge(obstacles);
            match completion {
                Ok(()) => {
                    found.listed.insert(ResourceName::of(planned.kind.resource()));
                }
                Err(error) if planned.is_required => {
                    found.failure.get_or_insert(error);
                }
                Err(error) => {
                    found.tolerated_failure.get_or_insert(error);
                }
            }
        }
        found
    }

    pub async fn in_kind(self, resource: Resource<'_>) -> FoundInKind<'a> {
        let mut obstacles = Obstacles::default();
        let completion = self.list(resource, &mut obstacles).await;
        FoundInKind { obstacles, completion }
    }

    /// Lists `resource` once for each of its selectors, and adds the obstacles among the objects.
    async fn list(self, resource: Resource<'_>, obstacles: &mut Obstacles<'a>) -> Lookup<()> {
        let metadata_only = !reads_spec_of(resource);
        for selector in self.selectors(resource) {
            let query = Query { namespace: self.namespace, labels: Some(&selector), fields: None, metadata_only };
            let mut pages = self.inquiry.cx.cluster.pages(resource, query);
            while !obstacles.is_full()
                && let Some(objects) = pages.next().await?
            {
                for object in &objects {
                    self.examine(Subject::new(resource, object), obstacles).await?;
                }
            }
        }
        Ok(())
    }

    /// The label's selector, and then those of the policies that name `resource`. The label comes first, since no
    /// unlock of a holder covers it.
    pub fn selectors(self, resource: Resource<'_>) -> Vec<Selector> {
        let mut selectors = vec![Selector::having(LABEL)];
        for policy in &self.inquiry.options.policies {
            if policy.resources.iter().any(|name| name.is(resource)) && !selectors.contains(&policy.selector) {
                selectors.push(policy.selector.clone());
            }
        }
        selectors
    }

    /// Adds what protects `subject`, if the delete would take it along.
    async fn examine(self, subject: Subject<'_>, obstacles: &mut Obstacles<'a>) -> Lookup<()> {
        if obstacles.is_full() || subject.is_disposable(self.inquiry.options) || !self.takes(subject).await? {
            return Ok(());
        }
        for mut obstacle in self.inquiry.obstacles(subject).await? {
            if self.namespace.is_none() {
                obstacle.address = obstacle.address.titled_with_namespace();
            }
            obstacles.add(obstacle, self.inquiry.cx);
        }
        Ok(())
    }

    /// Whether the delete would take `subject` along.
    pub async fn takes(self, subject: Subject<'_>) -> Lookup<bool> {
        if subject.metadata().is_being_deleted() {
            return Ok(false);
        }
        match self.cascade {
            Some(cascade) => cascade.takes(subject).await,
            None => Ok(true),
        }
    }
}
