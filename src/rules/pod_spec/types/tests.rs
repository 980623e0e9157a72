//! Holds the views against k8s-openapi, by letting its types ask a deserializer for what they expect.

use std::cell::RefCell;
use std::collections::BTreeSet;

use k8s_openapi::api::core::v1;
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserialize, Deserializer, IntoDeserializer, Visitor};

use super::*;
use crate::document::{Shape, View};

/// Gives a value of `shape` with every field set, and notes where what is asked for is something else.
#[derive(Clone, Copy)]
struct Prober<'p> {
    shape: &'static Shape,
    place: (&'static str, &'static str),
    differences: &'p RefCell<BTreeSet<String>>,
}

impl Prober<'_> {
    fn note(&self, (parent, field): (&str, &str), difference: &str) {
        self.differences.borrow_mut().insert(format!("{parent}.{field} {difference}"));
    }

    fn expect(&self, agrees: bool, type_name: &str) {
        if !agrees {
            self.note(self.place, &format!("is {type_name} upstream"));
        }
    }
}

impl IntoDeserializer<'_> for Prober<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! scalars {
    ($($method:ident: $shape:pat => $visit:ident($value:expr)),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.expect(matches!(self.shape, $shape), stringify!($shape));
            visitor.$visit($value)
        }
    )*};
}

impl<'de> Deserializer<'de> for Prober<'_> {
    type Error = Error;

    scalars!(
        deserialize_bool: Shape::Bool => visit_bool(true),
        deserialize_i32: Shape::Int32 => visit_i32(1),
        deserialize_i64: Shape::Int64 => visit_i64(1),
        deserialize_string: Shape::Text => visit_str("text"),
        deserialize_any: Shape::IntOrString => visit_i32(1)
    );

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        let pair = (name, self.shape);
        self.expect(
            matches!(pair, ("Quantity", Shape::Quantity) | ("Time", Shape::Time) | ("FieldsV1", Shape::Any)),
            name,
        );
        visitor.visit_newtype_struct("2025-01-31T12:00:00Z".into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Shape::List(shape) = self.shape else { panic!("{:?} is a list upstream", self.place) };
        visitor.visit_seq(SeqDeserializer::new([Self { shape, ..self }].into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let Shape::Map(shape) = self.shape else { panic!("{:?} is a map upstream", self.place) };
        visitor.visit_map(MapDeserializer::new([("key", Self { shape, ..self })].into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        upstream: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Shape::Struct(ours) = self.shape else { panic!("{:?} is a struct upstream", self.place) };
        self.expect(ours.name == name, name);
        for field in upstream.iter().filter(|field| ours.field(field).is_none()) {
            self.note((name, field), "is only upstream");
        }
        let (shared, extra): (Vec<_>, Vec<_>) = ours.all_fields().partition(|field| upstream.contains(&field.name));
        for field in &extra {
            self.note((name, field.name), "is only in the views");
        }
        // A whole object checks the values of these two.
        let probed = shared
            .into_iter()
            .filter(|field| name != "PersistentVolumeClaim" || !["kind", "apiVersion"].contains(&field.name));
        let members = probed.map(|field| (field.name, Self { shape: field.shape, place: (name, field.name), ..self }));
        visitor.visit_map(MapDeserializer::new(members))
    }

    serde::forward_to_deserialize_any! {
        i8 i16 u8 u16 u32 u64 f32 f64 char str bytes byte_buf unit unit_struct tuple tuple_struct enum
        identifier ignored_any
    }
}

fn differences<'de, Upstream: Deserialize<'de>>(shape: &'static Shape) -> Vec<String> {
    let differences = RefCell::default();
    Upstream::deserialize(Prober { shape, place: ("", ""), differences: &differences }).unwrap();
    differences.into_inner().into_iter().collect()
}

/// k8s-openapi is of a later Kubernetes, so the views lack the fields that have come since. Nothing else may differ.
#[test]
fn the_views_lack_only_newer_fields() {
    let mut found = differences::<v1::PodTemplateSpec>(PodTemplateSpec::SHAPE);
    found.extend(differences::<v1::PersistentVolumeClaim>(PersistentVolumeClaim::SHAPE));
    let newer: Vec<&str> = found.iter().map(|each| each.strip_suffix(" is only upstream").expect(each)).collect();
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("newer-fields", newer.join("\n"));
    });
}
