//! Users' regular expressions, as Go 1.23 reads them.
//!
//! Go's syntax and the `regex` crate's differ in both directions, so a pattern is parsed here and written out again
//! in the few constructs that they share. Patterns only ever meet names and keys, which are ASCII: each class is cut
//! down to its ASCII members, which keeps `\pL{1,253}` as small as it is in Go.

mod class;
mod parse;
#[cfg(test)]
mod tests;

use regex::bytes::{Regex, RegexBuilder};

/// The longest pattern, in bytes.
pub const MAX_LENGTH: usize = 8192;
/// The largest pattern, in characters and classes, with counted repetitions written out: `[a-z]{1,63}` has 63.
pub const MAX_SIZE: usize = 10_000;
/// How deep groups and repetitions may nest.
pub const MAX_NESTING: usize = 50;

/// A user's regular expression, compiled.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

/// What is wrong with a pattern, as a clause that quotes the part at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadPattern(String);

impl Pattern {
    pub fn new(text: &str) -> Result<Self, BadPattern> {
        let translation = parse::translate(text)?;
        let regex = RegexBuilder::new(&translation.text).unicode(false).build();
        regex.map(Self).map_err(|_| BadPattern("it is too large to compile".into()))
    }

    /// The size of a valid pattern, found without the cost of compiling it.
    pub fn check(text: &str) -> Result<usize, BadPattern> {
        parse::translate(text).map(|translation| translation.size)
    }

    /// Whether it matches anywhere in `name`. A character outside ASCII is matched by nothing.
    pub fn is_match(&self, name: &str) -> bool {
        self.0.is_match(name.as_bytes())
    }
}
