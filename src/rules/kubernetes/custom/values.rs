//! Checks each value of a custom resource against its schema. The CEL rules are left to `cel`.

use serde_json::Value;

use super::formats;
use super::schema::{Bound, CrdSchema, ListType, SchemaType, SizeLimits, as_number};
use super::walk::{SchemaPlace, key_of};
use crate::admission::meta::Object;
use crate::admission::{Check, Finding, Severity};
use crate::document::{Any, Json, Shape, Text, View};
use crate::formats::text::{listed, one_line, quoted, shortened};
use crate::rules::kubernetes::names::{PATH_SEGMENT, SERVICE_NAME};
use crate::rules::metadata::{check_annotations, check_labels};

/// How many values of an enum one finding names.
const MAX_NAMED_VALUES: usize = 12;

pub fn check_all(root: SchemaPlace<'_>, check: &mut Check) {
    check_tree(root, Purpose::Report, check);
    let without_old = |object| SchemaPlace::root(root.schema, object, None);
    let has_repeats = |object| !Check::findings_of(|check| check_repeats(without_old(object), check)).is_empty();
    if has_repeats(root.node) {
        // The API server looks for no repeats in an object that has one already, in whichever list.
        let had_repeats = root.old.is_some_and(has_repeats);
        check.only_warn_if(had_repeats, |check| check_repeats(without_old(root.node), check));
    }
}

/// Why a value is checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// To report its faults.
    Report,
    /// To learn whether the value fits one of the alternatives of `anyOf`, `oneOf` or `not`.
    Try,
}

fn check_tree(place: SchemaPlace<'_>, purpose: Purpose, check: &mut Check) {
    let has_more_to_check = check.only_warn_if(place.is_unchanged, |check| check_value(place, purpose, check));
    if !has_more_to_check {
        return;
    }
    for part in &place.schema.all_of {
        check_tree(SchemaPlace { schema: part, ..place }, purpose, check);
    }
    place.for_children(|child| {
        if child.schema.is_resource {
            check.only_warn_if(child.is_unchanged, |check| check_embedded_resource(child.view().cast(), check));
        }
        check_tree(child, purpose, check);
    });
}

/// Checks the value itself, and not its children. Returns false if there is nothing more to check in it, because it is
/// null or of the wrong type.
fn check_value(place: SchemaPlace<'_>, purpose: Purpose, check: &mut Check) -> bool {
    let SchemaPlace { schema, node, .. } = place;
    let value = node.json();
    if value == Json::Null && schema.is_nullable {
        return false;
    }
    if let Some(type_) = schema.type_.filter(|type_| !type_.admits(value)) {
        deny_type(place, type_, check);
        return false;
    }
    if !schema.allowed.is_empty() && !schema.allowed.iter().any(|allowed| is_value(place, allowed)) {
        check.deny(place.view(), format_args!("must be {}, not {value}", choices(&schema.allowed)));
    }
    match value {
        Json::Null => return false,
        Json::Bool(_) => {}
        Json::Int(_) | Json::Float(_) => check_number(place, check),
        Json::Text(text) => check_text(place, text, purpose, check),
        Json::List => check_size(place, schema.item_count, node.count(), "items", check),
        Json::Map => {
            check_size(place, schema.property_count, node.count(), "fields", check);
            for name in schema.required.iter().filter(|name| node.find(name).is_none()) {
                check.deny(place.view().field(name), "is required");
            }
        }
    }
    check_alternatives(place, check);
    true
}

fn choices(allowed: &[Value]) -> String {
    let mut named = Vec::from_iter(allowed.iter().take(MAX_NAMED_VALUES).map(|value| match value {
        Value::String(text) => quoted(text).to_string(),
        other => one_line(&shortened(&other.to_string(), 100)).into_owned(),
    }));
    if allowed.len() > MAX_NAMED_VALUES {
        named.push(format!("one of {} more", allowed.len() - MAX_NAMED_VALUES));
    }
    listed(named, "or")
}

/// Whether the value at `place` equals `allowed`, where `1` equals `1.0`.
fn is_value(place: SchemaPlace<'_>, allowed: &Value) -> bool {
    place.node.holds(allowed) || allowed.as_f64().is_some_and(|number| Some(number) == as_number(place.node.json()))
}

/// What stands in for a string, a list or an object may be a secret, so the finding names only its type.
fn deny_type(place: SchemaPlace<'_>, type_: SchemaType, check: &mut Check) {
    match type_ {
        SchemaType::String => check.deny_type(&place.node, &Shape::Text),
        SchemaType::Array => check.deny_type(&place.node, &Shape::List(&Shape::Any)),
        SchemaType::Object => check.deny_type(&place.node, &Shape::Map(&Shape::Any)),
        _ => _ = check.deny(place.view(), format_args!("must be {}, not {}", type_.expected(), place.node.json())),
    }
}

fn check_number(place: SchemaPlace<'_>, check: &mut Check) {
    let value = place.node.json();
    let Some(number) = as_number(value) else { return };
    let mut deny = |expected: &str, limit: f64| {
        _ = check.deny(place.view(), format_args!("must be {expected} {limit}, not {value}"))
    };
    match place.schema.minimum {
        Some(Bound { value: least, is_exclusive: true }) if number <= least => deny("more than", least),
        Some(Bound { value: least, .. }) if number < least => deny("at least", least),
        _ => {}
    }
    match place.schema.maximum {
        Some(Bound { value: most, is_exclusive: true }) if number >= most => deny("less than", most),
        Some(Bound { value: most, .. }) if number > most => deny("at most", most),
        _ => {}
    }
    if let Some(factor) = place.schema.multiple_of {
        let times = number / factor;
        // Division is not exact for factors like 0.1, so the quotient need only be nearly whole.
        if (times - times.round()).abs() > 1e-9 * times.abs().max(1.0) {
            deny("a multiple of", factor);
        }
    }
}

