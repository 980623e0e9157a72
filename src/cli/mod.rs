//! The command line.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::cluster::Live;
use crate::engine::registration::{Address, configuration};
use crate::engine::{Config, Policy};
use crate::rules::{Gates, Phase};

#[derive(Parser)]
enum Command {
    Serve {
        #[arg(long)]
        listen: SocketAddr,
        #[arg(long)]
        ops_listen: SocketAddr,
        #[arg(long)]
        tls_cert: PathBuf,
        #[arg(long)]
        tls_key: PathBuf,
        #[arg(long)]
        kubeconfig: PathBuf,
        #[arg(long, default_value = "")]
        feature_gates: Gates,
    },
    #[command(subcommand)]
    Manifests(Manifests),
}

#[derive(Subcommand)]
enum Manifests {
    Webhooks {
        #[arg(long)]
        url: String,
        #[arg(long)]
        ca_file: PathBuf,
        #[arg(long, default_value = "")]
        feature_gates: Gates,
    },
}

/// Runs the command in the process's arguments.
pub fn run() -> ExitCode {
    execute(Command::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn execute(command: Command) -> Result<(), Box<dyn std::error::Error>> {
    match command {
        Command::Serve { listen, ops_listen, tls_cert, tls_key, kubeconfig, feature_gates } => {
            tokio::runtime::Runtime::new()?.block_on(async {
                tracing_subscriber::fmt().json().init();
                let policy = Policy::new(Config::default(), feature_gates, None);
                let config = kube::Config::from_custom_kubeconfig(
                    kube::config::Kubeconfig::read_from(kubeconfig)?,
                    &Default::default(),
                )
                .await?;
                let cluster = Live::start(config.try_into()?, &policy.watches(), &policy.settings.kruise_namespace);
                crate::server::serve(policy, cluster, listen, ops_listen, &tls_cert, &tls_key).await
            })
        }
        Command::Manifests(Manifests::Webhooks { url, ca_file, feature_gates }) => {
            let (policy, address, ca) =
                (Policy::new(Config::default(), feature_gates, None), Address::Url(url), std::fs::read(ca_file)?);
            for phase in [Phase::Mutate, Phase::Validate] {
                println!(
                    "---\n{}",
                    serde_saphyr::to_string(&configuration(&policy, phase, "wicket", &address, Some(&ca)))?
                );
            }
            Ok(())
        }
    }
}
