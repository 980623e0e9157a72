//! Translates a pattern from Go's syntax into the `regex` crate's.
//!
//! The translation matches the same texts. Captures and greed do not bear on that, so they are dropped.

use std::fmt::{Display, Write};

use super::class::Class;
use super::{BadPattern, MAX_LENGTH, MAX_NESTING, MAX_SIZE};
use crate::formats::text::quoted;

/// Go's own limit on a count, and on the product of nested counts.
const MAX_COUNT: usize = 1000;

/// A pattern in the syntax of the `regex` crate.
pub struct Translation {
    pub text: String,
    /// The size that [`MAX_SIZE`] bounds.
    pub size: usize,
}

pub fn translate(pattern: &str) -> Result<Translation, BadPattern> {
    if pattern.len() > MAX_LENGTH {
        return Err(BadPattern(format!("it is longer than wicket's limit of {MAX_LENGTH} bytes")));
    }
    let mut parser = Parser { rest: pattern, token: pattern, out: String::new(), flags: Flags::default(), depth: 0 };
    let size = parser.alternatives()?.size;
    if parser.eat(")") {
        return parser.fail("closes no group");
    }
    if size > MAX_SIZE {
        return Err(BadPattern(format!("it expands past wicket's limit of {MAX_SIZE} characters")));
    }
    Ok(Translation { text: parser.out, size })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    multi_line: bool,
    dot_matches_newline: bool,
}

/// What the limits need to know of a part of a pattern.
#[derive(Clone, Copy)]
struct Extent {
    /// How many characters and classes it has, with counted repetitions written out.
    size: usize,
    /// The largest product of nested counts.
    count: usize,
    /// How deep groups and repetitions nest in it.
    height: usize,
}

impl Extent {
    const NOTHING: Self = Self { size: 0, count: 1, height: 0 };
    const ATOM: Self = Self { size: 1, ..Self::NOTHING };

    /// The extent of this part and the next one together.
    fn and(self, next: Self) -> Self {
        Self { size: self.size + next.size, count: self.count.max(next.count), height: self.height.max(next.height) }
    }

    /// The extent of this part inside one more group or repetition.
    fn nested(self) -> Result<Self, BadPattern> {
        check_nesting(self.height)?;
        Ok(Self { height: self.height + 1, ..self })
    }
}

/// Checks that there is room for one more level around, or inside, this many `levels`.
fn check_nesting(levels: usize) -> Result<(), BadPattern> {
    if levels >= MAX_NESTING {
        return Err(BadPattern(format!("it nests deeper than wicket's limit of {MAX_NESTING}")));
    }
    Ok(())
}

/// The extent of the parts that have been read in one group. The last atom is kept apart, since a repetition may
/// follow.
struct Sequence {
    earlier: Extent,
    last_atom: Option<Extent>,
}

impl Sequence {
    fn total(&self) -> Extent {
        self.earlier.and(self.last_atom.unwrap_or(Extent::NOTHING))
    }

    fn push_atom(&mut self, atom: Extent) {
        self.earlier = self.total();
        self.last_atom = Some(atom);
    }

    /// Counts a `|`, which has the size of an atom and cannot be repeated.
    fn push_bar(&mut self) {
        self.earlier = self.total().and(Extent::ATOM);
        self.last_atom = None;
    }
}

/// How often an atom is repeated.
#[derive(Clone, Copy)]
struct Repetition {
    least: usize,
    /// The upper bound, if there is one.
    most: Option<usize>,
}

impl Repetition {
    /// Reads what stands between the braces of `{3}`, `{3,}` or `{3,5}`. It must hold only digits and commas.
    fn parse_counts(counts: &str) -> Option<Self> {
        let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
        let least = parse_count(least)?;
        let most = if most.is_empty() { None } else { Some(parse_count(most)?) };
        Some(Self { least, most })
    }
}

/// Reads a number with no leading zero. One that overflows is read as the largest, which the limit on counts refuses.
fn parse_count(text: &str) -> Option<usize> {
    let is_number = text == "0" || (text.starts_with(|c| matches!(c, '1'..='9')) && !text.contains(','));
    if is_number { Some(text.parse().unwrap_or(usize::MAX)) } else { None }
}

