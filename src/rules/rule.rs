//! What a rule is: an id, what it matches, what it needs, its documentation and a function.

use std::fmt::{self, Display};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::{Context, Done, Gate, Settings, Target};
use crate::admission::{Check, Operation};
use crate::cluster::{Resource, ResourceName, Watch};
use crate::document::Edits;

/// One concern that a user might switch off. Write it as `Rule { summary, why, targets, action, ..rule!(id) }`.
pub struct Rule {
    /// `family/name`. Users' configurations and dashboards hold it, so it never changes.
    pub id: &'static str,
    /// The family that the id names. [`Rule::new`] works it out.
    pub family: Family,
    /// One line, with no full stop.
    pub summary: &'static str,
    /// What goes wrong without the rule, and what it covers: a short paragraph of Markdown.
    pub why: &'static str,
    pub examples: Examples,
    pub targets: &'static [Target],
    /// The rule runs only when all of these are on.
    pub gates: &'static [Gate],
    pub needs: &'static [Need],
    /// A rule that is `Warn` here still calls `deny`, so that users can raise it to `enforce`.
    pub mode: Mode,
    /// Whether a request goes ahead, with a warning, when wicket is down or one of this rule's lookups fails.
    pub fails_open: bool,
    pub action: Action,
    /// What it tells `wicket scan` of things as they stand, with no request to judge.
    pub surveys: &'static [Survey],
}

/// A function that `wicket scan` runs for a rule, and when it runs it.
#[derive(Clone, Copy)]
pub enum Survey {
    /// It runs on each stored object that the rule has a target for. Under a target for any kind, the object may be
    /// metadata alone.
    Objects(Action),
    /// It runs on the same objects, and only in `wicket scan --at-risk`.
    Risks(Action),
    /// It runs once, with no object.
    Configuration(Action),
}

/// The files of `examples/<id>/`. `bad.yaml` draws a finding or a change from the rule, and `good.yaml` does not.
/// The objects of a file are state for one another. With an `old.yaml`, each is a change from it.
/// A line like `# --feature-gates=KruiseDaemon=false` sets the gates for its file, `# --kruise-version=1.8` the
/// release, and `# config: {…}` the configuration. For a rule with surveys, the finding may come from a survey.
#[derive(Clone, Copy)]
pub struct Examples {
    pub bad: &'static str,
    pub good: &'static str,
    pub old: Option<&'static str>,
}

/// The fields of a [`Rule`] that follow from its id, and the usual values of the rest.
/// `rule!("kruise/x", old)` is for examples that have an `old.yaml`.
macro_rules! rule {
    ($id:literal $(, $old:ident)?) => {
        $crate::rules::Rule::new($id, $crate::rules::Examples {
            bad: $crate::rules::rule!(@file $id bad),
            good: $crate::rules::rule!(@file $id good),
            old: $crate::rules::rule!(@old $id $($old)?),
        })
    };
    (@old $id:literal) => {
        None
    };
    (@old $id:literal old) => {
        Some($crate::rules::rule!(@file $id old))
    };
    (@file $id:literal $name:ident) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/", $id, "/", stringify!($name), ".yaml"))
    };
}

pub(crate) use rule;

impl Survey {
    pub fn of_objects(self) -> Option<Action> {
        if let Self::Objects(action) = self { Some(action) } else { None }
    }

    pub fn of_risks(self) -> Option<Action> {
        if let Self::Risks(action) = self { Some(action) } else { None }
    }

    pub fn of_configuration(self) -> Option<Action> {
        if let Self::Configuration(action) = self { Some(action) } else { None }
    }
}

