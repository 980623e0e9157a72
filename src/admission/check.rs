//! Where a rule puts what it finds.

use std::collections::hash_map::Entry;
use std::fmt::{self, Display};
use std::hash::Hash;

use foldhash::HashMap;

use super::finding::{Finding, Severity};
use super::that::That;
use crate::document::{Json, Mismatch, Node, Path, Shape, Text, View};
use crate::formats::text::{listed, nearest};

/// The most findings of one severity that an answer lists. Further errors are only counted.
pub const MAX_FINDINGS: usize = 100;

/// One rule's findings on one request.
///
/// A problem reads on from the field's path, in lower case with no full stop: `spec.replicas: must be at least 0,
/// not -1`. A remedy is an instruction: `remove it, or set hostNetwork`.
pub struct Check {
    rule: &'static str,
    /// The severity that `deny` gives: an error, or a warning inside [`Check::as_warnings`].
    denial: Severity,
    findings: Vec<Finding>,
    errors: usize,
    /// How many findings are not errors.
    other_findings: usize,
    annotations: Vec<(&'static str, String)>,
    knows_kind: bool,
}

/// What a [`Check`] holds once its rule has run.
pub struct Collected {
    pub findings: Vec<Finding>,
    /// How many errors the limit of findings left out.
    pub unlisted: usize,
    /// Keys and values for the API server's audit log.
    pub annotations: Vec<(&'static str, String)>,
}

/// What a finding points at. A field's path is built only if the limit leaves room for the finding.
enum Blamed<'b> {
    Request,
    Field(&'b Node<'b>),
    Path(&'b Path),
}

/// The finding just added, if the limit left room for it.
pub struct Added<'c>(Option<&'c mut Finding>);

impl Added<'_> {
    /// Whether the limit of findings left room for it. If not, a remedy is not worth looking for.
    pub fn is_listed(&self) -> bool {
        self.0.is_some()
    }

    pub fn remedy(self, remedy: impl Display) -> Self {
        self.with_remedy(&remedy)
    }

    #[inline(never)]
    fn with_remedy(mut self, remedy: &dyn Display) -> Self {
        if let Some(finding) = &mut self.0 {
            finding.remedy = Some(remedy.to_string());
        }
        self
    }

    /// Says what to do in git, for a finding whose `remedy` is a command against the cluster.
    pub fn remedy_in_files(mut self, remedy: impl Display) -> Self {
        if let Some(finding) = &mut self.0 {
            finding.remedy_in_files = Some(remedy.to_string());
        }
        self
    }

    /// Says that the fault is the field's name. `wicket check` reports it even if the value is a variable.
    pub fn of_unknown_field(mut self) -> Self {
        if let Some(finding) = &mut self.0 {
            finding.is_unknown_field = true;
        }
        self
    }

    /// Asks the client to try again later, as `kubectl drain` does.
    pub fn transient(mut self) -> Self {
        if let Some(finding) = &mut self.0 {
            finding.is_transient = true;
        }
        self
    }
}

impl Check {
    pub fn new(rule: &'static str) -> Self {
        Self {
            rule,
            denial: Severity::Error,
            findings: Vec::new(),
            errors: 0,
            other_findings: 0,
            annotations: Vec::new(),
            knows_kind: false,
        }
    }

    /// What `checks` find in something that is no part of the request, or that is reported in other words.
    pub fn findings_of<R>(checks: impl FnOnce(&mut Self) -> R) -> Vec<Finding> {
        let mut check = Self::new("");
        checks(&mut check);
        check.findings
    }

