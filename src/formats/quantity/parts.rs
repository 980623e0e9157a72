//! Takes the text of a quantity apart, and computes its size.

use super::{Amount, BINARY_SUFFIXES, DECIMAL_SUFFIXES, NANO, Notation};

/// How many decimal digits always fit an `i128`. Further digits round up.
const MAX_DIGITS: usize = 37;
/// The lowest exponent that is read. Go builds the power of ten that an exponent names, so a lower one would stall
/// every controller that read it.
const MIN_EXPONENT: i64 = -100_000;
/// How many decimal digits a number gains at most from a binary suffix: `Ei` is 2^60, which has 19.
const BINARY_SUFFIX_DIGITS: usize = 19;

/// A quantity as it is written: a sign, digits around a point, and a suffix.
pub struct QuantityParts<'t> {
    pub is_negative: bool,
    /// The digits before the point, without leading zeros.
    pub whole: &'t str,
    pub fraction: &'t str,
    pub notation: Notation,
    /// The power of ten that the number is multiplied by, or of 1024 in binary notation.
    pub power: i64,
}

impl<'t> QuantityParts<'t> {
    pub fn split(text: &'t str) -> Option<Self> {
        let (whole, rest) = split_after_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = match rest.strip_prefix('.') {
            Some(after_point) => split_after_digits(after_point),
            None => ("", rest),
        };
        let (notation, power) = parse_suffix(suffix)?;
        if text.is_empty() || power < MIN_EXPONENT {
            return None;
        }
        // With no digits at all Go reads zero, but only where it would not turn to big numbers.
        let is_small = if notation == Notation::Binary { power <= 4 } else { power >= NANO };
        if whole.is_empty() && fraction.is_empty() && !is_small {
            return None;
        }
        let whole = whole.trim_start_matches('0');
        Some(Self { is_negative: text.starts_with('-'), whole, fraction, notation, power })
    }

    /// The size without its sign, if it needs no rounding and no allocation. Nearly every real quantity is such a one.
    pub fn short_size(&self) -> Option<Amount> {
        if !self.fraction.is_empty() || self.power < NANO {
            return None;
        }
        let count = i128::from(self.whole.parse::<u32>().ok()?);
        Some(match self.notation {
            Notation::Binary => Amount::new(count << (10 * self.power), 0, self.notation),
            Notation::Decimal | Notation::Exponent => Amount::new(count, self.power, self.notation),
        })
    }

    /// The size without its sign, rounded up to whole nanos and to [`MAX_DIGITS`] digits.
    pub fn rounded_size(&self) -> Amount {
        let (digits, exponent) = self.decimal_digits();
        let length = digits.iter().rposition(|digit| *digit != 0).map_or(0, |last| last + 1);
        let below_a_nano = NANO - exponent;
        let beyond_the_limit = length.saturating_sub(MAX_DIGITS) as i64;
        let digits_to_drop = below_a_nano.max(beyond_the_limit);
        let (dropped, kept) = digits[..length].split_at(length.min(digits_to_drop as usize));
        let mut size = kept.iter().rev().fold(0, |sum, digit| sum * 10 + i128::from(*digit));
        if dropped.iter().any(|digit| *digit != 0) {
            size += 1;
        }
        Amount::new(size, exponent + digits_to_drop, self.notation)
    }

    /// The decimal digits of the size, least significant first, and the power of ten of the first.
    fn decimal_digits(&self) -> (Vec<u8>, i64) {
        let written = self.whole.bytes().chain(self.fraction.bytes());
        let mut digits: Vec<u8> = written.rev().map(|digit| digit - b'0').collect();
        let exponent = -(self.fraction.len() as i64);
        if self.notation != Notation::Binary {
            return (digits, exponent + self.power);
        }
        // The number may be too long for any integer type, so it is multiplied by the suffix digit by digit.
        digits.extend([0; BINARY_SUFFIX_DIGITS]);
        let mut carry = 0u128;
        for digit in &mut digits {
            let product = (u128::from(*digit) << (10 * self.power)) + carry;
            *digit = (product % 10) as u8;
            carry = product / 10;
        }
        (digits, exponent)
    }
}

fn split_after_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// The notation of `suffix`, and the power that it stands for.
fn parse_suffix(suffix: &str) -> Option<(Notation, i64)> {
    if let Some(at) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((Notation::Decimal, at as i64 * 3 + NANO));
    }
    if let Some(at) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((Notation::Binary, at as i64));
    }
    let exponent: i64 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    // Go keeps only the low 32 bits of an exponent.
    Some((Notation::Exponent, i64::from(exponent as i32)))
}
