//! A certificate and its key in files.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use time::OffsetDateTime;

use super::rotation::{KEYS, PemFiles};
use crate::server::state::State;
use crate::server::trouble::Trouble;

/// How often the files are read. A Secret volume changes by a swap of symlinks, which only reading again is sure to
/// see.
const POLL: Duration = Duration::from_secs(1);

/// Serves the pair in these files, and whatever replaces it. It fails if the pair cannot be served now.
/// After that, a failure keeps the last good pair.
pub fn follow(certificate: PathBuf, key: PathBuf, state: Arc<State>) -> Result<(), String> {
    let load = move |state: &State| {
        let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
        let replaced = state.certificate.replace(&read(&certificate)?, &read(&key)?);
        replaced.map_err(|error| format!("{} and {}: {error}", certificate.display(), key.display()))
    };
    load(&state)?;
    tokio::spawn(async move {
        let mut trouble = Trouble::default();
        loop {
            tokio::time::sleep(POLL).await;
            let has_failed = trouble.note("the certificate was refused, and the last good one stays", load(&state));
            state.metrics.certificate_error.set(has_failed.into());
        }
    });
    Ok(())
}

/// Makes a CA and a certificate in `folder`, and follows them. What the folder holds is kept if it is still good, so
/// that a registration made with its CA goes on working.
pub fn follow_for_development(folder: &Path, dns_names: &[String], state: Arc<State>) -> Result<(), String> {
    let found = PemFiles::from_fields(KEYS.map(|name| fs::read_to_string(folder.join(name)).unwrap_or_default()));
    let renewed = found.renewed(dns_names, OffsetDateTime::now_utc(), true)?;
    if renewed != found {
        write_privately(folder, &renewed)
            .map_err(|error| format!("cannot write a development certificate to {}: {error}", folder.display()))?;
    }
    tracing::warn!(ca = %folder.join("ca.crt").display(), "no certificate was given: using a development one");
    follow(folder.join("tls.crt"), folder.join("tls.key"), state)
}

/// Writes the files so that only their owner can read them.
fn write_privately(folder: &Path, files: &PemFiles) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    for (name, pem) in KEYS.iter().zip(files.fields()) {
        let mut file =
            OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(folder.join(name))?;
        file.write_all(pem.as_bytes())?;
    }
    Ok(())
}
