//! Finds the files that a path stands for, and reads their text.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Unreadable;

const MAX_FILE_BYTES: u64 = 256 << 20;
const EXTENSIONS: &[&str] = &["yaml", "yml", "json"];

/// `path` itself, or the manifests below it in order of name. Hidden files and folders are left out.
pub fn at(path: &Path) -> (Vec<PathBuf>, Vec<Unreadable>) {
    if !path.is_dir() {
        return (vec![path.into()], Vec::new());
    }
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let is_manifest = |file: &Path| {
        file.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
    };
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_manifest(entry.path()) => files.push(entry.into_path()),
            // A link that leads nowhere matters only if it is named like a manifest.
            Err(error) if error.loop_ancestor().is_none() => {
                let at = error.path().unwrap_or(path);
                errors.extend((at.exists() || is_manifest(at)).then(|| unreadable(at, &error)));
            }
            _ => {}
        }
    }
    (files, errors)
}

pub fn text(file: &Path) -> Result<String, Unreadable> {
    read(file).map_err(|error| unreadable(file, error))
}

fn read(file: &Path) -> io::Result<String> {
    let source: Box<dyn Read> = if file == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::new();
    if source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("the file is not UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8")),
    }
}

fn unreadable(file: &Path, error: impl Display) -> Unreadable {
    Unreadable { file: file.to_string_lossy().into(), line: None, message: error.to_string() }
}
