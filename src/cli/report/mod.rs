//! What `check` and `scan` found, and the formats that they print it in.
//!
//! A [`Report`] has one [`Judged`] for each object, which holds that object's findings. Each format is a function of
//! the report.

pub mod about_files;
mod github;
mod junit;
mod sarif;
mod text;

use std::fmt::{self, Display};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::input::{ReportedRemark, TextPlace};
use super::{COULD_NOT_FINISH, Exit, complain, print};
use crate::admission::{Decision, Finding, Operation, Request, Severity};
use crate::document::Step;
use crate::formats::text::{counted, one_line, shortened};

#[derive(Args)]
pub struct OutputArgs {
    /// The format of the report
    #[arg(long, short, value_name = "FORMAT", default_value = "text")]
    output: ReportFormat,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ReportFormat {
    Text,
    Json,
    Sarif,
    Junit,
    Github,
}

/// All that one run found. Its JSON is what `--output json` prints, and programs depend on every key.
#[derive(Default, Serialize)]
pub struct Report {
    pub results: Vec<Judged>,
    /// What could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<ReportedRemark>,
    /// From `scan --at-risk`: the policies, in YAML, that would cover what it found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protect: Option<String>,
    /// The files that were passed over, and those of the old tree that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<ReportedRemark>,
    /// How many documents were not Kubernetes objects, and how many files were passed over.
    #[serde(skip)]
    pub skipped_inputs: usize,
    /// Whether a failing object gives exit status 1 even if something could not be read.
    #[serde(skip)]
    pub findings_decide: bool,
}

/// The result for one object.
#[derive(Serialize)]
pub struct Judged {
    file: String,
    /// The template that Helm rendered it from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    kind: String,
    namespace: String,
    name: String,
    /// What the change does to the object, or `None` if it is gone from the files and stays in the cluster.
    operation: Option<Operation>,
    /// Whether a rule that knows its kind has judged it.
    pub checked: bool,
    allowed: bool,
    findings: Vec<ReportedFinding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The file that a reviewer would change, if that is not `file`. The findings' lines are not lines of it.
    #[serde(skip)]
    pointed_at: Option<String>,
}

/// A finding or a remark on a file, as the formats for pull requests show it.
struct Annotation<'r> {
    rule: &'static str,
    level: ReportLevel,
    file: &'r str,
    position: Option<LineAndColumn>,
    message: String,
}

#[derive(Clone, Copy)]
struct LineAndColumn {
    line: usize,
    column: usize,
}

/// A finding as a report holds it.
#[derive(Serialize)]
struct ReportedFinding {
    rule: &'static str,
    severity: ReportLevel,
    path: String,
    /// The problem and its remedy.
    message: String,
    line: Option<usize>,
    #[serde(skip)]
    problem: String,
    #[serde(skip)]
    remedy: Option<String>,
    #[serde(skip)]
    place: Option<TextPlace>,
}

/// A finding's severity in a report, where audited and exempted findings are notes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReportLevel {
    Error,
    Warning,
    Skipped,
    Note,
}

impl OutputArgs {
    /// Prints `report`, and returns the exit status that it calls for.
    pub fn emit(&self, report: &Report) -> Exit {
        let rendered = match self.output {
            ReportFormat::Text => text::render(report),
            ReportFormat::Json => format!("{:#}\n", serde_json::json!(report)),
            ReportFormat::Sarif => format!("{:#}\n", sarif::render(report)),
            ReportFormat::Junit => junit::render(report, self.strict).map_err(|error| error.to_string())?,
            ReportFormat::Github => github::render(report),
        };
        print(&rendered)?;
        if self.output != ReportFormat::Text {
            for error in &report.errors {
                complain(&error.to_string());
            }
        }
        let has_failed = report.results.iter().any(|judged| judged.fails(self.strict));
        let is_decided = report.errors.is_empty() || has_failed && report.findings_decide;
        if !is_decided {
            return Ok(ExitCode::from(COULD_NOT_FINISH));
        }
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

impl Report {
    /// The errors, then the notes, then the findings.
    fn annotations(&self) -> impl Iterator<Item = Annotation<'_>> {
        let errors = self
            .errors
            .iter()
            .map(|error| Annotation::of_remark(about_files::UNREADABLE.id, ReportLevel::Error, error));
        let notes =
            self.notes.iter().map(|note| Annotation::of_remark(about_files::PASSED_OVER.id, ReportLevel::Note, note));
        let findings = self
            .results
            .iter()
            .flat_map(|judged| judged.findings.iter().map(move |finding| Annotation::of_finding(judged, finding)));
        errors.chain(notes).chain(findings)
    }

    fn summary(&self) -> String {
        let checked = self.results.iter().filter(|judged| judged.checked).count();
        let denied = self.results.iter().filter(|judged| !judged.allowed).count();
        let skipped = self.results.len() - checked + self.skipped_inputs;
        let objects = counted(checked, "object");
        let warnings = counted(self.count_findings(ReportLevel::Warning), "warning");
        let mut summary = format!("{objects} checked, {skipped} skipped: {denied} denied, {warnings}");
        let skipped_rules = self.count_findings(ReportLevel::Skipped);
        if skipped_rules > 0 {
            summary += &format!(", {} skipped", counted(skipped_rules, "rule"));
        }
        if !self.errors.is_empty() {
            summary += &format!(", {} unreadable", counted(self.errors.len(), "input"));
        }
        summary
    }

    fn count_findings(&self, level: ReportLevel) -> usize {
        self.results.iter().flat_map(|judged| &judged.findings).filter(|finding| finding.severity == level).count()
    }
}

impl<'r> Annotation<'r> {
    fn of_remark(rule: &'static str, level: ReportLevel, remark: &'r ReportedRemark) -> Self {
        Self {
            rule,
            level,
            file: remark.file.trim_start_matches("./"),
            position: remark.line.map(|line| LineAndColumn { line, column: 1 }),
            message: remark.message.clone(),
        }
    }

