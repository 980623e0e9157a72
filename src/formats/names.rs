//! The name formats that Kubernetes uses everywhere.

use super::Format;

/// The letters of generated names, which spell no words.
pub const GENERATED_LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

pub const DNS_LABEL: Format = Format {
    expected: "a DNS label: up to 63 lowercase letters, digits and '-', with a letter or digit at each end",
    accepts: |text| text.len() <= 63 && is_dns_word(text),
};

/// A DNS name. Kubernetes bounds the length of the whole name, and not of each part.
pub const DNS_SUBDOMAIN: Format = Format {
    expected: "a DNS name: up to 253 lowercase letters, digits, '-' and '.', with a letter or digit at each end of \
               each part",
    accepts: |text| text.len() <= 253 && text.split('.').all(is_dns_word),
};

/// The format of label keys, taint keys, finalizers and resource names.
pub const QUALIFIED_NAME: Format = Format {
    expected: "a name like app or example.com/app: up to 63 letters, digits, '-', '_' and '.', with a letter or digit \
               at each end",
    accepts: |text| match text.split_once('/') {
        Some((prefix, name)) => DNS_SUBDOMAIN.accepts(prefix) && is_label_word(name),
        None => is_label_word(text),
    },
};

/// A qualified name, in any letter case.
pub const ANNOTATION_KEY: Format = Format {
    expected: QUALIFIED_NAME.expected,
    accepts: |text| QUALIFIED_NAME.accepts(text) || QUALIFIED_NAME.accepts(&text.to_lowercase()),
};

pub const LABEL_VALUE: Format = Format {
    expected: "empty, or up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
    accepts: |text| text.is_empty() || is_label_word(text),
};

/// A key of a ConfigMap or a Secret, which must be usable as a file name.
pub const CONFIG_KEY: Format = Format {
    expected: "a file name of up to 253 letters, digits, '-', '_' and '.' that is not '.' and does not start with '..'",
    accepts: |text| text.len() <= 253 && is_file_name(text),
};

/// A service name as IANA allows them.
pub const PORT_NAME: Format = Format {
    expected: "a port name: up to 15 lowercase letters, digits and single inner '-', with at least one letter",
    accepts: |text| {
        text.len() <= 15 && is_dns_word(text) && !text.contains("--") && text.bytes().any(|b| b.is_ascii_lowercase())
    },
};

/// The name of an environment variable, as it was before Kubernetes allowed any printable character.
pub const ENV_NAME: Format = Format {
    expected: "a variable name of letters, digits, '-', '_' and '.' that does not start with a digit or '..'",
    accepts: |text| is_file_name(text) && !text.starts_with(|c: char| c.is_ascii_digit()),
};

pub const HEADER_NAME: Format = Format {
    expected: "a header name of letters, digits and '-'",
    accepts: |text| !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-'),
};

fn is_file_name(text: &str) -> bool {
    !matches!(text, "" | ".") && !text.starts_with("..") && text.bytes().all(is_label_byte)
}

fn is_dns_word(text: &str) -> bool {
    has_plain_ends(text) && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
}

fn is_label_word(text: &str) -> bool {
    text.len() <= 63 && has_plain_ends(text) && text.bytes().all(is_label_byte)
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn has_plain_ends(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(plain) && text.ends_with(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_draws_its_line() {
        let long = "a".repeat(63);
        let longer = "a".repeat(64);
        let table: [(Format, &[&str], &[&str]); 9] = [
            (DNS_LABEL, &["a", "0-a", &long], &["", "-a", "a-", "A", "a.b", &longer]),
            (DNS_SUBDOMAIN, &["a.b-c", &longer], &["", "a..b", "a.", "a_b", &"a".repeat(254)]),
            (QUALIFIED_NAME, &["A_b.c", "example.com/App"], &["", "/a", "a/", "a/b/c", "Example.com/a", &longer]),
            (ANNOTATION_KEY, &["Example.com/a"], &["a b"]),
            (LABEL_VALUE, &["", "v1.2_A"], &["-", "a/b", &longer]),
            (CONFIG_KEY, &[".env", "a..b"], &["", ".", "..a", "a/b"]),
            (PORT_NAME, &["http", "2-a", "fifteen-letters"], &["", "80", "a--b", "-a", "HTTP", "sixteen-letters1"]),
            (ENV_NAME, &["_A", "-a.b1", ".a", &"a".repeat(300)], &["", "1A", "A=B", "a b", ".", "..a"]),
            (HEADER_NAME, &["X-Id", "-"], &["", "X_Id", "X:"]),
        ];
        for (format, good, bad) in table {
            for text in good {
                assert!(format.accepts(text), "{text}");
            }
            for text in bad {
                assert!(!format.accepts(text), "{text}");
            }
        }
    }

    #[test]
    fn a_prefix_is_read_as_kubernetes_masks_it() {
        for text in &["a", "a-", "a--", "a_-", "--"] {
            assert!(DNS_LABEL.accepts_prefix(text), "{text}");
        }
        for text in &["", "-", "a_", "_a-", "é-"] {
            assert!(!DNS_LABEL.accepts_prefix(text), "{text}");
        }
    }
}
