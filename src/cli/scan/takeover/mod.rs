//! `wicket scan --takeover`: what would change if wicket's webhooks replaced kruise-manager's.
//!
//! Each part reads the cluster and adds to a [`Preflight`]. An error fails the scan, and so does a part that could not
//! read what it needs.

mod coverage;
mod manager;
mod permissions;
mod webhooks;

use std::fmt::Display;

use serde_json::json;

use super::stand_in::Installation;
use crate::admission::{Decision, Finding, Request, Severity};
use crate::cli::PolicyArgs;
use crate::cli::input::ReportedRemark;
use crate::cli::report::{Judged, Report};
use crate::cluster::{Live, Lookup, Lookups, Query, Resource};
use crate::document::{Document, Path};
use crate::engine::Policy;
use crate::rules::release::detect;
use crate::rules::resources::CRD;
use crate::rules::{Family, Installed};

struct Preflight<'p> {
    installation: &'p Installation,
    /// As it will be after the switch.
    policy: &'p Policy,
    cluster: &'p Live,
    report: Report,
}

/// The object that a finding is about.
#[derive(Clone, Copy)]
struct Subject<'s> {
    resource: Resource<'s>,
    namespace: &'s str,
    name: &'s str,
}

const RELEASE: &str = "takeover/release";

/// Gives the policy as it will be after the switch, and all that is found but stored objects.
pub async fn run(
    settings: &PolicyArgs,
    installation: &Installation,
    cluster: &Live,
) -> Result<(Policy, Report), String> {
    let policy = settings.policy(Some(installation.namespace.clone()))?;
    let installed = detect(cluster).await;
    let detected = installed.as_ref().ok().and_then(Installed::release);
    let policy = policy.enforcing(Family::Kruise).in_release(settings.kruise_version.or(detected).unwrap_or_default());
    let mut preflight = Preflight {
        installation,
        policy: &policy,
        cluster,
        report: Report { findings_decide: true, ..Report::default() },
    };
    let outcomes = [
        ("Kruise's release", installed.map(|installed| preflight.check_release(&installed))),
        ("kruise-manager", manager::check(&mut preflight).await),
        ("the webhooks", webhooks::check(&mut preflight).await),
        ("wicket's permissions", permissions::check(&mut preflight).await),
    ];
    let mut report = preflight.report;
    for (part, outcome) in outcomes {
        if let Err(error) = outcome {
            report.errors.push(ReportedRemark { file: part.into(), line: None, message: error.to_string() });
        }
    }
    Ok((policy, report))
}

impl Preflight<'_> {
    fn check_release(&mut self, installed: &Installed) {
        let applied = self.policy.settings.gates.release();
        let finding = match installed {
            Installed::Known(release) if *release == applied => note(RELEASE, installed),
            Installed::Known(_) => {
                error(RELEASE, format_args!("{installed}, and --kruise-version says {applied}"), "leave the flag out")
            }
            Installed::Nothing => error(RELEASE, installed, "check the kubeconfig's context"),
            Installed::Older => Finding::new(RELEASE, Severity::Error, Path::default(), installed),
            Installed::Newer(_) => error(RELEASE, installed, "upgrade wicket first"),
        };
        self.add(Subject { resource: CRD, namespace: "", name: "*.kruise.io" }, finding);
    }

    /// Every object of a kind, in one namespace or in all.
    async fn list(&self, resource: Resource<'_>, namespace: Option<&str>) -> Lookup<Vec<Document>> {
        let query = Query { namespace, ..Query::default() };
        Lookups::new(self.cluster, false).find(resource, query, usize::MAX, |object| Some(object.clone())).await
    }

    fn add(&mut self, Subject { resource, namespace, name }: Subject<'_>, finding: Finding) {
        let metadata = json!({"namespace": namespace, "name": name});
        let object = json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": metadata});
        let request = Request::for_change(Document::from_value(&object).ok(), None);
        let mut decision = Decision::default();
        decision.add(finding);
        let file = format!("{resource}/{namespace}/{name}").replace("//", "/");
        self.report.results.push(Judged::new(&file, &request, &decision, |_| None));
    }
}

/// Something that stands in the way of the switch.
fn error(id: &'static str, problem: impl Display, remedy: impl Display) -> Finding {
    Finding { remedy: Some(remedy.to_string()), ..Finding::new(id, Severity::Error, Path::default(), problem) }
}

fn warning(id: &'static str, problem: impl Display) -> Finding {
    Finding::new(id, Severity::Warning, Path::default(), problem)
}

/// A report shows what was only audited as a note.
fn note(id: &'static str, fact: impl Display) -> Finding {
    Finding::new(id, Severity::Audited, Path::default(), fact)
}
