//! Paths that must stay inside a volume or a directory.

use crate::formats::Format;

pub const NO_PARENT: Format =
    Format { expected: "a path with no '..' step", accepts: |path| path.split('/').all(|step| step != "..") };

pub const INNER_PATH: Format = Format {
    expected: "a relative path with no '..' step",
    accepts: |path| !path.starts_with('/') && NO_PARENT.accepts(path),
};

/// The kubelet keeps its own entries, like `..data`, at the top of such volumes.
pub const PROJECTED_PATH: Format = Format {
    expected: "a relative path that has no '..' step and does not start with '..'",
    accepts: |path| INNER_PATH.accepts(path) && !path.starts_with(".."),
};