/// Reads a pattern from left to right, and writes its translation as it goes.
struct Parser<'p> {
    /// What is still to be read.
    rest: &'p str,
    /// The pattern from the start of the construct that is being read, for an error to quote.
    token: &'p str,
    out: String,
    flags: Flags,
    /// How many groups are open.
    depth: usize,
}

impl<'p> Parser<'p> {
    /// Reads up to a closing parenthesis or the end.
    fn alternatives(&mut self) -> Result<Extent, BadPattern> {
        let mut sequence = Sequence { earlier: Extent::NOTHING, last_atom: None };
        let mut follows_repetition = false;
        loop {
            self.token = self.rest;
            if self.rest.is_empty() || self.rest.starts_with(')') {
                return Ok(sequence.total());
            }
            let repetition = self.repetition();
            if let Some(repetition) = repetition {
                let Some(atom) = sequence.last_atom else { return self.fail("has nothing before it to repeat") };
                if follows_repetition {
                    return self.fail("repeats a repetition");
                }
                sequence.last_atom = Some(self.repeat(atom, repetition)?);
            } else if self.eat("|") {
                self.out.push('|');
                sequence.push_bar();
            } else if self.eat(r"\Q") {
                for character in self.quoted_text().chars() {
                    self.write(self.literal(character.into()));
                    sequence.push_atom(Extent::ATOM);
                }
            } else if let Some(atom) = self.atom()? {
                sequence.push_atom(atom);
            }
            follows_repetition = repetition.is_some();
        }
    }

