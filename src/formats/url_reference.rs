//! URLs, whole or relative, as Go's `net/url` accepts them.

use std::net::Ipv6Addr;

use super::Format;

pub const URL_REFERENCE: Format = Format {
    expected: "a URL path like /healthz, with no control characters and two hex digits after each '%'",
    accepts: is_reference,
};

/// The scheme of a well-formed URL that names a host. It is empty in `//host`.
pub fn scheme_if_it_has_a_host(text: &str) -> Option<&str> {
    let (scheme, rest) = split_scheme(text);
    let authority = rest.strip_prefix("//")?.split(['/', '?', '#']).next()?;
    let address = authority.rsplit('@').next()?;
    // Since Go 1.26, only a scheme other than http and https may list several hosts and ports.
    let is_ambiguous = is_web(scheme) && !address.starts_with('[') && address.matches(':').count() > 1;
    if is_reference(text) && !address.is_empty() && !is_ambiguous { Some(scheme) } else { None }
}

/// Whether `scheme` is http or https, in any letter case.
pub fn is_web(scheme: &str) -> bool {
    ["http", "https"].iter().any(|web| web.eq_ignore_ascii_case(scheme))
}

fn is_reference(text: &str) -> bool {
    let (url, fragment) = text.split_once('#').unwrap_or((text, ""));
    let before_query = url.split('?').next().unwrap_or_default();
    let (scheme, rest) = split_scheme(before_query);
    let is_well_formed = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            is_authority(authority) && has_whole_escapes(path)
        }
        // Go does not look into an opaque URL such as `mailto:x`.
        None if !scheme.is_empty() && !rest.starts_with('/') => true,
        None => {
            let first_segment = rest.split('/').next().unwrap_or_default();
            !first_segment.contains(':') && has_whole_escapes(rest)
        }
    };
    is_well_formed && !url.bytes().any(|b| b.is_ascii_control()) && has_whole_escapes(fragment)
}

/// The scheme, which is empty if `text` has none, and what follows it.
fn split_scheme(text: &str) -> (&str, &str) {
    match text.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest),
        _ => ("", text),
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_made_of(text, "+-.")
}

/// Whether `text` is `[user@]host[:port]`.
fn is_authority(text: &str) -> bool {
    let (user, address) = text.rsplit_once('@').unwrap_or(("", text));
    // The colons inside the brackets of an IPv6 address start no port.
    let is_ipv6_without_port = address.starts_with('[') && address.ends_with(']');
    let (host, port) = match address.rsplit_once(':') {
        Some(host_and_port) if !is_ipv6_without_port => host_and_port,
        _ => (address, ""),
    };
    is_host(host)
        && port.bytes().all(|b| b.is_ascii_digit())
        && is_made_of(user, "-._:~!$&'()*+,;=%@")
        && has_whole_escapes(text)
}

fn is_host(host: &str) -> bool {
    if let Some(ipv6) = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        return match ipv6.split_once("%25") {
            Some((address, zone)) => address.parse::<Ipv6Addr>().is_ok() && is_zone(zone),
            None => ipv6.parse::<Ipv6Addr>().is_ok(),
        };
    }
    // A name may escape only the bytes outside ASCII, whose first hex digit is 8 or more, and the percent sign itself.
    is_host_text(host) && host.split('%').skip(1).all(|escape| escape >= "8" || escape.starts_with("25"))
}

/// Whether a host may hold each character of `text`. It may hold any that is outside ASCII.
fn is_host_text(text: &str) -> bool {
    is_made_of(&text.replace(|c: char| !c.is_ascii(), ""), "-._~!$&'()*+,;=:]<>\"%")
}

/// Whether `text` is the zone of an IPv6 address. It may escape only a space, and the ASCII that a host can hold as it
/// is.
fn is_zone(text: &str) -> bool {
    let escaped = |escape: &str| u8::from_str_radix(escape.get(..2)?, 16).ok().filter(u8::is_ascii).map(char::from);
    let may_escape = |c: char| " [".contains(c) || is_host_text(c.encode_utf8(&mut [0; 4]));
    !text.is_empty()
        && is_host_text(text)
        && text.split('%').skip(1).all(|escape| escaped(escape).is_some_and(may_escape))
}

/// Whether `text` has only ASCII letters, digits and characters of `signs`.
fn is_made_of(text: &str, signs: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

/// Whether two hex digits follow each `%`.
fn has_whole_escapes(text: &str) -> bool {
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    text.split('%').skip(1).all(|escape| escape.as_bytes().get(..2).is_some_and(is_hex))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_draws_the_line_where_go_does() {
        let paths = ["/", "*", "a b", "/a:b", "a:%", "/%2f?%", "///a:b", "/é#\n", "?a:b", "a:/b:c"];
        let hosts = ["//h:80/a", "http://u:p@h:/", "//[::1]:80", "//[fe80::1%25en0]", "//é%c3%25", "//a:b:1"];
        for text in paths.iter().chain(&hosts) {
            assert!(is_reference(text), "{text}");
        }
        let paths = [":a", "1:a", "a_b:c/d", "/%", "/%zz", "/a\tb", "/?\n", "/#%1", "a:/%"];
        let hosts = ["//h:x", "//a b/", "//%41", "//[::1", "//[1.2.3.4]", "//a[::1]", "//u u@h", "//h/%"];
        for text in paths.iter().chain(&hosts) {
            assert!(!is_reference(text), "{text}");
        }
    }

    /// Each answer is that of Go 1.26.
    #[test]
    fn it_finds_a_host_where_go_does() {
        for (url, scheme) in [
            ("HTTPS://Mirror.example.com:99999/v2 x?%zz#a b", "HTTPS"),
            ("//mirror:5000", ""),
            ("http://:80", "http"),
            ("http://me:p@ss%20@mirror:", "http"),
            ("http://[fe80::1%25eth0]:80", "http"),
            ("http://m%C3%BCnchen.example", "http"),
            ("db+x://a:1,b:2", "db+x"),
        ] {
            assert_eq!(scheme_if_it_has_a_host(url), Some(scheme), "{url}");
        }
        let hostless =
            ["", "mirror", "mirror:5000", "https:/mirror", "https://", "https://me@", "///mirror", "://mirror"];
        let hosts = [
            "a b", "a:b", "a:1:2", "%41", "[::1", "[::1]x", "[10.0.0.1]", "a[::1]", "a\\b", "a:80]", "[::1%25]",
            "[::1%25a b]", "[::1%25%c3]",
        ];
        let others = ["mirror/%zz", "mirror/%+1", "mirror#%", "m e@mirror", "mirror/\n"];
        let malformed = hosts.iter().chain(&others).map(|rest| format!("https://{rest}"));
        for url in malformed.chain(hostless.map(String::from)) {
            assert_eq!(scheme_if_it_has_a_host(&url), None, "{url}");
        }
    }
}
