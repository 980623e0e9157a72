//! Cron schedules and time zones, as robfig/cron 3.0.1 reads them.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use jiff::tz::TimeZoneDatabase;

use super::text::{listed, nearest, quoted};
use super::{Format, duration, split_off};

/// The names of the time zones. They are compared exactly: jiff finds a zone in any letter case, and Go does not.
static ZONES: LazyLock<HashSet<String>> =
    LazyLock::new(|| TimeZoneDatabase::bundled().available().map(|name| name.to_string()).collect());

pub const TIME_ZONE: Format =
    Format { expected: "an IANA time zone like Europe/Berlin or UTC", accepts: |name| ZONES.contains(name) };

const SHORTHANDS: [&str; 7] = ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

const MINUTE: CronField = CronField { name: "minute", range: 0..=59, words: &[] };
const HOUR: CronField = CronField { name: "hour", range: 0..=23, words: &[] };
const DAY: CronField = CronField { name: "day of the month", range: 1..=31, words: &[] };
const MONTH: CronField = CronField {
    name: "month",
    range: 1..=12,
    words: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
};
const WEEKDAY: CronField =
    CronField { name: "day of the week", range: 0..=6, words: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] };

/// How many days each month has in a leap year.
const LONGEST_MONTHS: [u32; 12] = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/// How often a valid schedule comes due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    Sometimes,
    /// The schedule names no moment that exists, such as the 30th of February.
    Never,
}

/// What is wrong with a schedule, as words that follow the name of its field in a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadSchedule(String);

macro_rules! bad {
    ($($problem:tt)*) => { BadSchedule(format!($($problem)*)) };
}

/// Reads five fields, a shorthand like `@daily`, or `@every 90m`. Each may follow `TZ=zone` or `CRON_TZ=zone`.
pub fn parse(schedule: &str) -> Result<Due, BadSchedule> {
    let schedule = without_zone(schedule)?;
    if let Some(interval) = schedule.strip_prefix("@every ") {
        if duration::parse(interval).is_none() {
            return Err(bad!("@every takes a duration like 90s or 1h30m, not {}", quoted(interval)));
        }
        return Ok(Due::Sometimes);
    }
    if SHORTHANDS.contains(&schedule) {
        return Ok(Due::Sometimes);
    }
    if schedule.starts_with('@') {
        return Err(bad!("must be {} or @every with a duration, not {}", SHORTHANDS.join(", "), quoted(schedule)));
    }
    parse_five_fields(schedule)
}

fn parse_five_fields(schedule: &str) -> Result<Due, BadSchedule> {
    let mut words = schedule.split_whitespace();
    let first_six: [Option<&str>; 6] = std::array::from_fn(|_| words.next());
    let [Some(minute), Some(hour), Some(day), Some(month), Some(weekday), None] = first_six else {
        let names = listed([MINUTE, HOUR, DAY, MONTH, WEEKDAY].map(|field| field.name), "and");
        return Err(bad!("must have 5 fields ({names}), not {}", schedule.split_whitespace().count()));
    };
    let minutes = MINUTE.parse(minute)?;
    let hours = HOUR.parse(hour)?;
    let days = DAY.parse(day)?;
    let months = MONTH.parse(month)?;
    let weekdays = WEEKDAY.parse(weekday)?;

    // A day must match both day fields, unless both are restricted: then either will do.
    let day_comes = if days.is_wildcard || weekdays.is_wildcard {
        date_exists(days, months) && !weekdays.is_empty()
    } else {
        date_exists(days, months) || !weekdays.is_empty()
    };
    let comes = day_comes && !minutes.is_empty() && !hours.is_empty() && !months.is_empty();
    Ok(if comes { Due::Sometimes } else { Due::Never })
}

/// Whether one of `months` is long enough for one of `days`.
fn date_exists(days: ValueSet, months: ValueSet) -> bool {
    let earliest_day = days.bits.trailing_zeros();
    MONTH.range.zip(LONGEST_MONTHS).any(|(month, length)| months.contains(month) && earliest_day <= length)
}

