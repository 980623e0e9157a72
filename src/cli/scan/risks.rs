//! `wicket scan --at-risk`: ranks what one delete can destroy, and writes the policies that would cover it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use super::{path_in_report, request_for};
use crate::admission::{Decision, Finding, Outcome, Request, Severity};
use crate::cluster::{Cluster, LookupError, Lookups, ObjectRef, Resource, is_built_in_group};
use crate::document::{Document, Path};
use crate::engine::Policy;
use crate::engine::rehearsal::Rehearsal;
use crate::formats::text::{counted, quoted};
use crate::rules::protection::{self, AT_RISK};
use crate::rules::resources::{CRD, NAMESPACE, PERSISTENT_VOLUME_CLAIM};

/// How many namespaces, and how many CRDs, the report names.
const TOP: usize = 5;
/// How many namespaces, and how many CRDs, are put to the rules, largest first, to find those that are not protected.
const MAX_TRIED: usize = 50;
/// With claims in more namespaces than this, the suggested policy covers them all.
const MAX_NAMED_NAMESPACES: usize = 10;

/// What the survey has found so far.
#[derive(Default)]
pub struct Risks {
    /// Whether the scan is of one namespace, so that its user may be unable to read anything cluster-wide.
    is_of_one_namespace: bool,
    /// The claims whose deletion destroys a volume.
    claims: Vec<Risk>,
    /// What those claims add up to in each namespace.
    namespaces: BTreeMap<String, Loss>,
    /// How many objects each CRD has.
    crds: BTreeMap<String, usize>,
}

/// One entry of the report.
pub struct Risk {
    pub resource: Resource<'static>,
    pub request: Request,
    pub decision: Decision,
    /// The size of the volume that goes with a claim. It is 0 for a namespace or a CRD, which are ranked apart.
    bytes: i128,
}

pub struct Ranking {
    /// The entries of the report, in order.
    pub risks: Vec<Risk>,
    pub failures: Vec<Failure>,
    /// The `protect:` block that would cover them, if there are any.
    pub protect_block: Option<String>,
}

/// A namespace or a CRD that could not be ranked, because a lookup failed.
pub struct Failure {
    /// Its path in the report.
    pub holder: String,
    pub cause: String,
}

/// The volumes that go with a namespace. The greater loss is the one with more bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Loss {
    bytes: i128,
    volumes: usize,
}

impl Risks {
    pub fn new(is_of_one_namespace: bool) -> Self {
        Self { is_of_one_namespace, ..Self::default() }
    }

    pub fn count_object(&mut self, resource: Resource<'_>) {
        if !is_built_in_group(resource.group) {
            *self.crds.entry(resource.to_string()).or_default() += 1;
        }
    }

    /// Adds a claim whose deletion destroys a volume. `decision` holds what the survey of risks said of it.
    pub async fn add_claim(&mut self, request: Request, decision: Decision, cluster: &dyn Cluster) {
        let Some(claim) = request.subject() else { return };
        let bytes = protection::bytes_destroyed_with(claim, Lookups::read_only(cluster)).await;
        let loss = self.namespaces.entry(request.namespace.clone()).or_default();
        loss.bytes = loss.bytes.saturating_add(bytes);
        loss.volumes += 1;
        self.claims.push(Risk { resource: PERSISTENT_VOLUME_CLAIM, request, decision, bytes });
    }

    /// Puts the claims first, then the namespaces and then the CRDs, each from the greatest loss down.
    pub async fn rank(mut self, policy: &Policy, cluster: &dyn Cluster) -> Ranking {
        self.claims.sort_by_key(|claim| Reverse(claim.bytes));
        let describe = |loss: Loss| format!("{} with {}", counted(loss.volumes, "volume"), in_binary_units(loss.bytes));
        let mut search =
            HolderSearch { policy, cluster, is_of_one_namespace: self.is_of_one_namespace, failures: Vec::new() };
        let namespaces = search.largest_deletable(NAMESPACE, &self.namespaces, describe).await;
        let crds = search.largest_deletable(CRD, &self.crds, |count| counted(count, "object")).await;
        let protect_block = protect_block(&Vec::from_iter(self.namespaces.keys()), !crds.is_empty());
        let risks = self.claims.into_iter().chain(namespaces).chain(crds).collect();
        Ranking { risks, failures: search.failures, protect_block }
    }
}

/// Puts the deletion of namespaces and CRDs to the rules.
struct HolderSearch<'s> {
    policy: &'s Policy,
    cluster: &'s dyn Cluster,
    is_of_one_namespace: bool,
    failures: Vec<Failure>,
}

