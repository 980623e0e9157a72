//! Certificates for loopback.

use std::path::Path;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.distinguished_name.push(DnType::CommonName, format!("test-ca-{}", fastrand::u32(..)));
        Self(CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap())
    }

    /// Writes `ca.crt`, and a new `tls.crt` and `tls.key` that expire in `days`.
    pub fn issue(&self, folder: &Path, days: i64) {
        let names = ["127.0.0.1", "localhost", "wicket.wicket-system.svc"].map(String::from);
        let mut parameters = CertificateParams::new(names).unwrap();
        let key = KeyPair::generate().unwrap();
        parameters.not_after = time::OffsetDateTime::now_utc() + time::Duration::days(days);
        let certificate = parameters.signed_by(&key, &self.0).unwrap();
        std::fs::create_dir_all(folder).unwrap();
        for (name, pem) in [("ca.crt", self.0.pem()), ("tls.crt", certificate.pem()), ("tls.key", key.serialize_pem())]
        {
            std::fs::write(folder.join(name), pem).unwrap();
        }
    }
}
