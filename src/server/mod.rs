//! The HTTPS server, and the tasks that keep it fit to serve.
//!
//! One `State` holds what requests and tasks share, above all the `RulesInForce`. A request goes from `listener`
//! through `connection` and `routes` to the engine. Each task is a loop that keeps one thing current: the certificate,
//! the configuration, the release of Kruise, the reports of drift and of missing permissions, or the Events.

mod audit;
mod certs;
mod changes;
mod connection;
mod events;
mod lifecycle;
mod limits;
mod listener;
pub mod logs;
mod metrics;
mod ops;
mod permissions;
mod refusals;
mod registration;
mod release;
mod reload;
mod routes;
mod rules;
mod shutdown;
mod state;
mod trouble;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use certs::CertificateSource;
pub use release::in_installed_release;
pub use reload::ConfigFile;
pub use rules::RulesInForce;

use self::listener::Listener;
use self::state::State;

/// How to serve, as the flags of `wicket serve` say.
pub struct ServerOptions {
    pub listen: SocketAddr,
    /// The address of the plain port, for probes and metrics.
    pub ops_listen: SocketAddr,
    pub certificates: CertificateSource,
    /// If set, a client must present a certificate of the CA in this file.
    pub client_ca: Option<PathBuf>,
    /// The file that the rules were read from, which is followed for changes.
    pub config: Option<ConfigFile>,
    /// The value of `--name`, after which the webhook configurations are named.
    pub installation: String,
    /// Whether the release of Kruise is read from the cluster. It is not if `--kruise-version` names one.
    pub follows_release: bool,
    /// How long to go on serving after SIGTERM.
    pub shutdown_delay: Duration,
}

/// Serves until a signal, then drains.
pub async fn serve(rules: RulesInForce, options: ServerOptions) -> Result<(), String> {
    let signals = shutdown::Signals::new().map_err(|error| format!("cannot listen for signals: {error}"))?;
    // Go programs raise the limit on open files by themselves, so container runtimes leave it at 1,024.
    _ = rlimit::increase_nofile_limit(limits::MAX_CONNECTIONS as u64 * 2);
    let client = rules.cluster.api().map(|api| api.client());
    let state = Arc::new(State::new(rules, options.follows_release));
    let tls = certs::tls_config(Arc::clone(&state.certificate), options.client_ca.as_deref())?;
    certs::start(options.certificates, &state, client.clone(), &options.installation)?;
    let webhook = Listener::bind(options.listen).await?;
    let ops = Listener::bind(options.ops_listen).await?;
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!(version, listen = %webhook.address, ops_listen = %ops.address, "serving");

    if options.follows_release {
        tokio::spawn(release::follow(Arc::clone(&state)));
    }
    if let Some(file) = options.config {
        tokio::spawn(reload::follow(file, Arc::clone(&state)));
    }
    if let Some(client) = client {
        tokio::spawn(events::write(Arc::clone(&state)));
        tokio::spawn(permissions::report(options.installation.clone(), Arc::clone(&state)));
        tokio::spawn(registration::monitor(client, options.installation, Arc::clone(&state)));
    }
    tokio::spawn(ops.serve_plain(ops::router(Arc::clone(&state)), Arc::clone(&state)));
    let serving = tokio::spawn(webhook.serve_webhook(tls, Arc::clone(&state)));
    shutdown::drain(signals, options.shutdown_delay, &state, serving).await;
    Ok(())
}
