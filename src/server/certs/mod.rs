//! The certificate that the server presents, and where it comes from. `certs/README.md` describes each source.

mod files;
mod issue;
mod rotation;
mod secret;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert, WebPkiClientVerifier};
use rustls::sign::CertifiedKey;
use rustls::{RootCertStore, ServerConfig};
use time::OffsetDateTime;

use super::state::State;

pub enum CertificateSource {
    Files {
        certificate: PathBuf,
        key: PathBuf,
    },
    /// Shared by the replicas, and renewed by whichever comes first.
    Secret {
        namespace: String,
        name: String,
        dns_names: Vec<String>,
    },
    /// Made in this folder, if it holds none.
    Development {
        folder: PathBuf,
        dns_names: Vec<String>,
    },
}

/// Swapped without a restart. Connections that are open keep the certificate that they began with.
#[derive(Debug, Default)]
pub struct ServedCertificate(ArcSwapOption<Loaded>);

#[derive(Debug)]
struct Loaded {
    key: Arc<CertifiedKey>,
    expiry: OffsetDateTime,
}

impl ServedCertificate {
    pub fn expiry(&self) -> Option<OffsetDateTime> {
        self.0.load().as_ref().map(|loaded| loaded.expiry)
    }

    /// A pair that is broken, mismatched or expired leaves the last good one in place.
    fn replace(&self, chain_pem: &[u8], key_pem: &[u8]) -> Result<(), String> {
        let loaded = load(chain_pem, key_pem)?;
        match self.0.load().as_ref() {
            Some(served) if served.key.cert == loaded.key.cert => {}
            Some(served) if loaded.expiry < OffsetDateTime::now_utc().min(served.expiry) => {
                return Err(format!("the certificate expired on {}", loaded.expiry.date()));
            }
            _ => {
                tracing::info!(expires = %loaded.expiry.date(), "loaded a certificate");
                self.0.store(Some(Arc::new(loaded)));
            }
        }
        Ok(())
    }
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, and builds with nothing but a C compiler")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn load(chain_pem: &[u8], key_pem: &[u8]) -> Result<Loaded, String> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(chain_pem).collect();
    let chain = chain.map_err(|error| format!("the certificate is not valid PEM: {error}"))?;
    let leaf = chain.first().and_then(|der| issue::Facts::of(der)).ok_or("there is no X.509 certificate in PEM")?;
    let key =
        PrivateKeyDer::from_pem_slice(key_pem).map_err(|error| format!("there is no private key in PEM: {error}"))?;
    let key = CertifiedKey::from_der(chain, key, &provider())
        .map_err(|error| format!("the key does not fit the certificate: {error}"))?;
    Ok(Loaded { key: Arc::new(key), expiry: leaf.expiry })
}

impl ResolvesServerCert for ServedCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load().as_ref().map(|loaded| Arc::clone(&loaded.key))
    }
}

/// Loads what it can at once, and keeps the certificate current from then on.
pub fn start(
    source: CertificateSource,
    state: &Arc<State>,
    client: Option<kube::Client>,
    registration: &str,
) -> Result<(), String> {
    match source {
        CertificateSource::Files { certificate, key } => files::follow(certificate, key, Arc::clone(state)),
        CertificateSource::Development { folder, dns_names } => {
            let (certificate, key) = files::make_for_development(&folder, &dns_names)?;
            files::follow(certificate, key, Arc::clone(state))
        }
        CertificateSource::Secret { namespace, name, dns_names } => {
            let client = client.ok_or("--cert-secret needs a cluster")?;
            tokio::spawn(
                secret::Keeper::new(client, &namespace, name, dns_names, registration.into()).run(Arc::clone(state)),
            );
            Ok(())
        }
    }
}

pub fn tls_config(certificate: Arc<ServedCertificate>, client_ca: Option<&Path>) -> Result<ServerConfig, String> {
    let provider = Arc::new(provider());
    let verifier = |path: &Path| -> Result<_, Box<dyn std::error::Error>> {
        let mut roots = RootCertStore::empty();
        for der in CertificateDer::pem_file_iter(path)? {
            roots.add(der?)?;
        }
        Ok(WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider)).build()?)
    };
    let verifier = match client_ca {
        Some(path) => verifier(path).map_err(|error| format!("--client-ca {}: {error}", path.display()))?,
        None => WebPkiClientVerifier::no_client_auth(),
    };
    let builder = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let mut config = builder.with_client_cert_verifier(verifier).with_cert_resolver(certificate);
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    Ok(config)
}
