//! The files that `--exclude` leaves out.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};

#[derive(Default)]
pub struct Exclusions {
    globs: GlobSet,
    /// The base of the new tree. A glob that spells it out leaves out the old tree's files too, or they would
    /// count as deleted.
    new_base: PathBuf,
}

impl Exclusions {
    pub fn new(globs: &[Glob], new_base: PathBuf) -> Result<Self, String> {
        let globs = GlobSet::new(globs).map_err(|error| format!("--exclude: {error}"))?;
        Ok(Self { globs, new_base })
    }

    /// Parses a value of `--exclude`. As in `.gitignore`, `*` stays within a name, and a glob with no `/` inside
    /// matches a name at any depth.
    pub fn glob(text: &str) -> Result<Glob, globset::Error> {
        let text = text.trim_end_matches('/');
        let glob = if text.contains('/') { text.trim_start_matches("./").into() } else { format!("**/{text}") };
        GlobBuilder::new(&glob).literal_separator(true).build()
    }

    /// Whether a glob matches the path `relative` below `base`, or a folder between the two.
    pub fn cover(&self, base: &Path, relative: &Path) -> bool {
        if self.globs.is_empty() {
            return false;
        }
        relative.ancestors().any(|below| {
            let starts = [Path::new(""), base, &self.new_base];
            starts.iter().any(|start| self.globs.is_match(PathBuf::from_iter(start.iter().chain(below))))
        })
    }
}
