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

use super::path_in_report;
use super::stand_in::InstalledWicket;
use crate::admission::{Decision, Finding, Request, Severity};
use crate::cli::PolicyArgs;
use crate::cli::input::ReportedRemark;
use crate::cli::report::{Judged, Report};
use crate::cluster::{Live, Lookup, LookupError, Lookups, ObjectRef, Query, Resource};
use crate::document::{Document, Path};
use crate::engine::Policy;
use crate::rules::release::detect;
use crate::rules::resources::CRD;
use crate::rules::{Family, Installed};

/// The checks before the switch: what they read, and the report that they add to.
struct Preflight<'p> {
    installation: &'p InstalledWicket,
    /// The policy as it will be after the switch.
    policy: &'p Policy,
    cluster: &'p Live,
    report: Report,
}

const RELEASE: &str = "takeover/release";

/// Runs every part. Returns the policy as it will be after the switch, and the report, to which the scan goes on to add
/// what it finds in stored objects.
pub async fn run(
    settings: &PolicyArgs,
    installation: &InstalledWicket,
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
    match installed {
        Ok(installed) => preflight.check_release(&installed),
        Err(error) => preflight.fail("Kruise's release", &error),
    }
    if let Err(error) = manager::check(&mut preflight).await {
        preflight.fail("kruise-manager", &error);
    }
    if let Err(error) = webhooks::check(&mut preflight).await {
        preflight.fail("the webhooks", &error);
    }
    if let Err(error) = permissions::check(&mut preflight).await {
        preflight.fail("wicket's permissions", &error);
    }
    let report = preflight.report;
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
        self.add(ObjectRef { resource: CRD, namespace: "", name: "*.kruise.io" }, finding);
    }

    /// Every object of a kind, in one namespace or in all.
    async fn list(&self, resource: Resource<'_>, namespace: Option<&str>) -> Lookup<Vec<Document>> {
        let query = Query { namespace, ..Query::default() };
        Lookups::read_only(self.cluster).find(resource, query, usize::MAX, |object| Some(object.clone())).await
    }

    /// Notes that one part could not read what it needs.
    fn fail(&mut self, part: &str, error: &LookupError) {
        self.report.errors.push(ReportedRemark { file: part.into(), line: None, message: error.to_string() });
    }

    /// Adds a finding about one object to the report.
    fn add(&mut self, subject: ObjectRef<'_>, finding: Finding) {
        let ObjectRef { resource, namespace, name } = subject;
        let metadata = json!({"namespace": namespace, "name": name});
        let object = json!({"apiVersion": resource.api_version(), "kind": resource.kind, "metadata": metadata});
        let request = Request::for_change(Document::from_value(&object).ok(), None);
        let mut decision = Decision::default();
        decision.add(finding);
        self.report.results.push(Judged::new(&path_in_report(subject), &request, &decision, |_| None));
    }
}

/// Something that stands in the way of the switch.
fn error(id: &'static str, problem: impl Display, remedy: impl Display) -> Finding {
    Finding { remedy: Some(remedy.to_string()), ..Finding::new(id, Severity::Error, Path::default(), problem) }
}

fn warning(id: &'static str, problem: impl Display) -> Finding {
    Finding::new(id, Severity::Warning, Path::default(), problem)
}

/// A fact that needs no action.
fn note(id: &'static str, fact: impl Display) -> Finding {
    Finding::new(id, Severity::Note, Path::default(), fact)
}
