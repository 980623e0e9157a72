//! Value formats of Kubernetes and Go, as plain functions of text.

pub mod boolean;
pub mod bytes;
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
pub mod time;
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

    /// As Kubernetes checks a `generateName`: a last dash and the byte before it pass for one letter.
    pub fn accepts_prefix(&self, text: &str) -> bool {
        let Some(stem) = text.strip_suffix('-') else { return self.accepts(text) };
        self.accepts(stem)
            || stem.strip_suffix(|c: char| c.is_ascii()).is_some_and(|rest| self.accepts(&format!("{rest}a")))
    }
}
