//! Times as Kubernetes stores them: RFC 3339, in whole seconds.

use jiff::Timestamp;

/// Writes `time` in RFC 3339, without the fraction of a second.
pub fn in_seconds(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// Reads a time. Go takes RFC 3339 in one spelling only, and jiff takes more: so the text must have an upper-case `T`,
/// seconds, and `Z` or an offset in hours and minutes.
pub fn parse(text: &str) -> Option<Timestamp> {
    let has_at = |at: usize, mark: u8| text.as_bytes().get(at) == Some(&mark);
    // These are the places of the marks in `2006-01-02T15:04:05`.
    let has_date_and_seconds = has_at(4, b'-') && has_at(10, b'T') && has_at(16, b':');
    let offset_start = text.len().saturating_sub("+07:00".len());
    let has_zone = text.ends_with('Z') || has_at(offset_start, b'+') || has_at(offset_start, b'-');
    if !has_date_and_seconds || !has_zone {
        return None;
    }
    text.parse().ok().or_else(|| at_end_of_range(text))
}

/// The latest time that jiff has, if `text` is a sound time after it. jiff's range ends a day before Go's, and people
/// write `9999-12-31T23:59:59Z` for "never".
fn at_end_of_range(text: &str) -> Option<Timestamp> {
    // jiff can check the same date a year earlier, and neither year is a leap year.
    let a_year_earlier = format!("9998{}", text.strip_prefix("9999")?);
    if a_year_earlier.parse::<Timestamp>().is_ok() { Some(Timestamp::MAX) } else { None }
}

pub fn now() -> String {
    in_seconds(Timestamp::now())
}
