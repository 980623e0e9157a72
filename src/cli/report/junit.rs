//! The report as JUnit XML: a suite for each file, and a test for each object.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Judged, Report, ReportLevel, ReportedFinding};
use crate::formats::text::one_line;

pub fn render(report: &Report, is_strict: bool) -> Result<String, quick_junit::SerializeError> {
    let errors = report.errors.iter().map(|error| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(xml_line(&error.to_string()));
        (error.file.as_str(), TestCase::new("unreadable", status))
    });
    let notes = report.notes.iter().map(|note| {
        let mut status = TestCaseStatus::skipped();
        status.set_message(xml_line(&note.to_string()));
        (note.file.as_str(), TestCase::new("passed over", status))
    });
    let results = report.results.iter().map(|judged| (judged.file_under_review(), case(judged, is_strict)));
    let mut suites: BTreeMap<&str, TestSuite> = BTreeMap::new();
    for (file, mut case) in errors.chain(notes).chain(results) {
        case.set_classname(xml_line(file));
        suites.entry(file).or_insert_with(|| TestSuite::new(xml_line(file))).add_test_case(case);
    }
    quick_junit::Report::new("wicket").add_test_suites(suites.into_values()).to_string()
}

fn case(judged: &Judged, is_strict: bool) -> TestCase {
    let lines = Vec::from_iter(judged.findings.iter().map(|finding| describe(judged, finding))).join("\n");
    let first_at = |level: ReportLevel| judged.findings.iter().find(|finding| finding.severity == level);
    let has_failed = judged.fails(is_strict);
    let mut status = if judged.checked { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
    if has_failed && let Some(worst) = first_at(ReportLevel::Error).or_else(|| first_at(ReportLevel::Warning)) {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(worst.rule).set_message(describe(judged, worst)).set_description(lines.as_str());
    }
    let mut case = TestCase::new(xml_line(&judged.to_string()), status);
    if !has_failed && !lines.is_empty() {
        case.set_system_out(lines);
    }
    case
}

/// One finding on one line, like `line 7: spec.replicas: must be at least 0 [kubernetes/deployment]`.
fn describe(judged: &Judged, finding: &ReportedFinding) -> String {
    let prefix = match finding.line {
        Some(line) if judged.pointed_at.is_none() => format!("line {line}: "),
        _ => String::new(),
    };
    xml_line(&format!("{prefix}{} [{}]", finding.at_path(&finding.message), finding.rule))
}

/// `text` on one line, with the characters escaped that XML cannot hold: control characters, U+FFFE and U+FFFF.
fn xml_line(text: &str) -> String {
    one_line(text).replace('\u{fffe}', r"\u{fffe}").replace('\u{ffff}', r"\u{ffff}")
}
