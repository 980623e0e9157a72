//! Typed views of a document, and the macro that declares them.

use serde_json::Value;

use super::node::Node;
use super::path::Path;
use super::shape::Shape;

/// A node read as one type. Reading never fails: what is absent reads as Go's zero value.
pub trait View<'a>: Copy {
    const SHAPE: &'static Shape;

    fn at(node: Node<'a>) -> Self;

    fn node(&self) -> &Node<'a>;

    /// Whether it was written as anything but `null`, even as `0`, `""` or `{}`.
    #[inline]
    fn is_present(&self) -> bool {
        !self.node().is_null()
    }

    /// Whether Go would see a value here: a pointer that is not nil, an item of a list or a map, or a plain field
    /// that is not zero. A list or a map is set when it is not empty.
    #[inline]
    fn is_set(&self) -> bool {
        Self::SHAPE.is_set(self.node())
    }

    /// Whether its field with the JSON key `name` is set.
    fn has(&self, name: &'static str) -> bool {
        let field = if let Shape::Struct(parent) = Self::SHAPE { parent.field(name) } else { None };
        debug_assert!(field.is_some(), "the view has no field {name}");
        field.is_some_and(|field| field.shape.is_set(&self.node().field(name, field.declared.presence())))
    }

    #[inline]
    fn if_set(self) -> Option<Self> {
        self.is_set().then_some(self)
    }

    /// Whether the two are equal once Go has decoded them. Unknown fields are ignored, an empty field equals an absent
    /// one, and quantities go by value.
    fn same(&self, other: Self) -> bool {
        self.first_difference(other, &[]).is_none()
    }

    /// The first place in `self` that is not the [`same`](View::same) in `other`, passing over the fields `except`:
    /// dotted paths below this view, with no list indices, like `template.spec.containers.image`.
    fn first_difference(&self, other: Self, except: &[&str]) -> Option<Path> {
        Self::SHAPE.difference(self.node(), other.node(), except)
    }

    /// The same place, read as another type.
    #[inline]
    fn cast<V: View<'a>>(&self) -> V {
        V::at(*self.node())
    }

    fn path(&self) -> Path {
        self.node().location()
    }

    /// A copy of all that is there, unknown fields included.
    fn to_value(&self) -> Value {
        serde_json::to_value(self.node()).unwrap_or_default()
    }
}

/// Declares views, one accessor for each field.
///
/// ```text
/// views! {
///     pub struct Probe: ProbeHandler {          // embeds ProbeHandler, and derefs to it
///         period_seconds: Int32,                // the JSON key is the name in camelCase
///         host_ip "hostIP": Text,               // ... unless it is given
///         grace_seconds: Int64 = pointer,       // see `Declared`
///         ports: [Port],                        // a list
///         limits: {Quantity},                   // a map
///         template: (PodTemplateSpec),          // see `Deferred`
///         mode: Text where [OneOf(&["Fast"])],  // see `Note`
///     }
/// }
/// ```
macro_rules! views {
    ($(
        $(#[$about:meta])*
        $visibility:vis struct $name:ident $(: $base:ident)? {
            $(
                $(#[$field_about:meta])* $field:ident $($key:literal)? : $type:tt $(= $declared:ident)?
                $(where [$($note:ident $(($detail:expr))?),*])?
            ),* $(,)?
        }
    )*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy)]
        $visibility struct $name<'a>($crate::document::view_type!(@inner 'a $($base)?));

        // A field may be declared only so that its type is checked, or its value compared or hashed.
        #[allow(dead_code, clippy::wrong_self_convention)]
        impl<'a> $name<'a> {$(
            $(#[$field_about])*
            #[inline]
            pub fn $field(&self) -> $crate::document::view_type!('a $type) {
                let presence = const { $crate::document::view_field_declared!($($declared)?).presence() };
                let key = $crate::document::view_field_name!($field $($key)?);
                $crate::document::View::at($crate::document::View::node(self).field(key, presence))
            }
        )*}

        impl<'a> $crate::document::View<'a> for $name<'a> {
            const SHAPE: &'static $crate::document::Shape = &$crate::document::Shape::Struct($crate::document::Struct::new(
                #[cfg(test)]
                stringify!($name),
                <$crate::document::view_type!(@inner 'a $($base)?) as $crate::document::View<'a>>::SHAPE,
                &[$($crate::document::Field {
                    view: stringify!($name),
                    name: $crate::document::view_field_name!($field $($key)?),
                    shape: <$crate::document::view_type!('a $type) as $crate::document::View<'a>>::SHAPE,
                    declared: $crate::document::view_field_declared!($($declared)?),
                    notes: &[$($($crate::document::Note::$note $(($detail))?),*)?],
                }),*],
            ));

            #[inline]
            fn at(node: $crate::document::Node<'a>) -> Self {
                Self($crate::document::View::at(node))
            }

            #[inline]
            fn node(&self) -> &$crate::document::Node<'a> {
                $crate::document::View::node(&self.0)
            }
        }

        $(impl<'a> std::ops::Deref for $name<'a> {
            type Target = $base<'a>;

            #[inline]
            fn deref(&self) -> &$base<'a> {
                &self.0
            }
        })?
    )*};
}

