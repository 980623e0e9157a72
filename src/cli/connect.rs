//! Finds the cluster to talk to, as kubectl does.

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::net::IpAddr;
use std::path::PathBuf;

use clap::Args;
use hyper::Uri;
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::cluster::ApiServer;

/// Why the cluster cannot be used. It comes from one of several libraries, and is only ever printed.
type ConnectError = Box<dyn Error>;

#[derive(Args)]
pub struct ClusterArgs {
    /// The cluster [default: $KUBECONFIG, ~/.kube/config, or the pod's own]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
}

impl ClusterArgs {
    /// Whether anything points at a cluster. If so, failing to reach it must not pass for having none.
    pub fn is_configured(&self) -> bool {
        self.names_a_kubeconfig() || variable("KUBERNETES_SERVICE_HOST").is_some()
    }

    pub async fn connect(&self) -> Result<ApiServer, String> {
        self.api_server().await.map_err(|error| format!("cannot use the cluster: {error}"))
    }

    async fn api_server(&self) -> Result<ApiServer, ConnectError> {
        Ok(ApiServer::new(self.config().await?)?)
    }

    fn names_a_kubeconfig(&self) -> bool {
        self.kubeconfig.is_some()
            || self.context.is_some()
            || variable("KUBECONFIG").is_some()
            || default_file().is_some()
    }

    /// The pod's own cluster is used only where there is no kubeconfig, never in place of one that is broken.
    async fn config(&self) -> Result<kube::Config, ConnectError> {
        if !self.names_a_kubeconfig() {
            let outside = |error| format!("there is no kubeconfig, and no cluster around this process: {error}");
            return Ok(kube::Config::incluster().map_err(outside)?);
        }
        let mut kubeconfig = Kubeconfig::default();
        for file in self.files()? {
            let read = Kubeconfig::read_from(&file).map_err(|error| format!("{}: {error}", file.display()))?;
            kubeconfig = kubeconfig.merge(read)?;
        }
        let own_proxy = self.own_proxy(&kubeconfig).map(str::parse).transpose()?;
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &options).await?;
        if !matches!(config.cluster_url.scheme_str(), Some("https" | "http")) {
            return Err(format!("the kubeconfig's server, {}, must start with https://", config.cluster_url).into());
        }
        config.proxy_url = proxy_for(&config.cluster_url, own_proxy, config.proxy_url.take())?;
        Ok(config)
    }

    /// The kubeconfig files to merge. A file of `$KUBECONFIG` that does not exist is passed over, if another does.
    fn files(&self) -> Result<Vec<PathBuf>, ConnectError> {
        if let Some(file) = &self.kubeconfig {
            return Ok(vec![file.clone()]);
        }
        let Some(list) = variable("KUBECONFIG") else {
            return Ok(vec![default_file().ok_or("--context needs a kubeconfig, and there is none")?]);
        };
        let files: Vec<PathBuf> = env::split_paths(&list).filter(|file| file.try_exists().unwrap_or(true)).collect();
        if files.is_empty() {
            return Err(format!("no file of KUBECONFIG exists: {}", list.display()).into());
        }
        Ok(files)
    }

    /// The `proxy-url` of the context's cluster.
    fn own_proxy<'k>(&self, kubeconfig: &'k Kubeconfig) -> Option<&'k str> {
        let name = self.context.as_ref().or(kubeconfig.current_context.as_ref())?;
        let context = kubeconfig.contexts.iter().find(|entry| entry.name == *name)?.context.as_ref()?;
        let cluster = kubeconfig.clusters.iter().find(|entry| entry.name == context.cluster)?.cluster.as_ref()?;
        cluster.proxy_url.as_deref().filter(|url| !url.is_empty())
    }
}

/// The value of an environment variable, unless it is empty.
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn default_file() -> Option<PathBuf> {
    env::home_dir().map(|home| home.join(".kube/config")).filter(|file| file.exists())
}

/// The proxy that kubectl would use for `server`. `own` is the kubeconfig's `proxy-url`, and `chosen` is what kube made
/// of `HTTPS_PROXY` and `NO_PROXY`.
///
/// kubectl differs from kube in three ways: `proxy-url` holds whatever `NO_PROXY` says, `HTTPS_PROXY` is not used for
/// this machine or for plain HTTP, and a proxy with no scheme speaks HTTP.
fn proxy_for(server: &Uri, own: Option<Uri>, chosen: Option<Uri>) -> Result<Option<Uri>, ConnectError> {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    if own.is_some() || is_local || server.scheme_str() != Some("https") {
        return Ok(own);
    }
    match chosen {
        Some(proxy) if proxy.scheme().is_none() => Ok(Some(format!("http://{proxy}").parse()?)),
        chosen => Ok(chosen),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_is_the_one_that_kubectl_would_use() {
        let uri = |text: &str| text.parse::<Uri>().ok();
        for (server, own, chosen, expected) in [
            ("https://api.example.com", "", "http://corporate:3128", "http://corporate:3128"),
            ("https://api.example.com", "", "corporate:3128", "http://corporate:3128"),
            ("https://api.example.com", "", "", ""),
            ("http://api.example.com", "", "http://corporate:3128", ""),
            ("https://localhost:6443", "", "http://corporate:3128", ""),
            ("https://[::1]:6443", "", "http://corporate:3128", ""),
            ("https://127.0.0.1:6443", "socks5://tunnel:1080", "", "socks5://tunnel:1080"),
        ] {
            assert_eq!(proxy_for(&uri(server).unwrap(), uri(own), uri(chosen)).unwrap(), uri(expected), "{server}");
        }
    }
}
