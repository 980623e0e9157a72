//! Value formats of Kubernetes and Go, as plain functions of text.

pub mod cidr;
pub mod cron;
pub mod duration;
pub mod float;
pub mod image;
pub mod names;
pub mod percent;
pub mod quantity;
pub mod re2;
pub mod selector;
pub mod text;
pub mod url_reference;

/// A set of valid strings, and the words that describe it to a user.
#[derive(Clone, Copy)]
pub struct Format {
    /// Completes the sentence "must be ...".
    pub expected: &'static str,
    pub accepts: fn(&str) -> bool,
}

impl Format {
    pub fn accepts(&self, text: &str) -> bool {
        (self.accepts)(text)
    }
}
