//! The string formats that the API server checks in a custom resource. It ignores a format that it does not know.

use crate::formats::bytes::from_base64;
use crate::formats::cidr::{IP_ADDRESS, LEGACY_CIDR, LEGACY_IP_ADDRESS};
use crate::formats::{Format, matches_pattern};

/// The formats that the API server checks, and wicket does not.
const UNCHECKED: &[&str] = &[
    "bsonobjectid", "creditcard", "email", "hexcolor", "hostname", "isbn", "isbn10", "isbn13", "mac", "rgbcolor",
    "ssn", "uuid3", "uuid4", "uuid5", "k8sshortname", "k8slongname",
];

pub fn is_unchecked(name: &str) -> bool {
    UNCHECKED.contains(&name)
}

/// The format called `name`, which is given without its dashes.
pub fn named(name: &str) -> Option<Format> {
    let format = match name {
        "byte" => Format { expected: "one line of base64", accepts: is_base64_line },
        "cidr" => LEGACY_CIDR,
        "date" => Format { expected: "a date like 2025-01-31", accepts: is_date },
        "datetime" => Format { expected: "a time like 2025-01-31T12:00:00Z", accepts: is_date_time },
        "duration" => Format { expected: "a duration like 1h30m", accepts: is_duration },
        "ipv4" => Format { expected: "an IPv4 address", accepts: is_ipv4 },
        "ipv6" => Format { expected: "an IPv6 address", accepts: is_ipv6 },
        "uri" => Format { expected: "an absolute URI or path", accepts: is_uri },
        "uuid" => Format { expected: "a UUID", accepts: is_uuid },
        _ => return None,
    };
    Some(format)
}

fn is_base64_line(text: &str) -> bool {
    !text.is_empty() && !text.contains(['\r', '\n']) && from_base64(text).is_some()
}

fn is_ipv4(text: &str) -> bool {
    LEGACY_IP_ADDRESS.accepts(text) && text.contains('.')
}

fn is_ipv6(text: &str) -> bool {
    IP_ADDRESS.accepts(text) && text.contains(':')
}

fn is_uri(text: &str) -> bool {
    matches_pattern!(r"^(/|\*$|[A-Za-z][A-Za-z0-9+.-]*:)", text)
}

fn is_uuid(text: &str) -> bool {
    matches_pattern!("^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$", text)
}

fn is_date(text: &str) -> bool {
    matches_pattern!("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", text) && text.parse::<jiff::civil::Date>().is_ok()
}

/// The dot is not escaped, because the API server too takes any character before the fraction of a second.
fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't']).is_some_and(|(date, time)| {
        is_date(date)
            && matches_pattern!("^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[+-][0-9]{2}:[0-9]{2})$", time)
    })
}

/// Beside Go's durations, the API server takes any text that holds a number and a unit, such as `3 days`.
fn is_duration(text: &str) -> bool {
    crate::formats::duration::parse(text).is_some()
        || matches_pattern!(
            r"[0-9]\s*(?i:nano|micro|milli|sec|min|hour|day|week|(ns|us|µs|ms|s|m|h|hr|d|w|wk)($|[^A-Za-z]))",
            text
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_draws_its_line() {
        let table: [(&str, &[&str], &[&str]); 7] = [
            ("date", &["2024-02-29"], &["2025-02-29", "20240229", "2024-2-9"]),
            (
                "datetime",
                &["2025-01-31T12:00:00Z", "2025-01-31t12:00:00.5+01:00"],
                &["2025-01-31", "2025-01-31T24:00:00Z"],
            ),
            ("duration", &["1h30m", "0", "3 days", "2w"], &["", "5", "soon", "3 dogs"]),
            ("ipv4", &["10.0.0.1", "010.0.0.1"], &["10.0.0", "::1"]),
            ("ipv6", &["::1"], &["10.0.0.1"]),
            ("uri", &["https://example.com", "/healthz"], &["example.com", ""]),
            ("uuid", &["123E4567-e89b-12d3-a456-426614174000"], &["123e4567"]),
        ];
        for (name, good, bad) in table {
            let format = named(name).unwrap();
            assert!(good.iter().all(|text| format.accepts(text)), "{name}");
            assert!(!bad.iter().any(|text| format.accepts(text)), "{name}");
        }
    }
}