    /// Reads the literal text after `\Q`, which runs to `\E` or to the end of the pattern.
    fn quoted_text(&mut self) -> &'p str {
        match self.until(r"\E") {
            Some(text) => text,
            None => std::mem::take(&mut self.rest),
        }
    }

    /// Reads a repetition, if one comes next. Braces that are not exactly a count are plain text.
    fn repetition(&mut self) -> Option<Repetition> {
        let (repetition, rest) = match self.rest.split_at_checked(1)? {
            ("*", rest) => (Repetition { least: 0, most: None }, rest),
            ("+", rest) => (Repetition { least: 1, most: None }, rest),
            ("?", rest) => (Repetition { least: 0, most: Some(1) }, rest),
            ("{", rest) => {
                let (counts, rest) = rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ','))?);
                (Repetition::parse_counts(counts)?, rest.strip_prefix('}')?)
            }
            _ => return None,
        };
        // A `?` after a repetition only makes it lazy.
        self.rest = rest.strip_prefix('?').unwrap_or(rest);
        Some(repetition)
    }

    /// Writes the repetition of the last atom, and returns the extent of the two together.
    fn repeat(&mut self, atom: Extent, Repetition { least, most }: Repetition) -> Result<Extent, BadPattern> {
        let times = most.unwrap_or(least).max(1);
        let count = if most == Some(0) { 1 } else { atom.count.saturating_mul(times) };
        if most.is_some_and(|most| most < least) {
            return self.fail("has a minimum above its maximum");
        }
        if count > MAX_COUNT {
            return self.fail(format_args!("makes more than {MAX_COUNT} repetitions"));
        }
        match most {
            Some(most) => self.write(format_args!("{{{least},{most}}}")),
            None => self.write(format_args!("{{{least},}}")),
        }
        Extent { size: (atom.size * times).min(MAX_SIZE + 1), count, ..atom }.nested()
    }

    /// Reads a group, an anchor, a class or a character. It returns `None` for a setting of flags, which is no atom.
    fn atom(&mut self) -> Result<Option<Extent>, BadPattern> {
        if self.eat("(") {
            return self.group();
        }
        if let Some(anchor) = self.anchor() {
            self.write(anchor);
        } else {
            let class = self.class_or_character()?;
            self.write(class);
        }
        Ok(Some(Extent::ATOM))
    }

    /// Reads an anchor, if one comes next, and returns its translation.
    fn anchor(&mut self) -> Option<&'static str> {
        let start = if self.flags.multi_line { "(?m:^)" } else { "^" };
        let end = if self.flags.multi_line { "(?m:$)" } else { "$" };
        // In the regex crate `\b{` can start an anchor of its own, such as `\b{start}`, so a group keeps `\b` apart
        // from a count that follows it. `\B` has no such forms.
        let anchors = [("^", start), ("$", end), (r"\A", "^"), (r"\z", "$"), (r"\b", r"(?:\b)"), (r"\B", r"\B")];
        let (written, translation) = anchors.into_iter().find(|(written, _)| self.rest.starts_with(written))?;
        self.take(written.len());
        Some(translation)
    }

    /// Reads what matches one character, and returns the characters that it matches.
    fn class_or_character(&mut self) -> Result<Class, BadPattern> {
        if self.eat(".") {
            return Ok(Class::of(|c| c != b'\n' || self.flags.dot_matches_newline));
        }
        if self.eat("[") {
            return self.bracketed_class();
        }
        if let Some(class) = self.escaped_class()? {
            return Ok(class);
        }
        let code = self.character()?;
        Ok(self.literal(code))
    }

    /// Reads what follows a `(`. It returns `None` for a setting of flags such as `(?i)`, which opens no group.
    fn group(&mut self) -> Result<Option<Extent>, BadPattern> {
        let opening = self.token;
        let outer_flags = self.flags;
        if self.rest.starts_with("?<=") || self.rest.starts_with("?<!") {
            return self.fail("starts a lookbehind, which Go does not have");
        }
        if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &str| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
            let name = self.until(">").unwrap_or_default();
            if name.is_empty() || !is_word(name) {
                return self.fail("needs a name of letters, digits and underscores, then >");
            }
        } else if self.eat("?") {
            let end = self.set_flags()?;
            if end == ')' {
                return Ok(None);
            }
        }
        // The limit is checked on the way in too, since it bounds the recursion.
        check_nesting(self.depth)?;
        self.depth += 1;
        self.out.push_str("(?:");
        let inside = self.alternatives()?;
        if !self.eat(")") {
            self.token = opening;
            return self.fail("has no closing )");
        }
        self.out.push(')');
        self.flags = outer_flags;
        self.depth -= 1;
        Extent { size: inside.size.max(1), ..inside }.nested().map(Some)
    }

    /// Reads and applies flags such as `i-s`, and returns the `:` or `)` that ends them.
    fn set_flags(&mut self) -> Result<char, BadPattern> {
        let mut on = true;
        let mut previous = None;
        loop {
            let next = self.next();
            match next {
                Some('i') => self.flags.ignores_case = on,
                Some('m') => self.flags.multi_line = on,
                Some('s') => self.flags.dot_matches_newline = on,
                Some('U') => {}
                Some('-') if on => on = false,
                Some(end @ (':' | ')')) if previous != Some('-') => return Ok(end),
                Some('=' | '!') => return self.fail("starts a lookahead, which Go does not have"),
                _ => return self.fail("is not a group or a set of the flags i, m, s and U"),
            }
            previous = next;
        }
    }

    /// Reads what follows a `[`, up to and including its `]`.
    fn bracketed_class(&mut self) -> Result<Class, BadPattern> {
        let is_negated = self.eat("^");
        // The first member may be a `]`.
        let mut class = self.member()?;
        while !self.eat("]") {
            class = class | self.member()?;
        }
        Ok(class.negated(is_negated))
    }

    /// Reads one member of a bracketed class: a named class, a range or a character.
    fn member(&mut self) -> Result<Class, BadPattern> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            self.rest = rest;
            return self.named_class(name, false, Class::posix);
        }
        if let Some(class) = self.escaped_class()? {
            return Ok(class);
        }
        let low = self.character()?;
        let mut high = low;
        // A dash just before the closing bracket is a member, and starts no range.
        if !self.rest.starts_with("-]") && self.eat("-") {
            high = self.character()?;
        }
        if high < low {
            return self.fail("has a range that runs backwards");
        }
        Ok(Class::range(low, high, self.flags.ignores_case))
    }

    /// Reads a class such as `\d`, `\pL` or `\P{Greek}`, if one comes next.
    fn escaped_class(&mut self) -> Result<Option<Class>, BadPattern> {
        let Some(letter) = self.rest.strip_prefix('\\').and_then(|rest| rest.chars().next()) else { return Ok(None) };
        let perl = Class::perl(letter.to_ascii_lowercase());
        let is_negated = letter.is_ascii_uppercase();
        if perl.is_none() && !matches!(letter, 'p' | 'P') {
            return Ok(None);
        }
        self.take(2);
        if let Some(class) = perl {
            return Ok(Some(class.negated(is_negated)));
        }
        let name = if self.eat("{") { self.until("}") } else { self.take(1) };
        self.named_class(name.unwrap_or_default(), is_negated, Class::unicode).map(Some)
    }

    /// The class that `find` knows by `name`. A `^` before the name negates it, as `is_negated` does.
    fn named_class(&self, name: &str, is_negated: bool, find: fn(&str) -> Option<Class>) -> Result<Class, BadPattern> {
        let Some(class) = find(name.strip_prefix('^').unwrap_or(name)) else {
            return self.fail("names no class that Go has");
        };
        Ok(class.folded(self.flags.ignores_case).negated(is_negated != name.starts_with('^')))
    }

    /// Reads one character, plain or escaped, and returns its code.
    fn character(&mut self) -> Result<u32, BadPattern> {
        match self.next() {
            None => self.fail("has no closing ]"),
            Some('\\') => match self.escape() {
                Some(code) => Ok(code),
                None => self.fail("has an escape that Go does not know"),
            },
            Some(plain) => Ok(plain.into()),
        }
    }

    /// Reads what follows a backslash, and returns the code of the character that it stands for.
    fn escape(&mut self) -> Option<u32> {
        let octal = self.rest.bytes().take(3).take_while(|c| matches!(c, b'0'..=b'7')).count();
        // A lone digit other than 0 would be a backreference.
        if octal > 1 || self.rest.starts_with('0') {
            return u32::from_str_radix(self.take(octal)?, 8).ok();
        }
        match self.next()? {
            'x' => self.hex_escape(),
            'a' => Some(0x7),
            't' => Some(0x9),
            'n' => Some(0xa),
            'v' => Some(0xb),
            'f' => Some(0xc),
            'r' => Some(0xd),
            sign if sign.is_ascii() && !sign.is_ascii_alphanumeric() => Some(sign.into()),
            _ => None,
        }
    }

    /// Reads what follows `\x`: two hexadecimal digits, or any number of them in braces.
    fn hex_escape(&mut self) -> Option<u32> {
        let digits = if self.eat("{") { self.until("}")? } else { self.take(2)? };
        if digits.starts_with('+') {
            return None;
        }
        let code = u32::from_str_radix(digits, 16).ok()?;
        if code <= char::MAX.into() { Some(code) } else { None }
    }

    /// The characters that the one with this code matches, under the current flags.
    fn literal(&self, code: u32) -> Class {
        Class::range(code, code, self.flags.ignores_case)
    }

    fn write(&mut self, translation: impl Display) {
        _ = write!(self.out, "{translation}");
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next()?;
        self.rest = characters.as_str();
        Some(next)
    }

    /// Reads this many bytes. It reads nothing if fewer are left, or if they end inside a character.
    fn take(&mut self, bytes: usize) -> Option<&'p str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    /// Reads past the next `end`, and returns the text before it. Without an `end` it reads nothing.
    fn until(&mut self, end: &str) -> Option<&'p str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// Reads past `prefix` if it comes next, and says whether it did.
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    /// An error that quotes what has been read of the current construct.
    fn fail<T>(&self, problem: impl Display) -> Result<T, BadPattern> {
        let read = self.token.strip_suffix(self.rest).unwrap_or(self.token);
        Err(BadPattern(format!("{} {problem}", quoted(read))))
    }
}
