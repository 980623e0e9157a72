//! The schemas of Kruise's kinds and of Gardener's extension resources, which wicket knows without their CRDs.

#[cfg(test)]
mod tests;

use super::definitions::{DEFINITIONS, Definition};
use super::writes;
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::cluster::Resource;
use crate::document::{Document, Schema, Shape, View, views};
use crate::rules::schema::{check_fields, check_values};
use crate::rules::{Action, Context, Done, Rule, Target, gardener, kruise, rule};

pub const KRUISE_SCHEMA: Rule = Rule {
    summary: "A Kruise object fits the schema of its CRD",
    why: "The API server refuses a value of the wrong type, a missing required field and a value that the CRD does not \
          list. Under kubectl's strict validation it refuses an unknown field too, or one that came after \
          `--kruise-version`. The CRDs describe no pod template, so an unknown field there draws only the warning of \
          `kruise/template-unknown-fields`. A CRD among the files takes the place of this rule for its kind.",
    targets: &targets::<{ kruise::kinds::SPECS.len() }>(kruise::kinds::SPECS),
    needs: &[DEFINITIONS],
    action: Action::Validate(|cx, check| validate(cx, kruise::kinds::SPECS, check)),
    ..rule!("kubernetes/kruise-schema")
};

pub const GARDENER_SCHEMA: Rule = Rule {
    summary: "One of Gardener's extension resources fits the schema of its CRD, and has no unknown field",
    why: "Under kubectl's strict validation the API server refuses a field that the CRD lacks. The fields are those of \
          Gardener v1.149.3: for another release, give its CRDs with `--state`, and they take the place of this rule.",
    targets: &targets::<{ gardener::EXTENSION_SPECS.len() }>(gardener::EXTENSION_SPECS),
    needs: &[DEFINITIONS],
    action: Action::Validate(|cx, check| validate(cx, gardener::EXTENSION_SPECS, check)),
    ..rule!("kubernetes/gardener-schema")
};

/// Kinds, each with the view of its `spec`.
type Specs = &'static [(Resource<'static>, &'static Shape)];

views! {
    /// Any custom resource. Its `status` may hold anything, because the API server takes none from a manifest.
    struct CustomResource: Object { spec: Any, status: Any }
}

/// A target for each kind of `specs`. A `const fn` cannot use iterators, so it counts.
const fn targets<const COUNT: usize>(specs: Specs) -> [Target; COUNT] {
    let mut targets = [writes(specs[0].0); COUNT];
    let mut at = 0;
    while at < COUNT {
        targets[at] = writes(specs[at].0);
        at += 1;
    }
    targets
}

fn validate(cx: &Context<'_>, specs: Specs, check: &mut Check) -> Done {
    if Definition::of_request(cx)?.is_some() {
        return Ok(());
    }
    let Some((_, shape)) = specs.iter().find(|(resource, _)| cx.request.is_kind(resource.group, resource.kind)) else {
        return Ok(());
    };
    let object: CustomResource<'_> = cx.document()?.view();
    let old_spec = cx.old::<CustomResource<'_>>().map(|old| *old.spec().node());
    // The API server looks for unknown fields before it calls the mutating webhooks, and checks values after.
    let written = cx.request.written.as_ref().map_or(*object.node(), Document::root);
    let later_fields = cx.release().later_fields();
    let schema = Schema::of(CustomResource::SHAPE, cx.version()).with_spec(shape).lacking(&later_fields);
    check_fields(schema, &written, check);
    check_values(Schema::of(shape, cx.version()), object.spec().node(), old_spec, check);
    Ok(())
}
