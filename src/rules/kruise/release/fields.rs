//! The fields that came after a release, which its controllers never see.

use std::collections::HashSet;

use super::versions::is_in_later_version;
use crate::admission::Check;
use crate::document::{Any, Document, Edits, FieldName, Node, Path, Shape, View};
use crate::rules::kruise::kinds::spec_shape;
use crate::rules::resources::{
    ADVANCED_CRON_JOB, ADVANCED_DAEMON_SET, ADVANCED_STATEFUL_SET, BROADCAST_JOB, CLONE_SET, SIDECAR_SET,
    UNITED_DEPLOYMENT, WORKLOAD_SPREAD,
};
use crate::rules::{Action, Context, Done, Hook, Rule, Target, rule};

pub const RULE: Rule = Rule {
    summary: "A field that came after the running release of Kruise is dropped, with a warning",
    why: "Kruise 1.7 and 1.8 read templates with the types of Kubernetes 1.28 and 1.30, and drop a later field such \
          as an `image` volume. One that was stored would be left out of the pods until Kruise is upgraded, and would \
          then restart them all. A field that the stored object already has stays, except in a SidecarSet, whose \
          hashes it would change.",
    targets: &[
        Target::writes(CLONE_SET),
        Target::writes(ADVANCED_STATEFUL_SET),
        Target::writes(ADVANCED_DAEMON_SET),
        Target::writes(UNITED_DEPLOYMENT),
        Target::writes(SIDECAR_SET),
        Target::writes(BROADCAST_JOB),
        Target::writes(ADVANCED_CRON_JOB),
        // Its CRD describes every field, so in a cluster the API server drops them.
        Target::writes(WORKLOAD_SPREAD).through(&Hook::FILES),
    ],
    action: Action::Mutate(drop_later_fields),
    ..rule!("kruise/release-fields")
};

fn drop_later_fields(cx: &Context<'_>, edits: &mut Edits, check: &mut Check) -> Done {
    let names = cx.release().later_fields();
    if names.is_empty() || is_in_later_version(cx) {
        return Ok(());
    }
    let Some(shape) = spec_shape(cx.request) else { return Ok(()) };
    let is_hashed = cx.request.is_kind(SIDECAR_SET.group, SIDECAR_SET.kind);
    let stored: HashSet<Path> = match cx.old_document() {
        Some(old) if !is_hashed => fields_named(&names, shape, old).iter().map(View::path).collect(),
        _ => HashSet::new(),
    };
    for field in fields_named(&names, shape, cx.document()?) {
        if !stored.contains(&field.path()) {
            edits.remove(field);
            check.warn(field, format_args!("is dropped, since Kruise {} does not have this field", cx.release()));
        }
    }
    Ok(())
}

/// Each field in the spec of `object` that is among `names`.
fn fields_named<'a>(names: &[FieldName], spec: &Shape, object: &'a Document) -> Vec<Any<'a>> {
    let mut found = Vec::new();
    search(names, spec, object.view::<Any<'a>>().field("spec").node(), &mut found);
    found
}

fn search<'a>(names: &[FieldName], shape: &Shape, node: &Node<'a>, found: &mut Vec<Any<'a>>) {
    match shape.undeferred() {
        Shape::Struct(parent) => {
            for (key, member) in node.members() {
                match parent.field(key) {
                    Some(field) if field.is_among(names) => found.push(Any::at(member)),
                    Some(field) => search(names, field.shape, &member, found),
                    None => {}
                }
            }
        }
        Shape::List(item) => {
            for child in node.items() {
                search(names, item, &child, found);
            }
        }
        _ => {}
    }
}
