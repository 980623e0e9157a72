//! A CRD's CEL rules.
//!
//! Each [`CelRule`] is compiled when it first runs (`program`), and reads the value at its place in the object
//! (`value`). `optionals` works round some faults of the interpreter, and `deviations` lists others.
//!
//! kube supplies the interpreter and Kubernetes' functions. Its own validator is not used, because it pairs old and new
//! list items by position, and escapes field names otherwise than the API server. Either would refuse valid objects.

mod deviations;
mod optionals;
mod program;
mod value;

use std::sync::{Arc, OnceLock};

use kube::core::cel::cel::objects::OptionalValue;
use kube::core::cel::cel::{ExecutionError, Value};
use optionals::Optionals;
use program::{CelError, Program, Variables};
use value::{ListOrder, to_cel};

use super::walk::SchemaPlace;
use crate::admission::Check;
use crate::document::{Json, Path, Step, views};
use crate::formats::matches_pattern;
use crate::formats::text::{one_line, quoted, shortened};

/// How many characters are shown of a message that a CRD supplies.
const MAX_MESSAGE: usize = 500;

views! {
    pub struct WrittenRule {
        rule: Text, message: Text, message_expression: Text, field_path: Text, optional_old_self: Bool,
    }
}

/// One entry of a schema's `x-kubernetes-validations`.
pub struct CelRule {
    source: String,
    message: String,
    /// An expression that computes the message.
    message_source: String,
    field_path: String,
    /// Whether it runs with no old value too, and reads `oldSelf` as an optional.
    has_optional_old: bool,
    program: OnceLock<Result<Program, CelError>>,
}

/// Runs the rules at `place`, and all those below it.
pub fn check_all(place: SchemaPlace<'_>, check: &mut Check) {
    if !place.schema.has_rules || place.node.json() == Json::Null {
        return;
    }
    if !place.schema.rules.is_empty() {
        let values = CelValues::at(place, ListOrder::Written);
        for rule in &place.schema.rules {
            rule.check(place, values.as_ref(), check);
        }
    }
    place.for_children(|child| check_all(child, check));
}

/// A place's value and its old one, as CEL reads them.
struct CelValues {
    new: Value,
    old: Option<Value>,
}

impl CelValues {
    fn at(place: SchemaPlace<'_>, order: ListOrder) -> Result<Self, CelError> {
        let convert = |node| to_cel(node, place.schema, order).ok_or(CelError::Unreadable);
        Ok(Self { new: convert(place.node)?, old: place.old.map(convert).transpose()? })
    }
}

impl CelRule {
    pub fn new(written: WrittenRule<'_>) -> Self {
        Self {
            source: written.rule().get().into(),
            message: written.message().get().into(),
            message_source: written.message_expression().get().into(),
            field_path: written.field_path().get().into(),
            has_optional_old: written.optional_old_self().get(),
            program: OnceLock::new(),
        }
    }

    fn compile(&self, source: &str) -> Result<Program, CelError> {
        Program::compile(source, Optionals { has_optional_old: self.has_optional_old })
    }

    fn check(&self, place: SchemaPlace<'_>, values: Result<&CelValues, &CelError>, check: &mut Check) {
        let program = self.program.get_or_init(|| self.compile(&self.source)).as_ref();
        let (program, values) = match (program, values) {
            (Ok(program), Ok(values)) => (program, values),
            (Err(failure), _) | (_, Err(failure)) => return self.skip(place, failure, check),
        };
        if program.reads_old && place.old.is_none() && !self.has_optional_old {
            return;
        }
        match program.run(self.variables(values)) {
            Ok(Value::Bool(true)) => {}
            Ok(Value::Bool(false)) if self.passes_in_another_order(program, place) => {}
            Ok(Value::Bool(false)) => match self.doubt(place, values) {
                Some(doubt) => self.skip(place, &doubt, check),
                None => {
                    let is_excused = place.is_unchanged && !program.reads_old;
                    let message = self.message(values);
                    check.only_warn_if(is_excused, |check| _ = check.deny_at(self.path(place), message));
                }
            },
            Ok(_) => self.skip(place, &CelError::NotBoolean, check),
            // The API server refuses the object then, unless it can decide the rule without the field.
            Err(CelError::Execution(ExecutionError::NoSuchKey(key))) => {
                check.warn(place.view(), self.describe_missing(&key));
            }
            Err(failure) => self.skip(place, &failure, check),
        }
    }

    /// Why the API server may find that the rule holds, although it fails here.
    fn doubt(&self, place: SchemaPlace<'_>, values: &CelValues) -> Option<CelError> {
        let is_update_of_root = place.old.is_some() && place.node.location().0.is_empty();
        if is_update_of_root && matches_pattern!(r"\b(self|oldSelf)\.\??status\b", &self.source) {
            return Some(CelError::NeedsStatus);
        }
        let read = Vec::from_iter([&values.new].into_iter().chain(&values.old));
        deviations::met_by(&self.source, &read).map(CelError::Deviates)
    }

    /// Whether the rule holds once the lists of type `set` or `map` are sorted. To the API server, such lists are equal
    /// in any order.
    fn passes_in_another_order(&self, program: &Program, place: SchemaPlace<'_>) -> bool {
        let Ok(sorted) = CelValues::at(place, ListOrder::Sorted) else { return false };
        program.compares && matches!(program.run(self.variables(&sorted)), Ok(Value::Bool(true)))
    }

    fn variables(&self, values: &CelValues) -> Variables {
        let new = values.new.clone();
        if !self.has_optional_old {
            return Variables { new, old: values.old.clone() };
        }
        let optional = match &values.old {
            Some(old) => OptionalValue::of(old.clone()),
            None => OptionalValue::none(),
        };
        Variables { new, old: Some(Value::Opaque(Arc::new(optional))) }
    }

    /// A key that the rule does not spell out comes from the object, as in `self.users[self.token]`, and may be secret.
    fn describe_missing(&self, key: &str) -> String {
        let rule = quoted(&self.source);
        if self.source.contains(key) {
            format!("has no {}, which the rule {rule} reads", quoted(key))
        } else {
            format!("lacks a key that the rule {rule} reads")
        }
    }

    fn skip(&self, place: SchemaPlace<'_>, failure: &CelError, check: &mut Check) {
        check.skip(place.view(), format_args!("wicket cannot evaluate the rule {}: {failure}", quoted(&self.source)));
    }

    fn message(&self, values: &CelValues) -> String {
        let computed = self.compile(&self.message_source).and_then(|program| program.run(self.variables(values)));
        let message = match &computed {
            Ok(Value::String(message)) if !message.trim().is_empty() => message.as_str(),
            _ if !self.message.trim().is_empty() => &self.message,
            _ => return format!("fails the rule {}", quoted(&self.source)),
        };
        one_line(&shortened(message.trim(), MAX_MESSAGE)).into_owned()
    }

    /// The path of `place`, or of the field below it that the rule's `fieldPath` blames.
    fn path(&self, place: SchemaPlace<'_>) -> Path {
        let mut path = place.node.location();
        let mut rest = self.field_path.as_str();
        while let Some((key, after)) = split_first_key(rest) {
            path.0.push(Step::Key(key.into()));
            rest = after;
        }
        path
    }
}

/// The first key of a `fieldPath`, written as `.key` or `['key']`, and the text after it.
fn split_first_key(field_path: &str) -> Option<(&str, &str)> {
    if let Some(bracketed) = field_path.strip_prefix("['") {
        return bracketed.split_once("']");
    }
    let dotted = field_path.strip_prefix('.')?;
    Some(dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len())))
}