/// The zone that `typed` is most likely a typo of.
pub fn nearest_zone(typed: &str) -> Option<&'static str> {
    let mut names = Vec::from_iter(ZONES.iter().map(String::as_str));
    names.sort_unstable();
    nearest(typed, names)
}

/// `schedule` without a leading `TZ=zone` or `CRON_TZ=zone`, whose zone must exist.
fn without_zone(schedule: &str) -> Result<&str, BadSchedule> {
    let Some(zoned) = schedule.strip_prefix("TZ=").or_else(|| schedule.strip_prefix("CRON_TZ=")) else {
        return Ok(schedule);
    };
    match zoned.split_once(' ') {
        Some((zone, rest)) if matches!(zone, "" | "Local") || TIME_ZONE.accepts(zone) => Ok(rest.trim()),
        Some((zone, _)) => Err(bad!("its zone must be {}, not {}", TIME_ZONE.expected, quoted(zone))),
        None => Err(bad!("needs a space and a schedule after its time zone")),
    }
}

/// One of the five fields of a schedule.
struct CronField {
    name: &'static str,
    range: RangeInclusive<u64>,
    /// The names of the values, from the lowest.
    words: &'static [&'static str],
}

/// The values that one field of a schedule matches.
#[derive(Clone, Copy, Default)]
struct ValueSet {
    /// Bit `n` is set if the field matches the value `n`.
    bits: u64,
    /// Whether the field has a `*` or a `?` that no step restricts.
    is_wildcard: bool,
}

impl ValueSet {
    fn contains(self, value: u64) -> bool {
        self.bits & (1 << value) != 0
    }

    fn is_empty(self) -> bool {
        self.bits == 0
    }
}

impl CronField {
    /// Reads a list of `*`, `N` or `N-M`, each with an optional `/STEP`. Empty items are passed over.
    fn parse(&self, list: &str) -> Result<ValueSet, BadSchedule> {
        let mut values = ValueSet::default();
        for item in list.split(',').filter(|item| !item.is_empty()) {
            self.add_item(item, &mut values)?;
        }
        Ok(values)
    }

    fn add_item(&self, item: &str, values: &mut ValueSet) -> Result<(), BadSchedule> {
        let (span, step) = split_off(item, '/');
        let (first, last) = split_off(span, '-');
        let is_wildcard = matches!(first, "*" | "?");
        let span = if is_wildcard {
            // robfig/cron does not read what follows a wildcard and a dash.
            self.range.clone()
        } else {
            let first = self.value(first)?;
            match last {
                Some(last) => first..=self.value(last)?,
                None if step.is_some() => first..=*self.range.end(),
                None => first..=first,
            }
        };
        if span.is_empty() {
            return Err(bad!("the {} range {} runs backwards, and must be split in two", self.name, quoted(item)));
        }
        let Ok(step @ 1..) = step.unwrap_or("1").parse::<isize>() else {
            return Err(bad!("the step in {} must be a whole number above 0", quoted(item)));
        };
        for value in span.step_by(step.unsigned_abs()) {
            values.bits |= 1 << value;
        }
        values.is_wildcard |= is_wildcard && step == 1;
        Ok(())
    }

