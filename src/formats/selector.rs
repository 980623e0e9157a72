//! Label selectors, checked and ready to match.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use super::names::{LABEL_VALUE, QUALIFIED_NAME};
use super::text::quoted;

/// A set of labels that a selector can be matched against.
pub trait Labels {
    fn label(&self, key: &str) -> Option<&str>;
}

impl Labels for BTreeMap<String, String> {
    fn label(&self, key: &str) -> Option<&str> {
        self.get(key).map(String::as_str)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Operator {
    pub fn parse(name: &str) -> Option<Self> {
        match name {
            "In" => Some(Self::In),
            "NotIn" => Some(Self::NotIn),
            "Exists" => Some(Self::Exists),
            "DoesNotExist" => Some(Self::DoesNotExist),
            _ => None,
        }
    }

    /// Whether a label with this `value`, or none, satisfies a term whose values are those that `is_listed` accepts.
    #[inline]
    pub fn admits(self, value: Option<&str>, is_listed: impl FnOnce(&str) -> bool) -> bool {
        match self {
            Self::In => value.is_some_and(is_listed),
            Self::NotIn => !value.is_some_and(is_listed),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
        }
    }
}

/// One term of a selector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub key: String,
    pub operator: Operator,
    pub values: BTreeSet<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadSelector(String);

impl Requirement {
    pub fn new<'v>(
        key: &str,
        operator_name: &str,
        values: impl IntoIterator<Item = &'v str>,
    ) -> Result<Self, BadSelector> {
        let values: BTreeSet<String> = values.into_iter().map(str::to_owned).collect();
        let bad = |problem: &dyn Display| Err(BadSelector(format!("key {}: {problem}", quoted(key))));
        let Some(operator) = Operator::parse(operator_name) else {
            return bad(&format_args!("operator {} is not In, NotIn, Exists or DoesNotExist", quoted(operator_name)));
        };
        let takes_values = matches!(operator, Operator::In | Operator::NotIn);
        if takes_values && values.is_empty() {
            return bad(&format_args!("{operator_name} needs at least one value"));
        }
        if !takes_values && !values.is_empty() {
            return bad(&format_args!("{operator_name} takes no values"));
        }
        if !QUALIFIED_NAME.accepts(key) {
            return bad(&format_args!("must be {}", QUALIFIED_NAME.expected));
        }
        if let Some(value) = values.iter().find(|value| !LABEL_VALUE.accepts(value)) {
            return bad(&format_args!("value {} must be {}", quoted(value), LABEL_VALUE.expected));
        }
        Ok(Self { key: key.to_owned(), operator, values })
    }

    pub fn matches(&self, labels: &impl Labels) -> bool {
        self.operator.admits(labels.label(&self.key), |value| self.values.contains(value))
    }
}

/// A selector matches the labels that satisfy all of its requirements. With none, it matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    pub requirements: Vec<Requirement>,
}

impl Selector {
    /// Matches the objects that carry the label `key`.
    pub fn having(key: &str) -> Self {
        Self {
            requirements: vec![Requirement { key: key.into(), operator: Operator::Exists, values: BTreeSet::new() }],
        }
    }

    pub fn matches(&self, labels: &impl Labels) -> bool {
        self.requirements.iter().all(|requirement| requirement.matches(labels))
    }

    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }
}

/// Writes the term in the syntax of `kubectl --selector`.
impl Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        let values = Vec::from_iter(self.values.iter().map(String::as_str)).join(",");
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
        }
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.requirements.iter().map(Requirement::to_string)).join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_label_satisfies_only_the_negative_operators() {
        let labels = BTreeMap::from([("app".to_owned(), "web".to_owned())]);
        let holds = |key, operator, values: &[&str]| {
            Requirement::new(key, operator, values.iter().copied()).unwrap().matches(&labels)
        };
        assert!(holds("app", "In", &["db", "web"]) && !holds("app", "NotIn", &["web"]) && holds("app", "Exists", &[]));
        assert!(holds("tier", "NotIn", &["web"]) && holds("tier", "DoesNotExist", &[]) && !holds("tier", "In", &[""]));
    }

    #[test]
    fn a_malformed_requirement_says_what_is_wrong() {
        let error = |key, operator, values: &[&str]| {
            Requirement::new(key, operator, values.iter().copied()).unwrap_err().to_string()
        };
        assert_eq!(error("app", "In", &[]), r#"key "app": In needs at least one value"#);
        assert_eq!(error("app", "Exists", &["a"]), r#"key "app": Exists takes no values"#);
        assert!(error("app", "in", &["a"]).contains(r#"operator "in""#));
        assert!(error("app", "In", &["a b"]).contains(r#"value "a b""#));
    }
}
