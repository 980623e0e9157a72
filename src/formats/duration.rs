//! Durations such as `1h30m`, as Go reads them.

/// Each unit with its length in nanoseconds. Microseconds are written with the micro sign or with the Greek mu.
const UNITS: [(&str, i128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

/// Digits of a fraction past this many are dropped, so that it can be multiplied by any unit.
const MAX_FRACTION_DIGITS: usize = 18;

/// Reads a duration, and returns its length in nanoseconds.
pub fn parse(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0i128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
        let (_, unit_nanos) = UNITS.iter().find(|(name, _)| *name == unit)?;
        total = total.checked_add(in_nanos(number, *unit_nanos)?)?;
        rest = tail;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).ok();
        }
    }
}

/// A decimal `number` of units, such as `1.5`, in whole nanoseconds.
fn in_nanos(number: &str, unit_nanos: i128) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }
    let value = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<i128>().ok() };
    let fraction = fraction.get(..MAX_FRACTION_DIGITS).unwrap_or(fraction);
    let of_whole = value(whole)?.checked_mul(unit_nanos)?;
    let of_fraction = value(fraction)? * unit_nanos / 10i128.pow(fraction.len() as u32);
    of_whole.checked_add(of_fraction)
}

/// Reads a duration as a time to wait, which cannot be negative.
pub fn parse_wait(text: &str) -> Option<std::time::Duration> {
    let nanos = u64::try_from(parse(text)?).ok()?;
    Some(std::time::Duration::from_nanos(nanos))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn reads_what_go_reads() {
        for (text, nanos) in
            [("0", 0), ("1h30m", 5_400_000_000_000), ("-1.5s", -1_500_000_000), (".5us", 500), ("1.ms", 1_000_000)]
        {
            assert_eq!(parse(text), Some(nanos), "{text}");
        }
        for text in ["", "1", "s", ".s", "1d", "1 s", "1.2.3s", "1s1", "--1s", "2562048h"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
