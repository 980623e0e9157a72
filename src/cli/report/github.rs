//! The report as workflow commands, which GitHub Actions shows on the lines of a pull request.

use super::{Annotation, LineAndColumn, Report, ReportLevel};
use crate::formats::text::one_line;

pub fn render(report: &Report) -> String {
    report.annotations().map(command).chain([report.summary() + "\n"]).collect()
}

fn command(Annotation { rule, level, file, position, message }: Annotation<'_>) -> String {
    let name = match level {
        ReportLevel::Error => "error",
        ReportLevel::Warning => "warning",
        ReportLevel::Skipped | ReportLevel::Note => "notice",
    };
    let file = escaped(file).replace(':', "%3A").replace(',', "%2C");
    let position = match position {
        Some(LineAndColumn { line, column }) => format!(",line={line},col={column}"),
        None => String::new(),
    };
    format!("::{name} file={file}{position},title={rule}::{}\n", escaped(&message))
}

/// In a workflow command, a line break would end the command, and `%` starts an escape.
fn escaped(text: &str) -> String {
    one_line(text).replace('%', "%25")
}
