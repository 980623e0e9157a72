//! Resource quantities such as `250m` and `1.5Gi`, as Kubernetes reads, compares and prints them.

mod parts;

use std::cmp::Ordering;
use std::fmt::{self, Display};

use self::parts::QuantityParts;

const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// The power of ten of the smallest unit, and of the first of [`DECIMAL_SUFFIXES`].
const NANO: i64 = -9;
const MILLI: i64 = -3;

/// The family of suffix that an amount was written with, and is printed with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

/// The value of a quantity: `digits` times ten to the `exponent`. Amounts compare by value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    digits: i128,
    exponent: i64,
    pub notation: Notation,
}

impl Amount {
    /// Reads a quantity. What is finer than a nano rounds away from zero, and binary amounts stop at 2^63 - 1.
    pub fn parse(text: &str) -> Option<Self> {
        let parts = QuantityParts::split(text)?;
        let mut amount = parts.short_size().unwrap_or_else(|| parts.rounded_size());
        if parts.notation == Notation::Binary {
            amount = amount.min(Self::new(i64::MAX.into(), 0, Notation::Binary));
            if amount.digits != 0 && amount < Self::from(1) {
                amount.notation = Notation::Decimal;
            }
        }
        if parts.is_negative {
            amount.digits = -amount.digits;
        }
        Some(amount)
    }

    /// Whether Kubernetes prints `text` back as typed. It does for some spellings that are not canonical, like `+2`.
    pub fn keeps_spelling(text: &str) -> bool {
        let Some(QuantityParts { whole, fraction, notation, power, .. }) = QuantityParts::split(text) else {
            return false;
        };
        // Go keeps the text where the value fits 64 bits, and its digits suggest that no larger suffix would do.
        if notation == Notation::Binary {
            let fits = whole.len() as i64 + power * 3 <= 14;
            return fits && fraction.is_empty() && whole.parse::<u64>().is_ok_and(|count| count % 8 != 0);
        }
        let scale = power - fraction.len() as i64;
        let digits = format!("{whole}{fraction}");
        let fits = digits.len() <= 18 && scale >= NANO;
        fits && !whole.is_empty() && scale % 3 == 0 && !digits.ends_with("000")
    }

    /// The amount `digits` times ten to the `exponent`. Trailing zeros move from `digits` into `exponent`, so that
    /// equal amounts have equal fields.
    pub fn new(mut digits: i128, mut exponent: i64, notation: Notation) -> Self {
        while digits != 0 && digits % 10 == 0 {
            digits /= 10;
            exponent += 1;
        }
        Self { digits, exponent: if digits == 0 { 0 } else { exponent }, notation }
    }

    /// The value in units of ten to the `exponent`, rounded away from zero, or `None` if that is too large.
    pub fn in_units(self, exponent: i64) -> Option<i128> {
        let ten_to = |power: i64| 10i128.checked_pow(u32::try_from(power).ok()?);
        if self.digits == 0 {
            return Some(0);
        }
        if self.exponent >= exponent {
            return self.digits.checked_mul(ten_to(self.exponent - exponent)?);
        }
        let truncated = ten_to(exponent - self.exponent).map_or(0, |divisor| self.digits / divisor);
        // The last digit is never zero, so something is always cut off.
        Some(truncated + self.digits.signum())
    }

    pub fn rounded_up_to_millis(self) -> Self {
        if self.exponent >= MILLI {
            return self;
        }
        self.in_units(MILLI).map_or(self, |millis| Self::new(millis, MILLI, self.notation))
    }

    pub fn is_whole(self) -> bool {
        self.exponent >= 0
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    pub fn is_negative(self) -> bool {
        self.digits < 0
    }
}

impl From<i64> for Amount {
    fn from(count: i64) -> Self {
        Self::new(count.into(), 0, Notation::Decimal)
    }
}

impl Ord for Amount {
    fn cmp(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.in_units(exponent), other.in_units(exponent)) {
            (Some(left), Some(right)) => left.cmp(&right),
            // An amount that overflows is the larger one in size, so its sign decides.
            (None, _) => self.digits.cmp(&0),
            (_, None) => 0.cmp(&other.digits),
        }
    }
}

impl PartialOrd for Amount {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Amount {
    fn eq(&self, other: &Self) -> bool {
        (self.digits, self.exponent) == (other.digits, other.exponent)
    }
}

impl Eq for Amount {}

/// Writes the canonical spelling: no fraction, and the largest suffix that allows it.
impl Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.notation == Notation::Binary
            && self.is_whole()
            && let Some(count) = self.in_units(0)
            && count.unsigned_abs() >= 1024
        {
            let power = (count.trailing_zeros() as usize / 10).min(BINARY_SUFFIXES.len() - 1);
            return write!(f, "{}{}", count >> (10 * power), BINARY_SUFFIXES[power]);
        }
        let padding = self.exponent.rem_euclid(3);
        let exponent = self.exponent - padding;
        write!(f, "{}{}", self.digits, "0".repeat(padding as usize))?;
        if self.notation == Notation::Exponent && exponent != 0 {
            return write!(f, "e{exponent}");
        }
        // Go has no suffix past `E` and writes none, so it prints 1000E as 1. Hashes cover that spelling.
        f.write_str(DECIMAL_SUFFIXES.get(((exponent - NANO) / 3) as usize).unwrap_or(&""))
    }
}

#[cfg(test)]
mod tests;
