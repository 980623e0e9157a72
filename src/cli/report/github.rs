//! The report as workflow commands, which GitHub Actions shows on the lines of a pull request.

use super::{Level, Report};
use crate::formats::text::one_line;

pub fn render(report: &Report) -> String {
    let errors = report
        .errors
        .iter()
        .map(|error| command("error", &error.file, error.line.map(|line| (line, 1)), "wicket", &error.message));
    let findings = report.entries().map(|(judged, entry)| {
        let name = match entry.severity {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Skipped | Level::Note => "notice",
        };
        let place = entry.place.as_ref().map(|place| (place.line, place.column));
        command(name, &judged.file, place, entry.rule, &format!("{judged}: {}", entry.at_path(&entry.message)))
    });
    errors.chain(findings).chain([report.summary() + "\n"]).collect()
}

fn command(name: &str, file: &str, place: Option<(usize, usize)>, title: &str, message: &str) -> String {
    let data = |text: &str| one_line(text).replace('%', "%25");
    let file = data(file.trim_start_matches("./")).replace(':', "%3A").replace(',', "%2C");
    let place = place.map(|(line, column)| format!(",line={line},col={column}")).unwrap_or_default();
    format!("::{name} file={file}{place},title={title}::{}\n", data(message))
}
