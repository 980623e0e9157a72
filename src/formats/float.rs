//! Floating-point numbers as Go's `ParseFloat` reads them.

/// Reads a number. Beyond Rust's syntax, Go takes hexadecimal, and underscores between digits. It refuses what is out
/// of range.
pub fn parse(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if unsigned.starts_with(|c: char| c.is_ascii_alphabetic()) {
        // It can only be a word for infinity or NaN, and Go takes no sign before NaN.
        let value: f64 = text.parse().ok()?;
        let has_sign = unsigned != text;
        return if value.is_nan() && has_sign { None } else { Some(value) };
    }
    let value = if let Some(hex) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
        let size = parse_hex(hex)?;
        if text.starts_with('-') { -size } else { size }
    } else if text.contains('_') {
        without_underscores(text, 10)?.parse().ok()?
    } else {
        text.parse().ok()?
    };
    if value.is_finite() { Some(value) } else { None }
}

/// `text` without its underscores, or `None` if one of them does not stand between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    for (before, after) in text.split('_').zip(text.split('_').skip(1)) {
        if !before.ends_with(is_digit) || !after.starts_with(is_digit) {
            return None;
        }
    }
    Some(text.replace('_', ""))
}

/// Reads what follows `0x`, such as `1.8p3`. The exponent is a power of two, and is required.
fn parse_hex(text: &str) -> Option<f64> {
    // An underscore may also stand between `0x` and the first digit.
    let text = match text.strip_prefix('_') {
        Some(rest) if !rest.starts_with('.') => rest,
        _ => text,
    };
    let text = without_underscores(text, 16)?;
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut mantissa = 0.0;
    for digit in whole.chars().chain(fraction.chars()) {
        mantissa = mantissa * 16.0 + f64::from(digit.to_digit(16)?);
    }
    // Each hexadecimal digit of the fraction stands for four bits.
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(mantissa * exponent.exp2())
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn it_reads_what_go_reads() {
        let read =
            [("+.5", 0.5), ("5.", 5.0), ("1e1", 10.0), ("1_0.2_5", 10.25), ("-0x1.8p3", -12.0), ("0X_1_0P-1", 8.0)];
        for (text, value) in read {
            assert_eq!(parse(text), Some(value), "{text}");
        }
        assert_eq!(parse("-Inf"), Some(f64::NEG_INFINITY));
        assert!(parse("nan").unwrap().is_nan());
        for text in ["", ".", " 1", "1,5", "+-1", "1e999", "+nan", "_1", "1__0", "1_.0", "0x10", "0xp1", "0x__1p0"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
