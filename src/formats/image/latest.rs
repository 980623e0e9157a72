//! Whether an image floats on `latest`, as Kubernetes decides it for a default pull policy.
//!
//! Kubernetes reads references with distribution/reference 0.6. Unlike the older parser behind Kruise's image jobs,
//! it takes IPv6 and upper-case hosts, and bounds only the path.

use super::{DOCKER_HUB, is_digest, is_hex, is_port, is_registry, is_repository_part};

const MAX_PATH: usize = 255;

/// Whether `image` has the tag `latest`, or neither a tag nor a digest. A reference that does not parse is not
/// `latest`.
pub fn means_latest(image: &str) -> bool {
    match image.split_once('@') {
        Some((tagged, digest)) => tagged.strip_suffix(":latest").is_some_and(|name| is_digest(digest) && is_name(name)),
        None => !is_hex(image, 64) && is_name(image.strip_suffix(":latest").unwrap_or(image)),
    }
}

/// Whether `name` is a valid `[host/]path`, with no tag or digest.
fn is_name(name: &str) -> bool {
    let looks_like_host = |first: &str| first == "localhost" || first.contains(|c| matches!(c, '.' | ':' | 'A'..='Z'));
    let (host, path) = name.split_once('/').filter(|(first, _)| looks_like_host(first)).unwrap_or((DOCKER_HUB, name));
    let is_official = matches!(host, DOCKER_HUB | "index.docker.io") && !path.contains('/');
    let implied = if is_official { "library/".len() } else { 0 };
    // What is no host may still be the first part of a path, like `a_b.c`.
    if is_host(host) { is_path(path, MAX_PATH - implied) } else { is_path(name, MAX_PATH) }
}

fn is_host(text: &str) -> bool {
    let Some((address, rest)) = text.strip_prefix('[').and_then(|rest| rest.split_once(']')) else {
        return is_registry(text);
    };
    !address.is_empty()
        && address.bytes().all(|b| b.is_ascii_hexdigit() || b == b':')
        && (rest.is_empty() || rest.strip_prefix(':').is_some_and(is_port))
}

fn is_path(path: &str, limit: usize) -> bool {
    path.len() <= limit && path.split('/').all(is_repository_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_reference_can_mean_latest() {
        let sum = "a".repeat(64);
        let pinned = format!("app@sha256:{sum}");
        let both = format!("app:latest@sha256:{sum}");
        let floating = ["app", "app:latest", "host:5000/app", "[::1]:5000/a", "Host/app", "a_b.c/d", "a__b--c", &both];
        let others =
            ["", "app:1", "host:5000", "App", "a/B", "a___b", "a/", "app ", "app:latest@sha256:0", &pinned, &sum];
        for image in &floating {
            assert!(means_latest(image), "{image}");
        }
        for image in &others {
            assert!(!means_latest(image), "{image}");
        }
    }

    #[test]
    fn the_implied_library_counts_towards_the_length() {
        assert!(means_latest(&"z".repeat(247)) && !means_latest(&"z".repeat(248)));
        assert!(means_latest(&format!("example.com/{}", "z".repeat(255))));
    }
}