/// The function of a rule. One that awaits lookups is given as
/// `Action::ValidateAsync(|cx, check| Box::pin(validate(cx, check)))`. The closure must only box the future, since the
/// engine catches a panic only while it polls that future.
#[derive(Clone, Copy)]
pub enum Action {
    /// The rule judges no request, and has only surveys.
    None,
    Validate(fn(&Context<'_>, &mut Check) -> Done),
    ValidateAsync(for<'a> fn(&'a Context<'a>, &'a mut Check) -> BoxFuture<'a, Done>),
    /// Its edits are applied once it has returned, and only if it denied nothing.
    Mutate(fn(&Context<'_>, &mut Edits, &mut Check) -> Done),
    MutateAsync(for<'a> fn(&'a Context<'a>, &'a mut Edits, &'a mut Check) -> BoxFuture<'a, Done>),
}

/// Something that a rule asks of the cluster. RBAC and the watches derive from these.
#[derive(Clone, Copy)]
pub enum Need {
    Watch(Watch),
    Get(Resource<'static>),
    /// Getting the one cluster-wide object of this name.
    GetNamed(Resource<'static>, &'static str),
    List(Resource<'static>),
    UpdateStatus(Resource<'static>),
    /// Listing each of some kinds that the configuration names.
    ListConfigured(fn(&Settings) -> Vec<ResourceName>),
    /// Reading and writing wicket's own [records](crate::cluster::Records).
    Records,
    /// An Event of this reason on the object, when the rule refuses one of these operations.
    Event {
        reason: &'static str,
        operations: &'static [Operation],
    },
}

/// Which of the API server's two rounds of webhooks a rule runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Mutate,
    Validate,
}

/// What a rule's denials do. The mildest mode sorts first.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Off,
    /// Findings go to the log and the audit log.
    Audit,
    /// Findings go to the client, as warnings.
    Warn,
    Enforce,
}

/// The part of a rule's id before the slash.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Protection,
    Kruise,
    Gardener,
    Kubernetes,
}

impl Family {
    /// The family that a rule's id starts with. Rules are constants, so an id that names none does not compile.
    #[expect(clippy::panic, reason = "it runs only at compile time")]
    const fn of_id(id: &str) -> Self {
        let id = id.as_bytes();
        let mut slash = 0;
        while id[slash] != b'/' {
            slash += 1;
        }
        match id.split_at(slash).0 {
            b"protection" => Self::Protection,
            b"kruise" => Self::Kruise,
            b"gardener" => Self::Gardener,
            b"kubernetes" => Self::Kubernetes,
            _ => panic!("the id of a rule must start with its family"),
        }
    }

    /// Whether it stands for the API server, and so has nothing to do in a cluster.
    pub fn is_files_only(self) -> bool {
        self == Self::Kubernetes
    }
}

impl Rule {
    pub const fn new(id: &'static str, examples: Examples) -> Self {
        Self {
            id,
            family: Family::of_id(id),
            summary: "",
            why: "",
            examples,
            targets: &[],
            gates: &[],
            needs: &[],
            mode: Mode::Enforce,
            fails_open: false,
            action: Action::None,
            surveys: &[],
        }
    }

    pub fn phase(&self) -> Phase {
        match self.action {
            Action::None | Action::Validate(_) | Action::ValidateAsync(_) => Phase::Validate,
            Action::Mutate(_) | Action::MutateAsync(_) => Phase::Mutate,
        }
    }

    /// Whether it may wait for the API server.
    pub fn looks_up(&self) -> bool {
        matches!(self.action, Action::ValidateAsync(_) | Action::MutateAsync(_))
    }

    /// Whether it counts a request in the status of another object.
    pub fn spends(&self) -> bool {
        self.needs.iter().any(|need| matches!(need, Need::UpdateStatus(_)))
    }

    /// Whether it changes the cluster in any way.
    pub fn writes(&self) -> bool {
        self.needs.iter().any(|need| matches!(need, Need::UpdateStatus(_) | Need::Records | Need::Event { .. }))
    }

    /// The reason of the Event that its refusal of `operation` makes.
    pub fn event_reason(&self, operation: Operation) -> Option<&'static str> {
        self.needs.iter().find_map(|need| match need {
            Need::Event { reason, operations } if operations.contains(&operation) => Some(*reason),
            _ => None,
        })
    }
}

impl Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
