//! The certificate that the server presents, and where it comes from. `certs/README.md` describes each source.
//!
//! A `CertificateSource` feeds the one `ServedCertificate`, from files or from a Secret that the replicas share. For
//! the Secret, `rotation` decides the next step with no I/O, and `secret` carries it out.

mod files;
mod issue;
mod rotation;
mod secret;
pub mod served;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};

use self::served::{ServedCertificate, provider};
use super::state::State;

pub enum CertificateSource {
    /// Files that something else keeps current.
    Files { certificate: PathBuf, key: PathBuf },
    /// A Secret that the replicas share, and that whichever comes first renews.
    Secret { namespace: String, name: String, dns_names: Vec<String> },
    /// Files that wicket makes in this folder, if it holds none.
    Development { folder: PathBuf, dns_names: Vec<String> },
}

/// Loads what it can at once, and keeps the certificate current from then on. `installation` is the value of `--name`.
pub fn start(
    source: CertificateSource,
    state: &Arc<State>,
    client: Option<kube::Client>,
    installation: &str,
) -> Result<(), String> {
    match source {
        CertificateSource::Files { certificate, key } => files::follow(certificate, key, Arc::clone(state)),
        CertificateSource::Development { folder, dns_names } => {
            files::follow_for_development(&folder, &dns_names, Arc::clone(state))
        }
        CertificateSource::Secret { namespace, name, dns_names } => {
            let client = client.ok_or("--cert-secret needs a cluster")?;
            let keeper = secret::SecretKeeper::new(client, &namespace, name, dns_names, installation.into());
            tokio::spawn(keeper.run(Arc::clone(state)));
            Ok(())
        }
    }
}

pub fn tls_config(certificate: Arc<ServedCertificate>, client_ca: Option<&Path>) -> Result<ServerConfig, String> {
    let provider = Arc::new(provider());
    let verifier = match client_ca {
        Some(path) => {
            client_verifier(path, &provider).map_err(|error| format!("--client-ca {}: {error}", path.display()))?
        }
        None => WebPkiClientVerifier::no_client_auth(),
    };
    let builder = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let mut config = builder.with_client_cert_verifier(verifier).with_cert_resolver(certificate);
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config)
}

/// Admits only clients whose certificate is signed by a CA in the file.
fn client_verifier(
    ca_file: &Path,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, Box<dyn Error>> {
    let mut roots = RootCertStore::empty();
    for der in CertificateDer::pem_file_iter(ca_file)? {
        roots.add(der?)?;
    }
    Ok(WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(provider)).build()?)
}