macro_rules! view_type {
    (@inner $a:lifetime) => { $crate::document::Any<$a> };
    (@inner $a:lifetime $base:ident) => { $base<$a> };
    ($a:lifetime [$item:tt]) => { $crate::document::List<$a, $crate::document::view_type!($a $item)> };
    ($a:lifetime {$item:tt}) => { $crate::document::Map<$a, $crate::document::view_type!($a $item)> };
    ($a:lifetime ($inner:tt)) => { $crate::document::Deferred<$a, $crate::document::view_type!($a $inner)> };
    ($a:lifetime Text) => { $crate::document::Text<$a> };
    ($a:lifetime Bool) => { $crate::document::Bool<$a> };
    ($a:lifetime Int32) => { $crate::document::Int32<$a> };
    ($a:lifetime Int64) => { $crate::document::Int64<$a> };
    ($a:lifetime Uint64) => { $crate::document::Uint64<$a> };
    ($a:lifetime Quantity) => { $crate::document::Quantity<$a> };
    ($a:lifetime IntOrString) => { $crate::document::IntOrString<$a> };
    ($a:lifetime Time) => { $crate::document::Time<$a> };
    ($a:lifetime Duration) => { $crate::document::Duration<$a> };
    ($a:lifetime Any) => { $crate::document::Any<$a> };
    ($a:lifetime $view:ident) => { $view<$a> };
}

macro_rules! view_field_declared {
    () => {
        $crate::document::Declared::OmitEmpty
    };
    (always) => {
        $crate::document::Declared::Always
    };
    (pointer) => {
        $crate::document::Declared::Pointer
    };
    (nullable) => {
        $crate::document::Declared::Nullable
    };
}

macro_rules! view_field_name {
    ($field:ident $key:literal) => {
        $key
    };
    ($field:ident) => {
        const { $crate::document::camel_case_text(&const { $crate::document::camel_case(stringify!($field)) }) }
    };
}

pub(crate) use {view_field_declared, view_field_name, view_type, views};

/// `image_pull_policy` as `imagePullPolicy`, and `type_` as `type`: the bytes, and how many are used.
pub const fn camel_case(name: &str) -> ([u8; 64], usize) {
    let name = name.as_bytes();
    let mut out = [0; 64];
    let mut read = 0;
    let mut written = 0;
    while read < name.len() {
        if name[read] != b'_' {
            let starts_word = read > 0 && name[read - 1] == b'_';
            out[written] = if starts_word { name[read].to_ascii_uppercase() } else { name[read] };
            written += 1;
        }
        read += 1;
    }
    (out, written)
}

pub const fn camel_case_text((bytes, len): &'static ([u8; 64], usize)) -> &'static str {
    match str::from_utf8(bytes.split_at(*len).0) {
        Ok(text) => text,
        Err(_) => "",
    }
}
