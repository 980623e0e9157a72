//! Custom resources, by the CRDs among the files.
//!
//! The API server takes these steps in order: it refuses unknown fields (`unknown`), applies defaults (`defaults`),
//! checks each value (`values`), and runs the CEL rules (`cel`). The last two visit the object through `walk`, which
//! pairs each value with its old one.

mod cel;
mod defaults;
mod formats;
mod schema;
mod unknown;
mod values;
mod walk;

pub use schema::CrdSchema;
use walk::SchemaPlace;

use super::EVERY_KIND;
use super::definitions::{DEFINITIONS, Definition, ServedVersion};
use super::kind_checks::updated_object;
use crate::admission::{Check, Severity};
use crate::document::Document;
use crate::rules::{Action, Context, Done, Rule, Stop, rule};

pub const SCHEMA: Rule = Rule {
    summary: "A custom resource fits the schema of its CRD",
    why: "It applies to any kind whose CRD is in the input or in `--state`: unknown fields, types, required fields, \
          enums, ranges, lengths, patterns, formats and list types, after defaults. As in the API server, an update is \
          excused a fault in a value that it leaves as it was, which then draws a warning.",
    targets: EVERY_KIND,
    needs: &[DEFINITIONS],
    action: Action::Validate(check_schema),
    ..rule!("kubernetes/crd-schema")
};

pub const CEL_RULES: Rule = Rule {
    summary: "A custom resource passes the CEL rules of its CRD",
    why: "These are the schema's `x-kubernetes-validations`, run once the object fits the rest of the schema. A rule \
          that reads `oldSelf` runs on an update. One that wicket cannot evaluate is skipped, and says so.",
    targets: EVERY_KIND,
    needs: &[DEFINITIONS],
    action: Action::Validate(check_cel_rules),
    ..rule!("kubernetes/crd-rules", old)
};

fn check_schema(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(definition) = Definition::of_request(cx)? else { return Ok(()) };
    let Some(version) = definition.version(cx.version()) else { return Ok(()) };
    check.recognize_kind();
    // The API server looks for unknown fields before it calls the mutating webhooks, and checks values after.
    unknown::check_fields(version, cx.request.written.as_ref().unwrap_or(cx.document()?), check);
    let objects = Defaulted::of(cx, version)?;
    values::check_all(objects.root(version.schema), check);
    Ok(())
}

fn check_cel_rules(cx: &Context<'_>, check: &mut Check) -> Done {
    let Some(definition) = Definition::of_request(cx)? else { return Ok(()) };
    let Some(version) = definition.version(cx.version()).filter(|version| version.schema.has_rules) else {
        return Ok(());
    };
    let objects = Defaulted::of(cx, version)?;
    let root = objects.root(version.schema);
    let misfits = Check::findings_of(|check| values::check_all(root, check));
    if misfits.iter().any(|finding| finding.severity == Severity::Error) {
        check.skip(root.view(), "the CEL rules need an object that fits its schema");
    } else {
        cel::check_all(root, check);
    }
    Ok(())
}

/// The objects of a request, as the API server validates them.
struct Defaulted {
    new: Document,
    old: Option<Document>,
}

impl Defaulted {
    fn of(cx: &Context<'_>, version: ServedVersion<'_>) -> Result<Self, Stop> {
        let new = cx.document()?;
        // Files cannot show what a conversion would make of an old object in another version.
        let api_version = |object: &Document| object.root().find("apiVersion").map(|node| node.json().to_string());
        let old = updated_object(cx).filter(|old| api_version(old) == api_version(new));
        Ok(Self {
            new: defaults::defaulted(new, version)?,
            old: old.map(|old| defaults::defaulted(old, version)).transpose()?,
        })
    }

    fn root<'a>(&'a self, schema: &'a CrdSchema) -> SchemaPlace<'a> {
        SchemaPlace::root(schema, self.new.root(), self.old.as_ref().map(Document::root))
    }
}
