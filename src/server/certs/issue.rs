//! Makes certificates, and reads back what matters about them.

use std::collections::BTreeSet;
use std::net::IpAddr;

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use time::{Duration, OffsetDateTime};
use x509_parser::prelude::GeneralName;

const CA_LIFETIME: Duration = Duration::days(3650);
const LEAF_LIFETIME: Duration = Duration::days(365);
/// Certificates start this long before they are made, for an API server whose clock is behind.
const BACKDATED: Duration = Duration::hours(1);

/// A new certificate and its private key, in PEM.
pub struct IssuedCertificate {
    pub certificate: String,
    pub key: String,
}

/// Makes a self-signed CA.
pub fn authority(now: OffsetDateTime) -> Result<IssuedCertificate, rcgen::Error> {
    // Each CA has a name of its own, by which a certificate says which one signed it.
    let mut parameters = parameters(&[], &format!("wicket-ca-{:016x}", fastrand::u64(..)), now, CA_LIFETIME)?;
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::DigitalSignature];
    let key = KeyPair::generate()?;
    Ok(IssuedCertificate { certificate: parameters.self_signed(&key)?.pem(), key: key.serialize_pem() })
}

/// Makes a server certificate for `dns_names`, signed by the CA.
pub fn leaf(
    ca_certificate: &str,
    ca_key: &str,
    dns_names: &[String],
    now: OffsetDateTime,
) -> Result<IssuedCertificate, rcgen::Error> {
    let mut parameters = parameters(dns_names, "wicket", now, LEAF_LIFETIME)?;
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    parameters.use_authority_key_identifier_extension = true;
    let issuer = Issuer::from_ca_cert_pem(ca_certificate, KeyPair::from_pem(ca_key)?)?;
    let key = KeyPair::generate()?;
    Ok(IssuedCertificate { certificate: parameters.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
}

fn parameters(
    dns_names: &[String],
    common_name: &str,
    now: OffsetDateTime,
    lifetime: Duration,
) -> Result<CertificateParams, rcgen::Error> {
    let mut parameters = CertificateParams::new(dns_names)?;
    parameters.distinguished_name.push(DnType::CommonName, common_name);
    parameters.not_before = now - BACKDATED;
    parameters.not_after = now + lifetime;
    Ok(parameters)
}

/// What a rotation needs to know of a certificate.
#[derive(Clone)]
pub struct CertificateFacts {
    /// Its own name, in DER. It is the `issuer` of each certificate that it signs.
    pub subject: Vec<u8>,
    pub issuer: Vec<u8>,
    pub public_key: Vec<u8>,
    /// The DNS names and IP addresses that it is valid for.
    pub names: BTreeSet<String>,
    pub made: OffsetDateTime,
    pub expiry: OffsetDateTime,
}

impl CertificateFacts {
    pub fn of(der: &[u8]) -> Option<Self> {
        let (_, certificate) = x509_parser::parse_x509_certificate(der).ok()?;
        let alternatives =
            certificate.subject_alternative_name().ok()?.into_iter().flat_map(|names| &names.value.general_names);
        let names = alternatives.filter_map(|name| match *name {
            GeneralName::DNSName(name) => Some(name.to_owned()),
            GeneralName::IPAddress(&[a, b, c, d]) => Some(IpAddr::from([a, b, c, d]).to_string()),
            GeneralName::IPAddress(bytes) => Some(IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_string()),
            _ => None,
        });
        Some(Self {
            subject: certificate.subject().as_raw().into(),
            issuer: certificate.issuer().as_raw().into(),
            public_key: certificate.public_key().subject_public_key.data.to_vec(),
            names: names.collect(),
            made: certificate.validity().not_before.to_datetime().saturating_add(BACKDATED),
            expiry: certificate.validity().not_after.to_datetime(),
        })
    }

    pub fn of_pem(pem: &str) -> Option<Self> {
        let (_, block) = x509_parser::pem::parse_x509_pem(pem.as_bytes()).ok()?;
        Self::of(&block.contents)
    }

    /// Whether it should be renewed. That starts with a third of the lifetime left, which leaves months to notice a
    /// failure.
    pub fn is_due(&self, now: OffsetDateTime) -> bool {
        self.expiry - now < (self.expiry - self.made) / 3
    }
}
