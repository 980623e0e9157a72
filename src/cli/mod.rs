//! The command line.
//!
//! Each command is a struct of its flags with a `run`. `check` and `scan` both turn objects into requests for the
//! engine, one from files and one from a cluster, and both print a `Report`.

mod check;
mod connect;
mod input;
mod manifests;
mod report;
mod rules;
mod scan;
mod serve;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser};

use crate::cluster::Live;
use crate::config::Config;
use crate::engine::Policy;
use crate::formats::names::DNS_LABEL;
use crate::formats::text::one_line;
use crate::rules::{Gates, Installed, Release, release};

/// An admission webhook for deletion protection, OpenKruise and Gardener, and the same rules for files in CI.
#[derive(Parser)]
#[command(name = "wicket", version, after_help = "Exit status: 0 fine, 1 findings, 2 wicket could not do its job.")]
enum Command {
    /// Run the webhook server
    Serve(serve::Serve),
    /// Judge manifests as a cluster would
    Check(check::CheckFiles),
    /// Judge what a live cluster already holds, read-only
    Scan(scan::Scan),
    /// List the rules, or explain one
    Rules(rules::RulesCommand),
    /// Print manifests derived from the rules
    #[command(subcommand)]
    Manifests(manifests::Manifests),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Which rules are on.
#[derive(Args)]
struct PolicyArgs {
    /// The configuration file [default: every family on]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// kruise-manager's feature gates, as Name=true,Other=false
    #[arg(long, value_name = "GATES", default_value = "", hide_default_value = true)]
    feature_gates: Gates,
    /// The release of Kruise, such as 1.8 [default: that of the cluster's CRDs, or with no cluster the newest]
    #[arg(long, value_name = "VERSION")]
    kruise_version: Option<Release>,
}

impl PolicyArgs {
    fn policy(&self, own_namespace: Option<String>) -> Result<Policy, String> {
        let config = self.config.as_deref().map(Config::read).transpose()?;
        let gates = self.feature_gates.in_release(self.kruise_version.unwrap_or_default());
        Ok(Policy::new(config.unwrap_or_default(), gates, own_namespace))
    }

    /// The policy for the release that `cluster` runs, unless the flag names one.
    async fn policy_on(&self, cluster: &Live, own_namespace: Option<String>) -> Result<Policy, String> {
        let policy = self.policy(own_namespace)?;
        if self.kruise_version.is_some() || !policy.depends_on_release() {
            return Ok(policy);
        }
        let installed = release::detect(cluster).await.map_err(|error| error.to_string())?;
        if installed == Installed::Older {
            return Err(installed.to_string());
        }
        Ok(policy.in_release(installed.release().unwrap_or_default()))
    }
}

/// The exit status, or the message that says why the command could not do its job. No caller tells such causes apart.
type Exit = Result<ExitCode, String>;

/// The exit status that says that wicket could not do its job.
const COULD_NOT_FINISH: u8 = 2;

/// Runs the command in the process's arguments.
pub fn run() -> ExitCode {
    let exit = match Command::parse() {
        Command::Serve(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Scan(command) => command.run(),
        Command::Rules(command) => command.run(),
        Command::Manifests(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "wicket", &mut script);
            print(&String::from_utf8_lossy(&script))
        }
    };
    exit.unwrap_or_else(|error| {
        complain(&error);
        ExitCode::from(COULD_NOT_FINISH)
    })
}

fn complain(error: &str) {
    _ = writeln!(io::stderr(), "error: {}", one_line(error));
}

/// Writes to standard output, with colours only on a terminal. A reader that stops early, as `head` does, is no error.
fn print(text: &str) -> Exit {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Runs `command` on a runtime of at most four threads. Each request takes microseconds, so a few threads serve any
/// cluster, and more would only hold memory.
fn block_on(command: impl Future<Output = Exit>) -> Exit {
    let mut builder = match std::thread::available_parallelism().map_or(1, usize::from).min(4) {
        1 => tokio::runtime::Builder::new_current_thread(),
        threads => {
            let mut builder = tokio::runtime::Builder::new_multi_thread();
            builder.worker_threads(threads);
            builder
        }
    };
    let runtime = builder.enable_all().build().map_err(|error| format!("cannot start: {error}"))?;
    runtime.block_on(command)
}

/// Parses the value of a flag that must be a DNS label.
fn dns_label(text: &str) -> Result<String, String> {
    if DNS_LABEL.accepts(text) { Ok(text.into()) } else { Err(format!("must be {}", DNS_LABEL.expected)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The help of `command`, and then of each command under it.
    fn sections(command: &mut clap::Command) -> String {
        let name = command.get_bin_name().unwrap_or("wicket").to_owned();
        let help = Vec::from_iter(command.render_help().to_string().lines().map(|line| line.trim_end().to_owned()));
        let own = format!("\n## `{name}`\n\n```text\n{}\n```\n", help.join("\n"));
        let subcommands = command.get_subcommands_mut().filter(|command| command.get_name() != "help");
        own + &String::from_iter(subcommands.map(sections))
    }

    #[test]
    fn the_reference_of_flags_is_current() {
        let mut command = Command::command();
        command.build();
        let header = "# Commands and flags\n\nWritten by `UPDATE=1 cargo test`, from `--help`.\n";
        crate::testing::assert_generated("docs/flags.md", &format!("{header}{}", sections(&mut command)));
    }
}
