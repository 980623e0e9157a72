//! The report as JUnit XML: a suite for each file, and a test for each object.

use std::collections::BTreeMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Judged, Level, Report};

pub fn render(report: &Report, is_strict: bool) -> Result<String, String> {
    let errors = report.errors.iter().map(|error| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(error.to_string());
        (&error.file, TestCase::new("unreadable", status))
    });
    let mut suites: BTreeMap<&String, TestSuite> = BTreeMap::new();
    for (file, mut case) in errors.chain(report.results.iter().map(|judged| (&judged.file, case(judged, is_strict)))) {
        case.set_classname(file.as_str());
        suites.entry(file).or_insert_with(|| TestSuite::new(file.as_str())).add_test_case(case);
    }
    quick_junit::Report::new("wicket")
        .add_test_suites(suites.into_values())
        .to_string()
        .map_err(|error| error.to_string())
}

fn case(judged: &Judged, is_strict: bool) -> TestCase {
    let line = |entry: &super::Entry| {
        let place = entry.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        format!("{place}{} [{}]", entry.at_path(&entry.message), entry.rule)
    };
    let lines = Vec::from_iter(judged.findings.iter().map(line)).join("\n");
    let first = [Level::Error, Level::Warning]
        .iter()
        .find_map(|level| judged.findings.iter().find(|entry| entry.severity == *level));
    let mut status = if judged.is_checked() { TestCaseStatus::success() } else { TestCaseStatus::skipped() };
    if let Some(first) = first.filter(|_| judged.fails(is_strict)) {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(first.rule).set_message(line(first)).set_description(lines.as_str());
    }
    let mut case = TestCase::new(judged.to_string(), status);
    if !(lines.is_empty() || judged.fails(is_strict)) {
        case.set_system_out(lines);
    }
    case
}