    /// Starts a chain of checks on one field.
    #[inline]
    pub fn that<'a, V: View<'a>>(&mut self, field: V) -> That<'_, V> {
        That::new(self, field)
    }

    pub fn deny<'a>(&mut self, field: impl View<'a>, problem: impl Display) -> Added<'_> {
        self.add(self.denial, Blamed::Field(field.node()), &problem)
    }

    pub fn warn<'a>(&mut self, field: impl View<'a>, problem: impl Display) -> Added<'_> {
        self.add(Severity::Warning, Blamed::Field(field.node()), &problem)
    }

    /// Denies the request, with no one field to blame. The problem names the object.
    pub fn deny_request(&mut self, problem: impl Display) -> Added<'_> {
        self.add(self.denial, Blamed::Request, &problem)
    }

    pub fn warn_request(&mut self, problem: impl Display) -> Added<'_> {
        self.add(Severity::Warning, Blamed::Request, &problem)
    }

    /// Adds a finding on behalf of another rule, whose mode and exemptions have decided the severity.
    pub fn add_request(&mut self, severity: Severity, problem: impl Display) -> Added<'_> {
        self.add(severity, Blamed::Request, &problem)
    }

    pub fn note<'a>(&mut self, field: impl View<'a>, fact: impl Display) {
        self.add(Severity::Note, Blamed::Field(field.node()), &fact);
    }

    pub fn note_request(&mut self, fact: impl Display) {
        self.add(Severity::Note, Blamed::Request, &fact);
    }

    pub fn deny_at(&mut self, path: Path, problem: impl Display) -> Added<'_> {
        self.add(self.denial, Blamed::Path(&path), &problem)
    }

    /// Says that a part of the object was not judged. `reason` completes "skipped: ...".
    pub fn skip<'a>(&mut self, field: impl View<'a>, reason: impl Display) {
        self.add(Severity::Skipped, Blamed::Field(field.node()), &format_args!("skipped: {reason}"));
    }

    /// Runs `checks` with their denials turned into warnings.
    pub fn as_warnings<R>(&mut self, checks: impl FnOnce(&mut Self) -> R) -> R {
        let before = std::mem::replace(&mut self.denial, Severity::Warning);
        let result = checks(self);
        self.denial = before;
        result
    }

    /// Runs `checks`, as warnings if `is_lenient`.
    pub fn only_warn_if<R>(&mut self, is_lenient: bool, checks: impl FnOnce(&mut Self) -> R) -> R {
        if is_lenient { self.as_warnings(checks) } else { checks(self) }
    }

    /// Adds an annotation to the API server's audit log. The key takes no `/`.
    pub fn annotate(&mut self, key: &'static str, value: impl Display) {
        self.annotations.push((key, value.to_string()));
    }

    /// Each of `fields` is set, and not an empty string.
    #[inline]
    pub fn required<'a>(&mut self, fields: impl IntoIterator<Item = impl View<'a>>) {
        for field in fields {
            _ = self.that(field).required();
        }
    }

    /// No two of `fields` hold the same text. Empty ones are passed over.
    pub fn unique<'a>(&mut self, fields: impl IntoIterator<Item = Text<'a>>) {
        self.unique_by(fields.into_iter().filter(|field| !field.is_empty()).map(|field| (field, field.get())));
    }

    /// No two fields have the same key.
    pub fn unique_by<'a, V: View<'a>, K: Eq + Hash>(&mut self, keyed: impl IntoIterator<Item = (V, K)>) {
        let mut seen: HashMap<K, V> = HashMap::default();
        for (field, key) in keyed {
            match seen.entry(key) {
                Entry::Vacant(slot) => _ = slot.insert(field),
                // Past the limit of findings, the path is never built.
                Entry::Occupied(first) => {
                    let problem = fmt::from_fn(|f| match field.node().json() {
                        Json::List | Json::Map => write!(f, "repeats {}", first.get().path()),
                        value => write!(f, "{value} is already used at {}", first.get().path()),
                    });
                    self.deny(field, problem);
                }
            }
        }
    }

    /// Exactly one of the fields `names` of `parent` is set.
    pub fn exactly_one<'a, V: View<'a>>(&mut self, parent: V, names: &[&'static str]) -> bool {
        if !names.iter().any(|name| parent.has(name)) {
            self.deny(parent, format_args!("needs one of {}", listed(names, "or")));
            return false;
        }
        self.at_most_one(parent, names)
    }

    /// No more than one of the fields `names` of `parent` is set.
    pub fn at_most_one<'a, V: View<'a>>(&mut self, parent: V, names: &[&'static str]) -> bool {
        let set = || names.iter().filter(|name| parent.has(name));
        let fine = set().nth(1).is_none();
        if !fine {
            self.deny(parent, format_args!("sets {}, which exclude each other", listed(set(), "and")))
                .remedy("keep one");
        }
        fine
    }

    /// Denies each value in `view` of a JSON type that Go could not decode. Returns whether there is none.
    pub fn types<'a, V: View<'a>>(&mut self, view: V) -> bool {
        self.types_of(V::SHAPE, view.node())
    }

    pub fn types_of(&mut self, shape: &'static Shape, node: &Node<'_>) -> bool {
        let mut fits = true;
        shape.mismatches(node, &mut |mismatch| {
            if let Mismatch::WrongType { node, expected } = mismatch {
                fits = false;
                self.deny_type(&node, expected);
            }
        });
        fits
    }

    /// Denies `node` for not having the JSON type of `expected`.
    pub fn deny_type(&mut self, node: &Node<'_>, expected: &Shape) {
        // What stands where a string, a list or an object belongs may be a secret, so only its type is named.
        let is_private = matches!(expected, Shape::Text | Shape::List(_) | Shape::Map(_) | Shape::Struct(_));
        let found: &dyn Display = match node.json() {
            Json::Int(_) | Json::Float(_) if is_private => &"a number",
            Json::Text(_) if is_private => &"a string",
            _ => &node.json(),
        };
        let problem = format_args!("must be {}, not {found}", expected.in_words());
        let added = self.add(self.denial, Blamed::Field(node), &problem);
        if matches!(expected, Shape::Text) && !matches!(node.json(), Json::List | Json::Map | Json::Null) {
            added.remedy("put it in quotes");
        }
    }

    /// Denies each field in `view` that its type does not declare, and suggests the nearest real name.
    pub fn known_fields<'a, V: View<'a>>(&mut self, view: V, problem: &str) {
        V::SHAPE.mismatches(view.node(), &mut |mismatch| {
            let Mismatch::UnknownField { node, name, parent } = mismatch else { return };
            let added = self.add(self.denial, Blamed::Field(&node), &problem).of_unknown_field();
            if added.is_listed()
                && let Some(real) = nearest(name, parent.all_fields().map(|field| field.name))
            {
                added.remedy(format_args!("did you mean {real}?"));
            }
        });
    }

    /// A rule that targets every kind says with this that it knows the object's, so that the object counts as judged.
    pub fn recognize_kind(&mut self) {
        self.knows_kind = true;
    }

    pub fn knows_kind(&self) -> bool {
        self.knows_kind
    }

    pub fn has_denied(&self) -> bool {
        self.errors > 0
    }

    pub fn finish(self) -> Collected {
        Collected {
            findings: self.findings,
            unlisted: self.errors.saturating_sub(MAX_FINDINGS),
            annotations: self.annotations,
        }
    }

    /// This has no type parameters, so that the thousands of checks that can fail share one copy of it.
    #[cold]
    #[inline(never)]
    fn add(&mut self, severity: Severity, blamed: Blamed<'_>, problem: &dyn Display) -> Added<'_> {
        let count = if severity == Severity::Error { &mut self.errors } else { &mut self.other_findings };
        *count += 1;
        if *count > MAX_FINDINGS {
            return Added(None);
        }
        let path = match blamed {
            Blamed::Request => Path::default(),
            Blamed::Field(node) => node.location(),
            Blamed::Path(path) => path.clone(),
        };
        self.findings.push(Finding::new(self.rule, severity, path, problem));
        Added(self.findings.last_mut())
    }
}
