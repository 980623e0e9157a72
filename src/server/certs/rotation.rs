//! Decides the next step for a CA and its certificate, from what they are and the time alone.
//!
//! A rotation takes three steps, so that the API server trusts whatever any replica presents at every moment:
//! add a new CA to the bundle; once that is published, issue from it; and later drop the old CA.

use std::collections::BTreeSet;

use rcgen::KeyPair;
use time::{Duration, OffsetDateTime};

use super::issue::{self, CertificateFacts};
use super::served;

/// The keys of the Secret, and the names of the development files. Later releases must read these.
pub const KEYS: [&str; 4] = ["ca.crt", "ca.key", "tls.crt", "tls.key"];
/// How long an old CA stays trusted once no longer used, for a replica that has lost sight of the Secret.
const OVERLAP: Duration = Duration::hours(1);
const END_OF_CERTIFICATE: &str = "-----END CERTIFICATE-----\n";

/// The texts that are kept under [`KEYS`], all in PEM. Any of them may be empty or broken.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct PemFiles {
    /// Every CA to be trusted.
    pub bundle: String,
    /// The private key of the CA that signs.
    pub ca_key: String,
    pub certificate: String,
    pub key: String,
}

impl PemFiles {
    /// Takes the texts in the order of [`KEYS`].
    pub fn from_fields([bundle, ca_key, certificate, key]: [String; 4]) -> Self {
        Self { bundle, ca_key, certificate, key }
    }

    /// The texts, in the order of [`KEYS`].
    pub fn fields(&self) -> [&String; 4] {
        [&self.bundle, &self.ca_key, &self.certificate, &self.key]
    }

    /// The files as they should be at `now`. `is_trusted` says whether every API server has had time to learn of the
    /// present bundle.
    pub fn renewed(&self, dns_names: &[String], now: OffsetDateTime, is_trusted: bool) -> Result<Self, String> {
        let mut next = self.clone();
        let mut authorities = self.authorities(now);
        let (signer, is_signer_trusted) = match self.signer_among(&authorities, now) {
            Some(signer) => (signer.clone(), is_trusted),
            None => {
                let issued = issue::authority(now).map_err(cannot_make)?;
                let signer = Authority::read(&issued.certificate).ok_or("cannot read a new CA")?;
                authorities.push(signer.clone());
                next.ca_key = issued.key;
                (signer, false)
            }
        };

        let leaf = self.usable_leaf(&authorities, now);
        let must_issue = match &leaf {
            None => true,
            Some(leaf) if signer.has_signed(leaf) => {
                leaf.is_due(now) || dns_names.iter().any(|name| !leaf.names.contains(name))
            }
            Some(_) => is_signer_trusted,
        };
        if must_issue {
            let names = names_to_issue(leaf, dns_names, now);
            let issued = issue::leaf(&signer.pem, &next.ca_key, &names, now).map_err(cannot_make)?;
            next.certificate = issued.certificate;
            next.key = issued.key;
        } else if leaf.is_some_and(|leaf| signer.has_signed(&leaf) && now - leaf.made > OVERLAP) {
            authorities.retain(|authority| authority.facts.subject == signer.facts.subject);
        }
        next.bundle = authorities.into_iter().map(|authority| authority.pem).collect();
        Ok(next)
    }

    /// The CAs of the bundle that can be read and have not expired.
    fn authorities(&self, now: OffsetDateTime) -> Vec<Authority> {
        let bundle = format!("{}\n", self.bundle.replace('\r', "").trim());
        let readable = bundle.split_inclusive(END_OF_CERTIFICATE).filter_map(Authority::read);
        readable.filter(|authority| authority.facts.expiry > now).collect()
    }

    /// The CA that `ca_key` belongs to, unless it is due for renewal.
    fn signer_among<'a>(&self, authorities: &'a [Authority], now: OffsetDateTime) -> Option<&'a Authority> {
        let key = KeyPair::from_pem(&self.ca_key).ok()?;
        authorities
            .iter()
            .find(|Authority { facts, .. }| key.public_key_raw() == facts.public_key && !facts.is_due(now))
    }

    /// The server certificate, if it has not expired, is signed by one of `authorities`, and fits its key.
    fn usable_leaf(&self, authorities: &[Authority], now: OffsetDateTime) -> Option<CertificateFacts> {
        let leaf = CertificateFacts::of_pem(&self.certificate)?;
        let is_usable = leaf.expiry > now
            && authorities.iter().any(|authority| authority.has_signed(&leaf))
            && served::load(self.certificate.as_bytes(), self.key.as_bytes()).is_ok();
        if is_usable { Some(leaf) } else { None }
    }
}

