//! The tokens of an expression. Kruise reads each byte as a Latin-1 character, and stops at a NUL.

use crate::formats::quantity::Amount;

const UNITS: [&str; 11] = ["m", "k", "M", "G", "T", "P", "Ki", "Mi", "Gi", "Ti", "Pi"];

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Number(f64),
    /// Text that starts as a number does but is none, like `64MB`. It is worth zero.
    Unreadable,
    Quantity(Amount),
    /// A known unit after digits that take none, like `1e3m`.
    BadQuantity,
    Name,
    Symbol(u8),
}

/// A token, with the bytes that it was read from.
pub struct Lexeme<'t> {
    pub token: Token,
    pub written: &'t [u8],
}

/// The part of a number that is being read. The parts can come only in this order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum NumberPart {
    Whole,
    Fraction,
    Exponent,
    Percent,
    Unit,
}

/// An iterator over the tokens of a text. It holds the bytes that are still to be read.
pub struct Tokens<'t>(&'t [u8]);

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self(text.split('\0').next().unwrap_or_default().as_bytes())
    }

    /// Takes bytes for as long as `belongs` accepts them.
    fn take(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'t [u8] {
        let length = self.0.iter().take_while(|byte| belongs(char::from(**byte))).count();
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// Takes digits with at most one dot, one exponent and one `%`, in that order, and then any letters.
    fn take_number(&mut self) -> &'t [u8] {
        let mut part = NumberPart::Whole;
        let mut awaits_exponent = false;
        self.take(|character| {
            match character {
                _ if part == NumberPart::Unit => return character.is_alphabetic(),
                '0'..='9' => awaits_exponent = false,
                '+' | '-' if awaits_exponent => awaits_exponent = false,
                '.' if part < NumberPart::Fraction => part = NumberPart::Fraction,
                'e' | 'E' if part < NumberPart::Exponent => {
                    part = NumberPart::Exponent;
                    awaits_exponent = true;
                }
                'e' | 'E' => return false,
                '%' if part < NumberPart::Percent => part = NumberPart::Percent,
                _ if character.is_alphabetic() && !awaits_exponent => part = NumberPart::Unit,
                _ => return false,
            }
            true
        })
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = Lexeme<'t>;

    fn next(&mut self) -> Option<Self::Item> {
        self.take(char::is_whitespace);
        Some(match *self.0.first()? {
            b'.' | b'0'..=b'9' => {
                let written = self.take_number();
                Lexeme { token: str::from_utf8(written).map_or(Token::Unreadable, number), written }
            }
            first if char::from(first).is_alphabetic() => {
                let written = self.take(|next| next.is_alphabetic() || next.is_ascii_digit() || next == '_');
                Lexeme { token: Token::Name, written }
            }
            symbol => Lexeme { token: Token::Symbol(symbol), written: self.0.split_off(..1)? },
        })
    }
}

fn number(written: &str) -> Token {
    let unit = written.trim_start_matches(|character| matches!(character, '0'..='9' | '.' | 'e' | 'E' | '+' | '-'));
    if UNITS.contains(&unit) {
        return Amount::parse(written).map_or(Token::BadQuantity, Token::Quantity);
    }
    let value = match written.strip_suffix('%') {
        Some(percent) => percent.parse::<f64>().ok().filter(|share| share.is_finite()).map(|share| share / 100.0),
        None => written.parse().ok(),
    };
    value.map_or(Token::Unreadable, Token::Number)
}
