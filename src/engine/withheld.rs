//! What a mutator reports in place of its edits, in the modes `warn` and `audit`.

use crate::admission::{Finding, Severity};
use crate::document::{Changed, Document, Edits, Path};

const MAX_NAMED_FIELDS: usize = 10;

/// A finding for each field that `edits` would change in `object`. They name no value, since a value may be a secret.
pub fn findings(rule: &'static str, object: &Document, edits: &Edits) -> serde_json::Result<Vec<Finding>> {
    let edited = object.with_edits(edits)?;
    let changes = object.changes_to(&edited);
    let unnamed = changes.len().saturating_sub(MAX_NAMED_FIELDS);
    let mut findings = Vec::new();
    for change in changes.into_iter().take(MAX_NAMED_FIELDS) {
        let (path, verb) = match change {
            Changed::Added(path) => (path, "added"),
            Changed::Removed(path) => (path, "removed"),
            Changed::Replaced(path) => (path, "changed"),
        };
        findings.push(Finding::new(rule, Severity::Warning, path, format_args!("would be {verb} in enforce mode")));
    }
    if unnamed > 0 {
        let problem = format_args!("in enforce mode, this rule would change {unnamed} more");
        findings.push(Finding::new(rule, Severity::Warning, Path::default(), problem));
    }
    Ok(findings)
}