/// One CA of a bundle.
#[derive(Clone)]
struct Authority {
    pem: String,
    facts: CertificateFacts,
}

impl Authority {
    fn read(pem: &str) -> Option<Self> {
        Some(Self { pem: pem.into(), facts: CertificateFacts::of_pem(pem)? })
    }

    fn has_signed(&self, leaf: &CertificateFacts) -> bool {
        self.facts.subject == leaf.issuer
    }
}

/// The names of the next certificate. Those of `leaf` are kept until it is due: replicas of two releases may ask for
/// different names, and must not take turns to undo each other.
fn names_to_issue(leaf: Option<CertificateFacts>, dns_names: &[String], now: OffsetDateTime) -> Vec<String> {
    let mut names = BTreeSet::from_iter(dns_names.iter().cloned());
    if let Some(leaf) = leaf
        && !leaf.is_due(now)
    {
        names.extend(leaf.names);
    }
    Vec::from_iter(names)
}

fn cannot_make(error: rcgen::Error) -> String {
    format!("cannot make a certificate: {error}")
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: OffsetDateTime = OffsetDateTime::UNIX_EPOCH.saturating_add(Duration::days(20_000));

    fn step(files: &PemFiles, now: OffsetDateTime, is_trusted: bool) -> PemFiles {
        files.renewed(&["wicket.wicket-system.svc".into(), "127.0.0.1".into()], now, is_trusted).unwrap()
    }

    fn trusts(bundle: &PemFiles, served: &PemFiles, now: OffsetDateTime) -> bool {
        let leaf = CertificateFacts::of_pem(&served.certificate).unwrap();
        leaf.expiry > now && bundle.authorities(now).iter().any(|authority| authority.has_signed(&leaf))
    }

    #[test]
    fn twenty_years_pass_with_each_step_trusted_by_its_neighbours() {
        let mut files = step(&PemFiles::default(), START, false);
        let mut bundles = 0;
        for now in (1..240).map(|month| START + Duration::days(30 * month)) {
            let next = step(&files, now, true);
            assert!(trusts(&files, &next, now) && trusts(&next, &files, now), "at {now}");
            assert!(CertificateFacts::of_pem(&next.certificate).unwrap().expiry - now > Duration::days(60));
            bundles += usize::from(next.bundle != files.bundle);
            files = next;
        }
        assert_eq!((bundles, files.authorities(START).len()), (4, 1), "two CAs were each added, and two dropped");
    }

    #[test]
    fn a_new_ca_signs_nothing_until_it_is_trusted() {
        let first = step(&PemFiles::default(), START, false);
        assert!(step(&first, START, true) == first);
        let added = step(&PemFiles { ca_key: String::new(), ..first.clone() }, START, true);
        assert!(added.certificate == first.certificate && added.authorities(START).len() == 2);
        assert!(step(&added, START, false) == added);
        let switched = step(&added, START, true);
        assert!(!trusts(&first, &switched, START) && step(&switched, START, true) == switched);
        assert_eq!(step(&switched, START + OVERLAP * 2, true).authorities(START).len(), 1);
    }

    #[test]
    fn what_is_broken_is_made_again_and_the_ca_is_kept() {
        let first = step(&PemFiles::default(), START, false);
        let repaired = step(&PemFiles { key: first.ca_key.clone(), ..first.clone() }, START, false);
        assert!(repaired.bundle == first.bundle && repaired.certificate != first.certificate);
        let renamed = first.renewed(&["other.svc".into()], START, false).unwrap();
        assert!(CertificateFacts::of_pem(&renamed.certificate).unwrap().names.contains("other.svc"));
        assert!(step(&renamed, START, true) == renamed);
    }
}
