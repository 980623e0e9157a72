//! The fields that a CRD's schema has no place for.

use super::schema::{CrdSchema, SchemaType};
use crate::admission::Check;
use crate::admission::meta::Object;
use crate::document::{Document, Node, View};
use crate::rules::kubernetes::definitions::ServedVersion;
use crate::rules::misplaced::{ObjectType, WalkedObject};
use crate::rules::schema::check_metadata_fields;

pub fn check_fields(version: ServedVersion<'_>, object: &Document, check: &mut Check) {
    let search = UnknownFieldSearch { ignores_status: version.ignores_status };
    search.check(version.schema, false, object.root(), None, check);
}

/// Goes through an object and its schema, and denies each field that the schema lacks.
struct UnknownFieldSearch {
    ignores_status: bool,
}

impl UnknownFieldSearch {
    /// Checks the value at `node`, and all below it. An item of a list keeps unknown fields if the list does.
    fn check<'s>(
        &self,
        schema: &'s CrdSchema,
        list_keeps_unknown: bool,
        node: Node<'_>,
        above: Option<&WalkedObject<'_, &'s CrdSchema>>,
        check: &mut Check,
    ) {
        let keeps_unknown = list_keeps_unknown || schema.keeps_unknown_fields;
        if let Some(items) = &schema.items {
            for item in node.items() {
                self.check(items, keeps_unknown, item, above, check);
            }
        }
        // If the schema wants no object here, `values` reports the wrong type, and its members are not called unknown.
        if schema.type_.is_some_and(|type_| type_ != SchemaType::Object) {
            return;
        }
        let walked = WalkedObject { fields: schema, node, above };
        for (name, member) in node.members() {
            match (name, schema.member(name)) {
                ("apiVersion" | "kind", _) if schema.is_resource => {}
                ("metadata", _) if schema.is_resource => check_metadata_fields(Object::at(node), check),
                ("status", _) if above.is_none() && self.ignores_status => {}
                (_, Some(below)) => self.check(below, false, member, Some(&walked), check),
                (_, None) if keeps_unknown => {}
                (_, None) => walked.deny_unknown(name, member, check),
            }
        }
    }
}

impl<'s> ObjectType<'s> for &'s CrdSchema {
    fn names(self) -> impl Iterator<Item = &'s str> {
        self.properties.keys().map(String::as_str).filter(|name| *name != "status")
    }

    fn below(self, name: &str) -> Option<Self> {
        let field = self.properties.get(name)?;
        Some(field.items.as_deref().unwrap_or(field))
    }
}
