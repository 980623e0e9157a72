//! Views of single values. `get` gives Go's zero value for what is absent, and `opt` gives `None`.

use std::borrow::Cow;
use std::fmt::{self, Display};

use jiff::Timestamp;

use super::node::{Json, Node, Presence};
use super::shape::Shape;
use super::view::View;
use crate::formats::duration;
use crate::formats::percent::{Count, Spelling};
use crate::formats::quantity::Amount;
use crate::formats::text::quoted;

macro_rules! scalars {
    ($($(#[$about:meta])* $name:ident),*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy)]
        pub struct $name<'a>(Node<'a>);

        impl<'a> View<'a> for $name<'a> {
            const SHAPE: &'static Shape = &Shape::$name;

            #[inline]
            fn at(node: Node<'a>) -> Self {
                Self(node)
            }

            #[inline]
            fn node(&self) -> &Node<'a> {
                &self.0
            }
        }

        /// This is safe to put in a message: text is quoted, escaped and cut short.
        impl Display for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match (Self::SHAPE, self.0.json()) {
                    (Shape::Text, Json::Null) => f.write_str("\"\""),
                    (Shape::Int32 | Shape::Int64 | Shape::Quantity, Json::Null) => f.write_str("0"),
                    (_, json) => json.fmt(f),
                }
            }
        }
    )*};
}

scalars!(
    Text,
    Bool,
    Int32,
    Int64,
    /// A value beyond `i64` has the right type, and reads as absent.
    Uint64,
    Quantity,
    IntOrString,
    Time,
    Duration,
    /// JSON of any shape.
    Any
);

impl Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(value) => quoted(value).fmt(f),
            Self::List => f.write_str("a list"),
            Self::Map => f.write_str("an object"),
        }
    }
}

impl<'a> Text<'a> {
    #[inline]
    pub fn opt(&self) -> Option<&'a str> {
        self.0.text()
    }

    #[inline]
    pub fn get(&self) -> &'a str {
        self.opt().unwrap_or_default()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.get().is_empty()
    }

    /// Its value, or `default` if it is not set.
    #[inline]
    pub fn or(&self, default: &'a str) -> &'a str {
        if self.is_set() { self.get() } else { default }
    }
}

impl PartialEq<&str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.get() == *other
    }
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Bool<'_> {
    #[inline]
    pub fn opt(&self) -> Option<bool> {
        if let Json::Bool(value) = self.0.json() { Some(value) } else { None }
    }

    #[inline]
    pub fn get(&self) -> bool {
        self.opt().unwrap_or_default()
    }
}

macro_rules! integers {
    ($($name:ident),*) => {$(
        impl $name<'_> {
            #[inline]
            pub fn opt(&self) -> Option<i64> {
                if let Json::Int(value) = self.0.json() { Some(value) } else { None }
            }

            #[inline]
            pub fn get(&self) -> i64 {
                self.opt().unwrap_or_default()
            }
        }
    )*};
}

integers!(Int32, Int64, Uint64);

impl<'a> Quantity<'a> {
    /// The quantity as Go writes it back. Some spellings are kept, and the others become canonical.
    pub fn printed(&self) -> Cow<'a, str> {
        let typed: Option<Cow<'a, str>> = match self.0.json() {
            Json::Text(text) => Some(text.trim().into()),
            Json::Float(number) if number.abs() < 1e21 => Some(number.to_string().into()),
            _ => None,
        };
        typed.filter(|typed| Amount::keeps_spelling(typed)).unwrap_or_else(|| self.get().to_string().into())
    }

    pub fn opt(&self) -> Option<Amount> {
        match self.0.json() {
            Json::Text(text) => Amount::parse(text.trim()),
            Json::Int(count) => Some(count.into()),
            // Go's encoder turns to an exponent outside this range, and the notation follows the spelling.
            Json::Float(value) if (1e-6..1e21).contains(&value.abs()) => Amount::parse(&value.to_string()),
            Json::Float(value) => Amount::parse(&format!("{value:e}")),
            _ => None,
        }
    }

    pub fn get(&self) -> Amount {
        self.opt().unwrap_or_default()
    }
}

impl<'a> IntOrString<'a> {
    #[inline]
    pub fn int(&self) -> Option<i64> {
        self.cast::<Int32<'a>>().opt()
    }

    #[inline]
    pub fn text(&self) -> Option<&'a str> {
        self.cast::<Text<'a>>().opt()
    }

    /// The number or the percentage. There is none if it is absent, or a string that is no percentage in this spelling.
    pub fn count(&self, spelling: Spelling) -> Option<Count> {
        self.int().map(Count::Number).or_else(|| Count::parse_percent(self.text()?, spelling))
    }
}

impl Time<'_> {
    pub fn opt(&self) -> Option<Timestamp> {
        crate::formats::time::parse(self.cast::<Text<'_>>().opt()?)
    }
}

impl Duration<'_> {
    /// The duration in nanoseconds.
    pub fn opt(&self) -> Option<i64> {
        duration::parse(self.cast::<Text<'_>>().opt()?)
    }
}

impl<'a> Any<'a> {
    /// Its member `key`, which may be absent.
    #[inline]
    pub fn field(&self, key: &'a str) -> Self {
        Self(self.0.field(key, Presence::NotNull))
    }
}
