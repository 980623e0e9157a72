//! `wicket manifests`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use super::{Exit, PolicyArgs, dns_label, print};
use crate::registration::rbac;
use crate::registration::{CallSettings, Configuration, DEFAULT_TIMEOUT_SECONDS, WebhookAddress};

#[derive(Subcommand)]
pub enum Manifests {
    /// The webhook configurations
    Webhooks(Webhooks),
    /// The ClusterRole that the rules need
    Rbac {
        #[command(flatten)]
        installation: InstallationArgs,
    },
}

#[derive(Args)]
pub struct InstallationArgs {
    /// The name of what is printed
    #[arg(long, default_value = "wicket", value_parser = dns_label)]
    name: String,
    /// The namespace that wicket runs in [default: the Service's]
    #[arg(long, value_parser = dns_label)]
    namespace: Option<String>,
    #[command(flatten)]
    policy: PolicyArgs,
}

#[derive(Args)]
pub struct Webhooks {
    /// Where the API server finds wicket, as https://HOST:PORT
    #[arg(long, value_parser = parse_url, conflicts_with = "service")]
    url: Option<WebhookAddress>,
    /// The Service at which the API server finds wicket, in place of --url
    #[arg(long, value_name = "NAMESPACE/NAME[:PORT]", value_parser = parse_service)]
    #[arg(default_value = "wicket-system/wicket")]
    service: WebhookAddress,
    /// The CA of wicket's certificate [default: left for wicket or cert-manager to write]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// How long the API server waits for a webhook that enforces. One that only advises gets 3 at most
    #[arg(long, default_value_t = DEFAULT_TIMEOUT_SECONDS, value_parser = clap::value_parser!(u32).range(1..=30))]
    timeout_seconds: u32,
    /// Whether the API server calls a mutating webhook again when a later one has changed the object
    #[arg(long, default_value = "Never", value_parser = ["Never", "IfNeeded"])]
    reinvocation_policy: String,
    #[command(flatten)]
    installation: InstallationArgs,
}

impl Manifests {
    pub fn run(self) -> Exit {
        let objects = match self {
            Self::Webhooks(webhooks) => webhooks.objects()?,
            Self::Rbac { installation: InstallationArgs { name, namespace, policy } } => {
                let rules = rbac::rules(&policy.policy(namespace)?, &name);
                vec![json!({
                    "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name},
                    "rules": rules,
                })]
            }
        };
        let documents: Result<Vec<String>, _> = objects.iter().map(serde_saphyr::to_string).collect();
        print(&documents.map_err(|error| error.to_string())?.join("---\n"))
    }
}

impl Webhooks {
    fn objects(self) -> Result<Vec<Value>, String> {
        let InstallationArgs { name, namespace, policy } = self.installation;
        let address = self.url.unwrap_or(self.service);
        let service_namespace =
            if let WebhookAddress::Service { namespace, .. } = &address { Some(namespace.clone()) } else { None };
        let policy = policy.policy(namespace.or(service_namespace))?;
        let calls = CallSettings {
            address,
            ca_pem: self.ca_file.as_deref().map(read_certificate).transpose()?,
            timeout_seconds: self.timeout_seconds,
            reinvocation_policy: self.reinvocation_policy,
        };
        Ok(Configuration::all().iter().map(|configuration| configuration.manifest(&policy, &name, &calls)).collect())
    }
}

fn read_certificate(path: &Path) -> Result<Vec<u8>, String> {
    let pem = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    CertificateDer::from_pem_slice(&pem).map_err(|_| format!("{}: there is no certificate in PEM", path.display()))?;
    Ok(pem)
}

fn parse_url(text: &str) -> Result<WebhookAddress, &'static str> {
    let is_callable =
        text.parse::<axum::http::Uri>().is_ok_and(|uri| uri.scheme_str() == Some("https") && uri.query().is_none());
    if is_callable {
        Ok(WebhookAddress::Url(text.into()))
    } else {
        Err("the API server calls only an https:// URL with no query")
    }
}

fn parse_service(text: &str) -> Result<WebhookAddress, String> {
    let (namespace, rest) = text.split_once('/').ok_or("must be NAMESPACE/NAME, or NAMESPACE/NAME:PORT")?;
    let (name, port) = rest.split_once(':').unwrap_or((rest, "443"));
    let port = port.parse().map_err(|_| "the port must be a number up to 65535")?;
    Ok(WebhookAddress::Service { namespace: dns_label(namespace)?, name: dns_label(name)?, port })
}
