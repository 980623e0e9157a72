//! Value formats of Kubernetes and Go, as plain functions of text.
//!
//! Each file reads one format as the Go code that it names does, so that wicket takes and refuses the same values. A
//! format that is only valid or not is a [`Format`], which checks use with `is`. One that has a value has a parser.
//! `text` goes the other way: it puts users' text into messages.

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

/// Whether a text matches a fixed pattern, which is compiled on first use.
macro_rules! matches_pattern {
    ($pattern:expr, $text:expr) => {{
        static PATTERN: std::sync::LazyLock<Result<regex::Regex, regex::Error>> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern));
        PATTERN.as_ref().is_ok_and(|pattern| pattern.is_match($text))
    }};
}
pub(crate) use matches_pattern;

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

    /// Whether `text` is valid as a `generateName`. If it ends with a dash, Kubernetes checks it with a letter in place
    /// of that dash and of the byte before it.
    pub fn accepts_prefix(&self, text: &str) -> bool {
        let Some(stem) = text.strip_suffix('-') else { return self.accepts(text) };
        if self.accepts(stem) {
            return true;
        }
        let Some(rest) = stem.strip_suffix(|c: char| c.is_ascii()) else { return false };
        self.accepts(&format!("{rest}a"))
    }
}

/// The text before the first `mark` and, if there is a mark, the text after it.
fn split_off(text: &str, mark: char) -> (&str, Option<&str>) {
    match text.split_once(mark) {
        Some((head, tail)) => (head, Some(tail)),
        None => (text, None),
    }
}
