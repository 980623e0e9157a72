//! `wicket serve`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;

use super::connect::ClusterArgs;
use super::{Exit, PolicyArgs, block_on, dns_label, input};
use crate::cluster::Live;
use crate::formats::duration;
use crate::server::logs::Logging;
use crate::server::{self, CertificateSource, ConfigFile, RulesInForce, ServerOptions};

#[derive(Args)]
pub struct Serve {
    /// The address of the HTTPS port
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// The address of /healthz, /readyz and /metrics
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    ops_listen: SocketAddr,
    /// The certificate chain, reloaded on change [default: a development one, made in certs/]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The private key of the certificate
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Keep a CA and certificate in this Secret, and write the CA into the webhook configurations
    #[arg(long, value_name = "NAME", requires = "namespace", conflicts_with_all = ["tls_cert", "state"])]
    cert_secret: Option<String>,
    /// A name or IP address for the certificates that wicket makes, beside its Service's; repeatable
    #[arg(long, value_name = "NAME", conflicts_with = "tls_cert")]
    dns_name: Vec<String>,
    /// Admit only clients with a certificate from this CA
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// The name of wicket's Service, after which its webhook configurations are named
    #[arg(long, default_value = "wicket", value_parser = dns_label)]
    name: String,
    /// The namespace that wicket runs in
    #[arg(long, value_parser = dns_label)]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterArgs,
    /// Read the cluster's objects from manifests instead; repeatable
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kubeconfig", "context"])]
    state: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyArgs,
    /// How long to go on serving after SIGTERM
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = parse_delay)]
    shutdown_delay: Duration,
    /// error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
}

impl Serve {
    pub fn run(self) -> Exit {
        let _logging = Logging::start(self.log_level);
        block_on(async {
            let config = self.policy.config.clone().map(ConfigFile::new);
            let rules = self.rules().await?;
            let options = ServerOptions {
                certificates: self.certificates(),
                listen: self.listen,
                ops_listen: self.ops_listen,
                client_ca: self.client_ca,
                config,
                installation: self.name,
                follows_release: self.policy.kruise_version.is_none(),
                shutdown_delay: self.shutdown_delay,
            };
            server::serve(rules, options).await?;
            Ok(ExitCode::SUCCESS)
        })
    }

    async fn rules(&self) -> Result<RulesInForce, String> {
        let mut policy = self.policy.policy(self.namespace.clone())?;
        if self.state.is_empty() && self.cluster.is_configured() {
            let mut cluster = Live::new(self.cluster.connect().await?);
            if let Some(namespace) = &self.namespace {
                cluster = cluster.with_records(namespace, &self.name);
            }
            if self.policy.kruise_version.is_none() {
                policy = server::in_installed_release(policy, &cluster).await;
            }
            return Ok(RulesInForce::on_cluster(policy, &cluster));
        }
        let objects = input::read_state(&self.state, "default")?;
        tracing::warn!(objects = objects.len(), "running without a cluster: rules see only the objects of --state");
        Ok(RulesInForce::on_files(policy, objects.into()).await)
    }

    fn certificates(&self) -> CertificateSource {
        let service = self.namespace.iter().map(|namespace| format!("{}.{namespace}.svc", self.name));
        let mut dns_names: Vec<String> =
            service.chain(self.dns_name.iter().map(|name| as_in_certificate(name))).collect();
        if let Some(certificate) = &self.tls_cert
            && let Some(key) = &self.tls_key
        {
            return CertificateSource::Files { certificate: certificate.clone(), key: key.clone() };
        }
        if let Some(namespace) = &self.namespace
            && let Some(name) = &self.cert_secret
        {
            return CertificateSource::Secret { namespace: namespace.clone(), name: name.clone(), dns_names };
        }
        dns_names.extend(["localhost", "127.0.0.1", "::1"].map(Into::into));
        CertificateSource::Development { folder: "certs".into(), dns_names }
    }
}

/// Spells an IP address as a certificate gives it back, and leaves a DNS name alone. With another spelling, the
/// certificate would seem to lack the name, and be reissued for ever.
fn as_in_certificate(name: &str) -> String {
    name.parse::<IpAddr>().map_or_else(|_| name.into(), |address| address.to_string())
}

fn parse_delay(text: &str) -> Result<Duration, &'static str> {
    duration::parse_wait(text).ok_or("must be a duration like 5s or 500ms")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ip_address_is_spelled_as_a_certificate_gives_it_back() {
        let names = ["2001:DB8::1", "2001:db8:0:0:0:0:0:1", "10.0.0.1", "Wicket.example.com"].map(as_in_certificate);
        assert_eq!(names, ["2001:db8::1", "2001:db8::1", "10.0.0.1", "Wicket.example.com"]);
    }
}
