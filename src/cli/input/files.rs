//! Finds the files that paths stand for, and reads their text.

use std::collections::{HashSet, VecDeque};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::{Exclusions, Remark};

const MAX_FILE_BYTES: u64 = 256 << 20;
const EXTENSIONS: &[&str] = &["yaml", "yml", "json"];

/// A file to read, under each of the paths that it is known by.
pub struct InputFile {
    /// Its path as the user would type it.
    pub path: PathBuf,
    /// Its path below the [`base`] of its tree, which is the same before and after a change.
    pub relative: PathBuf,
    /// Its absolute path, with links followed.
    pub real: PathBuf,
    /// Whether the command line names it, and not only a folder above it.
    pub is_named: bool,
}

impl InputFile {
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into()
    }

    /// Whether it is a command's output: standard input, or what a shell makes of `<(command)`.
    pub fn is_stream(&self) -> bool {
        let is_special = || self.path.exists() && !self.path.is_file() && self.path != Path::new("/dev/null");
        self.is_named && (self.path == Path::new("-") || is_special())
    }

    pub fn has_same_bytes(&self, other: &Self) -> bool {
        // A pipe cannot be read a second time.
        let reread = |file: &Self| if file.real.is_file() { bytes(&file.real).ok() } else { None };
        reread(self).is_some_and(|own| Some(own) == reread(other))
    }
}

/// The deepest folder that holds all of `paths`.
pub fn base(paths: &[PathBuf]) -> PathBuf {
    let mut folders = paths.iter().filter(|path| *path != "-").map(|path| {
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        without_dots(folder)
    });
    let first = folders.next().unwrap_or_default();
    folders.fold(first, |shared, folder| common_prefix(&shared, &folder))
}

fn common_prefix(one: &Path, other: &Path) -> PathBuf {
    let pairs = one.components().zip(other.components());
    pairs.take_while(|(part, other_part)| part == other_part).map(|(part, _)| part).collect()
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// Finds files. It takes each file and folder once, however many names or links lead to it.
pub struct FileFinder<'s> {
    base: PathBuf,
    exclusions: &'s Exclusions,
    /// The real paths that have been taken.
    seen: HashSet<PathBuf>,
    /// Links to folders. They are followed last, so that a file goes by its own name if the search reaches that.
    linked_folders: VecDeque<PathBuf>,
    pub files: Vec<Arc<InputFile>>,
    pub errors: Vec<Remark>,
}

impl<'s> FileFinder<'s> {
    /// Finds each file among `paths`, and the manifests below each folder in order of name. Hidden ones are left out.
    pub fn run(paths: &[PathBuf], exclusions: &'s Exclusions) -> Self {
        let mut finder = Self {
            base: base(paths),
            exclusions,
            seen: HashSet::new(),
            linked_folders: VecDeque::new(),
            files: Vec::new(),
            errors: Vec::new(),
        };
        for path in paths {
            if path.is_dir() {
                finder.walk(path);
            } else {
                finder.add(path, real(path), true);
            }
        }
        while let Some(folder) = finder.linked_folders.pop_front() {
            finder.walk(&folder);
        }
        finder
    }

    fn walk(&mut self, folder: &Path) {
        let real_folder = real(folder);
        let is_shown = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        let mut entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown);
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(folder);
                    self.errors.push(Remark::new(&self.file(path, real(path), false), None, &error));
                    continue;
                }
            };
            let path = entry.path();
            let real_path = real_folder.join(path.strip_prefix(folder).unwrap_or(path));
            if entry.depth() == 0 || entry.file_type().is_dir() {
                let is_new = self.visit(path, &real_path);
                if !is_new {
                    entries.skip_current_dir();
                }
            } else if entry.path_is_symlink() {
                self.follow(path);
            } else if entry.file_type().is_file() && is_manifest(path) {
                self.add(path, real_path, false);
            }
        }
    }

    /// Follows a link. One that leads nowhere is added only if it is named like a manifest, and reading it will say why
    /// it fails.
    fn follow(&mut self, link: &Path) {
        if link.is_dir() {
            self.linked_folders.push_back(link.into());
        } else if is_manifest(link) && (link.is_file() || !link.exists()) {
            self.add(link, real(link), false);
        }
    }

    fn add(&mut self, path: &Path, real: PathBuf, is_named: bool) {
        let is_new = self.visit(path, &real);
        if is_new {
            self.files.push(self.file(path, real, is_named));
        }
    }

    /// Marks a file or a folder as seen. Returns false if it is excluded, or was seen before.
    fn visit(&mut self, path: &Path, real: &Path) -> bool {
        let is_excluded = path != "-" && self.exclusions.cover(&self.base, &self.relative(path));
        if is_excluded {
            return false;
        }
        self.seen.insert(real.into())
    }

    fn file(&self, path: &Path, real: PathBuf, is_named: bool) -> Arc<InputFile> {
        Arc::new(InputFile { path: path.into(), relative: self.relative(path), real, is_named })
    }

    fn relative(&self, path: &Path) -> PathBuf {
        let path = without_dots(path);
        path.strip_prefix(&self.base).unwrap_or(&path).into()
    }
}

/// The absolute path with links followed, or `path` itself if it leads nowhere.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn is_manifest(file: &Path) -> bool {
    file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn text(file: &Path) -> io::Result<String> {
    let bytes = bytes(file)?;
    let (text, _encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(io::Error::other("the file is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

fn bytes(file: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::with_capacity(8 << 10);
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    Ok(bytes)
}
