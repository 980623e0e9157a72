//! The rules that every kind of extension resource is under.

use super::types::BastionSpec;
use super::{AnyExtension, ExtensionKind, network, targets};
use crate::admission::Check;
use crate::admission::Operation::{Create, Update};
use crate::document::{Any, Presence, Text, View};
use crate::formats::bytes::from_base64;
use crate::formats::names::DNS_SUBDOMAIN;
use crate::rules::metadata::check_object_meta;
use crate::rules::resources::{BASTION, NETWORK};
use crate::rules::{Action, Context, Done, Rule, rule};

pub const FIELDS: Rule = Rule {
    summary: "An extension resource names its type, and the region, Secret or other field that its kind needs",
    why: "An extension picks up the resources of its `type`, and acts in a region with the credentials of a Secret. \
          A CRD's schema accepts an empty string for each of these.",
    targets: &targets(&[Create, Update]),
    action: Action::Validate(check_fields),
    ..rule!("gardener/extension-fields")
};

pub const UPDATES: Rule = Rule {
    summary: "An extension resource keeps its type and identity, and its whole spec once it is being deleted",
    why: "With another type, region, record name or range, the extension would lose track of what it has built. \
          During a deletion it tears down what the spec describes, so then nothing in the spec may change.",
    targets: &targets(&[Update]),
    action: Action::Validate(check_update),
    ..rule!("gardener/extension-updates", old)
};

/// The text field at a dotted `path` in `spec`.
fn text_at<'a>(spec: Any<'a>, path: &'static str) -> Text<'a> {
    Text::at(path.split('.').fold(*spec.node(), |node, key| node.field(key, Presence::NotZero)))
}

fn check_fields(cx: &Context<'_>, check: &mut Check) -> Done {
    let kind = ExtensionKind::of(cx)?;
    let object = cx.object::<AnyExtension<'_>>()?;
    check_object_meta(object.metadata(), DNS_SUBDOMAIN, check);
    check.required(kind.required.iter().map(|path| text_at(object.spec(), path)));
    if kind.resource == BASTION {
        check.that(object.spec().cast::<BastionSpec<'_>>().ingress()).required();
    }
    Ok(())
}

fn check_update(cx: &Context<'_>, check: &mut Check) -> Done {
    let kind = ExtensionKind::of(cx)?;
    let object = cx.object::<AnyExtension<'_>>()?;
    let Some(stored) = cx.old::<AnyExtension<'_>>() else { return Ok(()) };
    let new = object.spec();
    let old = stored.spec();
    if object.metadata().is_being_deleted() {
        if let Some(path) = kind.spec.difference(new.node(), old.node(), &[]) {
            check.deny_at(path, format_args!("cannot be changed while the {} is being deleted", kind.resource.kind));
        }
        return Ok(());
    }
    for path in kind.immutable {
        check.that(text_at(new, path)).immutable(text_at(old, path));
    }
    if kind.resource == BASTION {
        check_boot_script_is_kept(new.cast(), old.cast(), check);
    } else if kind.resource == NETWORK {
        network::check_family_change(new.cast(), old.cast(), check);
    }
    Ok(())
}

fn check_boot_script_is_kept<'a>(new: BastionSpec<'a>, old: BastionSpec<'a>, check: &mut Check) {
    let script = new.user_data();
    let was = old.user_data();
    let is_same = script == was || from_base64(script.get()) == from_base64(was.get());
    // A boot script may hold secrets, so the message does not quote it.
    check.that(script).holds(is_same, "cannot be changed");
}
