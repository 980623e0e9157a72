//! Unknown fields, wrong types and missing fields in Kubernetes' own kinds.

use super::definitions::{DEFINITIONS, Definition};
use super::layout::{Layout, Layouts, StructLayout};
use super::{EVERY_KIND, has_rule_of_its_own, kinds};
use crate::admission::{Check, GroupVersionKind};
use crate::document::{Any, Json, Node, Presence, Shape, View};
use crate::formats::bytes::from_base64;
use crate::rules::misplaced::{ObjectType, WalkedObject};
use crate::rules::{Action, Context, Done, Rule, rule};

pub const STRUCTURE: Rule = Rule {
    summary: "A built-in kind has only known fields, each of the right type",
    why: "kubectl's strict validation refuses an unknown field, and other clients lose it. The finding names the \
          nearest real field, or the level where it belongs. The fields are those of Kubernetes 1.37, and `status` is \
          ignored. The API server does not insist on every field that its schema requires: a kind's own rule denies \
          what it does insist on, and in other kinds a missing field draws a warning.",
    targets: EVERY_KIND,
    needs: &[DEFINITIONS],
    action: Action::Validate(validate),
    ..rule!("kubernetes/structure")
};

/// These stand for any list and any map, where only the outer type is checked.
const LIST: &Shape = &Shape::List(&Shape::Any);
const MAP: &Shape = &Shape::Map(&Shape::Any);

fn validate(cx: &Context<'_>, check: &mut Check) -> Done {
    let GroupVersionKind { group, version, kind } = &cx.request.kind;
    let Some(layouts) = kinds::find(group, version, kind).and_then(|known| known.layouts()) else { return Ok(()) };
    if Definition::of_request(cx)?.is_none() {
        check.recognize_kind();
        let structure = StructureCheck { layouts, warns_of_missing: !has_rule_of_its_own(cx.request) };
        structure.check(&layouts.root, cx.document()?.root(), None, check);
    }
    Ok(())
}

/// Goes through an object and the layout of its kind, and reports where they differ.
struct StructureCheck<'s> {
    layouts: &'s Layouts,
    /// Whether a missing required field draws a warning. A kind's own rule reports it otherwise.
    warns_of_missing: bool,
}

/// A struct, with the layouts that its fields refer to.
#[derive(Clone, Copy)]
struct StructIn<'s> {
    own: &'s StructLayout,
    layouts: &'s Layouts,
}

impl<'s> StructureCheck<'s> {
    fn check(
        &self,
        layout: &Layout,
        node: Node<'_>,
        above: Option<&WalkedObject<'_, StructIn<'s>>>,
        check: &mut Check,
    ) {
        match (layout, node.json()) {
            (Layout::Any, _) | (_, Json::Null) | (Layout::Number, Json::Int(_) | Json::Float(_)) => {}
            (Layout::Number, found) => _ = check.deny(Any::at(node), format_args!("must be a number, not {found}")),
            (Layout::Scalar(shape), _) => _ = check.types_of(shape, &node),
            (Layout::Base64, _) => check_bytes(node, check),
            (Layout::List(item), Json::List) => {
                for node in node.items() {
                    self.check(item, node, above, check);
                }
            }
            (Layout::Map(item), Json::Map) => {
                for (_, node) in node.members() {
                    self.check(item, node, above, check);
                }
            }
            (Layout::Struct(position), Json::Map) => {
                let fields = StructIn { own: self.layouts.struct_at(*position), layouts: self.layouts };
                self.check_struct(&WalkedObject { fields, node, above }, check);
            }
            (Layout::List(_), _) => _ = check.types_of(LIST, &node),
            (Layout::Map(_) | Layout::Struct(_), _) => _ = check.types_of(MAP, &node),
        }
    }

    fn check_struct(&self, walked: &WalkedObject<'_, StructIn<'s>>, check: &mut Check) {
        let own = walked.fields.own;
        let is_ignored = |name: &str| walked.above.is_none() && name == "status";
        for (name, node) in walked.node.members().filter(|(name, _)| !is_ignored(name)) {
            match own.field(name) {
                Some(field) => self.check(&field.layout, node, Some(walked), check),
                None => walked.deny_unknown(name, node, check),
            }
        }
        if !self.warns_of_missing {
            return;
        }
        for field in own.fields.iter().filter(|field| field.is_required && !is_ignored(&field.name)) {
            let value = Any::at(walked.node.field(&field.name, Presence::NotNull));
            if !value.is_present() {
                check.warn(value, "is missing, and the kind's schema requires it");
            }
        }
    }
}

/// Checks a field of bytes, which Go reads from base64 or from a list of numbers. The value may be a secret, so no
/// finding quotes it.
fn check_bytes(node: Node<'_>, check: &mut Check) {
    match node.json() {
        Json::Text(text) if from_base64(text).is_none() => _ = check.deny(Any::at(node), "must be in base64"),
        Json::List if node.items().all(|item| matches!(item.json(), Json::Int(0..=255))) => {}
        _ => _ = check.types_of(&Shape::Text, &node),
    }
}

impl<'s> ObjectType<'s> for StructIn<'s> {
    fn names(self) -> impl Iterator<Item = &'s str> {
        self.own.fields.iter().map(|field| field.name.as_str()).filter(|name| *name != "status")
    }

    fn below(self, name: &str) -> Option<Self> {
        let layout = match &self.own.field(name)?.layout {
            Layout::List(item) => item,
            other => other,
        };
        let Layout::Struct(position) = layout else { return None };
        Some(Self { own: self.layouts.struct_at(*position), ..self })
    }
}
