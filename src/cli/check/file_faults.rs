//! What is wrong with the way that an object is written, whatever the cluster says of it.

use crate::admission::{Finding, Severity};
use crate::cli::input::{Manifest, NO_BREAK_SPACE, OddKey, Oddity, Origin};
use crate::cli::report::about_files::{NO_BREAK_SPACE_IN_KEY, REPEATED_KEY, REPEATED_OBJECT};
use crate::document::{Path, Step};

/// The warnings about how `manifest` is written. `first` is an earlier object of the same name in its file.
pub fn of(manifest: &Manifest, first: Option<&Manifest>) -> Vec<Finding> {
    let mut faults = Vec::from_iter(manifest.odd_keys.iter().map(of_odd_key));
    if let Some(first) = first {
        let problem = "the file has this object twice, and only the last counts";
        let remedy = format!("rename it, or remove the one on line {}", first.origin.line().unwrap_or(1));
        faults.push(warning(REPEATED_OBJECT.id, &[], problem, remedy));
    }
    faults
}

fn of_odd_key(key: &OddKey) -> Finding {
    match key.oddity {
        Oddity::Repeated => {
            warning(REPEATED_KEY.id, &key.path, "is given twice, and only the last counts", "keep one".into())
        }
        Oddity::NoBreakSpace => {
            let problem = "has a no-break space (U+00A0) in its name, which YAML does not take for a space";
            warning(NO_BREAK_SPACE_IN_KEY.id, &key.path, problem, "type the line again with plain spaces".into())
        }
    }
}

fn warning(id: &'static str, path: &[Step], problem: &str, remedy: String) -> Finding {
    Finding { remedy: Some(remedy), ..Finding::new(id, Severity::Warning, Path(path.into()), problem) }
}

/// Changes the remedy of each finding whose line has a no-break space. Such a line looks right, so the problem alone
/// would puzzle its author.
pub fn name_no_break_spaces(findings: &mut [Finding], origin: &Origin) {
    if findings.is_empty() || !origin.source.text.contains(NO_BREAK_SPACE) {
        return;
    }
    for finding in findings.iter_mut().filter(|finding| finding.rule != NO_BREAK_SPACE_IN_KEY.id) {
        let excerpt = origin.locate(&finding.path.0).and_then(|place| place.excerpt);
        if excerpt.is_some_and(|excerpt| excerpt.line.contains(NO_BREAK_SPACE)) {
            finding.remedy = Some("the line has a no-break space (U+00A0): type it again with plain spaces".into());
        }
    }
}
