//! What the CRDs of extension resources ask for, so that files get the answer that a cluster would give.

use super::types::{BastionSpec, CommonSpec, InfrastructureSpec};
use super::{AnyExtension, Kind, operating_system, targets};
use crate::admission::Check;
use crate::admission::Operation::{Create, Update};
use crate::cluster::resources::{BASTION, INFRASTRUCTURE, OPERATING_SYSTEM_CONFIG, WORKER};
use crate::document::{Any, Json, Mode, Node, Presence, Shape, Text, View};
use crate::formats::bytes::from_base64;
use crate::rules::{Action, Context, Done, Rule, rule};

pub const SCHEMA: Rule = Rule {
    summary: "An extension resource has the fields that its CRD requires, with values of the right type",
    why: "A cluster's schema refuses most of these faults before a webhook is asked, but a file meets no schema. The \
          rule also covers what the schema lets through and no controller can decode, such as the duration `1d`. \
          An update that leaves the spec as it is need not supply a missing field.",
    targets: &targets(&[Create, Update]),
    action: Action::Validate(check_schema),
    ..rule!("gardener/extension-schema")
};

fn check_schema(cx: &Context<'_>, check: &mut Check) -> Done {
    let (kind, spec) = (Kind::of(cx)?, cx.object::<AnyExtension<'_>>()?.spec());
    if !check.types_of(kind.spec, spec.node()) {
        return Ok(());
    }
    if kind.resource == BASTION {
        check_base64(spec.cast::<BastionSpec<'_>>().user_data(), check);
    } else if [INFRASTRUCTURE, WORKER].contains(&kind.resource) {
        check_base64(spec.cast::<InfrastructureSpec<'_>>().ssh_public_key(), check);
    }
    if let Some(old) = cx.old::<AnyExtension<'_>>().map(|old| old.spec()) {
        // A schema passes over what an update leaves alone, or an object older than its CRD could never go.
        if spec.same(old) {
            return Ok(());
        }
        // The schema compares the two only if both are there.
        let [class, was] = [spec, old].map(|spec| spec.cast::<CommonSpec<'_>>().class());
        check.that(class).when(class.is_set() && was.is_set()).immutable(was);
    }
    check_presence(kind.spec, spec.node(), check);
    if kind.resource == OPERATING_SYSTEM_CONFIG {
        let runtime = spec.cast::<operating_system::Spec<'_>>().cri_config();
        check.that(runtime.name()).when(runtime.is_set()).required().one_of(&["containerd"]);
    }
    Ok(())
}

fn check_base64(field: Text<'_>, check: &mut Check) {
    check.that(field).holds(from_base64(field.get()).is_some(), "must be in base64");
}

/// Each field marked `always` is there, wherever its parent is.
fn check_presence(shape: &'static Shape, node: &Node<'_>, check: &mut Check) {
    match shape {
        Shape::List(item) => node.items().for_each(|node| check_presence(item, &node, check)),
        Shape::Struct(parent) if node.json() == Json::Map => {
            check_presence(parent.base, node, check);
            for field in parent.fields {
                let value = Any::at(node.field(field.name, Presence::NotNull));
                check.that(value).when(field.mode == Mode::Always).present();
                check_presence(field.shape, value.node(), check);
            }
        }
        _ => {}
    }
}