fn check_text(place: SchemaPlace<'_>, text: &str, purpose: Purpose, check: &mut Check) {
    let schema = place.schema;
    let field: Text<'_> = place.view().cast();
    check_size(place, schema.length, text.chars().count(), "characters", check);
    if let Some(pattern) = &schema.pattern {
        match pattern.compiled() {
            Err(problem) => check.skip(field, format_args!("wicket cannot use its pattern: {problem}")),
            Ok(_) if !text.is_ascii() => check.skip(field, "wicket matches patterns against ASCII only"),
            Ok(compiled) if compiled.is_match(text) => {}
            Ok(_) => _ = check.deny(field, format_args!("must match {}, not {field}", quoted(&pattern.text))),
        }
    }
    match formats::named(&schema.format) {
        Some(format) if format.accepts(text) => {}
        Some(format) => _ = check.deny(field, format_args!("must be {}", format.expected)),
        None if purpose == Purpose::Try && formats::is_unchecked(&schema.format) => {
            check.skip(field, format_args!("wicket does not check the format {}", schema.format));
        }
        None => {}
    }
}

fn check_size(place: SchemaPlace<'_>, limits: SizeLimits, size: usize, unit: &str, check: &mut Check) {
    let size = size as i64;
    let unit_for = |count: i64| if count == 1 { unit.trim_end_matches('s') } else { unit };
    if let Some(least) = limits.least.filter(|least| size < *least) {
        check.deny(place.view(), format_args!("must have at least {least} {}, not {size}", unit_for(least)));
    }
    if let Some(most) = limits.most.filter(|most| size > *most) {
        check.deny(place.view(), format_args!("must have at most {most} {}, not {size}", unit_for(most)));
    }
}

/// Checks that no list of type `set` or `map`, at `place` or below it, has an item twice.
fn check_repeats(place: SchemaPlace<'_>, check: &mut Check) {
    let items = place.node.items();
    match &place.schema.list_type {
        ListType::Atomic => {}
        ListType::Set => check.unique_by(items.map(Any::at).map(|item| (item, item.to_value()))),
        ListType::Map(keys) => check.unique_by(items.map(|item| (Any::at(item), key_of(item, keys)))),
    }
    place.for_children(|child| check_repeats(child, check));
}

fn check_embedded_resource(resource: Object<'_>, check: &mut Check) {
    if resource.node().json() == Json::Map && check.types(resource) {
        check.required([resource.api_version(), resource.kind()]);
        let expected = "up to 63 letters, digits and '-', starting with a letter";
        check.that(resource.kind()).must_be(expected, |kind| SERVICE_NAME.accepts(&kind.get().to_lowercase()));
        check.that(resource.metadata().name()).is(PATH_SEGMENT);
        check_labels(resource.metadata().labels(), check);
        check_annotations(resource.metadata().annotations(), check);
    }
}

/// How a value does against one alternative.
enum Fit {
    Fits,
    /// It does not fit, and this is the first reason.
    Misfits(Finding),
    /// A check that could decide it was skipped.
    Unknown,
}

fn try_against(place: SchemaPlace<'_>, schema: &CrdSchema) -> Fit {
    let mut findings =
        Check::findings_of(|check| check_tree(SchemaPlace::root(schema, place.node, None), Purpose::Try, check));
    match findings.iter().position(|finding| finding.severity == Severity::Error) {
        Some(first) => Fit::Misfits(findings.swap_remove(first)),
        None if findings.is_empty() => Fit::Fits,
        None => Fit::Unknown,
    }
}

/// How many of a list of alternatives a value must fit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MustFit {
    AtLeastOne,
    ExactlyOne,
}

/// Checks that the value fits as many of `alternatives` as it must, if there are any.
fn check_fits_some(place: SchemaPlace<'_>, alternatives: &[CrdSchema], must_fit: MustFit, check: &mut Check) {
    let fits: Vec<Fit> = alternatives.iter().map(|alternative| try_against(place, alternative)).collect();
    let fitting = fits.iter().filter(|fit| matches!(fit, Fit::Fits)).count();
    let is_unknown = fits.iter().any(|fit| matches!(fit, Fit::Unknown));
    if fitting > 1 && must_fit == MustFit::ExactlyOne {
        check.deny(place.view(), format_args!("must fit only one of its schema's alternatives, not {fitting}"));
    } else if is_unknown && (fitting == 0 || must_fit == MustFit::ExactlyOne) {
        check.skip(place.view(), "wicket cannot tell which of its schema's alternatives it fits");
    } else if fitting == 0
        && let Some(Fit::Misfits(Finding { path, problem, .. })) = fits.first()
    {
        let problem = format_args!("fits none of its schema's alternatives; in the first, {path} {problem}");
        check.deny(place.view(), problem);
    }
}

/// Checks the keywords `anyOf`, `oneOf` and `not`.
fn check_alternatives(place: SchemaPlace<'_>, check: &mut Check) {
    let schema = place.schema;
    check_fits_some(place, &schema.any_of, MustFit::AtLeastOne, check);
    check_fits_some(place, &schema.one_of, MustFit::ExactlyOne, check);
    match schema.not.as_deref().map(|forbidden| try_against(place, forbidden)) {
        Some(Fit::Fits) => _ = check.deny(place.view(), "has a form that its schema forbids"),
        Some(Fit::Unknown) => check.skip(place.view(), "wicket cannot tell whether its schema forbids it"),
        Some(Fit::Misfits(_)) | None => {}
    }
}
