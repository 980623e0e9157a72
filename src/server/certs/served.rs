//! The certificate that is being presented.

use std::sync::Arc;

use arc_swap::ArcSwapOption;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use time::OffsetDateTime;

use super::issue;

/// The certificate for new connections, which is swapped without a restart. Open ones keep the one that they began
/// with.
#[derive(Debug, Default)]
pub struct ServedCertificate(ArcSwapOption<LoadedCertificate>);

#[derive(Debug)]
pub(super) struct LoadedCertificate {
    key: Arc<CertifiedKey>,
    expiry: OffsetDateTime,
}

impl ServedCertificate {
    pub fn expiry(&self) -> Option<OffsetDateTime> {
        self.0.load().as_ref().map(|loaded| loaded.expiry)
    }

    /// Serves this pair from now on. One that is broken, mismatched or expired leaves the last good one in place.
    pub(super) fn replace(&self, chain_pem: &[u8], key_pem: &[u8]) -> Result<(), String> {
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
pub(super) fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Parses a pair, and checks that the key fits the certificate.
pub(super) fn load(chain_pem: &[u8], key_pem: &[u8]) -> Result<LoadedCertificate, String> {
    let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(chain_pem).collect();
    let chain = chain.map_err(|error| format!("the certificate is not valid PEM: {error}"))?;
    let leaf =
        chain.first().and_then(|der| issue::CertificateFacts::of(der)).ok_or("there is no X.509 certificate in PEM")?;
    let key =
        PrivateKeyDer::from_pem_slice(key_pem).map_err(|error| format!("there is no private key in PEM: {error}"))?;
    let key = CertifiedKey::from_der(chain, key, &provider())
        .map_err(|error| format!("the key does not fit the certificate: {error}"))?;
    Ok(LoadedCertificate { key: Arc::new(key), expiry: leaf.expiry })
}

impl ResolvesServerCert for ServedCertificate {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load().as_ref().map(|loaded| Arc::clone(&loaded.key))
    }
}
