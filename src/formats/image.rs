//! Image references, as docker/distribution 2.8.2 reads them.

mod latest;

pub use latest::means_latest;

use super::split_off;

const MAX_NAME: usize = 255;
const MAX_TAG: usize = 128;
const DOCKER_HUB: &str = "docker.io";

/// What is wrong with a reference, as words that complete "is not an image reference: ...".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadImage {
    #[error("it is an image ID, which cannot be pulled")]
    Id,
    #[error("the registry must be a host name or an IPv4 address, with an optional port and no scheme")]
    Registry,
    #[error("each part of the repository must be lowercase letters and digits, joined by '.', '_', '__' or dashes")]
    Repository,
    #[error("the tag must be up to {MAX_TAG} letters, digits, '_', '.' and '-', and not start with '.' or '-'")]
    Tag,
    #[error("the digest must be sha256:, sha384: or sha512:, then 64, 96 or 128 lowercase hex digits")]
    Digest,
    #[error("the registry and the repository must together be at most {MAX_NAME} characters long")]
    Length,
}

/// Checks that `image` is `[registry/]repository[:tag][@digest]`, where a registry is `localhost` or has a dot or a
/// port.
pub fn check(image: &str) -> Result<(), BadImage> {
    let (registry, rest) = match image.split_once('/') {
        Some(("index.docker.io", rest)) => (DOCKER_HUB, rest),
        Some((host, rest)) if host == "localhost" || host.contains(['.', ':']) => (host, rest),
        _ => (DOCKER_HUB, image),
    };
    let (rest, digest) = split_off(rest, '@');
    let (repository, tag) = split_off(rest, ':');
    let implied = if registry == DOCKER_HUB && !repository.contains('/') { "/library/" } else { "/" };

    let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
    require(!is_hex(image, 64), BadImage::Id)?;
    // The grammar lets what is no host name, like `my_team.example`, pass as a part of the repository.
    require(is_registry(registry) || is_repository_part(registry), BadImage::Registry)?;
    require(repository.split('/').all(is_repository_part), BadImage::Repository)?;
    require(tag.is_none_or(is_tag), BadImage::Tag)?;
    require(digest.is_none_or(is_digest), BadImage::Digest)?;
    require(registry.len() + implied.len() + repository.len() <= MAX_NAME, BadImage::Length)
}

fn is_registry(registry: &str) -> bool {
    let (host, port) = split_off(registry, ':');
    host.split('.').all(|label| is_joined(label, |c| c.is_ascii_alphanumeric(), is_dashes)) && port.is_none_or(is_port)
}

fn is_port(port: &str) -> bool {
    !port.is_empty() && port.bytes().all(|b| b.is_ascii_digit())
}

fn is_repository_part(part: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    is_joined(part, is_plain, |joint| matches!(joint, "." | "_" | "__") || is_dashes(joint))
}

/// Whether `text` starts and ends with a character that `is_plain` accepts, and `is_joint` accepts each run of other
/// characters.
fn is_joined(text: &str, is_plain: fn(char) -> bool, is_joint: fn(&str) -> bool) -> bool {
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.split(is_plain).all(|run| run.is_empty() || is_joint(run))
}

fn is_dashes(text: &str) -> bool {
    text.bytes().all(|b| b == b'-')
}

fn is_tag(tag: &str) -> bool {
    (1..=MAX_TAG).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'.' | b'-'))
}

fn is_digest(digest: &str) -> bool {
    match digest.split_once(':') {
        Some(("sha256", hex)) => is_hex(hex, 64),
        Some(("sha384", hex)) => is_hex(hex, 96),
        Some(("sha512", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use regex::Regex;

    use super::BadImage::*;
    use super::check;

    #[test]
    fn reads_what_docker_reads() {
        let hex = "0a".repeat(32);
        let images = [
            "nginx",
            "localhost/a__b/c---d.e:_V1.0-x",
            "Registry.Example:5000/shop",
            "10.0.0.1:5000/shop",
            "my_team.example/shop",
            "registry.example:5000",
            &format!("shop:1@sha256:{hex}"),
            &format!("shop@sha512:{hex}{hex}"),
            &format!("{hex}:latest"),
        ];
        for image in &images {
            assert_eq!(check(image), Ok(()), "{image}");
        }
    }

    #[test]
    fn blames_the_part_that_is_wrong() {
        let hex = "0a".repeat(32);
        for (image, fault) in [
            (hex.as_str(), Id),
            ("https://registry.example/shop", Registry),
            ("[::1]:5000/shop", Registry),
            ("my_team.example:5000/shop", Registry),
            ("", Repository),
            ("Team/shop", Repository),
            ("a___b", Repository),
            ("a//b", Repository),
            ("shop:", Tag),
            ("shop:1:2", Tag),
            (&format!("shop:{}", "1".repeat(129)), Tag),
            (&format!("shop@sha256:{}", hex.to_uppercase()), Digest),
            (&format!("shop@sha384:{hex}"), Digest),
        ] {
            assert_eq!(check(image), Err(fault), "{image}");
        }
    }

    #[test]
    fn the_length_counts_what_docker_hub_implies() {
        for (prefix, room) in [("", 237), ("index.docker.io/", 237), ("team/", 240), ("localhost/", 245)] {
            assert_eq!(check(&format!("{prefix}{}:tag", "x".repeat(room))), Ok(()), "{prefix}");
            assert_eq!(check(&format!("{prefix}{}", "x".repeat(room + 1))), Err(Length), "{prefix}");
        }
    }

    /// A reference whose registry is written out.
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        let label = "[[:alnum:]]([[:alnum:]-]*[[:alnum:]])?";
        let part = r"[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*";
        let tag = "[[:word:]][[:word:].-]*";
        Regex::new(&format!(r"^({label}(\.{label})*(:[0-9]+)?/)?{part}(/{part})*(:{tag})?$")).unwrap()
    });

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn agrees_with_the_grammar(image in "([a1]{1,2}[-._:/]|[a1]|[-._:/Aé]){0,6}[a1]?") {
            let has_registry = image.split_once('/').is_some_and(|(host, _)| host.contains(['.', ':']));
            let written_out = if has_registry { image.clone() } else { format!("docker.io/{image}") };
            prop_assert_eq!(check(&image).is_ok(), GRAMMAR.is_match(&written_out));
        }
    }
}
