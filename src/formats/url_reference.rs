//! URLs, whole or relative, as Go's `net/url` accepts them.

use std::net::Ipv6Addr;

use super::Format;

pub const URL_REFERENCE: Format = Format {
    expected: "a URL path like /healthz, with no control characters and two hex digits after each '%'",
    accepts: is_reference,
};

fn is_reference(text: &str) -> bool {
    let (url, fragment) = text.split_once('#').unwrap_or((text, ""));
    let before_query = url.split('?').next().unwrap_or_default();
    let (has_scheme, rest) = match before_query.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => (true, rest),
        _ => (false, before_query),
    };
    let is_well_formed = match rest.strip_prefix("//") {
        Some(rest) => {
            let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
            is_authority(authority) && has_whole_escapes(path)
        }
        // Like `mailto:x`, which Go does not look into.
        None if has_scheme && !rest.starts_with('/') => true,
        None => !rest.split('/').next().unwrap_or_default().contains(':') && has_whole_escapes(rest),
    };
    is_well_formed && !url.bytes().any(|b| b.is_ascii_control()) && has_whole_escapes(fragment)
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_made_of(text, "+-.")
}

fn is_authority(text: &str) -> bool {
    let (user, address) = text.rsplit_once('@').unwrap_or(("", text));
    let (host, port) = address.rsplit_once(':').filter(|_| !address.ends_with(']')).unwrap_or((address, ""));
    let is_host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
        Some(literal) => literal.split("%25").next().is_some_and(|address| address.parse::<Ipv6Addr>().is_ok()),
        // Only what is outside ASCII may be escaped, and the percent sign itself.
        None => {
            is_made_of(&host.replace(|c: char| !c.is_ascii(), ""), "-._~!$&'()*+,;=:]<>\"%")
                && host.split('%').skip(1).all(|escape| escape >= "8" || escape.starts_with("25"))
        }
    };
    is_host
        && port.bytes().all(|b| b.is_ascii_digit())
        && is_made_of(user, "-._:~!$&'()*+,;=%@")
        && has_whole_escapes(text)
}

fn is_made_of(text: &str, signs: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c))
}

fn has_whole_escapes(text: &str) -> bool {
    let is_hex = |digits: &[u8]| digits.iter().all(u8::is_ascii_hexdigit);
    text.split('%').skip(1).all(|escape| escape.as_bytes().get(..2).is_some_and(is_hex))
}

#[cfg(test)]
mod tests {
    use super::is_reference;

    #[test]
    fn it_draws_the_line_where_go_does() {
        let paths = ["/", "*", "a b", "/a:b", "a:%", "/%2f?%", "///a:b", "/é#\n", "?a:b", "a:/b:c"];
        let hosts = ["//h:80/a", "http://u:p@h:/", "//[::1]:80", "//[fe80::1%25en0]", "//é%c3%25", "//a:b:1"];
        paths.iter().chain(&hosts).for_each(|text| assert!(is_reference(text), "{text}"));
        let paths = [":a", "1:a", "a_b:c/d", "/%", "/%zz", "/a\tb", "/?\n", "/#%1", "a:/%"];
        let hosts = ["//h:x", "//a b/", "//%41", "//[::1", "//[1.2.3.4]", "//a[::1]", "//u u@h", "//h/%"];
        paths.iter().chain(&hosts).for_each(|text| assert!(!is_reference(text), "{text}"));
    }
}
