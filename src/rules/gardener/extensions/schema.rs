//! What the CRDs of extension resources ask for, so that files get the answer that a cluster would give.

use super::types::CommonSpec;
use super::{AnyExtension, ExtensionKind, targets};
use crate::admission::Check;
use crate::admission::Operation::{Create, Update};
use crate::document::{Schema, View};
use crate::rules::schema::check_values;
use crate::rules::{Action, Context, Done, Rule, rule};

pub const SCHEMA: Rule = Rule {
    summary: "An extension resource has the fields that its CRD requires, with values of the right type",
    why: "A cluster's schema refuses most of these faults before a webhook is asked, but a file meets no schema. The \
          rule also covers what the schema lets through and no controller can decode, such as the duration `1d`. \
          An update need not supply a missing field in a part of the spec that it leaves as it is.",
    targets: &targets(&[Create, Update]),
    action: Action::Validate(check_schema),
    ..rule!("gardener/extension-schema")
};

fn check_schema(cx: &Context<'_>, check: &mut Check) -> Done {
    let kind = ExtensionKind::of(cx)?;
    let spec = cx.object::<AnyExtension<'_>>()?.spec();
    if !check.types_of(kind.spec, spec.node()) {
        return Ok(());
    }
    let old = cx.old::<AnyExtension<'_>>().map(|old| old.spec());
    check_values(Schema::of(kind.spec, cx.version()), spec.node(), old.map(|old| *old.node()), check);
    if let Some(old) = old {
        // The schema compares the new class with the old only if both are set.
        let class = spec.cast::<CommonSpec<'_>>().class();
        let was = old.cast::<CommonSpec<'_>>().class();
        check.that(class).when(class.is_set() && was.is_set()).immutable(was);
    }
    Ok(())
}
