//! JSON objects as rules read and edit them.
//!
//! A [`Document`] holds one object in two flat buffers, so that parsing a review costs a handful of allocations.
//! A [`Node`] is a place in it that knows its own path, and may be absent. A [`View`] is a node with a type: the
//! `views!` macro declares them, along with the [`Shape`] that checks JSON types and compares values as Go would.
//! A field's [`Note`]s add what its CRD says of it, which a [`Schema`] reads. A [`Codec`] gives an object the form that
//! Go would write. [`Edits`] are queued against views, and applying them writes the JSON [`Patch`].

mod changes;
mod collections;
mod deferred;
mod edits;
mod encoding;
mod field_index;
mod limits;
mod node;
mod note;
mod parse;
mod patch;
mod path;
mod reencode;
mod rewrite;
mod scalars;
mod schema;
mod shape;
#[cfg(test)]
mod tests;
mod tree;
mod view;

pub use changes::Changed;
pub use collections::{List, Map};
pub use deferred::Deferred;
pub use edits::Edits;
pub use encoding::encoded;
pub use limits::{MAX_DEPTH, WithinLimits};
pub use node::{Json, Node, Presence};
pub use note::Note;
pub use patch::Patch;
pub use path::{Path, Step};
pub use reencode::Codec;
pub use scalars::{Any, Bool, Duration, Int32, Int64, IntOrString, Quantity, Text, Time, Uint64};
pub use schema::{Schema, Takes};
pub use shape::{Declared, Field, FieldName, Mismatch, Shape, Struct};
pub use tree::Document;
pub use view::View;
#[doc(hidden)]
pub use view::{camel_case, camel_case_text};
pub(crate) use view::{view_field_declared, view_field_name, view_type, views};
