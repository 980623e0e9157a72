//! Which URLs Go's `url.Parse` accepts and finds a host in.

use std::net::Ipv6Addr;

/// The scheme, which is empty in `//host`.
pub fn scheme_if_it_has_a_host(text: &str) -> Option<&str> {
    let (url, fragment) = cut(text, "#");
    let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", url));
    let (authority, path) = cut(cut(rest, "?").0.strip_prefix("//")?, "/");
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let is_sound = !url.contains(|c: char| c.is_ascii_control())
        && user.bytes().all(|byte| is_plain(byte) || b"%@".contains(&byte))
        && [user, path, fragment].iter().all(|part| escapes_only(part, |_| true))
        && is_host_and_port(host, scheme);
    is_sound.then_some(scheme)
}

fn cut<'t>(text: &'t str, mark: &str) -> (&'t str, &'t str) {
    text.split_once(mark).unwrap_or((text, ""))
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:".contains(&byte)
}

fn is_host_byte(byte: u8) -> bool {
    is_plain(byte) || b"[]<>\"".contains(&byte)
}

/// Each `%` starts two hex digits, which stand for a byte that `may_escape` accepts.
fn escapes_only(text: &str, may_escape: impl Fn(u8) -> bool) -> bool {
    let byte = |rest: &str| u8::from_str_radix(rest.get(..2).filter(|digits| !digits.starts_with('+'))?, 16).ok();
    text.split('%').skip(1).all(|rest| byte(rest).is_some_and(&may_escape))
}

fn is_host_and_port(text: &str, scheme: &str) -> bool {
    let is_port = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_spelt_well =
        |part: &str| part.bytes().all(|byte| byte != b'[' && (is_host_byte(byte) || byte == b'%' || !byte.is_ascii()));
    let Some(bracketed) = text.strip_prefix('[') else {
        // Other schemes may list several hosts, so their port is what follows the last colon.
        let is_web = ["http", "https"].iter().any(|web| web.eq_ignore_ascii_case(scheme));
        let parts = if is_web { text.split_once(':') } else { text.rsplit_once(':') };
        return !text.is_empty()
            && is_spelt_well(text)
            && escapes_only(text, |byte| byte == b'%' || !byte.is_ascii())
            && parts.is_none_or(|(_, port)| is_port(port));
    };
    bracketed.rsplit_once(']').is_some_and(|(inside, after)| {
        let (address, zone) = cut(inside, "%25");
        address.parse::<Ipv6Addr>().is_ok()
            && (address == inside || !zone.is_empty())
            && is_spelt_well(zone)
            && escapes_only(zone, |byte| is_host_byte(byte) || b"% ".contains(&byte))
            && (after.is_empty() || after.strip_prefix(':').is_some_and(is_port))
    })
}

#[cfg(test)]
mod tests {
    use super::scheme_if_it_has_a_host;

    /// Each answer is that of Go 1.26.
    #[test]
    fn reads_what_go_reads() {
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
        let hosts = ["a b", "a:b", "a:1:2", "%41", "[::1", "[::1]x", "[10.0.0.1]", "[::1%25]", "a[::1]", "a\\b"];
        let others = ["mirror/%zz", "mirror/%+1", "mirror#%", "m e@mirror", "mirror/\n"];
        let malformed = hosts.iter().chain(&others).map(|rest| format!("https://{rest}"));
        for url in malformed.chain(hostless.map(String::from)) {
            assert_eq!(scheme_if_it_has_a_host(&url), None, "{url}");
        }
    }
}
