//! The options that an object gives Argo CD.

/// The annotation that lists them, with commas between them.
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// Whether `options`, a value of [`SYNC_OPTIONS`], lists `option`.
pub fn has_option(options: &str, option: &str) -> bool {
    options.split(',').any(|listed| listed.trim() == option)
}