impl HolderSearch<'_> {
    /// The holders with the greatest `losses` whose deletion the rules would allow.
    async fn largest_deletable<L: Copy + Ord>(
        &mut self,
        resource: Resource<'static>,
        losses: &BTreeMap<String, L>,
        describe: impl Fn(L) -> String,
    ) -> Vec<Risk> {
        let mut largest_first = Vec::from_iter(losses);
        largest_first.sort_by_key(|(_, loss)| Reverse(**loss));
        let mut risks = Vec::new();
        for (name, loss) in largest_first.into_iter().take(MAX_TRIED) {
            let holder = match self.get_if_deletable(resource, name).await {
                Ok(Some(holder)) => holder,
                Ok(None) => continue,
                Err(cause) => {
                    let holder = path_in_report(ObjectRef { resource, namespace: "", name });
                    self.failures.push(Failure { holder, cause });
                    continue;
                }
            };
            let problem = format!("one delete of {} {} destroys {}", resource.kind, quoted(name), describe(*loss));
            let mut decision = Decision::default();
            decision.add(Finding::new(AT_RISK.id, Severity::Warning, Path::default(), problem));
            risks.push(Risk { resource, request: request_for(resource, holder), decision, bytes: 0 });
            if risks.len() == TOP {
                break;
            }
        }
        risks
    }

    /// The holder, if it exists and the rules would allow its deletion.
    async fn get_if_deletable(&self, resource: Resource<'_>, name: &str) -> Result<Option<Document>, String> {
        let holder = match self.cluster.get(resource, "", name).await {
            Ok(Some(holder)) => holder,
            Ok(None) => return Ok(None),
            // Whoever may read only what is in a namespace can still scan that.
            Err(LookupError::Forbidden { .. }) if self.is_of_one_namespace => return Ok(None),
            Err(error) => return Err(error.to_string()),
        };
        let mut request = Request::for_change(None, Some(holder.clone()));
        let decision = Rehearsal::new(self.policy, self.cluster).play(&mut request).await;
        let Some(error) = decision.with(Severity::Error).next() else { return Ok(Some(holder)) };
        // A rule whose lookup failed denies too, which does not show that the holder is protected.
        let has_outcome = |outcome| decision.verdicts.iter().any(|verdict| verdict.outcome == outcome);
        if has_outcome(Outcome::Failed) && !has_outcome(Outcome::Denied) {
            return Err(error.problem.clone());
        }
        Ok(None)
    }
}

fn protect_block(namespaces: &[&String], has_crds: bool) -> Option<String> {
    if namespaces.is_empty() && !has_crds {
        return None;
    }
    let mut block = String::from("protect:\n");
    if !namespaces.is_empty() {
        _ = writeln!(block, "  - name: data-at-risk\n    resources: [{PERSISTENT_VOLUME_CLAIM}]");
    }
    if (1..=MAX_NAMED_NAMESPACES).contains(&namespaces.len()) {
        // The names are in quotes, since YAML reads a namespace named `no` or `123` as no string.
        let term = format!("{{key: kubernetes.io/metadata.name, operator: In, values: {namespaces:?}}}");
        _ = writeln!(block, "    namespaceSelector:\n      matchExpressions:\n        - {term}");
    }
    if has_crds {
        _ = writeln!(block, "  - name: definitions-at-risk\n    resources: [{CRD}]");
    }
    Some(block)
}

fn in_binary_units(bytes: i128) -> String {
    let units = [("Pi", 50), ("Ti", 40), ("Gi", 30), ("Mi", 20), ("Ki", 10)];
    match units.into_iter().find(|(_, shift)| bytes >> shift > 0) {
        Some((unit, shift)) => format!("{:.1}{unit}", bytes as f64 / f64::powi(2.0, shift)),
        None => format!("{bytes} bytes"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn the_suggested_block_is_a_configuration() {
        let many = Vec::from_iter((0..=MAX_NAMED_NAMESPACES).map(|number| number.to_string()));
        let policies = |names: &[String]| {
            Config::parse(protect_block(&Vec::from_iter(names), true).unwrap().as_bytes()).unwrap().protect.0
        };
        assert_eq!(policies(&many[..2])[0].namespaces.to_string(), "kubernetes.io/metadata.name in (0,1)");
        assert!(policies(&many)[0].namespaces.is_empty());
        assert_eq!(policies(&[]).len(), 1);
        assert_eq!(in_binary_units(3 << 29), "1.5Gi");
    }
}
