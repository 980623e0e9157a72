//! The report as a compiler would print it.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, DecorStyle, Style};
use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};

use super::{Judged, Report, ReportLevel, ReportedFinding};
use crate::cli::input::{ReportedRemark, TextPlace};
use crate::formats::text::one_line;

const ERROR: annotate_snippets::Level<'static> = annotate_snippets::Level::ERROR;
const WARNING: annotate_snippets::Level<'static> = annotate_snippets::Level::WARNING;
const NOTE: annotate_snippets::Level<'static> = annotate_snippets::Level::NOTE;
const HELP: annotate_snippets::Level<'static> = annotate_snippets::Level::HELP;

pub fn render(report: &Report) -> String {
    let renderer = Renderer::styled().decor_style(DecorStyle::Ascii);
    let mut out = String::new();
    for note in &report.notes {
        _ = writeln!(out, "{}\n", renderer.render(&[remark_group(NOTE, note)]));
    }
    for error in &report.errors {
        _ = writeln!(out, "{}\n", renderer.render(&[remark_group(ERROR, error)]));
    }
    for judged in &report.results {
        for finding in &judged.findings {
            _ = writeln!(out, "{}\n", renderer.render(&[finding_group(judged, finding)]));
        }
        if let Some(diff) = &judged.diff {
            let title = NOTE.with_name("diff").primary_title(judged.to_string());
            _ = writeln!(out, "{}", renderer.render(&[title.element(Origin::path(one_line(&judged.file)))]));
            for line in diff.lines() {
                // A style prints the escape that starts it, and with `#` the one that ends it.
                _ = writeln!(out, "{0}{1}{0:#}", colour(line), one_line(line));
            }
            out.push('\n');
        }
    }
    _ = writeln!(out, "{}", report.summary());
    if let Some(policies) = &report.protect {
        _ = write!(out, "\n# In wicket's configuration, this would cover what is at risk:\n{policies}");
    }
    out
}

fn remark_group<'r>(level: annotate_snippets::Level<'r>, remark: &'r ReportedRemark) -> Group<'r> {
    let mut origin = Origin::path(one_line(&remark.file));
    if let Some(line) = remark.line {
        origin = origin.line(line);
    }
    level.primary_title(one_line(&remark.message)).element(origin)
}

fn finding_group<'r>(judged: &'r Judged, finding: &'r ReportedFinding) -> Group<'r> {
    let level = match finding.severity {
        ReportLevel::Error => ERROR,
        ReportLevel::Warning => WARNING,
        ReportLevel::Skipped => NOTE.with_name("skipped"),
        ReportLevel::Note => NOTE,
    };
    let title = level.primary_title(finding.at_path(&finding.problem)).id(finding.rule);
    let file = one_line(&judged.file);
    let group = match &finding.place {
        Some(TextPlace { line, excerpt: Some(excerpt), .. }) => {
            let underline = AnnotationKind::Primary.span(excerpt.underlined.clone()).label(judged.to_string());
            title.element(Snippet::source(&excerpt.line).path(file).line_start(*line).annotation(underline))
        }
        Some(TextPlace { line, column, .. }) => {
            title.element(Origin::path(file).line(*line).char_column(*column)).element(NOTE.message(judged.to_string()))
        }
        // Where the file's name ends in the object's, as in `scan`, a note would only repeat it.
        None if judged.file.ends_with(&format!("/{}", judged.name)) => title.element(Origin::path(file)),
        None => title.element(Origin::path(file)).element(NOTE.message(judged.to_string())),
    };
    let source = judged.source.iter().map(|source| NOTE.message(format!("rendered from {}", one_line(source))));
    group.elements(source).elements(finding.remedy.iter().map(|remedy| HELP.message(one_line(remedy))))
}

fn colour(diff_line: &str) -> Style {
    match diff_line.chars().next() {
        Some('+') => AnsiColor::Green.on_default(),
        Some('-') => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}
