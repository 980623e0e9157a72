//! What a rule has to say about one field.

use std::fmt::{self, Display, Write};

use crate::document::Path;

const USUAL_PROBLEM_BYTES: usize = 128;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: Path,
    pub problem: String,
    pub remedy: Option<String>,
    /// This takes the place of `remedy` in `wicket check`, where the change is a commit and no command could mend it.
    pub remedy_in_files: Option<String>,
    /// The same request may pass later, so the answer is a 429.
    pub is_transient: bool,
    /// The fault is the field's name, whatever its value.
    pub is_unknown_field: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It denies the request.
    Error,
    Warning,
    /// The rule could not decide from files alone.
    Skipped,
    /// An error that an exemption lifted. It is logged, and the client does not see it.
    Exempted,
    /// A finding of a rule in `audit` mode. It is logged, and the client does not see it.
    Audited,
    /// A fact that is no fault. Only `wicket scan` shows it.
    Note,
}

impl Finding {
    pub fn new(rule: &'static str, severity: Severity, path: Path, problem: impl Display) -> Self {
        // A message is written in many pieces, and would otherwise outgrow its buffer several times.
        let mut text = String::with_capacity(USUAL_PROBLEM_BYTES);
        _ = write!(text, "{problem}");
        Self {
            rule,
            severity,
            path,
            problem: text,
            remedy: None,
            remedy_in_files: None,
            is_transient: false,
            is_unknown_field: false,
        }
    }

    /// The problem and its remedy, without the path.
    pub fn message(&self) -> impl Display {
        fmt::from_fn(|f| match &self.remedy {
            Some(remedy) => write!(f, "{}; {remedy}", self.problem),
            None => f.write_str(&self.problem),
        })
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", self.path)?;
        }
        write!(f, "{} [{}]", self.message(), self.rule)
    }
}
