//! Puts users' text into messages so that it stays text.

use std::borrow::Cow;
use std::fmt::{self, Display};

const QUOTED_CHARS: usize = 100;

/// `text` in double quotes, escaped, and cut short if it is long.
pub fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{:?}", shortened(text, QUOTED_CHARS)))
}

/// `text`, or its first `chars` characters and three dots if it has more.
pub fn shortened(text: &str, chars: usize) -> Cow<'_, str> {
    // A text with few enough bytes has few enough characters, and need not be walked.
    if text.len() <= chars {
        return text.into();
    }
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// Escapes what could end a line, a header or a log record, or drive a terminal.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let breaks = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    // Unlike `all`, this has no early exit, so it runs on many bytes at once.
    let is_printable_ascii = text.bytes().fold(true, |so_far, byte| so_far & matches!(byte, b' '..=b'~'));
    if is_printable_ascii || !text.contains(breaks) {
        return text.into();
    }
    text.chars().map(|c| if breaks(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// `text` as one word of a POSIX shell command, in single quotes if it needs them.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_./:=@".contains(&b)) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

/// A count with its noun, such as "1 object" or "2 objects".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins `items` as in "a, b or c", with `last` as the word before the last item.
pub fn listed(items: impl IntoIterator<Item = impl Display>, last: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((end, [])) => end.clone(),
        Some((end, rest)) => format!("{} {last} {end}", rest.join(", ")),
        None => String::new(),
    }
}

/// Joins `items` as in "a and b" or, if there are others, as in "a, b and more".
pub fn first_few(items: impl IntoIterator<Item = impl Display>, has_more: bool) -> String {
    let more = if has_more { Some("more".to_owned()) } else { None };
    listed(items.into_iter().map(|item| item.to_string()).chain(more), "and")
}

/// The name that `typed` is most likely a typo of.
pub fn nearest<'n>(typed: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let typed = shortened(typed, QUOTED_CHARS).to_lowercase();
    let typos_from = |name: &str| strsim::osa_distance(&typed, &name.to_lowercase());
    let (typos, name) = names.into_iter().map(|name| (typos_from(name), name)).min_by_key(|(typos, _)| *typos)?;
    let most_typos = (name.len() / 4).clamp(1, 3);
    if typos <= most_typos { Some(name) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_line_or_its_word() {
        assert_eq!(one_line("a\nb\u{1b}[2J\u{202e}é"), r"a\nb\u{1b}[2J\u{202e}é");
        assert_eq!(quoted("say \"hi\"\n").to_string(), r#""say \"hi\"\n""#);
        assert_eq!(shell_word("a'; rm -rf $HOME"), r"'a'\''; rm -rf $HOME'");
        assert_eq!(shell_word("system:node"), "system:node");
        assert_eq!(shortened("ééé", 2), "éé...");
    }

    #[test]
    fn only_a_close_name_is_suggested() {
        let names = ["image", "imagePullPolicy", "env"];
        assert_eq!(nearest("imagepullpolcy", names), Some("imagePullPolicy"));
        assert_eq!(nearest("imgae", names), Some("image"));
        assert_eq!(nearest("replicas", names), None);
    }
}
