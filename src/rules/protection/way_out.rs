//! The remedy of a denial: how to get past the obstacles that it names.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use super::address::{ObjectAddress, kubectl};
use super::obstacle::Obstacle;
use super::subject::Subject;
use super::{LABEL, ProtectionOptions, unlock};
use crate::admission::Added;

/// The change for git that lifts the label's protection. It is built once, so that no denial allocates it.
static REMOVE_THE_LABEL: LazyLock<String> =
    LazyLock::new(|| format!("remove the label {LABEL} in an earlier change, and let that be applied first"));

/// How to get past some obstacles: the commands for a cluster, and the change for git.
pub struct WayOut {
    commands: String,
    in_files: Cow<'static, str>,
}

impl WayOut {
    pub fn of(obstacle: &Obstacle<'_>, options: &ProtectionOptions) -> Self {
        Self::past(&[obstacle], None, options)
    }

    /// The way past all of `obstacles`. `holder` is the namespace or the CRD that holds them, if there is one.
    pub fn past(obstacles: &[&Obstacle<'_>], holder: Option<Subject<'_>>, options: &ProtectionOptions) -> Self {
        let to_unlock = objects_to_unlock(obstacles, holder);
        // A client that retries asks for this text each time, so it is written into one buffer.
        let mut commands = String::with_capacity(320);
        _ = write!(commands, "to unlock, run `{}`", unlock::command(&to_unlock, options));
        if !obstacles.iter().all(|obstacle| obstacle.is_labelled()) {
            let in_files = "keep it in git or, to go ahead, unlock it in the cluster first";
            return Self { commands, in_files: in_files.into() };
        }
        _ = write!(
            commands,
            ", or to lift the protection, run `{}`",
            kubectl("label", &to_unlock, format_args!("{LABEL}-"))
        );
        Self { commands, in_files: Cow::Borrowed(REMOVE_THE_LABEL.as_str()) }
    }

    /// Offers a gentler `step` ahead of the unlock, such as "scale it to 0".
    #[must_use]
    pub fn or_first(self, step: &str) -> Self {
        Self {
            commands: format!("{step} first or, {}", self.commands),
            in_files: format!("{step} first, or {}", self.in_files).into(),
        }
    }

    pub fn add_to(self, denial: Added<'_>) {
        denial.remedy(self.commands).remedy_in_files(self.in_files);
    }
}

/// The objects whose unlock clears `obstacles`, each once. `holder` stands in for those that its own unlock covers.
fn objects_to_unlock<'o>(obstacles: &[&'o Obstacle<'_>], holder: Option<Subject<'_>>) -> Vec<Cow<'o, ObjectAddress>> {
    let mut addresses = Vec::new();
    for obstacle in obstacles {
        let address = match holder {
            Some(holder) if obstacle.yields_to_unlock_of_holder() => Cow::Owned(holder.address()),
            _ => Cow::Borrowed(&obstacle.address),
        };
        if !addresses.contains(&address) {
            addresses.push(address);
        }
    }
    addresses
}