    fn of_finding(judged: &'r Judged, finding: &ReportedFinding) -> Self {
        let file = judged.file_under_review();
        let position = match finding.place {
            Some(TextPlace { line, column, .. }) if judged.pointed_at.is_none() => Some(LineAndColumn { line, column }),
            _ => None,
        };
        let rendered_from = match &judged.source {
            Some(template) if template != file => format!(" (rendered from {template})"),
            _ => String::new(),
        };
        Self {
            rule: finding.rule,
            level: finding.severity,
            file: file.trim_start_matches("./"),
            position,
            message: format!("{judged}: {}{rendered_from}", finding.at_path(&finding.message)),
        }
    }
}

impl Judged {
    /// The result of `decision`. `locate` finds where a field stands in `file`.
    pub fn new(
        file: &str,
        request: &Request,
        decision: &Decision,
        locate: impl Fn(&[Step]) -> Option<TextPlace>,
    ) -> Self {
        let findings = decision.findings.iter().map(|finding| ReportedFinding::new(finding, locate(&finding.path.0)));
        let mut judged = Self {
            file: file.into(),
            kind: request.kind.kind.clone(),
            namespace: request.namespace.clone(),
            name: request.object_name().into(),
            allowed: decision.is_allowed(),
            findings: findings.collect(),
            diff: None,
            source: None,
            operation: Some(request.operation),
            checked: decision.is_judged || !decision.is_allowed(),
            pointed_at: None,
        };
        if decision.unlisted > 0
            && let Some(last) = decision.with(Severity::Error).last()
        {
            judged.note(last.rule, "", format!("and {} more errors", decision.unlisted));
        }
        judged
    }

    /// Adds what a second look at the same object found.
    pub fn merge(&mut self, other: Self) {
        self.allowed &= other.allowed;
        self.checked |= other.checked;
        self.findings.extend(other.findings);
    }

    /// Adds a note that no decision holds.
    pub fn note(&mut self, rule: &'static str, path: &str, message: String) {
        let problem = message.clone();
        let path = path.to_owned();
        self.findings.push(ReportedFinding {
            rule,
            severity: ReportLevel::Note,
            path,
            message,
            line: None,
            problem,
            remedy: None,
            place: None,
        });
    }

    /// Makes the formats for pull requests name `file`, with no line.
    pub fn point_at(&mut self, file: String) {
        self.pointed_at = Some(file);
    }

    /// Says that the object is gone from the files, and that nothing will delete it.
    pub fn mark_as_kept(&mut self) {
        self.operation = None;
    }

    fn file_under_review(&self) -> &str {
        self.pointed_at.as_ref().unwrap_or(&self.file)
    }

    fn fails(&self, is_strict: bool) -> bool {
        !self.allowed || is_strict && self.findings.iter().any(|finding| finding.severity == ReportLevel::Warning)
    }
}

/// `CloneSet shop/web`, on one line, with the operation unless it is a create.
impl Display for Judged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An object with no namespace is shown without the slash.
        let name = format!("{} {}/{}", self.kind, self.namespace, self.name).replace(" /", " ");
        let operation = match self.operation {
            Some(Operation::Update) => " (updated)",
            Some(Operation::Delete) => " (deleted)",
            _ => "",
        };
        write!(f, "{}{operation}", one_line(&shortened(name.trim_end(), 400)))
    }
}

impl ReportedFinding {
    fn new(finding: &Finding, place: Option<TextPlace>) -> Self {
        let severity = match finding.severity {
            Severity::Error => ReportLevel::Error,
            Severity::Warning => ReportLevel::Warning,
            Severity::Skipped => ReportLevel::Skipped,
            Severity::Audited | Severity::Exempted | Severity::Note => ReportLevel::Note,
        };
        Self {
            rule: finding.rule,
            severity,
            path: finding.path.to_string(),
            message: finding.message().to_string(),
            line: place.as_ref().map(|place| place.line),
            problem: finding.problem.clone(),
            remedy: finding.remedy.clone(),
            place,
        }
    }

    /// `text` after the path, on one line.
    fn at_path(&self, text: &str) -> String {
        one_line(&if self.path.is_empty() { text.into() } else { format!("{}: {text}", self.path) }).into_owned()
    }
}