    /// Reads one value, which is a number or a name.
    fn value(&self, text: &str) -> Result<u64, BadSchedule> {
        if let Some((value, _)) = self.range.clone().zip(self.words).find(|(_, word)| word.eq_ignore_ascii_case(text)) {
            return Ok(value);
        }
        if let Ok(value) = text.parse::<u64>()
            && self.range.contains(&value)
        {
            return Ok(value);
        }
        let words = match self.words {
            [first, .., last] => format!(" or {first} to {last}"),
            _ => String::new(),
        };
        let name = self.name;
        let least = self.range.start();
        let most = self.range.end();
        Err(bad!("the {name} must be from {least} to {most}{words}, not {}", quoted(text)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_what_robfig_reads() {
        let schedules = [
            "*/15 9-17 ? JAN,jul mon-FRI",
            " +5\t07 1,,2 *-junk 0/9223372036854775807\n",
            "0 0 29 2 *",
            "0 0 30 2 mon",
            "@midnight",
            "@every -1.5h",
            "TZ= 0 6 * * *",
            "CRON_TZ=Local @hourly",
            "TZ=Asia/Tokyo   @every 1h ",
        ];
        for schedule in &schedules {
            assert_eq!(parse(schedule), Ok(Due::Sometimes), "{schedule}");
        }
    }

    #[test]
    fn knows_a_schedule_that_never_comes_due() {
        for schedule in ["0 0 30 2 *", "0 0 31 apr,jun ?", "0 0 , * *", ", * * * *", "0 0 * * ,", "0 0 1 , mon"] {
            assert_eq!(parse(schedule), Ok(Due::Never), "{schedule}");
        }
        // A stepped wildcard restricts the weekday, so that the date need not match.
        assert_eq!(parse("0 0 30 2 */2"), Ok(Due::Sometimes));
    }

    #[test]
    fn says_what_is_wrong() {
        for (schedule, problem) in [
            ("", "must have 5 fields (minute, hour, day of the month, month and day of the week), not 0"),
            ("0 0 0 * * *", "not 6"),
            ("60 * * * *", r#"the minute must be from 0 to 59, not "60""#),
            ("0 0 * * 7", r#"the day of the week must be from 0 to 6 or sun to sat, not "7""#),
            ("0 0 L * *", r#"the day of the month must be from 1 to 31, not "L""#),
            ("0 1-2-3 * * *", r#"the hour must be from 0 to 23, not "2-3""#),
            ("0 22-2 * * *", r#"the hour range "22-2" runs backwards"#),
            ("*/0 * * * *", r#"the step in "*/0" must be a whole number above 0"#),
            ("*/2/2 * * * *", "the step"),
            ("*/9223372036854775808 * * * *", "the step"),
            ("@Daily", r#"@hourly or @every with a duration, not "@Daily""#),
            ("@daily ", "@every with a duration"),
            ("@every 1d", r#"@every takes a duration like 90s or 1h30m, not "1d""#),
            ("TZ=UTC", "needs a space and a schedule"),
            ("TZ=utc @daily", r#"its zone must be an IANA time zone like Europe/Berlin or UTC, not "utc""#),
        ] {
            let said = parse(schedule).unwrap_err().to_string();
            assert!(said.contains(problem), "{schedule}: {said}");
        }
    }

    #[test]
    fn zones_are_matched_exactly() {
        for zone in &["UTC", "US/Pacific", "Etc/GMT+12", "EST5EDT"] {
            assert!(TIME_ZONE.accepts(zone));
        }
        for zone in ["", "utc", "Local", "europe/berlin", "Europe", "Etc/Unknown", "+02:00"] {
            assert!(!TIME_ZONE.accepts(zone), "{zone}");
        }
        assert_eq!(nearest_zone("america/new york"), Some("America/New_York"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_stepped_range_holds_the_values_that_it_counts(first in 0..70u64, last in 0..70u64, step in 0..70u64) {
            let is_valid = first <= last && last < 60 && step > 0;
            let counted = (first..=last).filter(|value| (value - first) % step == 0);
            let expected = if is_valid { Some(counted.map(|value| 1 << value).sum::<u64>()) } else { None };
            prop_assert_eq!(MINUTE.parse(&format!("{first}-{last}/{step}")).ok().map(|values| values.bits), expected);
        }

        #[test]
        fn a_date_comes_due_if_a_leap_year_has_it(day in 27..=31i8, month in 1..=12i8) {
            let expected = if jiff::civil::Date::new(2024, month, day).is_ok() { Due::Sometimes } else { Due::Never };
            prop_assert_eq!(parse(&format!("0 0 {day} {month} *")), Ok(expected));
        }

        #[test]
        fn a_zone_and_spacing_change_no_verdict(fields in prop::collection::vec("[*?1-5]|[-*?,/0-9é]{1,4}", 4..7)) {
            let spaced = format!("CRON_TZ=Europe/Berlin \t{}\n", fields.join("\u{a0} "));
            prop_assert_eq!(parse(&spaced), parse(&fields.join(" ")));
        }
    }
}
